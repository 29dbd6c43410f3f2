// Writing and reading bytes. Numbers are LEB128, so every format has one byte order; signed ones are zigzagged.
#pragma once

#include "netfmt/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef NETFMT_VECTOR(uint8_t) netfmt_buffer;

typedef struct {
    const uint8_t *data;
    size_t length;
} netfmt_bytes;

// After a read past the end, `failed` stays set and reads give zeros, so a caller checks once for each record.
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} netfmt_reader;

static inline netfmt_bytes netfmt_bytes_of(const netfmt_buffer *buffer) {
    return (netfmt_bytes){buffer->items, buffer->count};
}

// Byte order, as memcmp gives it; for UTF-8 that is the order of code points.
static inline int netfmt_compare_bytes(netfmt_bytes left, netfmt_bytes right) {
    const size_t shorter = left.length < right.length ? left.length : right.length;
    const int order = shorter ? memcmp(left.data, right.data, shorter) : 0;
    return order ? order : (left.length > right.length) - (left.length < right.length);
}

static inline void netfmt_put(netfmt_buffer *buffer, const void *data, size_t length) {
    if (length == 0) return;
    NETFMT_RESERVE(*buffer, length);
    memcpy(buffer->items + buffer->count, data, length);
    buffer->count += length;
}

static inline void netfmt_put_unsigned(netfmt_buffer *buffer, uint64_t number) {
    NETFMT_RESERVE(*buffer, 10);
    uint8_t *at = buffer->items + buffer->count;
    for (; number >= 0x80; number >>= 7) *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    buffer->count = (size_t)(at - buffer->items);
}

static inline uint64_t netfmt_zigzag(int64_t number) {
    return (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

static inline int64_t netfmt_unzigzag(uint64_t code) {
    return (int64_t)(code >> 1 ^ (code & 1 ? UINT64_MAX : 0));
}

// The length, then the bytes.
static inline void netfmt_put_bytes(netfmt_buffer *buffer, netfmt_bytes bytes) {
    netfmt_put_unsigned(buffer, bytes.length);
    netfmt_put(buffer, bytes.data, bytes.length);
}

// Text for people; no terminator is added.
static inline void netfmt_put_text(netfmt_buffer *buffer, const char *text) {
    netfmt_put(buffer, text, strlen(text));
}
__attribute__((format(printf, 2, 3))) void netfmt_put_format(netfmt_buffer *buffer, const char *format, ...);
__attribute__((format(printf, 2, 0))) void netfmt_put_vformat(netfmt_buffer *buffer, const char *format,
                                                              va_list arguments);

static inline netfmt_reader netfmt_reader_of(netfmt_bytes bytes) {
    return (netfmt_reader){.at = bytes.data, .end = bytes.length ? bytes.data + bytes.length : bytes.data};
}

static inline size_t netfmt_remaining(const netfmt_reader *reader) {
    return (size_t)(reader->end - reader->at);
}

static inline void netfmt_reader_fail(netfmt_reader *reader) {
    reader->failed = true;
    reader->at = reader->end;
}

static inline uint64_t netfmt_get_unsigned(netfmt_reader *reader) {
    uint64_t number = 0;
    for (uint32_t shift = 0; shift < 64 && reader->at != reader->end; shift += 7) {
        const uint8_t byte = *reader->at++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return number;
    }
    netfmt_reader_fail(reader);
    return 0;
}

// Fails the reader unless the number is less than `bound`.
static inline uint64_t netfmt_get_below(netfmt_reader *reader, uint64_t bound) {
    const uint64_t number = netfmt_get_unsigned(reader);
    if (number < bound) return number;
    netfmt_reader_fail(reader);
    return 0;
}

// The result points into the reader's bytes.
netfmt_bytes netfmt_get_bytes(netfmt_reader *reader);
