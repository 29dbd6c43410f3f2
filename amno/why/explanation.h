// A question about an answer, and the tree that replies to it.
#pragma once

#include "amno/amno.h"

typedef enum {
    AMNO_WHY_HOLDS,    // by the rule or row `rule`, if it is a call of rules or of a table; its children say how
    AMNO_WHY_FAILS,    // its children are tries of its rules, or what holds instead
    AMNO_WHY_EXCLUDED, // it has answers, but elements that wait for them fail
    AMNO_WHY_ENDLESS,  // the search for its answers was given up
    AMNO_WHY_TRY,      // of `rule`: its children are what held, and then what failed
    AMNO_WHY_MISFIT,   // the constructors and literals of `rule` do not fit
} amno_why_kind;

typedef struct {
    amno_why_kind kind;
    uint32_t depth; // in the tree
    // The element. A call names the relation whose rules say what it means, and so never a Memo.
    netfmt_element_kind element;
    uint32_t id, inputs, outputs;
    netfmt_buffer values; // of its points, as in netfmt/token.h; empty if they are too large
    uint32_t rule;
    netfmt_position position; // of the rule or the element
    bool is_folded;           // it has children that are left out
    bool is_repeat;           // they were given at an earlier step with the same values
} amno_why_step;

typedef struct {
    NETFMT_VECTOR(amno_why_step) steps; // each before its children
    bool is_smallest;
    bool is_undecided; // there is no answer, but that is not certain
    bool has_error;
    bool is_cut_short;         // by `should_stop`, a lack of memory or an error
    netfmt_buffer diagnostics; // from running the query
} amno_explanation;

typedef struct {
    uint32_t pair;  // a relation of the query's arity; NETFMT_NONE for the first answer
    uint32_t depth; // levels below the root, where a `|` or an IF is none; UINT32_MAX for all
    amno_budget *budget;
    bool (*should_stop)(void *context); // asked often; or NULL
    void *context;
    double (*now)(void); // seconds on any clock, by which two searches share the time
} amno_question;
