// Comparing the product's machine with the reference machine.
#pragma once

#include "tests/generator/generator.h"
#include "tests/reference/reference.h"

// Each way to drive the product: the name, and its spelling on the command line.
#define MODES(X) \
    X(PLAIN, "plain") \
    X(COUNT, "count")       /* answers are counted, not reported */ \
    X(COLLECT, "collect")   /* a collection at every safe point */ \
    X(SPLIT, "split")       /* a split at every safe point, to and from a second machine */ \
    X(SAVE, "save")         /* every few safe points, a save and a fresh machine */ \
    X(TRACE, "trace")       /* all in the stepper */ \
    X(DISTINCT, "distinct") /* each answer is wanted once, so derivations may be cut */ \
    X(BREADTH, "breadth") \
    X(BEST, "best") \
    X(FIRST_FAIL, "first-fail") \
    X(OPTIMUM, "optimum")           /* the least or greatest first output */ \
    X(MIXED, "mixed")               /* a random strategy, with collections, splits, forks and saves at random times */ \
    X(FORK, "fork")                 /* a fork at every chance */ \
    X(NATIVE, "native")             /* all is made native at its first call */ \
    X(NATIVE_MIXED, "native-mixed") /* at one of its first calls, and with collections, splits, forks and saves */ \
    X(WHY, "why")                   /* its trees are checked; see why.c */ \
    X(TEAM, "team")                 /* inner searches are shared and fixpoints partitioned; see team.c */ \
    X(FAIR_TEAM, "fair-team")       /* the same under `breadth` or `best`, where bundles join machines that have work */

typedef enum {
#define X(name, spelling) MODE_##name,
    MODES(X)
#undef X
        MODE_TOTAL
} mode;
extern const char *const mode_names[MODE_TOTAL];

// Mistakes that are made on purpose on the product's side, to show that the comparison finds such mistakes.
typedef enum {
    NO_FAULT,
    FAULT_LOOSE_COMPARISON,
    FAULT_WEAK_EDGE,
    FAULT_LOST_BUNDLE,
    FAULT_WRONG_STEP,
    FAULT_TOTAL
} fault;

typedef struct {
    uint64_t seed;  // of the random choices in a mode
    uint32_t modes; // a bit for each
    fault planted;
} settings;

typedef struct {
    reference_lines lines; // sorted
    uint64_t answers;      // as the statistics have it
    uint64_t forks, shares, partitions, substitutions, nodes;
    bool finished, undecided, raised_type_error, maximizes;
    bool keeps_flow_order; // so it must end if the reference machine does
    char complaint[256];   // an error event, or a broken promise of the machine's interface
} product_result;

// It is stopped at some multiple of `work`, the substitutions that the reference machine made.
product_result run_product(const netfmt_grammar *grammar, mode chosen, const settings *options, uint64_t work);

typedef enum {
    AGREES,
    TOO_BIG, // for the reference machine
    // The rest are failures.
    REJECTED,
    CRASHES,
    HANGS,
    COMPLAINS,
    ENDLESS,
    WRONG_ANSWERS,
    WRONG_STATUS,
    TWINS_DIFFER,
} finding;

typedef struct {
    finding found;
    mode failed_mode;
    uint32_t endless_modes; // a bit for each strategy with an order of its own that did not end, as it may not
    uint64_t answers, substitutions;
    uint64_t proofs, failure_trees, why_steps, unexplained;
    bool undecided, has_open_answer, has_edge, has_fraction, has_forked, has_shared, has_partitioned;
    bool has_type_error, has_rejected_type_error; // the latter: wrong kinds were met, but only in nets that fail
    char detail[2048];
} verdict;

// These work in a child process, so a crash or a hang is a verdict like any other. With `quiet`, what the child writes
// to standard error is dropped. `path` locates modules and tables.
verdict judge(const char *path, const char *text, const settings *options, bool quiet);
// Compares a program's two spellings. The files of the composed one must be beside `path`.
verdict judge_twins(const char *path, const generated_program *program, const settings *options);

// A smaller program with the same finding in the same mode. The caller frees it.
char *shrink(const char *path, const char *text, const settings *options, const verdict *failure);
