#include "amno/compile/flow.h"

#include "amno/compile/dependence_graph.h"

#include <stdlib.h>

// Values reach free points alone. Until one is known, each element that has it may bind it further, and so becomes its
// source in turn.
typedef struct amno_flow_point {
    amno_port source;
    bool reached, known;
    uint32_t obstacle; // of a compound: a free point under it that was not known when last seen
    uint32_t uses;
    uint64_t walk;
} flow_point;

static void visit(amno_flow *flow, uint32_t point) {
    if (flow->points[point].walk == flow->walks || flow->rule->points[point].kind == AMNO_CONSTANT) return;
    flow->points[point].walk = flow->walks;
    amno_numbers *list = flow->rule->points[point].kind == AMNO_FREE ? &flow->leaves : &flow->stack;
    NETFMT_PUSH(*list, point);
}

// Lists the free points under this one in `leaves`, and returns their number.
static size_t list_leaves(amno_flow *flow, uint32_t point) {
    flow->walks++;
    flow->leaves.count = 0;
    visit(flow, point);
    while (flow->stack.count) {
        const amno_point *shape = &flow->rule->points[flow->stack.items[--flow->stack.count]];
        for (uint32_t i = 0; i < shape->child_count; i++) visit(flow, shape->children[i]);
    }
    return flow->leaves.count;
}

static flow_point *leaf_at(const amno_flow *flow, size_t place) {
    return &flow->points[flow->leaves.items[place]];
}

static void put_out(amno_flow *flow, uint32_t point, amno_port source, bool known) {
    for (size_t i = list_leaves(flow, point); i-- > 0;) {
        flow_point *leaf = leaf_at(flow, i);
        if (leaf->known) continue;
        leaf->source = source;
        leaf->reached = true;
        leaf->known = known;
    }
}

amno_flow amno_new_flow(amno_program *program, const amno_net *rule, const uint8_t *modes) {
    amno_flow flow = {
        .program = program, .rule = rule, .points = netfmt_allocate(rule->point_count, sizeof(flow_point))};
    for (uint32_t point = 0; point < rule->point_count; point++) {
        flow.points[point].known = rule->points[point].kind == AMNO_CONSTANT;
        flow.points[point].obstacle = NETFMT_NONE;
    }
    for (uint32_t place = 0; place < rule->head_count; place++)
        if (modes[place] == AMNO_MODE_KNOWN || modes[place] == AMNO_MODE_ANY)
            put_out(&flow, rule->head[place], (amno_port){NETFMT_NONE, place}, modes[place] == AMNO_MODE_KNOWN);
    return flow;
}

void amno_free_flow(amno_flow *flow) {
    free(flow->points);
    free(flow->turns.items);
    free(flow->needs.items);
    free(flow->leaves.items);
    free(flow->stack.items);
}

bool amno_flow_knows(amno_flow *flow, uint32_t point) {
    flow_point *state = &flow->points[point];
    if (state->known || flow->rule->points[point].kind == AMNO_FREE) return state->known;
    if (state->obstacle != NETFMT_NONE && !flow->points[state->obstacle].known) return false;
    for (size_t i = list_leaves(flow, point); i-- > 0;) {
        state->obstacle = flow->leaves.items[i];
        if (!leaf_at(flow, i)->known) return false;
    }
    return state->known = true;
}

bool amno_flow_may_bind(const amno_flow *flow, uint32_t point) {
    return flow->rule->points[point].kind != AMNO_FREE || flow->points[point].reached;
}

void amno_flow_modes(amno_flow *flow, const amno_element *element, uint8_t *modes) {
    for (uint32_t place = 0; place < element->count; place++) flow->points[element->points[place]].uses = 0;
    for (uint32_t place = 0; place < element->count; place++)
        for (size_t i = list_leaves(flow, element->points[place]); i-- > 0;) leaf_at(flow, i)->uses++;
    for (uint32_t place = 0; place < element->count; place++) {
        const uint32_t point = element->points[place];
        const bool fresh = !amno_flow_may_bind(flow, point) && flow->points[point].uses == 1;
        modes[place] = amno_flow_knows(flow, point) ? AMNO_MODE_KNOWN : fresh ? AMNO_MODE_HOLE : AMNO_MODE_ANY;
    }
}

// AMNO_FORKS if it could, given something to run beside.
static amno_fork_verdict fitness_of(amno_flow *flow, const amno_element *element, const amno_direction *callee) {
    const amno_relation *relation = &flow->program->relations[element->operation];
    if (!amno_is_long(relation)) return relation->kind == AMNO_INNER ? AMNO_IS_SEARCH : AMNO_IS_SHORT;
    uint8_t *modes = netfmt_allocate(element->count, sizeof *modes);
    amno_flow_modes(flow, element, modes);
    amno_fork_verdict verdict = callee->determinate ? AMNO_FORKS : AMNO_MAY_CHOOSE;
    for (uint32_t place = element->count; place-- > 0;) {
        const amno_point *point = &flow->rule->points[element->points[place]];
        const bool is_atom = point->kind == AMNO_CONSTANT && !amno_is_compound(point->word);
        if (place < relation->inputs && modes[place] != AMNO_MODE_KNOWN) verdict = AMNO_LACKS_INPUT;
        if (place >= relation->inputs && modes[place] != AMNO_MODE_HOLE && !is_atom) verdict = AMNO_SHARES_OUTPUT;
    }
    free(modes);
    return verdict;
}

static void add_needs(amno_flow *flow, amno_turn *turn, const uint32_t *points, uint32_t count) {
    turn->first_need = flow->needs.count;
    for (uint32_t place = 0; place < count; place++)
        for (size_t i = 0, leaves = list_leaves(flow, points[place]); i < leaves; i++)
            if (leaf_at(flow, i)->reached) NETFMT_PUSH(flow->needs, (amno_need){leaf_at(flow, i)->source, place});
    turn->end_need = flow->needs.count;
}

void amno_take_turn(amno_flow *flow, amno_turn turn, bool waits) {
    const amno_element *element = &flow->rule->elements[turn.element];
    turn.verdict = fitness_of(flow, element, turn.callee);
    add_needs(flow, &turn, element->points, element->count);
    for (uint32_t place = 0; place < element->count; place++)
        put_out(flow, element->points[place], (amno_port){(uint32_t)flow->turns.count, place},
                turn.callee ? turn.callee->known_after[place] : !waits && element->operation != AMNO_DIFFERENCE);
    NETFMT_PUSH(flow->turns, turn);
}

amno_turn amno_flow_results(amno_flow *flow) {
    amno_turn results = {.element = NETFMT_NONE};
    add_needs(flow, &results, flow->rule->head, flow->rule->head_count);
    return results;
}

static amno_graph graph_of(const amno_flow *flow) {
    amno_graph graph = {0};
    for (size_t i = 0; i < flow->turns.count; i++) {
        amno_add_operator(&graph, NETFMT_NONE);
        for (size_t need = flow->turns.items[i].first_need; need < flow->turns.items[i].end_need; need++)
            if (flow->needs.items[need].source.turn != NETFMT_NONE)
                amno_add_arc(&graph, flow->needs.items[need].source.turn);
    }
    return graph;
}

// An element forks while an earlier one that it does not follow is under way. All that it follows must by then be
// done, or be able to fork too.
void amno_judge_forks(amno_flow *flow) {
    amno_graph graph = graph_of(flow);
    amno_turn *turns = flow->turns.items;
    uint64_t *preimage = amno_new_row(&graph);
    uint32_t *free_from = netfmt_allocate(flow->turns.count, sizeof *free_from); // the first turn that it may overlap
    for (uint32_t turn = 0; turn < flow->turns.count; turn++) {
        if (turns[turn].verdict != AMNO_FORKS) {
            free_from[turn] = turn + 1;
            continue;
        }
        const amno_operators sources = amno_neighbours(&graph, AMNO_BEFORE, turn);
        for (size_t i = 0; i < sources.count; i++)
            if (free_from[sources.items[i]] > free_from[turn]) free_from[turn] = free_from[sources.items[i]];
        amno_get_row(&graph, AMNO_FOLLOWS, turn, preimage);
        turns[turn].verdict = AMNO_IS_ALONE;
        for (uint32_t host = free_from[turn]; host < turn; host++) {
            if (amno_row_has(preimage, host) || turns[host].verdict >= AMNO_IS_SHORT) continue;
            turns[turn].verdict = AMNO_FORKS;
            turns[host].hosts_forks = true;
            if (turns[host].verdict == AMNO_IS_ALONE) turns[host].verdict = AMNO_GOES_FIRST;
        }
    }
    free(free_from);
    free(preimage);
    amno_free_graph(&graph);
}
