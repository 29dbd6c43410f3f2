// Reading a bundle. Its groups become the stepper's agendas, and each element then finds its own compiled direction.
#include "amno/codec/cycle.h"
#include "amno/codec/frame_template.h"
#include "amno/codec/term_block.h"
#include "amno/memo/keep.h"
#include "amno/operations/normalize.h"
#include "amno/search/inner.h"
#include "amno/search/visited_set.h"
#include "amno/share/fork.h"
#include "amno/share/unpacker.h"
#include "amno/term/heap.h"
#include "netfmt/token.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_GROUPS = 128 };   // enough for most bundles
enum { MOST_OWN_POINTS = 16 }; // of an element that waits for them, which bounds the cells that a byte can take
enum { RELEASED_AT_ONCE = 1 << 18 };

void amno_release_read_bytes(void *context) {
    amno_unpacker *unpack = context;
    if (!unpack->released || unpack->decoder.reader.at - unpack->released < RELEASED_AT_ONCE) return;
    const uintptr_t page = (uintptr_t)getpagesize();
    const uintptr_t from = ((uintptr_t)unpack->released + page - 1) & -page;
    const uintptr_t to = (uintptr_t)unpack->decoder.reader.at & -page;
    if (from < to) madvise(amno_address(from, 0), to - from, MADV_DONTNEED);
    unpack->released = amno_address(to, 0);
}

static inline void add_group(amno_unpacker *unpack, amno_value frame) {
    if (unpack->is_large)
        unpack->current = frame;
    else
        NETFMT_PUSH(unpack->groups, frame);
}

static uint32_t get_below(amno_unpacker *unpack, uint64_t bound) {
    return (uint32_t)netfmt_get_below(&unpack->decoder.reader, bound);
}

// Each takes a byte at least, so a false count cannot overrun the heap.
static bool has_bytes_for(amno_unpacker *unpack, uint32_t values) {
    if (values > netfmt_remaining(&unpack->decoder.reader)) netfmt_reader_fail(&unpack->decoder.reader);
    return !unpack->decoder.reader.failed;
}

amno_value amno_unpack_goal(amno_unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    const amno_element_head head = amno_get_element_head(machine->program, &unpack->decoder.reader);
    const uint32_t operation = head.operation;
    const amno_relation *relation = &machine->program->relations[operation];
    if (!has_bytes_for(unpack, relation->count)) return AMNO_NIL;

    const amno_value goal = amno_new_goal(&machine->top, operation, relation->count, head.position);
    amno_value *points = amno_goal_points(goal);
    amno_cells(goal)[AMNO_GOAL_SPAN] = head.span;
    if (operation == AMNO_RESUME_VISITED_SET)
        points[0] = amno_get_visited_set(machine, &unpack->decoder.reader, amno_release_read_bytes, unpack);
    for (uint32_t i = operation == AMNO_RESUME_VISITED_SET; i < relation->count; i++)
        points[i] = amno_decode(machine, &unpack->decoder);
    return goal;
}

static amno_value get_any_group(amno_unpacker *unpack) {
    const uint32_t number = get_below(unpack, unpack->groups.count + 1);
    if (number) return unpack->groups.items[number - 1];
    if (!unpack->current) netfmt_reader_fail(&unpack->decoder.reader);
    return unpack->current;
}

// Only a choice may hold a scan or a barrier.
amno_value amno_unpack_parent(amno_unpacker *unpack) {
    const amno_value frame = get_any_group(unpack);
    if (frame && (amno_kind_of_frame(frame) == AMNO_FRAME_SCAN || amno_is_barrier(frame)))
        netfmt_reader_fail(&unpack->decoder.reader);
    return frame;
}

uint32_t amno_received_by(amno_value frame) {
    if (frame && amno_kind_of_frame(frame) == AMNO_FRAME_KEEP)
        return (uint32_t)amno_number(amno_frame_slots(frame)[AMNO_KEEP_RESULTS]);
    const amno_site *site = frame ? amno_frame_code(frame)->site : NULL;
    return site ? site->map->received_count : 0;
}

static amno_value expect_to_receive(amno_unpacker *unpack, amno_value frame, uint32_t count) {
    if (amno_received_by(frame) != count) netfmt_reader_fail(&unpack->decoder.reader);
    return frame;
}

// One that is given no values.
static amno_value get_next_frame(amno_unpacker *unpack) {
    return expect_to_receive(unpack, amno_unpack_parent(unpack), 0);
}

static amno_value get_record(amno_unpacker *unpack, uint32_t count) {
    if (!has_bytes_for(unpack, count)) return AMNO_NIL;
    const amno_value record = amno_new_record(&unpack->machine->top, count);
    for (uint32_t i = 0; i < count; i++) amno_children(record)[i] = amno_decode(unpack->machine, &unpack->decoder);
    return record;
}

static void add_frame(amno_unpacker *unpack, const amno_instruction *code, amno_value parent, amno_value record) {
    const amno_value frame = amno_new_frame(&unpack->machine->top, code, parent);
    amno_frame_slots(frame)[0] = record;
    add_group(unpack, frame);
}

static void get_query(amno_unpacker *unpack) {
    const amno_program *program = unpack->machine->program;
    if (unpack->joined || unpack->machine->fork_task.is_on) netfmt_reader_fail(&unpack->decoder.reader);
    add_frame(unpack, &amno_descriptors[AMNO_FRAME_ANSWER], 0,
              get_record(unpack, program->relations[amno_query_operation(program)].count));
}

static amno_value get_outputs(amno_unpacker *unpack) {
    const uint32_t count = get_below(unpack, NETFMT_ARITY_LIMIT + 1);
    const amno_relation *relation = unpack->joined ? amno_relation_of(unpack->machine, unpack->joined) : NULL;
    if (relation ? count != relation->count - relation->inputs : !unpack->machine->fork_task.is_on)
        netfmt_reader_fail(&unpack->decoder.reader);
    return get_record(unpack, count);
}

static void get_fork(amno_unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    const amno_value outputs = get_outputs(unpack);
    if (unpack->decoder.reader.failed) return;
    if (!unpack->joined) {
        add_frame(unpack, &amno_descriptors[AMNO_FRAME_FORK_END], 0, outputs);
        return;
    }
    const amno_value *points = amno_goal_points(unpack->joined) + amno_relation_of(machine, unpack->joined)->inputs;
    amno_value goals = AMNO_NIL;
    for (uint32_t i = 0; i < amno_child_count(outputs); i++) {
        const amno_value equality = amno_new_goal(&machine->top, AMNO_EQUALITY, 2, 0);
        amno_goal_points(equality)[0] = points[i];
        amno_goal_points(equality)[1] = amno_children(outputs)[i];
        goals = amno_new_list(&machine->top, equality, goals);
    }
    add_group(unpack, amno_new_agenda(&machine->top, machine->frame, goals, AMNO_NOT_NORMALIZED));
}

static void get_fork_message(amno_unpacker *unpack) {
    const uint64_t place = netfmt_get_unsigned(&unpack->decoder.reader);
    const netfmt_bytes fork_message = netfmt_get_bytes(&unpack->decoder.reader);
    for (; unpack->unforked != AMNO_NIL && unpack->place < place; unpack->place++)
        unpack->unforked = amno_tail(unpack->unforked);
    if (unpack->unforked == AMNO_NIL || unpack->place != place) {
        netfmt_reader_fail(&unpack->decoder.reader);
        return;
    }
    amno_keep_fork_message(unpack->machine, amno_note_fork(unpack->machine, amno_head(unpack->unforked)), fork_message);
}

static amno_value get_shared_goals(amno_unpacker *unpack) {
    uint64_t place = netfmt_get_unsigned(&unpack->decoder.reader);
    amno_value goals = place ? unpack->long_goals : AMNO_NIL;
    for (; place > 1 && goals != AMNO_NIL; place--) goals = amno_tail(goals);
    if (place && goals == AMNO_NIL) netfmt_reader_fail(&unpack->decoder.reader);
    return goals;
}

static void get_group(amno_unpacker *unpack, bool is_long) {
    amno_machine *machine = unpack->machine;
    const amno_value parent = get_next_frame(unpack);
    amno_value goals = AMNO_NIL, *tail = &goals;
    for (uint32_t count = get_below(unpack, UINT32_MAX); count && !unpack->decoder.reader.failed; count--) {
        const amno_value goal = amno_unpack_goal(unpack);
        *tail = amno_new_list(&machine->top, goal, AMNO_NIL);
        tail = amno_cells(*tail) + 1;
    }
    if (is_long) {
        *tail = get_shared_goals(unpack);
        unpack->long_goals = goals;
    }
    unpack->unforked = goals;
    unpack->place = 0;
    add_group(unpack, amno_new_agenda(&machine->top, parent, goals, AMNO_NOT_NORMALIZED));
}

static void get_template(amno_unpacker *unpack) {
    const amno_instruction *code = amno_template_code(unpack->machine, netfmt_get_bytes(&unpack->decoder.reader));
    if (code)
        NETFMT_PUSH(unpack->templates, code);
    else
        netfmt_reader_fail(&unpack->decoder.reader);
}

static void get_frame(amno_unpacker *unpack) {
    const amno_value parent = amno_unpack_parent(unpack);
    const uint32_t frame_template = get_below(unpack, unpack->templates.count);
    if (unpack->decoder.reader.failed) return;
    const amno_instruction *code = unpack->templates.items[frame_template];
    expect_to_receive(unpack, parent, code->site->map->head_count);
    if (!has_bytes_for(unpack, code->count)) return;
    const amno_value frame = amno_new_frame(&unpack->machine->top, code, parent);
    for (uint32_t i = 0; i < code->count; i++)
        amno_frame_slots(frame)[i] = amno_decode(unpack->machine, &unpack->decoder);
    add_group(unpack, frame);
}

static void get_yield(amno_unpacker *unpack) {
    const amno_value parent = amno_unpack_parent(unpack);
    if (amno_received_by(parent))
        add_frame(unpack, &amno_descriptors[AMNO_FRAME_YIELD], parent, get_record(unpack, amno_received_by(parent)));
    else
        netfmt_reader_fail(&unpack->decoder.reader);
}

// A waiter may have moved the point to a cell of its own. One that is still waiting has no need to wake.
static void bind(amno_unpacker *unpack, amno_value point, amno_value value) {
    point = amno_resolve(point);
    if (!amno_is_point(point) || value == point)
        netfmt_reader_fail(&unpack->decoder.reader);
    else
        amno_store(unpack->machine, amno_cell_of(point), value);
}

static bool may_close_cycle(amno_value value) {
    return amno_is_compound(value) && !amno_is_surely_known(value);
}

static void get_binding(amno_unpacker *unpack) {
    const uint32_t number = get_below(unpack, unpack->decoder.points.count);
    const amno_value value = amno_resolve(amno_decode(unpack->machine, &unpack->decoder));
    if (unpack->decoder.reader.failed) return;
    if (may_close_cycle(value)) NETFMT_PUSH(unpack->bound, value);
    bind(unpack, unpack->decoder.points.items[number], value);
}

static void get_cell_binding(amno_unpacker *unpack) {
    const netfmt_token token = netfmt_get_token(&unpack->decoder.reader);
    const amno_value point = amno_get_reference(&unpack->decoder, token.payload);
    const amno_value value = amno_resolve(amno_decode(unpack->machine, &unpack->decoder));
    if (token.kind != NETFMT_TOKEN_CELL) netfmt_reader_fail(&unpack->decoder.reader);
    unpack->has_bound_cells |= may_close_cycle(value);
    if (!unpack->decoder.reader.failed) bind(unpack, point, value);
}

static void get_waiter(amno_unpacker *unpack) {
    const amno_value goal = amno_unpack_goal(unpack);
    const uint32_t count = get_below(unpack, 3);
    amno_value terms[2];
    for (uint32_t i = 0; i < count; i++) terms[i] = amno_decode(unpack->machine, &unpack->decoder);
    if (unpack->decoder.reader.failed) return;
    const bool is_edge = amno_goal_operation(goal) == AMNO_DIFFERENCE;
    if ((amno_relation_of(unpack->machine, goal)->kind == AMNO_BEGUN && amno_goal_operation(goal) != AMNO_EACH) ||
        (count ? count != (is_edge ? 2 : 1) : amno_goal_count(goal) > MOST_OWN_POINTS)) {
        netfmt_reader_fail(&unpack->decoder.reader);
        return;
    }
    const amno_value waiter = amno_restore_waiter(unpack->machine, goal, terms, count);
    NETFMT_PUSH(unpack->waiters, waiter);
}

static void get_retirement(amno_unpacker *unpack, bool wakes) {
    const uint64_t since = netfmt_get_below(&unpack->decoder.reader, unpack->waiters.count);
    if (unpack->decoder.reader.failed) return;
    const amno_value waiter = unpack->waiters.items[unpack->waiters.count - 1 - since], goal = amno_waiter_goal(waiter);
    if (goal == AMNO_NIL) return; // two of its points have woken it
    if (wakes) unpack->woken = amno_new_list(&unpack->machine->top, goal, unpack->woken);
    amno_retire_waiter(unpack->machine, waiter);
}

static void get_net(amno_unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    amno_value frame = expect_to_receive(unpack, get_any_group(unpack), 0);
    if (unpack->owes_search) netfmt_reader_fail(&unpack->decoder.reader);
    unpack->owes_search = frame && amno_is_barrier(frame);
    if (unpack->owes_search && (unpack->joined || unpack->woken != AMNO_NIL))
        netfmt_reader_fail(&unpack->decoder.reader);
    if (unpack->woken != AMNO_NIL) frame = amno_new_agenda(&machine->top, frame, unpack->woken, AMNO_NOT_NORMALIZED);
    unpack->woken = AMNO_NIL;
    amno_push_choice(machine, machine->top, frame);
}

static void get_retreat(amno_unpacker *unpack) {
    uint64_t count = netfmt_get_unsigned(&unpack->decoder.reader);
    for (; count && unpack->current; count--) unpack->current = amno_frame_parent(unpack->current);
    if (count) netfmt_reader_fail(&unpack->decoder.reader);
}

void amno_unpack_record(amno_unpacker *unpack, amno_record record) {
    switch (record) {
    case AMNO_RECORD_QUERY: get_query(unpack); break;
    case AMNO_RECORD_GROUP:
    case AMNO_RECORD_LONG_GROUP: get_group(unpack, record == AMNO_RECORD_LONG_GROUP); break;
    case AMNO_RECORD_BIND: get_binding(unpack); break;
    case AMNO_RECORD_NET: get_net(unpack); break;
    case AMNO_RECORD_FORK: get_fork(unpack); break;
    case AMNO_RECORD_FORK_MESSAGE: get_fork_message(unpack); break;
    case AMNO_RECORD_TEMPLATE: get_template(unpack); break;
    case AMNO_RECORD_FRAME: get_frame(unpack); break;
    case AMNO_RECORD_YIELD: get_yield(unpack); break;
    case AMNO_RECORD_WAIT: get_waiter(unpack); break;
    case AMNO_RECORD_RETIRE:
    case AMNO_RECORD_WAKE: get_retirement(unpack, record == AMNO_RECORD_WAKE); break;
    case AMNO_RECORD_BIND_CELL: get_cell_binding(unpack); break;
    case AMNO_RECORD_BACK: get_retreat(unpack); break;
    case AMNO_RECORD_FORGET: unpack->decoder.points.count = unpack->decoder.compounds.count = 0; break;
    case AMNO_RECORD_SCAN: add_group(unpack, amno_unpack_scan(unpack)); break;
    case AMNO_RECORD_KEEP: add_group(unpack, amno_unpack_keep(unpack)); break;
    case AMNO_RECORD_GENERATOR: add_group(unpack, amno_unpack_generator(unpack)); break;
    case AMNO_RECORD_MEMO: amno_unpack_memo(unpack); break;
    case AMNO_RECORD_ROOT:
    case AMNO_RECORD_INNER_END:
    case AMNO_RECORD_INNER_ANSWER: add_group(unpack, amno_unpack_search_frame(unpack, record)); break;
    case AMNO_RECORD_SEARCH: amno_unpack_search(unpack); break;
    case AMNO_RECORD_CONSUMER: // only inside that
    case AMNO_RECORD_BLOCK:    // only ever the first
    case AMNO_RECORD_COUNT: netfmt_reader_fail(&unpack->decoder.reader);
    }
}

typedef struct {
    bool is_large;
    uint64_t cells, changes, bytes; // about what it takes of the heap, of the trail, and beside them
} claim;

// Just after the summary. Reads on to the block, if there is one.
static claim get_claim(netfmt_reader *reader) {
    if (netfmt_remaining(reader) == 0 || *reader->at != AMNO_RECORD_BLOCK) return (claim){0};
    reader->at++;
    const uint64_t too_many = UINT64_C(1) << 48, cells = netfmt_get_below(reader, too_many);
    const uint64_t changes = netfmt_get_below(reader, too_many);
    return (claim){true, cells, changes, netfmt_get_below(reader, too_many)};
}

uint64_t amno_bytes_to_unpack(netfmt_bytes bundle) {
    netfmt_reader reader = netfmt_reader_of(bundle);
    const uint64_t nets = amno_read_summary(&reader).nets;
    const claim needs = get_claim(&reader);
    if (!needs.is_large) return 0;
    return needs.cells * sizeof(amno_value) + needs.changes * sizeof(amno_undo) + nets * sizeof(amno_choice) +
           needs.bytes;
}

// Once, since a check of each binding could walk the same terms again and again.
static bool has_cycle(const amno_unpacker *unpack) {
    const amno_decoder *decoder = &unpack->decoder;
    return amno_has_cycle(&unpack->bound) ||
           (unpack->has_bound_cells &&
            amno_has_cycle_among(decoder->cells, decoder->cell_count, unpack->machine->top, false));
}

amno_unpacker amno_new_unpacker(amno_machine *machine, netfmt_bytes bundle, amno_value joined) {
    return (amno_unpacker){.machine = machine,
                           .decoder = {.reader = netfmt_reader_of(bundle), .shares = true},
                           .joined = joined,
                           .unforked = AMNO_NIL,
                           .woken = AMNO_NIL,
                           .long_goals = AMNO_NIL};
}

void amno_free_unpacker(amno_unpacker *unpack) {
    amno_clear_decoder(&unpack->decoder);
    free(unpack->waiters.items);
    free(unpack->groups.items);
    free((void *)unpack->templates.items);
    free(unpack->bound.items);
}

static void get_nets(amno_machine *machine, netfmt_bytes bundle, amno_value joined, bool consumes) {
    amno_unpacker unpack = amno_new_unpacker(machine, bundle, joined);
    netfmt_reader *reader = &unpack.decoder.reader;
    const amno_bundle_summary summary = amno_read_summary(reader);
    const size_t before = amno_choice_count(machine);
    if (!joined) machine->pool.turns = summary.turns;
    machine->walk_credit += (int64_t)bundle.length;
    NETFMT_RESERVE(unpack.groups, FIRST_GROUPS);
    unpack.is_large = !joined && get_claim(reader).is_large;
    if (unpack.is_large && consumes) unpack.released = bundle.data;
    if (unpack.is_large) amno_get_block(machine, &unpack.decoder, amno_release_read_bytes, &unpack);
    while (netfmt_remaining(reader)) {
        amno_unpack_record(&unpack, get_below(&unpack, AMNO_RECORD_COUNT));
        if (unpack.released) amno_release_read_bytes(&unpack);
    }
    if (!reader->failed && (has_cycle(&unpack) || unpack.owes_search ||
                            (unpack.has_memo && unpack.generators < machine->searches.evaluation->generators.count)))
        netfmt_reader_fail(reader);
    amno_free_unpacker(&unpack);
    if (!reader->failed && summary.nets && summary.nets == amno_choice_count(machine) - before) return;
    machine->choice = machine->choices + before;
    if (!joined) amno_abandon_searches(machine, 0);
    if (unpack.has_memo) amno_forget_unpacked_calls(&unpack);
    amno_report_damage(machine);
}

static void unpack_alone(amno_machine *machine, netfmt_bytes bundle, bool consumes) {
    netfmt_reader reader = netfmt_reader_of(bundle);
    amno_read_summary(&reader);
    const claim needs = get_claim(&reader);
    const size_t in_block = needs.is_large ? netfmt_get_below(&reader, netfmt_remaining(&reader)) : 0;
    // The record of a query with no points takes most: four cells for one byte. A cell of the block has a byte at
    // least.
    amno_reset_heap(machine, (AMNO_CELLS_FOR_A_BYTE + 1) * bundle.length - (AMNO_CELLS_FOR_A_BYTE - 1) * in_block);
    // Other workers must know at once that the memory is taken.
    if (needs.cells * sizeof(amno_value) > machine->heap.charged) {
        amno_charge(machine, (int64_t)(needs.cells * sizeof(amno_value) - machine->heap.charged));
        machine->heap.charged = needs.cells * sizeof(amno_value);
    }
    amno_open_rings(machine);
    amno_open_forks(machine);
    get_nets(machine, bundle, 0, consumes);
}

void amno_unpack(amno_machine *machine, netfmt_bytes bundle) {
    unpack_alone(machine, bundle, false);
}

void amno_consume(amno_machine *machine, netfmt_buffer bundle) {
    unpack_alone(machine, netfmt_bytes_of(&bundle), true);
    free(bundle.items);
}

void amno_unpack_result(amno_machine *machine, netfmt_bytes bundle, amno_value goal) {
    get_nets(machine, bundle, goal, false);
}

amno_value amno_unpack_outputs(amno_machine *machine, netfmt_bytes bundle, amno_value goal) {
    amno_unpacker unpack = amno_new_unpacker(machine, bundle, goal);
    amno_read_summary(&unpack.decoder.reader);
    const bool has_outputs = get_below(&unpack, AMNO_RECORD_COUNT) == AMNO_RECORD_FORK;
    const amno_value outputs = has_outputs ? get_outputs(&unpack) : AMNO_NIL;
    amno_clear_decoder(&unpack.decoder);
    return unpack.decoder.reader.failed ? AMNO_NIL : outputs;
}
