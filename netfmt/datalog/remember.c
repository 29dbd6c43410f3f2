#include "netfmt/datalog/remember.h"

#include "netfmt/datalog/grouped.h"
#include "netfmt/datalog/tail.h"

#include <stdlib.h>

// The remembered relation that a definition only passes its points to; otherwise the definition itself.
static uint32_t aliased_by(const netfmt_grammar *grammar, uint32_t number) {
    const netfmt_relation *alias = &grammar->relations.items[number];
    if (alias->kind != NETFMT_RULES || alias->rule_count != 1 || alias->rules[0].element_count != 1) return number;
    const netfmt_element *call = alias->rules[0].elements;
    const uint32_t width = alias->inputs + alias->outputs;
    const bool passes_on = call->kind == NETFMT_CALL && call->inputs == alias->inputs &&
                           call->outputs == alias->outputs && alias->rules[0].point_count == width &&
                           (width == 0 || memcmp(call->points, alias->rules[0].head, width * sizeof(uint32_t)) == 0);
    return passes_on && netfmt_is_remembered(grammar->relations.items[call->id].kind) ? call->id : number;
}

// Each call of a relation before `count` goes to its target. A copy may share the rules, so those that change are new.
static void redirect_calls(netfmt_grammar *grammar, uint32_t number, const uint32_t *targets, uint32_t count) {
    netfmt_relation *relation = &grammar->relations.items[number];
    netfmt_rule *rules = NULL;
    for (uint32_t rule = 0; relation->kind == NETFMT_RULES && rule < relation->rule_count; rule++) {
        netfmt_element *elements = NULL;
        for (uint32_t i = 0; i < relation->rules[rule].element_count; i++) {
            const netfmt_element *call = &relation->rules[rule].elements[i];
            if (call->kind != NETFMT_CALL || call->id >= count || targets[call->id] == call->id) continue;
            if (!rules)
                relation->rules = rules =
                    netfmt_arena_duplicate(&grammar->arena, relation->rules, relation->rule_count, sizeof *rules);
            if (!elements)
                rules[rule].elements = elements = netfmt_arena_duplicate(&grammar->arena, rules[rule].elements,
                                                                         rules[rule].element_count, sizeof *elements);
            elements[i].id = targets[call->id];
        }
    }
}

static void skip_aliases(netfmt_grammar *grammar) {
    const uint32_t count = (uint32_t)grammar->relations.count;
    netfmt_relation *relations = grammar->relations.items;
    uint32_t *targets = netfmt_allocate(count, sizeof *targets);
    for (uint32_t i = count; i-- > 0;) {
        targets[i] = aliased_by(grammar, i);
        const bool is_named = relations[i].parent == NETFMT_NONE && !strchr("{-", relations[i].name[0]);
        if (is_named && (i != grammar->query || strchr(relations[targets[i]].name, '{')))
            relations[targets[i]].name = relations[i].name;
    }
    for (uint32_t i = 0; i < count; i++) {
        redirect_calls(grammar, i, targets, count);
        if (relations[i].kind >= NETFMT_NOT) relations[i].searched = targets[relations[i].searched];
    }
    free(targets);
}

enum { IS_COUNTED = 1, IS_UNCOUNTED = 2, HAS_MEMO = 4 };

// For each relation, the ways in which it is used.
static uint8_t *find_uses(const netfmt_grammar *grammar, bool counts) {
    uint8_t *uses = netfmt_allocate(grammar->relations.count, sizeof *uses);
    netfmt_numbers pending = {0}, callees = {0};
    uses[grammar->query] = counts ? IS_COUNTED : IS_UNCOUNTED;
    NETFMT_PUSH(pending, grammar->query);
    while (pending.count) {
        const uint32_t number = pending.items[--pending.count];
        const netfmt_relation *relation = &grammar->relations.items[number];
        const uint8_t use = relation->kind == NETFMT_RULES              ? uses[number]
                            : netfmt_counts_derivations(relation->kind) ? IS_COUNTED
                                                                        : IS_UNCOUNTED;
        netfmt_list_callees(relation, &callees);
        while (callees.count) {
            const uint32_t callee = callees.items[--callees.count];
            if (use & ~uses[callee]) NETFMT_PUSH(pending, callee);
            uses[callee] |= use;
        }
    }
    for (const netfmt_relation *memo = grammar->relations.items;
         memo < grammar->relations.items + grammar->relations.count; memo++)
        if (memo->kind == NETFMT_MEMO) uses[memo->searched] |= HAS_MEMO;
    free(pending.items);
    free(callees.items);
    return uses;
}

// For each relation as it was: what stands for it where derivations are not counted.
typedef struct {
    netfmt_grammar *grammar;
    uint32_t count;
    netfmt_datalog datalog;
    netfmt_components cycles; // of rules alone
    uint8_t *uses;
    uint32_t *rules;   // those that call remembered relations; NETFMT_NONE if nothing changes
    uint32_t *outside; // for the calls from outside its cycle
} rewriting;

static uint32_t add_relation(const rewriting *work, netfmt_relation relation) {
    NETFMT_PUSH(work->grammar->relations, relation);
    return (uint32_t)work->grammar->relations.count - 1;
}

static uint32_t add_search(const rewriting *work, netfmt_relation_kind kind, uint32_t searched) {
    netfmt_relation search = work->grammar->relations.items[searched];
    search.kind = kind;
    search.searched = searched;
    search.rule_count = 0;
    search.rules = NULL;
    return add_relation(work, search);
}

static uint32_t when_known(const rewriting *work, uint64_t places, uint32_t then, uint32_t otherwise) {
    if (!places) return then;
    const uint32_t choice = add_search(work, NETFMT_WHEN_KNOWN, then);
    work->grammar->relations.items[choice].known_places = places;
    work->grammar->relations.items[choice].otherwise = otherwise;
    return choice;
}

// A cycle that a Memo breaks would end anyway, but its other relations would repeat their answers many times over.
static bool is_to_remember(const rewriting *work, uint32_t number) {
    const netfmt_relation *relation = &work->grammar->relations.items[number];
    const bool shares_cycle =
        work->datalog.components.on_cycle[number] && relation->kind == NETFMT_RULES && !(work->uses[number] & HAS_MEMO);
    return (work->cycles.on_cycle[number] || shares_cycle) && work->datalog.relations[number].is_datalog &&
           work->uses[number] & IS_UNCOUNTED && relation->parent == NETFMT_NONE;
}

static bool must_change(const rewriting *work, const uint32_t *members, uint32_t count) {
    netfmt_numbers callees = {0};
    bool changes = false;
    for (uint32_t i = 0; i < count; i++) {
        const netfmt_relation *relation = &work->grammar->relations.items[members[i]];
        changes |= is_to_remember(work, members[i]);
        if (relation->kind == NETFMT_RULES && work->uses[members[i]] & IS_UNCOUNTED)
            netfmt_list_callees(relation, &callees);
    }
    for (size_t i = 0; i < callees.count; i++) changes |= work->rules[callees.items[i]] != NETFMT_NONE;
    free(callees.items);
    return changes;
}

static bool calls_outside(const rewriting *work, const uint32_t *members, uint32_t count) {
    netfmt_numbers callees = {0};
    for (uint32_t i = 0; i < count; i++) netfmt_list_callees(&work->grammar->relations.items[members[i]], &callees);
    bool calls = false;
    for (size_t i = 0; i < callees.count; i++)
        calls |= work->cycles.first[callees.items[i]] != work->cycles.first[members[0]];
    free(callees.items);
    return calls;
}

// The members are those of a cycle of rules, or one relation. What they call has been seen to.
static void rewrite(const rewriting *work, const uint32_t *members, uint32_t count) {
    netfmt_grammar *grammar = work->grammar;
    uint32_t *entries = netfmt_allocate(2 * (size_t)count, sizeof *entries), *inside = entries + count;
    const bool reads_data = calls_outside(work, members, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t number = members[i];
        const uint32_t rules =
            work->uses[number] & IS_COUNTED ? add_relation(work, grammar->relations.items[number]) : number;
        entries[i] = work->rules[number] = inside[i] = rules;
        if (!is_to_remember(work, number)) continue;
        const uint32_t memo = add_search(work, NETFMT_MEMO, rules);
        entries[i] = inside[i] = when_known(work, work->datalog.relations[number].needs, memo, rules);
        if (!work->cycles.on_cycle[number]) continue;
        uint64_t state = 0;
        const uint32_t first_added = (uint32_t)grammar->relations.count;
        const uint32_t closure = netfmt_add_tail_closure(grammar, &work->datalog, number, &state);
        for (uint32_t added = first_added; added < grammar->relations.count; added++)
            redirect_calls(grammar, added, work->outside, work->count);
        // In a left recursion, one table for the inputs serves all their calls, and a visited set only one.
        const uint64_t inputs = netfmt_first_places(grammar->relations.items[number].inputs);
        const uint32_t remembered = entries[i];
        if (closure != NETFMT_NONE) entries[i] = when_known(work, state, closure, remembered);
        if (closure != NETFMT_NONE && inputs && !(state & inputs))
            entries[i] = when_known(work, inputs, remembered, entries[i]);
        if (reads_data || !work->datalog.relations[number].needs) continue;
        // Its callers may bring any number of values, and most calls end at once, so the first step is a plain one.
        inside[i] = entries[i];
        entries[i] = rules;
    }
    for (uint32_t i = 0; i < count; i++) work->outside[members[i]] = inside[i];
    for (uint32_t i = 0; i < count; i++) redirect_calls(grammar, work->rules[members[i]], work->outside, work->count);
    for (uint32_t i = 0; i < count; i++) work->outside[members[i]] = entries[i];
    free(entries);
}

void netfmt_remember_cycles(netfmt_grammar *grammar, bool counts) {
    skip_aliases(grammar);
    netfmt_find_grouped(grammar);
    const uint32_t count = (uint32_t)grammar->relations.count;
    uint32_t *numbers = netfmt_allocate(2 * (size_t)count, sizeof *numbers);
    rewriting work = {grammar,
                      count,
                      netfmt_find_datalog(grammar),
                      netfmt_find_components(grammar, true),
                      find_uses(grammar, counts),
                      numbers,
                      numbers + count};
    for (uint32_t i = 0; i < count; i++) work.rules[i] = NETFMT_NONE, work.outside[i] = i;
    for (uint32_t first = 0, size = 0; first < count; first += size) {
        size = netfmt_component_size(&work.cycles, first);
        if (must_change(&work, work.cycles.order + first, size)) rewrite(&work, work.cycles.order + first, size);
    }
    for (netfmt_relation *search = grammar->relations.items; search < grammar->relations.items + count; search++)
        if (search->kind >= NETFMT_NOT && !netfmt_counts_derivations(search->kind))
            search->searched = work.outside[search->searched];
    if (!counts) grammar->query = work.outside[grammar->query];
    netfmt_free_datalog(&work.datalog);
    netfmt_free_components(&work.cycles);
    free(work.uses);
    free(numbers);
}
