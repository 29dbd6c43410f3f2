#include "engine/commands/show_recode.h"

#include "netfmt/text.h"

#include <assert.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

enum { CODE_POINTS = 0x110000, LONGEST_SEQUENCE = 16 };

typedef enum { UNTRIED, PRESENT, LACKING } presence;

struct engine_recoder {
    const char *encoding;
    bool crlf;
    engine_format format;
    iconv_t converter, there, back; // the last two try single characters, apart from the first's state
    uint8_t *presence;              // for each code point
    netfmt_buffer prepared, converted, trial, trial_back;
};

engine_recoder *engine_recoder_new(const char *encoding, bool crlf, engine_format format) {
    // A suffix such as //IGNORE or //TRANSLIT asks for characters to be lost.
    if (encoding && strchr(encoding, '/')) return NULL;
    engine_recoder *recoder = netfmt_allocate(1, sizeof *recoder);
    *recoder = (engine_recoder){.encoding = encoding, .crlf = crlf, .format = format};
    if (!encoding) return recoder;
    recoder->converter = iconv_open(encoding, "UTF-8");
    recoder->there = iconv_open(encoding, "UTF-8");
    recoder->back = iconv_open("UTF-8", encoding);
    recoder->presence = netfmt_allocate(CODE_POINTS, 1);
    if (recoder->converter != (iconv_t)-1 && recoder->there != (iconv_t)-1 && recoder->back != (iconv_t)-1)
        return recoder;
    engine_recoder_free(recoder);
    return NULL;
}

void engine_recoder_free(engine_recoder *recoder) {
    if (!recoder) return;
    const iconv_t converters[] = {recoder->converter, recoder->there, recoder->back};
    for (size_t i = 0; recoder->encoding && i < sizeof converters / sizeof *converters; i++)
        if (converters[i] != (iconv_t)-1) iconv_close(converters[i]);
    free(recoder->presence);
    free(recoder->prepared.items);
    free(recoder->converted.items);
    free(recoder->trial.items);
    free(recoder->trial_back.items);
    free(recoder);
}

// Replaces the contents of `out`. With `finish`, the converter gives up what it holds back and starts afresh.
static bool convert(iconv_t converter, const netfmt_buffer *text, bool finish, netfmt_buffer *out) {
    out->count = 0;
    NETFMT_RESERVE(*out, (text->count + 1) * LONGEST_SEQUENCE);
    char *from = (char *)text->items;
    char *to = (char *)out->items;
    size_t left = text->count;
    size_t room = out->capacity;
    const bool converted = left == 0 || iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    if (finish) iconv(converter, NULL, NULL, &to, &room);
    out->count = out->capacity - room;
    return converted;
}

// Only the way back shows that iconv has dropped a character, as it does tags, or has put in a look-alike.
static bool is_present(engine_recoder *recoder, int32_t character, netfmt_bytes spelling) {
    if (!recoder->encoding) return true;
    if (recoder->presence[character] == UNTRIED) {
        recoder->trial_back.count = 0;
        netfmt_put(&recoder->trial_back, spelling.data, spelling.length);
        const bool survives = convert(recoder->there, &recoder->trial_back, true, &recoder->trial) &&
                              convert(recoder->back, &recoder->trial, true, &recoder->trial_back) &&
                              netfmt_compare_bytes(netfmt_bytes_of(&recoder->trial_back), spelling) == 0;
        recoder->presence[character] = survives ? PRESENT : LACKING;
    }
    return recoder->presence[character] == PRESENT;
}

static void put_escape(engine_format format, uint32_t character, netfmt_buffer *out) {
    if (format != ENGINE_JSONL)
        netfmt_put_format(out, "\\u{%X}", character);
    else if (character < 0x10000)
        netfmt_put_format(out, "\\u%04X", character);
    else
        netfmt_put_format(out, "\\u%04X\\u%04X", 0xD800 + ((character - 0x10000) >> 10), 0xDC00 + (character & 0x3FF));
}

static bool prepare(engine_recoder *recoder, netfmt_bytes text, netfmt_buffer *error) {
    const bool is_csv = recoder->format == ENGINE_CSV;
    const bool has_escapes = !is_csv && recoder->format != ENGINE_TEXT &&
                             is_present(recoder, '\\', (netfmt_bytes){(const uint8_t *)"\\", 1});
    bool in_string = false;
    bool after_backslash = false;
    netfmt_buffer *out = &recoder->prepared;
    out->count = 0;
    while (text.length) {
        const uint8_t *start = text.data;
        const int32_t character = netfmt_take_character(&text);
        const netfmt_bytes spelling = {start, (size_t)(text.data - start)};
        assert(character >= 0);
        if (character == '"' && !after_backslash) in_string = !in_string;
        after_backslash = !is_csv && character == '\\' && !after_backslash;
        // A line feed inside a CSV cell is data.
        if (character == '\n' && recoder->crlf && !(is_csv && in_string)) NETFMT_PUSH(*out, '\r');
        if (is_present(recoder, character, spelling)) {
            netfmt_put(out, spelling.data, spelling.length);
        } else if (in_string && has_escapes) {
            put_escape(recoder->format, (uint32_t)character, out);
        } else {
            netfmt_put_format(error, "%s has no character U+%04X (%.*s), and it cannot be escaped %s",
                              recoder->encoding, (unsigned)character, (int)spelling.length, (const char *)spelling.data,
                              is_csv ? "in CSV" : "where it stands");
            return false;
        }
    }
    return true;
}

bool engine_recode(engine_recoder *recoder, netfmt_bytes text, netfmt_bytes *result, netfmt_buffer *error) {
    *result = text;
    if (!recoder->encoding && !recoder->crlf) return true;
    if (!prepare(recoder, text, error)) return false;
    *result = netfmt_bytes_of(&recoder->prepared);
    if (!recoder->encoding) return true;
    if (!convert(recoder->converter, &recoder->prepared, false, &recoder->converted)) {
        netfmt_put_format(error, "cannot convert to %s: %s", recoder->encoding, strerror(errno));
        return false;
    }
    *result = netfmt_bytes_of(&recoder->converted);
    return true;
}
