// A search of the orders, cheapest step first, with a bound and a record of the best way to each set of calls. It is
// whole for joins of up to about ten calls, and ever more greedy for longer ones. Only ties depend on the written
// order.
#include "amno/compile/cost.h"

#include <stdlib.h>

enum { MOST_CALLS = 64, MOST_WORK = 300000 };

// Without tables to go by, estimates are rough, and the written order may hold what its author knows.
static const double ROUGH_MARGIN = 3, TIE_MARGIN = 1.0001;

typedef struct {
    uint8_t calls[MOST_CALLS];
    uint32_t count;
    amno_stage stage; // after them
} route;

typedef struct {
    amno_cost_model *model;
    bool may_cut, reads_tables;
    uint32_t count, barrier; // the second is NETFMT_NONE if there is none
    uint32_t elements[MOST_CALLS];
    route written;
} join;

static uint64_t bit(uint32_t call) {
    return UINT64_C(1) << call;
}

static double total_of(const amno_stage *stage) {
    return stage->cost + stage->rows;
}

// The calls in this one's group, if nothing else uses their values; else none.
static uint64_t existential_part(const join *whole, const amno_stage *stage, const uint32_t *groups, uint64_t left,
                                 uint32_t call) {
    const amno_cost_model *model = whole->model;
    const uint32_t group = groups[whole->elements[call]];
    if (groups[model->rule->element_count] == group) return 0;
    uint64_t part = 0;
    int32_t outside = 0;
    for (uint32_t i = 0; i < model->rule->element_count; i++)
        outside += !stage->done[i] && groups[i] == group && amno_modelled_callee(model, i)->kind != AMNO_LIGHT;
    for (uint32_t i = 0; i < whole->count; i++)
        if ((left & bit(i)) && i != whole->barrier && groups[whole->elements[i]] == group) part |= bit(i), outside--;
    return outside ? 0 : part;
}

static void stop_at_first_success(const amno_stage *before, amno_stage *after) {
    if (after->rows <= before->rows) return;
    after->cost = before->cost + before->rows + (after->cost - before->cost) * before->rows / after->rows;
    after->rows = before->rows;
}

typedef struct {
    const join *whole;
    uint64_t calls, outside; // those to order, and those that come after them
    amno_hash_map totals;    // for each set of calls left, the address of the least total so far
    route best;
    bool has_best;
} search;

static bool find_route(const join *whole, const route *from, uint64_t calls, uint64_t outside, route *best);

// A call whose rows are a guess stays after those before it, as the barrier does: a range may have 10^12 members.
static bool take_call(const join *whole, uint64_t left, uint32_t call, route *way) {
    const uint32_t element = whole->elements[call];
    const bool is_early = left & (bit(call) - 1), was_guess = way->stage.is_guess;
    if (call == whole->barrier ? is_early : !amno_can_move(whole->model, &way->stage, element)) return false;
    const bool may_guess = !is_early || (whole->reads_tables && amno_is_walk(whole->model, &way->stage, element));
    way->stage.is_guess = false;
    way->stage =
        (call == whole->barrier ? amno_stage_after_unknown : amno_stage_after)(whole->model, &way->stage, element);
    if (!may_guess && way->stage.is_guess) return false;
    way->stage.is_guess |= was_guess;
    way->calls[way->count++] = (uint8_t)call;
    return true;
}

// Lists the ways to go on by one call, or by one whole existential part, with the cheapest first.
static uint32_t list_steps(const search *seek, const route *from, uint64_t left, route *steps) {
    const join *whole = seek->whole;
    const uint32_t *groups = whole->may_cut ? amno_group_elements(whole->model, &from->stage, true) : NULL;
    uint32_t count = 0;
    for (uint64_t rest = left; rest; rest &= rest - 1) {
        const uint32_t call = (uint32_t)__builtin_ctzll(rest);
        const uint64_t part = groups ? existential_part(whole, &from->stage, groups, left, call) : 0;
        route step = *from;
        if ((part & bit(call)) && part != seek->calls) {
            if ((part & (bit(call) - 1)) || !find_route(whole, from, part, seek->outside | (left & ~part), &step))
                continue;
            stop_at_first_success(&from->stage, &step.stage);
        } else if (!take_call(whole, left | seek->outside, call, &step)) {
            continue;
        }
        uint32_t at = count++;
        for (; at > 0 && total_of(&steps[at - 1].stage) > total_of(&step.stage); at--) steps[at] = steps[at - 1];
        steps[at] = step;
    }
    return count;
}

static bool is_best_way(search *seek, uint64_t left, double total) {
    uint64_t *slot = amno_hash_slot(&seek->totals, left);
    if (*slot && *(const double *)amno_address(*slot, 0) <= total) return false;
    *slot = amno_tagged(netfmt_arena_duplicate(&seek->whole->model->arena, &total, 1, sizeof total), 0);
    return true;
}

static void extend(search *seek, const route *from, uint64_t left) {
    if (seek->has_best && from->stage.cost >= total_of(&seek->best.stage)) return;
    if (!is_best_way(seek, left, total_of(&from->stage))) return;
    if (!left) {
        seek->best = *from;
        seek->has_best = true;
        return;
    }
    route *steps = netfmt_reallocate(NULL, (size_t)__builtin_popcountll(left), sizeof *steps);
    const uint32_t count = list_steps(seek, from, left, steps);
    for (uint32_t i = 0; i < count && (i == 0 || seek->whole->model->work < MOST_WORK); i++) {
        uint64_t rest = left;
        for (uint32_t at = from->count; at < steps[i].count; at++) rest &= ~bit(steps[i].calls[at]);
        extend(seek, &steps[i], rest);
    }
    free(steps);
}

static bool find_route(const join *whole, const route *from, uint64_t calls, uint64_t outside, route *best) {
    search seek = {.whole = whole, .calls = calls, .outside = outside};
    extend(&seek, from, calls);
    amno_hash_clear(&seek.totals);
    *best = seek.best;
    return seek.has_best;
}

// Flow order, in the abstract. Where a point may be bound, a call is taken to be ready, so a barrier is never late.

typedef struct {
    const amno_stage *stage;
    const bool *open;
    const amno_net *rule;
    const uint32_t *points;
} asked_call;

static amno_certainty is_bound(void *call, uint32_t place) {
    const asked_call *asked = call;
    const uint32_t point = asked->points[place];
    return asked->stage->points[point] || asked->open[point] || asked->rule->points[point].kind != AMNO_FREE
               ? AMNO_PERHAPS
               : AMNO_NEVER;
}

static amno_certainty are_known(void *call, uint32_t count) {
    for (uint32_t place = 0; place < count; place++)
        if (is_bound(call, place) == AMNO_NEVER) return AMNO_NEVER;
    return AMNO_PERHAPS;
}

static bool is_test(const amno_cost_model *model, const amno_stage *stage, uint32_t element) {
    const amno_element *call = &model->rule->elements[element];
    for (uint32_t place = 0; place < call->count; place++)
        if (!stage->points[call->points[place]]) return false;
    return amno_may_be_test(amno_modelled_callee(model, element));
}

static uint32_t next_in_flow(const amno_cost_model *model, const amno_stage *stage, const bool *open) {
    uint32_t first = NETFMT_NONE, guessing = NETFMT_NONE;
    for (uint32_t i = 0; i < model->rule->element_count; i++) {
        const amno_relation *callee = amno_modelled_callee(model, i);
        asked_call asked = {stage, open, model->rule, model->rule->elements[i].points};
        if (stage->done[i] || callee->kind == AMNO_LIGHT) continue;
        if (is_test(model, stage, i)) return i;
        if (first != NETFMT_NONE) continue;
        if (callee->awaited) {
            if (are_known(&asked, callee->awaited) != AMNO_NEVER) first = i;
        } else if (!amno_may_guess(callee) || amno_avoids_guess(callee, (amno_inquiry){is_bound, are_known, &asked})) {
            first = i;
        } else if (guessing == NETFMT_NONE) {
            guessing = i;
        }
    }
    return first != NETFMT_NONE ? first : guessing;
}

static void add_call(join *whole, uint32_t element, bool is_barrier) {
    const uint32_t call = whole->count++;
    whole->elements[call] = element;
    if (is_barrier) whole->barrier = call;
    take_call(whole, 0, call, &whole->written);
}

// Later calls may go before the barrier if no recursive call shares an unknown point with them, however indirectly.
static void add_calls_after_barrier(join *whole, const amno_stage *before) {
    amno_cost_model *model = whole->model;
    const uint32_t count = model->rule->element_count, *groups = amno_group_elements(model, before, false);
    bool *is_barred = netfmt_arena_allocate(&model->arena, count + 1 + model->rule->point_count, sizeof *is_barred);
    for (uint32_t i = 0; i < count; i++)
        is_barred[groups[i]] |=
            !before->done[i] && (amno_modelled_callee(model, i)->recursive || i == whole->elements[whole->barrier]);
    for (uint32_t i = 0; i < count && whole->count < MOST_CALLS; i++)
        if (!whole->written.stage.done[i] && amno_modelled_callee(model, i)->kind != AMNO_LIGHT &&
            !is_barred[groups[i]] && amno_can_move(model, &whole->written.stage, i))
            add_call(whole, i, false);
}

static void follow_flow(join *whole, const bool *initially_open) {
    amno_cost_model *model = whole->model;
    bool *open = netfmt_arena_allocate(&model->arena, model->rule->point_count, sizeof *open), may_be_aliased = false;
    for (uint32_t i = 0; initially_open && i < model->rule->point_count; i++)
        may_be_aliased |= open[i] = initially_open[i];
    while (whole->count < MOST_CALLS) {
        // System elements may pass on what is bound but not known.
        for (uint32_t i = 0; (may_be_aliased || whole->written.stage.waits) && i < model->rule->element_count; i++)
            for (uint32_t at = model->first_leaf[i];
                 amno_modelled_callee(model, i)->kind == AMNO_LIGHT && at < model->first_leaf[i + 1]; at++)
                open[model->leaves.items[at]] = true;
        const amno_stage before = whole->written.stage;
        const uint32_t element = next_in_flow(model, &before, open);
        if (element == NETFMT_NONE) return;
        const bool is_barrier = !amno_can_move(model, &before, element);
        if (is_barrier && whole->count == 0) return;
        add_call(whole, element, is_barrier);
        if (is_barrier) {
            add_calls_after_barrier(whole, &before);
            return;
        }
        for (uint32_t at = model->first_leaf[element]; at < model->first_leaf[element + 1]; at++) {
            open[model->leaves.items[at]] = true;
            may_be_aliased |= !whole->written.stage.points[model->leaves.items[at]];
        }
    }
}

static route choose_route(join *whole, const amno_stage *first, const bool *open) {
    const route start = whole->written = (route){.stage = *first};
    follow_flow(whole, open);
    for (uint32_t i = 0; i < whole->count; i++)
        whole->reads_tables |=
            i != whole->barrier && amno_modelled_callee(whole->model, whole->elements[i])->reads_tables;
    route best;
    if (whole->count < 2 || !find_route(whole, &start, UINT64_MAX >> (MOST_CALLS - whole->count), 0, &best) ||
        whole->model->has_clash)
        return whole->written;
    const double margin = whole->reads_tables && !whole->written.stage.is_guess ? TIE_MARGIN : ROUGH_MARGIN;
    return margin * total_of(&best.stage) < total_of(&whole->written.stage) ? best : whole->written;
}

amno_stage amno_last_stage(amno_cost_model *model, const bool *known, bool *ends) {
    const amno_stage first = amno_first_stage(model, known, NULL);
    join whole = {.model = model, .barrier = NETFMT_NONE};
    const amno_stage last = choose_route(&whole, &first, NULL).stage;
    *ends = whole.barrier == NETFMT_NONE;
    for (uint32_t i = 0; i < model->rule->element_count; i++)
        *ends &= last.done[i] || amno_modelled_callee(model, i)->kind == AMNO_LIGHT;
    return last;
}

uint32_t amno_order_join(amno_program *program, const amno_join_request *request, uint32_t *order) {
    amno_cost_model model = amno_new_model(program, request->rule, 0);
    const amno_stage first = amno_first_stage(&model, request->known, request->done);
    join whole = {.model = &model, .may_cut = request->may_cut, .barrier = NETFMT_NONE};
    const route chosen = choose_route(&whole, &first, request->open);
    uint32_t count = 0;
    for (; count < chosen.count && chosen.calls[count] != whole.barrier; count++)
        order[count] = whole.elements[chosen.calls[count]];
    amno_free_cost_model(&model);
    return count;
}
