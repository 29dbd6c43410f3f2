#include "amno/run/entry.h"

#include "amno/codec/frame_template.h"
#include "amno/compile/template_relation.h"
#include "amno/operations/normalize.h"
#include "amno/run/execute.h"
#include "amno/term/unify.h"

enum {
    FREE_STEPS = 32, // that any walk for a direction may take; longer ones are paid for by substitutions
    // A walk that finds a term known marks it, and so costs less. It cannot be free: backtracking may clear the marks.
    KNOWN_STEPS_FOR_A_CREDIT = 4,
    STEPPED_USES = 32, // of a template; together they take about as long as compiling it
};

static bool turns_out_known(amno_machine *machine, amno_value *value, bool *walked_far) {
    const int64_t allowed = FREE_STEPS + machine->walk_credit;
    int64_t steps = allowed;
    const bool is_known = amno_find_unbound(machine, value, &steps) == AMNO_ABSENT;
    const int64_t taken = allowed - steps;
    if (taken <= FREE_STEPS) return is_known;
    *walked_far = true;
    const int64_t left = is_known ? machine->walk_credit - taken / KNOWN_STEPS_FOR_A_CREDIT : steps;
    machine->walk_credit = left > 0 ? left : 0;
    return is_known;
}

// An unbound point is fresh if the call can reach it in no other way: not inside another argument, nor through an
// element that the call might wake. True if a walk took more than its free steps.
static bool choose_modes(amno_machine *machine, uint32_t count, uint8_t *modes) {
    amno_value *values = machine->registers;
    amno_values *unbound = &machine->scratch.equations;
    bool all_seen = true, walked_far = false;
    unbound->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = amno_resolve(values[i]);
        if (amno_is_point(values[i]))
            modes[i] = AMNO_MODE_HOLE;
        else if (amno_is_surely_known(values[i]) || turns_out_known(machine, &values[i], &walked_far))
            modes[i] = AMNO_MODE_KNOWN;
        else
            modes[i] = AMNO_MODE_ANY;
        if (modes[i] == AMNO_MODE_HOLE) NETFMT_PUSH(*unbound, values[i]);
        if (modes[i] == AMNO_MODE_ANY)
            all_seen = all_seen && amno_list_unbound(machine, values[i], FREE_STEPS, unbound);
    }
    for (size_t i = 0; i < unbound->count; i++) all_seen = all_seen && *amno_cell_of(unbound->items[i]) != AMNO_WAITED;
    for (uint32_t i = 0; i < count; i++) {
        if (modes[i] != AMNO_MODE_HOLE) continue;
        size_t occurrences = 0;
        for (size_t other = 0; all_seen && other < unbound->count; other++)
            occurrences += unbound->items[other] == values[i];
        if (occurrences != 1) modes[i] = AMNO_MODE_ANY;
    }
    return walked_far;
}

// The bounds that comparisons which wait for the point put on it.
static amno_variant bounds_on(amno_value point, amno_value bounds[2]) {
    enum { MOST_WAITERS = 16 };
    amno_variant variant = {0};
    amno_value waiters =
        amno_is_point(point) && *amno_cell_of(point) == AMNO_WAITED ? amno_cell_of(point)[1] : AMNO_NIL;
    for (uint32_t seen = 0; waiters != AMNO_NIL && seen < MOST_WAITERS; waiters = amno_tail(waiters), seen++) {
        const amno_value test = amno_waiter_goal(amno_head(waiters));
        if (test == AMNO_NIL ||
            (amno_goal_operation(test) != NETFMT_LESS && amno_goal_operation(test) != NETFMT_LESS_EQUAL))
            continue;
        const bool is_upper = amno_resolve(amno_goal_points(test)[0]) == point;
        const amno_value bound = amno_resolve(amno_goal_points(test)[is_upper]);
        if (amno_is_point(bound) || amno_is_compound(bound)) continue;
        *(is_upper ? &variant.high : &variant.low) =
            amno_goal_operation(test) == NETFMT_LESS ? AMNO_STRICT_BOUND : AMNO_WEAK_BOUND;
        bounds[is_upper] = bound;
    }
    return variant;
}

// Puts the bounds of a table's column, if one has any, after its points in the registers.
static amno_variant find_bounds(amno_machine *machine, const amno_relation *relation) {
    if (relation->kind != AMNO_TABLE || !relation->reads_tables || relation->count > AMNO_INDEXED_COLUMNS)
        return (amno_variant){0};
    amno_value *bounds = machine->registers + relation->count;
    for (uint32_t i = 0; i < AMNO_BOUND_PARAMETERS; i++) bounds[i] = amno_small(0);
    for (uint32_t column = 0; column < relation->count; column++) {
        amno_variant variant = bounds_on(machine->registers[column], bounds);
        variant.column = (uint8_t)column;
        if (amno_has_bounds(variant)) return variant;
    }
    return (amno_variant){0};
}

void amno_enter_compiled(amno_machine *machine, amno_value goal) {
    const uint32_t count = amno_goal_count(goal);
    for (uint32_t i = 0; i < count; i++) machine->registers[i] = amno_goal_points(goal)[i];
    NETFMT_RESERVE(machine->scratch.modes, count + 1);
    choose_modes(machine, count, machine->scratch.modes.items);
    const amno_direction *direction =
        amno_variant_for(machine->program, amno_goal_operation(goal), machine->scratch.modes.items,
                         find_bounds(machine, amno_relation_of(machine, goal)));
    // A table's first instruction only loads the span of all its rows.
    machine->registers[direction->parameter_count] = amno_goal_span(goal);
    amno_execute(machine, amno_entry_of(direction) + (amno_goal_span(goal) != 0));
}

// The stepper's order for a join is only greedy, and it leaves tests waiting under a choice where code would just do
// them afterwards. One such use can cost far more than compiling.
static bool is_slow_in_stepper(const amno_program *program, const amno_net *net) {
    uint32_t tests = 0, choices = 0, generators = 0;
    for (uint32_t i = 0; i < net->element_count; i++) {
        const amno_relation *callee = &program->relations[net->elements[i].operation];
        if (callee->reads_tables && net->element_count > 1) return true;
        tests += callee->kind == AMNO_LIGHT && net->elements[i].operation != AMNO_EQUALITY;
        choices += callee->has_choice && !callee->on_cycle;
        generators += callee->has_choice;
    }
    return tests && (choices || generators > 1);
}

static uint64_t uses_before_compiling(const amno_program *program, const amno_net *map) {
    return program->options.compile_at_once || is_slow_in_stepper(program, map) ? 0 : STEPPED_USES;
}

// The rule, with a slot for each point of its head.
static const amno_net *map_of_rule(amno_templates *templates, const amno_net *rule) {
    uint64_t *known = amno_hash_slot(&templates->by_map, amno_tagged(rule, 2));
    if (*known) return amno_address(*known, 0);
    const uint32_t count = rule->head_count;
    amno_net *map = netfmt_arena_allocate(&templates->arena, 1, sizeof *map);
    amno_point *points = netfmt_arena_allocate(&templates->arena, rule->point_count + count, sizeof *points);
    amno_element *elements = netfmt_arena_allocate(&templates->arena, count + rule->element_count, sizeof *elements);
    memcpy(points, rule->points, rule->point_count * sizeof *points);
    memcpy(elements + count, rule->elements, rule->element_count * sizeof *elements);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t pair[] = {rule->head[i], rule->point_count + i};
        points[pair[1]] = (amno_point){.kind = AMNO_SLOT, .word = i};
        elements[i] =
            (amno_element){AMNO_EQUALITY, 2, netfmt_arena_duplicate(&templates->arena, pair, 2, sizeof *pair), 0};
    }
    *map = (amno_net){rule->point_count + count, count + rule->element_count, .points = points, .elements = elements};
    *known = amno_tagged(map, 0);
    return map;
}

bool amno_enter_rule(amno_machine *machine, const amno_net *rule, amno_value goal) {
    if (amno_relation_of(machine, goal)->stepped || amno_is_probing(machine) ||
        !is_slow_in_stepper(machine->program, rule))
        return false;
    const amno_net *map = map_of_rule(&machine->templates, rule);
    const uint32_t number = amno_template_of(machine, map);
    const amno_instruction *code = amno_template_code(machine, machine->templates.numbers.keys.items[number]);
    if (!code) return false;
    machine->frame = amno_new_frame(&machine->top, code, machine->frame);
    amno_value *slot = amno_frame_slots(machine->frame);
    for (const amno_point *point = map->points; point < map->points + map->point_count; point++)
        if (amno_is_given(point))
            *slot++ = point->kind == AMNO_SLOT ? amno_goal_points(goal)[point->word] : point->word;
    machine->fuel -= rule->substitutions;
    return true;
}

// Compiled code is slow on a value behind a bound point.
static inline amno_value shorten(amno_machine *machine, amno_value *cell) {
    if (!amno_is_point(*cell)) return *cell;
    const amno_value value = amno_resolve(*cell);
    if (!amno_is_point(value)) amno_store(machine, cell, value);
    return value;
}

// A frame that is returned to very often gets a new short list each time, which is not worth marking.
static bool are_plainly_known(amno_machine *machine, uint32_t count) {
    for (amno_value *each = machine->registers; each < machine->registers + count; each++) {
        amno_value rest = *each = amno_resolve(*each);
        for (uint32_t steps = FREE_STEPS; !amno_is_surely_known(rest); steps--) {
            if (!amno_is_list(rest) || steps == 0 || !amno_is_surely_known(shorten(machine, amno_children(rest))))
                return false;
            rest = shorten(machine, amno_children(rest) + 1);
        }
        if (amno_is_list(*each)) *each |= AMNO_KNOWN;
    }
    return true;
}

const amno_instruction *amno_template_entry(amno_machine *machine, const amno_instruction *code) {
    amno_program *program = machine->program;
    amno_known_template *frame_template = &machine->templates.known.items[code->word];
    if (frame_template->known_entry && are_plainly_known(machine, code->count)) return frame_template->known_entry;
    if (frame_template->operation == NETFMT_NONE) {
        if (frame_template->uses++ != uses_before_compiling(program, code->site->map)) return NULL;
        frame_template->operation = amno_template_relation(program, machine->templates.numbers.keys.items[code->word]);
        if (frame_template->operation == NETFMT_NONE) return NULL;
    }
    if (frame_template->rest > 0) {
        frame_template->rest--;
        return NULL;
    }
    const uint32_t results = code->site->map->head_count;
    NETFMT_RESERVE(machine->scratch.modes, code->count + results + 1);
    // The stepper looks only at the values that it needs, which is cheaper than a long walk at every use.
    if (choose_modes(machine, code->count, machine->scratch.modes.items)) frame_template->rest = STEPPED_USES;
    for (uint32_t i = 0; i < results; i++) machine->scratch.modes.items[code->count + i] = AMNO_MODE_RESULT;
    const amno_direction *direction =
        amno_direction_for(program, frame_template->operation, machine->scratch.modes.items);
    if (direction->result_count != results) return NULL;
    uint32_t known = 0;
    while (known < code->count && machine->scratch.modes.items[known] == AMNO_MODE_KNOWN) known++;
    if (known == code->count) frame_template->known_entry = amno_entry_of(direction);
    return amno_entry_of(direction);
}
