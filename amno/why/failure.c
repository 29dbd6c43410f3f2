#include "amno/why/failure.h"

#include "amno/why/proof.h"
#include "netfmt/token.h"

// The last bounds the C stack too.
enum {
    LEAST_FUEL = 1 << 22,
    MOST_TRIES = 3,
    DEEPEST_WITH_TRIES = 3,
    TRIED_ANSWERS = 100,
    MOST_STEPS = 1000,
    DEEPEST = 1000
};

typedef struct {
    amno_inquiry *inquiry;
    uint64_t fuel; // for each question
    netfmt_interner seen;
} examination;

static void explain(examination *self, amno_subject subject, const amno_value *values, netfmt_position position,
                    uint32_t depth, uint32_t levels);

static amno_value *values_at(const netfmt_element *element, const amno_value *points) {
    amno_value *values = netfmt_allocate(element->inputs + element->outputs, sizeof *values);
    for (uint32_t i = 0; i < element->inputs + element->outputs; i++) values[i] = points[element->points[i]];
    return values;
}

// Answers of the start of a rule, which differ in the values of the element after it.
typedef struct {
    const netfmt_rule *rule;
    const netfmt_element *next;
    uint32_t wanted, looked_at, count;
    amno_value *points[MOST_TRIES];
} samples;

static void free_samples(samples *kept) {
    while (kept->count > 0) free(kept->points[--kept->count]);
}

static bool take_sample(void *context, const amno_value *points, uint32_t numbered) {
    (void)numbered;
    samples *kept = context;
    bool is_new = true;
    for (uint32_t i = 0; i < kept->count && is_new; i++) {
        is_new = false;
        for (uint32_t place = 0; place < kept->next->inputs + kept->next->outputs; place++)
            is_new |= kept->points[i][kept->next->points[place]] != points[kept->next->points[place]];
    }
    if (is_new) kept->points[kept->count++] = netfmt_duplicate(points, kept->rule->point_count, sizeof *points);
    return kept->count < kept->wanted && ++kept->looked_at < TRIED_ANSWERS;
}

// Returns samples for the element at which the rule stops. There are none if its structure does not fit.
static samples find_stop(examination *self, const netfmt_rule *rule, const amno_value *values, uint32_t given,
                         uint32_t wanted) {
    samples last = {0};
    uint32_t count = 0;
    for (const netfmt_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        if (amno_is_structure(element)) continue;
        samples next = {.rule = rule, element, wanted};
        if (amno_ask_rule(self->inquiry, rule, values, given, true, count++))
            amno_pursue(self->inquiry, self->fuel,
                        (amno_answer_taker){.take = take_sample, &next, .takes_undecided = true});
        if (next.count == 0) break;
        free_samples(&last);
        last = next;
    }
    return last;
}

static amno_why_kind judge(examination *self, amno_subject subject, const amno_value *values);

// With an unbound point inside a term, a call may hold, or wait; only asking tells.
static bool only_waits(examination *self, const netfmt_element *element, const amno_value *values) {
    amno_inquiry *inquiry = self->inquiry;
    const uint32_t count = element->inputs + element->outputs;
    const amno_value header = amno_constructor_header(inquiry->machine->program, inquiry->frozen_point);
    for (uint32_t i = 0; i < count; i++)
        if (amno_is_node(values[i]) && amno_header_of(values[i]) == header) return true;
    return amno_has_frozen_point(inquiry, values, count) &&
           judge(self, amno_subject_of(element), values) != AMNO_WHY_EXCLUDED;
}

static void put_try(examination *self, const samples *stop, const amno_value *points, uint32_t depth, uint32_t levels) {
    for (const netfmt_element *element = stop->rule->elements; element <= stop->next; element++) {
        if (amno_is_structure(element)) continue;
        amno_value *values = values_at(element, points);
        if (element == stop->next)
            explain(self, amno_subject_of(element), values, element->position, depth, levels);
        else if (!only_waits(self, element, values))
            amno_state_fact(self->inquiry, element, values, depth);
        free(values);
    }
}

static void try_rules(examination *self, amno_subject subject, const amno_value *values, uint32_t depth,
                      uint32_t levels) {
    amno_inquiry *inquiry = self->inquiry;
    const netfmt_relation *relation = amno_source_of(inquiry, subject.id);
    const size_t parent = inquiry->explanation->steps.count - 1;
    for (uint32_t number = 0; number < relation->rule_count && !inquiry->explanation->is_cut_short; number++) {
        if (inquiry->explanation->steps.count > MOST_STEPS) {
            inquiry->explanation->steps.items[parent].is_folded = true;
            return;
        }
        const netfmt_rule *rule = &relation->rules[number];
        samples stop = find_stop(self, rule, values, subject.inputs + subject.outputs,
                                 depth <= DEEPEST_WITH_TRIES ? MOST_TRIES : 1);
        for (uint32_t i = 0; i < stop.count || i == 0; i++) {
            amno_why_step *step =
                amno_add_why_step(inquiry, stop.count ? AMNO_WHY_TRY : AMNO_WHY_MISFIT, depth, subject, values);
            step->rule = number;
            step->position = rule->position;
            if (stop.count) put_try(self, &stop, stop.points[i], depth + 1, levels);
        }
        free_samples(&stop);
    }
}

// What a search has for its inputs: the answer under a Not, or its own result.
static void show_instead(examination *self, amno_subject subject, const amno_value *values, uint32_t depth,
                         uint32_t levels) {
    amno_inquiry *inquiry = self->inquiry;
    const netfmt_relation *relation = amno_source_of(inquiry, subject.id);
    const amno_subject searched = amno_call_of(inquiry, relation->searched);
    const amno_subject asked = relation->kind == NETFMT_NOT ? searched : subject;
    amno_values found = {0};
    uint32_t numbered = 0;
    amno_ask_element(inquiry, asked, values, subject.inputs, true);
    const amno_inquiry_end end = amno_find_first(inquiry, self->fuel, &found, &numbered);
    if (end == AMNO_SATISFIED) amno_prove(inquiry, asked, found.items, numbered, depth, levels);
    if (end == AMNO_EXHAUSTED && asked.id == subject.id && searched.outputs == subject.outputs)
        explain(self, searched, values, relation->position, depth, levels);
    free(found.items);
}

static amno_why_kind judge(examination *self, amno_subject subject, const amno_value *values) {
    amno_values found = {0};
    uint32_t numbered = 0;
    amno_ask_element(self->inquiry, subject, values, subject.inputs + subject.outputs, true);
    const amno_inquiry_end end = amno_find_first(self->inquiry, self->fuel, &found, &numbered);
    free(found.items);
    return end == AMNO_SATISFIED ? AMNO_WHY_EXCLUDED : end == AMNO_TIRED ? AMNO_WHY_ENDLESS : AMNO_WHY_FAILS;
}

static bool is_new(examination *self, amno_subject subject, const amno_why_step *step) {
    netfmt_buffer key = {0};
    netfmt_put_unsigned(&key, subject.id);
    netfmt_interner points = {0}; // whose numbers do not matter
    for (netfmt_reader in = netfmt_reader_of(netfmt_bytes_of(&step->values)); netfmt_remaining(&in);) {
        const netfmt_token token = netfmt_get_token(&in);
        const bool is_point = token.kind == NETFMT_TOKEN_POINT;
        netfmt_put_token(&key, token.kind,
                         is_point ? netfmt_intern(&points, &token.payload, sizeof token.payload) : token.payload);
        netfmt_put_bytes(&key, token.bytes);
    }
    netfmt_interner_free(&points);
    const bool is_first = netfmt_intern_is_new(&self->seen, key.items, key.count);
    free(key.items);
    return is_first;
}

static void explain(examination *self, amno_subject subject, const amno_value *values, netfmt_position position,
                    uint32_t depth, uint32_t levels) {
    amno_inquiry *inquiry = self->inquiry;
    const amno_why_kind kind = depth == 0 ? AMNO_WHY_FAILS : judge(self, subject, values);
    subject = amno_meaning_of(inquiry, subject);
    amno_why_step *step = amno_add_why_step(inquiry, kind, depth, subject, values);
    step->position = position;
    const netfmt_relation *relation = subject.kind == NETFMT_CALL ? amno_source_of(inquiry, subject.id) : NULL;
    if (kind != AMNO_WHY_FAILS || !relation || relation->kind == NETFMT_TABLE || amno_is_built_in(relation)) return;
    const bool is_auxiliary = relation->kind == NETFMT_RULES && relation->parent != NETFMT_NONE;
    const bool is_too_large = step->values.count == 0 && step->inputs + step->outputs > 0;
    step->is_folded = (levels == 0 && !is_auxiliary) || depth > DEEPEST || is_too_large;
    step->is_repeat = !step->is_folded && !is_new(self, subject, step);
    if (step->is_folded || step->is_repeat) return;
    levels -= !is_auxiliary && levels < UINT32_MAX;
    (relation->kind == NETFMT_RULES ? try_rules : show_instead)(self, subject, values, depth + 1, levels);
}

void amno_explain_failure(amno_inquiry *inquiry, amno_subject subject, const amno_value *values) {
    examination self = {.inquiry = inquiry, LEAST_FUEL + 2 * inquiry->spent};
    const netfmt_position position = amno_source_of(inquiry, amno_meaning_of(inquiry, subject).id)->position;
    explain(&self, subject, values, position, 0, inquiry->question->depth);
    netfmt_interner_free(&self.seen);
}
