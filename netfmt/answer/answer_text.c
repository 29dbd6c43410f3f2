#include "netfmt/answer/answer_text.h"

#include "netfmt/answer/place_names.h"
#include "netfmt/answer_string.h"
#include "netfmt/fraction.h"
#include "netfmt/text.h"
#include "netfmt/token.h"

#include <ctype.h>
#include <gmp.h>
#include <stdlib.h>

// The one-byte tokens that lists are made of, and those that begin a string and a fraction.
enum {
    NIL_TOKEN = NETFMT_NIL << NETFMT_TOKEN_BITS | NETFMT_TOKEN_CONSTRUCTOR,
    LCONS_TOKEN = NETFMT_LCONS << NETFMT_TOKEN_BITS | NETFMT_TOKEN_CONSTRUCTOR,
    STRING_TOKEN = NETFMT_STRING << NETFMT_TOKEN_BITS | NETFMT_TOKEN_CONSTANT,
    FRACTION_TOKEN = NETFMT_FRACTION << NETFMT_TOKEN_BITS | NETFMT_TOKEN_CONSTANT,
};
enum { MOST_DIGITS = 20 };

typedef enum { IN_CONSTRUCTOR, IN_LIST, IN_TAIL } frame_kind;

// A bracket that is still open. A list takes one frame, however long it is.
typedef struct {
    frame_kind kind;
    uint32_t inputs_left;
    size_t list; // its place among the lists of the value
} frame;

typedef struct {
    netfmt_bytes encoded, text;
} edge;

struct netfmt_printer {
    netfmt_signature signature;
    netfmt_answer_format format;
    uint64_t points_seen, points_allowed;
    NETFMT_VECTOR(frame) frames;
    NETFMT_VECTOR(bool) has_tail; // for each list of the value, in JSON
    bool found_tail;
    NETFMT_VECTOR(edge) edges;
    netfmt_buffer edge_texts, cell;
    mpq_t number;
    const char *const *names; // or NULL
    netfmt_arena arena;
};

netfmt_printer *netfmt_printer_new(netfmt_signature signature, netfmt_answer_format format) {
    netfmt_printer *printer = netfmt_allocate(1, sizeof *printer);
    printer->signature = signature;
    printer->format = format;
    mpq_init(printer->number);
    return printer;
}

void netfmt_printer_free(netfmt_printer *printer) {
    if (!printer) return;
    free(printer->frames.items);
    free(printer->has_tail.items);
    free(printer->edges.items);
    free(printer->edge_texts.items);
    free(printer->cell.items);
    mpq_clear(printer->number);
    netfmt_arena_free(&printer->arena);
    free(printer);
}

void netfmt_name_places(netfmt_printer *printer, const char *const *given) {
    printer->names =
        netfmt_complete_names(&printer->arena, given, printer->signature.inputs, printer->signature.outputs);
}

static netfmt_bytes name_at(const netfmt_printer *printer, size_t place) {
    return (netfmt_bytes){(const uint8_t *)printer->names[place], strlen(printer->names[place])};
}

static bool needs_no_quotes(netfmt_bytes name) {
    for (size_t i = 0; i < name.length; i++)
        if (!isalnum(name.data[i]) && name.data[i] != '_') return false;
    return true;
}

void netfmt_put_header(const netfmt_printer *printer, netfmt_buffer *out) {
    const bool is_csv = printer->format == NETFMT_FORMAT_CSV;
    if (!printer->names || (!is_csv && printer->format != NETFMT_FORMAT_TEXT)) return;
    for (size_t place = 0; place < (size_t)printer->signature.inputs + printer->signature.outputs; place++) {
        if (place) NETFMT_PUSH(*out, is_csv ? ',' : '\t');
        if (is_csv && !needs_no_quotes(name_at(printer, place)))
            (void)netfmt_put_csv_string(out, name_at(printer, place));
        else
            netfmt_put_text(out, printer->names[place]);
    }
    NETFMT_PUSH(*out, '\n');
}

static inline void put_digits(netfmt_buffer *out, uint64_t number) {
    NETFMT_RESERVE(*out, MOST_DIGITS);
    size_t digits = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) digits++;
    uint8_t *at = out->items + out->count;
    out->count += digits;
    for (; digits > 1; number /= 10) at[--digits] = (uint8_t)('0' + number % 10);
    *at = (uint8_t)('0' + number);
}

static inline void put_small(netfmt_buffer *out, int64_t number) {
    if (number < 0) NETFMT_PUSH(*out, '-');
    put_digits(out, (uint64_t)(number < 0 ? -number : number));
}

static bool put_number(netfmt_printer *printer, uint64_t kind, netfmt_bytes bytes, netfmt_number_style style,
                       netfmt_buffer *out) {
    if (kind >= NETFMT_CONSTANT_KIND_COUNT ||
        !netfmt_import_number(printer->number, (netfmt_constant){(netfmt_constant_kind)kind, bytes}))
        return false;
    netfmt_put_number(out, printer->number, style);
    return true;
}

static bool put_constant(netfmt_printer *printer, uint64_t kind, netfmt_reader *in, bool json, netfmt_buffer *out) {
    const netfmt_bytes bytes = netfmt_get_bytes(in);
    if (in->failed) return false;
    if (kind != NETFMT_STRING) return put_number(printer, kind, bytes, json ? NETFMT_ROUNDED : NETFMT_EXACTLY, out);
    return json ? netfmt_put_json_string(out, bytes) : netfmt_put_quoted(out, bytes);
}

static void put_point(uint64_t point, bool json, netfmt_buffer *out) {
    netfmt_put_text(out, json ? "{\"var\":\"x" : "x");
    put_digits(out, point + 1);
    if (json) netfmt_put_text(out, "\"}");
}

// A new point must take the next number.
static bool admit_point(netfmt_printer *printer, uint64_t point) {
    if (point == printer->points_seen && point < printer->points_allowed) printer->points_seen++;
    return point < printer->points_seen;
}

static void open_list(netfmt_printer *printer, size_t list, bool json, netfmt_buffer *out) {
    if (json) {
        if (list == printer->has_tail.count) NETFMT_PUSH(printer->has_tail, false);
        if (printer->has_tail.items[list]) netfmt_put_text(out, "{\"items\":");
    }
    NETFMT_PUSH(*out, '[');
    NETFMT_PUSH(printer->frames, (frame){.kind = IN_LIST, .list = list});
}

static void open_constructor(netfmt_printer *printer, netfmt_constructor constructor, bool json, netfmt_buffer *out) {
    if (json) netfmt_put_text(out, "{\"name\":\"");
    netfmt_put_text(out, constructor.name);
    if (json) netfmt_put_text(out, constructor.inputs ? "\",\"args\":[" : "\",\"args\":[]}");
    if (constructor.inputs == 0) return;
    if (!json) NETFMT_PUSH(*out, '(');
    NETFMT_PUSH(printer->frames, (frame){.kind = IN_CONSTRUCTOR, .inputs_left = constructor.inputs});
}

static void open_tail(netfmt_printer *printer, frame *list, bool json, netfmt_buffer *out) {
    list->kind = IN_TAIL;
    netfmt_put_text(out, json ? "],\"tail\":" : "|");
    if (json) printer->found_tail = printer->has_tail.items[list->list] = true;
}

// After a value: closes the brackets that it completes, and writes the separator if another value must follow.
static inline void close_frames(netfmt_printer *printer, netfmt_reader *in, bool json, netfmt_buffer *out) {
    for (; printer->frames.count; printer->frames.count--) {
        frame *top = &printer->frames.items[printer->frames.count - 1];
        if (top->kind == IN_LIST) {
            const uint8_t next = in->at == in->end ? 0 : *in->at;
            if (next != LCONS_TOKEN && next != NIL_TOKEN) {
                open_tail(printer, top, json, out);
                return;
            }
            in->at++;
            NETFMT_PUSH(*out, next == LCONS_TOKEN ? ',' : ']');
            if (next == LCONS_TOKEN) return;
        } else if (top->kind == IN_TAIL) {
            NETFMT_PUSH(*out, json ? '}' : ']');
        } else if (--top->inputs_left) {
            NETFMT_PUSH(*out, ',');
            return;
        } else {
            netfmt_put_text(out, json ? "]}" : ")");
        }
    }
}

static bool put_tree(netfmt_printer *printer, netfmt_reader *in, bool json, netfmt_buffer *out) {
    size_t lists = 0;
    printer->frames.count = 0;
    do {
        const uint64_t token = netfmt_get_unsigned(in);
        const uint64_t payload = token >> NETFMT_TOKEN_BITS;
        if (in->failed) return false;
        switch (token & NETFMT_TOKEN_MASK) {
        case NETFMT_TOKEN_SMALL: put_small(out, netfmt_unzigzag(payload)); break;
        case NETFMT_TOKEN_DECIMAL:
            if (!netfmt_is_decimal_code(payload)) return false;
            netfmt_put_decimal(out, netfmt_decimal_of(payload));
            break;
        case NETFMT_TOKEN_CONSTRUCTOR:
            if (payload == NETFMT_LCONS) {
                open_list(printer, lists++, json, out);
                continue;
            }
            if (payload == NETFMT_NIL) {
                netfmt_put_text(out, "[]");
                break;
            }
            if (payload >= printer->signature.constructor_count) return false;
            open_constructor(printer, printer->signature.constructors[payload], json, out);
            if (printer->signature.constructors[payload].inputs) continue;
            break;
        case NETFMT_TOKEN_POINT:
            if (!admit_point(printer, payload)) return false;
            put_point(payload, json, out);
            break;
        case NETFMT_TOKEN_CONSTANT:
            if (!put_constant(printer, payload, in, json, out)) return false;
            break;
        default: return false;
        }
        close_frames(printer, in, json, out);
    } while (printer->frames.count);
    return true;
}

// A list with a tail opens differently, which shows only at its end. A value that has one is printed a second time.
static bool put_json(netfmt_printer *printer, netfmt_reader *in, netfmt_buffer *out) {
    const netfmt_reader start = *in;
    const size_t before = out->count;
    printer->has_tail.count = 0;
    printer->found_tail = false;
    if (!put_tree(printer, in, true, out)) return false;
    if (!printer->found_tail) return true;
    *in = start;
    out->count = before;
    return put_tree(printer, in, true, out);
}

static bool put_cell(netfmt_printer *printer, netfmt_reader *in, netfmt_buffer *out) {
    if (in->at != in->end && *in->at == STRING_TOKEN) {
        in->at++;
        const netfmt_bytes string = netfmt_get_bytes(in);
        return !in->failed && netfmt_put_csv_string(out, string);
    }
    if (in->at != in->end && *in->at == FRACTION_TOKEN) {
        in->at++;
        return put_number(printer, NETFMT_FRACTION, netfmt_get_bytes(in), NETFMT_ROUNDED, out);
    }
    netfmt_buffer *cell = &printer->cell;
    cell->count = 0;
    if (!put_tree(printer, in, false, cell)) return false;
    if (memchr(cell->items, ',', cell->count) || memchr(cell->items, '"', cell->count))
        netfmt_put_csv_quoted(out, "", netfmt_bytes_of(cell));
    else
        netfmt_put(out, cell->items, cell->count);
    return true;
}

static bool put_bare(netfmt_printer *printer, netfmt_reader *in, netfmt_buffer *out) {
    if (in->at == in->end || *in->at != STRING_TOKEN) return put_tree(printer, in, false, out);
    in->at++;
    const netfmt_bytes string = netfmt_get_bytes(in);
    netfmt_put(out, string.data, string.length);
    return !in->failed && netfmt_utf8_prefix(string) == string.length;
}

static bool put_as(netfmt_printer *printer, netfmt_answer_format format, netfmt_reader *in, netfmt_buffer *out) {
    if (format == NETFMT_FORMAT_TEXT) return put_bare(printer, in, out);
    if (format == NETFMT_FORMAT_FLG) return put_tree(printer, in, false, out);
    return format == NETFMT_FORMAT_JSONL ? put_json(printer, in, out) : put_cell(printer, in, out);
}

static bool put_tuple(netfmt_printer *printer, uint64_t width, netfmt_reader *in, netfmt_buffer *out) {
    for (uint64_t i = 0; i < width; i++) {
        if (i) NETFMT_PUSH(*out, printer->format == NETFMT_FORMAT_TEXT ? '\t' : ',');
        if (printer->names && printer->format == NETFMT_FORMAT_JSONL) {
            (void)netfmt_put_json_string(out, name_at(printer, i));
            NETFMT_PUSH(*out, ':');
        }
        if (!put_as(printer, printer->format, in, out)) return false;
    }
    return true;
}

// The two sides are interleaved in the bytes, so the right one is gathered apart.
static bool put_edge(netfmt_printer *printer, bool json, netfmt_reader *in, netfmt_buffer *out) {
    netfmt_buffer *right = &printer->cell;
    right->count = 0;
    const uint64_t bindings = netfmt_get_unsigned(in);
    if (json) netfmt_put_text(out, "{\"left\":[");
    for (uint64_t i = 0, lowest = 0; i < bindings; i++) {
        const uint64_t point = netfmt_get_below(in, printer->points_seen);
        if (in->failed || point < lowest) return false;
        lowest = point + 1;
        if (i) {
            NETFMT_PUSH(*out, ',');
            NETFMT_PUSH(*right, ',');
        }
        put_point(point, json, out);
        if (!put_as(printer, json ? NETFMT_FORMAT_JSONL : NETFMT_FORMAT_FLG, in, right)) return false;
    }
    netfmt_put_text(out, json ? "],\"right\":[" : "<>");
    netfmt_put(out, right->items, right->count);
    if (json) netfmt_put_text(out, "]}");
    return bindings > 0;
}

static int compare_edges(const void *left, const void *right) {
    return netfmt_compare_bytes(((const edge *)left)->text, ((const edge *)right)->text);
}

// Every format has the edges in the order of their S-FLOGOL text.
static bool read_edges(netfmt_printer *printer, netfmt_reader *in) {
    netfmt_buffer *texts = &printer->edge_texts;
    texts->count = printer->edges.count = 0;
    printer->points_allowed = printer->points_seen;
    while (in->at != in->end) {
        const uint8_t *start = in->at;
        const size_t before = texts->count;
        if (!put_edge(printer, false, in, texts)) return false;
        NETFMT_PUSH(printer->edges, (edge){{start, (size_t)(in->at - start)}, {NULL, texts->count - before}});
    }
    const uint8_t *text = texts->items;
    for (size_t i = 0; i < printer->edges.count; text += printer->edges.items[i++].text.length)
        printer->edges.items[i].text.data = text;
    qsort(printer->edges.items, printer->edges.count, sizeof(edge), compare_edges);
    return true;
}

static void put_edge_texts(const netfmt_printer *printer, netfmt_buffer *out) {
    for (size_t i = 0; i < printer->edges.count; i++) {
        if (i) NETFMT_PUSH(*out, '&');
        netfmt_put(out, printer->edges.items[i].text.data, printer->edges.items[i].text.length);
    }
}

static bool put_edges(netfmt_printer *printer, netfmt_reader *in, netfmt_buffer *out) {
    if (in->at == in->end) return true;
    if (!read_edges(printer, in)) return false;
    switch (printer->format) {
    case NETFMT_FORMAT_FLG:
    case NETFMT_FORMAT_TEXT:
        NETFMT_PUSH(*out, printer->format == NETFMT_FORMAT_FLG ? '?' : '\t');
        put_edge_texts(printer, out);
        break;
    case NETFMT_FORMAT_JSONL:
        for (size_t i = 0; i < printer->edges.count; i++) {
            netfmt_put_text(out, i ? "," : printer->names ? ",\"differ\":[" : "],\"differ\":[");
            netfmt_reader encoded = netfmt_reader_of(printer->edges.items[i].encoded);
            if (!put_edge(printer, true, &encoded, out)) return false;
        }
        if (printer->names) NETFMT_PUSH(*out, ']');
        break;
    case NETFMT_FORMAT_CSV:
        printer->cell.count = 0;
        put_edge_texts(printer, &printer->cell);
        NETFMT_PUSH(*out, ',');
        netfmt_put_csv_quoted(out, "", netfmt_bytes_of(&printer->cell));
        break;
    }
    return true;
}

static bool put_line(netfmt_printer *printer, netfmt_reader *in, netfmt_buffer *out) {
    const uint64_t inputs = printer->signature.inputs;
    const uint64_t outputs = printer->signature.outputs;
    if (printer->format == NETFMT_FORMAT_CSV || printer->format == NETFMT_FORMAT_TEXT)
        return put_tuple(printer, inputs + outputs, in, out) && put_edges(printer, in, out);
    const bool json = printer->format == NETFMT_FORMAT_JSONL;
    NETFMT_PUSH(*out, '{');
    if (json && printer->names) {
        const bool is_sound = put_tuple(printer, inputs + outputs, in, out) && put_edges(printer, in, out);
        NETFMT_PUSH(*out, '}');
        return is_sound;
    }
    if (json) netfmt_put_text(out, "\"in\":[");
    if (!put_tuple(printer, inputs, in, out)) return false;
    if (json) netfmt_put_text(out, "],\"out\"");
    NETFMT_PUSH(*out, ':');
    if (json) NETFMT_PUSH(*out, '[');
    if (!put_tuple(printer, outputs, in, out) || !put_edges(printer, in, out)) return false;
    if (json) NETFMT_PUSH(*out, ']');
    NETFMT_PUSH(*out, '}');
    return true;
}

bool netfmt_put_answer(netfmt_printer *printer, netfmt_bytes answer, netfmt_buffer *out) {
    const size_t before = out->count;
    netfmt_reader in = netfmt_reader_of(answer);
    printer->points_seen = 0;
    printer->points_allowed = UINT64_MAX;
    if (!put_line(printer, &in, out)) {
        out->count = before;
        return false;
    }
    NETFMT_PUSH(*out, '\n');
    return true;
}

static bool put_lone_value(netfmt_printer *printer, netfmt_reader *value, bool json, netfmt_buffer *out) {
    const size_t before = out->count;
    printer->points_seen = printer->points_allowed = UINT64_MAX;
    if (put_tree(printer, value, json, out)) return true;
    out->count = before;
    return false;
}

bool netfmt_put_value(netfmt_printer *printer, netfmt_reader *value, netfmt_buffer *out) {
    return put_lone_value(printer, value, false, out);
}

bool netfmt_put_json_value(netfmt_printer *printer, netfmt_reader *value, netfmt_buffer *out) {
    return put_lone_value(printer, value, true, out);
}
