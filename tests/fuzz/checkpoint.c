// Any bytes as a checkpoint, with its last eight made the right checksum: it is refused by name, or its search goes on.
#include "engine/job/checkpoint.h"

#include "tests/fuzz/running.h"
#include "tests/fuzz/target.h"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

static int file_of(const uint8_t *data, size_t size) {
    XXH64_canonical_t checksum;
    const size_t length = size > sizeof checksum ? size - sizeof checksum : 0;
    XXH64_canonicalFromHash(&checksum, XXH3_64bits(data, length));
    const int file = memfd_create("checkpoint", 0);
    const bool is_written =
        write(file, data, length) == (ssize_t)length && write(file, &checksum, sizeof checksum) == sizeof checksum;
    assert(is_written);
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int file = file_of(data, size);
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", file);
    engine_job job = {0};
    netfmt_buffer error = {0};
    if (engine_checkpoint_read(path, &job, &error)) {
        const amno_options options = engine_machine_options(&job.settings);
        amno_program *program = amno_program_new(job.grammar, &options);
        run_bundles(job.grammar, program, netfmt_bytes_of(&job.bundles));
        amno_program_free(program);
    } else {
        assert(memmem(error.items, error.count, path, strlen(path)));
    }
    engine_job_free(&job);
    free(error.items);
    close(file);
    return 0;
}
