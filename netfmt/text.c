#define _POSIX_C_SOURCE 200809L
#include "netfmt/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <utf8proc.h>

enum { READ_STEP = 1 << 16, BYTE_ORDER_MARK = 0xFEFF, NEXT_LINE = 0x85 };

bool netfmt_read_file(const char *path, netfmt_buffer *contents) {
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    // A run of zero bytes is no text in any encoding, so it ends the reading of a device such as /dev/zero.
    static const uint8_t zeros[64];
    struct stat status;
    bool is_too_big = fstat(fileno(file), &status) == 0 && status.st_size > NETFMT_FILE_BYTES_LIMIT;
    for (size_t got = READ_STEP; got == READ_STEP && !is_too_big;) {
        NETFMT_RESERVE(*contents, READ_STEP);
        got = fread(contents->items + contents->count, 1, READ_STEP, file);
        contents->count += got;
        is_too_big = contents->count > NETFMT_FILE_BYTES_LIMIT;
        if (got == READ_STEP && memcmp(contents->items + contents->count - got, zeros, sizeof zeros) == 0) break;
    }
    const bool failed = ferror(file) || is_too_big;
    const int cause = is_too_big ? EFBIG : errno;
    fclose(file);
    errno = cause;
    return !failed;
}

const char *netfmt_read_failure(int error) {
    return error == EFBIG ? "it is over the limit of 2 GB for a source or a table" : strerror(error);
}

int32_t netfmt_take_character(netfmt_bytes *text) {
    if (text->length == 0) return -1;
    int32_t character = text->data[0];
    const utf8proc_ssize_t size =
        character < 0x80 ? 1 : utf8proc_iterate(text->data, (utf8proc_ssize_t)text->length, &character);
    if (size <= 0) return -1;
    text->data += size;
    text->length -= (size_t)size;
    return character;
}

// Where the next byte outside ASCII is, or the end. Big tables are mostly ASCII, so it goes by words.
static size_t skip_ascii(netfmt_bytes bytes, size_t at) {
    for (uint64_t word; bytes.length - at >= sizeof word; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        if (word & UINT64_C(0x8080808080808080)) break;
    }
    while (at < bytes.length && bytes.data[at] < 0x80) at++;
    return at;
}

size_t netfmt_utf8_prefix(netfmt_bytes bytes) {
    size_t at = 0;
    while ((at = skip_ascii(bytes, at)) < bytes.length) {
        int32_t character = 0;
        const utf8proc_ssize_t size =
            utf8proc_iterate(bytes.data + at, (utf8proc_ssize_t)(bytes.length - at), &character);
        if (size < 0) break;
        at += (size_t)size;
    }
    return at;
}

uint32_t netfmt_count_characters(const uint8_t *from, const uint8_t *to) {
    uint32_t count = 0;
    for (; from < to; from++) count += netfmt_starts_character(*from);
    return count;
}

bool netfmt_is_blank(int32_t character) {
    if (character < 0x80) return character == ' ' || (character >= '\t' && character <= '\r');
    const utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP ||
           character == BYTE_ORDER_MARK || character == NEXT_LINE;
}

static void put_mapped(netfmt_buffer *out, netfmt_bytes text, utf8proc_option_t options) {
    if (text.length == 0) return;
    uint8_t *mapped = NULL;
    const utf8proc_ssize_t length = utf8proc_map(text.data, (utf8proc_ssize_t)text.length, &mapped, options);
    if (length < 0) netfmt_out_of_memory();
    netfmt_put(out, mapped, (size_t)length);
    free(mapped);
}

void netfmt_put_folded(netfmt_buffer *out, netfmt_bytes text) {
    put_mapped(out, text, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

// Text made of nothing but characters below U+0300 and from U+0400 to U+047F, the usual Latin and Cyrillic letters,
// is in NFC already. This tells the first bytes of all other characters.
static bool may_need_composing(uint8_t byte) {
    return byte >= 0xCC && byte != 0xD0 && byte != 0xD1;
}

// No character composes with an ASCII one after it, so each run of others is normalised alone, with the one before.
static void normalise(netfmt_buffer *text) {
    netfmt_buffer result = {0};
    size_t copied = 0;
    for (size_t at = 0; (at = skip_ascii(netfmt_bytes_of(text), at)) < text->count;) {
        const size_t start = at ? at - 1 : 0;
        bool may_change = false;
        for (; at < text->count && text->items[at] >= 0x80; at++) may_change |= may_need_composing(text->items[at]);
        if (!may_change) continue;
        netfmt_put(&result, text->items + copied, start - copied);
        put_mapped(&result, (netfmt_bytes){text->items + start, at - start}, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
        copied = at;
    }
    if (copied == 0) return;
    netfmt_put(&result, text->items + copied, text->count - copied);
    free(text->items);
    *text = result;
}

// False if it stopped at bytes that are not of the encoding; `text` is then what came before them.
static bool convert(netfmt_buffer *text, iconv_t converter) {
    netfmt_buffer result = {0};
    char *input = (char *)text->items;
    size_t input_left = text->count;
    bool sound = true;
    for (bool flushed = false; sound && !flushed;) {
        NETFMT_RESERVE(result, input_left + 64);
        char *output = (char *)result.items + result.count;
        size_t output_left = result.capacity - result.count;
        flushed = input_left == 0;
        sound = iconv(converter, flushed ? NULL : &input, &input_left, &output, &output_left) != (size_t)-1 ||
                errno == E2BIG;
        result.count = result.capacity - output_left;
    }
    free(text->items);
    *text = result;
    return sound;
}

static void report_bad_bytes(const netfmt_source *source, size_t offset, const char *encoding, netfmt_buffer *out) {
    const uint8_t *line = source->text.data, *bad = line + offset;
    uint32_t number = 1;
    for (const uint8_t *stop; (stop = netfmt_line_stop(line, bad)) < bad; number++) line = netfmt_next_line(stop, bad);
    netfmt_buffer message = {0};
    netfmt_put_format(&message,
                      "this line %sis not %s text; save the file as UTF-8, or name its encoding, as in "
                      "--encoding cp1251 or --encoding utf-16%c",
                      offset < source->text.length && *bad == 0 ? "has a zero byte, and so " : "",
                      encoding ? encoding : "UTF-8", 0);
    netfmt_put_diagnostic_in(out, source, number, 1 + netfmt_count_characters(line, bad), "error",
                             (const char *)message.items);
    free(message.items);
}

bool netfmt_decode_text(netfmt_buffer *text, const char *encoding, const char *name, netfmt_buffer *diagnostics) {
    bool converted = true;
    NETFMT_RESERVE(*text, 1);
    if (encoding) {
        iconv_t converter = iconv_open("UTF-8", encoding);
        if (converter == (iconv_t)-1) {
            const int cause = errno;
            netfmt_put_format(diagnostics, "%s: error: the encoding '%s' ", name, encoding);
            if (cause == EINVAL)
                netfmt_put_text(diagnostics, "is unknown; `iconv -l` lists the known ones\n");
            else
                netfmt_put_format(diagnostics, "cannot be loaded: %s\n", strerror(cause));
            return false;
        }
        converted = convert(text, converter);
        iconv_close(converter);
    }
    if (text->count >= 3 && memcmp(text->items, "\xEF\xBB\xBF", 3) == 0) {
        text->count -= 3;
        memmove(text->items, text->items + 3, text->count);
    }
    const uint8_t *zero = memchr(text->items, 0, text->count);
    const size_t sound =
        netfmt_utf8_prefix((netfmt_bytes){text->items, zero ? (size_t)(zero - text->items) : text->count});
    if (!converted || sound < text->count) {
        report_bad_bytes(&(netfmt_source){name, netfmt_bytes_of(text)}, sound, encoding, diagnostics);
        return false;
    }
    normalise(text);
    return true;
}
