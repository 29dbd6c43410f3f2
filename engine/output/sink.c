#include "engine/output/sink.h"

#include "engine/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITE_BYTES = 1 << 16, FILE_MODE = 0666 };

static bool is_open(const engine_sink *sink) {
    return !sink->has_failed && !sink->has_lost_reader;
}

static int descriptor_of(const engine_sink *sink) {
    return sink->text_path ? sink->text_file : STDOUT_FILENO;
}

static void fail(engine_sink *sink, const char *path) {
    if (!sink->has_failed)
        netfmt_put_format(&sink->error, "cannot write %s: %s", path ? path : "to standard output", strerror(errno));
    sink->has_failed = true;
}

bool engine_sink_open_text(engine_sink *sink, const char *path, bool must_be_new, bool force) {
    struct stat found;
    const bool exists = stat(path, &found) == 0;
    const bool may_exist = force || (exists && (!S_ISREG(found.st_mode) || (!must_be_new && found.st_size == 0)));
    sink->text_file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (may_exist ? 0 : O_EXCL), FILE_MODE);
    if (sink->text_file >= 0) {
        sink->text_path = path;
        return true;
    }
    sink->has_failed = errno == EEXIST;
    if (sink->has_failed) netfmt_put_format(&sink->error, "%s exists already; --force overwrites it", path);
    fail(sink, path);
    return false;
}

bool engine_sink_empty_text(engine_sink *sink) {
    // A pipe or a device says EINVAL.
    if (sink->text_path && ftruncate(sink->text_file, 0) != 0 && errno != EINVAL) fail(sink, sink->text_path);
    return !sink->has_failed;
}

static void write_text(engine_sink *sink) {
    const uint64_t to_skip = sink->skipped > sink->written ? sink->skipped - sink->written : 0;
    size_t done = to_skip < sink->text.count ? (size_t)to_skip : sink->text.count;
    while (done < sink->text.count && is_open(sink)) {
        const ssize_t written = write(descriptor_of(sink), sink->text.items + done, sink->text.count - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) { // another process may have made the shared descriptor non-blocking
            poll(&(struct pollfd){descriptor_of(sink), POLLOUT, 0}, 1, -1);
        } else if (errno == EPIPE) {
            sink->has_lost_reader = true;
        } else if (errno != EINTR) {
            fail(sink, sink->text_path);
        }
    }
    sink->written += done;
    sink->text.count = 0;
}

static void print(engine_sink *sink, netfmt_bytes line) {
    netfmt_put(&sink->text, line.data, line.length);
    if (sink->text.count >= WRITE_BYTES) write_text(sink);
}

void engine_sink_begin(engine_sink *sink, const engine_job *job) {
    if (!job->settings.header || job->settings.has_dump || !engine_delivers_answers(&job->settings)) return;
    netfmt_printer *printer = engine_printer_for(job);
    netfmt_put_header(printer, &sink->text);
    netfmt_printer_free(printer);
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
    if (engine_is_ordered(sink->settings) && !sink->settings->has_dump) {
        sink->lacks_memory |= !engine_sorter_add(&sink->sorter, batch);
    } else {
        write_batch(sink, batch);
    }
    sink->seconds += engine_now() - start;
}

void engine_sink_tend(engine_sink *sink) {
    if (!is_open(sink)) return;
    struct pollfd output = {descriptor_of(sink), 0, 0};
    if (sink->dump) {
        sink->has_failed = !netfmt_dump_flush(sink->dump, &sink->error);
    } else if (!sink->settings->has_checkpoint && poll(&output, 1, 0) > 0) {
        sink->has_lost_reader = output.revents & POLLERR;
    }
}

void engine_sink_finish(engine_sink *sink, const engine_job *job, engine_merge *merge) {
    netfmt_printer *printer = job->settings.order_by.count ? engine_printer_for(job) : NULL;
    for (engine_ranked item; is_open(sink) && engine_merge_next(merge, &item); sink->sorted_count++) {
        if (printer) {
            netfmt_put_answer(printer, item.value, &sink->text);
        } else {
            netfmt_put(&sink->text, item.key.data, item.key.length);
            NETFMT_PUSH(sink->text, '\n');
        }
        if (sink->text.count >= WRITE_BYTES) write_text(sink);
    }
    write_text(sink);
    netfmt_printer_free(printer);
    const int error = engine_merge_close(merge);
    if (!error || sink->has_failed) return;
    sink->has_failed = true;
    netfmt_put_format(&sink->error, "cannot read the sorted answers back: %s", strerror(error));
}

void engine_sink_close_text(engine_sink *sink) {
    if (!sink->text_path) return;
    // A pipe or a device cannot be synced, and says EINVAL.
    if (fsync(sink->text_file) != 0 && errno != EINVAL) fail(sink, sink->text_path);
    if (close(sink->text_file) != 0) fail(sink, sink->text_path);
    sink->text_path = NULL;
}

void engine_sink_print_count(engine_sink *sink, uint64_t count) {
    netfmt_put_format(&sink->text, "%" PRIu64 "\n", count);
    write_text(sink);
}

void engine_sink_close_dump(engine_sink *sink, const netfmt_dump_ending *ending) {
    netfmt_buffer repeated = {0};
    if (sink->dump && !netfmt_dump_close(sink->dump, ending, sink->has_failed ? &repeated : &sink->error)) {
        sink->has_failed = true;
    }
    sink->dump = NULL;
    free(repeated.items);
}

void engine_sink_free(engine_sink *sink) {
    engine_sorter_free(&sink->sorter);
    free(sink->text.items);
    free(sink->error.items);
}
