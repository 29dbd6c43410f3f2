// What the host, the control group and the batch job allow.
#pragma once

#include <stdint.h>

// `root` is put before /proc and /sys: "" but in tests. Both give UINT64_MAX if no control group sets a limit.
uint64_t engine_group_memory(const char *root);
uint64_t engine_group_cores(const char *root); // a quota of CPU time, rounded up

// The default of --memory-limit, for each of `local_ranks` on this host.
uint64_t engine_default_memory(uint32_t local_ranks);

uint64_t engine_resident_memory(void);
uint64_t engine_peak_memory(void);

// TMPDIR, or /tmp.
const char *engine_temporary_folder(void);
