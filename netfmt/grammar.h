// A network grammar: what a program compiles to, and all that a machine needs to run it. It never changes once made.
#pragma once

#include "netfmt/bytes.h"
#include "netfmt/system.h"

#define NETFMT_NONE UINT32_MAX

// The most inputs that a relation or a constructor may have, and the most outputs.
enum { NETFMT_ARITY_LIMIT = 10000 };

// Lines and columns count from 1, columns in characters. Line 0 means the file as a whole.
typedef struct {
    uint32_t source, line, column;
} netfmt_position;

// The text is kept, in UTF-8, so that a run can quote it when the file is gone.
typedef struct {
    const char *name;
    netfmt_bytes text;
} netfmt_source;

// The name of a standard module's source begins so.
#define NETFMT_STANDARD_FOLDER "<standard>"

// One for each name and number of inputs. Nil and LCons always come first.
typedef struct {
    const char *name;
    uint32_t inputs;
} netfmt_constructor;
enum { NETFMT_NIL, NETFMT_LCONS };

// Fills in each one's place in standard order.
void netfmt_rank_constructors(const netfmt_constructor *constructors, size_t count, uint32_t *ranks);

// An integer from NETFMT_SMALL_MIN to NETFMT_SMALL_MAX, times two; or an index into `constants`, times two, plus one;
// or the complement of twice the code of a short decimal (netfmt/decimal.h). Equal values are equal literals.
typedef int64_t netfmt_literal;
#define NETFMT_SMALL_MAX ((INT64_C(1) << 60) - 1)
#define NETFMT_SMALL_MIN (-(INT64_C(1) << 60))

static inline bool netfmt_literal_is_small(netfmt_literal literal) {
    return (literal & 1) == 0;
}
static inline bool netfmt_literal_is_constant(netfmt_literal literal) {
    return (literal & 1) && literal > 0;
}
static inline bool netfmt_literal_is_decimal(netfmt_literal literal) {
    return (literal & 1) && literal < 0;
}
static inline netfmt_literal netfmt_decimal_literal(uint64_t code) {
    return ~(netfmt_literal)(code << 1);
}
static inline uint64_t netfmt_code_in(netfmt_literal decimal) {
    return (uint64_t)~decimal >> 1;
}

// Stored files hold these by number.
typedef enum {
    NETFMT_STRING,   // in UTF-8
    NETFMT_POSITIVE, // the magnitude of an integer that is not small: lowest byte first, the last one not zero
    NETFMT_NEGATIVE,
    // In lowest terms, and no short decimal: twice the length of the numerator's magnitude, plus one if it is negative;
    // that magnitude; and the denominator's.
    NETFMT_FRACTION,
    NETFMT_CONSTANT_KIND_COUNT,
} netfmt_constant_kind;

typedef struct {
    netfmt_constant_kind kind;
    netfmt_bytes bytes;
} netfmt_constant;

typedef enum {
    NETFMT_CONSTRUCTOR, // `id` indexes `constructors`; one output
    NETFMT_LITERAL,     // one output
    NETFMT_SYSTEM,      // `id` is a netfmt_system
    NETFMT_CALL,        // `id` indexes `relations`; `~R(a)` is R with a among its outputs
    NETFMT_DIFFERENCE,  // an edge: the inputs are its left side and then its right side; no outputs
} netfmt_element_kind;

typedef struct {
    netfmt_element_kind kind;
    uint32_t id;
    netfmt_literal literal;
    uint32_t inputs, outputs;
    const uint32_t *points; // the inputs, then the outputs
    netfmt_position position;
    bool is_backwards; // written under `~`: for flow order, it takes its outputs and puts out its inputs. Not stored
} netfmt_element;

// A net. `=` has merged its points already, so several elements may put out one point; it is not normalized.
typedef struct {
    uint32_t point_count, element_count;
    const uint32_t *head;           // the relation's inputs, then its outputs
    const netfmt_element *elements; // in flow order
    const char *const *point_names; // the variable written for each point, or NULL; itself NULL if there are none
    netfmt_position position;
} netfmt_rule;

typedef enum {
    NETFMT_RULES,
    NETFMT_TABLE, // from a file, or from many definitions that hold literals alone
    NETFMT_NOT,   // this and the rest run the relation `searched`
    NETFMT_SET,
    NETFMT_BAG,
    NETFMT_CLOSURE,
    NETFMT_DISTANCE,
    NETFMT_MEMO,
    NETFMT_LEAST,
    NETFMT_GREATEST,
    NETFMT_COUNT,
    NETFMT_TOTAL,
    NETFMT_ANY,
    NETFMT_WHEN_KNOWN, // `searched` for a call that knows `known_places`, or else `otherwise`; their answers are the
                       // same
    NETFMT_RELATION_KIND_COUNT,
} netfmt_relation_kind;

// Whether its calls and answers are kept in tables.
static inline bool netfmt_is_remembered(netfmt_relation_kind kind) {
    return kind >= NETFMT_MEMO && kind <= NETFMT_TOTAL;
}
static inline bool netfmt_counts_derivations(netfmt_relation_kind kind) {
    return kind == NETFMT_BAG || kind == NETFMT_COUNT || kind == NETFMT_TOTAL;
}
// Whether it has a value for inputs at which the relation that it runs has no answer.
static inline bool netfmt_has_default(netfmt_relation_kind kind) {
    return netfmt_counts_derivations(kind) || kind == NETFMT_SET;
}
// Whether it gives some of the answers of the relation that it runs, and so has that one's arity.
static inline bool netfmt_keeps_answers(netfmt_relation_kind kind) {
    return kind >= NETFMT_MEMO && kind <= NETFMT_GREATEST;
}

typedef enum {
    NETFMT_COLUMN_ANY,
    NETFMT_COLUMN_NUMBERS, // read as numbers; other cells are strings
    NETFMT_COLUMN_CODES,   // all strings, although most look like numbers
    NETFMT_COLUMN_DATES,   // read as ISO text; other cells are as typed
    NETFMT_COLUMN_KIND_COUNT,
} netfmt_column_kind;

typedef struct {
    const char *label; // its name in the header, or its number
    netfmt_column_kind kind;
} netfmt_column_origin;

// From this row on, until the next run, each row stands one line below the one before. Rows count from 0.
typedef struct {
    uint32_t row, line;
} netfmt_line_run;

// Where a table's cells come from, for type errors.
typedef struct {
    const char *file;
    const netfmt_column_origin *columns; // inputs, then outputs
    const netfmt_line_run *runs;         // by rising row; the first is of row 0, if there is one
    uint32_t run_count;
} netfmt_table_origin;

uint32_t netfmt_line_of_row(const netfmt_table_origin *origin, uint32_t row);

// `|` and IF inside a graph become auxiliary relations, with a rule for each alternative, so there is one kind of
// choice. The sides of an IF's test are computed in the parent rule and passed in.
typedef struct {
    const char *name; // as a user would write it: `Map[Succ]`; for an auxiliary one, `|` or `IF`
    netfmt_relation_kind kind;
    uint32_t inputs, outputs;
    uint32_t captured;                 // how many of the inputs, the last ones, are variables of a graph around it
    const char *const *captured_names; // of those
    uint32_t rule_count;               // rules, or rows
    const netfmt_rule *rules;          // NETFMT_RULES
    const netfmt_literal *cells;       // NETFMT_TABLE: row after row
    const netfmt_table_origin *origin; // NETFMT_TABLE: NULL unless it was read from a file
    uint32_t searched, otherwise;
    uint32_t grouped;             // so many first places may be inputs of an aggregate with a default in `searched`
    uint64_t known_places;        // a bit for each
    uint32_t parent, parent_rule; // where an auxiliary relation is written; otherwise NETFMT_NONE
    netfmt_position position;
} netfmt_relation;

// Whether a call waits until its first points are known: its inputs, unless it is a Memo.
static inline bool netfmt_awaits_inputs(const netfmt_relation *relation) {
    return relation->kind == NETFMT_MEMO ? relation->grouped > 0
                                         : relation->kind >= NETFMT_NOT && relation->kind != NETFMT_WHEN_KNOWN;
}
static inline uint32_t netfmt_awaited_points(const netfmt_relation *relation) {
    return relation->kind == NETFMT_MEMO ? relation->grouped : netfmt_awaits_inputs(relation) ? relation->inputs : 0;
}
// Whether those that nothing makes known range over the values that have an answer.
static inline bool netfmt_has_groups(const netfmt_relation *relation) {
    return netfmt_awaits_inputs(relation) && relation->kind != NETFMT_NOT && relation->kind != NETFMT_ANY;
}

// The variable that the relation captures at this place among its points, or NULL.
static inline const char *netfmt_captured_at(const netfmt_relation *relation, uint32_t place) {
    const uint32_t first = relation->inputs - relation->captured;
    return place >= first && place < relation->inputs ? relation->captured_names[place - first] : NULL;
}

typedef struct {
    NETFMT_VECTOR(netfmt_source) sources;
    NETFMT_VECTOR(netfmt_constructor) constructors;
    NETFMT_VECTOR(netfmt_constant) constants;
    NETFMT_VECTOR(netfmt_relation) relations; // the query and all that it reaches
    uint32_t query;
    netfmt_arena arena; // owns all that the vectors' items point to
} netfmt_grammar;

void netfmt_grammar_free(netfmt_grammar *grammar);
// Such as "Lists.flg"; NULL unless the position is in a standard module.
const char *netfmt_standard_file_of(const netfmt_grammar *grammar, netfmt_position position);

enum { NETFMT_IS_GROUPED = 32, NETFMT_HAS_ORIGIN = 64, NETFMT_HAS_CAPTURES = 128 }; // in a stored relation's kind
void netfmt_grammar_encode(const netfmt_grammar *grammar, netfmt_buffer *out);
// NULL unless the bytes are a well-formed grammar. The result does not point into them.
netfmt_grammar *netfmt_grammar_decode(netfmt_reader *reader);
// The same without the cells of tables, which are NULL, and with only the count of the constants.
void netfmt_grammar_encode_rules(const netfmt_grammar *grammar, netfmt_buffer *out);
netfmt_grammar *netfmt_grammar_decode_rules(netfmt_reader *reader);

// Appends `file:line:column: severity: message`, the source line and a caret.
void netfmt_put_diagnostic(netfmt_buffer *out, const netfmt_grammar *grammar, netfmt_position position,
                           const char *severity, const char *message);
// The same for a text that no grammar holds.
void netfmt_put_diagnostic_in(netfmt_buffer *out, const netfmt_source *source, uint32_t line, uint32_t column,
                              const char *severity, const char *message);
