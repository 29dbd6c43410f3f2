#include "netfmt/answer_string.h"

#include "netfmt/text.h"

#include <csv.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { SHORT_STRING = 256 };

static bool is_utf8(netfmt_bytes string) {
    return netfmt_utf8_prefix(string) == string.length;
}

static bool survives_normalizing(netfmt_bytes string) {
    const utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    const utf8proc_ssize_t length = (utf8proc_ssize_t)string.length;
    int32_t nearby[SHORT_STRING];
    int32_t *characters = nearby;
    utf8proc_ssize_t count = utf8proc_decompose(string.data, length, characters, SHORT_STRING, options);
    if (count > SHORT_STRING) {
        characters = netfmt_allocate((size_t)count, sizeof *characters);
        count = utf8proc_decompose(string.data, length, characters, count, options);
    }
    count = utf8proc_normalize_utf32(characters, count, options);
    utf8proc_ssize_t same = 0;
    while (same < count && characters[same] == netfmt_take_character(&string)) same++;
    if (characters != nearby) free(characters);
    return same == count && string.length == 0;
}

static bool is_nfc(netfmt_bytes string) {
    bool plain = true;
    int32_t last_class = 0;
    for (netfmt_bytes rest = string; rest.length;) {
        const int32_t character = netfmt_take_character(&rest);
        // Latin and basic Cyrillic letters change only if a mark follows.
        const bool simple = character < 0x300 || (character >= 0x400 && character <= 0x482);
        const int32_t combining_class = simple ? 0 : utf8proc_get_property(character)->combining_class;
        // Marks out of order settle it, and utf8proc would sort them in quadratic time.
        if (combining_class != 0 && combining_class < last_class) return false;
        last_class = combining_class;
        plain = plain && simple;
    }
    return plain || survives_normalizing(string);
}

// The same in S-FLOGOL and JSON.
static const char *short_escape(int32_t character) {
    switch (character) {
    case '"': return "\\\"";
    case '\\': return "\\\\";
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return NULL;
    }
}

static bool is_control(int32_t character) {
    return character < 0x20 || (character >= 0x7F && character < 0xA0) || character == 0x2028 || character == 0x2029;
}

static bool is_mark(int32_t character) {
    const utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC || category == UTF8PROC_CATEGORY_ME;
}

// Most strings are printable ASCII, which needs one look and one copy.
static bool put_if_plain(netfmt_buffer *out, netfmt_bytes string) {
    for (size_t i = 0; i < string.length; i++) {
        const uint8_t byte = string.data[i];
        if (byte < 0x20 || byte >= 0x7F || byte == '"' || byte == '\\') return false;
    }
    NETFMT_PUSH(*out, '"');
    netfmt_put(out, string.data, string.length);
    NETFMT_PUSH(*out, '"');
    return true;
}

bool netfmt_put_quoted(netfmt_buffer *out, netfmt_bytes string) {
    if (put_if_plain(out, string)) return true;
    if (!is_utf8(string)) return false;
    // Source is put in NFC as it is read, so whatever that would change must be an escape.
    const bool normal = is_nfc(string);
    bool escaped = false;
    NETFMT_PUSH(*out, '"');
    while (string.length) {
        const uint8_t *start = string.data;
        const int32_t character = netfmt_take_character(&string);
        const char *escape = short_escape(character);
        escaped =
            escape || is_control(character) || (character >= 0x80 && (!normal || (escaped && is_mark(character))));
        if (escape)
            netfmt_put_text(out, escape);
        else if (escaped)
            netfmt_put_format(out, "\\u{%X}", (unsigned)character);
        else
            netfmt_put(out, start, (size_t)(string.data - start));
    }
    NETFMT_PUSH(*out, '"');
    return true;
}

bool netfmt_put_json_string(netfmt_buffer *out, netfmt_bytes string) {
    if (put_if_plain(out, string)) return true;
    if (!is_utf8(string)) return false;
    NETFMT_PUSH(*out, '"');
    while (string.length) {
        const uint8_t *start = string.data;
        const int32_t character = netfmt_take_character(&string);
        const char *escape = short_escape(character);
        if (escape)
            netfmt_put_text(out, escape);
        else if (is_control(character))
            netfmt_put_format(out, "\\u%04X", (unsigned)character);
        else
            netfmt_put(out, start, (size_t)(string.data - start));
    }
    NETFMT_PUSH(*out, '"');
    return true;
}

// Leading apostrophes are passed over so that the guard can be undone, and blanks because importers may trim them.
static bool looks_like_formula(netfmt_bytes string) {
    enum { FULL_WIDTH = 0xFEE0 }; // from an ASCII sign to its East Asian twin
    int32_t first = 0;
    do first = netfmt_take_character(&string);
    while (first == '\'' || first == ' ');
    if (first > FULL_WIDTH + ' ') first -= FULL_WIDTH;
    return first == '=' || first == '+' || first == '-' || first == '@' || (first >= 0 && first < ' ');
}

void netfmt_put_csv_quoted(netfmt_buffer *out, const char *prefix, netfmt_bytes text) {
    // libcsv writes nothing for a null pointer, and its opening quote makes way for the prefix.
    const size_t room = 2 * text.length + 2, skipped = strlen(prefix);
    NETFMT_RESERVE(*out, skipped + room);
    uint8_t *cell = out->items + out->count;
    out->count += skipped + csv_write(cell + skipped, room, text.length ? (const void *)text.data : "", text.length);
    for (size_t i = 0; i <= skipped; i++) cell[i] = i ? (uint8_t)prefix[i - 1] : '"';
}

bool netfmt_put_csv_string(netfmt_buffer *out, netfmt_bytes string) {
    if (!is_utf8(string)) return false;
    netfmt_put_csv_quoted(out, looks_like_formula(string) ? "'" : "", string);
    return true;
}
