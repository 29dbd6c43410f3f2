#include "tests/compare/why.h"

#include "amno/why/forms.h"
#include "netfmt/datalog/remember.h"
#include "netfmt/flogol/flogol.h"
#include "netfmt/fraction.h"
#include "netfmt/token.h"
#include "tests/reference/net.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ANSWERS_ASKED = 3, MEMORY = 1 << 26, WORK = 20000000 };

typedef struct {
    reference_machine machine;
    const amno_why_step *steps;
    size_t count;
    netfmt_interner proved;
    const char *flaw;
    size_t flawed_step;
} checker;

static const netfmt_relation *relation_at(const checker *self, uint32_t id) {
    return &self->machine.grammar->relations.items[id];
}

// A point in a proof stands for any value, so it becomes one that no program can write. In a failure it is open.
static const term *decode(checker *self, netfmt_reader *in, net *open, netfmt_interner *points) {
    reference_machine *machine = &self->machine;
    const netfmt_token token = netfmt_get_token(in);
    if (token.kind == NETFMT_TOKEN_SMALL) return new_small(machine, netfmt_unzigzag(token.payload));
    if (token.kind == NETFMT_TOKEN_DECIMAL) return new_literal(machine, netfmt_decimal_literal(token.payload));
    if (token.kind == NETFMT_TOKEN_CONSTANT && token.payload == NETFMT_STRING) return new_string(machine, token.bytes);
    if (token.kind == NETFMT_TOKEN_CONSTANT) {
        mpq_t number;
        mpq_init(number);
        netfmt_import_number(number, (netfmt_constant){(netfmt_constant_kind)token.payload, token.bytes});
        const term *value = new_number(machine, number);
        mpq_clear(number);
        return value;
    }
    if (token.kind == NETFMT_TOKEN_POINT && open) {
        const uint32_t number = netfmt_intern(points, &token.payload, sizeof token.payload);
        if (number == open->bindings.count) return new_point(machine, open);
        return netfmt_arena_duplicate(&machine->arena, &(term){.kind = TERM_POINT, .id = number}, 1, sizeof(term));
    }
    const bool is_point = token.kind == NETFMT_TOKEN_POINT;
    const uint32_t id = (uint32_t)(is_point ? machine->grammar->constructors.count - 1 : token.payload);
    const uint32_t width = machine->grammar->constructors.items[id].inputs;
    const term **inputs = new_tuple(machine, width);
    for (uint32_t i = 0; i < width; i++)
        inputs[i] = is_point ? new_small(machine, (int64_t)token.payload) : decode(self, in, open, points);
    return new_constructor(machine, id, inputs);
}

// `open` must be an empty net, or NULL.
static tuple values_of(checker *self, const amno_why_step *step, net *open) {
    netfmt_reader in = netfmt_reader_of(netfmt_bytes_of(&step->values));
    netfmt_interner points = {0};
    const term **values = new_tuple(&self->machine, step->inputs + step->outputs);
    for (uint32_t i = 0; i < step->inputs + step->outputs; i++) values[i] = decode(self, &in, open, &points);
    netfmt_interner_free(&points);
    return values;
}

typedef enum { HAS_NONE, HAS_ANSWER, IS_UNKNOWN } truth;

static truth truth_of_call(checker *self, uint32_t relation, const net *in, tuple values) {
    inner_answers answers = search_call(&self->machine, relation, in, values, NULL);
    const truth found = self->machine.work < 0              ? IS_UNKNOWN
                        : answers.outputs.count             ? HAS_ANSWER
                        : certainty_of(&answers) == CERTAIN ? HAS_NONE
                                                            : IS_UNKNOWN;
    free_answers(&answers);
    return found;
}

static truth truth_of_element(checker *self, const amno_why_step *step, net *in, tuple values) {
    reference_machine *machine = &self->machine;
    const uint32_t width = step->inputs + step->outputs;
    if (step->element == NETFMT_CALL) return truth_of_call(self, step->id, in, values);
    if (step->element == NETFMT_DIFFERENCE) {
        if (first_unbound(machine, in, values, width)) return IS_UNKNOWN;
        return compare_tuples(machine, values, values + width / 2, width / 2) ? HAS_ANSWER : HAS_NONE;
    }
    const net_element element = {
        .source = &(netfmt_element){NETFMT_SYSTEM, step->id, .inputs = step->inputs, step->outputs}, values};
    if (system_waits(machine, in, &element)) return IS_UNKNOWN;
    tuple_list tuples = {0};
    truth found = system_tuples(machine, in, &element, &tuples) == CERTAIN ? HAS_NONE : IS_UNKNOWN;
    for (size_t i = 0; i < tuples.count; i++) {
        net copy = copy_net(machine, in);
        if (merge(machine, &copy, values, tuples.items[i], width)) found = HAS_ANSWER;
        free_net(&copy);
    }
    free(tuples.items);
    return machine->work < 0 ? IS_UNKNOWN : found;
}

// The relation that this one only stands for, or NETFMT_NONE.
static uint32_t stands_for(const netfmt_relation *relation) {
    if (relation->kind == NETFMT_MEMO) return relation->searched;
    if (relation->kind == NETFMT_WHEN_KNOWN) return relation->otherwise;
    const netfmt_rule *rule = relation->rules;
    if (relation->kind != NETFMT_RULES || relation->rule_count != 1 || rule->element_count != 1) return NETFMT_NONE;
    const netfmt_element *call = rule->elements;
    const uint32_t width = relation->inputs + relation->outputs;
    const bool passes_all = call->kind == NETFMT_CALL && call->inputs + call->outputs == width &&
                            rule->point_count == width &&
                            (width == 0 || memcmp(call->points, rule->head, width * sizeof *rule->head) == 0);
    return passes_all ? call->id : NETFMT_NONE;
}

static bool means(const checker *self, uint32_t relation, const amno_why_step *step) {
    for (size_t hops = 0;
         relation != NETFMT_NONE && relation != step->id && hops < self->machine.grammar->relations.count; hops++)
        relation = stands_for(relation_at(self, relation));
    return step->element == NETFMT_CALL && relation == step->id;
}

// The next child after the step `after`, or else the count.
static size_t next_child(const checker *self, size_t parent, size_t after) {
    size_t at = after + 1;
    while (at < self->count && self->steps[at].depth > self->steps[parent].depth + 1) at++;
    return at < self->count && self->steps[at].depth > self->steps[parent].depth ? at : self->count;
}

static tuple points_at(checker *self, tuple points, const uint32_t *numbers, uint32_t count) {
    const term **chosen = new_tuple(&self->machine, count);
    for (uint32_t i = 0; i < count; i++) chosen[i] = points[numbers[i]];
    return chosen;
}

// Puts the step's rule in the net, but for the elements that are no structure. NULL if it does not fit.
static tuple fit_rule(checker *self, const amno_why_step *step, net *in, tuple values) {
    reference_machine *machine = &self->machine;
    const netfmt_rule *rule = &relation_at(self, step->id)->rules[step->rule];
    const uint32_t width = step->inputs + step->outputs;
    const term **points = new_tuple(machine, rule->point_count);
    for (uint32_t i = 0; i < rule->point_count; i++) points[i] = new_point(machine, in);
    bool fits = merge(machine, in, points_at(self, points, rule->head, width), values, width);
    for (const netfmt_element *element = rule->elements; fits && element < rule->elements + rule->element_count;
         element++) {
        if (element->kind != NETFMT_CONSTRUCTOR && element->kind != NETFMT_LITERAL) continue;
        const tuple own = points_at(self, points, element->points, element->inputs + 1);
        const term *made = element->kind == NETFMT_LITERAL ? new_literal(machine, element->literal)
                                                           : new_constructor(machine, element->id, own);
        fits = merge(machine, in, &made, own + element->inputs, 1);
    }
    return fits ? points : NULL;
}

static const char *flaw_in_rule(checker *self, size_t at, net *in, tuple values) {
    const amno_why_step *step = &self->steps[at];
    const tuple points = fit_rule(self, step, in, values);
    if (!points) return "the rule does not fit its values";
    const netfmt_rule *rule = &relation_at(self, step->id)->rules[step->rule];
    size_t child = at;
    for (const netfmt_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        if (element->kind == NETFMT_CONSTRUCTOR || element->kind == NETFMT_LITERAL) continue;
        if ((child = next_child(self, at, child)) == self->count) return "an element of the rule has no step";
        const amno_why_step *premise = &self->steps[child];
        const uint32_t width = element->inputs + element->outputs;
        const bool is_same =
            element->kind == NETFMT_CALL
                ? means(self, element->id, premise)
                : premise->element == element->kind && (element->kind != NETFMT_SYSTEM || premise->id == element->id);
        if (!is_same || premise->kind != AMNO_WHY_HOLDS || premise->inputs + premise->outputs != width)
            return "a step is not of the rule's element";
        if (!merge(&self->machine, in, points_at(self, points, element->points, width), values_of(self, premise, NULL),
                   width))
            return "a step's values do not fit the rule";
    }
    return next_child(self, at, child) == self->count ? NULL : "there are more steps than elements";
}

static const char *flaw_in_row(checker *self, const amno_why_step *step, tuple values) {
    const netfmt_relation *table = relation_at(self, step->id);
    const uint32_t width = table->inputs + table->outputs;
    const term **row = new_tuple(&self->machine, width);
    for (uint32_t i = 0; i < width; i++)
        row[i] = new_literal(&self->machine, table->cells[(size_t)step->rule * width + i]);
    return compare_tuples(&self->machine, row, values, width) ? "the row has other values" : NULL;
}

// Each child leads from where the one before it ended.
static const char *flaw_in_path(checker *self, size_t at, tuple values) {
    const amno_why_step *step = &self->steps[at];
    const netfmt_relation *relation = relation_at(self, step->id);
    const uint32_t width = relation_at(self, relation->searched)->outputs;
    tuple place = values;
    for (size_t child = next_child(self, at, at); child < self->count; child = next_child(self, at, child)) {
        const tuple hop = values_of(self, &self->steps[child], NULL);
        if (!means(self, relation->searched, &self->steps[child]) || compare_tuples(&self->machine, place, hop, width))
            return "the path is broken";
        place = hop + self->steps[child].inputs;
    }
    return compare_tuples(&self->machine, place, values + step->inputs, width) ? "the path ends elsewhere" : NULL;
}

static const char *flaw_in_choice(checker *self, size_t at, tuple values) {
    const amno_why_step *step = &self->steps[at];
    const size_t child = next_child(self, at, at);
    const bool is_same = child < self->count &&
                         means(self, relation_at(self, step->id)->searched, &self->steps[child]) &&
                         !compare_tuples(&self->machine, values, values_of(self, &self->steps[child], NULL),
                                         step->inputs + step->outputs);
    return is_same ? NULL : "the chosen answer has no proof";
}

static netfmt_buffer key_of(const amno_why_step *step) {
    netfmt_buffer key = {0};
    netfmt_put_unsigned(&key, step->id);
    netfmt_put(&key, step->values.items, step->values.count);
    return key;
}

static const char *flaw_in_fact(checker *self, size_t at, net *in) {
    const amno_why_step *step = &self->steps[at];
    const tuple values = values_of(self, step, NULL);
    const netfmt_relation_kind kind = step->element == NETFMT_CALL ? relation_at(self, step->id)->kind : NETFMT_NOT;
    if (step->is_repeat) {
        const netfmt_buffer key = key_of(step);
        const bool is_proved = netfmt_interned(&self->proved, key.items, key.count) != NETFMT_NONE;
        free(key.items);
        return is_proved ? NULL : "it repeats what has no finished proof";
    }
    if (kind == NETFMT_TABLE) return flaw_in_row(self, step, values);
    const bool is_standard_leaf = kind == NETFMT_RULES && next_child(self, at, at) == self->count &&
                                  netfmt_standard_file_of(self->machine.grammar, relation_at(self, step->id)->position);
    if (!step->is_folded && kind == NETFMT_RULES && !is_standard_leaf) return flaw_in_rule(self, at, in, values);
    if (kind != NETFMT_ANY && truth_of_element(self, step, in, values) == HAS_NONE) return "it does not hold";
    if (step->is_folded) return NULL;
    if (kind == NETFMT_CLOSURE || kind == NETFMT_DISTANCE) return flaw_in_path(self, at, values);
    return kind == NETFMT_ANY || kind == NETFMT_LEAST || kind == NETFMT_GREATEST ? flaw_in_choice(self, at, values)
                                                                                 : NULL;
}

static const char *flaw_in_failure(checker *self, const amno_why_step *step, net *in) {
    const tuple values = values_of(self, step, in);
    if (step->kind == AMNO_WHY_FAILS)
        return truth_of_element(self, step, in, values) == HAS_ANSWER ? "it does not fail" : NULL;
    if (step->kind == AMNO_WHY_EXCLUDED)
        return truth_of_element(self, step, in, values) == HAS_NONE ? "it has no answer" : NULL;
    if (step->kind == AMNO_WHY_ENDLESS) return NULL;
    return !fit_rule(self, step, in, values) == (step->kind == AMNO_WHY_MISFIT) ? NULL
                                                                                : "whether the rule fits is wrong";
}

// They may be half done, once the reference machine has given up.
static void forget_calls(checker *self) {
    free_memo(&self->machine);
    self->machine.memo = NULL;
}

// A step counts as proved only after its children, so no proof can lean on itself.
static void check_step(checker *self, size_t at) {
    const amno_why_step *step = &self->steps[at];
    net in = {0};
    self->machine.work = WORK;
    const char *flaw = step->kind == AMNO_WHY_HOLDS ? flaw_in_fact(self, at, &in) : flaw_in_failure(self, step, &in);
    free_net(&in);
    if (self->machine.work < 0) forget_calls(self);
    if (flaw && self->machine.work >= 0 && !self->flaw) self->flaw = flaw, self->flawed_step = at;
    for (size_t child = next_child(self, at, at); child < self->count; child = next_child(self, at, child))
        check_step(self, child);
    if (step->kind != AMNO_WHY_HOLDS || step->element != NETFMT_CALL) return;
    const netfmt_buffer key = key_of(step);
    (void)netfmt_intern(&self->proved, key.items, key.count);
    free(key.items);
}

static const char *flaw_in_root(checker *self, const amno_question *question, bool must_hold) {
    const amno_why_step *root = self->steps;
    if (self->count == 0) return must_hold ? "there is no tree" : NULL;
    if (must_hold && root->kind != AMNO_WHY_HOLDS) return "an answer is said to fail";
    if (!means(self, self->machine.grammar->query, root)) return "the root is not the query";
    if (question->pair == NETFMT_NONE || root->kind != AMNO_WHY_HOLDS) return NULL;
    self->machine.work = WORK;
    return truth_of_call(self, question->pair, &(net){0}, values_of(self, root, NULL)) == HAS_NONE
               ? "it proves another pair"
               : NULL;
}

static double processor_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool has_tired(void *deadline) {
    return processor_seconds() > *(const double *)deadline;
}

static void spoil(amno_explanation *explanation) {
    for (size_t i = explanation->steps.count; i-- > 1;) {
        netfmt_buffer *values = &explanation->steps.items[i].values;
        if (values->count == 0 || (*values->items & NETFMT_TOKEN_MASK) != NETFMT_TOKEN_SMALL) continue;
        *values->items ^= 2 << NETFMT_TOKEN_BITS;
        return;
    }
}

static void complain(const checker *self, const amno_explanation *explanation, const char *pair, why_check *out) {
    netfmt_buffer tree = {0};
    amno_put_why_text(self->machine.grammar, explanation, &tree);
    amno_put_why_remarks(explanation, &tree);
    NETFMT_PUSH(tree, 0);
    snprintf(out->complaint, sizeof out->complaint, "why %.200s: at step %zu, %s\n%.1400s", pair ? pair : "",
             self->flawed_step, self->flaw, (const char *)tree.items);
    free(tree.items);
}

static void check_question(const char *path, const char *text, const char *pair, bool must_hold, bool spoils,
                           why_check *out) {
    amno_question question = {
        NETFMT_NONE,      UINT32_MAX, &(amno_budget){MEMORY}, has_tired, &(double){processor_seconds() + 1},
        processor_seconds};
    netfmt_buffer messages = {0};
    netfmt_grammar *grammar =
        netfmt_flogol_load(&(netfmt_flogol_request){path, text, .pair = pair, &question.pair}, &messages);
    free(messages.items);
    if (!grammar) return; // the answer has a constructor that the main file cannot name
    netfmt_remember_cycles(grammar, false);
    amno_explanation explanation = amno_explain(grammar, &question);
    if (spoils) spoil(&explanation);
    checker self = {.machine = {.grammar = grammar, .work = WORK}, explanation.steps.items, explanation.steps.count};
    find_relation_facts(&self.machine);
    for (size_t i = 0; i < self.count; i++) // too large to give
        explanation.is_cut_short |= self.steps[i].values.count == 0 && self.steps[i].inputs + self.steps[i].outputs > 0;
    out->given_up += explanation.is_cut_short;
    if (!explanation.is_cut_short) {
        self.flaw = flaw_in_root(&self, &question, must_hold);
        if (self.count) check_step(&self, 0);
        if (self.count) *(self.steps->kind == AMNO_WHY_HOLDS ? &out->proofs : &out->failures) += 1;
        out->steps += self.count;
    }
    if (self.flaw && !*out->complaint) complain(&self, &explanation, pair, out);
    netfmt_interner_free(&self.proved);
    free_memo(&self.machine);
    netfmt_arena_free(&self.machine.arena);
    amno_explanation_free(&explanation);
    netfmt_grammar_free(grammar);
}

// The same with another digit.
static char *near_miss(const char *answer) {
    char *pair = netfmt_duplicate(answer, strlen(answer) + 1, 1);
    for (size_t at = strlen(pair); at-- > 1;) {
        if (pair[at] < '0' || pair[at] > '9' || !strchr("{:,([", pair[at - 1])) continue;
        pair[at] = pair[at] == '7' ? '8' : '7';
        break;
    }
    return pair;
}

void check_why(const char *path, const char *text, const reference_result *expected, bool spoils, why_check *out) {
    const size_t count = expected->lines.count;
    const bool is_certain = !expected->met_wrong_kind && !expected->inner_undecided;
    check_question(path, text, NULL, is_certain && count > 0, spoils, out);
    for (size_t i = 0; i < ANSWERS_ASKED && i < count; i++)
        check_question(path, text,
                       expected->lines.items[count < ANSWERS_ASKED ? i : i * (count - 1) / (ANSWERS_ASKED - 1)],
                       is_certain, spoils, out);
    char *pair = count ? near_miss(expected->lines.items[0]) : NULL;
    if (pair) check_question(path, text, pair, false, spoils, out);
    free(pair);
}
