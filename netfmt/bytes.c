#include "netfmt/bytes.h"

#include <assert.h>
#include <stdio.h>

void netfmt_put_vformat(netfmt_buffer *buffer, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    const int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    assert(length >= 0);
    NETFMT_RESERVE(*buffer, (size_t)length + 1);
    (void)vsnprintf((char *)buffer->items + buffer->count, (size_t)length + 1, format, arguments);
    buffer->count += (size_t)length;
}

void netfmt_put_format(netfmt_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    netfmt_put_vformat(buffer, format, arguments);
    va_end(arguments);
}

netfmt_bytes netfmt_get_bytes(netfmt_reader *reader) {
    const uint64_t length = netfmt_get_unsigned(reader);
    if (reader->failed || length > netfmt_remaining(reader)) {
        netfmt_reader_fail(reader);
        return (netfmt_bytes){0};
    }
    const netfmt_bytes bytes = {reader->at, length};
    reader->at += length;
    return bytes;
}
