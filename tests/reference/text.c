// The module Text, on arrays of code points.
#define PCRE2_CODE_UNIT_WIDTH 8
#include "tests/reference/net.h"

#include <pcre2.h>
#include <regex.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { LONGEST_TEXT = 5000 };

typedef struct {
    int32_t *codes;
    size_t count;
} characters;

static characters characters_of(reference_machine *machine, const term *string) {
    characters text = {netfmt_arena_allocate(&machine->arena, string->string.length + 1, sizeof(int32_t)), 0};
    for (size_t at = 0; at < string->string.length;)
        at += (size_t)utf8proc_iterate(string->string.data + at, (utf8proc_ssize_t)(string->string.length - at),
                                       &text.codes[text.count++]);
    spend(machine, text.count);
    return text;
}

static const term *finish(reference_machine *machine, netfmt_buffer *text) {
    if (text->count > LONGEST_TEXT) give_up(machine);
    const term *made = new_string(machine, netfmt_bytes_of(text));
    free(text->items);
    return made;
}

static const term *piece(reference_machine *machine, characters text, size_t from, size_t to) {
    netfmt_buffer bytes = {0};
    for (uint8_t code[4]; from < to; from++)
        netfmt_put(&bytes, code, (size_t)utf8proc_encode_char(text.codes[from], code));
    return finish(machine, &bytes);
}

static bool stands_at(characters text, size_t place, characters part) {
    return place + part.count <= text.count &&
           memcmp(text.codes + place, part.codes, part.count * sizeof(int32_t)) == 0;
}

static bool is_blank(int32_t code) {
    return (code >= '\t' && code <= '\r') || code == 0x85 || code == 0xFEFF || utf8proc_category_string(code)[0] == 'Z';
}

static term_list room_for(reference_machine *machine, size_t count) {
    return (term_list){new_tuple(machine, count), 0};
}

static const term *joined(reference_machine *machine, term_list items, netfmt_bytes separator) {
    netfmt_buffer text = {0};
    for (size_t i = 0; i < items.count; i++) {
        if (i) netfmt_put(&text, separator.data, separator.length);
        netfmt_put(&text, items.items[i]->string.data, items.items[i]->string.length);
    }
    return finish(machine, &text);
}

static size_t place_in(characters text, const term *number) {
    const long size = (long)text.count;
    if (mpz_cmpabs_ui(mpq_numref(number->number), text.count) > 0) return mpq_sgn(number->number) < 0 ? 0 : text.count;
    const long place = mpz_get_si(mpq_numref(number->number));
    return (size_t)(place < 0 ? size + place : place);
}

static const term *split(reference_machine *machine, characters text, characters separator) {
    term_list found = room_for(machine, text.count + 1);
    size_t from = 0;
    for (size_t at = 0; at < text.count; at++) {
        if (separator.count == 0) found.items[found.count++] = piece(machine, text, at, at + 1);
        if (separator.count == 0 || at < from || !stands_at(text, at, separator)) continue;
        found.items[found.count++] = piece(machine, text, from, at);
        from = at + separator.count;
    }
    if (separator.count) found.items[found.count++] = piece(machine, text, from, text.count);
    return new_list(machine, found.items, found.count);
}

static const term *words(reference_machine *machine, characters text) {
    term_list found = room_for(machine, text.count);
    for (size_t at = 0, from = 0; at <= text.count; at++) {
        if (at < text.count && !is_blank(text.codes[at])) continue;
        if (from < at) found.items[found.count++] = piece(machine, text, from, at);
        from = at + 1;
    }
    return new_list(machine, found.items, found.count);
}

static const term *trimmed(reference_machine *machine, characters text) {
    size_t from = 0;
    while (text.count && is_blank(text.codes[text.count - 1])) text.count--;
    while (from < text.count && is_blank(text.codes[from])) from++;
    return piece(machine, text, from, text.count);
}

static const term *places(reference_machine *machine, characters text, characters part) {
    term_list found = room_for(machine, text.count + 1);
    for (size_t at = 0; at <= text.count; at++)
        if (stands_at(text, at, part)) found.items[found.count++] = new_small(machine, (int64_t)at);
    return new_list(machine, found.items, found.count);
}

static const term *shown(reference_machine *machine, const term *value) {
    netfmt_buffer text = {0};
    put_tuple(machine->grammar, &text, &value, 1);
    return finish(machine, &text);
}

static bool has_form(const term *string, const char *form) {
    regex_t compiled;
    if (regcomp(&compiled, form, REG_EXTENDED | REG_NOSUB)) abort();
    const char *text = (const char *)string->string.data;
    const bool fits = strlen(text) == string->string.length && regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return fits;
}

// Passes over a sign, digits and a point, and returns the number that they spell.
static const term *take_decimal(reference_machine *machine, const char **text) {
    const term *number = new_small(machine, 0), *unit = new_small(machine, **text == '-' ? -1 : 1);
    const term *ten = new_small(machine, 10);
    bool has_point = false;
    for (*text += strspn(*text, "+-"); **text && strchr(".0123456789", **text) && machine->work >= 0; ++*text) {
        if (has_point) unit = arithmetic(machine, NETFMT_RATIO, unit, ten);
        has_point |= **text == '.';
        if (**text == '.') continue;
        number = arithmetic(machine, NETFMT_MULTIPLY, number, ten);
        number = arithmetic(machine, NETFMT_ADD, number, new_small(machine, **text - '0'));
    }
    return arithmetic(machine, NETFMT_MULTIPLY, number, unit);
}

static const term *number_in(reference_machine *machine, const term *string) {
    const bool is_ratio = has_form(string, "^Ratio\\([-+]?[0-9]+,[-+]?[0-9]+\\)$");
    if (!is_ratio && !has_form(string, "^[-+]?[0-9]+(\\.[0-9]+)?([eE][-+]?[0-9]+)?$")) return NULL;
    const char *text = (const char *)string->string.data + (is_ratio ? strlen("Ratio(") : 0);
    const term *first = take_decimal(machine, &text);
    if (!*text++) return first;
    const term *second = take_decimal(machine, &text);
    if (is_ratio) return arithmetic(machine, NETFMT_RATIO, first, second);
    if (mpz_cmpabs_ui(mpq_numref(second->number), 1000) > 0) give_up(machine);
    const term *scale =
        arithmetic(machine, NETFMT_POW, new_small(machine, 10), arithmetic(machine, NETFMT_ABS, second, second));
    return scale ? arithmetic(machine, mpq_sgn(second->number) < 0 ? NETFMT_RATIO : NETFMT_MULTIPLY, first, scale)
                 : NULL;
}

static pcre2_code *compile(const term *pattern) {
    int error;
    PCRE2_SIZE offset;
    return pcre2_compile(pattern->string.data, pattern->string.length, PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C,
                         &error, &offset, NULL);
}

// PCRE2's own loop over the matches. NULL after an error.
static const term *substitute(reference_machine *machine, tuple values, netfmt_bytes replacement,
                              pcre2_match_context *context) {
    pcre2_code *code = compile(values[1]);
    uint8_t text[LONGEST_TEXT];
    PCRE2_SIZE length = sizeof text;
    const int status = code ? pcre2_substitute(code, values[0]->string.data, values[0]->string.length, 0,
                                               PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY, NULL, context,
                                               replacement.data, replacement.length, text, &length)
                            : PCRE2_ERROR_NULL;
    pcre2_code_free(code);
    if (status == PCRE2_ERROR_NOMEMORY || status == PCRE2_ERROR_MATCHLIMIT) give_up(machine);
    return status < 0 ? NULL : new_string(machine, (netfmt_bytes){text, length});
}

typedef struct {
    reference_machine *machine;
    uint32_t groups;
    term_list found;
} collector;

static int collect(pcre2_substitute_callout_block *match, void *context) {
    collector *c = context;
    term_list groups = room_for(c->machine, c->groups + 1);
    for (size_t group = c->groups ? 1 : 0; group <= c->groups; group++) {
        const PCRE2_SIZE *bounds = match->ovector + 2 * group;
        const netfmt_bytes text = group < match->oveccount && bounds[0] != PCRE2_UNSET
                                      ? (netfmt_bytes){match->input + bounds[0], bounds[1] - bounds[0]}
                                      : (netfmt_bytes){0};
        groups.items[groups.count++] = new_string(c->machine, text);
    }
    c->found.items[c->found.count++] = new_list(c->machine, groups.items, groups.count);
    return 0;
}

static const term *matches(reference_machine *machine, tuple values) {
    collector c = {machine, 0, room_for(machine, 2 * values[0]->string.length + 1)};
    pcre2_code *code = compile(values[1]);
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &c.groups);
    pcre2_code_free(code);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    pcre2_set_substitute_callout(context, collect, &c);
    const bool ended = substitute(machine, values, (netfmt_bytes){(const uint8_t *)"", 0}, context);
    pcre2_match_context_free(context);
    return ended ? new_list(machine, c.found.items, c.found.count) : NULL;
}

bool has_bad_text(reference_machine *machine, netfmt_system relation, tuple values) {
    if (relation == NETFMT_MATCHES) return !matches(machine, values);
    if (relation == NETFMT_REPLACE) return !substitute(machine, values, values[2]->string, NULL);
    if (relation != NETFMT_JOIN) return false;
    const term *rest = values[0];
    while (is_cons(rest) && rest->inputs[0]->kind == TERM_STRING) rest = rest->inputs[1];
    return rest->kind != TERM_CONSTRUCTOR || rest->id != NETFMT_NIL;
}

const term *missing_text(reference_machine *machine, netfmt_system relation, tuple values, uint32_t place) {
    if (relation == NETFMT_NUMBER) return values[1]->kind == TERM_NUMBER ? shown(machine, values[1]) : NULL;
    if (values[2]->kind != TERM_STRING) return NULL;
    const characters whole = characters_of(machine, values[2]), part = characters_of(machine, values[1 - place]);
    if (part.count > whole.count || !stands_at(whole, place ? 0 : whole.count - part.count, part)) return NULL;
    return place ? piece(machine, whole, part.count, whole.count) : piece(machine, whole, 0, whole.count - part.count);
}

static const term *prefix(reference_machine *machine, characters text, const term *bytes) {
    for (size_t count = 0; count <= text.count; count++) {
        const term *found = piece(machine, text, 0, count);
        if (mpz_cmp_ui(mpq_numref(bytes->number), found->string.length) == 0) return found;
    }
    return NULL;
}

static const term *result_on_characters(reference_machine *machine, netfmt_system relation, tuple values) {
    const characters text = characters_of(machine, values[0]);
    switch (relation) {
    case NETFMT_PREFIX: return prefix(machine, text, values[1]);
    case NETFMT_SIZE: return new_small(machine, (int64_t)text.count);
    case NETFMT_SLICE: return piece(machine, text, place_in(text, values[1]), place_in(text, values[2]));
    case NETFMT_SPLIT: return split(machine, text, characters_of(machine, values[1]));
    case NETFMT_WORDS: return words(machine, text);
    case NETFMT_TRIM: return trimmed(machine, text);
    case NETFMT_PLACES: return places(machine, text, characters_of(machine, values[1]));
    case NETFMT_CONTAINS: return is_cons(places(machine, text, characters_of(machine, values[1]))) ? values[0] : NULL;
    default:
        for (size_t i = 0; i < text.count; i++)
            text.codes[i] = (relation == NETFMT_UPPER ? utf8proc_toupper : utf8proc_tolower)(text.codes[i]);
        return piece(machine, text, 0, text.count);
    }
}

const term *text_result(reference_machine *machine, netfmt_system relation, tuple values) {
    switch (relation) {
    case NETFMT_CONCAT:
        return joined(machine, (term_list){(const term *[]){values[0], values[1]}, 2}, (netfmt_bytes){0});
    case NETFMT_CUTS:
        if (values[0]->kind != TERM_STRING) return NULL;
        return new_pair(machine, new_small(machine, 0), new_small(machine, (int64_t)values[0]->string.length));
    case NETFMT_JOIN: return joined(machine, items_of(machine, values[0]), values[1]->string);
    case NETFMT_NUMBER: return number_in(machine, values[0]);
    case NETFMT_SHOW: return shown(machine, values[0]);
    case NETFMT_MATCHES: return matches(machine, values);
    case NETFMT_REPLACE: return substitute(machine, values, values[2]->string, NULL);
    default: return result_on_characters(machine, relation, values);
    }
}
