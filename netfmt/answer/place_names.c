#include "netfmt/answer/place_names.h"

#include "netfmt/interner.h"

#include <stdlib.h>

// The search ends after this many rules, as relations may call each other.
enum { MOST_RULES_SEEN = 256 };

static const char *name_at(const netfmt_grammar *grammar, uint32_t number, uint32_t place, uint32_t *rules_left);

static const char *name_in_calls(const netfmt_grammar *grammar, const netfmt_rule *rule, uint32_t point,
                                 uint32_t *rules_left) {
    for (const netfmt_element *call = rule->elements; call < rule->elements + rule->element_count; call++) {
        for (uint32_t place = 0; call->kind == NETFMT_CALL && place < call->inputs + call->outputs; place++) {
            const char *name = call->points[place] == point ? name_at(grammar, call->id, place, rules_left) : NULL;
            if (name) return name;
        }
    }
    return NULL;
}

static const char *name_at(const netfmt_grammar *grammar, uint32_t number, uint32_t place, uint32_t *rules_left) {
    const netfmt_relation *relation = &grammar->relations.items[number];
    if (relation->kind == NETFMT_TABLE) {
        const char *label = relation->origin ? relation->origin->columns[place].label : NULL;
        return label && label[strspn(label, "0123456789")] ? label : NULL;
    }
    if (relation->kind == NETFMT_WHEN_KNOWN) return name_at(grammar, relation->otherwise, place, rules_left);
    if (relation->kind != NETFMT_RULES) {
        const bool passes_on = place < relation->inputs || netfmt_keeps_answers(relation->kind) ||
                               relation->kind == NETFMT_ANY || relation->kind == NETFMT_CLOSURE;
        if (!passes_on || *rules_left == 0) return NULL;
        --*rules_left;
        return name_at(grammar, relation->searched, place, rules_left);
    }
    if (netfmt_standard_file_of(grammar, relation->position)) return NULL;
    const netfmt_rule *rules = relation->rules;
    for (uint32_t i = 0; i < relation->rule_count && i < *rules_left; i++) {
        const char *name = rules[i].point_names ? rules[i].point_names[rules[i].head[place]] : NULL;
        if (name && strcmp(name, "_") != 0) return name;
    }
    for (uint32_t i = 0; i < relation->rule_count && *rules_left; i++) {
        --*rules_left;
        const char *name = name_in_calls(grammar, &rules[i], rules[i].head[place], rules_left);
        if (name) return name;
    }
    return NULL;
}

const char **netfmt_query_names(const netfmt_grammar *grammar) {
    const netfmt_relation *query = &grammar->relations.items[grammar->query];
    const char **names = netfmt_allocate((size_t)query->inputs + query->outputs, sizeof *names);
    for (uint32_t place = 0; place < query->inputs + query->outputs; place++)
        names[place] = name_at(grammar, grammar->query, place, &(uint32_t){MOST_RULES_SEEN});
    return names;
}

const char *const *netfmt_complete_names(netfmt_arena *arena, const char *const *given, uint32_t inputs,
                                         uint32_t outputs) {
    const char **names = netfmt_arena_allocate(arena, (size_t)inputs + outputs, sizeof *names);
    netfmt_interner taken = {0};
    netfmt_buffer name = {0};
    (void)netfmt_intern(&taken, "differ", strlen("differ")); // a field of JSON Lines
    for (uint32_t place = 0; place < inputs + outputs; place++) {
        name.count = 0;
        if (given && given[place] && *given[place])
            netfmt_put_text(&name, given[place]);
        else
            netfmt_put_format(&name, "%s%u", place < inputs ? "in" : "out", 1 + place - (place < inputs ? 0 : inputs));
        while (!netfmt_intern_is_new(&taken, name.items, name.count)) netfmt_put_format(&name, "_%u", place + 1);
        NETFMT_PUSH(name, 0);
        names[place] = netfmt_arena_duplicate(arena, name.items, name.count, 1);
    }
    free(name.items);
    netfmt_interner_free(&taken);
    return names;
}
