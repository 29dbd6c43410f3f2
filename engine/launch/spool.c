#include "engine/launch/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BATCH_BYTES = 1 << 16, TALLY_BYTES = 42 };

static void fail(engine_spool *spool, const char *action, const char *path) {
    if (!spool->sink.has_failed)
        netfmt_put_format(&spool->sink.error, "cannot %s %s: %s", action, path, strerror(errno));
    spool->sink.has_failed = true;
}

static void write_tally(engine_spool *spool) {
    char text[TALLY_BYTES + 1];
    const uint64_t out = spool->sink.written > spool->sink.skipped ? spool->sink.written : spool->sink.skipped;
    (void)snprintf(text, sizeof text, "%020" PRIu64 " %020" PRIu64 "\n", spool->printed, out - spool->printed_bytes);
    if (pwrite(spool->tally, text, TALLY_BYTES, 0) != TALLY_BYTES) fail(spool, "write", spool->tally_path);
}

static void hand_on(engine_spool *spool) {
    engine_sink_take(&spool->sink, netfmt_bytes_of(&spool->filter.results));
    spool->filter.results.count = 0;
}

static void open_tally(engine_spool *spool, const engine_options *options) {
    netfmt_buffer path = {0};
    netfmt_put_format(&path, "%s.printed%c", spool->job.dump_path, 0);
    const int creation = options->resume ? 0 : O_CREAT | (options->force ? O_TRUNC : O_EXCL);
    spool->tally = open((const char *)path.items, O_RDWR | O_CLOEXEC | creation, DEFFILEMODE);
    char text[TALLY_BYTES + 1] = "";
    if (spool->tally < 0 || read(spool->tally, text, TALLY_BYTES) < 0) {
        fail(spool, "open the count of printed answers,", (const char *)path.items);
        free(path.items);
        return;
    }
    spool->tally_path = (char *)path.items;
    char *rest = NULL;
    spool->printed = strtoull(text, &rest, 10);
    spool->sink.skipped = strtoull(rest, NULL, 10);
    if (*text) return;
    engine_sink_begin(&spool->sink, &spool->job);
    hand_on(spool);
    spool->printed_bytes = spool->sink.written;
    if (engine_spool_is_open(spool)) write_tally(spool);
}

void engine_spool_open(engine_spool *spool, const engine_job *job, const engine_options *options, bool is_disposable) {
    *spool = (engine_spool){.job = *job, .saved = job->mark.answers};
    engine_settings *settings = &spool->job.settings;
    *settings =
        (engine_settings){.format = settings->format, .header = settings->header, .has_checkpoint = !is_disposable};
    spool->sink = (engine_sink){.settings = settings, .room = UINT64_MAX};
    engine_answer_filter_init(&spool->filter, &spool->job, &ENGINE_WORLD_ALONE, NULL);
    if (engine_follows_spool(&job->settings)) open_tally(spool, options);
}

static void end_reading(engine_spool *spool) {
    netfmt_dump_reader_free(spool->reader);
    if (spool->file) (void)fclose(spool->file);
    spool->reader = NULL;
    spool->file = NULL;
}

void engine_spool_close(engine_spool *spool, bool is_over) {
    end_reading(spool);
    if (spool->tally_path) close(spool->tally);
    if (spool->tally_path && is_over) unlink(spool->tally_path);
    free(spool->tally_path);
    engine_answer_filter_free(&spool->filter);
    engine_sink_free(&spool->sink);
}

// NFS shows what another host has written only in a file that is opened afterwards.
static void begin_reading(engine_spool *spool) {
    const char *path = spool->job.dump_path;
    spool->goal = spool->saved;
    spool->file = fopen(path, "rbe");
    if (spool->file) spool->reader = netfmt_dump_reader_new(spool->file, path);
    netfmt_dump_header header;
    if (!spool->file || (spool->read > 0 && !netfmt_dump_seek(spool->reader, spool->mark)))
        fail(spool, "read", path);
    else if (spool->read == 0)
        spool->sink.has_failed = netfmt_dump_read_header(spool->reader, &header, &spool->sink.error) != NETFMT_DUMP_OK;
}

bool engine_spool_print(engine_spool *spool) {
    if (!spool->tally_path || !engine_spool_is_open(spool) || spool->read >= spool->saved) return false;
    if (!spool->reader) begin_reading(spool);
    netfmt_bytes answer;
    while (!spool->sink.has_failed && spool->read < spool->goal && spool->filter.results.count < BATCH_BYTES) {
        spool->sink.has_failed = netfmt_dump_read_answer(spool->reader, &answer, &spool->sink.error) != NETFMT_DUMP_OK;
        if (!spool->sink.has_failed && spool->read++ >= spool->printed)
            engine_answer_filter_deliver(&spool->filter, answer);
    }
    hand_on(spool);
    if (engine_spool_is_open(spool) && spool->read > spool->printed) {
        spool->printed = spool->read;
        spool->printed_bytes = spool->sink.written;
    }
    write_tally(spool);
    if (!engine_spool_is_open(spool)) return false;
    if (spool->read == spool->goal) {
        spool->mark = netfmt_dump_mark_of(spool->reader);
        end_reading(spool);
    }
    return spool->read < spool->saved;
}

void engine_spool_copy(engine_spool *spool, const char *path) {
    FILE *file = fopen(path, "rbe");
    uint8_t *piece = netfmt_allocate(BATCH_BYTES, 1);
    for (size_t length; file && engine_spool_is_open(spool) && (length = fread(piece, 1, BATCH_BYTES, file));) {
        netfmt_put_bytes(&spool->filter.results, (netfmt_bytes){piece, length});
        hand_on(spool);
    }
    if (!file || ferror(file)) fail(spool, "read", path);
    if (file) (void)fclose(file);
    free(piece);
}
