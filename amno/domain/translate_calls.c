// Postponed calls, as constraints. A call that chooses gets a *selector*: a variable with one value for each
// alternative or row. So a model has as many solutions as the net has derivations.
#include "amno/compile/postponable.h"
#include "amno/domain/modeller.h"
#include "amno/term/number.h"
#include "amno/term/unify.h"

#include <stdlib.h>

typedef NETFMT_VECTOR(amno_form) form_list;
typedef NETFMT_VECTOR(amno_summand) summand_list;

static void refute(amno_modeller *modeller) {
    amno_require(modeller, AMNO_EQUAL, amno_integer_form(&modeller->forms, 1));
}

// The summands of an AMNO_ELEMENT, with the first two left open, and what its result can be.
typedef struct {
    summand_list summands;
    int64_t min, max;
    uint32_t places;
} lookup;

// This half can fail, so it comes before a selector is made.
static bool list_items(amno_forms *forms, const amno_form *items, size_t count, size_t stride, lookup *found) {
    *found = (lookup){.min = INT64_MAX, .max = INT64_MIN};
    for (size_t i = 0; i < count; i++)
        if (items[i * stride].places > found->places) found->places = items[i * stride].places;
    for (size_t i = 0; i < 2; i++) NETFMT_PUSH(found->summands, (amno_summand){1, 0});
    for (size_t i = 0; i < count; i++) {
        const amno_form item = amno_with_places(forms, items[i * stride], found->places);
        const amno_form_node node = *amno_node_of(forms, item);
        const amno_summand summand = amno_is_constant_form(forms, item)
                                         ? (amno_summand){node.min, 0}
                                         : (amno_summand){0, amno_variable_of(forms, item)};
        if (summand.variable == NETFMT_NONE) return false;
        NETFMT_PUSH(found->summands, summand);
        if (node.min < found->min) found->min = node.min;
        if (node.max > found->max) found->max = node.max;
    }
    // With room for the result to be compared with any variable.
    return found->min >= NETFMT_SMALL_MIN / 2 && found->max <= NETFMT_SMALL_MAX / 2;
}

// Whether look_up can give this point its value. One that has a form gets a variable.
static bool can_receive(amno_modeller *modeller, amno_value point, const lookup *found) {
    amno_forms *forms = &modeller->forms;
    const amno_form form = amno_form_for(modeller, point);
    if (!form.node) return amno_is_point(amno_resolve(point));
    return form.places <= found->places &&
           amno_variable_of(forms, amno_with_places(forms, form, found->places)) != NETFMT_NONE;
}

static void look_up(amno_modeller *modeller, amno_form index, lookup *found, amno_value point) {
    amno_forms *forms = &modeller->forms;
    amno_summand *summands = found->summands.items;
    amno_form result = amno_with_places(forms, amno_form_for(modeller, point), found->places);
    // A choice between two numbers is linear in the index.
    if (!result.node && found->summands.count == 4 && !summands[2].variable && !summands[3].variable) {
        result = amno_sum_form(forms, amno_integer_form(forms, summands[2].factor), 1,
                               amno_scaled_form(forms, index, summands[3].factor - summands[2].factor));
        amno_give_form(modeller, point, (amno_form){result.node, found->places});
        return;
    }
    if (!result.node) {
        result = (amno_form){amno_variable_form(forms, found->min, found->max, AMNO_DEPENDENT).node, found->places};
        amno_give_form(modeller, point, result);
    }
    summands[0].variable = amno_variable_of(forms, index);
    summands[1].variable = amno_variable_of(forms, result);
    amno_post(forms, AMNO_ELEMENT, summands, found->summands.count);
}

// Makes a selector among the rows, and gives each wanted point of the goal its cell of the row selected.
static amno_form select_row(amno_modeller *modeller, amno_value goal, const bool *wanted, const form_list *cells,
                            size_t rows, amno_role role) {
    const uint32_t width = amno_goal_count(goal);
    const amno_value *points = amno_goal_points(goal);
    lookup columns[AMNO_WIDEST_POSTPONED] = {0};
    bool fits = true;
    for (uint32_t i = 0; i < width && fits; i++)
        fits = !wanted[i] || (list_items(&modeller->forms, cells->items + i, rows, width, &columns[i]) &&
                              can_receive(modeller, points[i], &columns[i]));
    // Two columns of one point must agree on its places.
    for (uint32_t i = 0; i < width; i++)
        for (uint32_t other = 0; other < i; other++)
            fits &= !wanted[i] || !wanted[other] || amno_resolve(points[i]) != amno_resolve(points[other]) ||
                    columns[i].places == columns[other].places;
    const amno_form selector = fits ? amno_variable_form(&modeller->forms, 0, rows - 1, role) : (amno_form){0};
    for (uint32_t i = 0; i < width; i++) {
        if (fits && wanted[i]) look_up(modeller, selector, &columns[i], points[i]);
        free(columns[i].summands.items);
    }
    return selector;
}

// The first forms are those of the call's points. False unless each element was translated, or one cannot hold.
static bool translate_alternative(amno_modeller *modeller, const amno_alternative *alternative, amno_form *forms) {
    bool *done = netfmt_allocate(alternative->element_count, sizeof *done);
    uint32_t left = alternative->element_count;
    for (uint32_t before = left + 1; left && left < before && !modeller->is_refuted;) {
        before = left;
        for (uint32_t i = 0; i < alternative->element_count; i++) {
            const amno_element *element = &alternative->elements[i];
            amno_form own[NETFMT_MOST_SYSTEM_INPUTS + 1] = {0};
            for (uint32_t place = 0; place < element->count; place++) own[place] = forms[element->points[place]];
            if (done[i] || !amno_translate_element(modeller, element->operation, own)) continue;
            for (uint32_t place = 0; place < element->count; place++) forms[element->points[place]] = own[place];
            done[i] = true;
            left--;
        }
    }
    free(done);
    amno_note_steps(modeller->machine, alternative->element_count);
    return left == 0 || modeller->is_refuted;
}

// Appends a row of the call's points for each alternative that may hold, and counts those in `modeller->alternative`.
static bool translate_alternatives(amno_modeller *modeller, const amno_postponable *choice, const amno_form *given,
                                   uint32_t width, form_list *cells) {
    bool fits = true;
    form_list forms = {0};
    for (const amno_alternative *next = choice->alternatives; fits && next < choice->alternatives + choice->count;
         next++) {
        const size_t requirements = modeller->requirements.count;
        forms.count = 0;
        NETFMT_RESERVE(forms, 1);
        for (uint32_t i = 0; i < next->point_count; i++)
            NETFMT_PUSH(forms, i < width ? given[i] : amno_number_form(&modeller->forms, next->constants[i]));
        modeller->is_refuted = false;
        fits = translate_alternative(modeller, next, forms.items);
        if (modeller->is_refuted) {
            modeller->requirements.count = requirements;
            continue;
        }
        for (uint32_t i = 0; i < width; i++) {
            fits &= forms.items[i].node != 0;
            NETFMT_PUSH(*cells, forms.items[i]);
        }
        modeller->alternative++;
    }
    free(forms.items);
    return fits;
}

static void post_requirements(amno_modeller *modeller, amno_form selector) {
    const uint32_t guard = amno_variable_of(&modeller->forms, selector);
    for (size_t i = 0; i < modeller->requirements.count; i++) {
        const amno_requirement needed = modeller->requirements.items[i];
        amno_post_linear(&modeller->forms, needed.kind, needed.form, guard, needed.alternative);
    }
}

static bool translate_choice(amno_modeller *modeller, amno_value goal, const amno_postponable *choice) {
    const uint32_t width = amno_goal_count(goal);
    amno_form given[AMNO_WIDEST_POSTPONED];
    bool wanted[AMNO_WIDEST_POSTPONED] = {0}, orders = true, has_variable = false;
    for (uint32_t i = 0; i < width; i++) {
        const amno_value point = amno_resolve(amno_goal_points(goal)[i]);
        given[i] = amno_form_for(modeller, point);
        wanted[i] = !given[i].node;
        if (wanted[i] && !amno_is_point(point)) return false;
        orders &= !wanted[i];
        has_variable |= !wanted[i] && amno_is_point(point);
    }
    if (!has_variable) return false;
    form_list cells = {0};
    modeller->alternative = 0;
    modeller->requirements.count = 0;
    bool fits = translate_alternatives(modeller, choice, given, width, &cells);
    const uint32_t rows = modeller->alternative;
    modeller->alternative = NETFMT_NONE;
    for (size_t i = 0; i < modeller->requirements.count; i++)
        orders &= modeller->requirements.items[i].kind == AMNO_AT_MOST;
    if (fits && rows == 0) {
        refute(modeller);
    } else if (fits) {
        const amno_form selector =
            select_row(modeller, goal, wanted, &cells, rows, orders ? AMNO_ORDERING : AMNO_DEPENDENT);
        fits = selector.node;
        if (fits) post_requirements(modeller, selector);
    }
    free(cells.items);
    return fits;
}

static amno_value cell_of(const amno_program *program, const amno_relation *table, size_t row, uint32_t column) {
    const size_t cell = row * table->count + column;
    return table->rows ? table->rows[cell] : amno_literal_value(program, table->source->cells[cell]);
}

static bool translate_table(amno_modeller *modeller, amno_value goal) {
    amno_machine *machine = modeller->machine;
    const amno_relation *table = amno_relation_of(machine, goal);
    amno_value keys[AMNO_WIDEST_POSTPONED];
    bool wanted[AMNO_WIDEST_POSTPONED], has_variable = false, fits = true;
    for (uint32_t i = 0; i < table->count; i++) {
        keys[i] = amno_resolve(amno_goal_points(goal)[i]);
        wanted[i] = amno_is_point(keys[i]);
        has_variable |= wanted[i] && amno_form_for(modeller, keys[i]).node;
        fits &= wanted[i] ? table->postponable->is_numeric[i] : amno_is_known(machine, keys[i]);
    }
    if (!fits || !has_variable) return false;
    form_list cells = {0};
    size_t rows = 0;
    for (size_t row = 0; row < table->source->rule_count; row++) {
        bool matches = true;
        for (uint32_t i = 0; i < table->count && matches; i++) {
            const amno_value cell = cell_of(machine->program, table, row, i);
            matches =
                wanted[i] || cell == keys[i] || (!amno_is_immediate(cell) && amno_compare(machine, cell, keys[i]) == 0);
        }
        for (uint32_t i = 0; i < table->count && matches; i++)
            NETFMT_PUSH(cells, wanted[i] ? amno_number_form(&modeller->forms, cell_of(machine->program, table, row, i))
                                         : (amno_form){0});
        rows += matches;
    }
    amno_note_steps(machine, table->source->rule_count);
    if (rows == 0) refute(modeller);
    fits = rows == 0 || select_row(modeller, goal, wanted, &cells, rows, AMNO_DEPENDENT).node;
    free(cells.items);
    return fits;
}

// False unless it is a whole list whose items all have forms.
static bool list_forms(amno_modeller *modeller, amno_value list, form_list *items) {
    for (list = amno_resolve(list); amno_is_list(list); list = amno_resolve(amno_tail(list))) {
        const amno_form item = amno_form_for(modeller, amno_head(list));
        if (!item.node) return false;
        NETFMT_PUSH(*items, item);
        amno_note_steps(modeller->machine, 1);
    }
    return list == AMNO_NIL;
}

static bool translate_nth(amno_modeller *modeller, const amno_value *points, const form_list *items) {
    amno_forms *forms = &modeller->forms;
    const amno_form place = amno_form_for(modeller, points[1]);
    if (place.places || amno_variable_of(forms, place) == NETFMT_NONE) return false;
    lookup found = {0};
    const bool fits = items->count && list_items(forms, items->items, items->count, 1, &found) &&
                      can_receive(modeller, points[2], &found);
    if (fits) {
        const amno_form_node *node = amno_node_of(forms, place);
        amno_form index = place;
        if (node->min < 0 || node->max >= (int64_t)items->count) {
            amno_variable *variable = &forms->model.variables.items[amno_variable_of(forms, place)];
            const amno_variable inside = {
                variable->min > 0 ? variable->min : 0,
                variable->max < (int64_t)items->count ? variable->max : (int64_t)items->count - 1, variable->role};
            if (inside.min > inside.max) {
                refute(modeller);
                index = amno_integer_form(forms, 0);
            } else {
                *variable = inside;
                forms->nodes.items[place.node].min = inside.min;
                forms->nodes.items[place.node].max = inside.max;
                forms->nodes.items[place.node].magnitude = amno_magnitude(inside.min, inside.max);
                if (inside.min == inside.max) index = amno_integer_form(forms, inside.min);
            }
        }
        look_up(modeller, index, &found, points[2]);
    }
    free(found.summands.items);
    return fits;
}

// Such numbers leave room for the sums of any number of tasks.
static bool is_time(amno_forms *forms, amno_form form) {
    return form.places == 0 && amno_node_of(forms, form)->magnitude <= INT64_C(1) << 40 &&
           amno_variable_of(forms, form) != NETFMT_NONE;
}

enum { MOST_TASKS = 1 << 16 };

static bool are_times(amno_forms *forms, const form_list *list, size_t count, bool are_amounts) {
    bool fits = list->count == count && count <= MOST_TASKS;
    for (size_t i = 0; i < list->count && fits; i++) {
        const amno_form item = list->items[i];
        fits = is_time(forms, item) &&
               (!are_amounts || (amno_is_constant_form(forms, item) && amno_node_of(forms, item)->min >= 0));
    }
    return fits;
}

static void order_pair(amno_forms *forms, const amno_form starts[2], const amno_form lengths[2]) {
    const uint32_t guard = amno_variable_of(forms, amno_variable_form(forms, 0, 1, AMNO_ORDERING));
    amno_form overlaps[2];
    for (uint32_t side = 0; side < 2; side++) {
        overlaps[side] =
            amno_sum_form(forms, amno_sum_form(forms, starts[side], 1, lengths[side]), -1, starts[1 - side]);
        amno_post_linear(forms, AMNO_AT_MOST, overlaps[side], guard, side);
    }
    // Two tasks that take no time may each be first, which is one derivation.
    if (amno_node_of(forms, lengths[0])->min + amno_node_of(forms, lengths[1])->min <= 0)
        amno_post_linear(forms, AMNO_AT_MOST, amno_sum_form(forms, amno_integer_form(forms, 1), -1, overlaps[0]), guard,
                         1);
}

static bool translate_disjoint(amno_modeller *modeller, const form_list *starts, const form_list *lengths) {
    amno_forms *forms = &modeller->forms;
    const size_t pairs = starts->count * starts->count / 2;
    if (!are_times(forms, starts, starts->count, false) || !are_times(forms, lengths, starts->count, false) ||
        !amno_can_afford(modeller->machine, pairs * 16 * sizeof(amno_form_node)))
        return false;
    summand_list tasks = {0};
    for (size_t i = 0; i < starts->count; i++) {
        for (size_t other = i + 1; other < starts->count; other++)
            order_pair(forms, (amno_form[]){starts->items[i], starts->items[other]},
                       (amno_form[]){lengths->items[i], lengths->items[other]});
        const int64_t length = amno_node_of(forms, lengths->items[i])->min;
        if (length > 0) NETFMT_PUSH(tasks, (amno_summand){length, amno_variable_of(forms, starts->items[i])});
    }
    if (tasks.count > 2) amno_post(forms, AMNO_DISJOINT, tasks.items, tasks.count);
    amno_note_steps(modeller->machine, pairs);
    free(tasks.items);
    return true;
}

static bool translate_cumulative(amno_forms *forms, const form_list lists[3], amno_form capacity) {
    const size_t count = lists[0].count;
    if (count == 0 || !are_times(forms, &lists[0], count, false) || !are_times(forms, &lists[1], count, true) ||
        !are_times(forms, &lists[2], count, true) || !is_time(forms, capacity))
        return false;
    summand_list summands = {0};
    NETFMT_PUSH(summands, (amno_summand){0, amno_variable_of(forms, capacity)});
    for (size_t i = 0; i < count; i++) {
        const uint32_t start = amno_variable_of(forms, lists[0].items[i]);
        NETFMT_PUSH(summands, (amno_summand){amno_node_of(forms, lists[1].items[i])->min, start});
        NETFMT_PUSH(summands, (amno_summand){amno_node_of(forms, lists[2].items[i])->min, 0});
    }
    amno_post(forms, AMNO_CUMULATIVE, summands.items, summands.count);
    free(summands.items);
    return true;
}

bool amno_translate_call(amno_modeller *modeller, amno_value goal) {
    const amno_postponable *call = amno_relation_of(modeller->machine, goal)->postponable;
    const amno_value *points = amno_goal_points(goal);
    if (call->kind == AMNO_POSTPONED_CHOICE) return translate_choice(modeller, goal, call);
    if (call->kind == AMNO_POSTPONED_TABLE) return translate_table(modeller, goal);
    form_list lists[3] = {0};
    bool fits = true;
    for (uint32_t i = 0; i < call->lists && fits; i++) fits = list_forms(modeller, points[i], &lists[i]);
    if (fits && call->kind == AMNO_POSTPONED_NTH)
        fits = translate_nth(modeller, points, &lists[0]);
    else if (fits && call->kind == AMNO_POSTPONED_DISJOINT)
        fits = translate_disjoint(modeller, &lists[0], &lists[1]);
    else if (fits)
        fits = translate_cumulative(&modeller->forms, lists, amno_form_for(modeller, points[3]));
    for (uint32_t i = 0; i < 3; i++) free(lists[i].items);
    return fits;
}
