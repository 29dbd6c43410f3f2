// First it descends by the oldest premises until it has some proof, and then it expands other facts for as long as
// that is cheap beside the run. Knuth's generalisation of Dijkstra's method gives the smallest tree in the graph so
// far.
#include "amno/why/proof.h"

#include "amno/why/facts.h"

#include <math.h>

enum { LEAST_BUDGET = 1 << 21, SHARE_OF_THE_RUN = 32 }; // fuel; a question is many times as slow as the run

enum { LONGEST_BUILT_IN = 16 }; // elements

// For a fact that is not expanded. A tree with fewer of those is always better.
static const double ASSUMED = 1e100, LARGEST_SIZE = 1e90;

typedef struct {
    double size; // HUGE_VAL without a proof
    uint32_t way;
    bool is_seen;
} verdict;

typedef struct {
    uint32_t fact, depth, levels;
    netfmt_position position; // of the element
} visit;

typedef NETFMT_VECTOR(visit) visits;

typedef struct {
    amno_facts graph;
    verdict *verdicts;
    uint64_t budget_end;
} prover;

static const netfmt_relation *relation_of(const amno_facts *graph, uint32_t fact) {
    const amno_subject subject = amno_subject_of_fact(graph, fact);
    return subject.kind == NETFMT_CALL ? amno_source_of(graph->inquiry, subject.id) : NULL;
}

static bool is_auxiliary(const netfmt_relation *relation) {
    return relation && relation->kind == NETFMT_RULES && relation->parent != NETFMT_NONE;
}

bool amno_is_built_in(const netfmt_relation *relation) {
    const netfmt_rule *rule = relation->kind == NETFMT_RULES && relation->rule_count == 1 ? relation->rules : NULL;
    for (uint32_t i = 0; rule && i < rule->element_count && i < LONGEST_BUILT_IN; i++) {
        if (rule->elements[i].kind == NETFMT_SYSTEM &&
            strchr(netfmt_system_relations[rule->elements[i].id].spelling, '_'))
            return true;
    }
    return false;
}

static bool is_leaf(const netfmt_relation *relation) {
    return !relation || amno_is_built_in(relation) || relation->kind == NETFMT_TABLE || relation->kind == NETFMT_NOT ||
           relation->kind == NETFMT_SET || netfmt_counts_derivations(relation->kind);
}

typedef struct {
    double size;
    uint32_t fact, way;
} offer;

typedef NETFMT_VECTOR(offer) offers;

static void push_offer(offers *heap, offer made) {
    NETFMT_PUSH(*heap, made);
    size_t at = heap->count - 1;
    for (; at > 0 && heap->items[(at - 1) / 2].size > made.size; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = made;
}

static offer pop_offer(offers *heap) {
    const offer least = heap->items[0], last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap->items[child + 1].size < heap->items[child].size;
        if (heap->items[child].size >= last.size) break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return least;
}

static void offer_way(const prover *self, uint32_t number, offers *heap) {
    const amno_way *way = &self->graph.ways.items[number];
    const netfmt_relation *relation = relation_of(&self->graph, way->fact);
    double size = relation && !is_auxiliary(relation);
    for (uint32_t i = 0; i < way->count; i++) size += self->verdicts[way->premises[i]].size;
    push_offer(heap, (offer){size < ASSUMED ? fmin(size, LARGEST_SIZE) : fmin(size, ASSUMED * LARGEST_SIZE), way->fact,
                             number});
}

typedef struct {
    uint32_t way, next; // the second from 1
} use;

static void find_smallest(prover *self) {
    const amno_facts *graph = &self->graph;
    free(self->verdicts);
    self->verdicts = netfmt_allocate(graph->facts.count, sizeof *self->verdicts);
    uint32_t *first_uses = netfmt_allocate(graph->facts.count, sizeof *first_uses);
    uint32_t *awaited = netfmt_allocate(graph->ways.count, sizeof *awaited);
    NETFMT_VECTOR(use) uses = {0};
    NETFMT_RESERVE(uses, graph->ways.count + 1);
    offers heap = {0};
    for (uint32_t fact = 0; fact < graph->facts.count; fact++) {
        self->verdicts[fact].size = HUGE_VAL;
        const netfmt_relation *relation = relation_of(graph, fact);
        if (!graph->facts.items[fact].is_expanded)
            push_offer(&heap, (offer){is_leaf(relation) ? relation != NULL : ASSUMED, fact, NETFMT_NONE});
    }
    for (uint32_t number = 0; number < graph->ways.count; number++) {
        const amno_way *way = &graph->ways.items[number];
        awaited[number] = way->count;
        if (way->count == 0) offer_way(self, number, &heap);
        for (uint32_t i = 0; i < way->count; i++) {
            NETFMT_PUSH(uses, (use){number, first_uses[way->premises[i]]});
            first_uses[way->premises[i]] = (uint32_t)uses.count;
        }
    }
    while (heap.count > 0) {
        const offer least = pop_offer(&heap);
        if (self->verdicts[least.fact].size != HUGE_VAL) continue;
        self->verdicts[least.fact] = (verdict){least.size, least.way, false};
        for (uint32_t at = first_uses[least.fact]; at; at = uses.items[at - 1].next)
            if (--awaited[uses.items[at - 1].way] == 0) offer_way(self, uses.items[at - 1].way, &heap);
    }
    graph->inquiry->spent += uses.count;
    free(first_uses);
    free(awaited);
    free(uses.items);
    free(heap.items);
}

static bool has_budget(const prover *self) {
    return self->graph.inquiry->spent < self->budget_end;
}

static bool is_open(const amno_facts *graph, uint32_t fact) {
    return !graph->facts.items[fact].is_expanded && !is_leaf(relation_of(graph, fact));
}

// The way whose premises are all older than the fact, and oldest together; or else that with the fewest to prove.
static const amno_way *oldest_way(const amno_facts *graph, uint32_t fact) {
    const amno_fact *state = &graph->facts.items[fact];
    const amno_way *best = NULL;
    double least = HUGE_VAL;
    for (uint32_t number = state->first_way; number < state->first_way + state->way_count; number++) {
        const amno_way *way = &graph->ways.items[number];
        double weight = 0;
        for (uint32_t i = 0; i < way->count; i++) {
            const uint64_t age = graph->facts.items[way->premises[i]].age;
            weight += state->age && age >= state->age ? LARGEST_SIZE
                                                      : (double)age + !is_leaf(relation_of(graph, way->premises[i]));
        }
        if (weight < least) best = way, least = weight;
    }
    return best;
}

static void visit_premises(const amno_facts *graph, const amno_way *way, visit from, visits *pending) {
    const netfmt_relation *relation = relation_of(graph, way->fact);
    const netfmt_rule *rule = relation->kind == NETFMT_RULES ? &relation->rules[way->rule] : NULL;
    const netfmt_element *element = rule && way->count ? rule->elements + rule->element_count : NULL;
    const uint32_t levels = from.levels - (from.levels > 0 && from.levels < UINT32_MAX && !is_auxiliary(relation));
    for (uint32_t i = way->count; i-- > 0;) {
        while (element && amno_is_structure(--element)) continue;
        NETFMT_PUSH(*pending, (visit){way->premises[i], from.depth + 1, levels,
                                      element ? element->position : relation->position});
    }
}

// Expands what the best tree assumes, and all below that. A step that is shown must be, and so must a remembered one,
// which could be assumed in a circle. False if it has expanded none.
static bool descend(prover *self, visit root) {
    amno_facts *graph = &self->graph;
    const size_t judged = graph->facts.count;
    visits pending = {0};
    NETFMT_PUSH(pending, root);
    bool has_expanded = false;
    for (size_t next = 0; next < pending.count && !graph->inquiry->explanation->is_cut_short; next++) {
        const visit at = pending.items[next];
        verdict *known = at.fact < judged ? &self->verdicts[at.fact] : NULL;
        const amno_way *way = NULL;
        if (is_open(graph, at.fact)) {
            const bool is_shown = at.levels > 0 || at.depth == root.depth;
            if (!is_shown && !graph->facts.items[at.fact].age && !has_budget(self)) continue;
            amno_expand_fact(graph, at.fact);
            has_expanded = true;
            way = oldest_way(graph, at.fact);
        } else if (known && !known->is_seen && known->size >= ASSUMED && known->size < HUGE_VAL &&
                   known->way != NETFMT_NONE) {
            known->is_seen = true;
            way = &graph->ways.items[known->way];
        }
        if (way) visit_premises(graph, way, at, &pending);
    }
    free(pending.items);
    return has_expanded;
}

// False if no fact has more ways to give.
static bool try_harder(amno_facts *graph) {
    enum { MOST_EFFORT = 16 };
    bool has_tried = false;
    if (++graph->effort > MOST_EFFORT) return false;
    for (uint32_t fact = 0, count = (uint32_t)graph->facts.count; fact < count; fact++) {
        if (!graph->facts.items[fact].is_partial) continue;
        amno_expand_fact(graph, fact);
        has_tried = true;
    }
    return has_tried;
}

static void settle(prover *self, visit root) {
    do find_smallest(self);
    while (!self->graph.inquiry->explanation->is_cut_short &&
           (self->verdicts[root.fact].size == HUGE_VAL ? try_harder(&self->graph) : descend(self, root)));
}

// True if the graph is whole.
static bool explore(prover *self) {
    amno_facts *graph = &self->graph;
    bool is_whole = true;
    for (uint32_t fact = 0; fact < graph->facts.count; fact++) {
        if (is_open(graph, fact) && (!has_budget(self) || graph->inquiry->explanation->is_cut_short)) return false;
        if (is_open(graph, fact)) amno_expand_fact(graph, fact);
        is_whole &= !graph->facts.items[fact].is_partial;
    }
    return is_whole;
}

static uint64_t hash_of_row(const amno_program *program, const netfmt_relation *table, uint32_t row) {
    const size_t width = table->inputs + table->outputs;
    uint64_t hash = amno_mix(0, amno_tagged(table, 0));
    for (size_t i = 0; i < width; i++)
        hash = amno_mix(hash, amno_literal_value(program, table->cells[row * width + i]));
    return hash | 1;
}

// The first that has these values. A table's rows are hashed when one is first sought.
static uint32_t row_of(amno_inquiry *inquiry, const netfmt_relation *table, const amno_value *values) {
    uint64_t hash = amno_mix(0, amno_tagged(table, 0));
    const bool is_hashed = amno_hash_get(&inquiry->rows, hash);
    *amno_hash_slot(&inquiry->rows, hash) = true;
    for (uint32_t row = table->rule_count; !is_hashed && row-- > 0;)
        *amno_hash_slot(&inquiry->rows, hash_of_row(inquiry->machine->program, table, row)) = row + 1;
    for (uint32_t i = 0; i < table->inputs + table->outputs; i++) hash = amno_mix(hash, values[i]);
    const uint64_t found = amno_hash_get(&inquiry->rows, hash | 1);
    return found ? (uint32_t)found - 1 : 0;
}

static amno_why_step *add_fact(amno_inquiry *inquiry, amno_subject subject, const amno_value *values, uint32_t depth,
                               netfmt_position position) {
    const netfmt_relation *relation = subject.kind == NETFMT_CALL ? amno_source_of(inquiry, subject.id) : NULL;
    amno_why_step *step = amno_add_why_step(inquiry, AMNO_WHY_HOLDS, depth, subject, values);
    step->is_folded = !is_leaf(relation);
    if (relation && relation->kind == NETFMT_TABLE)
        step->rule = row_of(inquiry, relation, values);
    else if (!step->is_folded && position.line)
        step->position = position;
    return step;
}

void amno_state_fact(amno_inquiry *inquiry, const netfmt_element *element, const amno_value *values, uint32_t depth) {
    add_fact(inquiry, amno_meaning_of(inquiry, amno_subject_of(element)), values, depth, element->position);
}

static void put_tree(prover *self, visit root) {
    enum { LITTLE_BYTES = 1 << 20 };
    const amno_facts *graph = &self->graph;
    bool *is_given = netfmt_allocate(graph->facts.count, sizeof *is_given);
    visits pending = {0};
    NETFMT_PUSH(pending, root);
    // At a limit, the start of the tree is still worth a little.
    while (pending.count > 0 &&
           !(graph->inquiry->explanation->is_cut_short && graph->inquiry->shown_bytes > LITTLE_BYTES)) {
        const visit at = pending.items[--pending.count];
        const netfmt_relation *relation = relation_of(graph, at.fact);
        amno_why_step *step = add_fact(graph->inquiry, amno_subject_of_fact(graph, at.fact),
                                       amno_values_of_fact(graph, at.fact), at.depth, at.position);
        const verdict *known = &self->verdicts[at.fact];
        if (!step->is_folded || known->size == HUGE_VAL || known->way == NETFMT_NONE) continue;
        const amno_way *way = &graph->ways.items[known->way];
        step->rule = way->rule;
        if (relation->kind == NETFMT_RULES) step->position = relation->rules[way->rule].position;
        step->is_repeat = is_given[at.fact] && way->count > 0 && !is_auxiliary(relation);
        step->is_folded = way->count > 0 && !step->is_repeat && at.levels == 0 && !is_auxiliary(relation);
        if (step->is_folded || step->is_repeat) continue;
        is_given[at.fact] = true;
        visit_premises(graph, way, at, &pending);
    }
    free(is_given);
    free(pending.items);
}

void amno_prove(amno_inquiry *inquiry, amno_subject subject, const amno_value *values, uint32_t numbered,
                uint32_t depth, uint32_t levels) {
    prover self = {.graph.inquiry = inquiry};
    const uint64_t budget = (LEAST_BUDGET + inquiry->spent / SHARE_OF_THE_RUN) >> (depth > 0 ? 4 : 0);
    const visit root = {.fact = amno_fact_for(&self.graph, subject, values, NULL, numbered), depth, levels};
    self.budget_end = inquiry->spent + budget;
    settle(&self, root);
    self.budget_end = inquiry->spent + budget;
    const bool is_whole = explore(&self);
    settle(&self, root);
    put_tree(&self, root);
    if (depth == 0) inquiry->explanation->is_smallest = is_whole && self.verdicts[root.fact].size < ASSUMED;
    free(self.verdicts);
    amno_facts_free(&self.graph);
}
