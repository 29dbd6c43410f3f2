// The framing of a dump, shared by its reader and writer: a preamble, then blocks. docs/dumps.md is the reference.
#pragma once

#include "netfmt/dump/dump.h"

#include <xxhash.h>

// Like PNG's, the magic is spoiled by any transfer that changes line ends or the top bit.
#define NETFMT_DUMP_MAGIC "\211AMNO\r\n\032"

enum {
    NETFMT_DUMP_VERSION = 2,
    NETFMT_DUMP_MAGIC_SIZE = 8,
    NETFMT_DUMP_VERSION_SIZE = 4,
    NETFMT_DUMP_PREAMBLE_SIZE = NETFMT_DUMP_MAGIC_SIZE + NETFMT_DUMP_VERSION_SIZE,
};

// A block is a head (tag, length, check), a payload and a checksum. The head has a check of its own so that a damaged
// length cannot pass for a file that was cut short.
enum {
    NETFMT_BLOCK_LENGTH_SIZE = 8,
    NETFMT_BLOCK_CHECK_AT = 1 + NETFMT_BLOCK_LENGTH_SIZE,
    NETFMT_BLOCK_CHECKSUM_SIZE = 8,
    NETFMT_BLOCK_HEAD_SIZE = NETFMT_BLOCK_CHECK_AT + NETFMT_BLOCK_CHECKSUM_SIZE,
};

typedef enum { NETFMT_BLOCK_HEADER = 'H', NETFMT_BLOCK_ANSWERS = 'A', NETFMT_BLOCK_ENDING = 'E' } netfmt_block_tag;

// Each checksum is the seed of the next, so blocks cannot be lost, repeated or swapped unnoticed.
static inline uint64_t netfmt_dump_checksum(const uint8_t *data, size_t length, uint64_t former) {
    return XXH64(data, length, former);
}

static inline void netfmt_store_fixed(uint8_t *at, size_t size, uint64_t number) {
    for (size_t i = 0; i < size; i++) at[i] = (uint8_t)(number >> 8 * i);
}

static inline uint64_t netfmt_load_fixed(const uint8_t *at, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++) number |= (uint64_t)at[i] << 8 * i;
    return number;
}
