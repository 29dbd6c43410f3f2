#include "engine/job/saver.h"

#include <stdlib.h>
#include <xxhash.h>

enum { PIECE_BYTES = 1 << 17 };

static void hand_on(engine_saver *saver, engine_record_tag tag, netfmt_buffer *content) {
    saver->record.count = 0;
    netfmt_put_unsigned(&saver->record, tag);
    netfmt_put_bytes(&saver->record, netfmt_bytes_of(content));
    content->count = 0;
    saver->take(saver->context, netfmt_bytes_of(&saver->record));
}

static void hand_on_batch(engine_saver *saver) {
    if (saver->batch.count > 0) hand_on(saver, ENGINE_RECORD_BUNDLES, &saver->batch);
}

static void hand_on_piece(engine_saver *saver, bool is_last) {
    hand_on_batch(saver);
    netfmt_put_unsigned(&saver->batch, saver->rank);
    netfmt_put_unsigned(&saver->batch, is_last);
    netfmt_put(&saver->batch, saver->bundle.items, saver->bundle.count);
    hand_on(saver, ENGINE_RECORD_PIECE, &saver->batch);
    saver->bundle.count = 0;
    saver->is_cut = !is_last;
}

// Where it cuts depends on the bundle alone, so equal bundles have equal hashes.
static void take(void *context, netfmt_bytes piece, bool is_last) {
    engine_saver *saver = context;
    while (saver->bundle.count + piece.length > PIECE_BYTES) {
        const size_t room = PIECE_BYTES - saver->bundle.count;
        netfmt_put(&saver->bundle, piece.data, room);
        hand_on_piece(saver, false);
        piece = (netfmt_bytes){piece.data + room, piece.length - room};
    }
    netfmt_put(&saver->bundle, piece.data, piece.length);
    if (!is_last) return;
    if (saver->is_cut) {
        hand_on_piece(saver, true);
        return;
    }
    netfmt_put_bytes(&saver->batch, netfmt_bytes_of(&saver->bundle));
    saver->bundle.count = 0;
    if (saver->batch.count >= PIECE_BYTES) hand_on_batch(saver);
}

amno_sink engine_saver_sink(engine_saver *saver) {
    return (amno_sink){take, saver};
}

void engine_saver_add(engine_saver *saver, netfmt_bytes bundles) {
    for (netfmt_reader reader = netfmt_reader_of(bundles); netfmt_remaining(&reader);)
        take(saver, netfmt_get_bytes(&reader), true);
}

void engine_saver_finish(engine_saver *saver) {
    hand_on_batch(saver);
    free(saver->bundle.items);
    free(saver->batch.items);
    free(saver->record.items);
}

engine_piece engine_get_piece(netfmt_reader *content) {
    engine_piece piece = {.rank = netfmt_get_unsigned(content)};
    piece.is_last = netfmt_get_below(content, 2);
    piece.bytes = (netfmt_bytes){content->at, netfmt_remaining(content)};
    return piece;
}

static uint64_t hash_of(netfmt_bytes bundle) {
    return XXH3_64bits(bundle.data, bundle.length);
}

uint64_t engine_hash_of_saved(uint64_t tag, netfmt_bytes content) {
    netfmt_reader reader = netfmt_reader_of(content);
    if (tag == ENGINE_RECORD_PIECE) return hash_of(engine_get_piece(&reader).bytes);
    if (tag == ENGINE_RECORD_PART) return netfmt_get_unsigned(&reader);
    uint64_t sum = 0;
    while (netfmt_remaining(&reader)) sum += hash_of(netfmt_get_bytes(&reader));
    return sum;
}

uint64_t engine_hash_of_records(netfmt_bytes records) {
    uint64_t sum = 0;
    for (netfmt_reader reader = netfmt_reader_of(records); netfmt_remaining(&reader);) {
        const uint64_t tag = netfmt_get_unsigned(&reader);
        sum += engine_hash_of_saved(tag, netfmt_get_bytes(&reader));
    }
    return sum;
}

void engine_put_extent(netfmt_buffer *out, engine_extent extent) {
    netfmt_put_unsigned(out, extent.place);
    netfmt_put_unsigned(out, extent.length);
    netfmt_put_unsigned(out, extent.checksum);
}

engine_extent engine_get_extent(netfmt_reader *reader) {
    engine_extent extent = {.place = netfmt_get_unsigned(reader)};
    extent.length = netfmt_get_unsigned(reader);
    extent.checksum = netfmt_get_unsigned(reader);
    return extent;
}
