#include "netfmt/flogol/check/variables.h"

#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/spelling.h"

#include <stdlib.h>

// Occurrences are numbered in the order of the walk, so those inside any term are an unbroken run.
typedef struct {
    const flogol_node *node; // its first occurrence
    uint32_t first, last;    // occurrences
    uint32_t hidden;         // what its word's `variable` was before
    bool is_input, is_reported;
} variable;

// An occurrence in the test of an IF.
typedef struct {
    const flogol_node *node;
    uint32_t conditional; // the outermost such IF
} tested;

typedef struct {
    uint32_t start, end;
} occurrence_run;

typedef struct {
    flogol_compiler *compiler;
    NETFMT_VECTOR(variable) variables; // of the current graph, after those of the graphs around it
    NETFMT_VECTOR(tested) tests;
    NETFMT_VECTOR(occurrence_run) conditionals;
    uint32_t base; // the current graph's first variable
    uint32_t occurrences;
} survey;

typedef struct {
    bool in_inputs, in_difference;
    uint32_t conditional; // NETFMT_NONE outside any IF's test
} place;

static void meet_variable(survey *self, flogol_node *node, place at) {
    const uint32_t name = node->variable.name;
    uint32_t unnamed = 0;
    uint32_t *current = name == NETFMT_NONE ? &unnamed : &self->compiler->words.items[name].variable;
    if (*current <= self->base) {
        NETFMT_PUSH(self->variables,
                    (variable){.node = node, .first = self->occurrences, .hidden = *current, .is_input = at.in_inputs});
        *current = (uint32_t)self->variables.count;
    }
    self->variables.items[*current - 1].last = self->occurrences++;
    node->variable.number = *current - 1 - self->base;
    if (at.conditional != NETFMT_NONE)
        NETFMT_PUSH(self->tests, (tested){node, at.conditional});
    else if (name == NETFMT_NONE && at.in_difference)
        flogol_error(self->compiler, node->position,
                     "'_' under '<>' can always be made to differ, so this would hold for any value; to say that "
                     "nothing matches, use Not[...] or a rule for each other case");
}

static bool is_difference(const flogol_node *sign) {
    return sign && sign->id == TOKEN_DIFFERENT;
}

static void walk(survey *self, flogol_node *node, place at) {
    switch (node->kind) {
    case NODE_VARIABLE: meet_variable(self, node, at); break;
    case NODE_CALL: walk(self, node->first->next, at); break;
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
        NETFMT_PUSH(self->conditionals, (occurrence_run){.start = self->occurrences});
        place in_test = at;
        if (at.conditional == NETFMT_NONE) in_test.conditional = number;
        for (flogol_node *part = node->first; part; part = part->next)
            walk(self, part, part == node->first ? in_test : at);
        self->conditionals.items[number].end = self->occurrences;
        break;
    }
    default:
        for (flogol_node *child = node->first; child; child = child->next) walk(self, child, at);
    }
}

static const char *spelling_of(const survey *self, const variable *named) {
    const uint32_t name = named->node->variable.name;
    return name == NETFMT_NONE ? "_" : flogol_spelling(self->compiler, name);
}

static void check_captures(survey *self) {
    for (size_t i = self->base; i < self->variables.count; i++) {
        variable *inner = &self->variables.items[i];
        if (!inner->hidden || inner->is_input) continue;
        const char *name = spelling_of(self, inner);
        flogol_error(self->compiler, inner->node->position,
                     "an inner graph shares no variables, so this '%s' is not the outer one; make it an input, as in "
                     "Set[{c : Road(c)}](%s), or rename it",
                     name, name);
        variable *outer = &self->variables.items[inner->hidden - 1];
        flogol_note(self->compiler, outer->node->position, "the outer '%s' is here", name);
        inner->is_reported = outer->is_reported = true;
    }
}

static void check_tests(survey *self) {
    for (size_t i = 0; i < self->tests.count; i++) {
        const tested test = self->tests.items[i];
        const occurrence_run run = self->conditionals.items[test.conditional];
        variable *used = &self->variables.items[self->base + test.node->variable.number];
        if (used->is_reported || used->first < run.start || used->last >= run.end) continue;
        used->is_reported = true;
        flogol_error(self->compiler, test.node->position,
                     "'%s' occurs nowhere outside this IF, so both branches would be taken; to match a pattern, write "
                     "a second rule, or use Not[...]",
                     spelling_of(self, used));
    }
}

static void warn_of_single_uses(survey *self) {
    for (size_t i = self->base; i < self->variables.count && flogol_would_show_warning(self->compiler); i++) {
        const variable *single = &self->variables.items[i];
        const char *name = spelling_of(self, single);
        if (single->first != single->last || single->is_reported || *name == '_') continue;
        flogol_spelling_search search = flogol_search_near(self->compiler, single->node->variable.name);
        for (size_t other = self->base; other < self->variables.count; other++)
            if (*spelling_of(self, &self->variables.items[other]) != '_')
                flogol_consider(&search, self->variables.items[other].node->variable.name);
        if (search.nearest == NETFMT_NONE)
            flogol_warning(self->compiler, single->node->position,
                           "the variable '%s' is used only once; if that is meant, write '_' or '_%s'", name, name);
        else
            flogol_warning(self->compiler, single->node->position, "the variable '%s' is used only once%s", name,
                           flogol_suggestion(&search));
    }
}

static void survey_graph(survey *self, flogol_node *graph);

static void survey_inner_graphs(survey *self, const flogol_node *node) {
    for (flogol_node *child = node->first; child; child = child->next) {
        if (child->kind == NODE_GRAPH)
            survey_graph(self, child);
        else
            survey_inner_graphs(self, child);
    }
}

static void survey_graph(survey *self, flogol_node *graph) {
    const uint32_t outer_base = self->base;
    self->base = (uint32_t)self->variables.count;
    self->tests.count = self->conditionals.count = 0;
    for (flogol_node *part = graph->first; part; part = part->next)
        walk(self, part, (place){.in_inputs = part == graph->first, .conditional = NETFMT_NONE});
    graph->graph.variable_count = (uint32_t)self->variables.count - self->base;
    graph->graph.is_numbered = true;
    check_captures(self);
    check_tests(self);
    survey_inner_graphs(self, graph);
    warn_of_single_uses(self);
    while (self->variables.count > self->base) {
        const variable *ended = &self->variables.items[--self->variables.count];
        if (ended->node->variable.name != NETFMT_NONE)
            self->compiler->words.items[ended->node->variable.name].variable = ended->hidden;
    }
    self->base = outer_base;
}

void flogol_number_variables(flogol_compiler *compiler, flogol_node *graph) {
    // These slips are the same in every instance, so no chain of instances is shown.
    flogol_instance *const context = compiler->context;
    compiler->context = NULL;
    survey self = {.compiler = compiler};
    NETFMT_RESERVE(self.variables, 1);
    survey_graph(&self, graph);
    free(self.variables.items);
    free(self.tests.items);
    free(self.conditionals.items);
    compiler->context = context;
}
