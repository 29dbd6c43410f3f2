#include "amno/search/closure.h"

#include "amno/builtin/builtin.h"
#include "amno/codec/coder.h"
#include "amno/core/part.h"
#include "amno/search/inner.h"
#include "amno/search/visited_set.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"

#include <xxhash.h>

// Making rows ahead of need is cheap only while they are small, and the first few may be all that is wanted.
enum { BATCH_ROWS = 64, BATCH_BYTES = 1 << 12, ROWS_GIVEN_SINGLY = 8 };
// A small visited set is in the cache anyway, and a long row would cost more to decode twice than its lookup does.
enum { LOOKS_AHEAD_FROM = 256, LONGEST_ROW_AHEAD = 64 };

static const netfmt_relation *source_of(const amno_machine *machine, const amno_visited_set *visited) {
    return machine->program->relations[visited->operation].source;
}

// Captured variables are the same in every step, so they are in no row.
static uint32_t row_width(const netfmt_relation *relation) {
    return relation->inputs - relation->captured;
}

static amno_encoding encode_row(amno_machine *machine, const amno_value *values, uint32_t count, netfmt_buffer *out) {
    amno_encoder encoder = {.known_only = true};
    amno_encoding encoding = AMNO_ENCODED;
    for (uint32_t i = 0; i < count && encoding == AMNO_ENCODED; i++)
        encoding = amno_encode(machine, &encoder, values[i], out);
    return encoding;
}

// A row on the heap is its values nested to the right, so that a single one needs no cell.
static amno_value nest(amno_machine *machine, const amno_value *values, uint32_t count) {
    amno_value row = count ? values[count - 1] : AMNO_NIL;
    for (uint32_t i = count; i-- > 1;) row = amno_promise_if_known(amno_new_list(&machine->top, values[i - 1], row));
    return row;
}

// The second point of an AMNO_RESUME_VISITED_SET is the row of its outputs, nested after the values that it captures.
static amno_value outputs_after_captured(const netfmt_relation *relation, amno_value nested, amno_value *captured) {
    for (uint32_t i = 0; i < relation->captured; i++) {
        const amno_value cell = amno_resolve(nested);
        const bool is_sound = amno_is_list(cell); // a damaged checkpoint may hold anything
        if (captured) captured[i] = is_sound ? amno_resolve(amno_head(cell)) : AMNO_NIL;
        if (is_sound) nested = amno_tail(cell);
    }
    return nested;
}

static amno_value new_pair_goal(amno_machine *machine, uint32_t operation, amno_value like, amno_value first,
                                amno_value second) {
    const amno_value goal = amno_new_goal(&machine->top, operation, 2, amno_goal_position(like));
    amno_goal_points(goal)[0] = first;
    amno_goal_points(goal)[1] = second;
    return goal;
}

// Makes room to decode these rows, and returns where the goal is then.
static amno_value make_room_for(amno_machine *machine, const amno_visited_set *visited, size_t from, size_t to,
                                amno_value goal) {
    const size_t bytes = visited->row_ends.items[to - 1] - (from ? visited->row_ends.items[from - 1] : 0);
    machine->roots[AMNO_ROOT_GOAL] = goal;
    amno_reserve(machine, AMNO_CELLS_FOR_A_BYTE * bytes + (to - from) * 2 * (source_of(machine, visited)->outputs + 1));
    goal = machine->roots[AMNO_ROOT_GOAL];
    machine->roots[AMNO_ROOT_GOAL] = AMNO_NIL;
    return goal;
}

static void decode_row(amno_machine *machine, const amno_visited_set *visited, size_t row, amno_value *values) {
    amno_decoder decoder = {.reader = netfmt_reader_of(amno_row_of(visited, row))};
    const uint32_t width = row_width(source_of(machine, visited));
    for (uint32_t i = 0; i < width; i++) values[i] = amno_decode(machine, &decoder);
    amno_clear_decoder(&decoder);
}

// Those of the step from this row.
static void put_inputs(amno_machine *machine, const amno_visited_set *visited, size_t row, amno_value goal,
                       amno_value *inputs) {
    const netfmt_relation *relation = source_of(machine, visited);
    decode_row(machine, visited, row, inputs);
    (void)outputs_after_captured(relation, amno_goal_points(goal)[1], inputs + row_width(relation));
}

static void give_rows(amno_machine *machine, amno_visited_set *visited, amno_value goal) {
    const netfmt_relation *relation = source_of(machine, visited);
    const size_t from = visited->given;
    visited->given = visited->row_ends.count - from > BATCH_ROWS ? from + BATCH_ROWS : visited->row_ends.count;
    goal = make_room_for(machine, visited, from, visited->given, goal);
    const bool is_last =
        visited->finished && visited->given == visited->row_ends.count && visited->undecided == AMNO_ABSENT;
    if (!is_last) {
        const amno_value more = amno_frame_of_goal(machine, goal);
        amno_push_choice(machine, machine->top, more);
    }
    NETFMT_RESERVE(machine->scratch.columns, relation->inputs + 1);
    amno_value rows = AMNO_NIL, *values = machine->scratch.columns.items;
    for (size_t row = visited->given; row-- > from;) {
        decode_row(machine, visited, row, values);
        if (relation->kind == NETFMT_DISTANCE)
            values[row_width(relation)] = amno_small((int64_t)amno_steps_to(visited, row));
        const amno_value nested = nest(machine, values, relation->outputs);
        rows = amno_new_list(&machine->top, nested, rows) | AMNO_KNOWN;
    }
    if (is_last) amno_free_visited_set(machine, visited);
    const amno_value outputs = outputs_after_captured(relation, amno_goal_points(goal)[1], NULL);
    machine->frame = amno_frame_of_goal(machine, new_pair_goal(machine, AMNO_EACH, goal, rows, outputs));
}

static bool has_kept_waiting(const amno_machine *machine, const amno_visited_set *visited) {
    return visited->given < visited->row_ends.count && !visited->is_part &&
           machine->statistics.substitutions - visited->quiet_since > visited->patience;
}

static bool has_batch(const amno_visited_set *visited) {
    const size_t waiting = visited->row_ends.count - visited->given;
    return waiting && !visited->is_part &&
           (waiting >= BATCH_ROWS || visited->finished || visited->is_attended || visited->given <= ROWS_GIVEN_SINGLY ||
            visited->bytes.count - visited->row_ends.items[visited->given - 1] > BATCH_BYTES);
}

// Returns where the goal is then.
static amno_value look_ahead(amno_machine *machine, amno_visited_set *visited, amno_value goal) {
    const size_t row = visited->expanded + AMNO_STEPS_AHEAD;
    if (row % LOOKS_AHEAD_FROM == 0 && !visited->lookahead.columns)
        visited->lookahead =
            amno_lookahead_for(machine->program, AMNO_FIRST_RELATION + source_of(machine, visited)->searched);
    if (!visited->lookahead.columns || row >= visited->row_ends.count ||
        amno_row_of(visited, row).length > LONGEST_ROW_AHEAD)
        return goal;
    goal = make_room_for(machine, visited, row, row + 1, goal);
    NETFMT_RESERVE(machine->scratch.columns, source_of(machine, visited)->inputs);
    put_inputs(machine, visited, row, goal, machine->scratch.columns.items);
    amno_look_ahead(machine->program, &visited->lookahead, machine->scratch.columns.items);
    return goal;
}

static void resume(amno_machine *machine, amno_value goal) {
    amno_visited_set *visited = amno_visited_set_in(amno_box_of(amno_goal_points(goal)[0]));
    if (visited->given == visited->row_ends.count) visited->quiet_since = machine->statistics.substitutions;
    if (visited->is_part && visited->expanded >= visited->tier_ends.items[0]) visited->is_attended = true;
    if (has_batch(visited) || has_kept_waiting(machine, visited)) {
        give_rows(machine, visited, goal);
    } else if (visited->finished) {
        const amno_value undecided = visited->undecided;
        amno_free_visited_set(machine, visited);
        if (undecided == AMNO_ABSENT)
            machine->next = AMNO_FAIL;
        else
            amno_pass_on_undecided(machine, undecided);
    } else if (visited->is_attended) {
        machine->frame = amno_frame_of_goal(machine, goal);
    } else {
        goal = look_ahead(machine, visited, goal);
        goal = make_room_for(machine, visited, visited->expanded, visited->expanded + 1, goal);
        const amno_value searched = amno_new_searched_goal(machine, visited->operation, amno_goal_position(goal));
        put_inputs(machine, visited, visited->expanded, goal, amno_goal_points(searched));
        machine->searches.open_visited_sets++;
        amno_open_search(machine, goal, searched,
                         (amno_search_state){.kind = &amno_closure_search, .visited = visited});
    }
}

static void begin(amno_machine *machine, const amno_search_kind *kind, amno_value goal) {
    (void)kind;
    if (amno_goal_operation(goal) == AMNO_RESUME_VISITED_SET) {
        resume(machine, goal);
        return;
    }
    const amno_value box = amno_new_visited_set(machine, amno_goal_operation(goal));
    amno_visited_set *visited = amno_visited_set_in(amno_box_of(box));
    const netfmt_relation *relation = source_of(machine, visited);
    const uint32_t width = row_width(relation);
    const amno_value *outputs = amno_goal_points(goal) + relation->inputs;
    if (encode_row(machine, amno_goal_points(goal), width, &visited->bytes) != AMNO_ENCODED) {
        amno_refuse_result(machine, amno_goal_position(goal));
        machine->frame = amno_frame_of_goal(machine, goal);
        return;
    }
    amno_offer_row(visited);
    amno_add_rows(machine, visited);
    NETFMT_PUSH(visited->tier_ends, 1);
    visited->seeks_row = encode_row(machine, outputs, width, &visited->sought) == AMNO_ENCODED;
    if (relation->kind == NETFMT_DISTANCE) {
        const amno_value steps = amno_resolve(outputs[width]);
        if (amno_is_small(steps))
            visited->most_steps = amno_number(steps) > 0 ? (uint64_t)amno_number(steps) : 0;
        else if (!amno_is_point(steps) && !(amno_is_box(steps) && amno_box_of(steps)->kind == AMNO_POSITIVE))
            visited->most_steps = 0;
    }
    visited->finished = visited->most_steps == 0;
    amno_value row = nest(machine, outputs, relation->outputs);
    for (uint32_t i = relation->inputs; i-- > width;)
        row = amno_new_list(&machine->top, amno_goal_points(goal)[i], row);
    resume(machine, new_pair_goal(machine, AMNO_RESUME_VISITED_SET, goal, box, row));
}

static void add_rows(amno_machine *machine, amno_visited_set *visited) {
    amno_add_rows(machine, visited);
    if (visited->seeks_row) visited->given = visited->row_ends.count;
}

uint32_t amno_part_of_visited_row(uint32_t part_count, netfmt_bytes row) {
    return amno_part_for(part_count, XXH3_64bits_withSeed(row.data, row.length, 1));
}

// Even the part's own rows go by a batch, so that all that it gains in a round take as many steps.
static void route_row(amno_part *part, amno_visited_set *visited) {
    const size_t start = visited->row_ends.items[visited->row_ends.count - 1];
    const netfmt_bytes row = {visited->bytes.items + start, visited->bytes.count - start};
    netfmt_put_bytes(&part->outboxes[amno_part_of_visited_row(part->layout.part_count, row)], row);
    part->bytes_out += row.length + 1;
    amno_drop_row(visited);
}

static void add(amno_machine *machine, amno_search_state *search, amno_value searched) {
    amno_visited_set *visited = search->visited;
    const netfmt_relation *relation = source_of(machine, visited);
    const amno_encoding encoding =
        encode_row(machine, amno_goal_points(searched) + relation->inputs, row_width(relation), &visited->bytes);
    if (encoding != AMNO_ENCODED) amno_drop_row(visited);
    if (encoding == AMNO_HAS_UNBOUND_POINT) amno_leave_undecided(&search->undecided, amno_goal_position(searched));
    if (encoding == AMNO_TOO_LONG) {
        amno_refuse_result(machine, amno_goal_position(searched));
        machine->next = AMNO_PROCEED;
    }
    if (encoding != AMNO_ENCODED) return;
    if (visited->is_part && machine->part) {
        route_row(machine->part, visited);
        return;
    }
    const netfmt_bytes row = amno_offer_row(visited);
    const bool is_sought = visited->seeks_row && netfmt_compare_bytes(row, netfmt_bytes_of(&visited->sought)) == 0;
    if (is_sought || visited->offers.count == AMNO_MOST_OFFERS ||
        visited->bytes.count - visited->row_ends.items[visited->row_ends.count - 1] > BATCH_BYTES)
        add_rows(machine, visited);
    if (!is_sought) return;
    visited->given--;
    visited->finished = true;
    visited->undecided = AMNO_ABSENT;
    amno_cut_search(machine, machine->searches.stack.count - 1);
}

static void finish_step(amno_machine *machine, const amno_search_state *search) {
    const amno_value goal = amno_close_search(machine);
    amno_visited_set *visited = search->visited;
    if (search->undecided != AMNO_ABSENT) amno_leave_undecided(&visited->undecided, search->undecided);
    if (visited->is_part) {
        visited->expanded++;
        resume(machine, goal);
        return;
    }
    add_rows(machine, visited);
    visited->is_attended = visited->will_partition && source_of(machine, visited)->kind == NETFMT_CLOSURE;
    if (++visited->expanded == visited->tier_ends.items[visited->tier_ends.count - 1]) {
        visited->is_attended = visited->will_partition;
        // After an undecided step, a later tier might hold rows that are really nearer.
        const bool unsure = visited->undecided != AMNO_ABSENT && source_of(machine, visited)->kind == NETFMT_DISTANCE;
        visited->finished = unsure || visited->tier_ends.count >= visited->most_steps;
        NETFMT_PUSH(visited->tier_ends, visited->row_ends.count);
    }
    visited->finished |= visited->expanded == visited->row_ends.count;
    resume(machine, goal);
}

// The visited set outlives the step.
static void free_step(amno_machine *machine, const amno_search_state *search) {
    (void)search;
    machine->searches.open_visited_sets--;
}

const amno_search_kind amno_closure_search = {.begin = begin, .add = add, .finish = finish_step, .free = free_step};

uint32_t amno_resume_step(amno_machine *machine, amno_value goal, amno_search_state *search) {
    search->visited = amno_visited_set_in(amno_box_of(amno_goal_points(goal)[0]));
    machine->searches.open_visited_sets++;
    return search->visited->operation;
}

void amno_settle_visited_sets(amno_machine *machine) {
    for (size_t depth = 0; machine->searches.open_visited_sets && depth < machine->searches.stack.count; depth++) {
        amno_visited_set *visited = machine->searches.stack.items[depth].visited;
        if (visited && !visited->is_part) add_rows(machine, visited);
    }
}

// The step starts again afterwards, with twice the patience, so the work that is repeated stays in proportion.
void amno_interrupt_visited_sets(amno_machine *machine) {
    amno_settle_visited_sets(machine);
    for (size_t depth = 0; depth < machine->searches.stack.count; depth++) {
        amno_visited_set *visited = machine->searches.stack.items[depth].visited;
        if (!visited || !has_kept_waiting(machine, visited)) continue;
        visited->patience = 2 * (machine->statistics.substitutions - visited->quiet_since);
        visited->quiet_since = machine->statistics.substitutions - visited->patience - 1;
        amno_cut_search(machine, depth);
        return;
    }
}
