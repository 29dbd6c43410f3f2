#include "engine/job/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static void add_line(void *context, const void *start, size_t size, netfmt_bytes name) {
    dprintf((int)(intptr_t)context, "%" PRIxPTR " %zx %.*s\n", (uintptr_t)start, size, (int)name.length,
            (const char *)name.data);
}

void engine_begin_perf_map(amno_options *options) {
    // perf looks nowhere else. Anyone may write there, so the file must be a new one.
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%ld.map", (long)getpid());
    unlink(path);
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file < 0) {
        fprintf(stderr, "amno: warning: cannot create %s: %s\n", path, strerror(errno));
        return;
    }
    options->name_code = add_line;
    options->name_context = (void *)(intptr_t)file;
}
