// Searches inside a search: Not, Any, Set, Bag, and each step of a Closure or Distance.
//
// An inner search is a machine within the machine: it has its own choices, waiting elements and results, but borrows
// its owner's heap and stacks from their tops. So it reads its inputs in place, starts with a few cells, and nests
// without the C stack. A choice of AMNO_FRAME_INNER_END lies under it; backtracking to that ends it.
#pragma once

#include "amno/core/machine.h"

// What sets one kind of search apart from the others.
typedef struct amno_search_kind amno_search_kind;
struct amno_search_kind {
    void (*begin)(amno_machine *machine, const amno_search_kind *kind, amno_value goal);
    // Takes an answer, which is in the points of `searched`. The net then fails, unless this cuts the search.
    void (*add)(amno_machine *machine, amno_search_state *search, amno_value searched);
    // Gives the result to the owner's net, after amno_close_search. `search` is a copy.
    void (*finish)(amno_machine *machine, const amno_search_state *search);
    void (*free)(amno_machine *machine, const amno_search_state *search); // or NULL
    // For scopes, or NULL; see verdict.h. What a share has gathered, and adding that to the search.
    void (*put)(amno_machine *machine, amno_search_state *search, netfmt_buffer *out);
    void (*merge)(amno_machine *machine, amno_search_state *search, netfmt_reader *reader);
    // Goes on with the outputs that a share has found, at the frame that would begin the search again.
    void (*take)(amno_machine *machine, netfmt_bytes answer);
};

extern const amno_search_kind amno_not_search, amno_any_search, amno_set_search, amno_bag_search, amno_closure_search;

static inline bool amno_is_inner_search(const amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    return (relation->kind == AMNO_INNER && !relation->remembered) ||
           amno_goal_operation(goal) == AMNO_RESUME_VISITED_SET;
}

// These two take the machine's frame, an AMNO_FRAME_INNER_ANSWER or an AMNO_FRAME_INNER_END.
void amno_take_inner_answer(amno_machine *machine);
void amno_end_inner_search(amno_machine *machine);

// Forgets all but the outermost `kept` searches; their choices stay.
void amno_abandon_searches(amno_machine *machine, size_t kept);

// Forgets all searches and nets, and gives back a large heap. The pool stays.
void amno_drop_nets(amno_machine *machine);

// For the kinds.

// The goal that calls the relation which an inner search runs; the caller fills its inputs.
amno_value amno_new_searched_goal(amno_machine *machine, uint32_t operation, amno_value position);
// Starts a search for the answers of `searched`, on behalf of `goal`.
void amno_open_search(amno_machine *machine, amno_value goal, amno_value searched, amno_search_state state);
// Ends the innermost search, which has no choices left, and returns its goal. The machine goes on after that goal.
amno_value amno_close_search(amno_machine *machine);
// Ends the search at this depth and all inside it, leaving the machine at the frame that would begin it again.
void amno_cut_search(amno_machine *machine, size_t depth);
// The search whose goal has just left the current net has no certain result, so that net has none either.
void amno_pass_on_undecided(amno_machine *machine, amno_value cause);

// A `begin` that runs the relation once, on the goal's inputs; and a `finish` that gives no value.
void amno_begin_plainly(amno_machine *machine, const amno_search_kind *kind, amno_value goal);
void amno_finish_plainly(amno_machine *machine, const amno_search_state *search);
