#include "amno/why/facts.h"

#include "amno/memo/ages.h"

enum { FIRST_FUEL = 1 << 16, FIRST_WAYS = 64, EFFORT_BITS = 2, MOST_EFFORT = 20 };

_Static_assert(sizeof(amno_subject) % sizeof(amno_value) == 0, "values follow a subject");

void amno_facts_free(amno_facts *graph) {
    netfmt_interner_free(&graph->keys);
    netfmt_interner_free(&graph->way_keys);
    free(graph->facts.items);
    free(graph->ways.items);
    free(graph->key.items);
}

// Leaves the key in the graph, and returns the fact's age.
static uint64_t make_key(amno_facts *graph, amno_subject subject, const amno_value *values, const uint32_t *places) {
    subject = amno_meaning_of(graph->inquiry, subject);
    const uint32_t count = subject.inputs + subject.outputs;
    graph->key.count = 0;
    netfmt_put(&graph->key, &subject, sizeof subject);
    for (uint32_t i = 0; i < count; i++) netfmt_put(&graph->key, &values[places ? places[i] : i], sizeof *values);
    const amno_value *picked = (const amno_value *)(const void *)(graph->key.items + sizeof subject);
    return subject.kind == NETFMT_CALL
               ? amno_age_of(graph->inquiry->machine->ages, AMNO_FIRST_RELATION + subject.id, picked, count)
               : 0;
}

uint32_t amno_fact_for(amno_facts *graph, amno_subject subject, const amno_value *values, const uint32_t *places,
                       uint32_t numbered) {
    const uint64_t age = make_key(graph, subject, values, places);
    const uint32_t fact = netfmt_intern(&graph->keys, graph->key.items, graph->key.count);
    if (fact == graph->facts.count) NETFMT_PUSH(graph->facts, (amno_fact){.numbered = numbered, .age = age});
    return fact;
}

typedef struct {
    amno_facts *graph;
    uint32_t fact, rule;
    const netfmt_rule *net;
    bool checks_outputs; // they were left unbound
    bool has_older_way;
    double least_ages;
    amno_numbers key; // of a way: the effort, the fact, the rule and the premises
} expansion;

enum { KEY_HEAD = 3 };

static void begin_way(expansion *self) {
    self->key.count = 0;
    NETFMT_PUSH(self->key, self->graph->effort);
    NETFMT_PUSH(self->key, self->fact);
    NETFMT_PUSH(self->key, self->rule);
}

static void end_way(expansion *self) {
    amno_facts *graph = self->graph;
    if (!netfmt_intern_is_new(&graph->way_keys, self->key.items, self->key.count * sizeof(uint32_t))) return;
    const uint32_t *kept =
        (const uint32_t *)(const void *)graph->way_keys.keys.items[graph->way_keys.keys.count - 1].data;
    NETFMT_PUSH(graph->ways, (amno_way){self->fact, self->rule, (uint32_t)self->key.count - KEY_HEAD, kept + KEY_HEAD});
    graph->facts.items[self->fact].way_count++;
}

// Past the first few, a way is kept only if its premises are the oldest so far.
static bool is_worth_keeping(expansion *self, const amno_value *points) {
    amno_facts *graph = self->graph;
    amno_fact *fact = &graph->facts.items[self->fact];
    bool is_older = true;
    double ages = 0;
    for (const netfmt_element *element = self->net->elements; element < self->net->elements + self->net->element_count;
         element++) {
        const uint64_t age =
            element->kind == NETFMT_CALL ? make_key(graph, amno_subject_of(element), points, element->points) : 0;
        is_older &= fact->age == 0 || age < fact->age;
        ages += (double)age;
    }
    const bool is_best = is_older && (!self->has_older_way || ages < self->least_ages);
    if (is_best) self->least_ages = ages;
    self->has_older_way |= is_older;
    const bool is_kept = is_best || fact->way_count < (uint64_t)FIRST_WAYS << EFFORT_BITS * graph->effort;
    fact->is_partial |= !is_kept;
    return is_kept;
}

static bool take_instance(void *context, const amno_value *points, uint32_t numbered) {
    expansion *self = context;
    const amno_subject subject = amno_subject_of_fact(self->graph, self->fact);
    for (uint32_t i = subject.inputs; self->checks_outputs && i < subject.inputs + subject.outputs; i++)
        if (points[self->net->head[i]] != amno_values_of_fact(self->graph, self->fact)[i]) return true;
    if (!is_worth_keeping(self, points)) return self->graph->facts.items[self->fact].age > 0;
    begin_way(self);
    for (const netfmt_element *element = self->net->elements; element < self->net->elements + self->net->element_count;
         element++) {
        if (amno_is_structure(element)) continue;
        const uint32_t premise =
            amno_fact_for(self->graph, amno_subject_of(element), points, element->points, numbered);
        NETFMT_PUSH(self->key, premise);
    }
    end_way(self);
    return true;
}

// False if a rule was left unfinished.
static bool try_rules(expansion *self, const netfmt_relation *relation, uint64_t fuel) {
    amno_inquiry *inquiry = self->graph->inquiry;
    const uint32_t given = relation->inputs + (self->checks_outputs ? 0 : relation->outputs);
    const amno_answer_taker taker = {.take = take_instance, self, self->graph->facts.items[self->fact].numbered};
    bool is_whole = true;
    for (self->rule = 0; self->rule < relation->rule_count; self->rule++) {
        self->net = &relation->rules[self->rule];
        if (amno_ask_rule(inquiry, self->net, amno_values_of_fact(self->graph, self->fact), given, false, UINT32_MAX))
            is_whole &= amno_pursue(inquiry, fuel, taker) != AMNO_TIRED;
    }
    return is_whole;
}

// A rule may end forwards and yet be endless with its outputs known, so the two directions take turns.
static void find_instances(expansion *self, const netfmt_relation *relation) {
    amno_facts *graph = self->graph;
    for (uint32_t effort = graph->effort; !graph->inquiry->explanation->is_cut_short; effort += effort < MOST_EFFORT) {
        const uint64_t fuel = (uint64_t)FIRST_FUEL << EFFORT_BITS * effort;
        self->checks_outputs = false;
        const bool is_whole = try_rules(self, relation, fuel);
        self->checks_outputs = true;
        if (!is_whole && graph->facts.items[self->fact].way_count == 0) try_rules(self, relation, fuel / 4);
        if (!is_whole && !self->has_older_way) continue;
        graph->facts.items[self->fact].is_partial |= !is_whole;
        return;
    }
}

// A breadth-first search for the steps of a Closure or a Distance.
typedef struct {
    uint32_t width, inputs;
    const amno_value *goal;
    netfmt_interner states; // each but the first was reached from its parent
    amno_numbers parents;
    uint32_t from;
} walk;

static bool take_step(void *context, const amno_value *points, uint32_t numbered) {
    (void)numbered;
    walk *self = context;
    const size_t bytes = self->width * sizeof *points;
    if (memcmp(points + self->inputs, self->goal, bytes) == 0) return false;
    if (netfmt_intern_is_new(&self->states, points + self->inputs, bytes)) NETFMT_PUSH(self->parents, self->from);
    return true;
}

static void find_steps(expansion *self, const netfmt_relation *relation) {
    amno_facts *graph = self->graph;
    const amno_subject step = amno_call_of(graph->inquiry, relation->searched);
    const amno_value *values = amno_values_of_fact(graph, self->fact);
    const size_t bytes = step.outputs * sizeof *values;
    walk path = {.width = step.outputs, step.inputs, values + step.inputs};
    amno_value *points = netfmt_duplicate(values, step.inputs + step.outputs, sizeof *values);
    netfmt_intern(&path.states, values, bytes);
    NETFMT_PUSH(path.parents, NETFMT_NONE);
    amno_inquiry_end end = AMNO_EXHAUSTED;
    for (; path.from < path.parents.count && end == AMNO_EXHAUSTED; path.from += end == AMNO_EXHAUSTED) {
        memcpy(points, path.states.keys.items[path.from].data, bytes);
        amno_ask_element(graph->inquiry, step, points, step.inputs, false);
        end = amno_pursue(graph->inquiry, UINT64_MAX, (amno_answer_taker){.take = take_step, &path});
    }
    amno_numbers backwards = {0};
    for (uint32_t at = path.from; end == AMNO_SATISFIED && at != NETFMT_NONE; at = path.parents.items[at]) {
        memcpy(points, path.states.keys.items[at].data, bytes);
        const uint32_t premise = amno_fact_for(graph, step, points, NULL, 0);
        NETFMT_PUSH(backwards, premise);
        memcpy(points + step.inputs, points, bytes);
    }
    begin_way(self);
    for (size_t i = backwards.count; i-- > 0;) NETFMT_PUSH(self->key, backwards.items[i]);
    if (backwards.count > 0) end_way(self);
    graph->facts.items[self->fact].is_partial = true; // a longer walk might have a smaller proof
    free(backwards.items);
    free(points);
    free(path.parents.items);
    netfmt_interner_free(&path.states);
}

void amno_expand_fact(amno_facts *graph, uint32_t fact) {
    amno_fact *state = &graph->facts.items[fact];
    *state = (amno_fact){state->numbered, (uint32_t)graph->ways.count, .is_expanded = true, .age = state->age};
    const amno_subject subject = amno_subject_of_fact(graph, fact);
    const netfmt_relation *relation = subject.kind == NETFMT_CALL ? amno_source_of(graph->inquiry, subject.id) : NULL;
    const netfmt_relation_kind kind = relation ? relation->kind : NETFMT_TABLE;
    expansion self = {.graph = graph, fact};
    if (kind == NETFMT_RULES) {
        find_instances(&self, relation);
    } else if (kind == NETFMT_CLOSURE || kind == NETFMT_DISTANCE) {
        find_steps(&self, relation);
    } else {
        begin_way(&self);
        if (kind == NETFMT_LEAST || kind == NETFMT_GREATEST || kind == NETFMT_ANY) {
            const amno_subject searched = amno_call_of(graph->inquiry, relation->searched);
            const uint32_t premise =
                amno_fact_for(graph, searched, amno_values_of_fact(graph, fact), NULL, state->numbered);
            NETFMT_PUSH(self.key, premise);
        }
        end_way(&self);
    }
    free(self.key.items);
}
