#include "amno/run/entry.h"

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

// The stepper's order for a join is only greedy, and one bad use can cost far more than compiling.
static uint64_t uses_before_compiling(const amno_program *program, const amno_net *map) {
    for (uint32_t i = 0; program->has_tables && i < map->element_count; i++)
        if (program->relations[map->elements[i].operation].reads_tables) return 0;
    return program->options.compile_at_once ? 0 : STEPPED_USES;
}

const amno_instruction *amno_template_entry(amno_machine *machine, const amno_instruction *code) {
    amno_program *program = machine->program;
    amno_known_template *frame_template = &machine->templates.known.items[code->word];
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
    return direction->result_count == results ? amno_entry_of(direction) : NULL;
}
