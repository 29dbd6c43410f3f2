#include "engine/job/backlog.h"

#include "amno/core/hash_map.h"
#include "engine/job/work.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

// Linux maps the pages around one that is read, too.
enum { READ_CHUNK = 1 << 16, MAPPED_AROUND = 1 << 21, LONGEST_MAGIC = 16, HASHED_AT_ONCE = 1 << 18 };

typedef struct {
    bool is_cut, is_whole;
    size_t length;
    NETFMT_VECTOR(netfmt_bytes) parts;
} item;

struct engine_backlog {
    uint8_t *data;
    size_t length;
    bool is_mapped, is_pinned;
    NETFMT_VECTOR(item) items;
    amno_hash_map last_items; // of each rank, plus one
};

static bool read_whole(engine_backlog *backlog, FILE *file, netfmt_bytes magic) {
    netfmt_buffer content = {0};
    do {
        NETFMT_RESERVE(content, READ_CHUNK);
        content.count += fread(content.items + content.count, 1, READ_CHUNK, file);
    } while (!feof(file) && !ferror(file) && memcmp(content.items, magic.data, magic.length) == 0);
    *backlog = (engine_backlog){.data = content.items, .length = content.count};
    return !ferror(file);
}

static bool map(engine_backlog *backlog, FILE *file, size_t length) {
    void *data = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (data != MAP_FAILED) *backlog = (engine_backlog){.data = data, .length = length, .is_mapped = true};
    return data != MAP_FAILED;
}

static bool begins_with(FILE *file, netfmt_bytes magic) {
    uint8_t start[LONGEST_MAGIC];
    return magic.length <= sizeof start && pread(fileno(file), start, magic.length, 0) == (ssize_t)magic.length &&
           memcmp(start, magic.data, magic.length) == 0;
}

engine_backlog *engine_backlog_open(const char *path, netfmt_bytes magic) {
    FILE *file = fopen(path, "rbe");
    if (!file) return NULL;
    engine_backlog *backlog = netfmt_allocate(1, sizeof *backlog);
    struct stat status;
    const bool is_large = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > READ_CHUNK;
    const bool is_open = is_large && begins_with(file, magic) ? map(backlog, file, (size_t)status.st_size)
                                                              : read_whole(backlog, file, magic);
    const int error = errno;
    fclose(file);
    if (is_open) return backlog;
    engine_backlog_free(backlog);
    errno = error;
    return NULL;
}

static void close_file(engine_backlog *backlog) {
    if (backlog->is_mapped)
        munmap(backlog->data, backlog->length);
    else
        free(backlog->data);
    backlog->data = NULL;
    backlog->is_mapped = false;
}

void engine_backlog_free(engine_backlog *backlog) {
    if (!backlog) return;
    close_file(backlog);
    for (size_t i = 0; i < backlog->items.count; i++) free(backlog->items.items[i].parts.items);
    free(backlog->items.items);
    amno_hash_clear(&backlog->last_items);
    free(backlog);
}

netfmt_bytes engine_backlog_file(const engine_backlog *backlog) {
    return (netfmt_bytes){backlog->data, backlog->length};
}

void engine_backlog_release(const engine_backlog *backlog, netfmt_bytes part) {
    if (!backlog->is_mapped) return;
    const size_t start = (size_t)(part.data - backlog->data), end = start + part.length + MAPPED_AROUND;
    const size_t from = start < MAPPED_AROUND ? 0 : (start - MAPPED_AROUND) & -(size_t)getpagesize();
    madvise(backlog->data + from, (end < backlog->length ? end : backlog->length) - from, MADV_DONTNEED);
}

uint64_t engine_backlog_checksum(const engine_backlog *backlog, const netfmt_bytes *parts, size_t count) {
    XXH3_state_t *state = XXH3_createState();
    if (!state) netfmt_out_of_memory();
    XXH3_64bits_reset(state);
    for (const netfmt_bytes *part = parts; part < parts + count; part++) {
        for (size_t at = 0; at < part->length; at += HASHED_AT_ONCE) {
            const netfmt_bytes some = {part->data + at,
                                       part->length - at < HASHED_AT_ONCE ? part->length - at : HASHED_AT_ONCE};
            XXH3_64bits_update(state, some.data, some.length);
            engine_backlog_release(backlog, some);
        }
    }
    const uint64_t checksum = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return checksum;
}

void engine_backlog_pin(engine_backlog *backlog) {
    backlog->is_pinned = true;
}

static void extend(item *saved, netfmt_bytes part) {
    NETFMT_PUSH(saved->parts, part);
    saved->length += part.length;
}

static bool add_piece(engine_backlog *backlog, engine_piece piece) {
    if (piece.bytes.length == 0) return false;
    uint64_t *last = amno_hash_slot(&backlog->last_items, piece.rank);
    const bool is_first = *last == 0 || backlog->items.items[*last - 1].is_whole;
    if (is_first) {
        NETFMT_PUSH(backlog->items, (item){.is_cut = true});
        *last = backlog->items.count;
    }
    item *saved = &backlog->items.items[*last - 1];
    extend(saved, piece.bytes);
    saved->is_whole = piece.is_last;
    return !is_first || !engine_is_fork(piece.bytes);
}

bool engine_backlog_add(engine_backlog *backlog, uint64_t tag, netfmt_bytes content) {
    netfmt_reader reader = netfmt_reader_of(content);
    bool is_sound = tag == ENGINE_RECORD_PIECE && add_piece(backlog, engine_get_piece(&reader));
    if (tag == ENGINE_RECORD_BUNDLES && engine_are_bundles(content)) {
        item saved = {.is_whole = true};
        extend(&saved, content);
        NETFMT_PUSH(backlog->items, saved);
        is_sound = true;
    }
    if (content.length > 0) engine_backlog_release(backlog, content);
    return is_sound;
}

bool engine_backlog_seal(engine_backlog *backlog) {
    for (size_t i = 0; i < backlog->items.count; i++)
        if (!backlog->items.items[i].is_whole) return false;
    if (backlog->items.count == 0 && !backlog->is_pinned)
        close_file(backlog);
    else
        engine_backlog_release(backlog, engine_backlog_file(backlog));
    return true;
}

size_t engine_backlog_count(const engine_backlog *backlog) {
    return backlog ? backlog->items.count : 0;
}

void engine_backlog_save(const engine_backlog *backlog, engine_saver *saver) {
    const amno_sink sink = engine_saver_sink(saver);
    for (size_t i = 0; i < engine_backlog_count(backlog); i++) {
        const item *saved = &backlog->items.items[i];
        for (size_t part = 0; part < saved->parts.count; part++) {
            if (saved->is_cut)
                sink.take(sink.context, saved->parts.items[part], part + 1 == saved->parts.count);
            else
                engine_saver_add(saver, saved->parts.items[part]);
            engine_backlog_release(backlog, saved->parts.items[part]);
        }
    }
}

engine_item_size engine_backlog_next(const engine_backlog *backlog) {
    const item *saved = &backlog->items.items[backlog->items.count - 1];
    const uint64_t unpacked = saved->is_cut ? amno_bytes_to_unpack(saved->parts.items[0]) : 0;
    return (engine_item_size){saved->length, unpacked > saved->length ? unpacked : saved->length};
}

void engine_backlog_take(engine_backlog *backlog, void (*put)(void *context, netfmt_buffer bundle), void *context) {
    const item saved = backlog->items.items[--backlog->items.count];
    if (saved.is_cut) {
        netfmt_buffer bundle = {0};
        NETFMT_RESERVE(bundle, saved.length);
        for (size_t part = 0; part < saved.parts.count; part++) {
            netfmt_put(&bundle, saved.parts.items[part].data, saved.parts.items[part].length);
            engine_backlog_release(backlog, saved.parts.items[part]);
        }
        put(context, bundle);
    } else {
        for (netfmt_reader reader = netfmt_reader_of(saved.parts.items[0]); netfmt_remaining(&reader);) {
            const netfmt_bytes bundle = netfmt_get_bytes(&reader);
            put(context,
                (netfmt_buffer){netfmt_duplicate(bundle.data, bundle.length, 1), bundle.length, bundle.length});
        }
        engine_backlog_release(backlog, saved.parts.items[0]);
    }
    free(saved.parts.items);
    if (backlog->items.count == 0 && !backlog->is_pinned) close_file(backlog);
}
