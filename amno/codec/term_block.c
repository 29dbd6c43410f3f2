#include "amno/codec/term_block.h"

#include "amno/codec/cycle.h"
#include "amno/core/cell_set.h"
#include "amno/term/box.h"
#include "netfmt/token.h"

#include <stdlib.h>

enum {
    WORDS_IN_A_RUN = 64,
    // What does not fit the stack is found again by a pass over the bitmap.
    LEAST_STACK = 1 << 12,
    CELLS_FOR_A_STACK_ENTRY = 256,
    CELLS_BETWEEN_REPORTS = 1 << 16,
};

amno_block_writer amno_open_block(const amno_machine *machine) {
    const size_t cells = (size_t)(machine->top - machine->heap.base);
    return (amno_block_writer){.base = machine->heap.base, .heap_cells = cells, .cells = amno_new_cell_set(cells)};
}

void amno_free_block(amno_block_writer *block) {
    free(block->cells);
    free(block->before);
    free(block->within);
}

// At least `heap_cells` for one outside the heap.
static size_t number_of(const amno_block_writer *block, const amno_value *cell) {
    return ((uintptr_t)cell - (uintptr_t)block->base) / sizeof *cell;
}

bool amno_block_has(const amno_block_writer *block, const amno_value *cell) {
    return number_of(block, cell) < block->heap_cells && amno_has_cell(block->cells, number_of(block, cell));
}

static bool is_reference(amno_value value) {
    return amno_is_point(value) || amno_is_compound(value);
}

static bool is_header(amno_value value) {
    const amno_value tag_and_kind = AMNO_HEADER(7, 0, 0) | AMNO_TAG_MASK;
    return (value & tag_and_kind) == AMNO_HEADER(AMNO_CONSTRUCTOR, 0, 0) && amno_header_size(value) > 0;
}

// Adds the cells of a point or compound, and stacks the new ones that lead on. False if `stack` had no room for them.
static bool add_term(amno_block_writer *block, amno_value term, amno_values *stack) {
    const amno_value *cells = amno_cells(term);
    const size_t first = number_of(block, cells);
    if (first >= block->heap_cells || (amno_is_node(term) && amno_has_cell(block->cells, first))) return true;
    bool has_room = true;
    for (size_t i = amno_is_point(term) ? 1 : amno_is_node(term) + amno_child_count(term); i-- > 0;) {
        if (amno_has_cell(block->cells, first + i)) continue;
        amno_add_cell(block->cells, first + i);
        if (amno_is_box(cells[i])) block->box_bytes += amno_box_bytes(amno_box_of(cells[i])->length);
        if (!is_reference(cells[i])) continue;
        has_room = stack->count < stack->capacity;
        if (has_room) stack->items[stack->count++] = first + i;
    }
    return has_room;
}

// False if some cells that it added have not been followed.
static bool follow(amno_block_writer *block, size_t cell, uint64_t *followed, amno_values *stack) {
    bool is_whole = true;
    for (;; cell = stack->items[--stack->count]) {
        amno_add_cell(followed, cell);
        const amno_value value = amno_resolve(block->base[cell]);
        if (is_reference(value)) is_whole &= add_term(block, value, stack);
        if (stack->count == 0) return is_whole;
    }
}

void amno_close_block(amno_block_writer *block) {
    const size_t words = block->heap_cells / 64 + 1;
    uint64_t *followed = amno_new_cell_set(block->heap_cells);
    amno_values stack = {0};
    NETFMT_RESERVE(stack, LEAST_STACK + block->heap_cells / CELLS_FOR_A_STACK_ENTRY);
    for (bool is_whole = false; !is_whole;) {
        is_whole = true;
        for (size_t word = 0; word < words; word++)
            for (uint64_t left; (left = block->cells[word] & ~followed[word]);)
                is_whole &= follow(block, 64 * word + (size_t)__builtin_ctzll(left), followed, &stack);
    }
    free(stack.items);
    free(followed);

    block->before = netfmt_allocate(words / WORDS_IN_A_RUN + 1, sizeof *block->before);
    block->within = netfmt_allocate(words, sizeof *block->within);
    for (size_t word = 0; word < words; word++) {
        if (word % WORDS_IN_A_RUN == 0) block->before[word / WORDS_IN_A_RUN] = block->count;
        block->within[word] = (uint16_t)(block->count - block->before[word / WORDS_IN_A_RUN]);
        block->count += (size_t)__builtin_popcountll(block->cells[word]);
    }
}

static size_t place_of(const amno_block_writer *block, size_t cell) {
    const size_t word = cell / 64;
    const uint64_t cells = block->cells[word];
    const size_t in_word =
        cells == UINT64_MAX ? cell % 64 : (size_t)__builtin_popcountll(cells & ((UINT64_C(1) << cell % 64) - 1));
    return block->before[word / WORDS_IN_A_RUN] + block->within[word] + in_word;
}

static void put_cell_token(netfmt_buffer *out, amno_reference_kind kind, uint64_t number) {
    netfmt_put_token(out, NETFMT_TOKEN_CELL, number << AMNO_REFERENCE_BITS | kind);
}

bool amno_put_reference(amno_block_writer *block, amno_value value, netfmt_buffer *out) {
    const size_t cell = number_of(block, amno_cells(value));
    if (cell >= block->heap_cells) return false;
    if (!block->before) {
        add_term(block, value, &(amno_values){0});
        return true;
    }
    const size_t place = place_of(block, cell);
    const amno_reference_kind kind = amno_is_point(value)  ? AMNO_TO_POINT
                                     : amno_is_list(value) ? AMNO_TO_LIST
                                                           : AMNO_TO_NODE;
    put_cell_token(out, kind, netfmt_zigzag((int64_t)(place - block->origin)));
    block->origin = place;
    return true;
}

bool amno_put_cells(amno_machine *machine, amno_encoder *encoder, size_t enough, netfmt_buffer *out) {
    amno_block_writer *block = encoder->block;
    for (; block->written < block->count; block->written++) {
        if (out->count >= enough) return true;
        while (!amno_has_cell(block->cells, block->next_cell)) block->next_cell++;
        const amno_value value = amno_resolve(amno_tagged(block->base + block->next_cell++, AMNO_POINT));
        block->origin = block->written;
        if (amno_is_small(value))
            netfmt_put_token(out, NETFMT_TOKEN_SMALL, netfmt_zigzag(amno_number(value)));
        else if (is_header(value))
            put_cell_token(out, AMNO_HEADER_CELL, amno_header_id(value));
        else if (!is_reference(value) || !amno_put_reference(block, value, out))
            amno_encode(machine, encoder, value, out);
    }
    block->origin = 0;
    return false;
}

// Checks only that it stays within the block. Zero if it does not.
static amno_value reference_from(const amno_value *cells, size_t count, size_t origin, uint64_t payload) {
    const amno_value tags[] = {AMNO_POINT, AMNO_LIST, AMNO_NODE, 0};
    const amno_value tag = tags[payload & ((1U << AMNO_REFERENCE_BITS) - 1)];
    const size_t place = origin + (size_t)netfmt_unzigzag(payload >> AMNO_REFERENCE_BITS);
    return tag && place < count && place + (tag == AMNO_LIST) < count ? amno_tagged(cells + place, tag) : 0;
}

static bool is_sound(amno_value reference) {
    const amno_value *cells = amno_cells(reference);
    if (amno_is_node(reference)) return is_header(cells[0]);
    return !is_header(cells[0]) && (amno_is_point(reference) || !is_header(cells[1]));
}

amno_value amno_get_reference(amno_decoder *decoder, uint64_t payload) {
    const amno_value value = reference_from(decoder->cells, decoder->cell_count, decoder->origin, payload);
    if (!value || !is_sound(value)) {
        netfmt_reader_fail(&decoder->reader);
        return AMNO_NIL;
    }
    decoder->origin = (size_t)(amno_cells(value) - decoder->cells);
    return amno_is_point(value) ? value : amno_promise_if_known(value);
}

static amno_value get_cell(amno_machine *machine, amno_decoder *decoder, const amno_value *cells, size_t count,
                           size_t place) {
    netfmt_reader ahead = decoder->reader;
    const netfmt_token token = netfmt_get_token(&ahead);
    if (token.kind != NETFMT_TOKEN_CELL && token.kind != NETFMT_TOKEN_SMALL) return amno_decode(machine, decoder);
    decoder->reader = ahead;
    if (token.kind == NETFMT_TOKEN_SMALL) return amno_small(netfmt_unzigzag(token.payload));
    const amno_value reference = reference_from(cells, count, place, token.payload);
    if (reference) return reference;
    const uint64_t constructor = token.payload >> AMNO_REFERENCE_BITS;
    if (token.payload == (constructor << AMNO_REFERENCE_BITS | AMNO_HEADER_CELL) &&
        constructor < machine->program->grammar->constructors.count) {
        const amno_value header = amno_constructor_header(machine->program, (uint32_t)constructor);
        if (header != AMNO_LIST_HEADER && amno_header_size(header) < count - place) return header;
    }
    netfmt_reader_fail(&decoder->reader);
    return AMNO_NIL;
}

static bool are_sound(const amno_value *cells, size_t count) {
    for (size_t place = 0, next_header = 0; place < count; place++) {
        const amno_value value = cells[place];
        if (is_header(value)) {
            if (place < next_header) return false;
            next_header = place + 1 + amno_header_size(value);
        }
        if (amno_is_point(value) ? *amno_cell_of(value) != value : amno_is_compound(value) && !is_sound(value))
            return false;
    }
    return true;
}

void amno_get_block(amno_machine *machine, amno_decoder *decoder, void (*progress)(void *context), void *context) {
    netfmt_reader *reader = &decoder->reader;
    const size_t count = netfmt_get_below(reader, netfmt_remaining(reader));
    amno_value *cells = machine->top;
    machine->top += count;
    for (size_t place = 0; place < count && !reader->failed; place++) {
        cells[place] = get_cell(machine, decoder, cells, count, place);
        if (place % CELLS_BETWEEN_REPORTS == 0 || amno_is_box(cells[place])) progress(context);
    }
    if (reader->failed || !are_sound(cells, count) || amno_has_cycle_among(cells, count, machine->top, true)) {
        netfmt_reader_fail(reader);
        return;
    }
    decoder->cells = cells;
    decoder->cell_count = count;
}
