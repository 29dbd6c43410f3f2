#include "engine/job/checkpoint.h"

#include "engine/base/replacement.h"
#include "engine/job/backlog.h"
#include "engine/job/work.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

static const uint8_t MAGIC[8] = {0x89, 'A', 'M', 'N', 'O', 'C', '\r', '\n'};

enum { MOST_FIRST_BYTES = 1 << 18, LONGEST_EXTENTS_RECORD = 12 };

struct engine_checkpoint_writer {
    const char *path;
    uint64_t run_id, sum;
    uint64_t length, extents_start; // the first is of what has been written
    engine_replacement replacement;
    XXH3_state_t *checksum;
    int error; // the first errno
};

// The length of a path up to its last slash, inclusive.
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static char *join(const char *start, size_t length, const char *end) {
    netfmt_buffer text = {0};
    netfmt_put(&text, start, length);
    netfmt_put(&text, end, strlen(end) + 1);
    return (char *)text.items;
}

static void check(engine_checkpoint_writer *writer, bool is_done) {
    if (!is_done && writer->error == 0) writer->error = errno ? errno : EIO;
}

static void write_bytes(engine_checkpoint_writer *writer, netfmt_bytes bytes) {
    if (writer->error || bytes.length == 0) return;
    writer->length += bytes.length;
    XXH3_64bits_update(writer->checksum, bytes.data, bytes.length);
    check(writer, fwrite(bytes.data, bytes.length, 1, writer->replacement.file) == 1);
}

static void write_number(engine_checkpoint_writer *writer, uint64_t number) {
    netfmt_buffer encoded = {0};
    netfmt_put_unsigned(&encoded, number);
    write_bytes(writer, netfmt_bytes_of(&encoded));
    free(encoded.items);
}

static void write_record(engine_checkpoint_writer *writer, engine_record_tag tag, netfmt_bytes content) {
    write_number(writer, tag);
    write_number(writer, content.length);
    write_bytes(writer, content);
}

// A dump beside its checkpoint is named without the folder, so that the two can be moved or copied together.
static void put_dump_path(engine_checkpoint_writer *writer, const char *dump_path, netfmt_buffer *out) {
    char *dump = realpath(dump_path, NULL);
    check(writer, dump);
    char *folder = realpath(writer->replacement.folder, NULL);
    check(writer, folder);
    if (dump && folder) {
        const size_t length = folder_length(dump);
        const bool is_beside = length == strlen(folder) + 1 && memcmp(dump, folder, length - 1) == 0;
        netfmt_put_text(out, is_beside ? dump + length : dump);
    }
    free(dump);
    free(folder);
}

netfmt_bytes engine_checkpoint_magic(void) {
    return (netfmt_bytes){MAGIC, sizeof MAGIC};
}

engine_checkpoint_writer *engine_checkpoint_begin(const engine_job *job) {
    const char *path = job->checkpoint_path;
    engine_checkpoint_writer *writer = netfmt_allocate(1, sizeof *writer);
    writer->path = path;
    writer->run_id = job->mark.run_id;
    writer->checksum = XXH3_createState();
    if (!writer->checksum) netfmt_out_of_memory();
    XXH3_64bits_reset(writer->checksum);
    writer->error = engine_replacement_open(&writer->replacement, path);
    write_bytes(writer, (netfmt_bytes){MAGIC, sizeof MAGIC});
    write_number(writer, ENGINE_CHECKPOINT_VERSION);

    netfmt_buffer content = {0};
    engine_put_settings(&content, &job->settings);
    netfmt_put_unsigned(&content, (uint64_t)(job->checkpoint_every * 1e6));
    if (job->dump_path) put_dump_path(writer, job->dump_path, &content);
    NETFMT_PUSH(content, '\0');
    netfmt_put(&content, job->input_paths.items, job->input_paths.count);
    write_record(writer, ENGINE_RECORD_OPTIONS, netfmt_bytes_of(&content));
    content.count = 0;
    netfmt_grammar_encode(job->grammar, &content);
    write_record(writer, ENGINE_RECORD_GRAMMAR, netfmt_bytes_of(&content));
    free(content.items);
    return writer;
}

void engine_checkpoint_add(engine_checkpoint_writer *writer, netfmt_bytes records) {
    for (netfmt_reader reader = netfmt_reader_of(records); netfmt_remaining(&reader);) {
        const uint64_t tag = netfmt_get_unsigned(&reader);
        netfmt_reader content = netfmt_reader_of(netfmt_get_bytes(&reader));
        if (tag == ENGINE_RECORD_FAILURE && !writer->error) writer->error = (int)netfmt_get_unsigned(&content);
    }
    if (!writer->error) writer->sum += engine_hash_of_records(records);
    write_bytes(writer, records);
}

uint64_t engine_checkpoint_sum(const engine_checkpoint_writer *writer) {
    return writer->sum;
}

void engine_checkpoint_offer_room(engine_checkpoint_writer *writer, netfmt_buffer *path, uint64_t *start) {
    char *absolute = writer->error ? NULL : realpath(writer->replacement.path, NULL);
    if (absolute) netfmt_put(path, absolute, strlen(absolute) + 1);
    free(absolute);
    *start = writer->extents_start = engine_align_extent(writer->length + LONGEST_EXTENTS_RECORD);
}

void engine_checkpoint_skip_to(engine_checkpoint_writer *writer, uint64_t end) {
    if (end == writer->extents_start) return;
    netfmt_buffer content = {0};
    netfmt_put_unsigned(&content, end);
    write_record(writer, ENGINE_RECORD_EXTENTS, netfmt_bytes_of(&content));
    free(content.items);
    check(writer, fseeko(writer->replacement.file, (off_t)end, SEEK_SET) == 0);
}

void engine_checkpoint_abandon(engine_checkpoint_writer *writer) {
    engine_replacement_abandon(&writer->replacement);
    XXH3_freeState(writer->checksum);
    free(writer);
}

bool engine_checkpoint_commit(engine_checkpoint_writer *writer, const engine_run_totals *run_totals,
                              netfmt_dump_writer *dump, netfmt_bytes ties, netfmt_buffer *error) {
    netfmt_dump_mark mark = {.run_id = writer->run_id};
    if (dump && !netfmt_dump_sync(dump, &mark, error)) {
        engine_checkpoint_abandon(writer);
        return false;
    }
    netfmt_buffer content = {0};
    engine_put_run_totals(&content, run_totals);
    const uint64_t numbers[] = {mark.run_id, mark.answers, mark.length, mark.checksum};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(&content, numbers[i]);
    write_number(writer, ENGINE_RECORD_RUN_TOTALS);
    write_number(writer, content.count + ties.length);
    write_bytes(writer, netfmt_bytes_of(&content));
    write_bytes(writer, ties);
    free(content.items);

    XXH64_canonical_t checksum;
    XXH64_canonicalFromHash(&checksum, XXH3_64bits_digest(writer->checksum));
    write_bytes(writer, (netfmt_bytes){checksum.digest, sizeof checksum});
    const int failure = writer->error ? writer->error : engine_replacement_commit(&writer->replacement);
    if (failure) netfmt_put_format(error, "cannot write the checkpoint %s: %s", writer->path, strerror(failure));
    if (!failure && dump) netfmt_dump_note_save(dump);
    engine_checkpoint_abandon(writer);
    return !failure;
}

static bool read_options(netfmt_reader *record, uint64_t version, const char *path, engine_job *job) {
    engine_get_settings(record, version, &job->settings);
    job->checkpoint_every = 1e-6 * (double)netfmt_get_unsigned(record);
    if (record->failed) return false;
    const size_t length = netfmt_remaining(record);
    char *stored = join((const char *)record->at, length, "");
    const size_t inputs = strlen(stored) + 1;
    if (*stored) job->dump_path = join(path, *stored == '/' ? 0 : folder_length(path), stored);
    if (inputs < length) netfmt_put(&job->input_paths, stored + inputs, length - inputs);
    free(stored);
    return job->settings.has_dump == (job->dump_path != NULL) && (inputs >= length || record->end[-1] == '\0');
}

static bool read_work(netfmt_reader *record, uint64_t tag, engine_job *job) {
    const netfmt_bytes content = {record->at, netfmt_remaining(record)};
    job->saved_sum += engine_hash_of_saved(tag, content);
    job->is_final = false;
    if (tag == ENGINE_RECORD_PART) {
        netfmt_get_unsigned(record);
        netfmt_put_bytes(&job->parts, (netfmt_bytes){record->at, netfmt_remaining(record)});
        engine_backlog_pin(job->backlog);
        return !record->failed;
    }
    if (tag != ENGINE_RECORD_BUNDLES || job->bundles.count + content.length > MOST_FIRST_BYTES)
        return engine_backlog_add(job->backlog, tag, content);
    netfmt_put(&job->bundles, content.data, content.length);
    return engine_are_bundles(content);
}

static bool read_run_totals(netfmt_reader *record, engine_job *job) {
    engine_get_run_totals(record, &job->before);
    uint64_t *const numbers[] = {&job->mark.run_id, &job->mark.answers, &job->mark.length, &job->mark.checksum};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) *numbers[i] = netfmt_get_unsigned(record);
    job->mark.precedes_best = job->settings.goal != AMNO_EVERY_ANSWER;
    netfmt_put(&job->ties, record->at, netfmt_remaining(record));
    return !record->failed;
}

static netfmt_reader next_record(netfmt_reader *reader, uint64_t *tag) {
    *tag = netfmt_get_unsigned(reader);
    return netfmt_reader_of(netfmt_get_bytes(reader));
}

static bool are_answers(const engine_job *job) {
    netfmt_printer *printer = netfmt_printer_new(netfmt_signature_of(job->grammar), NETFMT_FORMAT_FLG);
    netfmt_buffer text = {0};
    bool is_sound = netfmt_put_answer(printer, netfmt_bytes_of(&job->before.best), &text);
    for (netfmt_reader ties = netfmt_reader_of(netfmt_bytes_of(&job->ties)); is_sound && netfmt_remaining(&ties);) {
        text.count = 0;
        is_sound = netfmt_put_answer(printer, netfmt_get_bytes(&ties), &text);
    }
    free(text.items);
    netfmt_printer_free(printer);
    return is_sound;
}

static bool makes_sense(const engine_job *job) {
    const engine_settings *settings = &job->settings;
    const netfmt_signature signature = netfmt_signature_of(job->grammar);
    if (netfmt_stray_place(&settings->objectives, signature.outputs) != NETFMT_NONE ||
        netfmt_stray_place(&settings->order_by, signature.inputs + signature.outputs) != NETFMT_NONE)
        return false;
    if (settings->limit && !settings->goal && job->before.answers > settings->limit) return false;
    if (settings->has_text && (!job->dump_path || strlen(job->dump_path) <= strlen(ENGINE_DUMP_ENDING))) return false;
    return job->before.has_best ? settings->goal && are_answers(job) : job->ties.count == 0;
}

// The records before the extents, and those after them.
typedef struct {
    netfmt_reader head, tail;
} sections;

static bool read_records(sections *file, uint64_t version, const char *path, engine_job *job) {
    uint64_t tag = 0;
    netfmt_reader record = next_record(&file->head, &tag);
    if (tag != ENGINE_RECORD_OPTIONS || !read_options(&record, version, path, job)) return false;
    record = next_record(&file->head, &tag);
    job->grammar = tag == ENGINE_RECORD_GRAMMAR ? netfmt_grammar_decode(&record) : NULL;
    if (!job->grammar) return false;
    job->is_final = true;
    for (record = next_record(&file->tail, &tag); tag != ENGINE_RECORD_RUN_TOTALS;
         record = next_record(&file->tail, &tag))
        if (!read_work(&record, tag, job)) return false;
    return read_run_totals(&record, job) && netfmt_remaining(&file->tail) == 0 && makes_sense(job);
}

// `reader` is at the first record. Extents have checksums of their own.
static bool find_sections(const engine_backlog *backlog, netfmt_reader reader, sections *file) {
    const uint8_t *start = engine_backlog_file(backlog).data;
    XXH64_canonical_t stored;
    if (netfmt_remaining(&reader) < sizeof stored) return false;
    reader.end -= sizeof stored;
    memcpy(&stored, reader.end, sizeof stored);
    *file = (sections){reader, reader};
    uint64_t tag = 0;
    next_record(&file->tail, &tag);
    next_record(&file->tail, &tag);
    reader = file->tail;
    netfmt_reader record = next_record(&reader, &tag);
    file->head.end = tag == ENGINE_RECORD_EXTENTS ? reader.at : file->tail.at;
    if (tag == ENGINE_RECORD_EXTENTS) file->tail.at = start + netfmt_get_below(&record, (size_t)(reader.end - start));
    const netfmt_bytes covered[] = {{start, (size_t)(file->head.end - start)},
                                    {file->tail.at, netfmt_remaining(&file->tail)}};
    return XXH64_hashFromCanonical(&stored) == engine_backlog_checksum(backlog, covered, 2);
}

bool engine_checkpoint_read(const char *path, engine_job *job, netfmt_buffer *error) {
    job->backlog = engine_backlog_open(path, engine_checkpoint_magic());
    if (!job->backlog) {
        netfmt_put_format(error, "cannot read the checkpoint %s: %s", path, strerror(errno));
        return false;
    }
    const netfmt_bytes content = engine_backlog_file(job->backlog);
    if (content.length < sizeof MAGIC || memcmp(content.data, MAGIC, sizeof MAGIC) != 0) {
        netfmt_put_format(error, "%s is not an amno checkpoint", path);
        return false;
    }
    netfmt_reader reader = {content.data + sizeof MAGIC, content.data + content.length, false};
    const uint64_t version = netfmt_get_unsigned(&reader);
    sections file;
    if (version > ENGINE_CHECKPOINT_VERSION) {
        netfmt_put_format(error, "%s is a checkpoint of format %" PRIu64 ", which needs a newer amno", path, version);
    } else if (!find_sections(job->backlog, reader, &file)) {
        netfmt_put_format(error, "the checkpoint %s is damaged or cut short: its checksum is wrong", path);
    } else if (!read_records(&file, version, path, job) || !engine_backlog_seal(job->backlog)) {
        netfmt_put_format(error, "the checkpoint %s is malformed", path);
    } else {
        return true;
    }
    return false;
}
