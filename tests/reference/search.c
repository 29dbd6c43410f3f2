// The loop: FindNet, FindElm, FindRule, Subst, Normalize.
#include "tests/reference/net.h"

#include <stdlib.h>

enum { MOST_NESTING = 200, WORK_FOR_A_WITNESS = 3000, SHARE_FOR_THE_REST = 4 };

bool normalize(reference_machine *machine, net *in) {
    size_t kept = 0;
    for (size_t i = 0; i < in->elements.count; i++) {
        const net_element element = in->elements.items[i];
        if (element.source->kind == NETFMT_DIFFERENCE) {
            const uint32_t width = element.source->inputs / 2;
            net trial = copy_net(machine, in);
            const bool can_be_same = merge(machine, &trial, element.points, element.points + width, width);
            bool binds = false;
            for (size_t p = 0; p < in->bindings.count; p++) binds |= trial.bindings.items[p] != in->bindings.items[p];
            free_net(&trial);
            if (!can_be_same) continue;
            if (!binds) return false;
        }
        in->elements.items[kept++] = element;
    }
    in->elements.count = kept;
    return true;
}

// Adds a copy of a rule whose inputs and outputs are `head`. False if the net is then empty.
static bool subst(reference_machine *machine, net *in, const netfmt_rule *rule, tuple head, uint32_t width) {
    const uint64_t rule_copy = ++machine->result.substitutions;
    const term **points = new_tuple(machine, rule->point_count);
    for (uint32_t i = 0; i < rule->point_count; i++) points[i] = new_point(machine, in);
    for (uint32_t i = 0; i < width; i++)
        if (!merge(machine, in, &points[rule->head[i]], &head[i], 1)) return false;
    for (uint32_t e = rule->element_count; e-- > 0;) {
        const netfmt_element *source = &rule->elements[e];
        const term **own = new_tuple(machine, source->inputs + source->outputs);
        for (uint32_t i = 0; i < source->inputs + source->outputs; i++) own[i] = points[source->points[i]];
        if (source->kind == NETFMT_CONSTRUCTOR || source->kind == NETFMT_LITERAL) {
            const term *value = source->kind == NETFMT_LITERAL ? new_literal(machine, source->literal)
                                                               : new_constructor(machine, source->id, own);
            if (!merge(machine, in, &own[source->inputs], &value, 1)) return false;
        } else {
            NETFMT_RESERVE(in->elements, 1);
            memmove(in->elements.items + 1, in->elements.items, in->elements.count++ * sizeof(net_element));
            in->elements.items[0] = (net_element){.source = source, .points = own, .rule_copy = rule_copy};
        }
    }
    return true;
}

static void activate(reference_machine *machine, net_list *active, net child, bool may_hold) {
    if (may_hold && normalize(machine, &child))
        NETFMT_PUSH(*active, child);
    else
        free_net(&child);
}

static void remove_element(net *in, uint32_t place) {
    memmove(in->elements.items + place, in->elements.items + place + 1,
            (--in->elements.count - place) * sizeof(net_element));
}

static void activate_all(reference_machine *machine, net_list *active, net_list *children) {
    while (children->count) activate(machine, active, children->items[--children->count], true);
    free(children->items);
}

// The element calls the relation that its known points choose.
static void choose_relation(reference_machine *machine, const net *in, net_element *element,
                            const netfmt_relation *choice) {
    netfmt_element *call = netfmt_arena_duplicate(&machine->arena, element->source, 1, sizeof *call);
    call->id = choice->searched;
    for (uint32_t i = 0; i < call->inputs + call->outputs; i++)
        if (choice->known_places >> i & 1 && first_unbound(machine, in, element->points + i, 1))
            call->id = choice->otherwise;
    element->source = call;
}

// FindRule: one new net for each way to replace an element. The first is activated last, so it is taken first.
static void replace_element(reference_machine *machine, net *parent, uint32_t place, net_list *active) {
    const net_element element = parent->elements.items[place];
    const uint32_t width = element.source->inputs + element.source->outputs;
    const netfmt_relation *relation =
        element.source->kind == NETFMT_CALL ? &machine->grammar->relations.items[element.source->id] : NULL;
    if (relation && relation->kind == NETFMT_WHEN_KNOWN) {
        choose_relation(machine, parent, &parent->elements.items[place], relation);
        replace_element(machine, parent, place, active);
        return;
    }
    tuple_list rows = {0};
    net_list children = {0};
    const certainty found = !relation ? system_tuples(machine, parent, &element, &rows)
                            : netfmt_keeps_answers(relation->kind)
                                ? remembered_nets(machine, parent, &element, &children)
                            : relation->kind == NETFMT_TABLE ? table_tuples(machine, parent, &element, &rows)
                            : relation->kind != NETFMT_RULES ? inner_tuples(machine, parent, &element, &rows)
                                                             : CERTAIN;
    if (found != CERTAIN) {
        machine->result.inner_undecided |= parent->elements.items[place].stuck = found == UNCERTAIN;
        machine->result.met_wrong_kind |= parent->elements.items[place].mistyped = found == MISTYPED;
        activate(machine, active, copy_net(machine, parent), true);
    }
    remove_element(parent, place);
    for (size_t i = 0; i < children.count; i++) remove_element(&children.items[i], place);
    activate_all(machine, active, &children);

    for (size_t r = rows.count; r-- > 0 && machine->work >= 0;) {
        net child = copy_net(machine, parent);
        const bool fits = merge(machine, &child, element.points, rows.items[r], width);
        activate(machine, active, child, fits);
    }
    free(rows.items);
    for (uint32_t r = relation && relation->kind == NETFMT_RULES ? relation->rule_count : 0; r-- > 0;) {
        net child = copy_net(machine, parent);
        const bool fits = subst(machine, &child, &relation->rules[r], element.points, width);
        activate(machine, active, child, fits);
    }
}

static size_t count_mistyped(const net *in) {
    size_t count = 0;
    for (size_t i = 0; i < in->elements.count; i++) count += in->elements.items[i].mistyped;
    return count;
}

typedef enum { UNTIL_MISTYPED, TO_THE_END } extent;

// Works until some net has no element to begin, and gives that net away. False when the active list is empty.
static bool next_final_net(reference_machine *machine, net_list *active, extent how_far, net *final) {
    while (active->count && spend(machine, 1)) {
        net current = active->items[--active->count];
        const uint32_t place =
            how_far == UNTIL_MISTYPED && count_mistyped(&current) ? NETFMT_NONE : find_element(machine, &current);
        net_list groups = {0};
        if (place == NETFMT_NONE && (count_mistyped(&current) || !range_over_groups(machine, &current, &groups))) {
            *final = current;
            return true;
        }
        if (place != NETFMT_NONE) replace_element(machine, &current, place, active);
        activate_all(machine, active, &groups);
        free_net(&current);
    }
    return false;
}

static void free_active(net_list *active) {
    for (size_t i = 0; i < active->count; i++) free_net(&active->items[i]);
    free(active->items);
}

static const net_element *first_waiting(const net *final) {
    for (size_t i = 0; i < final->elements.count; i++)
        if (final->elements.items[i].source->kind != NETFMT_DIFFERENCE && !final->elements.items[i].mistyped)
            return &final->elements.items[i];
    return NULL;
}

// Whether small integers, put for the points that an undecided net waits on, can make an answer of it.
static bool has_witness(reference_machine *machine, const net *undecided) {
    // These nest, so each must get less than the one around it.
    const int64_t work = machine->work / 4 < WORK_FOR_A_WITNESS ? machine->work / 4 : WORK_FOR_A_WITNESS;
    reference_machine aside = {
        .grammar = machine->grammar, .facts = machine->facts, .work = work, .nesting = machine->nesting};
    net_list active = {0};
    NETFMT_PUSH(active, copy_net(&aside, undecided));
    bool found = false;
    for (net final; !found && next_final_net(&aside, &active, TO_THE_END, &final); free_net(&final)) {
        const net_element *waiting = first_waiting(&final);
        if (count_mistyped(&final) > count_mistyped(undecided)) continue;
        found = !waiting && aside.work >= 0;
        if (!waiting || waiting->stuck) continue;
        const term *point = first_unbound(&aside, &final, waiting->points, waiting->source->inputs);
        for (int64_t guess = -1; point && guess <= 3; guess++) {
            net child = copy_net(&aside, &final);
            child.bindings.items[point->id] = new_small(&aside, guess);
            activate(&aside, &active, child, true);
        }
    }
    free_active(&active);
    free_memo(&aside);
    netfmt_arena_free(&aside.arena);
    spend(machine, WORK_FOR_A_WITNESS / 10);
    return found;
}

// Whether, in some order, the net would have failed or an inner search ended before the wrong value was met.
static bool is_avoidable(reference_machine *machine, const net *final) {
    for (size_t i = 0; i < final->elements.count; i++) {
        const net_element *element = &final->elements.items[i];
        const netfmt_element *source = element->source;
        if (!element->mistyped) continue;
        if (source->kind == NETFMT_SYSTEM) {
            if (could_run_backwards(machine, final, element)) return true;
            continue;
        }
        const netfmt_relation_kind kind = machine->grammar->relations.items[source->id].kind;
        const tuple outputs = element->points + source->inputs;
        if (kind != NETFMT_CLOSURE && kind != NETFMT_DISTANCE) continue;
        const uint32_t width = source->outputs - (kind == NETFMT_DISTANCE);
        if (!first_unbound(machine, final, outputs, width)) return true;
        if (kind == NETFMT_DISTANCE && !first_unbound(machine, final, outputs + width, 1)) return true;
    }
    return false;
}

typedef enum { REJECTED, SURVIVES, SURELY_SURVIVES } fate;

// The outputs of a search in which repeats do not count, and those that it has given so far.
typedef struct {
    tuple outputs;
    uint32_t width;
    const tuple_list *given; // or NULL
} repeats;

// A machine need not look at a net that could give only a repeat.
static bool is_repeat(reference_machine *machine, const net *final, repeats of) {
    if (!of.given || first_unbound(machine, final, of.outputs, of.width)) return false;
    const term **resolved = new_tuple(machine, of.width);
    for (uint32_t i = 0; i < of.width; i++) resolved[i] = resolve(machine, final, of.outputs[i]);
    return machine->work >= 0 && contains(machine, of.given, resolved, of.width);
}

// Runs what is left of a mistyped net, for a while: it may have lost the bound of a recursion.
static fate fate_of_the_rest(reference_machine *machine, const net *mistyped, repeats idle) {
    const int64_t work = machine->work / SHARE_FOR_THE_REST;
    reference_machine aside = {.grammar = machine->grammar,
                               .facts = machine->facts,
                               .work = work,
                               .nesting = machine->nesting,
                               .leaning = machine->leaning,
                               .result.substitutions = machine->result.substitutions};
    const bool is_lenient = machine->leaning == REFERENCE_FEWEST_ERRORS;
    net_list active = {0};
    NETFMT_PUSH(active, copy_net(&aside, mistyped));
    fate found = REJECTED;
    for (net final; found == REJECTED && next_final_net(&aside, &active, TO_THE_END, &final); free_net(&final))
        if (!(is_lenient && (is_avoidable(&aside, &final) || is_repeat(&aside, &final, idle))) && aside.work >= 0)
            found = !first_waiting(&final) || has_witness(&aside, &final) ? SURELY_SURVIVES : SURVIVES;
    if (found == REJECTED && aside.work < 0 && !is_lenient) found = SURVIVES;
    machine->result.inner_undecided |= aside.result.inner_undecided;
    machine->result.substitutions = aside.result.substitutions;
    spend(machine, 1 + (size_t)(work - (aside.work < 0 ? 0 : aside.work)));
    free_active(&active);
    free_memo(&aside);
    netfmt_arena_free(&aside.arena);
    return found;
}

// Activates a copy of the net, with a call on these points.
static void begin(reference_machine *machine, uint32_t id, const net *in, tuple head, net_list *active) {
    const netfmt_relation *relation = &machine->grammar->relations.items[id];
    netfmt_element *call = netfmt_arena_allocate(&machine->arena, 1, sizeof *call);
    *call = (netfmt_element){.kind = NETFMT_CALL, .id = id, .inputs = relation->inputs, .outputs = relation->outputs};
    net first = copy_net(machine, in);
    NETFMT_PUSH(first.elements, (net_element){.source = call, .points = head});
    NETFMT_PUSH(*active, first);
}

// The points of a call with these inputs; with unbound ones, if they are NULL.
static tuple new_head(reference_machine *machine, uint32_t id, tuple inputs, net *in) {
    const netfmt_relation *relation = &machine->grammar->relations.items[id];
    const term **head = new_tuple(machine, relation->inputs + relation->outputs);
    for (uint32_t i = 0; i < relation->inputs + relation->outputs; i++)
        head[i] = inputs && i < relation->inputs ? inputs[i] : new_point(machine, in);
    return head;
}

static inner_answers search(reference_machine *machine, uint32_t relation, const net *in, tuple head,
                            wanted_answers wanted, struct fixpoint *cycle) {
    const netfmt_relation *searched = &machine->grammar->relations.items[relation];
    struct fixpoint *outer = machine->cycle;
    inner_answers answers = {0};
    net_list active = {0};
    begin(machine, relation, in, head, &active);
    machine->cycle = cycle;
    if (++machine->nesting > MOST_NESTING) give_up(machine);
    for (net final; !(wanted == FIRST_ANSWER && answers.outputs.count) &&
                    next_final_net(machine, &active, UNTIL_MISTYPED, &final);) {
        if (count_mistyped(&final)) {
            const repeats idle = {head + searched->inputs, searched->outputs,
                                  wanted == DISTINCT_ANSWERS ? &answers.outputs : NULL};
            answers.mistyped = answers.mistyped || fate_of_the_rest(machine, &final, idle) != REJECTED;
        } else if (first_waiting(&final)) {
            answers.undecided = true;
        } else {
            const term **outputs = new_tuple(machine, searched->outputs);
            for (uint32_t i = 0; i < searched->outputs; i++)
                outputs[i] = resolve(machine, &final, head[searched->inputs + i]);
            NETFMT_PUSH(answers.outputs, outputs);
            NETFMT_PUSH(answers.nets, final);
            continue;
        }
        free_net(&final);
    }
    machine->result.inner_undecided |= answers.undecided && answers.mistyped;
    machine->nesting--;
    machine->cycle = outer;
    free_active(&active);
    return answers;
}

inner_answers search_call(reference_machine *machine, uint32_t relation, const net *in, tuple points,
                          struct fixpoint *cycle) {
    return search(machine, relation, in, points, ALL_ANSWERS, cycle);
}

inner_answers search_inside(reference_machine *machine, uint32_t relation, tuple inputs, wanted_answers wanted) {
    net first = {0};
    const tuple head = new_head(machine, relation, inputs, &first);
    const inner_answers answers = search(machine, relation, &first, head, wanted, NULL);
    free_net(&first);
    return answers;
}

void free_answers(inner_answers *answers) {
    free((void *)answers->outputs.items);
    free_active(&answers->nets);
}

reference_result reference_run(const netfmt_grammar *grammar, int64_t work, reference_leaning leaning) {
    reference_machine machine = {.grammar = grammar, .work = work, .leaning = leaning};
    reference_result *result = &machine.result;
    find_relation_facts(&machine);
    net_list active = {0};
    const netfmt_relation *query = &grammar->relations.items[grammar->query];
    net first = {0};
    const tuple head = new_head(&machine, grammar->query, NULL, &first);
    begin(&machine, grammar->query, &first, head, &active);
    free_net(&first);
    for (net final; next_final_net(&machine, &active, UNTIL_MISTYPED, &final); free_net(&final)) {
        if (count_mistyped(&final)) {
            const fate found = result->surely_undecided && result->raised_type_error
                                   ? REJECTED
                                   : fate_of_the_rest(&machine, &final, (repeats){0});
            result->raised_type_error |= found != REJECTED;
            result->undecided |= found != REJECTED;
            result->surely_undecided |= found == SURELY_SURVIVES;
        } else if (first_waiting(&final)) {
            result->undecided = true;
            result->surely_undecided = result->surely_undecided || has_witness(&machine, &final);
        } else {
            char *line = line_of(&machine, &final, head, query->inputs, query->outputs);
            NETFMT_PUSH(result->lines, line);
        }
    }
    result->finished = machine.work >= 0;
    reference_sort_lines(&result->lines);
    free_active(&active);
    free_memo(&machine);
    netfmt_arena_free(&machine.arena);
    return *result;
}
