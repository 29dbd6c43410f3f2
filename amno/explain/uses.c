// The directions in which the query uses each relation, as the rules are written.
#include "amno/compile/flow.h"
#include "amno/compile/rule_net.h"
#include "amno/explain/survey.h"
#include "amno/term/trace.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    amno_program *program;
    amno_uses found;
    amno_hash_map seen;
    amno_numbers searches; // those met, by operation
    bool in_search;
} explorer;

static void reach(explorer *work, const amno_direction *direction) {
    if (work->program->relations[direction->operation].kind != AMNO_RULES) return;
    if ((*amno_hash_slot(&work->seen, amno_tagged(direction, 0)))++ == 0)
        NETFMT_PUSH(work->found, (amno_use){direction, direction->operation - AMNO_FIRST_RELATION, work->in_search});
}

static void enter(explorer *work, uint32_t operation, bool forward) {
    const amno_relation *relation = &work->program->relations[operation];
    const amno_direction *direction = amno_entered_with(work->program, operation, forward ? relation->inputs : 0);
    if (direction) reach(work, direction);
    if (relation->kind == AMNO_INNER) NETFMT_PUSH(work->searches, operation);
}

static uint64_t count_operators(const netfmt_grammar *grammar, const netfmt_rule *rule) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < rule->element_count; i++) {
        const netfmt_element *element = &rule->elements[i];
        count += element->kind != NETFMT_CONSTRUCTOR && element->kind != NETFMT_LITERAL;
        const netfmt_relation *callee = element->kind == NETFMT_CALL ? &grammar->relations.items[element->id] : NULL;
        const bool is_choice = callee && callee->kind == NETFMT_RULES && callee->parent != NETFMT_NONE;
        for (uint32_t at = 0; is_choice && at < callee->rule_count; at++)
            count += count_operators(grammar, &callee->rules[at]);
    }
    return count;
}

static bool is_within_limit(const netfmt_grammar *grammar, const netfmt_rule *rule, netfmt_buffer *error) {
    if (count_operators(grammar, rule) <= AMNO_MOST_OPERATORS) return true;
    char message[100];
    (void)snprintf(message, sizeof message, "this rule has more than %d operators, which is the limit for analyze",
                   AMNO_MOST_OPERATORS);
    netfmt_put_diagnostic(error, grammar, rule->position, "error", message);
    return false;
}

static bool explore(explorer *work, const amno_direction *direction, netfmt_buffer *error) {
    const amno_relation *relation = &work->program->relations[direction->operation];
    for (uint32_t rule = 0; rule < relation->source->rule_count; rule++) {
        if (relation->source->parent == NETFMT_NONE &&
            !is_within_limit(work->program->grammar, &relation->source->rules[rule], error))
            return false;
        const char **names = NULL;
        const amno_net *net = amno_written_rule(work->program, relation, rule, &names);
        if (!net) continue;
        amno_flow flow = amno_new_flow(work->program, net, direction->modes);
        amno_take_all_turns(&flow);
        for (size_t i = 0; i < flow.turns.count; i++) {
            const uint32_t operation = net->elements[flow.turns.items[i].element].operation;
            if (flow.turns.items[i].callee) reach(work, flow.turns.items[i].callee);
            if (work->program->relations[operation].kind == AMNO_INNER) NETFMT_PUSH(work->searches, operation);
        }
        amno_free_flow(&flow);
    }
    return true;
}

bool amno_find_uses(amno_program *program, bool forward, amno_uses *uses, netfmt_buffer *error) {
    explorer work = {.program = program};
    enter(&work, amno_query_operation(program), forward);
    bool fits = true;
    // Searches go last, so that a use which is also made outside one counts as that.
    for (size_t next = 0; fits && (next < work.found.count || work.searches.count);) {
        if (next < work.found.count) {
            const amno_use use = work.found.items[next++];
            if (program->grammar->relations.items[use.relation].parent == NETFMT_NONE) NETFMT_PUSH(*uses, use);
            fits = explore(&work, use.direction, error);
            continue;
        }
        const uint32_t search = work.searches.items[--work.searches.count];
        work.in_search = true;
        if ((*amno_hash_slot(&work.seen, amno_tagged(&program->relations[search], 0)))++ == 0)
            enter(&work, AMNO_FIRST_RELATION + program->relations[search].source->searched, true);
    }
    free(work.found.items);
    free(work.searches.items);
    amno_hash_clear(&work.seen);
    return fits;
}

void amno_put_use(const amno_program *program, amno_use use, netfmt_buffer *out) {
    const netfmt_relation *relation = &program->grammar->relations.items[use.relation];
    netfmt_put_format(out, "%s(", relation->name);
    for (uint32_t i = 0; i < relation->inputs + relation->outputs; i++) {
        const uint8_t mode = use.direction->modes[i];
        amno_put_separator(relation, i, i == relation->inputs ? ":" : i ? "," : "", out);
        netfmt_put_text(out, mode == AMNO_MODE_ANY ? "any" : mode == AMNO_MODE_KNOWN ? "known" : "fresh");
    }
    netfmt_put_text(out, relation->outputs ? ")" : ":)");
}
