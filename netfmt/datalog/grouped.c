#include "netfmt/datalog/grouped.h"

#include "netfmt/datalog/finite.h"

#include <stdlib.h>

// Elements are in flow order, so few points need a second pass.
enum { PASSES = 3, WIDEST = NETFMT_WIDEST_DATALOG };

// Each has a bit for each place.
typedef struct {
    uint64_t withheld; // some rule gives it no value, unless by groups
    uint64_t grouped;  // of those, the ones that may range over groups
} places;

typedef struct {
    netfmt_grammar *grammar;
    netfmt_components components;
    places *found;
} study;

static uint32_t width_of(const netfmt_element *element) {
    return element->inputs + element->outputs;
}

static bool *find_given(const study *work, const netfmt_rule *rule) {
    bool *given = netfmt_allocate(rule->point_count, sizeof *given);
    for (uint32_t pass = 0; pass < PASSES; pass++)
        for (const netfmt_element *element = rule->elements; element < rule->elements + rule->element_count;
             element++) {
            bool has_inputs = true;
            for (uint32_t i = 0; i < element->inputs; i++) has_inputs &= given[element->points[i]];
            const bool is_taken_apart = element->kind == NETFMT_CONSTRUCTOR && given[element->points[element->inputs]];
            for (uint32_t i = 0; i < width_of(element); i++)
                given[element->points[i]] |= element->kind == NETFMT_CALL
                                                 ? !netfmt_has_place(work->found[element->id].withheld, i)
                                                 : has_inputs || is_taken_apart;
        }
    return given;
}

static bool is_left_to_groups(const study *work, const netfmt_element *call, uint32_t place, const bool *given) {
    return call->kind == NETFMT_CALL && netfmt_has_place(work->found[call->id].grouped, place) &&
           !given[call->points[place]];
}

static void study_rule(const study *work, const netfmt_rule *rule, uint32_t width, places *found) {
    bool *given = find_given(work, rule), *grouped = netfmt_allocate(rule->point_count, sizeof *grouped);
    for (uint32_t pass = 0; pass < PASSES; pass++)
        for (const netfmt_element *element = rule->elements + rule->element_count; element-- > rule->elements;) {
            bool passes_on = false;
            for (uint32_t i = 0; i < width_of(element); i++) {
                grouped[element->points[i]] |= is_left_to_groups(work, element, i, given);
                passes_on |= grouped[element->points[i]] && element->outputs > 0;
            }
            for (uint32_t i = 0; passes_on && i < width_of(element); i++)
                grouped[element->points[i]] |= !given[element->points[i]];
        }
    for (uint32_t place = 0; place < width && place < WIDEST; place++) {
        found->withheld |= (uint64_t)!given[rule->head[place]] << place;
        found->grouped |= (uint64_t)grouped[rule->head[place]] << place;
    }
    free(given);
    free(grouped);
}

static places study_relation(const study *work, netfmt_relation *relation) {
    places found = {0};
    for (uint32_t i = 0; relation->kind == NETFMT_RULES && i < relation->rule_count; i++)
        if (relation->rules[i].element_count)
            study_rule(work, &relation->rules[i], relation->inputs + relation->outputs, &found);
    if (relation->kind < NETFMT_NOT) return found;
    const uint64_t inputs = netfmt_first_places(relation->inputs);
    if (netfmt_has_default(relation->kind)) return (places){inputs, inputs};
    if (relation->kind == NETFMT_NOT || relation->kind == NETFMT_ANY) return (places){inputs, 0};
    found = work->found[relation->searched];
    if (relation->kind == NETFMT_MEMO) {
        for (uint32_t place = 0; place < relation->inputs + relation->outputs; place++)
            if (netfmt_has_place(found.grouped, place)) relation->grouped = place + 1;
        return found;
    }
    relation->grouped = found.grouped & inputs ? relation->inputs : 0;
    return (places){found.withheld & inputs, found.grouped & inputs};
}

// Whether the call hides an aggregate, and another of its rule may range over groups at one of its inputs.
static bool shares_groups(const study *work, uint32_t caller, const netfmt_rule *rule, const netfmt_element *call,
                          const bool *given) {
    if (call->kind != NETFMT_CALL || work->components.first[call->id] == work->components.first[caller]) return false;
    const uint32_t grouped = work->grammar->relations.items[call->id].grouped;
    if (grouped == 0 || grouped > call->inputs) return false;
    for (const netfmt_element *other = rule->elements; other < rule->elements + rule->element_count; other++)
        for (uint32_t place = 0; other != call && place < other->inputs; place++)
            for (uint32_t i = 0; i < grouped; i++)
                if (other->points[place] == call->points[i] && is_left_to_groups(work, other, place, given))
                    return true;
    return false;
}

// A count that nothing uses has the groups of what it counts, and rejects nothing.
static void add_count(netfmt_grammar *grammar, netfmt_rule *rule, netfmt_element call) {
    netfmt_arena *arena = &grammar->arena;
    netfmt_relation count = grammar->relations.items[call.id];
    netfmt_buffer name = {0};
    netfmt_put_format(&name, "Count[%s]%c", count.name, 0);
    count.name = netfmt_arena_duplicate(arena, name.items, name.count, 1);
    free(name.items);
    count.kind = NETFMT_COUNT;
    count.searched = call.id;
    count.outputs = call.outputs = 1;
    count.grouped = 0;
    call.id = (uint32_t)grammar->relations.count;
    NETFMT_PUSH(grammar->relations, count);

    uint32_t *points = netfmt_arena_allocate(arena, call.inputs + 1, sizeof *points);
    memcpy(points, call.points, call.inputs * sizeof *points);
    points[call.inputs] = rule->point_count;
    call.points = points;
    if (rule->point_names) {
        const char **names = netfmt_arena_allocate(arena, rule->point_count + 1, sizeof *names);
        for (uint32_t i = 0; i < rule->point_count; i++) names[i] = rule->point_names[i];
        rule->point_names = names;
    }
    rule->point_count++;
    netfmt_element *elements = netfmt_arena_allocate(arena, rule->element_count + 1, sizeof *elements);
    memcpy(elements, rule->elements, rule->element_count * sizeof *elements);
    elements[rule->element_count++] = call;
    rule->elements = elements;
}

static void join_groups(const study *work, uint32_t number) {
    netfmt_grammar *grammar = work->grammar;
    const netfmt_relation relation = grammar->relations.items[number];
    netfmt_rule *changed = NULL;
    for (uint32_t at = 0; relation.kind == NETFMT_RULES && at < relation.rule_count; at++) {
        const netfmt_rule *rule = &relation.rules[at];
        bool *given = find_given(work, rule);
        for (uint32_t i = 0; i < rule->element_count; i++) {
            if (!shares_groups(work, number, rule, &rule->elements[i], given)) continue;
            if (!changed)
                grammar->relations.items[number].rules = changed =
                    netfmt_arena_duplicate(&grammar->arena, relation.rules, relation.rule_count, sizeof *changed);
            add_count(grammar, &changed[at], rule->elements[i]);
        }
        free(given);
    }
}

void netfmt_find_grouped(netfmt_grammar *grammar) {
    const uint32_t count = (uint32_t)grammar->relations.count;
    bool has_default = false;
    for (uint32_t i = 0; i < count; i++) has_default |= netfmt_has_default(grammar->relations.items[i].kind);
    if (!has_default) return;
    study work = {grammar, netfmt_find_components(grammar, false), netfmt_allocate(count, sizeof(places))};
    for (uint32_t first = 0, size = 0; first < count; first += size) {
        size = netfmt_component_size(&work.components, first);
        const uint32_t *members = work.components.order + first;
        for (uint32_t pass = 0; pass < (work.components.on_cycle[*members] ? PASSES : 1); pass++)
            for (uint32_t i = size; i-- > 0;)
                work.found[members[i]] = study_relation(&work, &grammar->relations.items[members[i]]);
    }
    for (uint32_t i = 0; i < count; i++) join_groups(&work, i);
    netfmt_free_components(&work.components);
    free(work.found);
}
