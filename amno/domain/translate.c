#include "amno/domain/translate.h"

#include "amno/compile/postponable.h"
#include "amno/domain/modeller.h"
#include "amno/term/number.h"
#include "amno/term/unify.h"

#include <stdlib.h>

enum { STEPS_FOR_A_GOAL = 64 };

amno_form amno_form_for(amno_modeller *modeller, amno_value value) {
    value = amno_resolve(value);
    if (!amno_is_point(value)) return amno_number_form(&modeller->forms, value);
    const uint64_t code = amno_hash_get(&modeller->forms_of_points, value);
    return (amno_form){(uint32_t)code, (uint32_t)(code >> 32)};
}

void amno_give_form(amno_modeller *modeller, amno_value point, amno_form form) {
    point = amno_resolve(point);
    *amno_hash_slot(&modeller->forms_of_points, point) = (uint64_t)form.places << 32 | form.node;
    NETFMT_PUSH(modeller->defined, point);
}

static bool translate_goal(amno_modeller *modeller, amno_value goal) {
    const amno_relation *relation = amno_relation_of(modeller->machine, goal);
    const uint32_t operation = amno_goal_operation(goal);
    amno_note_steps(modeller->machine, STEPS_FOR_A_GOAL);
    if (relation->postponable) return amno_translate_call(modeller, goal);
    if (!amno_propagates(operation) && operation != NETFMT_WITHIN) return false;
    amno_value points[NETFMT_MOST_SYSTEM_INPUTS + 1] = {0};
    amno_form forms[NETFMT_MOST_SYSTEM_INPUTS + 1] = {0};
    bool is_new[NETFMT_MOST_SYSTEM_INPUTS + 1] = {0}, has_other_kind = false, has_variable = false;
    for (uint32_t i = 0; i < relation->count; i++) {
        points[i] = amno_resolve(amno_goal_points(goal)[i]);
        forms[i] = amno_form_for(modeller, points[i]);
        is_new[i] = !forms[i].node;
        has_variable |= amno_is_point(points[i]) && !is_new[i];
        if (amno_is_point(points[i]) || !is_new[i]) continue;
        if (operation != AMNO_DIFFERENCE || amno_is_number(points[i])) return false;
        has_other_kind = true;
    }
    if (has_other_kind) return has_variable; // a number differs from all else
    if (!amno_translate_element(modeller, operation, forms)) return false;
    for (uint32_t i = 0; i < relation->count; i++)
        if (is_new[i]) amno_give_form(modeller, points[i], forms[i]);
    return true;
}

// A goal that is to be tried again when a point gets a form.
typedef struct {
    size_t goal, next; // the second counts from 1
} retry;

typedef struct {
    amno_modeller modeller;
    const amno_values *goals;
    amno_translation *result;
    amno_hash_map first_retries; // by point
    NETFMT_VECTOR(retry) retries;
    amno_hash_map exported; // from a point to its place, plus one
    amno_values points;
} session;

static void list_points(session *work, amno_value goal) {
    work->points.count = 0;
    for (uint32_t i = 0; i < amno_goal_count(goal); i++)
        amno_list_unbound(work->modeller.machine, amno_goal_points(goal)[i], INT64_MAX, &work->points);
}

static void retry_later(session *work, size_t goal) {
    list_points(work, work->goals->items[goal]);
    for (size_t i = 0; i < work->points.count; i++) {
        if (amno_form_for(&work->modeller, work->points.items[i]).node) continue;
        uint64_t *first = amno_hash_slot(&work->first_retries, work->points.items[i]);
        NETFMT_PUSH(work->retries, (retry){goal, *first});
        *first = work->retries.count;
    }
}

// Domains go first, so that their points are variables and not sums.
static void absorb(session *work) {
    amno_modeller *modeller = &work->modeller;
    const amno_value *goals = work->goals->items;
    bool *is_absorbed = work->result->is_absorbed;
    for (size_t i = 0; i < work->goals->count; i++)
        is_absorbed[i] = amno_goal_operation(goals[i]) == NETFMT_WITHIN && translate_goal(modeller, goals[i]);
    if (modeller->defined.count == 0) return;
    modeller->defined.count = 0;
    for (size_t i = 0; i < work->goals->count; i++) {
        is_absorbed[i] = is_absorbed[i] || translate_goal(modeller, goals[i]);
        if (!is_absorbed[i]) retry_later(work, i);
    }
    // A goal that was last tried after a point got its form need not be tried for that point.
    size_t *tried_after = netfmt_allocate(work->goals->count, sizeof *tried_after);
    for (size_t next = 0; next < modeller->defined.count; next++)
        for (size_t at = amno_hash_get(&work->first_retries, modeller->defined.items[next]); at;
             at = work->retries.items[at - 1].next) {
            const size_t goal = work->retries.items[at - 1].goal;
            if (is_absorbed[goal] || tried_after[goal] > next) continue;
            tried_after[goal] = modeller->defined.count;
            is_absorbed[goal] = translate_goal(modeller, goals[goal]);
        }
    free(tried_after);
}

static bool export_points(session *work, bool is_watched) {
    amno_forms *forms = &work->modeller.forms;
    for (size_t i = 0; i < work->points.count; i++) {
        const amno_value point = work->points.items[i];
        const amno_form form = amno_form_for(&work->modeller, point);
        if (!form.node || amno_hash_get(&work->exported, point)) continue;
        const amno_export export = {amno_variable_of(forms, form), form.places, is_watched};
        if (export.variable == NETFMT_NONE) return false;
        NETFMT_PUSH(forms->model.exports, export);
        NETFMT_PUSH(work->result->points, point);
        *amno_hash_slot(&work->exported, point) = forms->model.exports.count;
    }
    return true;
}

static bool export_all(session *work, amno_translation_request request) {
    bool fits = true;
    for (size_t i = 0; i < work->goals->count && fits; i++) {
        if (work->result->is_absorbed[i]) continue;
        list_points(work, work->goals->items[i]);
        fits = export_points(work, true);
    }
    work->points.count = 0;
    for (size_t i = 0; i < request.shown->count; i++)
        amno_list_unbound(work->modeller.machine, request.shown->items[i], INT64_MAX, &work->points);
    fits = fits && export_points(work, false);
    const amno_form objective = amno_form_for(&work->modeller, request.objective);
    const uint32_t variable = amno_variable_of(&work->modeller.forms, objective);
    if (variable != NETFMT_NONE)
        work->modeller.forms.model.objective = (amno_export){variable, objective.places, false};
    return fits;
}

bool amno_translate(amno_machine *machine, amno_translation_request request, amno_translation *result) {
    *result = (amno_translation){.is_absorbed = netfmt_allocate(request.goals->count, sizeof(bool))};
    session work = {.modeller = {.machine = machine, .alternative = NETFMT_NONE}, request.goals, result};
    amno_open_forms(&work.modeller.forms);
    absorb(&work);
    const bool fits = work.modeller.forms.model.variables.count > 1 && export_all(&work, request);
    if (!fits) memset(result->is_absorbed, 0, request.goals->count * sizeof(bool));
    result->model = work.modeller.forms.model;
    result->has_overflowed = work.modeller.forms.has_overflowed;
    amno_close_forms(&work.modeller.forms);
    amno_hash_clear(&work.modeller.forms_of_points);
    amno_hash_clear(&work.first_retries);
    amno_hash_clear(&work.exported);
    void *const blocks[] = {work.modeller.defined.items, work.modeller.requirements.items, work.retries.items,
                            work.points.items};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    return fits;
}

void amno_free_translation(amno_translation *translation) {
    amno_free_model(&translation->model);
    free(translation->is_absorbed);
    free(translation->points.items);
}
