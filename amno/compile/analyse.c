#include "amno/compile/analyse.h"

#include "amno/compile/postponable.h"
#include "amno/compile/rule_net.h"
#include "amno/compile/traits.h"
#include "amno/core/order.h"
#include "netfmt/components.h"

#include <stdlib.h>

static amno_relation *relation_at(const amno_program *program, uint32_t number) {
    return &program->relations[AMNO_FIRST_RELATION + number];
}

// Flags, and those that each sets in turn. Within a cycle of relations, a callee's flags may not be settled yet.
typedef struct {
    bool *flag;
    size_t next; // from 1
} consequence;

typedef struct {
    amno_hash_map first; // for a flag that is not set, the place of its newest consequence, from 1
    NETFMT_VECTOR(consequence) consequences;
    NETFMT_VECTOR(bool *) pending;
    netfmt_arena arena;
} implications;

static void set_flag(implications *known, bool *flag) {
    NETFMT_PUSH(known->pending, flag);
    while (known->pending.count) {
        flag = known->pending.items[--known->pending.count];
        size_t at = *flag ? 0 : amno_hash_get(&known->first, amno_tagged(flag, 0));
        for (*flag = true; at; at = known->consequences.items[at - 1].next)
            NETFMT_PUSH(known->pending, known->consequences.items[at - 1].flag);
    }
}

static void imply(implications *known, const bool *cause, bool *effect, bool is_settled) {
    if (*cause) set_flag(known, effect);
    if (*cause || is_settled) return;
    uint64_t *first = amno_hash_slot(&known->first, amno_tagged(cause, 0));
    NETFMT_PUSH(known->consequences, (consequence){effect, *first});
    *first = known->consequences.count;
}

static void find_inspected(const amno_program *program, amno_relation *relation, const netfmt_rule *rule,
                           implications *known) {
    bool *inspected = netfmt_arena_allocate(&known->arena, rule->point_count, sizeof *inspected), is_settled = true;
    for (const netfmt_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        const amno_relation *callee = element->kind == NETFMT_CALL ? relation_at(program, element->id) : NULL;
        relation->has_choice |= element->kind == NETFMT_SYSTEM && element->id == NETFMT_RANGE;
        is_settled &= !callee || callee->component != relation->component;
        for (uint32_t place = 0; place < element->inputs + element->outputs; place++) {
            bool *flag = &inspected[element->points[place]];
            if (callee)
                imply(known, &callee->inspects[place], flag, callee->component != relation->component);
            else
                *flag |=
                    element->kind == NETFMT_SYSTEM || (element->kind != NETFMT_DIFFERENCE && place == element->inputs);
        }
    }
    for (uint32_t place = 0; place < relation->count; place++)
        imply(known, &inspected[rule->head[place]], &relation->inspects[place], is_settled);
}

static void find_all_inspected(const amno_program *program, const uint32_t *members, size_t count) {
    implications known = {0};
    for (size_t i = count; i-- > 0;) {
        amno_relation *relation = relation_at(program, members[i]);
        for (uint32_t rule = 0; relation->kind == AMNO_RULES && rule < relation->source->rule_count; rule++)
            find_inspected(program, relation, &relation->source->rules[rule], &known);
        if (relation->kind != AMNO_INNER || !amno_may_guess(relation)) continue;
        const netfmt_relation *source = relation->source;
        const amno_relation *same =
            relation_at(program, source->kind == NETFMT_MEMO ? source->searched : source->otherwise);
        for (uint32_t place = 0; place < relation->count; place++)
            imply(&known, &same->inspects[place], &relation->inspects[place], false);
    }
    amno_hash_clear(&known.first);
    free(known.consequences.items);
    free(known.pending.items);
    netfmt_arena_free(&known.arena);
}

static bool is_part_of(const amno_net *rule, uint32_t part, uint32_t whole) {
    if (part >= whole || rule->points[whole].kind != AMNO_COMPOUND) return false;
    bool *inside = netfmt_allocate(whole + 1, sizeof *inside);
    inside[whole] = true;
    for (uint32_t point = whole; point > part; point--)
        for (uint32_t i = 0; inside[point] && i < rule->points[point].child_count; i++)
            inside[rule->points[point].children[i]] = true;
    const bool found = inside[part];
    free(inside);
    return found;
}

static void study_call(const amno_program *program, amno_relation *relation, const amno_net *rule,
                       const amno_element *call, bool *moves) {
    const amno_relation *callee = &program->relations[call->operation];
    for (uint32_t place = 0; callee->recursive && place < relation->count; place++) {
        const uint32_t point = rule->head[place];
        relation->descends[place] &= callee == relation && is_part_of(rule, call->points[place], point);
        for (uint32_t i = 0; callee->component == relation->component && i < call->count; i++) {
            relation->prefers_hole[place] |=
                is_part_of(rule, call->points[i], point) ||
                (callee != relation && call->points[i] == point && callee->prefers_hole[i]);
            moves[place] |= callee == relation && call->points[i] == point && i != place;
        }
    }
}

static void study_recursion(const amno_program *program, amno_relation *relation) {
    bool *moves = netfmt_allocate(relation->count, sizeof *moves), has_hole = false;
    for (uint32_t place = 0; place < relation->count; place++) relation->descends[place] = true;
    for (uint32_t number = 0; number < relation->source->rule_count; number++) {
        const amno_net *rule = relation->rules[number];
        for (uint32_t i = 0; rule && i < rule->element_count; i++)
            study_call(program, relation, rule, &rule->elements[i], moves);
    }
    // A point that takes turns with a hole is best a hole too, or every other call would not be last.
    for (uint32_t place = relation->inputs; place < relation->count; place++) has_hole |= relation->prefers_hole[place];
    for (uint32_t place = 0; place < relation->count; place++)
        relation->prefers_hole[place] |= has_hole && moves[place];
    free(moves);
}

// Compiled facts are indexed inside their terms too, but take some kilobytes each to compile.
enum { MOST_COMPILED_FACTS = 2000 };

static void make_table_if_facts(amno_program *program, amno_relation *relation) {
    const uint32_t count = relation->source->rule_count;
    for (uint32_t number = 0; number < count; number++) {
        const amno_net *rule = relation->rules[number];
        if (!rule || rule->element_count) return;
        for (uint32_t place = 0; place < relation->count; place++)
            if (rule->points[rule->head[place]].kind != AMNO_CONSTANT) return;
    }
    amno_value *cell = netfmt_arena_allocate(&program->arena, count, relation->count * sizeof *cell);
    relation->rows = cell;
    relation->kind = AMNO_TABLE;
    relation->stepped = false;
    for (const amno_net *const *rule = relation->rules; rule < relation->rules + count; rule++)
        for (uint32_t place = 0; place < relation->count; place++) *cell++ = (*rule)->points[(*rule)->head[place]].word;
}

static void normalize_rules(amno_program *program, amno_relation *relation) {
    const amno_net **rules = netfmt_arena_allocate(&program->arena, relation->source->rule_count, sizeof *rules);
    relation->stepped = program->options.trace || relation->count > AMNO_WIDEST_COMPILED;
    for (uint32_t number = 0; number < relation->source->rule_count; number++) {
        rules[number] = amno_normalize_rule(program, relation, &relation->source->rules[number]);
        relation->stepped |= rules[number] && !amno_can_compile(rules[number]);
    }
    relation->rules = rules;
    if (relation->source->rule_count > MOST_COMPILED_FACTS && !program->options.trace)
        make_table_if_facts(program, relation);
}

// The members reach each other, and all else that they reach has been analysed.
static void analyse_component(amno_program *program, const uint32_t *members, size_t count) {
    for (size_t i = 0; i < count; i++) {
        amno_relation *relation = relation_at(program, members[i]);
        relation->component = AMNO_FIRST_RELATION + members[0];
        relation->recursive = relation->kind == AMNO_INNER;
        relation->has_choice = relation->source->rule_count > 1;
        for (uint32_t place = 0; place < relation->count; place++)
            relation->inspects[place] = relation->kind != AMNO_RULES && !amno_may_guess(relation);
    }
    for (size_t i = 0; i < count; i++) {
        amno_relation *relation = relation_at(program, members[i]);
        netfmt_numbers callees = {0};
        netfmt_list_callees(relation->source, &callees);
        for (size_t at = 0; at < callees.count; at++) {
            const amno_relation *callee = relation_at(program, callees.items[at]);
            relation->on_cycle |= callee->component == relation->component;
            relation->recursive |= callee->recursive || relation->on_cycle;
            relation->has_choice |= callee->has_choice;
        }
        free(callees.items);
    }
    find_all_inspected(program, members, count);
    for (size_t i = 0; i < count; i++)
        if (relation_at(program, members[i])->kind == AMNO_RULES)
            normalize_rules(program, relation_at(program, members[i]));
    // Callees mostly come later among the members, and what they prefer passes to their callers.
    for (size_t i = count; i-- > 0;) {
        amno_relation *relation = relation_at(program, members[i]);
        if (relation->kind == AMNO_RULES && !relation->stepped) study_recursion(program, relation);
    }
    amno_find_traits(program, members, count);
    for (size_t i = 0; program->has_domains && i < count; i++)
        relation_at(program, members[i])->postponable =
            amno_find_postponable(program, relation_at(program, members[i]));
}

void amno_analyse(amno_program *program) {
    for (amno_relation *relation = program->relations; relation < program->relations + program->operation_count;
         relation++) {
        relation->inspects = netfmt_arena_allocate(&program->arena, 3 * (size_t)relation->count, sizeof(bool));
        relation->prefers_hole = relation->inspects + relation->count;
        relation->descends = relation->prefers_hole + relation->count;
    }
    netfmt_components components = netfmt_find_components(program->grammar, false);
    for (uint32_t first = 0, count = 0; first < components.count; first += count) {
        count = netfmt_component_size(&components, first);
        analyse_component(program, components.order + first, count);
    }
    netfmt_free_components(&components);
    amno_find_counted(program);
}
