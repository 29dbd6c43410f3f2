#define _GNU_SOURCE
#include "netfmt/dump/dump_block.h"
#include "netfmt/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { READ_STEP = 1 << 20 };

struct netfmt_dump_reader {
    FILE *file;
    const char *name;
    int failure;           // errno
    netfmt_dump_mark mark; // the end of the last verified block
    netfmt_buffer block;
    netfmt_block_tag tag;
    netfmt_reader payload; // what is left of it
    bool cut;              // the file ended inside this block
    uint64_t answers_given, answers_saved;
    netfmt_dump_ending ending;
    netfmt_arena arena; // the header's texts and arrays
};

netfmt_dump_reader *netfmt_dump_reader_new(FILE *file, const char *name) {
    netfmt_dump_reader *reader = netfmt_allocate(1, sizeof *reader);
    reader->file = file;
    reader->name = netfmt_arena_duplicate(&reader->arena, name, strlen(name) + 1, 1);
    return reader;
}

void netfmt_dump_reader_free(netfmt_dump_reader *reader) {
    if (!reader) return;
    free(reader->block.items);
    netfmt_arena_free(&reader->arena);
    free(reader);
}

netfmt_dump_ending netfmt_dump_ending_of(const netfmt_dump_reader *reader) {
    return reader->ending;
}

uint64_t netfmt_dump_saved_answers(const netfmt_dump_reader *reader) {
    return reader->answers_saved;
}

netfmt_dump_mark netfmt_dump_mark_of(const netfmt_dump_reader *reader) {
    return reader->mark;
}

// Grows in steps, so that memory follows what the file holds and not what it claims.
static netfmt_dump_status read_more(netfmt_dump_reader *reader, uint64_t wanted) {
    while (wanted) {
        const size_t step = wanted < READ_STEP ? wanted : READ_STEP;
        NETFMT_RESERVE(reader->block, step);
        const size_t got = fread(reader->block.items + reader->block.count, 1, step, reader->file);
        reader->block.count += got;
        if (got < step) {
            reader->failure = errno;
            return ferror(reader->file) ? NETFMT_DUMP_UNREADABLE : NETFMT_DUMP_CUT;
        }
        wanted -= step;
    }
    return NETFMT_DUMP_OK;
}

static netfmt_dump_status read_head(netfmt_dump_reader *reader, uint64_t *length, uint64_t *check) {
    netfmt_buffer *block = &reader->block;
    block->count = 0;
    reader->payload = (netfmt_reader){0};
    const netfmt_dump_status status = read_more(reader, NETFMT_BLOCK_HEAD_SIZE);
    if (status != NETFMT_DUMP_OK) return status;
    *check = netfmt_dump_checksum(block->items, NETFMT_BLOCK_CHECK_AT, reader->mark.checksum);
    if (*check != netfmt_load_fixed(block->items + NETFMT_BLOCK_CHECK_AT, NETFMT_BLOCK_CHECKSUM_SIZE))
        return NETFMT_DUMP_DAMAGED;
    reader->tag = block->items[0];
    *length = netfmt_load_fixed(block->items + 1, NETFMT_BLOCK_LENGTH_SIZE);
    return NETFMT_DUMP_OK;
}

bool netfmt_dump_seek(netfmt_dump_reader *reader, netfmt_dump_mark mark) {
    reader->mark = mark;
    reader->answers_given = mark.answers;
    reader->payload = (netfmt_reader){0};
    reader->cut = false;
    return fseeko(reader->file, (off_t)mark.length, SEEK_SET) == 0;
}

bool netfmt_dump_skip_to(netfmt_dump_reader *reader, uint64_t length) {
    for (uint64_t payload = 0, check = 0; payload == 0 || reader->mark.length < length;) {
        if (read_head(reader, &payload, &check) != NETFMT_DUMP_OK || reader->tag != NETFMT_BLOCK_ANSWERS ||
            payload > INT64_MAX || fseeko(reader->file, (off_t)payload, SEEK_CUR) != 0 ||
            read_more(reader, NETFMT_BLOCK_CHECKSUM_SIZE) != NETFMT_DUMP_OK)
            return false;
        reader->mark.checksum =
            netfmt_load_fixed(reader->block.items + NETFMT_BLOCK_HEAD_SIZE, NETFMT_BLOCK_CHECKSUM_SIZE);
        reader->mark.length += reader->block.count + payload;
    }
    return true;
}

// After NETFMT_DUMP_CUT, `payload` is as much of it as there is.
static netfmt_dump_status read_block(netfmt_dump_reader *reader) {
    netfmt_buffer *block = &reader->block;
    uint64_t length = 0, check = 0;
    netfmt_dump_status status = read_head(reader, &length, &check);
    if (status != NETFMT_DUMP_OK) return status;
    block->count = 0;
    status = read_more(reader, length);
    const size_t present = block->count;
    if (status == NETFMT_DUMP_OK) status = read_more(reader, NETFMT_BLOCK_CHECKSUM_SIZE);
    reader->payload = netfmt_reader_of((netfmt_bytes){block->items, present});
    if (status != NETFMT_DUMP_OK) return status;
    const uint64_t checksum = netfmt_dump_checksum(block->items, present, check);
    if (checksum != netfmt_load_fixed(block->items + present, NETFMT_BLOCK_CHECKSUM_SIZE)) return NETFMT_DUMP_DAMAGED;
    reader->mark.checksum = checksum;
    reader->mark.length += NETFMT_BLOCK_HEAD_SIZE + block->count;
    return NETFMT_DUMP_OK;
}

static netfmt_dump_status explain(const netfmt_dump_reader *reader, netfmt_dump_status status, netfmt_buffer *error) {
    const uint64_t given = reader->answers_given;
    const char *noun = given == 1 ? "answer" : "answers";
    switch (status) {
    case NETFMT_DUMP_CUT:
        netfmt_put_format(error, "%s is incomplete: it ends after %" PRIu64 " %s", reader->name, given, noun);
        if (given > reader->mark.answers)
            netfmt_put_format(error, ", the last %" PRIu64 " without a checksum", given - reader->mark.answers);
        break;
    case NETFMT_DUMP_DAMAGED:
        netfmt_put_format(error, "%s is damaged after %" PRIu64 " %s", reader->name, given, noun);
        break;
    case NETFMT_DUMP_FOREIGN: netfmt_put_format(error, "%s is not an amno dump", reader->name); break;
    case NETFMT_DUMP_UNREADABLE:
        netfmt_put_format(error, "cannot read %s: %s", reader->name, strerror(reader->failure));
        break;
    default: break;
    }
    return status;
}

static netfmt_dump_status read_preamble(netfmt_dump_reader *reader, netfmt_buffer *error) {
    const netfmt_dump_status status = read_more(reader, NETFMT_DUMP_PREAMBLE_SIZE);
    const size_t magic = reader->block.count < NETFMT_DUMP_MAGIC_SIZE ? reader->block.count : NETFMT_DUMP_MAGIC_SIZE;
    if (memcmp(reader->block.items, NETFMT_DUMP_MAGIC, magic) != 0) return NETFMT_DUMP_FOREIGN;
    if (status != NETFMT_DUMP_OK) return status;
    reader->mark.length = NETFMT_DUMP_PREAMBLE_SIZE;
    const uint64_t version = netfmt_load_fixed(reader->block.items + magic, NETFMT_DUMP_VERSION_SIZE);
    if (version <= NETFMT_DUMP_VERSION) return version ? NETFMT_DUMP_OK : NETFMT_DUMP_DAMAGED;
    netfmt_put_format(error, "%s is a dump of format %" PRIu64 ", from a newer amno; this one reads format %d",
                      reader->name, version, NETFMT_DUMP_VERSION);
    return NETFMT_DUMP_NEWER;
}

static const char *get_text(netfmt_dump_reader *reader) {
    const netfmt_bytes bytes = netfmt_get_bytes(&reader->payload);
    char *text = netfmt_arena_allocate(&reader->arena, bytes.length + 1, 1);
    if (bytes.length) memcpy(text, bytes.data, bytes.length);
    if (strlen(text) != bytes.length) netfmt_reader_fail(&reader->payload);
    return text;
}

// Names are printed as they are, so one from a file must not be able to pass for anything else.
static bool is_name(const char *name) {
    if (strcmp(name, NETFMT_MAP_NAME) == 0 || strcmp(name, NETFMT_TRIE_NAME) == 0) return true;
    netfmt_bytes rest = {(const uint8_t *)name, strlen(name)};
    for (bool first = true; first || rest.length; first = false) {
        const int32_t character = netfmt_take_character(&rest);
        if (character < 0) return false;
        // utf8proc numbers the letters first, then the marks, then the digits.
        const utf8proc_category_t category = utf8proc_category(character);
        const utf8proc_category_t last = first ? UTF8PROC_CATEGORY_LT : UTF8PROC_CATEGORY_NO;
        if ((category < UTF8PROC_CATEGORY_LU || category > last) && (first || character != '_')) return false;
    }
    return true;
}

static bool get_signature(netfmt_dump_reader *reader, netfmt_signature *signature) {
    netfmt_reader *in = &reader->payload;
    signature->inputs = (uint32_t)netfmt_get_below(in, NETFMT_ARITY_LIMIT + 1);
    signature->outputs = (uint32_t)netfmt_get_below(in, NETFMT_ARITY_LIMIT + 1);
    const size_t count = netfmt_get_below(in, netfmt_remaining(in));
    netfmt_constructor *constructors = netfmt_arena_allocate(&reader->arena, count, sizeof *constructors);
    for (size_t i = 0; i < count; i++) {
        constructors[i].name = get_text(reader);
        constructors[i].inputs = (uint32_t)netfmt_get_below(in, NETFMT_ARITY_LIMIT + 1);
        if (!is_name(constructors[i].name)) return false;
    }
    signature->constructors = constructors;
    signature->constructor_count = count;
    return !in->failed && count > NETFMT_LCONS && constructors[NETFMT_NIL].inputs == 0 &&
           constructors[NETFMT_LCONS].inputs == 2;
}

static bool get_names(netfmt_dump_reader *reader, netfmt_dump_header *header) {
    const size_t width = (size_t)header->signature.inputs + header->signature.outputs;
    const char **names = netfmt_arena_allocate(&reader->arena, width, sizeof *names);
    header->names = names;
    for (size_t i = 0; i < width && netfmt_remaining(&reader->payload); i++) {
        names[i] = get_text(reader);
        if (netfmt_utf8_prefix((netfmt_bytes){(const uint8_t *)names[i], strlen(names[i])}) < strlen(names[i]))
            return false;
    }
    return !reader->payload.failed;
}

static bool get_header(netfmt_dump_reader *reader, netfmt_dump_header *header) {
    netfmt_reader *in = &reader->payload;
    reader->mark.run_id = header->run_id = netfmt_get_unsigned(in);
    header->started = netfmt_get_unsigned(in);
    header->release = get_text(reader);
    header->program = get_text(reader);
    header->argument_count = netfmt_get_below(in, netfmt_remaining(in));
    const char **arguments = netfmt_arena_allocate(&reader->arena, header->argument_count, sizeof *arguments);
    for (size_t i = 0; i < header->argument_count; i++) arguments[i] = get_text(reader);
    header->arguments = arguments;
    return get_signature(reader, &header->signature) && get_names(reader, header);
}

netfmt_dump_status netfmt_dump_read_header(netfmt_dump_reader *reader, netfmt_dump_header *header,
                                           netfmt_buffer *error) {
    netfmt_dump_status status = read_preamble(reader, error);
    if (status == NETFMT_DUMP_OK) status = read_block(reader);
    if (status == NETFMT_DUMP_OK && (reader->tag != NETFMT_BLOCK_HEADER || !get_header(reader, header)))
        status = NETFMT_DUMP_DAMAGED;
    reader->payload = (netfmt_reader){0};
    return explain(reader, status, error);
}

static netfmt_dump_status read_ending(netfmt_dump_reader *reader) {
    netfmt_reader *in = &reader->payload;
    reader->ending.outcome = (netfmt_outcome)netfmt_get_below(in, NETFMT_OUTCOME_COUNT);
    const uint64_t answers = netfmt_get_unsigned(in);
    reader->ending.substitutions = netfmt_get_unsigned(in);
    reader->ending.milliseconds = netfmt_get_unsigned(in);
    if (in->failed || answers != reader->answers_given) return NETFMT_DUMP_DAMAGED;
    return getc(reader->file) == EOF ? NETFMT_DUMP_CLOSED : NETFMT_DUMP_DAMAGED;
}

static netfmt_dump_status read_answer(netfmt_dump_reader *reader, netfmt_bytes *answer) {
    while (reader->payload.at == reader->payload.end) {
        if (reader->cut) return NETFMT_DUMP_CUT;
        const netfmt_dump_status status = read_block(reader);
        reader->cut = status == NETFMT_DUMP_CUT;
        if (reader->cut && reader->tag == NETFMT_BLOCK_ANSWERS) continue;
        if (status != NETFMT_DUMP_OK) return status;
        if (reader->tag == NETFMT_BLOCK_ENDING) return read_ending(reader);
        if (reader->tag != NETFMT_BLOCK_ANSWERS) return NETFMT_DUMP_DAMAGED;
        if (reader->payload.at == reader->payload.end) reader->answers_saved = reader->answers_given;
    }
    *answer = netfmt_get_bytes(&reader->payload);
    if (reader->payload.failed) return reader->cut ? NETFMT_DUMP_CUT : NETFMT_DUMP_DAMAGED;
    reader->answers_given++;
    if (!reader->cut && reader->payload.at == reader->payload.end) reader->mark.answers = reader->answers_given;
    return NETFMT_DUMP_OK;
}

netfmt_dump_status netfmt_dump_read_answer(netfmt_dump_reader *reader, netfmt_bytes *answer, netfmt_buffer *error) {
    const netfmt_dump_status status = read_answer(reader, answer);
    return status == NETFMT_DUMP_OK ? status : explain(reader, status, error);
}
