// Turns a rank's bundles into the records of a checkpoint, and hands each on as soon as it is full. Small bundles are
// gathered and large ones are cut, so a record is short, and those of all ranks may be mixed on their way to the file.
#pragma once

#include "amno/amno.h"

// Checkpoints store these.
typedef enum {
    ENGINE_RECORD_OPTIONS = 1,
    ENGINE_RECORD_GRAMMAR,
    ENGINE_RECORD_BUNDLES,
    ENGINE_RECORD_RUN_TOTALS,
    ENGINE_RECORD_PIECE,
    ENGINE_RECORD_EXTENTS,
    ENGINE_RECORD_PART,
    ENGINE_RECORD_FAILURE, // an errno, in place of a part; it reaches no checkpoint
} engine_record_tag;

// Zeroed but for its first three fields, a saver is ready.
typedef struct {
    uint32_t rank;
    void (*take)(void *context, netfmt_bytes record);
    void *context;

    netfmt_buffer bundle, batch, record;
    bool is_cut; // pieces of `bundle` have gone
} engine_saver;

amno_sink engine_saver_sink(engine_saver *saver);
// Any number of bundles, each through netfmt_put_bytes.
void engine_saver_add(engine_saver *saver, netfmt_bytes bundles);
// Hands on what is left, and frees the saver.
void engine_saver_finish(engine_saver *saver);

typedef struct {
    uint64_t rank;
    bool is_last;
    netfmt_bytes bytes;
} engine_piece;

engine_piece engine_get_piece(netfmt_reader *content);
// Of a record's content. The sum over a checkpoint is the same for any order of its bundles.
uint64_t engine_hash_of_saved(uint64_t tag, netfmt_bytes content);
uint64_t engine_hash_of_records(netfmt_bytes records);

// Whole records that a rank has written into the file by itself.
typedef struct {
    uint64_t place, length, checksum;
} engine_extent;

void engine_put_extent(netfmt_buffer *out, engine_extent extent);
engine_extent engine_get_extent(netfmt_reader *reader);

// NFS writes whole pages, so two hosts must not write to the same one.
static inline uint64_t engine_align_extent(uint64_t bytes) {
    const uint64_t largest_page = 1 << 16;
    return (bytes + largest_page - 1) & -largest_page;
}
