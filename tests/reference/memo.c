// Memo, Least and Greatest, naively: the calls of a cycle are run again and again, until none gains an answer.
#include "tests/reference/net.h"

#include <stdlib.h>

// Only the oldest calls of a cycle are asked whether they cover a new one.
enum { MOST_GENERAL_CALLS = 8 };
// After so many calls with the same inputs and ever larger outputs, the next leaves its outputs open.
enum { GROWING_CALLS = 16 };
enum { DEEPEST_CALL = 50 };

typedef struct {
    net own;      // its points and difference edges
    tuple points; // of the whole call
    char *line;   // of an answer of a Least, only its inputs
    bool is_derived;
} pattern;

typedef struct memo_table {
    uint32_t relation;
    pattern call;
    NETFMT_VECTOR(pattern) answers;
    certainty found;
} memo_table;

typedef struct {
    netfmt_interner lines;
    NETFMT_VECTOR(memo_table *) items;
} table_set;

// A negation or an aggregate, or a call outside the cycle, begins one of its own.
typedef struct fixpoint {
    table_set tables;
    struct fixpoint *outer;
    bool has_changed, has_beaten;
} fixpoint;

struct memo_store {
    table_set complete;
    fixpoint *newest;
    NETFMT_VECTOR(memo_table *) all;
};

static const netfmt_relation *relation_of(const reference_machine *machine, const memo_table *table) {
    return &machine->grammar->relations.items[table->relation];
}

static uint32_t width_of(const netfmt_relation *relation) {
    return relation->inputs + relation->outputs;
}

static void free_pattern(pattern *dead) {
    free_net(&dead->own);
    free(dead->line);
}

static void drop_answers(memo_table *table) {
    while (table->answers.count) free_pattern(&table->answers.items[--table->answers.count]);
}

static void free_set(table_set *set) {
    netfmt_interner_free(&set->lines);
    free((void *)set->items.items);
}

void free_memo(reference_machine *machine) {
    struct memo_store *store = machine->memo;
    if (!store) return;
    for (size_t i = 0; i < store->all.count; i++) {
        drop_answers(store->all.items[i]);
        free(store->all.items[i]->answers.items);
        free_pattern(&store->all.items[i]->call);
    }
    free_set(&store->complete);
    free((void *)store->all.items);
}

static memo_table *find(const table_set *set, const char *line) {
    const uint32_t number = netfmt_interned(&set->lines, line, strlen(line));
    return number == NETFMT_NONE ? NULL : set->items.items[number];
}

static void add(table_set *set, memo_table *table) {
    if (netfmt_intern_is_new(&set->lines, table->call.line, strlen(table->call.line))) NETFMT_PUSH(set->items, table);
}

static size_t size_of(reference_machine *machine, tuple values, uint32_t width) {
    size_t size = width;
    for (uint32_t i = 0; i < width && spend(machine, 1); i++)
        size += size_of(machine, values[i]->inputs, values[i]->input_count);
    return size;
}

// Negative if the left outputs are better.
static int compare_outputs(reference_machine *machine, const netfmt_relation *relation, tuple left, tuple right) {
    const int first = compare_tuples(machine, left, right, 1);
    if (first) return relation->kind == NETFMT_LEAST ? first : -first;
    const size_t a = size_of(machine, left, relation->outputs), b = size_of(machine, right, relation->outputs);
    return a != b ? (a > b) - (a < b) : compare_tuples(machine, left, right, relation->outputs);
}

static void offer(reference_machine *machine, fixpoint *cycle, memo_table *table, const net *final, tuple head) {
    const netfmt_relation *relation = relation_of(machine, table);
    const bool is_best = relation->kind != NETFMT_MEMO;
    if (is_best && first_unbound(machine, final, head, width_of(relation))) {
        table->found = table->found ? table->found : UNCERTAIN;
        return;
    }
    pattern answer = {.is_derived = true};
    answer.points = carry_over(machine, final, head, width_of(relation), true, &answer.own);
    answer.line = line_of(machine, &answer.own, answer.points, 0, is_best ? relation->inputs : width_of(relation));
    NETFMT_RESERVE(table->answers, 1);
    pattern *kept = table->answers.items, *end = kept + table->answers.count;
    while (kept != end && spend(machine, 1) && strcmp(kept->line, answer.line) != 0) kept++;
    if (kept == end) {
        NETFMT_PUSH(table->answers, answer);
        cycle->has_changed = true;
        return;
    }
    const int order =
        is_best ? compare_outputs(machine, relation, answer.points + relation->inputs, kept->points + relation->inputs)
                : 0;
    kept->is_derived |= order == 0;
    free_pattern(order < 0 ? kept : &answer);
    if (order >= 0) return;
    *kept = answer;
    cycle->has_changed = cycle->has_beaten = true;
}

static void run(reference_machine *machine, fixpoint *cycle, memo_table *table) {
    const netfmt_relation *relation = relation_of(machine, table);
    inner_answers answers = search_call(machine, relation->searched, &table->call.own, table->call.points, cycle);
    for (size_t i = 0; i < answers.nets.count; i++)
        offer(machine, cycle, table, &answers.nets.items[i], table->call.points);
    const certainty found = certainty_of(&answers);
    cycle->has_changed |= found > table->found;
    if (found > table->found) table->found = found;
    free_answers(&answers);
}

// What came of an answer that was beaten is dropped, and all is derived again from the best ones.
static void forget_beaten(reference_machine *machine, fixpoint *cycle) {
    cycle->has_beaten = false;
    cycle->has_changed = true;
    for (size_t i = 0; i < cycle->tables.items.count; i++) {
        memo_table *table = cycle->tables.items.items[i];
        table->found = CERTAIN;
        if (relation_of(machine, table)->kind == NETFMT_MEMO) drop_answers(table);
        for (size_t at = 0; at < table->answers.count; at++) table->answers.items[at].is_derived = false;
    }
}

static void solve(reference_machine *machine, memo_table *root) {
    struct memo_store *store = machine->memo;
    fixpoint cycle = {.outer = store->newest, .has_changed = true};
    store->newest = &cycle;
    add(&cycle.tables, root);
    while ((cycle.has_changed || cycle.has_beaten) && spend(machine, 1)) {
        if (!cycle.has_changed) forget_beaten(machine, &cycle);
        cycle.has_changed = false;
        for (size_t i = cycle.tables.items.count; i-- > 0;) run(machine, &cycle, cycle.tables.items.items[i]);
    }
    bool is_certain = true;
    for (size_t i = 0; i < cycle.tables.items.count; i++) {
        const memo_table *table = cycle.tables.items.items[i];
        for (size_t at = 0; at < table->answers.count; at++)
            if (!table->answers.items[at].is_derived && !root->found) root->found = UNCERTAIN;
        is_certain &= table->found == CERTAIN && root->found == CERTAIN;
    }
    for (size_t i = 0; is_certain && i < cycle.tables.items.count; i++)
        add(&store->complete, cycle.tables.items.items[i]);
    if (root->found && relation_of(machine, root)->kind != NETFMT_MEMO) drop_answers(root);
    machine->result.image_was_partial |= !is_certain;
    store->newest = cycle.outer;
    free_set(&cycle.tables);
}

static bool covers(reference_machine *machine, const memo_table *general, const memo_table *special) {
    const netfmt_relation *relation = relation_of(machine, general);
    if (general->relation != special->relation ||
        !first_unbound(machine, &general->call.own, general->call.points, relation->inputs))
        return false;
    net both = copy_net(machine, &special->call.own);
    const tuple points =
        carry_over(machine, &general->call.own, general->call.points, width_of(relation), false, &both);
    char *line = merge(machine, &both, points, special->call.points, width_of(relation))
                     ? line_of(machine, &both, special->call.points, 0, width_of(relation))
                     : NULL;
    const bool is_same = line && strcmp(line, strchr(special->call.line, '{')) == 0;
    free(line);
    free_net(&both);
    return is_same;
}

static memo_table *new_table(reference_machine *machine, const net *in, const net_element *element, bool is_widened) {
    memo_table *table = netfmt_arena_allocate(&machine->arena, 1, sizeof *table);
    table->relation = element->source->id;
    const netfmt_relation *relation = relation_of(machine, table);
    const uint32_t given = relation->kind == NETFMT_MEMO && !is_widened ? width_of(relation) : relation->inputs;
    const term **points = new_tuple(machine, width_of(relation));
    memcpy(points, carry_over(machine, in, element->points, given, false, &table->call.own), given * sizeof *points);
    for (uint32_t i = given; i < width_of(relation); i++) points[i] = new_point(machine, &table->call.own);
    table->call.points = points;
    char *text = line_of(machine, &table->call.own, points, 0, width_of(relation));
    netfmt_buffer line = {0};
    netfmt_put_format(&line, "%u%s%c", table->relation, text, 0);
    table->call.line = (char *)line.items;
    free(text);
    NETFMT_PUSH(machine->memo->all, table);
    return table;
}

static bool keeps_growing(reference_machine *machine, const fixpoint *cycle, const memo_table *call) {
    const netfmt_relation *relation = relation_of(machine, call);
    if (first_unbound(machine, &call->call.own, call->call.points, relation->inputs)) return false;
    char *inputs = line_of(machine, &call->call.own, call->call.points, 0, relation->inputs);
    size_t length = strlen(call->call.line), run = 0;
    for (size_t i = cycle->tables.items.count; i-- > 0 && length > GROWING_CALLS && spend(machine, 1);) {
        const memo_table *older = cycle->tables.items.items[i];
        if (older->relation != call->relation || strlen(older->call.line) >= length) continue;
        char *theirs = line_of(machine, &older->call.own, older->call.points, 0, relation->inputs);
        if (strcmp(inputs, theirs) == 0) length = strlen(older->call.line), run++;
        free(theirs);
    }
    free(inputs);
    return run >= GROWING_CALLS;
}

// The table that has the call's answers, or those found so far.
static const memo_table *table_for(reference_machine *machine, const net *in, const net_element *element) {
    if (!machine->memo) machine->memo = netfmt_arena_allocate(&machine->arena, 1, sizeof *machine->memo);
    memo_table *call = new_table(machine, in, element, false), *found = find(&machine->memo->complete, call->call.line);
    if (found) return found;
    fixpoint *cycle = machine->cycle;
    if (cycle && reaches(machine, call->relation, cycle->tables.items.items[0]->relation)) {
        if (!find(&cycle->tables, call->call.line) && keeps_growing(machine, cycle, call))
            call = new_table(machine, in, element, true);
        found = find(&cycle->tables, call->call.line);
        for (size_t i = 0; !found && i < cycle->tables.items.count && i < MOST_GENERAL_CALLS; i++)
            if (covers(machine, cycle->tables.items.items[i], call)) found = cycle->tables.items.items[i];
        if (found) return found;
        add(&cycle->tables, call);
        cycle->has_changed = true; // so a call that would nest too deep runs in the next round
        if (machine->nesting < DEEPEST_CALL) run(machine, cycle, call);
        return call;
    }
    for (cycle = machine->memo->newest; cycle && !call->found; cycle = cycle->outer)
        if (strcmp(cycle->tables.items.items[0]->call.line, call->call.line) == 0) call->found = UNCERTAIN;
    if (!call->found) solve(machine, call);
    return call;
}

certainty remembered_nets(reference_machine *machine, const net *in, const net_element *element, net_list *out) {
    const memo_table *table = table_for(machine, in, element);
    const uint32_t width = width_of(relation_of(machine, table));
    netfmt_interner seen = {0};
    for (size_t i = 0; i < table->answers.count && machine->work >= 0; i++) {
        const pattern *answer = &table->answers.items[i];
        // Two open answers may become one in a narrower call.
        net alone = {0}, child = copy_net(machine, in);
        const tuple call = carry_over(machine, in, element->points, width, false, &alone);
        const bool fits = merge(machine, &alone, call,
                                carry_over(machine, &answer->own, answer->points, width, true, &alone), width) &&
                          normalize(machine, &alone);
        char *line = fits ? line_of(machine, &alone, call, 0, width) : NULL;
        if (line && netfmt_intern_is_new(&seen, line, strlen(line)) &&
            merge(machine, &child, element->points,
                  carry_over(machine, &answer->own, answer->points, width, true, &child), width))
            NETFMT_PUSH(*out, child);
        else
            free_net(&child);
        free(line);
        free_net(&alone);
    }
    netfmt_interner_free(&seen);
    return table->found;
}
