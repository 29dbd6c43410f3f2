// A grammar made ready to run. Directions and indexes are added as they are first needed, under `lock`, and never
// change once they are on their lists.
#pragma once

#include "amno/amno.h"
#include "amno/core/frame.h"
#include "netfmt/interner.h"
#include "netfmt/watch.h"

#include <stdatomic.h>

// What a call knows of one point.
typedef enum {
    AMNO_MODE_ANY,
    AMNO_MODE_KNOWN,
    AMNO_MODE_RESULT, // fresh; the value comes back in a register
    AMNO_MODE_HOLE,   // fresh; the caller passes the cell, so the call can be last even under a constructor
} amno_mode;

typedef enum { AMNO_NO_BOUND, AMNO_WEAK_BOUND, AMNO_STRICT_BOUND } amno_bound_kind;

// What sets apart the directions that have the same modes. All zeros is the usual one.
typedef struct {
    // A table that is given bounds on a column; see builtin/ordered_index.h. They are amno_bound_kind.
    uint8_t column, low, high;
    bool is_root;  // no caller is left to bind its results, so an aggregate need not wait for one
    bool is_plain; // the rules of a relation without inputs, with no look for a kept value; see compile/constant.c
} amno_variant;

// These follow the parameters of such a table: its two bounds, and a zero for its own use.
enum { AMNO_BOUND_PARAMETERS = 3 };

static inline bool amno_has_bounds(amno_variant variant) {
    return variant.low || variant.high;
}

// A relation compiled for one mode of each point. Points that are not results arrive in registers 0, 1, ..., and
// results leave in the same.
struct amno_direction {
    uint32_t operation;
    const uint8_t *modes;
    amno_variant variant;
    bool *known_after; // for each point, whenever the call succeeds
    uint16_t parameter_count, result_count;
    bool general;                    // all points are `any`
    bool leaves_choice;              // in its own code
    bool may_choose;                 // at any depth; unlike the next, it can be asked while planning
    bool determinate;                // at most one answer, and no choice or waiting element left, at any depth
    amno_value guesses_at, waits_at; // the position of an element that surely does; or zero
    amno_net *call;                  // a map of the call itself, over its parameters
    amno_instruction *code;          // the first heads a frame of the parameters, for a call that was put off
    uint32_t instruction_count;
    const uint8_t **verdicts;       // for each rule that might fork, an amno_fork_verdict for each recursive element
    const struct amno_turn **turns; // with `explains`, for each rule: its order, up to a turn of NETFMT_NONE
    struct amno_memo_table *_Atomic table; // of a remembered relation, if all its calls have the same
    NETFMT_VECTOR(amno_direction *) callers;
    struct amno_ir *ir; // until it has code
    amno_direction *next;
};

static inline const amno_instruction *amno_entry_of(const amno_direction *direction) {
    return direction->code + 1;
}

typedef enum {
    AMNO_LIGHT, // Normalize does it as soon as it can: system relations but ranges, edges, equalities
    AMNO_RULES,
    AMNO_TABLE,
    AMNO_RANGE,
    AMNO_INNER, // inner searches and remembered relations
    AMNO_BEGUN, // what remains of a Closure, a Distance, a search of domains or a fetch
} amno_relation_kind;

typedef struct amno_index amno_index;
typedef struct amno_memo amno_memo;
typedef struct amno_memo_table amno_memo_table;

// Only these first columns are indexed, and a table with so few rows is not.
enum { AMNO_INDEXED_COLUMNS = 64, AMNO_SCANNED_ROWS = 12 };

typedef struct {
    amno_relation_kind kind;
    const netfmt_relation *source; // NULL for the system's
    uint32_t inputs, count;        // `count` is inputs and outputs
    uint32_t awaited;              // the inputs that a range or an inner search waits for
    bool recursive, on_cycle, has_choice;
    bool remembered;      // an AMNO_INNER that has directions, and so is called as rules are
    bool stepped;         // too big to compile, so the stepper runs it
    bool cycle_remembers; // it is on a cycle that has a remembered relation
    uint32_t component;   // shared by relations that reach each other
    bool checks_keys;     // a table in which a lookup can be a type error; see key_check.h
    bool *inspects;       // for each point
    bool *prefers_hole;   // a recursive call fills it under a constructor
    bool *descends;       // every call ends if this point is known
    bool *binds_early;    // a call may bind part of it, and then have a choice or a recursion still to do
    uint32_t tested_list; // 1 plus the place of a list that it only goes down, with no choice if that is whole; or 0
    bool reads_tables;    // it is a table that has indexes, or calls one at some depth
    bool keeps_turn;      // its answers depend on which points are bound, so no planner may move it
    bool counted;         // its derivations may be counted, and not only its answers
    const amno_net *const *rules; // NULL for one that is empty
    const amno_value *rows;       // for a table made of many facts with constructors, in place of the grammar's cells
    amno_net *frame_template; // the map of a call, if the relation is made from one; see compile/template_relation.h
    // Of a standard module's relation: the system relation that does it when its inputs are known, or NULL.
    const netfmt_system_relation *shortcut;
    const struct amno_postponable *postponable; // NULL unless the program has domains; see compile/postponable.h
    amno_direction *_Atomic directions;
    amno_direction *newest_direction; // the same list, with those still being compiled
    amno_index *_Atomic indexes;
    amno_memo_table *_Atomic tables;
    _Atomic bool has_open_answers; // in those
    struct amno_ordered_index *_Atomic ordered_indexes;
    struct amno_profile *profiles; // of a table's columns; see compile/profile.h
    const struct amno_estimate *_Atomic estimates;
    const struct amno_estimate *assumed; // of its inner calls, while a recursive relation is estimated
} amno_relation;

// What makes instructions ready to run.
typedef struct {
    void (*thread)(amno_instruction *code, size_t count); // gives each its handler
    // For an instruction that has amno_native_handler: goes on from it, and returns the next to interpret.
    const amno_instruction *(*run)(amno_machine *machine, const amno_instruction *code);
} amno_back_end;

// The headers are AMNO_ABSENT unless the program uses Maps; see term/map.h.
typedef struct {
    amno_value root, node;
} amno_map_constructors;

enum { AMNO_MOST_COMPILED_TEMPLATES = 256 };

struct amno_program {
    const netfmt_grammar *grammar;
    amno_options options;
    const amno_back_end *back_end;
    struct amno_native *native;
    amno_memo *memo;
    amno_routine *call_remembered;
    const amno_value *constants; // each less `constants_base`
    amno_value constants_base;
    const uint32_t *_Atomic constant_slots; // see builtin/table_image.h
    NETFMT_VECTOR(uint32_t *) own_indexes;
    amno_hash_map codes;       // from the key of a code in its tables, to the kind of column that has it
    amno_hash_map stray_dates; // from the key of a string, to its amno_stray_date
    amno_map_constructors maps;
    uint32_t *constructor_ranks; // in standard order
    amno_relation *relations;    // by operation
    uint32_t operation_count;    // those of `templates` follow these
    bool has_tables;             // some relation `reads_tables`
    bool has_domains;            // some rule has a Within
    amno_hash_map writers;       // from a position to the relation in which it is written, plus one
    netfmt_interner templates;
    atomic_flag lock;
    atomic_bool is_broken; // a thread has run out of memory, perhaps with the lock
    netfmt_watch *holders_watch;
    netfmt_arena arena;
    NETFMT_VECTOR(amno_direction *) directions; // all, in the order made
    NETFMT_VECTOR(amno_site *) switches;
};

static inline amno_value amno_constant(const amno_program *program, size_t number) {
    return program->constants_base + program->constants[number];
}

static inline amno_value amno_literal_value(const amno_program *program, netfmt_literal literal) {
    if (netfmt_literal_is_small(literal)) return (amno_value)literal << 2;
    return literal > 0 ? amno_constant(program, (size_t)literal >> 1) : amno_decimal(netfmt_code_in(literal));
}

static inline amno_value amno_constructor_header(const amno_program *program, uint32_t constructor) {
    return AMNO_HEADER(AMNO_CONSTRUCTOR, constructor, program->grammar->constructors.items[constructor].inputs);
}

static inline uint32_t amno_query_operation(const amno_program *program) {
    return AMNO_FIRST_RELATION + program->grammar->query;
}

// The relation of the grammar that has an element or a rule at this position, or NETFMT_NONE.
static inline uint32_t amno_writer_of(const amno_program *program, amno_value position) {
    return (uint32_t)amno_hash_get(&program->writers, position | 1) - 1;
}

// NULL unless the frame would begin a call.
static inline const amno_direction *amno_entered_by(amno_value frame) {
    const amno_instruction *code = amno_frame_code(frame);
    return code->site && code->site->callee && code->site->callee->code == code ? code->site->callee : NULL;
}

// Held only to compile or to build an index, each of which happens once.
static inline void amno_lock(amno_program *program) {
    while (atomic_flag_test_and_set_explicit(&program->lock, memory_order_acquire))
        if (atomic_load_explicit(&program->is_broken, memory_order_relaxed)) netfmt_out_of_memory();
    program->holders_watch = netfmt_set_watch(NULL);
}
static inline void amno_unlock(amno_program *program) {
    netfmt_set_watch(program->holders_watch);
    atomic_flag_clear_explicit(&program->lock, memory_order_release);
}

// The direction for these modes, compiled now if need be. If the relation has too many already, one whose points are
// all `any`. Any thread may call it.
const amno_direction *amno_direction_for(amno_program *program, uint32_t operation, const uint8_t *modes);
const amno_direction *amno_variant_for(amno_program *program, uint32_t operation, const uint8_t *modes,
                                       amno_variant variant);
// The direction in which the stepper begins a relation whose first `known` points are known, and the others fresh.
// NULL if it has neither rules nor rows.
const amno_direction *amno_entered_with(amno_program *program, uint32_t operation, uint32_t known);
