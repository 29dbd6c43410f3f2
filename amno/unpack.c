// Reading a bundle. Its groups become the stepper's agendas, and each element then finds its own compiled direction.
#include "amno/cycle.h"
#include "amno/fork.h"
#include "amno/heap.h"
#include "amno/image.h"
#include "amno/normalize.h"
#include "amno/pack.h"
#include "amno/pattern.h"

#include <stdlib.h>

enum { FIRST_GROUPS = 128 }; // enough for most bundles

typedef struct {
    amno_machine *machine;
    amno_decoder decoder;
    amno_values groups;
    NETFMT_VECTOR(const amno_instruction *) patterns;
    amno_values bound;   // what points were bound to, if that may close a cycle
    amno_value joined;   // the goal whose fork this is, or zero
    amno_value unforked; // the goals of the last group, from `place` on
    uint64_t place;
} unpacker;

static uint32_t get_below(unpacker *unpack, uint64_t bound) {
    return (uint32_t)netfmt_get_below(&unpack->decoder.reader, bound);
}

// Each takes a byte at least, so a false count cannot overrun the heap.
static bool has_bytes_for(unpacker *unpack, uint32_t values) {
    if (values > netfmt_remaining(&unpack->decoder.reader)) netfmt_reader_fail(&unpack->decoder.reader);
    return !unpack->decoder.reader.failed;
}

static uint32_t get_operation(const netfmt_grammar *grammar, netfmt_reader *reader) {
    const amno_packed_kind kind = (amno_packed_kind)netfmt_get_below(reader, AMNO_PACKED_KIND_COUNT);
    if (kind == AMNO_PACKED_RELATION)
        return AMNO_FIRST_RELATION + (uint32_t)netfmt_get_below(reader, grammar->relations.count);
    if (kind == AMNO_PACKED_SYSTEM) return (uint32_t)netfmt_get_below(reader, NETFMT_SYSTEM_COUNT);
    return AMNO_DIFFERENCE + (kind - AMNO_PACKED_DIFFERENCE);
}

amno_element_head amno_get_element_head(const amno_program *program, netfmt_reader *reader) {
    const uint32_t operation = get_operation(program->grammar, reader);
    const amno_relation *relation = &program->relations[operation];
    netfmt_position position = {.source = (uint32_t)netfmt_get_below(reader, program->grammar->sources.count)};
    position.line = (uint32_t)netfmt_get_below(reader, UINT32_MAX);
    position.column = (uint32_t)netfmt_get_below(reader, UINT32_MAX);
    const bool has_rules = relation->kind == AMNO_RULES || relation->kind == AMNO_TABLE;
    const uint64_t bound = 1 + (uint64_t)(has_rules ? relation->source->rule_count : 0);
    const uint32_t from = (uint32_t)netfmt_get_below(reader, bound), to = (uint32_t)netfmt_get_below(reader, bound);
    return (amno_element_head){operation, amno_pack_position(position), amno_span(from, to)};
}

static amno_value get_goal(unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    const amno_element_head head = amno_get_element_head(machine->program, &unpack->decoder.reader);
    const uint32_t operation = head.operation;
    const amno_relation *relation = &machine->program->relations[operation];
    if (!has_bytes_for(unpack, relation->count)) return AMNO_NIL;

    const amno_value goal = amno_new_goal(&machine->top, operation, relation->count, head.position);
    amno_value *points = amno_goal_points(goal);
    amno_cells(goal)[AMNO_GOAL_SPAN] = head.span;
    if (operation == AMNO_RESUME_IMAGE) points[0] = amno_get_image(machine, &unpack->decoder.reader);
    for (uint32_t i = operation == AMNO_RESUME_IMAGE; i < relation->count; i++)
        points[i] = amno_decode(machine, &unpack->decoder);
    return goal;
}

static amno_value get_group_frame(unpacker *unpack) {
    const uint32_t number = get_below(unpack, unpack->groups.count + 1);
    if (number) return unpack->groups.items[number - 1];
    netfmt_reader_fail(&unpack->decoder.reader);
    return 0;
}

static uint32_t received_by(amno_value frame) {
    const amno_site *site = frame ? amno_frame_code(frame)->site : NULL;
    return site ? site->map->received_count : 0;
}

static amno_value expect_to_receive(unpacker *unpack, amno_value frame, uint32_t count) {
    if (received_by(frame) != count) netfmt_reader_fail(&unpack->decoder.reader);
    return frame;
}

// One that is given no values.
static amno_value get_next_frame(unpacker *unpack) {
    return expect_to_receive(unpack, get_group_frame(unpack), 0);
}

static amno_value get_record(unpacker *unpack, uint32_t count) {
    if (!has_bytes_for(unpack, count)) return AMNO_NIL;
    const amno_value record = amno_new_record(&unpack->machine->top, count);
    for (uint32_t i = 0; i < count; i++) amno_children(record)[i] = amno_decode(unpack->machine, &unpack->decoder);
    return record;
}

static void add_frame(unpacker *unpack, const amno_instruction *code, amno_value parent, amno_value record) {
    const amno_value frame = amno_new_frame(&unpack->machine->top, code, parent);
    amno_frame_slots(frame)[0] = record;
    NETFMT_PUSH(unpack->groups, frame);
}

static void get_query(unpacker *unpack) {
    const amno_program *program = unpack->machine->program;
    if (unpack->joined || unpack->machine->errand.is_on) netfmt_reader_fail(&unpack->decoder.reader);
    add_frame(unpack, &amno_answer_code, 0,
              get_record(unpack, program->relations[amno_query_operation(program)].count));
}

static amno_value get_outputs(unpacker *unpack) {
    const uint32_t count = get_below(unpack, NETFMT_ARITY_LIMIT + 1);
    const amno_relation *relation = unpack->joined ? amno_relation_of(unpack->machine, unpack->joined) : NULL;
    if (relation ? count != relation->count - relation->inputs : !unpack->machine->errand.is_on)
        netfmt_reader_fail(&unpack->decoder.reader);
    return get_record(unpack, count);
}

static void get_fork(unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    const amno_value outputs = get_outputs(unpack);
    if (unpack->decoder.reader.failed) return;
    if (!unpack->joined) {
        add_frame(unpack, &amno_fork_end_code, 0, outputs);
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
    NETFMT_PUSH(unpack->groups, amno_new_agenda(&machine->top, machine->frame, goals, AMNO_NOT_NORMALIZED));
}

static void get_parcel(unpacker *unpack) {
    const uint64_t place = netfmt_get_unsigned(&unpack->decoder.reader);
    const netfmt_bytes parcel = netfmt_get_bytes(&unpack->decoder.reader);
    for (; unpack->unforked != AMNO_NIL && unpack->place < place; unpack->place++)
        unpack->unforked = amno_tail(unpack->unforked);
    if (unpack->unforked == AMNO_NIL || unpack->place != place) {
        netfmt_reader_fail(&unpack->decoder.reader);
        return;
    }
    amno_keep_parcel(unpack->machine, amno_note_fork(unpack->machine, amno_head(unpack->unforked)), parcel);
}

static void get_group(unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    const amno_value parent = get_next_frame(unpack);
    amno_value goals = AMNO_NIL, *tail = &goals;
    for (uint32_t count = get_below(unpack, UINT32_MAX); count && !unpack->decoder.reader.failed; count--) {
        const amno_value goal = get_goal(unpack);
        *tail = amno_new_list(&machine->top, goal, AMNO_NIL);
        tail = amno_cells(*tail) + 1;
    }
    unpack->unforked = goals;
    unpack->place = 0;
    NETFMT_PUSH(unpack->groups, amno_new_agenda(&machine->top, parent, goals, AMNO_NOT_NORMALIZED));
}

static void get_pattern(unpacker *unpack) {
    const amno_instruction *code = amno_pattern_code(unpack->machine, netfmt_get_bytes(&unpack->decoder.reader));
    if (code)
        NETFMT_PUSH(unpack->patterns, code);
    else
        netfmt_reader_fail(&unpack->decoder.reader);
}

static void get_frame(unpacker *unpack) {
    const amno_value parent = get_group_frame(unpack);
    const uint32_t pattern = get_below(unpack, unpack->patterns.count);
    if (unpack->decoder.reader.failed) return;
    const amno_instruction *code = unpack->patterns.items[pattern];
    expect_to_receive(unpack, parent, code->site->map->head_count);
    if (!has_bytes_for(unpack, code->count)) return;
    const amno_value frame = amno_new_frame(&unpack->machine->top, code, parent);
    for (uint32_t i = 0; i < code->count; i++)
        amno_frame_slots(frame)[i] = amno_decode(unpack->machine, &unpack->decoder);
    NETFMT_PUSH(unpack->groups, frame);
}

static void get_yield(unpacker *unpack) {
    const amno_value parent = get_group_frame(unpack);
    if (received_by(parent))
        add_frame(unpack, &amno_yield_code, parent, get_record(unpack, received_by(parent)));
    else
        netfmt_reader_fail(&unpack->decoder.reader);
}

static void get_binding(unpacker *unpack) {
    const uint32_t number = get_below(unpack, unpack->decoder.points.count);
    const amno_value value = amno_resolve(amno_decode(unpack->machine, &unpack->decoder));
    if (unpack->decoder.reader.failed) return;
    const amno_value point = unpack->decoder.points.items[number];
    if (amno_is_compound(value) && !amno_is_surely_known(value)) NETFMT_PUSH(unpack->bound, value);
    if (amno_resolve(point) != point || value == point)
        netfmt_reader_fail(&unpack->decoder.reader);
    else
        amno_store(unpack->machine, amno_cell_of(point), value);
}

static unpacker unpacker_of(amno_machine *machine, netfmt_bytes bundle, amno_value joined) {
    return (unpacker){.machine = machine,
                      .decoder = {.reader = netfmt_reader_of(bundle), .shares = true},
                      .joined = joined,
                      .unforked = AMNO_NIL};
}

static void get_nets(amno_machine *machine, netfmt_bytes bundle, amno_value joined) {
    unpacker unpack = unpacker_of(machine, bundle, joined);
    netfmt_reader *reader = &unpack.decoder.reader;
    const amno_bundle_summary summary = amno_read_summary(reader);
    const size_t before = amno_choice_count(machine);
    if (!joined) machine->turns = summary.turns;
    machine->walk_credit += (int64_t)bundle.length;
    NETFMT_RESERVE(unpack.groups, FIRST_GROUPS);
    while (netfmt_remaining(reader)) {
        const amno_record record = get_below(&unpack, AMNO_RECORD_COUNT);
        if (record == AMNO_RECORD_QUERY) get_query(&unpack);
        if (record == AMNO_RECORD_GROUP) get_group(&unpack);
        if (record == AMNO_RECORD_BIND) get_binding(&unpack);
        if (record == AMNO_RECORD_NET) amno_push_choice(machine, machine->top, get_next_frame(&unpack));
        if (record == AMNO_RECORD_FORK) get_fork(&unpack);
        if (record == AMNO_RECORD_PARCEL) get_parcel(&unpack);
        if (record == AMNO_RECORD_PATTERN) get_pattern(&unpack);
        if (record == AMNO_RECORD_FRAME) get_frame(&unpack);
        if (record == AMNO_RECORD_YIELD) get_yield(&unpack);
    }
    // Once, since a check of each binding could walk the same terms again and again.
    if (!reader->failed && amno_has_cycle(&unpack.bound)) netfmt_reader_fail(reader);
    amno_clear_decoder(&unpack.decoder);
    free(unpack.groups.items);
    free((void *)unpack.patterns.items);
    free(unpack.bound.items);
    if (!reader->failed && summary.nets && summary.nets == amno_choice_count(machine) - before) return;
    machine->choice = machine->choices + before;
    netfmt_put_text(amno_notify(machine, AMNO_ERROR, 0), "a packed net is damaged, or is of another program");
}

void amno_unpack(amno_machine *machine, netfmt_bytes bundle) {
    // The record of a query with no points takes most: four cells for one byte.
    amno_reset_heap(machine, (AMNO_CELLS_FOR_A_BYTE + 1) * bundle.length);
    amno_open_rings(machine);
    amno_open_forks(machine);
    get_nets(machine, bundle, 0);
}

void amno_unpack_result(amno_machine *machine, netfmt_bytes bundle, amno_value goal) {
    get_nets(machine, bundle, goal);
}

amno_value amno_unpack_outputs(amno_machine *machine, netfmt_bytes bundle, amno_value goal) {
    unpacker unpack = unpacker_of(machine, bundle, goal);
    amno_read_summary(&unpack.decoder.reader);
    const bool has_outputs = get_below(&unpack, AMNO_RECORD_COUNT) == AMNO_RECORD_FORK;
    const amno_value outputs = has_outputs ? get_outputs(&unpack) : AMNO_NIL;
    amno_clear_decoder(&unpack.decoder);
    return unpack.decoder.reader.failed ? AMNO_NIL : outputs;
}
