// The explicit form: one direction of a relation as steps on named values, between the analysis and the instructions.
//
// plan.c turns each rule into steps, in the order that FindElm would take; decision_tree.c merges the rules' leading
// tests into FindRule and lays all out in one list; allocate.c gives the values registers; emit.c picks instructions.
// A value is set once on any path. Values 0, 1, ... are the parameters.
#pragma once

#include "amno/compile/flow.h"

typedef enum {
    AMNO_STEP_LOAD,
    AMNO_STEP_NEW_POINT,
    AMNO_STEP_RESOLVE,
    AMNO_STEP_BUILD,  // sets the compound, then each child that `opens` names; uses the others
    AMNO_STEP_FILL,   // uses a hole and its value
    AMNO_STEP_EXTEND, // BUILD with one open child, and FILL: uses the hole and the children, sets the new hole
    AMNO_STEP_MATCH,
    AMNO_STEP_OPEN,
    AMNO_STEP_UNIFY,
    AMNO_STEP_SAME,
    AMNO_STEP_LESS,
    AMNO_STEP_SYSTEM,
    AMNO_STEP_NO_ROW,
    AMNO_STEP_EXPECT_BOUND,
    AMNO_STEP_EXPECT,
    AMNO_STEP_TALLY,
    AMNO_STEP_CUT,
    AMNO_STEP_RECALL,
    AMNO_STEP_KEEP,
    AMNO_STEP_PUSH,   // saves its uses for the RESUME two steps on
    AMNO_STEP_RESUME, // sets the call's results, and then the values saved
    AMNO_STEP_TRY,    // leaves a choice for the RETRY at the label `otherwise`
    AMNO_STEP_RETRY,  // its uses are what TRY must save
    AMNO_STEP_LABEL,
    // These never go on to the next step.
    AMNO_STEP_JUMP,
    AMNO_STEP_RETURN,
    AMNO_STEP_HAND_OVER,
    AMNO_STEP_SWITCH,
    AMNO_STEP_GOTO,
    AMNO_STEP_FAIL,
} amno_step_kind;

typedef struct {
    const uint32_t *items;
    uint32_t count;
} amno_names;

// What remains, for the stepper or the packer.
typedef struct {
    amno_net *map;
    amno_names slots;
    amno_value span;
} amno_remainder;

// Labels count from 1; zero backtracks.
typedef struct {
    amno_step_kind kind;
    bool negated;       // SAME, LESS
    bool known;         // BUILD, EXTEND: the compound has the promise
    bool may_escape;    // to the label `escape`, or else to the stepper with `remainder`
    bool speculative;   // it escapes if it meets an unbound point
    uint32_t operation; // a system relation, a table, or an amno_expectation
    uint32_t cost;
    amno_value word, position;
    amno_names uses, sets;
    const bool *opens;
    const amno_direction *callee;
    amno_remainder remainder; // of a guard: what is left of its own rule, if that can be said
    uint32_t label, otherwise, escape;
    const amno_value *keys; // SWITCH: for each of `cases`
    amno_names cases;
    amno_names live;                      // on the way to the next step
    const uint16_t *used_from, *set_into; // registers
    const uint16_t *slots_from;
} amno_planned_step;

typedef NETFMT_VECTOR(amno_planned_step) amno_steps;

// The guards change nothing, so they can run before a choice is left, and rules that share one share its values.
typedef struct {
    uint32_t rule;
    uint32_t guard_count, step_count;
    const amno_planned_step *steps; // the guards, then the rest
    bool *done;                     // for each guard, on the path that decision_tree.c is on
} amno_rule_plan;

typedef struct {
    amno_value constant; // or AMNO_ABSENT
    uint64_t origins;    // for a value of the guards, the first 64 points of the call that it comes from
} amno_value_info;

// The order of a rule that might fork, kept until it is settled which directions are determinate.
typedef struct {
    uint32_t rule, count;
    const amno_turn *turns;
} amno_order;

typedef struct amno_ir {
    amno_program *program;
    amno_direction *direction;
    struct amno_compilation *compilation;
    bool queued;
    bool *known_after;
    bool is_open; // its own code may leave an element waiting, or leave the order to the stepper
    NETFMT_VECTOR(amno_order) orders;
    NETFMT_VECTOR(amno_value_info) values;
    amno_hash_map constants, guards;
    amno_hash_map callees; // of this plan; `callers` also remembers earlier ones
    amno_names parameters;
    uint32_t label_count;
    amno_steps steps;
    netfmt_arena arena;
} amno_ir;

static inline amno_names amno_copy_names(amno_ir *ir, const uint32_t *items, uint32_t count) {
    return (amno_names){netfmt_arena_duplicate(&ir->arena, items, count, sizeof *items), count};
}

static inline uint32_t amno_new_value(amno_ir *ir, uint64_t origins) {
    NETFMT_PUSH(ir->values, (amno_value_info){AMNO_ABSENT, origins});
    return (uint32_t)ir->values.count - 1;
}

static inline amno_value amno_constant_in(const amno_ir *ir, uint32_t value) {
    return ir->values.items[value].constant;
}

static inline bool amno_same_names(amno_names a, amno_names b) {
    return a.count == b.count && (a.count == 0 || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0);
}

// The same test or computation, though perhaps negated.
static inline bool amno_same_work(const amno_planned_step *a, const amno_planned_step *b) {
    return a->kind == b->kind && a->operation == b->operation && a->word == b->word &&
           amno_same_names(a->uses, b->uses);
}

// The direction that a step of this IR will call. Its `known_after` may still fall; the IR is then made again.
const amno_direction *amno_request_direction(amno_ir *ir, uint32_t operation, const uint8_t *modes);

const amno_direction *amno_request_variant(amno_ir *ir, uint32_t operation, const uint8_t *modes, amno_variant variant);

// `any` points that the guards may test as if they were bound, by their places in the call.
typedef struct {
    uint64_t places;
    bool tests;       // not only their constructors, but comparisons too
    bool guards_only; // the plan is only to be looked at
} amno_speculation;

amno_rule_plan amno_plan_rule(amno_ir *ir, uint32_t rule, amno_speculation speculation);
// Begins the steps of a relation without inputs. True if they are whole, and its rules are not needed.
bool amno_plan_constant(amno_ir *ir);
// Plans all rules, and fills the IR's steps.
void amno_index_rules(amno_ir *ir);
// Appends a step, after loading any constant that no instruction for it can hold.
void amno_append_step(amno_ir *ir, amno_planned_step step);
// Only such a rule can fork.
bool amno_has_two_long_elements(const amno_program *program, const amno_net *rule);
void amno_mark_forks(const amno_ir *ir);
void amno_allocate_registers(amno_ir *ir);
// Gives the direction its code; the second joins its calls, once their directions have code too.
void amno_emit(amno_ir *ir);
void amno_link(const amno_direction *direction);
