// The form of every located message.
#include "netfmt/text.h"

#include <utf8proc.h>

// Of a long line, only so many characters around the caret are quoted.
enum { QUOTED_BEFORE = 100, QUOTED_IN_ALL = 160, REPLACEMENT = 0xFFFD };

// Control characters and broken bytes must not reach a terminal.
static int32_t take_printable(const uint8_t **at, const uint8_t *end) {
    int32_t character = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(*at, end - *at, &character);
    *at += size > 0 ? size : 1;
    if (size <= 0 || (character != '\t' && utf8proc_category(character) == UTF8PROC_CATEGORY_CC)) return REPLACEMENT;
    return character;
}

static void put_character(netfmt_buffer *out, int32_t character) {
    uint8_t bytes[4];
    netfmt_put(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

static void put_printable(netfmt_buffer *out, const char *text) {
    const uint8_t *at = (const uint8_t *)text, *end = at + strlen(text);
    while (at < end) put_character(out, take_printable(&at, end));
}

static void put_quotation(netfmt_buffer *out, const uint8_t *start, const uint8_t *stop, uint32_t column) {
    const bool cut = column > QUOTED_IN_ALL;
    for (; cut && column > QUOTED_BEFORE && start < stop; column--) (void)take_printable(&start, stop);

    netfmt_put_text(out, cut ? "..." : "");
    const uint8_t *at = start;
    for (uint32_t i = 0; i < QUOTED_IN_ALL && at < stop; i++) put_character(out, take_printable(&at, stop));
    netfmt_put_text(out, at < stop ? "...\n" : "\n");

    netfmt_put_text(out, cut ? "   " : "");
    at = start;
    for (uint32_t i = 1; i < column && at < stop; i++) {
        const int32_t character = take_printable(&at, stop);
        if (character == '\t')
            netfmt_put_text(out, "\t");
        else
            netfmt_put_format(out, "%*s", utf8proc_charwidth(character), "");
    }
    netfmt_put_text(out, "^\n");
}

void netfmt_put_diagnostic_in(netfmt_buffer *out, const netfmt_source *source, uint32_t line, uint32_t column,
                              const char *severity, const char *message) {
    put_printable(out, source->name);
    if (line) netfmt_put_format(out, ":%u:%u", line, column);
    netfmt_put_format(out, ": %s: ", severity);
    put_printable(out, message);
    netfmt_put_text(out, "\n");
    if (line == 0 || source->text.length == 0) return;

    const uint8_t *start = source->text.data, *end = start + source->text.length;
    for (; line > 1 && start < end; line--) start = netfmt_next_line(netfmt_line_stop(start, end), end);
    if (start < end) put_quotation(out, start, netfmt_line_stop(start, end), column);
}

void netfmt_put_diagnostic(netfmt_buffer *out, const netfmt_grammar *grammar, netfmt_position position,
                           const char *severity, const char *message) {
    if (position.source < grammar->sources.count)
        netfmt_put_diagnostic_in(out, &grammar->sources.items[position.source], position.line, position.column,
                                 severity, message);
    else
        netfmt_put_diagnostic_in(out, &(netfmt_source){.name = "amno"}, 0, 0, severity, message);
}
