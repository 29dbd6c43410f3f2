// The batch script of `amno submit`.
#pragma once

#include "engine/options.h"

typedef struct {
    const char *binary, *folder; // absolute
    const char *checkpoint;      // NULL for one that is named after the job
} engine_job_paths;

// Appends the options that the user chose for sbatch, each with a terminator. They belong on its command line as well
// as in the script, where a variable such as SBATCH_PARTITION would override them.
void engine_put_sbatch_choices(const engine_options *options, netfmt_buffer *out);

void engine_put_job_script(const engine_options *options, engine_job_paths paths, netfmt_buffer *out);
