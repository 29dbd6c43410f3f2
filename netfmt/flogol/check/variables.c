#include "netfmt/flogol/check/variables.h"

#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/parse/parser.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/spelling.h"

#include <stdlib.h>

typedef struct {
    uint32_t name;        // NETFMT_NONE for `_`
    uint32_t first, last; // occurrences, those in inner graphs included
    uint32_t hidden;      // what its word's `variable` was before
} variable;

// Occurrences are numbered in the order of the walk, so those inside any term are an unbroken run.
typedef struct {
    flogol_node *node;
    uint32_t next;        // of the same variable
    uint32_t conditional; // the innermost IF in whose test it stands
} occurrence;

typedef struct {
    flogol_node *node;
    const flogol_node *graph;
    uint32_t otherwise, end; // the first occurrences from its ELSE on, and from its END on
    uint32_t outer;          // the IF in whose test it stands
} conditional;

typedef struct {
    flogol_compiler *compiler;
    NETFMT_VECTOR(variable) variables; // of the current graph, after those of the graphs around it
    NETFMT_VECTOR(occurrence) occurrences;
    NETFMT_VECTOR(conditional) conditionals;
    const flogol_node *graph;
    uint32_t base;    // the current graph's first variable
    uint32_t numbers; // the next to give
} survey;

typedef struct {
    bool in_difference;
    uint32_t conditional; // NETFMT_NONE outside any IF's test
} place;

static uint32_t add_variable(survey *self, uint32_t name, uint32_t hidden) {
    NETFMT_PUSH(self->variables, (variable){name, NETFMT_NONE, NETFMT_NONE, hidden});
    return (uint32_t)self->variables.count;
}

// A graph's own names must all be known before those of its inner graphs are looked up.
static void declare(survey *self, const flogol_node *node, bool in_inputs) {
    if (node->kind == NODE_VARIABLE && node->variable.name != NETFMT_NONE) {
        uint32_t *current = &self->compiler->words.items[node->variable.name].variable;
        if (*current <= (in_inputs ? self->base : 0)) *current = add_variable(self, node->variable.name, *current);
    }
    for (const flogol_node *child = node->kind == NODE_CALL ? node->first->next : node->first; child;
         child = child->next)
        declare(self, child, in_inputs);
}

static void meet_variable(survey *self, flogol_node *node, place at) {
    const uint32_t name = node->variable.name, number = (uint32_t)self->occurrences.count;
    const uint32_t index =
        name == NETFMT_NONE ? add_variable(self, name, 0) : self->compiler->words.items[name].variable;
    variable *met = &self->variables.items[index - 1];
    NETFMT_PUSH(self->occurrences, (occurrence){node, NETFMT_NONE, at.conditional});
    *(met->first == NETFMT_NONE ? &met->first : &self->occurrences.items[met->last].next) = number;
    met->last = number;
    if (name == NETFMT_NONE && at.in_difference)
        flogol_error(self->compiler, node->position,
                     "'_' under '<>' can always be made to differ, so this would hold for any value; to say that "
                     "nothing matches, use Not[...] or a rule for each other case");
}

static bool is_difference(const flogol_node *sign) {
    return sign && sign->id == TOKEN_DIFFERENT;
}

static void survey_graph(survey *self, flogol_node *graph, place at);

static void walk(survey *self, flogol_node *node, place at) {
    switch (node->kind) {
    case NODE_VARIABLE: meet_variable(self, node, at); break;
    case NODE_GRAPH: survey_graph(self, node, (place){.conditional = at.conditional}); break;
    case NODE_COMPARISON: {
        const flogol_node *before = NULL;
        for (flogol_node *side = node->first; side; before = side->next, side = flogol_next_operand(side)) {
            place inside = at;
            inside.in_difference |= is_difference(before) || is_difference(side->next);
            walk(self, side, inside);
        }
        break;
    }
    case NODE_IF: {
        const uint32_t number = (uint32_t)self->conditionals.count;
        NETFMT_PUSH(self->conditionals, (conditional){.node = node, .graph = self->graph, .outer = at.conditional});
        walk(self, node->first, (place){.conditional = number});
        walk(self, node->first->next, at);
        self->conditionals.items[number].otherwise = (uint32_t)self->occurrences.count;
        walk(self, node->first->next->next, at);
        self->conditionals.items[number].end = (uint32_t)self->occurrences.count;
        break;
    }
    default:
        for (flogol_node *child = node->first; child; child = child->next) walk(self, child, at);
    }
}

static const char *spelling_of(const survey *self, const variable *named) {
    return named->name == NETFMT_NONE ? "_" : flogol_spelling(self->compiler, named->name);
}

// The innermost IF of the current graph that has the occurrence `first` in its test, and `last` before its END.
static const conditional *conditional_around(const survey *self, uint32_t first, uint32_t last) {
    for (uint32_t at = self->occurrences.items[first].conditional; at != NETFMT_NONE;) {
        const conditional *around = &self->conditionals.items[at];
        if (around->graph == self->graph && last < around->end) return around;
        at = around->outer;
    }
    return NULL;
}

// Makes one variable of the occurrences from `at` on and before `stop`. Gives the next.
static uint32_t number_until(survey *self, uint32_t at, uint32_t stop) {
    for (; at < stop; at = self->occurrences.items[at].next)
        self->occurrences.items[at].node->variable.number = self->numbers;
    self->numbers++;
    return at;
}

// Two IFs that each seem to own a name share it instead.
static void warn_if_only_tested(const survey *self, const variable *shared) {
    const occurrence *occurrences = self->occurrences.items;
    for (uint32_t at = shared->first; at != NETFMT_NONE;) {
        const conditional *around = conditional_around(self, at, at);
        if (!around) return;
        while (at < around->otherwise) at = occurrences[at].next;
    }
    flogol_warning(self->compiler, occurrences[shared->first].node->position,
                   "several IFs share '%s', so it belongs to none of their tests, and both branches may hold; give "
                   "each its own name",
                   spelling_of(self, shared));
}

// A name that belongs to a test is free again in the ELSE, but only for another test.
static void number_variable(survey *self, const variable *named) {
    for (uint32_t at = named->first; at != NETFMT_NONE;) {
        const flogol_node *node = self->occurrences.items[at].node;
        const conditional *owner = conditional_around(self, at, named->last);
        if (!owner && at == named->first)
            warn_if_only_tested(self, named);
        else if (!owner)
            flogol_error(self->compiler, node->position,
                         "'%s' has no value in this ELSE: it occurs nowhere outside the IF, so it belongs to the test",
                         spelling_of(self, named));
        at = number_until(self, at, owner ? owner->otherwise : NETFMT_NONE);
        if (!owner) continue;
        flogol_node *owned = flogol_new_node(self->compiler, NODE_VARIABLE, node->position);
        owned->variable = node->variable;
        owned->outputs = 1;
        owned->next = owner->node->owned;
        owner->node->owned = owned;
    }
}

static void warn_of_single_uses(survey *self) {
    for (size_t i = self->base; i < self->variables.count && flogol_would_show_warning(self->compiler); i++) {
        const variable *single = &self->variables.items[i];
        const char *name = spelling_of(self, single);
        if (single->first != single->last || *name == '_') continue;
        const netfmt_position position = self->occurrences.items[single->first].node->position;
        flogol_spelling_search search = flogol_search_near(self->compiler, single->name);
        for (size_t other = 0; other < self->variables.count; other++)
            if (*spelling_of(self, &self->variables.items[other]) != '_')
                flogol_consider(&search, self->variables.items[other].name);
        if (search.nearest == NETFMT_NONE)
            flogol_warning(self->compiler, position,
                           "the variable '%s' is used only once; if that is meant, write '_' or '_%s'", name, name);
        else
            flogol_warning(self->compiler, position, "the variable '%s' is used only once%s", name,
                           flogol_suggestion(&search));
    }
}

static void survey_graph(survey *self, flogol_node *graph, place at) {
    const uint32_t outer_base = self->base;
    const flogol_node *const outer_graph = self->graph;
    self->base = (uint32_t)self->variables.count;
    self->graph = graph;
    for (const flogol_node *part = graph->first; part; part = part->next) declare(self, part, part == graph->first);
    for (flogol_node *part = graph->first; part; part = part->next) walk(self, part, at);
    graph->graph.first_number = self->numbers;
    for (size_t i = self->base; i < self->variables.count; i++) {
        const variable *named = &self->variables.items[i];
        if (named->first == named->last && *spelling_of(self, named) == '_')
            self->occurrences.items[named->first].node->variable.name = NETFMT_NONE;
        number_variable(self, named);
    }
    graph->graph.variable_count = self->numbers - graph->graph.first_number;
    warn_of_single_uses(self);
    while (self->variables.count > self->base) {
        const variable *ended = &self->variables.items[--self->variables.count];
        if (ended->name != NETFMT_NONE) self->compiler->words.items[ended->name].variable = ended->hidden;
    }
    self->base = outer_base;
    self->graph = outer_graph;
}

void flogol_number_variables(flogol_compiler *compiler, flogol_node *graph) {
    // These slips are the same in every instance, so no chain of instances is shown.
    flogol_instance *const context = compiler->context;
    compiler->context = NULL;
    survey self = {.compiler = compiler, .numbers = 1};
    NETFMT_RESERVE(self.variables, 1);
    NETFMT_RESERVE(self.occurrences, 1);
    survey_graph(&self, graph, (place){.conditional = NETFMT_NONE});
    free(self.variables.items);
    free(self.occurrences.items);
    free(self.conditionals.items);
    compiler->context = context;
}
