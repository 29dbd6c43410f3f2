#include "amno/compile/traits.h"

#include <stdlib.h>

// A trait that takes longer to go round a cycle of relations is missed, which costs only speed.
enum { MOST_ROUNDS = 3 };

static bool is_long(const amno_relation *callee) {
    return callee->kind != AMNO_LIGHT && (callee->has_choice || callee->recursive);
}

static void study_rule(const amno_program *program, amno_relation *relation, const amno_net *rule, bool *early) {
    bool has_more_to_do = false;
    memset(early, false, rule->point_count * sizeof *early);
    for (uint32_t i = rule->element_count; i-- > 0;) {
        const amno_element *element = &rule->elements[i];
        const amno_relation *callee = &program->relations[element->operation];
        const bool binds = callee->kind != AMNO_LIGHT || callee->count > callee->inputs;
        for (uint32_t place = 0; place < element->count; place++)
            early[element->points[place]] |=
                (binds && has_more_to_do) || (callee->binds_early && callee->binds_early[place]);
        has_more_to_do |= is_long(callee);
        relation->reads_tables |= callee->reads_tables;
        relation->keeps_turn |= callee->keeps_turn || element->operation == NETFMT_NUMBER;
    }
    for (uint32_t point = rule->point_count; point-- > 0;)
        for (uint32_t i = 0; early[point] && i < rule->points[point].child_count; i++)
            early[rule->points[point].children[i]] = true;
    for (uint32_t place = 0; has_more_to_do && place < relation->count; place++)
        relation->binds_early[place] |= early[rule->head[place]] || rule->points[rule->head[place]].kind != AMNO_FREE;
}

static bool is_cell(const amno_point *point) {
    return point->kind == AMNO_COMPOUND && point->word == AMNO_LIST_HEADER;
}

// `tail` is the point that is the rest of the list, or NETFMT_NONE.
static bool only_goes_down(const amno_program *program, const amno_relation *relation, const amno_net *rule,
                           uint32_t place, uint32_t tail) {
    for (const amno_element *call = rule->elements; call < rule->elements + rule->element_count; call++) {
        const amno_relation *callee = &program->relations[call->operation];
        const uint32_t list = callee == relation ? place + 1 : callee->tested_list;
        // These may not end on values that the other calls would have rejected, or depend on their turn.
        if (call->operation == NETFMT_POW || call->operation == NETFMT_SHIFT_LEFT || call->operation == NETFMT_WITHIN ||
            call->operation == NETFMT_NUMBER || callee->keeps_turn)
            return false;
        if (callee->kind == AMNO_LIGHT || (callee->kind == AMNO_RULES && !is_long(callee))) continue;
        if (!list ||
            (call->points[list - 1] != tail && (callee == relation || call->points[list - 1] != rule->head[place])))
            return false;
    }
    return true;
}

// One rule that hands the list on; or one for [] and one for [x|t].
static bool tests_list(const amno_program *program, const amno_relation *relation, uint32_t place) {
    const uint32_t count = relation->source->rule_count;
    uint32_t ends = 0, cells = 0;
    for (uint32_t i = 0; i < count; i++) {
        const amno_net *rule = relation->rules[i];
        if (!rule) return false;
        const amno_point *list = &rule->points[rule->head[place]];
        ends += list->kind == AMNO_CONSTANT && list->word == AMNO_NIL;
        cells += is_cell(list);
        if (!only_goes_down(program, relation, rule, place, is_cell(list) ? list->children[1] : NETFMT_NONE))
            return false;
    }
    return count == 1 || (ends == 1 && cells == 1);
}

static void find_tested_list(const amno_program *program, amno_relation *relation) {
    if (relation->kind != AMNO_RULES || !relation->recursive || relation->stepped || relation->source->rule_count > 2)
        return;
    for (uint32_t place = 0; place < relation->inputs && !relation->tested_list; place++)
        if (tests_list(program, relation, place)) relation->tested_list = place + 1;
}

void amno_find_traits(amno_program *program, const uint32_t *members, size_t count) {
    NETFMT_VECTOR(bool) early = {0};
    const bool on_cycle = program->relations[AMNO_FIRST_RELATION + members[0]].on_cycle;
    for (uint32_t round = 0; round < (on_cycle ? MOST_ROUNDS : 1); round++) {
        for (size_t i = count; i-- > 0;) {
            amno_relation *relation = &program->relations[AMNO_FIRST_RELATION + members[i]];
            if (relation->kind == AMNO_TABLE)
                program->has_tables |= relation->reads_tables = relation->source->rule_count > AMNO_SCANNED_ROWS;
            if (relation->kind == AMNO_INNER) {
                const amno_relation *searched = &program->relations[AMNO_FIRST_RELATION + relation->source->searched];
                relation->reads_tables = searched->reads_tables;
                relation->keeps_turn = searched->keeps_turn && relation->source->kind == NETFMT_MEMO;
            }
            if (relation->kind != AMNO_RULES) continue;
            if (!relation->binds_early)
                relation->binds_early = netfmt_arena_allocate(&program->arena, relation->count, sizeof(bool));
            for (uint32_t rule = 0; rule < relation->source->rule_count; rule++) {
                if (!relation->rules[rule] || relation->rules[rule]->element_count == 0) continue;
                NETFMT_RESERVE(early, (size_t)relation->rules[rule]->point_count + 1);
                study_rule(program, relation, relation->rules[rule], early.items);
            }
        }
    }
    free(early.items);
    if (count == 1) find_tested_list(program, &program->relations[AMNO_FIRST_RELATION + members[0]]);
}

static void mark_counted(amno_program *program, uint32_t operation, amno_numbers *pending) {
    if (!program->relations[operation].counted) NETFMT_PUSH(*pending, operation);
    program->relations[operation].counted = true;
}

void amno_find_counted(amno_program *program) {
    amno_numbers pending = {0};
    if (!program->options.drops_repeats) mark_counted(program, amno_query_operation(program), &pending);
    for (size_t i = 0; i < program->grammar->relations.count; i++) {
        const netfmt_relation *source = &program->grammar->relations.items[i];
        if (netfmt_counts_derivations(source->kind))
            mark_counted(program, AMNO_FIRST_RELATION + source->searched, &pending);
    }
    while (pending.count) {
        const amno_relation *relation = &program->relations[pending.items[--pending.count]];
        for (uint32_t rule = 0; relation->rules && rule < relation->source->rule_count; rule++)
            for (uint32_t i = 0; relation->rules[rule] && i < relation->rules[rule]->element_count; i++)
                mark_counted(program, relation->rules[rule]->elements[i].operation, &pending);
    }
    free(pending.items);
}

// A template does not say whose rule it is the rest of. But a rule that is counted calls only what is counted too.
void amno_find_template_traits(const amno_program *program, amno_relation *relation) {
    const amno_net *rule = relation->rules[0];
    relation->counted = true;
    for (uint32_t i = 0; rule && i < rule->element_count; i++)
        relation->counted &= rule->elements[i].operation < AMNO_FIRST_RELATION ||
                             program->relations[rule->elements[i].operation].counted;
    relation->counted |= !program->options.drops_repeats;
}
