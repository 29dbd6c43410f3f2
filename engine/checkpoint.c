#include "engine/checkpoint.h"

#include "engine/draft.h"
#include "engine/roster.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

static const uint8_t MAGIC[8] = {0x89, 'A', 'M', 'N', 'O', 'C', '\r', '\n'};

typedef enum { RECORD_OPTIONS = 1, RECORD_GRAMMAR, RECORD_BUNDLES, RECORD_LEDGER } record_tag;

enum { READ_CHUNK = 1 << 16 };

struct engine_checkpoint_writer {
    const char *path;
    engine_draft draft;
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
    XXH3_64bits_update(writer->checksum, bytes.data, bytes.length);
    check(writer, fwrite(bytes.data, bytes.length, 1, writer->draft.file) == 1);
}

static void write_number(engine_checkpoint_writer *writer, uint64_t number) {
    netfmt_buffer encoded = {0};
    netfmt_put_unsigned(&encoded, number);
    write_bytes(writer, netfmt_bytes_of(&encoded));
    free(encoded.items);
}

static void write_record(engine_checkpoint_writer *writer, record_tag tag, netfmt_bytes content) {
    write_number(writer, tag);
    write_number(writer, content.length);
    write_bytes(writer, content);
}

// A dump beside its checkpoint is named without the folder, so that the two can be moved or copied together.
static void put_dump_path(engine_checkpoint_writer *writer, const char *dump_path, netfmt_buffer *out) {
    char *dump = realpath(dump_path, NULL);
    check(writer, dump);
    char *folder = realpath(writer->draft.folder, NULL);
    check(writer, folder);
    if (dump && folder) {
        const size_t length = folder_length(dump);
        const bool is_beside = length == strlen(folder) + 1 && memcmp(dump, folder, length - 1) == 0;
        netfmt_put_text(out, is_beside ? dump + length : dump);
    }
    free(dump);
    free(folder);
}

engine_checkpoint_writer *engine_checkpoint_begin(const engine_job *job) {
    const char *path = job->checkpoint_path;
    engine_checkpoint_writer *writer = netfmt_allocate(1, sizeof *writer);
    writer->path = path;
    writer->checksum = XXH3_createState();
    if (!writer->checksum) netfmt_out_of_memory();
    XXH3_64bits_reset(writer->checksum);
    writer->error = engine_draft_open(&writer->draft, path);
    write_bytes(writer, (netfmt_bytes){MAGIC, sizeof MAGIC});
    write_number(writer, ENGINE_CHECKPOINT_VERSION);

    netfmt_buffer content = {0};
    engine_put_settings(&content, &job->settings);
    netfmt_put_unsigned(&content, (uint64_t)(job->checkpoint_every * 1e6));
    if (job->dump_path) put_dump_path(writer, job->dump_path, &content);
    write_record(writer, RECORD_OPTIONS, netfmt_bytes_of(&content));
    content.count = 0;
    netfmt_grammar_encode(job->grammar, &content);
    write_record(writer, RECORD_GRAMMAR, netfmt_bytes_of(&content));
    free(content.items);
    return writer;
}

void engine_checkpoint_add(engine_checkpoint_writer *writer, netfmt_bytes bundles) {
    write_record(writer, RECORD_BUNDLES, bundles);
}

void engine_checkpoint_abandon(engine_checkpoint_writer *writer) {
    engine_draft_abandon(&writer->draft);
    XXH3_freeState(writer->checksum);
    free(writer);
}

bool engine_checkpoint_commit(engine_checkpoint_writer *writer, const engine_ledger *ledger, netfmt_dump_mark mark,
                              netfmt_buffer *error) {
    netfmt_buffer content = {0};
    engine_put_ledger(&content, ledger);
    const uint64_t numbers[] = {mark.run_id, mark.answers, mark.length, mark.checksum};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(&content, numbers[i]);
    write_record(writer, RECORD_LEDGER, netfmt_bytes_of(&content));
    free(content.items);

    XXH64_canonical_t checksum;
    XXH64_canonicalFromHash(&checksum, XXH3_64bits_digest(writer->checksum));
    write_bytes(writer, (netfmt_bytes){checksum.digest, sizeof checksum});
    const int failure = writer->error ? writer->error : engine_draft_commit(&writer->draft);
    if (failure) netfmt_put_format(error, "cannot write the checkpoint %s: %s", writer->path, strerror(failure));
    engine_checkpoint_abandon(writer);
    return !failure;
}

static bool has_magic(const netfmt_buffer *content) {
    return content->count >= sizeof MAGIC && memcmp(content->items, MAGIC, sizeof MAGIC) == 0;
}

// Stops at once on a file of another kind, which may be a dump of any size. Returns 0 or an errno.
static int read_file(const char *path, netfmt_buffer *content) {
    FILE *file = fopen(path, "rb");
    if (!file) return errno;
    do {
        NETFMT_RESERVE(*content, READ_CHUNK);
        content->count += fread(content->items + content->count, 1, READ_CHUNK, file);
    } while (!feof(file) && !ferror(file) && has_magic(content));
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    return error;
}

static bool read_options(netfmt_reader *record, const char *path, engine_job *job) {
    engine_get_settings(record, &job->settings);
    job->checkpoint_every = 1e-6 * (double)netfmt_get_unsigned(record);
    if (record->failed || job->settings.has_dump != (netfmt_remaining(record) > 0)) return false;
    if (!job->settings.has_dump) return true;
    char *stored = join((const char *)record->at, netfmt_remaining(record), "");
    job->dump_path = join(path, *stored == '/' ? 0 : folder_length(path), stored);
    free(stored);
    return true;
}

static bool read_bundles(netfmt_reader *record, engine_job *job) {
    netfmt_put(&job->bundles, record->at, netfmt_remaining(record));
    while (netfmt_remaining(record))
        if (engine_is_fork(netfmt_get_bytes(record))) return false;
    return !record->failed;
}

static bool read_ledger(netfmt_reader *record, engine_job *job) {
    engine_get_ledger(record, &job->before);
    uint64_t *const numbers[] = {&job->mark.run_id, &job->mark.answers, &job->mark.length, &job->mark.checksum};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) *numbers[i] = netfmt_get_unsigned(record);
    return !record->failed;
}

static netfmt_reader next_record(netfmt_reader *reader, uint64_t *tag) {
    *tag = netfmt_get_unsigned(reader);
    return netfmt_reader_of(netfmt_get_bytes(reader));
}

static bool makes_sense(const engine_job *job) {
    const engine_settings *settings = &job->settings;
    const netfmt_signature signature = netfmt_signature_of(job->grammar);
    if (engine_goal_output(settings) > signature.outputs) return false;
    if (settings->limit && job->before.answers > settings->limit) return false;
    if (!job->before.has_best) return true;
    netfmt_printer *printer = netfmt_printer_new(signature, NETFMT_FORMAT_FLG);
    netfmt_buffer text = {0};
    const bool is_answer = netfmt_put_answer(printer, netfmt_bytes_of(&job->before.best), &text);
    free(text.items);
    netfmt_printer_free(printer);
    return is_answer && engine_goal_output(settings);
}

static bool read_records(netfmt_reader *reader, const char *path, engine_job *job) {
    uint64_t tag = 0;
    netfmt_reader record = next_record(reader, &tag);
    if (tag != RECORD_OPTIONS || !read_options(&record, path, job)) return false;
    record = next_record(reader, &tag);
    job->grammar = tag == RECORD_GRAMMAR ? netfmt_grammar_decode(&record) : NULL;
    if (!job->grammar) return false;
    for (record = next_record(reader, &tag); tag == RECORD_BUNDLES; record = next_record(reader, &tag)) {
        if (!read_bundles(&record, job)) return false;
    }
    return tag == RECORD_LEDGER && read_ledger(&record, job) && netfmt_remaining(reader) == 0 && makes_sense(job);
}

// Leaves the checksum out of the reader.
static bool has_checksum(const netfmt_buffer *content, netfmt_reader *reader) {
    XXH64_canonical_t checksum;
    if (netfmt_remaining(reader) < sizeof checksum) return false;
    reader->end -= sizeof checksum;
    memcpy(&checksum, reader->end, sizeof checksum);
    return XXH64_hashFromCanonical(&checksum) == XXH3_64bits(content->items, content->count - sizeof checksum);
}

static bool decode(const netfmt_buffer *content, const char *path, engine_job *job, netfmt_buffer *error) {
    if (!has_magic(content)) {
        netfmt_put_format(error, "%s is not an amno checkpoint", path);
        return false;
    }
    netfmt_reader reader = {content->items + sizeof MAGIC, content->items + content->count, false};
    const uint64_t version = netfmt_get_unsigned(&reader);
    if (version > ENGINE_CHECKPOINT_VERSION) {
        netfmt_put_format(error, "%s is a checkpoint of format %" PRIu64 ", which needs a newer amno", path, version);
    } else if (!has_checksum(content, &reader)) {
        netfmt_put_format(error, "the checkpoint %s is damaged or cut short: its checksum is wrong", path);
    } else if (!read_records(&reader, path, job)) {
        netfmt_put_format(error, "the checkpoint %s is malformed", path);
    } else {
        return true;
    }
    return false;
}

bool engine_checkpoint_read(const char *path, engine_job *job, netfmt_buffer *error) {
    netfmt_buffer content = {0};
    const int failure = read_file(path, &content);
    if (failure) netfmt_put_format(error, "cannot read the checkpoint %s: %s", path, strerror(failure));
    const bool is_read = !failure && decode(&content, path, job, error);
    free(content.items);
    return is_read;
}
