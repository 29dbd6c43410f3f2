// What the generator's files share.
//
// Programs are typed, so that most calls make sense. A type is a letter: i for a number, s for a string, l for a list
// of numbers, t for a tree. A signature is a string of them. No two arguments of one C call may both draw random
// numbers: their order is the compiler's choice.
#pragma once

#include "tests/generator/generator.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PICK(w, array) ((array)[below(w, COUNT_OF(array))])

// These stand in a rule's text for a relation and a constant, until it is known how they are spelled.
#define RELATION_MARK "\1"
#define CONSTANT_MARK "\2"

typedef NETFMT_VECTOR(const char *) text_list;

typedef struct {
    const char *name, *inputs, *outputs;
} callable;

typedef struct {
    const char *name;
    char type;
    bool open; // nothing has been written that binds it
    bool used;
} variable;

enum { MOST_VARIABLES = 64, MOST_CONJUNCTS = 48, MOST_WIDTH = 8 };

// The rule being written. It is copied to undo a step, so it points to nothing that changes.
typedef struct {
    variable variables[MOST_VARIABLES];
    const char *conjuncts[MOST_CONJUNCTS];
    uint32_t variable_count, conjunct_count;
} rule_draft;

// What a term may not hold where it stands.
typedef enum { ANYTHING, NO_STATEMENTS, NO_NEW_VARIABLES } restriction;

typedef struct {
    uint64_t random;
    netfmt_arena arena;
    uint32_t names_made;
    NETFMT_VECTOR(callable) callables;
    rule_draft rule;
    restriction limit;
    const callable *favourite; // called more than the rest, or NULL
    bool has_constant;         // CONSTANT_MARK may be written
    // Percentages that give a program, or a relation, its character.
    uint32_t arithmetic, openness, bigness, fractions, texts;
    uint32_t noise, mistakes; // terms of a random type; statements that are written to meet a wrong kind
} writer;

static inline uint32_t below(writer *w, size_t bound) {
    return random_below(&w->random, bound);
}

static inline bool chance(writer *w, uint32_t percent) {
    return below(w, 100) < percent;
}

// text.c. All text lasts as long as the writer's arena.
__attribute__((format(printf, 2, 3))) const char *format(writer *w, const char *pattern, ...);
const char *replace(writer *w, const char *text, const char *mark, const char *with);
// `list` and `item`, with the separator between them if neither is empty.
const char *append(writer *w, const char *list, const char *separator, const char *item);
// `Name(inputs)=outputs`, without the parts that are empty.
const char *application(writer *w, const char *name, const char *inputs, const char *outputs);
const char *new_name(writer *w, const char *prefix);

// terms.c
char random_type(writer *w);
const char *random_signature(writer *w, uint32_t least, uint32_t most);
const char *new_variable(writer *w, char type, bool open);
const char *new_variables(writer *w, const char *signature);
const char *write_literal(writer *w, char type);
const char *write_term(writer *w, char type, uint32_t depth);
const char *write_terms(writer *w, const char *signature, uint32_t depth);
const char *write_pattern(writer *w, char type, uint32_t depth);
const char *write_patterns(writer *w, const char *signature, uint32_t depth);
// Fills in the `$` marks of a template; terms.c lists them.
const char *expand(writer *w, const char *template, char type, uint32_t depth);

typedef struct {
    uint32_t weight;
    const char *template;
} production;
const char *choose_template(writer *w, const production *productions, size_t count);

// statements.c
const callable *random_callable(writer *w);
const char *write_call(writer *w, const callable *callee, uint32_t depth);
const char *write_statement(writer *w, uint32_t depth);
void add_conjunct(writer *w, const char *conjunct);
void add_statements(writer *w, uint32_t most);
// Adds conjuncts that bind some of the open variables, so that what waits on them wakes.
void bind_open_variables(writer *w);
const char *finish_graph(writer *w, const char *inputs, const char *outputs);

// probes.c
void add_probe(writer *w, const callable *callee);

// A relation's definitions, in plain graphs and in the composed program.
typedef struct {
    callable relation;
    const char *plain, *composed;
    generated_file table; // if its name is not NULL
} definition;

// relations.c
const char *write_graph(writer *w, const char *inputs, const char *outputs);
// The name of a relation with this signature, or a new graph.
const char *some_relation(writer *w, const char *inputs, const char *outputs);
const char *write_rules(writer *w, const callable *relation);
definition define_facts(writer *w);
definition define_instance(writer *w);

// recursion.c. With `alone`, it defines no second relation.
callable recursive_signature(writer *w);
const char *write_recursion(writer *w, const callable *relation, bool alone);

// capture.c
definition define_with_capture(writer *w);
definition define_conditional(writer *w);

// compositions.c
definition define_composition(writer *w);
definition define_with_parameters(writer *w);
