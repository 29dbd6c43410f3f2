// The flow of values through one rule in one direction: which element puts out what each other one needs, and so which
// may fork. Constructors are terms here, as in every normalized net, so arcs pass through them.
//
// The elements take their turns in the order of compile/plan.c, or, where there is no code, of compile/flow_order.c.
#pragma once

#include "amno/compile/verdict.h"
#include "amno/core/program.h"

// A point of an element, by the element's turn; with NETFMT_NONE for a turn, a point of the rule's head.
typedef struct {
    uint32_t turn, place;
} amno_port;

typedef struct {
    amno_port source;
    uint32_t place; // of the element that needs it
} amno_need;

typedef struct amno_turn {
    uint32_t element;
    const amno_direction *callee; // or NULL
    amno_net *map;                // of the return point, if it has one
    size_t first_need, end_need;
    amno_fork_verdict verdict;
    bool is_posted, is_existential; // see posting.c and existential.c
    bool hosts_forks;               // others may fork while it is under way
} amno_turn;

typedef struct {
    amno_program *program;
    const amno_net *rule;
    struct amno_flow_point *points;
    NETFMT_VECTOR(amno_turn) turns;
    NETFMT_VECTOR(amno_need) needs;
    amno_numbers leaves, stack;
    uint64_t walks;
} amno_flow;

// What is not recursive is too little work to fork, or to wait for.
static inline bool amno_is_long(const amno_relation *relation) {
    return relation->kind == AMNO_RULES && relation->recursive;
}

amno_flow amno_new_flow(amno_program *program, const amno_net *rule, const uint8_t *modes);
void amno_free_flow(amno_flow *flow);

bool amno_flow_knows(amno_flow *flow, uint32_t point);
// False for a free point that nothing has reached.
bool amno_flow_may_bind(const amno_flow *flow, uint32_t point);
// How a call would find the element's points now. A fresh one is a hole.
void amno_flow_modes(amno_flow *flow, const amno_element *element, uint8_t *modes);

// Without a callee, the element leaves its points known unless it `waits`.
void amno_take_turn(amno_flow *flow, amno_turn turn, bool waits);
// Gives every element its turn, compiling the directions that it calls. The program's lock must be free.
void amno_take_all_turns(amno_flow *flow);
// After the last turn: a turn of no element, which needs each point of the head.
amno_turn amno_flow_results(amno_flow *flow);

// Settles each turn's verdict, and whether it hosts forks.
void amno_judge_forks(amno_flow *flow);
