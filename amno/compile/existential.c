// Existential parts: elements that share unknown points with each other, but not with the rest of the rule or its head.
// Where derivations are not counted, a part's first success is as good as all, and its other choices are cut.
//
// The cut is no part of a map. A net that is packed in the middle of a part loses it, and only finds an answer twice.
#include "amno/compile/cost.h"
#include "amno/compile/planner.h"

// Adds the element's unknown points. False if something outside the rule can see one of them.
static bool add_points(const amno_planner *planner, const amno_element *element, const bool *shown, bool *points) {
    const bool *parts = amno_parts_of(planner, element->points, element->count);
    for (uint32_t point = 0; point < planner->rule->point_count; point++) {
        if (!parts[point] || planner->points[point].known) continue;
        if (shown[point] || planner->points[point].value != NETFMT_NONE) return false;
        points[point] = true;
    }
    return true;
}

// Extends the set to the terms over those points.
static void add_terms(const amno_net *rule, bool *points) {
    for (uint32_t point = 0; point < rule->point_count; point++)
        for (uint32_t i = 0; i < rule->points[point].child_count; i++)
            points[point] |= points[rule->points[point].children[i]];
}

static bool has_one_of(const amno_element *element, const bool *points) {
    for (uint32_t place = 0; place < element->count; place++)
        if (points[element->points[place]]) return true;
    return false;
}

// The elements of the call's part, or NULL. A cut after a call of the rule's own cycle would make a loop a recursion.
static const bool *find_part(const amno_planner *planner, const amno_element *call) {
    const amno_net *rule = planner->rule;
    const amno_relation *own = &planner->ir->program->relations[planner->ir->direction->operation];
    const bool *shown = amno_parts_of(planner, rule->head, rule->head_count);
    bool *points = amno_parts_of(planner, NULL, 0);
    bool *members = netfmt_arena_allocate(&planner->ir->arena, rule->element_count, sizeof *members);
    while (call) {
        const amno_relation *callee = amno_callee_of(planner, call);
        if ((callee->on_cycle && (callee->component == own->component || own->frame_template)) ||
            !add_points(planner, call, shown, points))
            return NULL;
        members[call - rule->elements] = true;
        add_terms(rule, points);
        call = NULL;
        for (uint32_t i = 0; !call && i < rule->element_count; i++)
            if (!planner->done[i] && !members[i] && has_one_of(&rule->elements[i], points)) call = &rule->elements[i];
    }
    return members;
}

static bool may_succeed_twice(amno_planner *planner, const amno_element *call) {
    const double nearly_one = 1.2;
    const amno_relation *callee = amno_callee_of(planner, call);
    if (callee->kind == AMNO_RANGE) return !planner->points[call->points[2]].known;
    if (callee->kind == AMNO_RULES || callee->remembered) return amno_natural_direction(planner, call)->may_choose;
    if (callee->kind == AMNO_INNER)
        return callee->source->kind == NETFMT_CLOSURE || callee->source->kind == NETFMT_DISTANCE;
    if (callee->kind != AMNO_TABLE) return false;
    double rows = callee->source->rule_count;
    for (uint32_t place = 0; place < call->count; place++)
        if (planner->points[call->points[place]].known)
            rows /= amno_column_profile(planner->ir->program, call->operation, place)->distinct;
    return rows > nearly_one;
}

static uint32_t pending_in(const amno_planner *planner, const bool *members) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < planner->rule->element_count; i++) count += members[i] && !planner->done[i];
    return count;
}

void amno_open_part(amno_planner *planner, const amno_element *call) {
    // The choices of a call outside a part must not be cut with it.
    while (planner->part && !planner->part->members[call - planner->rule->elements])
        planner->part = planner->part->outer;
    const amno_relation *callee = amno_callee_of(planner, call);
    if (planner->ir->program->relations[planner->ir->direction->operation].counted ||
        !(callee->has_choice || callee->recursive))
        return;
    const bool *members = find_part(planner, call);
    if (!members || (planner->part && pending_in(planner, planner->part->members) == pending_in(planner, members)) ||
        !may_succeed_twice(planner, call))
        return;
    const amno_part part = {members, *amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_NEW_POINT}, 1),
                            planner->rule->element_count - planner->pending, planner->part};
    planner->part = netfmt_arena_duplicate(&planner->ir->arena, &part, 1, sizeof part);
}

void amno_close_parts(amno_planner *planner) {
    const amno_part *outermost = NULL;
    for (; planner->part && pending_in(planner, planner->part->members) == 0; planner->part = planner->part->outer) {
        outermost = planner->part;
        for (amno_turn *turn = planner->turns + outermost->first_turn; turn <= amno_last_turn(planner); turn++)
            turn->is_existential = true;
    }
    if (outermost) amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_CUT, .uses = {&outermost->mark, 1}}, 0);
}
