#include "engine/launch/files.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/base/replacement.h"
#include "engine/base/resources.h"
#include "engine/job/backlog.h"
#include "engine/job/first_save.h"
#include "engine/output/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { COPIED_AT_ONCE = 1 << 30 };

static const double TIME_TO_DIE = 3, LOCK_POLL = 0.05;

char *engine_choose_checkpoint(const engine_options *options, bool is_shared) {
    netfmt_buffer path = {0};
    uint32_t number = 0;
    if (getentropy(&number, sizeof number) != 0) number = (uint32_t)getpid();
    if (options->dump)
        netfmt_put_format(&path, "%s.checkpoint%c", options->dump, 0);
    else
        netfmt_put_format(&path, "%s/amno-%08" PRIx32 ".checkpoint%c", is_shared ? "." : engine_temporary_folder(),
                          number, 0);
    return (char *)path.items;
}

// The ranks fill the text file at the end. NULL after an error.
static netfmt_dump_writer *create_dump_and_text(const engine_job *job, const engine_options *options,
                                                netfmt_buffer *error) {
    const bool makes_text = job->text_path && access(job->text_path, F_OK) != 0;
    engine_sink sink = {0};
    if (!job->text_path || engine_sink_open_text(&sink, job->text_path, true, options->force)) {
        sink.dump = engine_create_dump(job, options, error);
        if (sink.dump) (void)engine_sink_empty_text(&sink);
        if (!sink.dump && makes_text) engine_remove_target(job->text_path);
    }
    engine_sink_close_text(&sink);
    if (sink.has_failed) engine_sink_close_dump(&sink, NULL);
    netfmt_put(error, sink.error.items, sink.error.count);
    engine_sink_free(&sink);
    return sink.dump;
}

static bool create_files(engine_job *job, const engine_options *options, netfmt_buffer *error) {
    netfmt_dump_writer *dump = job->dump_path ? create_dump_and_text(job, options, error) : NULL;
    if (job->dump_path && !dump) return false;
    const amno_options machine = engine_machine_options(&job->settings);
    amno_program *program = amno_program_new(job->grammar, &machine);
    engine_add_query(job, program);
    amno_program_free(program);
    const bool is_saved = engine_save_first(job, dump, error);
    netfmt_buffer repeated = {0};
    const bool is_closed = !dump || netfmt_dump_close(dump, NULL, is_saved ? error : &repeated);
    free(repeated.items);
    if (!is_saved && job->settings.has_spool) unlink(job->dump_path);
    return is_saved && is_closed;
}

engine_status engine_create_files(engine_job *job, const engine_options *options) {
    netfmt_buffer error = {0};
    const bool are_created = create_files(job, options, &error);
    return engine_fail_with(are_created ? ENGINE_SUCCESS : ENGINE_FAILURE, &error);
}

void engine_lighten_job(engine_job *job) {
    netfmt_buffer rules = {0};
    netfmt_grammar_encode_rules(job->grammar, &rules);
    netfmt_grammar_free(job->grammar);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&rules));
    job->grammar = netfmt_grammar_decode_rules(&reader);
    free(rules.items);
    engine_backlog_free(job->backlog);
    job->backlog = NULL;
    malloc_trim(0);
}

char *engine_create_leg_file(const char *checkpoint, netfmt_buffer *error) {
    char *absolute = realpath(checkpoint, NULL);
    netfmt_buffer path = {0};
    if (absolute) netfmt_put_format(&path, "%s/amno-leg-XXXXXX%c", dirname(absolute), 0);
    const int descriptor = absolute ? mkstemp((char *)path.items) : -1;
    if (descriptor < 0) netfmt_put_format(error, "cannot write beside %s: %s", checkpoint, strerror(errno));
    free(absolute);
    if (descriptor >= 0 && close(descriptor) == 0) return (char *)path.items;
    free(path.items);
    return NULL;
}

static int copy_into(const char *path, FILE *copy) {
    const int original = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t copied = original < 0 ? -1 : 1;
    while (copied > 0) copied = sendfile(fileno(copy), original, NULL, COPIED_AT_ONCE);
    const int error = copied < 0 ? errno : 0;
    if (original >= 0) close(original);
    return error;
}

bool engine_reclaim_dump(const char *path, netfmt_buffer *error) {
    for (const double deadline = engine_now() + TIME_TO_DIE; engine_now() < deadline; engine_nap(LOCK_POLL))
        if (!netfmt_dump_is_locked(path)) return true;
    engine_replacement replacement;
    int failure = engine_replacement_open(&replacement, path);
    if (!failure) failure = copy_into(path, replacement.file);
    if (!failure) failure = engine_replacement_commit(&replacement);
    engine_replacement_abandon(&replacement);
    if (failure) netfmt_put_format(error, "cannot copy %s, which a lost rank still holds: %s", path, strerror(failure));
    return !failure;
}
