#include "amno/search/posting.h"

#include "amno/domain/solver.h"
#include "amno/domain/translate.h"
#include "amno/errors/probe.h"
#include "amno/operations/postpone.h"
#include "amno/term/heap.h"
#include "amno/term/number.h"

#include <stdlib.h>

enum { CELLS_FOR_A_GOAL = 48, STEPS_OF_A_LOOK = 1 << 20 };
enum { STEPS_OF_A_REVIEW = 1 << 14, STEPS_FOR_A_GOAL = 64, REVIEWS_APART = 1 << 12, WORK_FOR_A_STEP = 128 };
enum { FRUITLESS_PROBES = 10, FUEL_OF_PROBES_IN_A_ROW = 1 << 24 };

// Those of the innermost search, the oldest first; and their goals.
typedef struct {
    amno_values waiters, goals;
} waiting;

static waiting list_waiting(const amno_machine *machine) {
    waiting found = {0};
    for (amno_root ring = AMNO_ROOT_BLOCKED; ring <= AMNO_ROOT_EDGES; ring++)
        amno_list_waiters(machine, ring, &found.waiters);
    for (size_t i = 0; i < found.waiters.count; i++) NETFMT_PUSH(found.goals, amno_waiter_goal(found.waiters.items[i]));
    return found;
}

static void free_waiting(waiting *found) {
    free(found->waiters.items);
    free(found->goals.items);
}

static bool is_open_domain(amno_value goal) {
    return amno_goal_operation(goal) == NETFMT_WITHIN && amno_is_integer(amno_resolve(amno_goal_points(goal)[0])) &&
           amno_is_integer(amno_resolve(amno_goal_points(goal)[1]));
}

static amno_value new_range(amno_machine *machine, amno_value within, amno_value low, amno_value high) {
    const amno_value range = amno_new_goal(&machine->top, NETFMT_RANGE, 3, amno_goal_position(within));
    memcpy(amno_goal_points(range), (amno_value[]){low, high, amno_goal_points(within)[2]}, 3 * sizeof range);
    return range;
}

// With no domain left to give them values, calls make their choices after all: that one, or all if it is AMNO_ABSENT.
static void release_calls(amno_machine *machine, const waiting *found, amno_value only) {
    amno_value released = AMNO_NIL;
    for (size_t i = found->goals.count; i-- > 0;) {
        const amno_value goal = found->goals.items[i];
        if (!amno_is_postponed_call(machine, goal) || (only != AMNO_ABSENT && goal != only)) continue;
        const amno_value begun =
            amno_with_span(&machine->top, goal, amno_span(0, amno_relation_of(machine, goal)->source->rule_count));
        released = amno_new_list(&machine->top, begun, released);
        amno_retire_waiter(machine, found->waiters.items[i]);
    }
    machine->frame = amno_new_agenda(&machine->top, machine->frame, released, AMNO_NOT_NORMALIZED);
}

// Comparisons with numbers narrow a domain that is too wide for a model.
static void narrow_bounds(amno_machine *machine, const waiting *found, amno_value point, amno_value bounds[2]) {
    for (size_t i = 0; i < found->goals.count; i++) {
        const amno_value test = found->goals.items[i], *sides = amno_goal_points(test);
        if (amno_goal_operation(test) != NETFMT_LESS && amno_goal_operation(test) != NETFMT_LESS_EQUAL &&
            amno_goal_operation(test) != NETFMT_WITHIN)
            continue;
        for (uint32_t side = 0; side < 2; side++) {
            const amno_value bound = amno_resolve(sides[side]);
            if (amno_resolve(sides[amno_goal_operation(test) == NETFMT_WITHIN ? 2 : 1 - side]) == point &&
                amno_is_integer(bound) && (amno_compare_atomic(machine, bound, bounds[side]) < 0) == side)
                bounds[side] = bound;
        }
    }
}

// With no model, the oldest domain is tried as a range; or as a narrower domain, if that may fit one.
static void try_plainly(amno_machine *machine, const waiting *found) {
    size_t oldest = 0;
    while (!is_open_domain(found->goals.items[oldest])) oldest++;
    const amno_value within = found->goals.items[oldest], *points = amno_goal_points(within);
    amno_value bounds[] = {amno_resolve(points[0]), amno_resolve(points[1])};
    const bool was_small = amno_is_small(bounds[0] | bounds[1]);
    narrow_bounds(machine, found, amno_resolve(points[2]), bounds);
    const amno_value range = new_range(machine, within, bounds[0], bounds[1]);
    if (!was_small && amno_is_small(bounds[0] | bounds[1])) *amno_cells(range) = *amno_cells(within);
    amno_retire_waiter(machine, found->waiters.items[oldest]);
    machine->frame = amno_frame_of_goal(machine, range);
}

static amno_value model_as_value(amno_machine *machine, const amno_model *model) {
    netfmt_buffer bytes = {0};
    amno_encode_model(model, &bytes);
    while (bytes.count % sizeof(mp_limb_t)) NETFMT_PUSH(bytes, 1);
    amno_box *box = amno_new_box(machine, AMNO_POSITIVE, bytes.count);
    memcpy(box->data, bytes.items, bytes.count);
    amno_note_steps(machine, bytes.count);
    free(bytes.items);
    return amno_seal_box(box);
}

static void begin_labelling(amno_machine *machine, const waiting *found, const amno_translation *translation) {
    amno_value points = AMNO_NIL, position = 0;
    for (size_t i = translation->points.count; i-- > 0;)
        points = amno_new_list(&machine->top, translation->points.items[i], points);
    for (size_t i = found->goals.count; i-- > 0;) {
        if (!translation->is_absorbed[i]) continue;
        position = amno_goal_position(found->goals.items[i]);
        amno_retire_waiter(machine, found->waiters.items[i]);
    }
    const amno_value goal = amno_new_goal(&machine->top, AMNO_LABEL, 3, position);
    memcpy(amno_goal_points(goal), (amno_value[]){model_as_value(machine, &translation->model), points, AMNO_NIL},
           3 * sizeof goal);
    machine->frame = amno_frame_of_goal(machine, goal);
}

// The values that the machine's frame is about to take.
static amno_value request_for_frame(const amno_machine *machine, amno_values *shown) {
    const amno_frame_kind kind = amno_kind_of_frame(machine->frame);
    const amno_value record = kind == AMNO_FRAME_KEEP ? AMNO_NIL : amno_frame_slots(machine->frame)[0];
    if (record == AMNO_NIL) return AMNO_ABSENT;
    const bool is_goal = kind == AMNO_FRAME_INNER_ANSWER;
    const amno_value *values = is_goal ? amno_goal_points(record) : amno_children(record);
    for (uint32_t i = 0; i < (is_goal ? amno_goal_count(record) : amno_child_count(record)); i++)
        NETFMT_PUSH(*shown, values[i]);
    const amno_program *program = machine->program;
    if (kind != AMNO_FRAME_ANSWER || program->options.goal == AMNO_EVERY_ANSWER) return AMNO_ABSENT;
    return values[program->relations[amno_query_operation(program)].inputs + program->options.goal_output];
}

bool amno_post_model(amno_machine *machine) {
    waiting found = list_waiting(machine);
    size_t domains = 0, calls = 0, cells = CELLS_FOR_A_GOAL;
    for (size_t i = 0; i < found.goals.count; i++) {
        domains += is_open_domain(found.goals.items[i]);
        calls += amno_is_postponed_call(machine, found.goals.items[i]);
        cells += AMNO_GOAL_POINTS + 2 + 2 * (size_t)amno_goal_count(found.goals.items[i]);
    }
    free_waiting(&found);
    if (domains + calls == 0) return false;
    amno_reserve(machine, cells);
    found = list_waiting(machine);
    amno_values shown = {0};
    const amno_value objective = request_for_frame(machine, &shown);
    amno_translation translation;
    const bool has_model =
        amno_translate(machine, (amno_translation_request){&found.goals, &shown, objective}, &translation);
    if (has_model)
        begin_labelling(machine, &found, &translation);
    else if (domains)
        try_plainly(machine, &found);
    else
        release_calls(machine, &found, AMNO_ABSENT);
    machine->domains.trusted_calls = 0;
    amno_free_translation(&translation);
    free_waiting(&found);
    free(shown.items);
    return true;
}

static void choose_value_before(amno_machine *machine, amno_value within, amno_value goal) {
    const amno_value *points = amno_goal_points(within);
    amno_value bounds[] = {amno_resolve(points[0]), amno_resolve(points[1])}, point = amno_resolve(points[2]);
    waiting found = list_waiting(machine);
    narrow_bounds(machine, &found, point, bounds);
    amno_translation translation;
    if (amno_translate(machine, (amno_translation_request){&found.goals, &(amno_values){&point, 1, 1}, AMNO_ABSENT},
                       &translation)) {
        amno_solver *solver = amno_new_solver(translation.model, false);
        translation.model = (amno_model){0};
        if (amno_propagate(solver, STEPS_OF_A_LOOK) == AMNO_EXHAUSTED) machine->next = AMNO_FAIL;
        for (size_t i = 0; i < translation.points.count; i++) {
            const amno_export export = solver->model.exports.items[i];
            if (translation.points.items[i] != point || export.places) continue;
            bounds[0] = amno_small(solver->domains[export.variable].min);
            bounds[1] = amno_small(solver->domains[export.variable].max);
        }
        machine->statistics.propagations += solver->counts.propagations;
        amno_note_steps(machine, solver->counts.steps);
        amno_free_solver(solver);
    }
    amno_free_translation(&translation);
    free_waiting(&found);
    machine->frame = amno_frame_of_goal(machine, goal);
    machine->frame = amno_frame_of_goal(machine, new_range(machine, within, bounds[0], bounds[1]));
}

void amno_choose_before(amno_machine *machine, amno_value source, amno_value goal) {
    if (amno_goal_operation(source) == NETFMT_WITHIN) {
        choose_value_before(machine, source, goal);
        return;
    }
    waiting found = list_waiting(machine);
    machine->frame = amno_frame_of_goal(machine, goal);
    release_calls(machine, &found, source);
    free_waiting(&found);
}

// The choices that a call has left are most likely under the same condition, so after a failure both kinds of review
// stay due.
static bool fails_as_model(amno_machine *machine, uint64_t now) {
    amno_progress progress = AMNO_STABLE;
    waiting found = list_waiting(machine);
    uint64_t steps = STEPS_FOR_A_GOAL * found.goals.count;
    amno_translation translation;
    if (amno_translate(machine, (amno_translation_request){&found.goals, &(amno_values){0}, AMNO_ABSENT},
                       &translation)) {
        amno_solver *solver = amno_new_solver(translation.model, false);
        translation.model = (amno_model){0};
        const uint64_t last_step = STEPS_OF_A_REVIEW + steps;
        progress = amno_propagate(solver, last_step);
        if (progress == AMNO_STABLE) progress = amno_label(solver, (amno_search_limits){.last_step = last_step});
        steps += solver->counts.steps;
        amno_free_solver(solver);
    }
    amno_free_translation(&translation);
    free_waiting(&found);
    if (progress != AMNO_EXHAUSTED) machine->domains.next_review = now + REVIEWS_APART + WORK_FOR_A_STEP * steps;
    return progress == AMNO_EXHAUSTED;
}

// For conditions that are no constraints, and for those that lie behind the call. Probes get an ever smaller share of
// the work until one of them saves some.
static bool fails_plainly(amno_machine *machine, uint64_t now) {
    amno_domains *domains = &machine->domains;
    const uint64_t before = machine->unpaid_steps;
    const amno_prospect prospect = amno_try_with_ranges(machine, domains->fruitless_probes == FRUITLESS_PROBES);
    domains->probed_in_a_row += (machine->unpaid_steps - before) / AMNO_STEPS_FOR_FUEL;
    if (prospect == AMNO_RUNS_IN_VAIN) domains->fruitless_probes = domains->probed_in_a_row = 0;
    if (prospect == AMNO_MAY_HOLD || domains->probed_in_a_row > FUEL_OF_PROBES_IN_A_ROW) {
        domains->next_probe = now + (domains->probed_in_a_row << domains->fruitless_probes);
        domains->fruitless_probes += domains->fruitless_probes < FRUITLESS_PROBES;
        domains->probed_in_a_row = 0;
    }
    return prospect != AMNO_MAY_HOLD;
}

bool amno_review_domains(amno_machine *machine) {
    const uint64_t now = machine->statistics.substitutions + machine->fuel_for_steps;
    if (amno_is_barrier(machine->frame)) return true; // no net, but the end of a search
    const bool is_probe_due =
        now >= machine->domains.next_probe + (machine->program->options.probes_at_once ? 0 : REVIEWS_APART);
    const bool fails =
        (now >= machine->domains.next_review && amno_has_blocked(machine) && fails_as_model(machine, now)) ||
        (is_probe_due && !machine->type_errors.probe_depth && fails_plainly(machine, now));
    machine->statistics.nodes += fails;
    machine->statistics.failures += fails;
    return !fails;
}
