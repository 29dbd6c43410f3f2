// FindElm, in the order that the language defines: a search that ends here must end on every machine.
//
// An element once begun is run to its end. So older rules' elements are looked at only when all newer ones wait, which
// prunes as late as the language allows.
#include "tests/reference/net.h"

#include <stdlib.h>

static bool is_inner_search(const netfmt_relation *relation) {
    return relation->kind != NETFMT_RULES && relation->kind != NETFMT_TABLE;
}

static bool raise_flag(bool *flag, bool value) {
    const bool changes = value && !*flag;
    *flag |= value;
    return changes;
}

static void mark_callees(const netfmt_grammar *grammar, uint32_t caller, bool *reached) {
    const netfmt_relation *relation = &grammar->relations.items[caller];
    if (is_inner_search(relation) && raise_flag(&reached[relation->searched], true))
        mark_callees(grammar, relation->searched, reached);
    if (relation->kind == NETFMT_WHEN_KNOWN && raise_flag(&reached[relation->otherwise], true))
        mark_callees(grammar, relation->otherwise, reached);
    for (uint32_t r = 0; relation->kind == NETFMT_RULES && r < relation->rule_count; r++)
        for (uint32_t e = 0; e < relation->rules[r].element_count; e++) {
            const netfmt_element *element = &relation->rules[r].elements[e];
            if (element->kind == NETFMT_CALL && raise_flag(&reached[element->id], true))
                mark_callees(grammar, element->id, reached);
        }
}

static bool element_inspects(const reference_machine *machine, const netfmt_element *element, uint32_t place) {
    switch (element->kind) {
    case NETFMT_CONSTRUCTOR:
    case NETFMT_LITERAL: return place == element->inputs;
    case NETFMT_SYSTEM: return true;
    case NETFMT_CALL: return machine->facts[element->id].inspects[place];
    default: return false;
    }
}

// Adds what one rule shows to the facts of its relation. True if that is anything new.
static bool learn_from_rule(reference_machine *machine, const netfmt_rule *rule, uint32_t width,
                            relation_facts *facts) {
    bool changed = false;
    for (uint32_t e = 0; e < rule->element_count; e++) {
        const netfmt_element *element = &rule->elements[e];
        changed |= raise_flag(&facts->has_choice, element->kind == NETFMT_SYSTEM && netfmt_is_range(element->id));
        if (element->kind == NETFMT_CALL) {
            changed |= raise_flag(&facts->has_choice, machine->facts[element->id].has_choice);
            changed |= raise_flag(&facts->recursive, machine->facts[element->id].recursive);
        }
        for (uint32_t place = 0; place < element->inputs + element->outputs; place++)
            for (uint32_t h = 0; h < width; h++)
                if (rule->head[h] == element->points[place])
                    changed |= raise_flag(&facts->inspects[h], element_inspects(machine, element, place));
    }
    return changed;
}

void find_relation_facts(reference_machine *machine) {
    const netfmt_relation *relations = machine->grammar->relations.items;
    const size_t count = machine->grammar->relations.count;
    machine->facts = netfmt_arena_allocate(&machine->arena, count, sizeof *machine->facts);
    for (uint32_t id = 0; id < count; id++) {
        const netfmt_relation *relation = &relations[id];
        relation_facts *facts = &machine->facts[id];
        bool *reached = facts->reached = netfmt_arena_allocate(&machine->arena, count, sizeof *reached);
        mark_callees(machine->grammar, id, reached);
        facts->on_cycle = reached[id];
        facts->recursive = facts->on_cycle || is_inner_search(relation);
        facts->has_choice = relation->rule_count > 1;
        facts->inspects = netfmt_arena_allocate(&machine->arena, relation->inputs + relation->outputs + 1, 1);
        if (relation->kind == NETFMT_TABLE || netfmt_awaits_inputs(relation))
            memset(facts->inspects, true, relation->inputs + relation->outputs);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t id = 0; id < count; id++) {
            if (!is_inner_search(&relations[id]) || netfmt_awaits_inputs(&relations[id])) continue;
            const uint32_t same = relations[id].kind == NETFMT_MEMO ? relations[id].searched : relations[id].otherwise;
            for (uint32_t i = 0; i < relations[id].inputs + relations[id].outputs; i++)
                changed |= raise_flag(&machine->facts[id].inspects[i], machine->facts[same].inspects[i]);
        }
        for (uint32_t id = 0; id < count; id++)
            for (uint32_t r = 0; relations[id].kind == NETFMT_RULES && r < relations[id].rule_count; r++)
                changed |= learn_from_rule(machine, &relations[id].rules[r],
                                           relations[id].inputs + relations[id].outputs, &machine->facts[id]);
    }
}

// The steps of the order; the lowest goes first.
typedef enum { HAS_ITS_VALUES, TEST_OR_NO_CHOICE, NEED_NOT_GUESS, GUESSES, WAITS } urgency;

static urgency urgency_of(reference_machine *machine, const net *in, const net_element *element,
                          bool may_run_backwards) {
    const netfmt_element *source = element->source;
    if (source->kind == NETFMT_DIFFERENCE || element->stuck || element->mistyped) return WAITS;
    if (source->kind == NETFMT_SYSTEM) {
        if (system_waits(machine, in, element)) return WAITS;
        if (!may_run_backwards && runs_backwards(in, element)) return WAITS;
        return must_enumerate(in, element) ? NEED_NOT_GUESS : HAS_ITS_VALUES;
    }
    const relation_facts *facts = &machine->facts[source->id];
    const uint32_t width = source->inputs + source->outputs;
    const netfmt_relation *callee = &machine->grammar->relations.items[source->id];
    if (netfmt_awaits_inputs(callee))
        return !element->is_open && first_unbound(machine, in, element->points, netfmt_awaited_points(callee))
                   ? WAITS
                   : NEED_NOT_GUESS;
    if (!facts->recursive)
        return facts->has_choice && first_unbound(machine, in, element->points, width) ? NEED_NOT_GUESS
                                                                                       : TEST_OR_NO_CHOICE;
    for (uint32_t i = 0; i < width; i++)
        if (facts->inspects[i] && follow(in, element->points[i])->kind != TERM_POINT) return NEED_NOT_GUESS;
    const bool runs_forward =
        source->inputs ? !first_unbound(machine, in, element->points, source->inputs) : !facts->on_cycle;
    return runs_forward ? NEED_NOT_GUESS : GUESSES;
}

static bool shares_point(const net *in, const net_element *call, tuple points, uint32_t count) {
    for (uint32_t i = 0; i < call->source->inputs + call->source->outputs; i++)
        for (uint32_t other = 0; other < count; other++) {
            const term *point = follow(in, call->points[i]), *twin = follow(in, points[other]);
            if (point->kind == TERM_POINT && twin->kind == TERM_POINT && point->id == twin->id) return true;
        }
    return false;
}

// Whether some call of the rule would guess at an output of its aggregate, and none at an input.
static bool is_guessed_at(reference_machine *machine, const net *in, const net_element *aggregate) {
    const uint32_t inputs = netfmt_awaited_points(&machine->grammar->relations.items[aggregate->source->id]),
                   outputs = aggregate->source->inputs + aggregate->source->outputs - inputs;
    bool has_output = false;
    for (const net_element *call = in->elements.items; call < in->elements.items + in->elements.count; call++) {
        if (call->rule_copy != aggregate->rule_copy || urgency_of(machine, in, call, true) != GUESSES) continue;
        if (shares_point(in, call, aggregate->points, inputs)) return false;
        has_output |= shares_point(in, call, aggregate->points + inputs, outputs);
    }
    return has_output;
}

static bool waits_for_groups(reference_machine *machine, const net *in, const net_element *call) {
    for (const net_element *other = in->elements.items; other < in->elements.items + in->elements.count; other++)
        if (other->rule_copy == call->rule_copy && other->source->kind == NETFMT_CALL && !other->stuck &&
            !other->mistyped && netfmt_has_groups(&machine->grammar->relations.items[other->source->id]) &&
            is_guessed_at(machine, in, other))
            return true;
    return false;
}

static uint32_t most_urgent(reference_machine *machine, const net *in, bool may_run_backwards) {
    const net_element *elements = in->elements.items;
    uint32_t chosen = NETFMT_NONE;
    urgency lowest = WAITS;
    for (uint32_t i = 0; i < in->elements.count; i++) {
        if (chosen != NETFMT_NONE && elements[i].rule_copy != elements[chosen].rule_copy) break;
        urgency own = urgency_of(machine, in, &elements[i], may_run_backwards);
        if (own == GUESSES && waits_for_groups(machine, in, &elements[i])) own = WAITS;
        if (own < lowest) {
            lowest = own;
            chosen = i;
        }
    }
    return chosen;
}

uint32_t find_element(reference_machine *machine, const net *in) {
    const uint32_t forward = machine->leaning == REFERENCE_MOST_ERRORS ? most_urgent(machine, in, false) : NETFMT_NONE;
    return forward != NETFMT_NONE ? forward : most_urgent(machine, in, true);
}
