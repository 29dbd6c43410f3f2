// The state of one compilation, and its stages in the order in which they run:
//
//   parse/modules.c                 files to symbols with definitions
//   check/expand.c                  each instance that is used, to a tree without names
//   check/infer.c, check/check.c    arities and widths
//   rewrite/rewrite.c               IFs on formulas, blanks in Not, and wide Sets, to simpler terms
//   rewrite/capture.c               the outer variables that each instance needs
//   lower/lower.c                   what the query reaches, to the grammar; it asks tables.c for the rows of files
//   lower/multivalued.c             warnings that need the grammar
//
// A stage recurses only as deep as the source nests. Chains of names, instances and modules go through work lists.
#pragma once

#include "netfmt/flogol/request.h"
#include "netfmt/flogol/syntax.h"
#include "netfmt/grammar.h"

// docs/language.md states these. The first keeps the C stack small; the others stop runaway programs early.
enum {
    FLOGOL_NESTING_LIMIT = 1000,
    FLOGOL_PARAMETER_LIMIT = 100,
    FLOGOL_INSTANCE_LIMIT = 100000,
    FLOGOL_FOLD_LIMIT = 1000000,
    FLOGOL_CONSTANT_BITS_LIMIT = 1 << 24,
    FLOGOL_EXPANSION_LIMIT = 10000000,
    FLOGOL_CONNECTION_LIMIT = 50000000,
};

typedef enum {
    MEANS_ERROR, // already reported
    MEANS_LITERAL,
    MEANS_CONSTRUCTOR,
    MEANS_SYSTEM,
    MEANS_INSTANCE,
    MEANS_COMPOUND, // a composition or a graph
    MEANS_BLOCKED,  // inside meaning.c: an instance must be evaluated first
} flogol_meaning_kind;

typedef struct {
    flogol_meaning_kind kind;
    union {
        netfmt_literal literal;
        uint32_t id;
        struct flogol_instance *instance;
        flogol_node *node;
    };
} flogol_meaning;

typedef enum { SYMBOL_RELATION, SYMBOL_CONSTRUCTOR, SYMBOL_SYSTEM, SYMBOL_SEARCH } flogol_symbol_kind;

// A name of one module.
typedef struct flogol_symbol {
    flogol_symbol_kind kind;
    uint32_t name;
    uint32_t id; // the constructor, the netfmt_system, or a search's netfmt_relation_kind
    bool is_private;
    bool is_broken; // a definition had a syntax error, so its uses are not judged
    netfmt_position position;
    struct flogol_module *module;
    flogol_definition *first, *last, *shapes;
    struct flogol_symbol *namesake; // the next of this name, in another module
} flogol_symbol;

typedef struct {
    uint32_t name;
    netfmt_position position;
    struct flogol_module *module; // NULL if it could not be read
} flogol_use;

typedef struct flogol_module {
    uint32_t id, source;
    uint32_t name;          // as it is used
    uint32_t declared_name; // after MODULE, or NETFMT_NONE
    const char *folder;     // empty, or with a slash at its end; NULL for a standard module
    bool is_incomplete;     // an error may have lost some of the names that it sees
    NETFMT_VECTOR(flogol_use) uses;
    NETFMT_VECTOR(flogol_symbol *) symbols;
} flogol_module;

// What is known of a word, be it a Name, a variable or a keyword.
typedef struct {
    uint32_t token;          // the kind of token that it makes; 0 until the lexer has met it
    uint32_t namesake_count; // symbols of this name
    flogol_symbol *namesakes;
    uint32_t variable; // variables.c: the innermost variable of this name, plus one
    uint32_t net;      // net.c: the last net in which it named a point
    const char *kept;  // net.c: its copy in the grammar, once it has one
} flogol_word;

typedef struct flogol_binding {
    uint32_t name;
    netfmt_literal value;
    const struct flogol_binding *outer;
} flogol_binding;

// One expansion of a graph.
typedef struct flogol_frame {
    const flogol_node *graph;
    uint32_t first_variable; // in the whole program
    const struct flogol_frame *outer;
} flogol_frame;

// What names mean at some place in the source.
typedef struct {
    flogol_module *module;
    struct flogol_instance *owner;       // what `@` means; NULL in -q
    const flogol_definition *definition; // its parameters have the owner's arguments
    const flogol_binding *folds;
    const flogol_frame *graphs; // around it, the innermost first
} flogol_scope;

typedef enum { VALUE_UNSEEN, VALUE_BEGUN, VALUE_FOUND } flogol_value_state;

// Variables of the graphs around a relation. They follow its inputs.
typedef struct {
    flogol_node *first;
    uint32_t count;
} flogol_captured;

// A name with its arguments; or a composition or graph, given as an argument or as the query, with its scope.
typedef struct flogol_instance {
    uint32_t id;
    const char *name;
    flogol_symbol *symbol; // NULL if it has no name
    const flogol_meaning *arguments;
    const flogol_definition **definitions; // those that apply, in the order written
    uint32_t argument_count, definition_count;
    flogol_node *anonymous;
    flogol_scope scope; // of `anonymous`

    struct flogol_instance *creator; // where it was first needed
    netfmt_position created_at;

    flogol_value_state value_state;
    flogol_meaning value; // its literal if it is a constant, otherwise itself

    bool is_used;
    flogol_node *bodies; // one for each definition, expanded; of a search, the relation that it searches
    uint32_t inputs, outputs;
    uint32_t first_variable, variable_count; // of its own graphs
    const flogol_node *owned;                // if it is the test of an IF, the variables that belong to that
    flogol_captured captured;
    uint32_t relation; // in the grammar, or NETFMT_NONE
} flogol_instance;

typedef struct {
    netfmt_position position;
    size_t start, end; // in `report_text`
} flogol_report;

typedef struct flogol_compiler {
    const netfmt_flogol_request *request;
    netfmt_grammar *grammar;
    netfmt_arena arena; // of all that does not outlive the compilation
    netfmt_pool pool;
    netfmt_buffer digits; // of the number being scanned
    netfmt_interner constructors;

    netfmt_interner spellings; // numbers the words
    NETFMT_VECTOR(flogol_word) words;

    flogol_module *system;
    NETFMT_VECTOR(flogol_module *) modules;
    netfmt_interner module_files;           // numbers the modules
    netfmt_interner symbol_keys;            // a module and a name
    NETFMT_VECTOR(flogol_symbol *) symbols; // NULL for one that was forgotten
    netfmt_interner use_keys;               // a module and a name that it uses
    NETFMT_VECTOR(flogol_module *) used_modules;
    // For hints: quietly adds the modules that the main file could have used. flogol_read_program sets it.
    void (*read_unused_modules)(struct flogol_compiler *compiler);
    bool has_read_unused_modules;
    uint32_t pair_source; // or NETFMT_NONE
    NETFMT_VECTOR(flogol_facts *) facts;
    NETFMT_VECTOR(flogol_table *) tables;
    netfmt_interner table_files; // numbers the texts
    NETFMT_VECTOR(netfmt_buffer) table_texts;

    netfmt_interner pattern_keys; // a symbol and the indices of a definition
    NETFMT_VECTOR(flogol_definition *) patterns;
    netfmt_interner instance_keys;
    NETFMT_VECTOR(flogol_instance *) instances;
    NETFMT_VECTOR(flogol_instance *) awaited; // whose values are needed
    NETFMT_VECTOR(flogol_instance *) used;
    uint32_t parameterised_count, variable_count;
    uint64_t expansion, connections;
    bool may_capture; // some instance may

    flogol_instance *context; // the instance being worked on, for messages
    NETFMT_VECTOR(flogol_report) reports;
    netfmt_buffer report_text;
    netfmt_interner reported;
    uint32_t error_count, warning_count;
    bool is_muted, is_dropping_notes;
    bool is_halted; // by a limit; every loop ends soon after
} flogol_compiler;

static inline const char *flogol_spelling(const flogol_compiler *compiler, uint32_t word) {
    return (const char *)compiler->spellings.keys.items[word].data;
}

static inline bool flogol_is_search(const flogol_instance *instance) {
    return instance->symbol && instance->symbol->kind == SYMBOL_SEARCH;
}

#define FLOGOL_NEW(compiler, type) ((type *)netfmt_arena_allocate(&(compiler)->arena, 1, sizeof(type)))
