// An answer as its line of text.
#include "tests/reference/net.h"

#include <stdlib.h>
#include <utf8proc.h>

static int compare_lines(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void reference_sort_lines(reference_lines *lines) {
    if (lines->count) qsort(lines->items, lines->count, sizeof *lines->items, compare_lines);
}

void reference_free_lines(reference_lines *lines) {
    for (size_t i = 0; i < lines->count; i++) free(lines->items[i]);
    free(lines->items);
    *lines = (reference_lines){0};
}

static bool is_composed(netfmt_bytes text) {
    uint8_t *composed = NULL;
    const utf8proc_ssize_t length =
        utf8proc_map(text.data, (utf8proc_ssize_t)text.length, &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    const bool same = (size_t)length == text.length && memcmp(composed, text.data, text.length) == 0;
    free(composed);
    return same;
}

static void put_string(netfmt_buffer *out, netfmt_bytes text) {
    static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    const bool composed = is_composed(text);
    bool after_escape = false;
    netfmt_put_text(out, "\"");
    for (size_t at = 0, length; at < text.length; at += length) {
        int32_t code;
        length = (size_t)utf8proc_iterate(text.data + at, (utf8proc_ssize_t)(text.length - at), &code);
        const char *category = utf8proc_category_string(code);
        const char *short_escape = code > 0 && code < 128 ? strchr(escaped, code) : NULL;
        after_escape = short_escape || strstr("Cc Zl Zp", category) || (after_escape && category[0] == 'M') ||
                       (code >= 128 && !composed);
        if (short_escape)
            netfmt_put_format(out, "\\%c", letters[short_escape - escaped]);
        else if (after_escape)
            netfmt_put_format(out, "\\u{%X}", (unsigned)code);
        else
            netfmt_put(out, text.data + at, length);
    }
    netfmt_put_text(out, "\"");
}

static void put_integer(netfmt_buffer *out, const mpz_t integer) {
    char *digits = mpz_get_str(NULL, 10, integer);
    netfmt_put_text(out, digits);
    free(digits);
}

// By long division, which ends within as many places as the denominator has bits, or never.
static void put_number(netfmt_buffer *out, const mpq_t number) {
    const size_t start = out->count;
    mpz_t digits, rest;
    mpz_inits(digits, rest, NULL);
    mpz_abs(rest, mpq_numref(number));
    if (mpq_sgn(number) < 0) netfmt_put_text(out, "-");
    for (size_t place = 0; place == 0 || mpz_sgn(rest); place++) {
        if (place > mpz_sizeinbase(mpq_denref(number), 2)) {
            out->count = start;
            netfmt_put_text(out, "Ratio(");
            put_integer(out, mpq_numref(number));
            netfmt_put_text(out, ",");
            put_integer(out, mpq_denref(number));
            netfmt_put_text(out, ")");
            break;
        }
        if (place == 1) netfmt_put_text(out, ".");
        mpz_fdiv_qr(digits, rest, rest, mpq_denref(number));
        put_integer(out, digits);
        mpz_mul_ui(rest, rest, 10);
    }
    mpz_clears(digits, rest, NULL);
}

static bool is_constructor(const term *value, uint32_t id) {
    return value->kind == TERM_CONSTRUCTOR && value->id == id;
}

void put_tuple(const netfmt_grammar *grammar, netfmt_buffer *out, tuple values, size_t width) {
    for (size_t i = 0; i < width; i++) {
        const term *value = values[i];
        if (i) netfmt_put_text(out, ",");
        if (value->kind == TERM_POINT) {
            netfmt_put_format(out, "x%u", value->id + 1);
        } else if (value->kind == TERM_STRING) {
            put_string(out, value->string);
        } else if (value->kind == TERM_NUMBER) {
            put_number(out, value->number);
        } else if (value->id == NETFMT_NIL || value->id == NETFMT_LCONS) {
            netfmt_put_text(out, "[");
            for (; is_constructor(value, NETFMT_LCONS); value = value->inputs[1]) {
                if (value != values[i]) netfmt_put_text(out, ",");
                put_tuple(grammar, out, value->inputs, 1);
            }
            if (!is_constructor(value, NETFMT_NIL)) {
                netfmt_put_text(out, "|");
                put_tuple(grammar, out, &value, 1);
            }
            netfmt_put_text(out, "]");
        } else {
            netfmt_put_text(out, grammar->constructors.items[value->id].name);
            if (value->input_count == 0) continue;
            netfmt_put_text(out, "(");
            put_tuple(grammar, out, value->inputs, value->input_count);
            netfmt_put_text(out, ")");
        }
    }
}

// The unbound points of `from` become points of `to`, numbered in order of first appearance.
typedef struct {
    const net *from;
    net to;
    const term **renamed; // for each point of `from`
    const term **points;  // for each point of `to`
} renaming;

static tuple rename_tuple(reference_machine *machine, renaming *names, tuple values, uint32_t width) {
    const term **result = new_tuple(machine, width);
    for (uint32_t i = 0; i < width; i++) {
        const term *value = follow(names->from, values[i]);
        if (value->kind == TERM_POINT) {
            if (!names->renamed[value->id]) {
                const term *point = new_point(machine, &names->to);
                names->renamed[value->id] = names->points[point->id] = point;
            }
            value = names->renamed[value->id];
        } else if (value->input_count && spend(machine, 1)) {
            value =
                new_constructor(machine, value->id, rename_tuple(machine, names, value->inputs, value->input_count));
        }
        result[i] = value;
    }
    return result;
}

static bool needs_hidden_point(tuple values, size_t width, size_t shown) {
    for (size_t i = 0; i < width; i++)
        if ((values[i]->kind == TERM_POINT && values[i]->id >= shown) ||
            needs_hidden_point(values[i]->inputs, values[i]->input_count, shown))
            return true;
    return false;
}

static char *finish_text(netfmt_buffer *text) {
    NETFMT_PUSH(*text, 0);
    return (char *)text->items;
}

// Adds the edge's solved form to `edges`, unless it needs a point past those shown.
static void solve_edge(reference_machine *machine, renaming *names, const net_element *edge, size_t shown,
                       reference_lines *edges) {
    const uint32_t width = edge->source->inputs / 2;
    const tuple sides = rename_tuple(machine, names, edge->points, 2 * width);
    if (machine->work < 0) return;
    net solved = copy_net(machine, &names->to);
    merge(machine, &solved, sides, sides + width, width);
    const term **left = new_tuple(machine, solved.bindings.count), **right = new_tuple(machine, solved.bindings.count);
    size_t count = 0;
    for (size_t point = 0; point < solved.bindings.count; point++) {
        if (!solved.bindings.items[point]) continue;
        left[count] = names->points[point];
        right[count++] = resolve(machine, &solved, names->points[point]);
    }
    free_net(&solved);
    if (machine->work < 0 || needs_hidden_point(left, count, shown) || needs_hidden_point(right, count, shown)) return;
    netfmt_buffer text = {0};
    put_tuple(machine->grammar, &text, left, count);
    netfmt_put_text(&text, "<>");
    put_tuple(machine->grammar, &text, right, count);
    NETFMT_PUSH(*edges, finish_text(&text));
}

char *line_of(reference_machine *machine, const net *answer, tuple head, uint32_t inputs, uint32_t outputs) {
    renaming names = {.from = answer,
                      .renamed = new_tuple(machine, answer->bindings.count),
                      .points = new_tuple(machine, answer->bindings.count)};
    const tuple values = rename_tuple(machine, &names, head, inputs + outputs);
    const size_t shown = names.to.bindings.count;
    reference_lines edges = {0};
    for (size_t i = 0; i < answer->elements.count; i++)
        solve_edge(machine, &names, &answer->elements.items[i], shown, &edges);
    reference_sort_lines(&edges);

    netfmt_buffer line = {0};
    netfmt_put_text(&line, "{");
    if (machine->work >= 0) {
        put_tuple(machine->grammar, &line, values, inputs);
        netfmt_put_text(&line, ":");
        put_tuple(machine->grammar, &line, values + inputs, outputs);
        for (size_t i = 0; i < edges.count; i++)
            if (i == 0 || strcmp(edges.items[i - 1], edges.items[i]) != 0)
                netfmt_put_format(&line, "%c%s", i ? '&' : '?', edges.items[i]);
        netfmt_put_text(&line, "}");
    }
    reference_free_lines(&edges);
    free_net(&names.to);
    return finish_text(&line);
}
