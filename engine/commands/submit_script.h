// The batch script of `amno submit`.
#pragma once

#include "engine/base/options.h"

typedef struct {
    const char *binary, *folder; // absolute
    const char *checkpoint;      // NULL for one that is named after the job
    uint64_t minutes;            // of a leg; 0 if there is no limit, or the partition's
    uint64_t resumed_run;        // the id in the checkpoint of --resume
} engine_job_facts;

// Appends the options that the user chose for sbatch, each with a terminator. They belong on its command line as well
// as in the script, where a variable such as SBATCH_PARTITION would override them.
void engine_put_sbatch_choices(const engine_options *options, uint64_t minutes, netfmt_buffer *out);

void engine_put_job_script(const engine_options *options, const engine_job_facts *facts, netfmt_buffer *out);
