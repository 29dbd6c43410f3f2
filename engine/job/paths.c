#include "engine/job/paths.h"

#include "engine/base/console.h"
#include "engine/base/replacement.h"

#include <errno.h>
#include <jansson.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *one, const char *other) {
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino && !S_ISCHR(first.st_mode);
}

// Neither need exist yet.
static bool is_same_place(const char *one, const char *other) {
    struct stat found;
    if (stat(one, &found) == 0 && S_ISCHR(found.st_mode)) return false;
    char *copies[] = {engine_follow_links(one), engine_follow_links(other), engine_follow_links(one),
                      engine_follow_links(other)};
    const bool is_same =
        strcmp(basename(copies[0]), basename(copies[1])) == 0 && is_same_file(dirname(copies[2]), dirname(copies[3]));
    for (size_t i = 0; i < sizeof copies / sizeof *copies; i++) free(copies[i]);
    return is_same || is_same_file(one, other);
}

static bool is_input(const char *path, const engine_job *job, const engine_options *options) {
    // A checkpoint of format 1 has only these names, and so has one that was moved with its sources.
    for (size_t i = 0; i < job->grammar->sources.count; i++) {
        if (is_same_file(path, job->grammar->sources.items[i].name)) return true;
    }
    const char *inputs = (const char *)job->input_paths.items;
    for (size_t at = 0; at < job->input_paths.count; at += strlen(inputs + at) + 1) {
        if (is_same_file(path, inputs + at)) return true;
    }
    return options->resume && path != job->checkpoint_path && is_same_file(path, options->resume);
}

// Now, and not after hours of work.
engine_status engine_check_writable(const char *path) {
    char *target = engine_follow_links(path);
    const bool is_writable = access(path, W_OK) == 0 || (errno == ENOENT && access(dirname(target), W_OK) == 0);
    const int error = errno;
    free(target);
    return is_writable ? ENGINE_SUCCESS : engine_fail(ENGINE_FAILURE, "cannot write %s: %s", path, strerror(error));
}

// In a sticky folder, such as /tmp, anyone can make a file, but only an owner can rename it over another.
static bool is_guarded_by_folder(const engine_replacement *replacement) {
    struct stat file, folder;
    const uid_t user = geteuid();
    return stat(replacement->target, &file) == 0 && stat(replacement->folder, &folder) == 0 &&
           folder.st_mode & S_ISVTX && user != 0 && user != file.st_uid && user != folder.st_uid;
}

static engine_status check_saving(const char *path, const engine_options *options) {
    engine_replacement replacement;
    int error = engine_replacement_open(&replacement, path);
    if (!error && is_guarded_by_folder(&replacement)) error = EPERM;
    engine_replacement_abandon(&replacement);
    if (!error) return ENGINE_SUCCESS;
    return engine_fail(ENGINE_FAILURE, "cannot write the checkpoint %s: %s%s", path, strerror(error),
                       options->checkpoint ? "" : "; --checkpoint FILE saves it elsewhere");
}

static engine_status check_checkpoint(const engine_job *job, const engine_options *options) {
    const char *path = job->checkpoint_path;
    struct stat found;
    if (job->dump_path && stat(job->dump_path, &found) == 0 && !S_ISREG(found.st_mode)) {
        return engine_fail(ENGINE_USAGE, "the dump %s is not a plain file, so no checkpoint could go on from it",
                           job->dump_path);
    }
    if (stat(path, &found) != 0) return check_saving(path, options);
    // It will be replaced by renaming.
    if (!S_ISREG(found.st_mode)) return engine_fail(ENGINE_FAILURE, "the checkpoint %s is not a plain file", path);
    if (options->force || (options->resume && is_same_file(path, options->resume))) return check_saving(path, options);
    return engine_fail(ENGINE_FAILURE, "%s exists: go on from it with --resume, or overwrite it with --force", path);
}

FILE *engine_stream_at(const char *path) {
    FILE *const streams[] = {stdout, stderr};
    struct stat named, held;
    for (size_t i = 0; i < sizeof streams / sizeof(FILE *); i++) {
        if (stat(path, &named) == 0 && S_ISREG(named.st_mode) && fstat(fileno(streams[i]), &held) == 0 &&
            named.st_dev == held.st_dev && named.st_ino == held.st_ino)
            return streams[i];
    }
    return NULL;
}

static bool is_summary(const char *path) {
    json_t *all = json_load_file(path, 0, NULL);
    const bool has_fields = json_object_get(all, "limited_by") && json_object_get(all, "search_seconds") &&
                            json_is_array(json_object_get(all, "ranks"));
    json_decref(all);
    return has_fields;
}

static bool holds_stacks(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) return false;
    char start[sizeof ENGINE_ROOT_FRAME] = {0};
    const bool has_root =
        fread(start, 1, sizeof start, file) == sizeof start && memcmp(start, ENGINE_ROOT_FRAME ";", sizeof start) == 0;
    fclose(file);
    return has_root;
}

engine_status engine_check_report_path(engine_written_report kind, const char *path, bool force) {
    struct stat found;
    if (stat(path, &found) != 0 || S_ISCHR(found.st_mode) || S_ISFIFO(found.st_mode) || engine_stream_at(path))
        return ENGINE_SUCCESS;
    if (S_ISDIR(found.st_mode)) return engine_fail(ENGINE_FAILURE, "cannot write %s: %s", path, strerror(EISDIR));
    if (force ||
        (S_ISREG(found.st_mode) && (found.st_size == 0 || (kind == ENGINE_STACKS ? holds_stacks : is_summary)(path))))
        return ENGINE_SUCCESS;
    return engine_fail(ENGINE_FAILURE, "%s exists, and holds no %s of amno; --force overwrites it", path,
                       kind == ENGINE_STACKS ? "profile" : "statistics");
}

static engine_status check_report(engine_written_report kind, const char *path, bool force) {
    if (!path) return ENGINE_SUCCESS;
    const engine_status status = engine_check_report_path(kind, path, force);
    return status == ENGINE_SUCCESS ? engine_check_writable(path) : status;
}

engine_status engine_check_paths(const engine_job *job, const engine_options *options) {
    const char *const outputs[] = {job->text_path, job->dump_path, job->checkpoint_path, options->stats_json,
                                   options->profile_stacks};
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
    engine_status status = check_report(ENGINE_STATISTICS, options->stats_json, options->force);
    if (status == ENGINE_SUCCESS) status = check_report(ENGINE_STACKS, options->profile_stacks, options->force);
    return status == ENGINE_SUCCESS && job->checkpoint_path ? check_checkpoint(job, options) : status;
}

void engine_remove_saved(const engine_job *job) {
    if (!job->checkpoint_path) return;
    engine_remove_target(job->checkpoint_path);
    if (job->text_path || job->settings.has_spool) engine_remove_target(job->dump_path);
}

engine_status engine_write_report(engine_written_report kind, const char *path, bool force, netfmt_bytes text) {
    if (engine_check_report_path(kind, path, force) != ENGINE_SUCCESS) return ENGINE_FAILURE;
    FILE *stream = engine_stream_at(path);
    FILE *file = stream ? stream : fopen(path, "w");
    bool is_written = file && fwrite(text.data, 1, text.length, file) == text.length && fflush(file) == 0;
    int error = errno;
    if (file && !stream && fclose(file) != 0 && is_written) {
        is_written = false;
        error = errno;
    }
    return is_written ? ENGINE_SUCCESS : engine_fail(ENGINE_FAILURE, "cannot write %s: %s", path, strerror(error));
}
