// The value of `amno submit --time`.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Reads any of sbatch's forms, or a time with a unit, and rounds it up. 0 minutes mean no limit, as to sbatch.
bool engine_parse_job_time(const char *text, uint64_t *minutes);
