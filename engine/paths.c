#include "engine/paths.h"

#include "engine/console.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *one, const char *other) {
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino && !S_ISCHR(first.st_mode);
}

static char *copy_of(const char *path) {
    return netfmt_duplicate(path, strlen(path) + 1, 1);
}

// Neither need exist yet.
static bool is_same_place(const char *one, const char *other) {
    char *copies[] = {copy_of(one), copy_of(other), copy_of(one), copy_of(other)};
    const bool is_same =
        strcmp(basename(copies[0]), basename(copies[1])) == 0 && is_same_file(dirname(copies[2]), dirname(copies[3]));
    for (size_t i = 0; i < sizeof copies / sizeof *copies; i++) free(copies[i]);
    return is_same || is_same_file(one, other);
}

static bool is_input(const char *path, const engine_job *job, const engine_options *options) {
    for (size_t i = 0; !options->resume && i < job->grammar->sources.count; i++) {
        if (is_same_file(path, job->grammar->sources.items[i].name)) return true;
    }
    for (size_t i = 0; i < options->data.count; i++) {
        if (is_same_file(path, strchr(options->data.items[i], '=') + 1)) return true;
    }
    return options->resume && path != job->checkpoint_path && is_same_file(path, options->resume);
}

// Now, and not after hours of work.
engine_status engine_check_writable(const char *path) {
    char *copy = copy_of(path);
    const bool is_writable = access(path, W_OK) == 0 || (errno == ENOENT && access(dirname(copy), W_OK) == 0);
    const int error = errno;
    free(copy);
    return is_writable ? ENGINE_SUCCESS : engine_fail(ENGINE_FAILURE, "cannot write %s: %s", path, strerror(error));
}

static engine_status check_checkpoint(const char *path, const engine_options *options) {
    struct stat found;
    if (stat(path, &found) != 0 || (options->resume && is_same_file(path, options->resume)))
        return engine_check_writable(path);
    // It will be replaced by renaming.
    if (!S_ISREG(found.st_mode)) return engine_fail(ENGINE_FAILURE, "the checkpoint %s is not a plain file", path);
    if (options->force) return ENGINE_SUCCESS;
    return engine_fail(ENGINE_FAILURE, "%s exists: go on from it with --resume, or overwrite it with --force", path);
}

engine_status engine_check_paths(const engine_job *job, const engine_options *options) {
    const char *const outputs[] = {job->dump_path, job->checkpoint_path, options->stats_json};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        if (!outputs[i]) continue;
        if (is_input(outputs[i], job, options)) {
            return engine_fail(ENGINE_USAGE, "%s is an input of this run, and cannot also be written", outputs[i]);
        }
        for (size_t j = 0; j < i; j++) {
            if (!outputs[j] || !is_same_place(outputs[i], outputs[j])) continue;
            return engine_fail(ENGINE_USAGE, "%s is named for two of the run's files", outputs[i]);
        }
    }
    const engine_status status = options->stats_json ? engine_check_writable(options->stats_json) : ENGINE_SUCCESS;
    return status == ENGINE_SUCCESS && job->checkpoint_path ? check_checkpoint(job->checkpoint_path, options) : status;
}
