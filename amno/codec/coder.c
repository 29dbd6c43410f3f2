#include "amno/codec/coder.h"

#include "amno/codec/term_block.h"
#include "amno/term/box.h"
#include "amno/term/map.h"
#include "netfmt/fraction.h"
#include "netfmt/token.h"

#include <stdlib.h>

enum { BYTES_BETWEEN_CHECKS = 1 << 16 };

// A number costs more memory than a short box does, so only the first of those get one, and only in a large bundle.
enum { LONG_BOX_BYTES = 512, MOST_SHORT_BOXES = 1 << 14 };

// Returns the key's number, or gives it the next and returns NETFMT_NONE.
static uint64_t number_if_seen(amno_hash_map *numbers, amno_value key) {
    uint64_t *number = amno_hash_slot(numbers, key);
    if (*number) return *number - 1;
    *number = numbers->count;
    return NETFMT_NONE;
}

static void encode_box(amno_encoder *encoder, amno_value value, netfmt_buffer *out) {
    const amno_box *box = amno_box_of(value);
    amno_hash_map *boxes = encoder->boxes;
    const uint64_t number = boxes ? amno_hash_get(boxes, value) : 0;
    if (number) {
        netfmt_put_token(out, NETFMT_TOKEN_KEPT, number);
        return;
    }
    if (boxes && (box->length >= LONG_BOX_BYTES || (encoder->block && boxes->count < MOST_SHORT_BOXES))) {
        number_if_seen(boxes, value);
        netfmt_put_token(out, NETFMT_TOKEN_KEPT, 0);
    }
    amno_put_box(out, box);
}

static bool encode_point(amno_encoder *encoder, amno_value point, netfmt_buffer *out) {
    if (encoder->block && amno_put_reference(encoder->block, point, out)) return true;
    if (encoder->known_only && !amno_hash_get(&encoder->points, point)) return false;
    const uint64_t number = number_if_seen(&encoder->points, point);
    netfmt_put_token(out, NETFMT_TOKEN_POINT, number == NETFMT_NONE ? encoder->points.count - 1 : number);
    return true;
}

// Queues the list of the map's pairs. A header on the stack stands for its token alone.
static void queue_pairs(amno_machine *machine, amno_value map, amno_values *stack) {
    const amno_values entries = amno_sorted_entries(machine, map);
    NETFMT_PUSH(*stack, AMNO_NIL);
    for (size_t i = entries.count; i-- > 0;) {
        const amno_value entry = entries.items[i];
        const amno_value tokens[] = {AMNO_LIST_HEADER, AMNO_LIST_HEADER, amno_head(entry),
                                     AMNO_LIST_HEADER, amno_tail(entry), AMNO_NIL};
        for (size_t at = sizeof tokens / sizeof *tokens; at-- > 0;) NETFMT_PUSH(*stack, tokens[at]);
    }
    free(entries.items);
}

// Returns the first child, having queued the others; or AMNO_ABSENT.
static amno_value encode_compound(amno_encoder *encoder, amno_value value, amno_values *stack, netfmt_buffer *out) {
    if (encoder->shares && encoder->block && amno_put_reference(encoder->block, value, out)) return AMNO_ABSENT;
    const uint64_t number =
        encoder->shares ? number_if_seen(&encoder->compounds, value & ~(amno_value)AMNO_KNOWN) : NETFMT_NONE;
    if (number != NETFMT_NONE) {
        netfmt_put_token(out, NETFMT_TOKEN_SHARED, number);
        return AMNO_ABSENT;
    }
    const amno_value header = amno_header_of(value), *children = amno_children(value);
    netfmt_put_token(out, NETFMT_TOKEN_CONSTRUCTOR, amno_header_id(header));
    for (uint32_t i = amno_header_size(header); i-- > 1;) NETFMT_PUSH(*stack, children[i]);
    return children[0];
}

// For the copies that will be made of the bytes, and for the next growth of the tables.
static bool can_afford_more(const amno_machine *machine, const amno_encoder *encoder, size_t bytes) {
    const size_t entries = encoder->points.capacity + encoder->compounds.capacity;
    return amno_can_afford(machine, 4 * bytes + 3 * entries * sizeof(amno_hash_entry));
}

amno_encoding amno_encode(amno_machine *machine, amno_encoder *encoder, amno_value value, netfmt_buffer *out) {
    amno_values *stack = &machine->scratch.coder_stack;
    const size_t start = out->count;
    size_t check_at = encoder->most_bytes ? encoder->most_bytes : out->count + BYTES_BETWEEN_CHECKS;
    stack->count = 0;
    for (;;) {
        value = amno_resolve(value);
        if (amno_is_small(value)) {
            netfmt_put_token(out, NETFMT_TOKEN_SMALL, netfmt_zigzag(amno_number(value)));
        } else if (AMNO_UNLIKELY(amno_is_node(value) && *amno_cells(value) == encoder->listed_map)) {
            netfmt_put_token(out, NETFMT_TOKEN_CONSTRUCTOR, amno_header_id(encoder->listed_map));
            queue_pairs(machine, value, stack);
        } else if (amno_is_compound(value)) {
            value = encode_compound(encoder, value, stack, out);
            if (value != AMNO_ABSENT) continue;
        } else if (amno_is_point(value)) {
            if (!encode_point(encoder, value, out)) return AMNO_HAS_UNBOUND_POINT;
        } else if (amno_is_box(value)) {
            encode_box(encoder, value, out);
        } else if (amno_is_decimal(value)) {
            netfmt_put_token(out, NETFMT_TOKEN_DECIMAL, amno_code_in(value));
        } else {
            netfmt_put_token(out, NETFMT_TOKEN_CONSTRUCTOR, amno_header_id(value));
        }
        if (AMNO_UNLIKELY(out->count > check_at)) {
            // Without sharing, a small term can have more paths than any memory holds.
            if (encoder->most_bytes || !can_afford_more(machine, encoder, out->count - start)) return AMNO_TOO_LONG;
            check_at = out->count + BYTES_BETWEEN_CHECKS;
        }
        if (stack->count == 0) return AMNO_ENCODED;
        value = stack->items[--stack->count];
    }
}

void amno_clear_encoder(amno_encoder *encoder) {
    amno_hash_clear(&encoder->points);
    amno_hash_clear(&encoder->compounds);
}

static bool is_well_formed(uint64_t kind, netfmt_bytes bytes) {
    return kind < NETFMT_CONSTANT_KIND_COUNT &&
           netfmt_is_canonical((netfmt_constant){(netfmt_constant_kind)kind, bytes});
}

static amno_value decode_kept(amno_machine *machine, amno_decoder *decoder, uint64_t number) {
    if (number == 0) {
        const netfmt_token token = netfmt_get_token(&decoder->reader);
        if (token.kind == NETFMT_TOKEN_CONSTANT && is_well_formed(token.payload, token.bytes)) {
            const netfmt_constant constant = {(netfmt_constant_kind)token.payload, token.bytes};
            NETFMT_PUSH(decoder->boxes, amno_new_constant(machine, constant));
            number = decoder->boxes.count;
        }
    }
    if (number - 1 < decoder->boxes.count) return decoder->boxes.items[number - 1];
    netfmt_reader_fail(&decoder->reader);
    return AMNO_NIL;
}

// A compound comes back with no children yet.
// `place` is the cell that the value is for, or NULL. A new point lives there, so binding it leaves no indirection.
static amno_value decode_token(amno_machine *machine, amno_decoder *decoder, const amno_value *place, bool *is_open) {
    const netfmt_token token = netfmt_get_token(&decoder->reader);
    const uint64_t payload = token.payload;
    switch (token.kind) {
    case NETFMT_TOKEN_SMALL: return amno_small(netfmt_unzigzag(payload));
    case NETFMT_TOKEN_DECIMAL:
        if (netfmt_is_decimal_code(payload)) return amno_decimal(payload);
        break;
    case NETFMT_TOKEN_CONSTRUCTOR: {
        if (payload >= machine->program->grammar->constructors.count) break;
        const amno_value header = amno_constructor_header(machine->program, (uint32_t)payload);
        if (amno_header_size(header) == 0) return header;
        *is_open = true;
        return header;
    }
    case NETFMT_TOKEN_POINT:
        if (payload == decoder->points.count)
            NETFMT_PUSH(decoder->points, place ? amno_tagged(place, AMNO_POINT) : amno_new_point(&machine->top));
        if (payload < decoder->points.count) return decoder->points.items[payload];
        break;
    case NETFMT_TOKEN_CONSTANT:
        if (!is_well_formed(payload, token.bytes)) break;
        return amno_new_constant(machine, (netfmt_constant){(netfmt_constant_kind)payload, token.bytes});
    case NETFMT_TOKEN_SHARED:
        // One that is still open would close a cycle.
        if (payload < decoder->compounds.count && decoder->compounds.items[payload])
            return decoder->compounds.items[payload];
        break;
    case NETFMT_TOKEN_CELL: return amno_get_reference(decoder, payload);
    case NETFMT_TOKEN_KEPT: return decode_kept(machine, decoder, payload);
    default: break;
    }
    netfmt_reader_fail(&decoder->reader);
    return AMNO_NIL;
}

// The stack holds, for each open compound, its value, how many children it has so far, and its number.
enum { OPEN_VALUE, OPEN_FILLED, OPEN_NUMBER, OPEN_SIZE };

static const amno_value *next_place(const amno_values *stack) {
    if (stack->count == 0) return NULL;
    const amno_value *open = stack->items + stack->count - OPEN_SIZE;
    return amno_children(open[OPEN_VALUE]) + open[OPEN_FILLED];
}

amno_value amno_decode(amno_machine *machine, amno_decoder *decoder) {
    amno_values *stack = &machine->scratch.coder_stack;
    size_t owed = 0; // children of open compounds, each of which takes a byte at least
    stack->count = 0;
    for (;;) {
        bool is_open = false;
        amno_value value = decode_token(machine, decoder, next_place(stack), &is_open);
        owed -= owed > 0;
        if (is_open && (owed += amno_header_size(value)) > netfmt_remaining(&decoder->reader))
            netfmt_reader_fail(&decoder->reader);
        if (decoder->reader.failed) return AMNO_NIL;
        if (is_open) {
            NETFMT_PUSH(*stack, amno_new_compound(&machine->top, value));
            NETFMT_PUSH(*stack, 0);
            NETFMT_PUSH(*stack, decoder->compounds.count);
            if (decoder->shares) NETFMT_PUSH(decoder->compounds, 0);
            continue;
        }
        for (;; stack->count -= OPEN_SIZE) {
            if (stack->count == 0) return value;
            amno_value *open = stack->items + stack->count - OPEN_SIZE;
            amno_children(open[OPEN_VALUE])[open[OPEN_FILLED]++] = value;
            if (open[OPEN_FILLED] < amno_child_count(open[OPEN_VALUE])) break;
            value = amno_promise_if_known(open[OPEN_VALUE]);
            if (decoder->shares) decoder->compounds.items[open[OPEN_NUMBER]] = value;
        }
    }
}

void amno_clear_decoder(amno_decoder *decoder) {
    free(decoder->points.items);
    free(decoder->compounds.items);
    free(decoder->boxes.items);
}

void amno_skip_value(const amno_program *program, netfmt_reader *reader) {
    for (uint64_t owed = 1; owed && !reader->failed; owed--) {
        const netfmt_token token = netfmt_get_token(reader);
        if (token.kind != NETFMT_TOKEN_CONSTRUCTOR) continue;
        if (token.payload < program->grammar->constructors.count)
            owed += program->grammar->constructors.items[token.payload].inputs;
        else
            netfmt_reader_fail(reader);
    }
}
