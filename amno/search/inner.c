#include "amno/search/inner.h"

#include "amno/builtin/builtin.h"
#include "amno/codec/coder.h"
#include "amno/errors/type_error.h"
#include "amno/operations/find_net.h"
#include "amno/operations/normalize.h"
#include "amno/run/stepper.h"
#include "amno/search/answer.h"
#include "amno/search/closure.h"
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

amno_value amno_new_searched_goal(amno_machine *machine, uint32_t operation, amno_value position) {
    const uint32_t searched = AMNO_FIRST_RELATION + machine->program->relations[operation].source->searched;
    const amno_relation *relation = &machine->program->relations[searched];
    const amno_value goal = amno_new_goal(&machine->top, searched, relation->count, position);
    for (amno_value *cell = amno_goal_points(goal); cell < machine->top; cell++) *cell = amno_tagged(cell, AMNO_POINT);
    return goal;
}

void amno_open_search(amno_machine *machine, amno_value goal, amno_value searched, amno_search_state state) {
    const amno_value again = amno_frame_of_goal(machine, goal);
    const amno_value barrier = amno_new_frame(&machine->top, &amno_inner_end_code, again);
    amno_push_choice(machine, machine->top, barrier);
    state.barrier = amno_choice_count(machine);
    state.undecided = AMNO_ABSENT;
    machine->open_visited_sets += state.visited != NULL;
    NETFMT_PUSH(machine->searches, state);
    machine->frame = amno_new_frame(&machine->top, &amno_inner_answer_code, again);
    amno_frame_slots(machine->frame)[0] = searched;
    amno_frame_slots(machine->frame)[1] = amno_newest_blocked(machine);
    // Searches nest without the C stack only if one does not begin the next.
    if (amno_relation_of(machine, searched)->kind == AMNO_INNER)
        machine->frame = amno_frame_of_goal(machine, searched);
    else
        amno_begin(machine, searched);
}

void amno_begin_inner_search(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    if (relation->kind == AMNO_BEGUN) {
        amno_resume_visited_set(machine, goal);
    } else if (relation->source->kind == NETFMT_CLOSURE || relation->source->kind == NETFMT_DISTANCE) {
        amno_begin_visited_set(machine, goal);
    } else {
        const amno_value searched =
            amno_new_searched_goal(machine, amno_goal_operation(goal), amno_goal_position(goal));
        memcpy(amno_goal_points(searched), amno_goal_points(goal), relation->inputs * sizeof(amno_value));
        amno_open_search(machine, goal, searched, (amno_search_state){.kind = relation->source->kind});
    }
}

void amno_abandon_searches(amno_machine *machine, size_t kept) {
    while (machine->searches.count > kept) {
        const amno_search_state *search = &machine->searches.items[--machine->searches.count];
        machine->open_visited_sets -= search->visited != NULL;
        if (!search->results.items) continue;
        amno_charge(machine, -(int64_t)search->charged);
        free(search->results.items);
    }
}

void amno_cut_search(amno_machine *machine, size_t depth) {
    amno_choice *barrier = machine->choices + machine->searches.items[depth].barrier;
    if (machine->heap.boxes.count) amno_free_visited_sets_above(machine, barrier);
    machine->choice = barrier;
    amno_abandon_searches(machine, depth);
    amno_backtrack(machine);
    machine->frame = amno_frame_parent(machine->frame);
    machine->next = AMNO_PROCEED;
}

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
            search->result_count--;
            continue;
        }
        memmove(bytes + kept, result.data, result.length);
        *start = kept + 1;
        kept += result.length;
    }
    amno_hash_clear(&starts);
    search->results.count = kept;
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
    if (search->kind == NETFMT_SET && search->results.count > FIRST_SIFT_BYTES + SIFT_GROWTH * search->sifted) {
        if (is_mostly_repeats(machine->program, &search->results)) sift_results(machine->program, search);
        search->sifted = search->results.count;
    }
    if (search->charged != search->results.capacity) {
        amno_charge(machine, (int64_t)(search->results.capacity - search->charged));
        search->charged = search->results.capacity;
    }
    return encoding;
}

void amno_take_inner_answer(amno_machine *machine) {
    const size_t depth = machine->searches.count - 1;
    amno_search_state *search = &machine->searches.items[depth];
    const amno_value searched = amno_frame_slots(machine->frame)[0], blocked = amno_newest_blocked(machine);
    machine->next = AMNO_FAIL;
    if (blocked != amno_frame_slots(machine->frame)[1]) {
        amno_leave_undecided(&search->undecided, amno_goal_position(amno_waiter_goal(blocked)));
    } else if (search->visited) {
        amno_take_visited_set_step(machine, search, searched);
    } else if (search->kind == NETFMT_NOT) {
        amno_cut_search(machine, depth);
        machine->next = AMNO_FAIL;
    } else {
        const amno_value output = amno_goal_points(searched)[amno_goal_count(searched) - 1];
        const amno_encoding encoding = add_result(machine, search, output);
        if (encoding == AMNO_TOO_LONG) amno_refuse_result(machine, amno_goal_position(searched));
        if (encoding != AMNO_ENCODED) amno_leave_undecided(&search->undecided, amno_goal_position(searched));
    }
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
    amno_sort(machine, values, search->result_count);
    amno_value list = AMNO_NIL;
    for (size_t i = search->result_count; i-- > 0;)
        if (search->kind == NETFMT_BAG || i == 0 || amno_order(machine, values[i - 1], values[i]) != 0)
            list = amno_new_list(&machine->top, values[i], list) | AMNO_KNOWN;
    amno_clear_decoder(&decoder);
    free(values);
    return list;
}

void amno_pass_on_undecided(amno_machine *machine, amno_value cause) {
    if (amno_is_type_error(cause))
        amno_raise_again(machine, cause);
    else
        amno_report_undecided(machine, cause);
}

void amno_end_inner_search(amno_machine *machine) {
    const size_t depth = machine->searches.count - 1;
    const amno_search_state search = machine->searches.items[depth];
    const bool collects = search.undecided == AMNO_ABSENT && (search.kind == NETFMT_SET || search.kind == NETFMT_BAG);
    if (collects && !make_room_for_list(machine, &search)) {
        const amno_value owner = amno_head(amno_frame_slots(amno_frame_parent(machine->frame))[0]);
        amno_abandon_searches(machine, depth);
        machine->frame = amno_frame_parent(machine->frame);
        amno_refuse_result(machine, amno_goal_position(owner));
        return;
    }
    const amno_value results = collects ? list_results(machine, &search) : AMNO_ABSENT;
    amno_abandon_searches(machine, depth);
    const amno_value again = amno_frame_parent(machine->frame), goal = amno_head(amno_frame_slots(again)[0]);
    machine->frame = amno_frame_parent(again);
    if (search.visited) {
        amno_end_visited_set_step(machine, &search, goal);
    } else if (search.undecided != AMNO_ABSENT) {
        amno_pass_on_undecided(machine, search.undecided);
    } else if (collects && !amno_unify(machine, amno_goal_points(goal)[amno_goal_count(goal) - 1], results)) {
        machine->next = AMNO_FAIL;
    }
}
