#include "netfmt/bytes.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void netfmt_put_format(netfmt_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    assert(length >= 0);
    NETFMT_RESERVE(*buffer, (size_t)length + 1);
    va_start(arguments, format);
    (void)vsnprintf((char *)buffer->items + buffer->count, (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->count += (size_t)length;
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
