// Set and Bag: the results are kept as bytes off the heap, and become a sorted list at the end.
#include "amno/builtin/builtin.h"
#include "amno/builtin/repeats.h"
#include "amno/codec/coder.h"
#include "amno/search/inner.h"
#include "amno/term/heap.h"
#include "amno/term/sort.h"
#include "amno/term/unify.h"
#include "netfmt/token.h"

#include <stdlib.h>
#include <xxhash.h>

// A result longer than this is written again with sharing, in case it has far more paths than elements.
enum { UNSHARED_BYTES = 1 << 12 };
// Its substitution pays for writing a result of this size.
enum { FREE_BYTES = 64 };
// A bound on the size of a list of results serves up to this size. Beyond it, the size is counted.
enum { FEW_CELLS = 1 << 18 };
// A Set looks for repeats when its results reach this size, and again whenever they have grown by this factor.
enum { FIRST_SIFT_BYTES = 1 << 16, SIFT_GROWTH = 8, SAMPLED_ONE_IN = 32 };

static netfmt_bytes next_result(const amno_program *program, netfmt_reader *reader) {
    const uint8_t *start = reader->at;
    amno_skip_value(program, reader);
    return (netfmt_bytes){start, (size_t)(reader->at - start)};
}

// Sampling by hash takes all copies of a result or none, so it estimates the distinct bytes with a small table.
static bool is_mostly_repeats(const amno_program *program, const netfmt_buffer *results) {
    amno_hash_map seen = {0};
    size_t distinct = 0;
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(results)); netfmt_remaining(&reader);) {
        const netfmt_bytes result = next_result(program, &reader);
        const uint64_t hash = XXH3_64bits(result.data, result.length);
        if (hash % SAMPLED_ONE_IN == 0 && (*amno_hash_slot(&seen, hash))++ == 0) distinct += result.length;
    }
    amno_hash_clear(&seen);
    return distinct * SAMPLED_ONE_IN < results->count / 2;
}

// Equal values that share their parts in different ways are left to the final sort.
static void sift_results(const amno_program *program, amno_search_state *search) {
    uint8_t *bytes = search->results.items;
    amno_hash_map starts = {0}; // of the results kept, plus one
    size_t kept = 0;
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&search->results)); netfmt_remaining(&reader);) {
        const netfmt_bytes result = next_result(program, &reader);
        uint64_t *start = amno_hash_slot(&starts, XXH3_64bits(result.data, result.length));
        if (*start && memcmp(bytes + *start - 1, result.data, result.length) == 0) {
            search->result_count -= search->result_count > 0;
            continue;
        }
        memmove(bytes + kept, result.data, result.length);
        *start = kept + 1;
        kept += result.length;
    }
    amno_hash_clear(&starts);
    search->results.count = kept;
}

static void tend_results(amno_machine *machine, amno_search_state *search) {
    if (search->kind == &amno_set_search && search->results.count > FIRST_SIFT_BYTES + SIFT_GROWTH * search->sifted) {
        if (is_mostly_repeats(machine->program, &search->results)) sift_results(machine->program, search);
        search->sifted = search->results.count;
    }
    if (search->charged != search->results.capacity) {
        amno_charge(machine, (int64_t)(search->results.capacity - search->charged));
        search->charged = search->results.capacity;
    }
}

static amno_encoding add_result(amno_machine *machine, amno_search_state *search, amno_value output) {
    const size_t start = search->results.count;
    amno_encoder encoder = {.known_only = true, .most_bytes = start + UNSHARED_BYTES};
    amno_encoding encoding = amno_encode(machine, &encoder, output, &search->results);
    if (encoding == AMNO_TOO_LONG) {
        amno_note_steps(machine, search->results.count - start);
        search->results.count = start;
        encoder = (amno_encoder){.known_only = true, .shares = true};
        encoding = amno_encode(machine, &encoder, output, &search->results);
        amno_clear_encoder(&encoder);
    }
    if (search->results.count - start > FREE_BYTES) amno_note_steps(machine, search->results.count - start);
    if (encoding == AMNO_ENCODED)
        search->result_count++;
    else
        search->results.count = start;
    tend_results(machine, search);
    return encoding;
}

// Of results, which have no points.
static size_t cells_to_decode(const amno_program *program, const netfmt_buffer *results) {
    size_t cells = 0;
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(results)); netfmt_remaining(&reader);) {
        const netfmt_token token = netfmt_get_token(&reader);
        if (token.kind != NETFMT_TOKEN_CONSTRUCTOR) continue;
        const uint32_t inputs = program->grammar->constructors.items[token.payload].inputs;
        cells += inputs + (inputs > 0 && token.payload != NETFMT_LCONS);
    }
    return cells;
}

// False if the list, and the arrays that sort it, cannot be paid for.
static bool make_room_for_list(amno_machine *machine, const amno_search_state *search) {
    size_t cells = AMNO_CELLS_FOR_A_BYTE * search->results.count + 2 * search->result_count;
    if (cells > FEW_CELLS) {
        cells = cells_to_decode(machine->program, &search->results) + 2 * search->result_count;
        const size_t bytes = (cells + 2 * search->result_count) * sizeof(amno_value);
        if (!amno_make_affordable(machine, bytes)) return false;
    }
    amno_reserve(machine, cells);
    return true;
}

static amno_value list_results(amno_machine *machine, const amno_search_state *search) {
    amno_note_steps(machine, search->results.count);
    amno_value *values = netfmt_reallocate(NULL, search->result_count, sizeof *values);
    amno_decoder decoder = {.reader = netfmt_reader_of(netfmt_bytes_of(&search->results)), .shares = true};
    for (size_t i = 0; i < search->result_count; i++) {
        decoder.compounds.count = 0;
        values[i] = amno_decode(machine, &decoder);
    }
    amno_value list = AMNO_NIL;
    for (size_t i = amno_sort(machine, values, search->result_count, search->kind == &amno_set_search); i-- > 0;)
        list = amno_new_list(&machine->top, values[i], list) | AMNO_KNOWN;
    amno_clear_decoder(&decoder);
    free(values);
    return list;
}

static void add(amno_machine *machine, amno_search_state *search, amno_value searched) {
    const amno_encoding encoding =
        add_result(machine, search, amno_goal_points(searched)[amno_goal_count(searched) - 1]);
    if (encoding == AMNO_TOO_LONG) {
        amno_refuse_result(machine, amno_goal_position(searched));
        machine->next = AMNO_PROCEED;
    }
    if (encoding == AMNO_HAS_UNBOUND_POINT) amno_leave_undecided(&search->undecided, amno_goal_position(searched));
}

static void finish(amno_machine *machine, const amno_search_state *search) {
    if (search->undecided != AMNO_ABSENT) {
        amno_finish_plainly(machine, search);
    } else if (make_room_for_list(machine, search)) {
        const amno_value results = list_results(machine, search), goal = amno_close_search(machine);
        amno_note_search(machine, goal, true, results);
        if (!amno_unify(machine, amno_goal_points(goal)[amno_goal_count(goal) - 1], results)) machine->next = AMNO_FAIL;
    } else {
        amno_refuse_result(machine, amno_goal_position(amno_first_goal_of(amno_frame_parent(machine->frame))));
    }
}

static void free_results(amno_machine *machine, const amno_search_state *search) {
    if (!search->results.items) return;
    amno_charge(machine, -(int64_t)search->charged);
    free(search->results.items);
}

static void put(amno_machine *machine, amno_search_state *search, netfmt_buffer *out) {
    if (search->kind == &amno_set_search && search->results.count &&
        is_mostly_repeats(machine->program, &search->results))
        sift_results(machine->program, search);
    netfmt_put_unsigned(out, search->result_count);
    netfmt_put_bytes(out, netfmt_bytes_of(&search->results));
}

static void merge(amno_machine *machine, amno_search_state *search, netfmt_reader *reader) {
    search->result_count += netfmt_get_below(reader, netfmt_remaining(reader));
    const netfmt_bytes results = netfmt_get_bytes(reader);
    netfmt_put(&search->results, results.data, results.length);
    amno_note_steps(machine, results.length);
    tend_results(machine, search);
}

const amno_search_kind amno_set_search = {amno_begin_plainly, add, finish, free_results, put, merge, NULL};
const amno_search_kind amno_bag_search = {amno_begin_plainly, add, finish, free_results, put, merge, NULL};
