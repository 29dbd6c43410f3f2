#include "engine/output/final.h"

#include "engine/output/answer_filter.h"

#include <errno.h>

enum { BATCH_BYTES = 1 << 16 };

static void hand_on(engine_sink *sink, engine_answer_filter *filter) {
    engine_sink_take(sink, netfmt_bytes_of(&filter->results));
    filter->results.count = 0;
}

static void deliver(engine_sink *sink, engine_answer_filter *filter, netfmt_bytes answer) {
    engine_answer_filter_deliver(filter, answer);
    if (filter->results.count >= BATCH_BYTES) hand_on(sink, filter);
}

uint64_t engine_write_best(engine_sink *sink, const engine_job *job, netfmt_bytes batch) {
    engine_answer_filter filter;
    engine_answer_filter_init(&filter, job, &(engine_world){.size = 1}, NULL);
    uint64_t count = 0;
    for (netfmt_reader reader = netfmt_reader_of(batch);
         netfmt_remaining(&reader) && (job->settings.limit == 0 || count < job->settings.limit); count++)
        deliver(sink, &filter, netfmt_get_bytes(&reader));
    hand_on(sink, &filter);
    engine_answer_filter_free(&filter);
    return count;
}

static uint64_t copy_answers(engine_sink *sink, const engine_job *job, netfmt_dump_reader *reader) {
    engine_answer_filter filter;
    engine_answer_filter_init(&filter, job, &(engine_world){.size = 1}, NULL);
    netfmt_dump_header header;
    netfmt_dump_status status = netfmt_dump_read_header(reader, &header, &sink->error);
    uint64_t count = 0;
    for (netfmt_bytes answer; status == NETFMT_DUMP_OK && !sink->has_failed; count += status == NETFMT_DUMP_OK) {
        status = netfmt_dump_read_answer(reader, &answer, &sink->error);
        if (status == NETFMT_DUMP_OK) deliver(sink, &filter, answer);
        if (!sink->lacks_memory || !sink->sorter.error) continue;
        engine_put_lack_of_room(&sink->sorter, &sink->error);
        sink->has_failed = true;
    }
    sink->has_failed |= status != NETFMT_DUMP_CLOSED;
    hand_on(sink, &filter);
    engine_answer_filter_free(&filter);
    return count;
}

uint64_t engine_convert_dump(engine_sink *sink, const engine_job *job) {
    FILE *file = fopen(job->dump_path, "rbe");
    if (!file) {
        sink->has_failed = true;
        netfmt_put_format(&sink->error, "cannot read the dump %s: %s", job->dump_path, strerror(errno));
        return 0;
    }
    engine_job direct = *job;
    direct.settings.has_dump = false;
    sink->settings = &direct.settings;
    sink->room = UINT64_MAX;
    engine_sink_begin(sink, &direct);
    netfmt_dump_reader *reader = netfmt_dump_reader_new(file, job->dump_path);
    const uint64_t count = copy_answers(sink, &direct, reader);
    netfmt_dump_reader_free(reader);
    (void)fclose(file);
    engine_sink_finish(sink, &direct, engine_sorter_merge(&sink->sorter));
    engine_sink_close_text(sink);
    sink->settings = &job->settings;
    if (sink->has_failed) netfmt_put_format(&sink->error, "; the answers are in %s, for 'amno show'", job->dump_path);
    return engine_is_ordered(&job->settings) ? sink->sorted_count : count;
}
