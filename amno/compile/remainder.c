// Maps: what a rule still has to do at some step, as a net over the values that are live there.
#include "amno/compile/planner.h"
#include "amno/compile/profile.h"

typedef struct {
    netfmt_arena *arena;
    amno_point *points;
    uint32_t point_count;
    uint32_t *numbers; // in the map, of each point of the rule
    uint32_t *slots, **saved;
    uint32_t slot_count;
} map_writer;

static uint32_t add_slot(map_writer *writer, uint32_t *value) {
    writer->points[writer->point_count] = (amno_point){.kind = AMNO_SLOT, .word = writer->slot_count};
    writer->saved[writer->slot_count] = value;
    writer->slots[writer->slot_count++] = *value;
    return writer->point_count++;
}

static const uint32_t *renumber(const map_writer *writer, const uint32_t *points, uint32_t count) {
    uint32_t *numbers = netfmt_arena_allocate(writer->arena, count, sizeof *numbers);
    for (uint32_t i = 0; i < count; i++) numbers[i] = writer->numbers[points[i]];
    return numbers;
}

static void add_points(map_writer *writer, const amno_planner *planner, amno_names received) {
    const amno_net *rule = planner->rule;
    bool *needed = amno_parts_of(planner, received.items, received.count);
    for (uint32_t i = 0; i < rule->element_count; i++)
        for (uint32_t place = 0; !planner->done[i] && place < rule->elements[i].count; place++)
            needed[rule->elements[i].points[place]] = true;
    for (uint32_t i = 0; i < planner->pending_output_count; i++)
        needed[planner->pending_outputs[i].point] |= !planner->pending_outputs[i].done;
    amno_add_parts(planner, needed);
    for (uint32_t point = 0; point < rule->point_count; point++) {
        if (!needed[point]) continue;
        amno_point shape = rule->points[point];
        uint32_t *value = &planner->points[point].value;
        writer->numbers[point] = writer->point_count;
        if (*value == NETFMT_NONE) {
            shape.children = renumber(writer, shape.children, shape.child_count);
            writer->points[writer->point_count++] = shape;
        } else if (amno_constant_in(planner->ir, *value) != AMNO_ABSENT) {
            writer->points[writer->point_count++] =
                (amno_point){.kind = AMNO_CONSTANT, .word = amno_constant_in(planner->ir, *value)};
        } else {
            add_slot(writer, value);
        }
    }
}

amno_remainder amno_remainder_of(const amno_planner *planner, amno_names received, uint32_t ***saved) {
    const amno_net *rule = planner->rule;
    netfmt_arena *scratch = &planner->ir->arena;
    const size_t most = rule->point_count + planner->pending_output_count + rule->element_count;
    map_writer writer = {.arena = &planner->ir->program->arena,
                         .points = netfmt_arena_allocate(scratch, most, sizeof(amno_point)),
                         .numbers = netfmt_arena_allocate(scratch, most, sizeof(uint32_t)),
                         .slots = netfmt_arena_allocate(scratch, most, sizeof(uint32_t)),
                         .saved = netfmt_arena_allocate(scratch, most, sizeof(uint32_t *))};
    add_points(&writer, planner, received);

    amno_net *map = netfmt_arena_allocate(writer.arena, 1, sizeof *map);
    amno_element *elements =
        netfmt_arena_allocate(writer.arena, planner->pending + planner->pending_output_count, sizeof *elements);
    uint32_t *results = netfmt_arena_allocate(writer.arena, planner->pending_output_count, sizeof *results);
    for (uint32_t i = 0; i < planner->pending_output_count; i++) {
        amno_pending_output *output = &planner->pending_outputs[i];
        if (output->hole == NETFMT_NONE) {
            results[map->head_count++] = writer.numbers[output->point];
        } else if (!output->done) {
            const uint32_t sides[] = {add_slot(&writer, &output->hole), writer.numbers[output->point]};
            elements[map->element_count++] =
                (amno_element){AMNO_EQUALITY, 2, netfmt_arena_duplicate(writer.arena, sides, 2, sizeof *sides), 0};
        }
    }
    for (uint32_t at = 0; at < rule->element_count; at++) {
        const uint32_t i = planner->sequence ? planner->sequence[at] : at;
        if (planner->done[i]) continue;
        elements[map->element_count] = rule->elements[i];
        elements[map->element_count++].points = renumber(&writer, rule->elements[i].points, rule->elements[i].count);
    }
    map->points = netfmt_arena_duplicate(writer.arena, writer.points, writer.point_count, sizeof(amno_point));
    map->point_count = writer.point_count;
    map->elements = elements;
    map->head = results;
    map->received = renumber(&writer, received.items, received.count);
    map->received_count = received.count;
    amno_measure_net(map);
    // A frame also keeps the marks of its cuts, which are no part of the net.
    for (amno_part *part = saved ? planner->part : NULL; part; part = part->outer) {
        writer.saved[writer.slot_count] = &part->mark;
        writer.slots[writer.slot_count++] = part->mark;
    }
    if (saved) *saved = writer.saved;
    return (amno_remainder){.map = map, .slots = {writer.slots, writer.slot_count}};
}

void amno_note_exit(const amno_planner *planner) {
    for (uint32_t i = 0; i < planner->rule->head_count; i++)
        planner->ir->known_after[i] &= planner->points[planner->rule->head[i]].known;
}

void amno_expect(amno_planner *planner, amno_step_kind kind, amno_expectation expectation, const uint32_t *points,
                 uint32_t count) {
    uint32_t *values = netfmt_arena_allocate(&planner->ir->arena, count, sizeof *values);
    for (uint32_t i = 0; i < count; i++) values[i] = amno_value_of(planner, points[i]);
    amno_planned_step step = {
        .kind = kind, .operation = expectation, .uses = {values, count}, .may_escape = true, .speculative = true};
    if (!planner->in_guards) {
        step.remainder = amno_remainder_of(planner, (amno_names){0}, NULL);
        step.cost = planner->cost;
        amno_note_exit(planner);
        planner->ir->is_open = true;
    }
    amno_add_step(planner, step, 0);
}

void amno_allow_escape(const amno_planner *planner, amno_planned_step *step) {
    step->may_escape = true;
    if (planner->outer) planner = planner->outer;
    if (planner->in_guards && !planner->has_met_parameters) return;
    step->remainder = amno_remainder_of(planner, (amno_names){0}, NULL);
    step->cost = planner->cost;
}

void amno_expect_keys(amno_planner *planner, uint32_t table, const uint32_t *values, uint32_t count) {
    static const amno_expectation expectations[NETFMT_COLUMN_KIND_COUNT] = {
        [NETFMT_COLUMN_NUMBERS] = AMNO_EXPECT_NO_CODE,
        [NETFMT_COLUMN_CODES] = AMNO_EXPECT_NO_NUMBER,
        [NETFMT_COLUMN_DATES] = AMNO_EXPECT_NO_RESPELT,
    };
    const amno_relation *relation = &planner->ir->program->relations[table];
    for (uint32_t i = 0; relation->checks_keys && i < count; i++) {
        const netfmt_column_kind kind = relation->source->origin->columns[i].kind;
        if (values[i] == NETFMT_NONE || kind == NETFMT_COLUMN_ANY) continue;
        amno_planned_step step = {.kind = AMNO_STEP_EXPECT, .operation = expectations[kind], .uses = {&values[i], 1}};
        amno_allow_escape(planner, &step);
        amno_add_step(planner, step, 0);
    }
}

void amno_hand_rest_over(amno_planner *planner) {
    planner->ir->is_open = true;
    const amno_remainder remainder = amno_remainder_of(planner, (amno_names){0}, NULL);
    amno_add_step(planner,
                  (amno_planned_step){.kind = AMNO_STEP_HAND_OVER, .remainder = remainder, .cost = planner->cost}, 0);
    amno_note_exit(planner);
}

amno_net *amno_call_map(amno_program *program, const amno_direction *direction) {
    const amno_relation *relation = &program->relations[direction->operation];
    netfmt_arena *arena = &program->arena;
    amno_point *points = netfmt_arena_allocate(arena, relation->count, sizeof *points);
    uint32_t *arguments = netfmt_arena_allocate(arena, relation->count, sizeof *arguments);
    uint32_t *results = netfmt_arena_allocate(arena, direction->result_count, sizeof *results);
    for (uint32_t i = 0, slot = 0, result = 0; i < relation->count; i++) {
        arguments[i] = i;
        if (direction->modes[i] == AMNO_MODE_RESULT)
            results[result++] = i;
        else
            points[i] = (amno_point){.kind = AMNO_SLOT, .word = slot++};
    }
    const amno_element call = {direction->operation, relation->count, arguments,
                               relation->source ? amno_pack_position(relation->source->position) : 0};
    amno_net map = {.point_count = relation->count,
                    .element_count = 1,
                    .head_count = direction->result_count,
                    .points = points,
                    .elements = netfmt_arena_duplicate(arena, &call, 1, sizeof call),
                    .head = results};
    amno_measure_net(&map);
    return netfmt_arena_duplicate(arena, &map, 1, sizeof map);
}

// Bounds go with the rows as tests of their own, so that whoever takes them can use the index. The caller's tests must
// stay the ones that raise a type error; and a point that is not fresh has them waiting on it already.
amno_net *amno_rows_map(amno_program *program, const amno_direction *direction) {
    const amno_variant variant = direction->variant;
    const amno_net *call = direction->call;
    if (!amno_has_bounds(variant) || direction->modes[variant.column] == AMNO_MODE_ANY ||
        !amno_column_profile(program, direction->operation, variant.column)->is_of_one_sort)
        return direction->call;
    amno_net *map = netfmt_arena_duplicate(&program->arena, call, 1, sizeof *map);
    amno_point *points = netfmt_arena_allocate(&program->arena, call->point_count + 2, sizeof *points);
    amno_element *elements = netfmt_arena_allocate(&program->arena, 3, sizeof *elements);
    memcpy(points, call->points, call->point_count * sizeof *points);
    elements[0] = call->elements[0];
    for (uint32_t side = 0; side < 2; side++) {
        const amno_bound_kind kind = (amno_bound_kind)(side ? variant.high : variant.low);
        if (kind == AMNO_NO_BOUND) continue;
        uint32_t *sides = netfmt_arena_allocate(&program->arena, 2, sizeof *sides);
        sides[side] = map->point_count;
        sides[1 - side] = variant.column;
        points[map->point_count++] = (amno_point){
            .kind = AMNO_SLOT, .word = (uint32_t)direction->parameter_count - AMNO_BOUND_PARAMETERS + side};
        elements[map->element_count++] =
            (amno_element){kind == AMNO_STRICT_BOUND ? NETFMT_LESS : NETFMT_LESS_EQUAL, 2, sides, elements[0].position};
    }
    map->points = points;
    map->elements = elements;
    amno_measure_net(map);
    return map;
}
