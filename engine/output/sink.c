#include "engine/output/sink.h"

#include "engine/base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { WRITE_BYTES = 1 << 16 };

static bool is_open(const engine_sink *sink) {
    return !sink->has_failed && !sink->has_lost_reader;
}

static void write_text(engine_sink *sink) {
    for (size_t done = 0; done < sink->text.count && is_open(sink);) {
        const ssize_t written = write(STDOUT_FILENO, sink->text.items + done, sink->text.count - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) { // another process may have made the shared descriptor non-blocking
            poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1);
        } else if (errno == EPIPE) {
            sink->has_lost_reader = true;
        } else if (errno != EINTR) {
            sink->has_failed = true;
            netfmt_put_format(&sink->error, "cannot write to standard output: %s", strerror(errno));
        }
    }
    sink->text.count = 0;
}

static void print(engine_sink *sink, netfmt_bytes line) {
    netfmt_put(&sink->text, line.data, line.length);
    if (sink->text.count >= WRITE_BYTES) write_text(sink);
}

static void keep_for_sorting(engine_sink *sink, netfmt_bytes batch) {
    if (sink->ranking.count == 0) sink->ranking = engine_ranking_for(sink->settings);
    const size_t before = engine_ranking_size(&sink->ranking);
    for (netfmt_reader reader = netfmt_reader_of(batch); netfmt_remaining(&reader);) {
        engine_ranking_add(&sink->ranking, engine_get_ranked(&reader));
    }
    const int64_t growth = (int64_t)engine_ranking_size(&sink->ranking) - (int64_t)before;
    if (atomic_fetch_sub(&sink->budget->remaining, growth) < growth && growth > 0) sink->lacks_memory = true;
}

static void write_batch(engine_sink *sink, netfmt_bytes batch) {
    netfmt_reader reader = netfmt_reader_of(batch);
    for (; netfmt_remaining(&reader) && sink->room > 0 && is_open(sink); sink->room--) {
        const netfmt_bytes answer = netfmt_get_bytes(&reader);
        if (sink->dump) {
            sink->has_failed = !netfmt_dump_add(sink->dump, answer, &sink->error);
        } else {
            print(sink, answer);
        }
    }
    write_text(sink);
}

void engine_sink_take(engine_sink *sink, netfmt_bytes batch) {
    const double start = engine_now();
    if (sink->settings->sort) {
        keep_for_sorting(sink, batch);
    } else {
        write_batch(sink, batch);
    }
    sink->seconds += engine_now() - start;
}

void engine_sink_tend(engine_sink *sink) {
    if (!is_open(sink)) return;
    struct pollfd output = {STDOUT_FILENO, 0, 0};
    if (sink->dump) {
        sink->has_failed = !netfmt_dump_flush(sink->dump, &sink->error);
    } else if (!sink->settings->has_checkpoint && poll(&output, 1, 0) > 0) {
        sink->has_lost_reader = output.revents & POLLERR;
    }
}

static void print_sorted(engine_sink *sink) {
    const engine_ranked_keys lines = engine_ranking_sorted(&sink->ranking);
    for (size_t i = 0; i < lines.count; i++) {
        netfmt_put(&sink->text, lines.items[i].data, lines.items[i].length);
        NETFMT_PUSH(sink->text, '\n');
        if (sink->text.count >= WRITE_BYTES) write_text(sink);
    }
    sink->sorted_count = lines.count;
    free(lines.items);
}

void engine_sink_finish(engine_sink *sink, uint64_t count) {
    if (sink->settings->sort) print_sorted(sink);
    if (sink->settings->count) netfmt_put_format(&sink->text, "%" PRIu64 "\n", count);
    write_text(sink);
}

void engine_sink_close(engine_sink *sink, const netfmt_dump_ending *ending) {
    netfmt_buffer repeated = {0};
    if (sink->dump && !netfmt_dump_close(sink->dump, ending, sink->has_failed ? &repeated : &sink->error)) {
        sink->has_failed = true;
    }
    sink->dump = NULL;
    free(repeated.items);
    engine_ranking_free(&sink->ranking);
    free(sink->text.items);
    sink->text = (netfmt_buffer){0};
}
