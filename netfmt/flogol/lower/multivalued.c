// Warns of a call with several values under `<>` or in an IF's test: `x<>Member(l)` holds if any one item differs.
//
// Whether a relation has several values is undecidable, and a false alarm is worse than none. So only plain evidence
// counts: two rows or two *unguarded* rules that fit the same inputs, or an unguarded rule that uses a range or such a
// relation. A rule is unguarded if its inputs are mere patterns and nothing in it is tested.
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/stages.h"

#include <stdlib.h>

// Rules are compared in pairs and patterns by recursion, so both are bounded.
enum { COMPARED_RULES = 32, COMPARED_POINTS = 64 };

typedef struct {
    const netfmt_rule *rule;
    const uint32_t *given, *results; // in the head
    const netfmt_element **makers;   // for each point
    uint8_t *uses;                   // for each point, whether it is an input of an element, or a result
} view;

typedef struct {
    uint32_t callee, caller;
} dependence;

typedef struct {
    const netfmt_grammar *grammar;
    bool *is_seen, *has_several; // for each relation, forwards
    NETFMT_VECTOR(uint32_t) unexamined;
    NETFMT_VECTOR(dependence) dependences;
} analysis;

static bool is_value(const netfmt_element *element) {
    return element->kind == NETFMT_CONSTRUCTOR || element->kind == NETFMT_LITERAL;
}

// Whether the given points are made by constructors and literals alone, with no point met twice.
static bool is_pattern(const view *seen, uint32_t count) {
    bool *is_met = netfmt_allocate(seen->rule->point_count, sizeof *is_met);
    NETFMT_VECTOR(uint32_t) pending = {0};
    for (uint32_t i = 0; i < count; i++) NETFMT_PUSH(pending, seen->given[i]);
    bool is_plain = true;
    while (is_plain && pending.count) {
        const uint32_t point = pending.items[--pending.count];
        const netfmt_element *maker = seen->makers[point];
        is_plain = !is_met[point] && (!maker || is_value(maker));
        is_met[point] = true;
        for (uint32_t i = 0; maker && i < maker->inputs; i++) NETFMT_PUSH(pending, maker->points[i]);
    }
    free(pending.items);
    free(is_met);
    return is_plain;
}

static void close_view(view *seen) {
    free(seen->makers);
    free(seen->uses);
}

// False if the rule is guarded. Backwards, a call is a test of its result, and so a guard.
static bool open_view(view *seen, const netfmt_relation *relation, const netfmt_rule *rule, bool is_backwards) {
    *seen = (view){.rule = rule,
                   .given = rule->head + (is_backwards ? relation->inputs : 0),
                   .results = rule->head + (is_backwards ? 0 : relation->inputs),
                   .makers = netfmt_allocate(rule->point_count, sizeof *seen->makers),
                   .uses = netfmt_allocate(rule->point_count, sizeof *seen->uses)};
    bool is_unguarded = true;
    for (uint32_t i = 0; i < rule->element_count; i++) {
        const netfmt_element *element = &rule->elements[i];
        if (element->outputs == 0 || (is_backwards && !is_value(element))) is_unguarded = false;
        for (uint32_t j = 0; j < element->inputs; j++) seen->uses[element->points[j]] = true;
        for (uint32_t j = element->inputs; j < element->inputs + element->outputs; j++) {
            if (seen->makers[element->points[j]]) is_unguarded = false;
            seen->makers[element->points[j]] = element;
        }
    }
    for (uint32_t i = 0; i < (is_backwards ? relation->inputs : relation->outputs); i++)
        seen->uses[seen->results[i]] = true;
    if (is_unguarded && is_pattern(seen, is_backwards ? relation->outputs : relation->inputs)) return true;
    close_view(seen);
    return false;
}

// Whether the terms agree wherever both have a constructor or a literal; if `wholly`, whether they are also ground.
// When the budget runs out, it gives the answer that raises no alarm.
static bool agree(const view *a, const uint32_t *in_a, const view *b, const uint32_t *in_b, uint32_t count, bool wholly,
                  uint32_t *budget) {
    for (uint32_t i = 0; i < count; i++) {
        if (*budget == 0) return wholly;
        --*budget;
        const netfmt_element *x = a->makers[in_a[i]], *y = b->makers[in_b[i]];
        if (!x || !y || !is_value(x) || !is_value(y)) {
            if (wholly) return false;
        } else if (x->kind != y->kind || x->id != y->id || x->literal != y->literal ||
                   !agree(a, x->points, b, y->points, x->inputs, wholly, budget)) {
            return false;
        }
    }
    return true;
}

static bool overlap(const view *a, const view *b, uint32_t given, uint32_t results) {
    uint32_t budgets[] = {COMPARED_POINTS, COMPARED_POINTS};
    return agree(a, a->given, b, b->given, given, false, &budgets[0]) &&
           !agree(a, a->results, b, b->results, results, true, &budgets[1]);
}

static bool rows_overlap(const netfmt_relation *table, bool is_backwards) {
    const uint32_t width = table->inputs + table->outputs;
    const uint32_t start = is_backwards ? table->inputs : 0, given = is_backwards ? table->outputs : table->inputs;
    netfmt_interner keys = {0};
    NETFMT_VECTOR(const netfmt_literal *) first_rows = {0};
    bool found = false;
    for (size_t i = 0; i < table->rule_count && !found; i++) {
        const netfmt_literal *row = table->cells + i * width;
        const uint32_t key = netfmt_intern(&keys, row + start, given * sizeof *row);
        if (key >= first_rows.count)
            NETFMT_PUSH(first_rows, row);
        else
            found = memcmp(first_rows.items[key], row, width * sizeof *row) != 0;
    }
    netfmt_interner_free(&keys);
    free(first_rows.items);
    return found;
}

static void reach(analysis *self, uint32_t relation) {
    if (self->is_seen[relation]) return;
    self->is_seen[relation] = true;
    NETFMT_PUSH(self->unexamined, relation);
}

// Records the calls whose values the rule uses, and tells whether it uses those of a range.
static bool follow_elements(analysis *self, uint32_t caller, const view *seen) {
    for (uint32_t i = 0; i < seen->rule->element_count; i++) {
        const netfmt_element *element = &seen->rule->elements[i];
        bool is_used = false;
        for (uint32_t j = 0; j < element->outputs; j++) is_used |= seen->uses[element->points[element->inputs + j]];
        if (is_used && element->kind == NETFMT_SYSTEM && netfmt_is_range(element->id)) return true;
        if (!is_used || element->kind != NETFMT_CALL) continue;
        NETFMT_PUSH(self->dependences, (dependence){element->id, caller});
        reach(self, element->id);
    }
    return false;
}

// Whether the relation has several values by itself, whatever its callees have.
static bool examine(analysis *self, uint32_t id, bool is_backwards) {
    const netfmt_relation *relation = &self->grammar->relations.items[id];
    if (relation->kind == NETFMT_TABLE) return rows_overlap(relation, is_backwards);
    if (relation->kind == NETFMT_MEMO) {
        NETFMT_PUSH(self->dependences, (dependence){relation->searched, id});
        reach(self, relation->searched);
    }
    if (relation->kind != NETFMT_RULES) return relation->kind == NETFMT_CLOSURE || relation->kind == NETFMT_DISTANCE;
    const uint32_t given = is_backwards ? relation->outputs : relation->inputs;
    view views[COMPARED_RULES];
    uint32_t count = 0;
    bool found = false;
    for (uint32_t rule = 0; rule < relation->rule_count && count < COMPARED_RULES && !found; rule++) {
        if (!open_view(&views[count], relation, &relation->rules[rule], is_backwards)) continue;
        found = follow_elements(self, id, &views[count]);
        for (uint32_t earlier = 0; earlier < count && !found; earlier++)
            found = overlap(&views[earlier], &views[count], given, relation->inputs + relation->outputs - given);
        count++;
    }
    while (count) close_view(&views[--count]);
    return found;
}

// A relation has several values if one that it depends on has.
static void spread(analysis *self) {
    const size_t count = self->grammar->relations.count;
    // For each callee a list of its dependences, by their numbers plus one.
    size_t *first = netfmt_allocate(count, sizeof *first),
           *next = netfmt_allocate(self->dependences.count, sizeof *next);
    for (size_t i = 0; i < self->dependences.count; i++) {
        next[i] = first[self->dependences.items[i].callee];
        first[self->dependences.items[i].callee] = i + 1;
    }
    NETFMT_VECTOR(uint32_t) pending = {0};
    for (uint32_t id = 0; id < count; id++)
        if (self->has_several[id]) NETFMT_PUSH(pending, id);
    while (pending.count && self->dependences.count) {
        for (size_t at = first[pending.items[--pending.count]]; at; at = next[at - 1]) {
            const uint32_t caller = self->dependences.items[at - 1].caller;
            if (!self->has_several[caller]) NETFMT_PUSH(pending, caller);
            self->has_several[caller] = true;
        }
    }
    free(pending.items);
    free(first);
    free(next);
}

static void warn(flogol_compiler *compiler, const flogol_suspect *suspect) {
    const char *name =
        suspect->relation == NETFMT_NONE ? "this" : compiler->grammar->relations.items[suspect->relation].name;
    flogol_warning(compiler, suspect->position,
                   "%s%s can have several values, and %s; to say that none matches, use Not[...]; if each in turn is "
                   "meant, give the value a variable first",
                   suspect->is_backwards ? "~" : "", name,
                   suspect->is_in_conditional ? "the IF is taken anew for each, so both branches may hold"
                                              : "'<>' holds if any one of them differs");
}

void flogol_warn_of_several_values(flogol_compiler *compiler, const flogol_suspects *suspects) {
    const size_t count = compiler->grammar->relations.count;
    analysis self = {.grammar = compiler->grammar,
                     .is_seen = netfmt_allocate(count, sizeof(bool)),
                     .has_several = netfmt_allocate(count, sizeof(bool))};
    enum { UNEXAMINED, ONE, SEVERAL } *backwards = netfmt_allocate(count, sizeof *backwards);
    for (size_t i = 0; i < suspects->count; i++) {
        const uint32_t relation = suspects->items[i].relation;
        if (relation == NETFMT_NONE) continue;
        if (!suspects->items[i].is_backwards)
            reach(&self, relation);
        else if (backwards[relation] == UNEXAMINED)
            backwards[relation] = examine(&self, relation, true) ? SEVERAL : ONE;
    }
    while (self.unexamined.count) {
        const uint32_t relation = self.unexamined.items[--self.unexamined.count];
        self.has_several[relation] = examine(&self, relation, false);
    }
    spread(&self);
    for (size_t i = 0; i < suspects->count; i++) {
        const flogol_suspect *suspect = &suspects->items[i];
        if (suspect->relation == NETFMT_NONE ||
            (suspect->is_backwards ? backwards[suspect->relation] == SEVERAL : self.has_several[suspect->relation]))
            warn(compiler, suspect);
    }
    free(backwards);
    free(self.is_seen);
    free(self.has_several);
    free(self.unexamined.items);
    free(self.dependences.items);
}
