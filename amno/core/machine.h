// The state of one worker's machine, and the small operations that all its parts share.
//
// The current net is `frame`, its chain of parents, and the waiting elements. Between runs of compiled code nothing
// lives in registers, so that is all that the collector and the packer have to read.
#pragma once

#include "amno/core/descent.h"
#include "amno/core/domains.h"
#include "amno/core/events.h"
#include "amno/core/forks.h"
#include "amno/core/observer.h"
#include "amno/core/pool.h"
#include "amno/core/program.h"
#include "amno/core/scratch.h"
#include "amno/core/searches.h"
#include "netfmt/interner.h"

typedef struct {
    amno_value *cell;
    amno_value old;
} amno_undo;

// Other entries undo a promise that a term is known, or a change to the lists of waiters.
static inline bool amno_undoes_binding(amno_undo undo) {
    return undo.old == amno_tagged(undo.cell, AMNO_POINT) || undo.old == AMNO_WAITED;
}

// An untried alternative: the heap and the trail as they were, and the frame that goes on from there.
typedef struct {
    amno_value *top;
    size_t trail;
    amno_value frame;
} amno_choice;

typedef enum {
    AMNO_PROCEED, // go on with `frame`
    AMNO_FAIL,    // the current net is empty, or done
    AMNO_STOPPED, // an error was reported
} amno_next;

// Values that the stepper holds while the collector may run.
typedef enum {
    AMNO_ROOT_GOAL,
    AMNO_ROOT_GOALS,
    AMNO_ROOT_KEPT,
    AMNO_ROOT_WATCHED,
    AMNO_ROOT_READY,    // woken goals that Normalize may not do, because they choose or search
    AMNO_ROOT_BLOCKED,  // the ring of waiting system elements
    AMNO_ROOT_EDGES,    // the ring of open difference edges
    AMNO_ROOT_FORKS,    // see fork.h
    AMNO_ROOT_MISTYPED, // a goal that met a value of the wrong kind in this step; see type_error.h
    AMNO_ROOT_INPUTS,   // those of the built-in under way
    AMNO_ROOT_COUNT = AMNO_ROOT_INPUTS + NETFMT_MOST_SYSTEM_INPUTS,
} amno_root;

typedef struct {
    const amno_instruction *code;        // NULL until a bundle brings the template
    const amno_instruction *known_entry; // or NULL: where it goes on when all its values are known
    uint64_t uses;                       // in the stepper
    uint32_t operation;                  // of its relation, or NETFMT_NONE
    uint32_t rest;                       // uses that the stepper takes, although it is compiled
    uint64_t size;                       // of its elements, as in a bundle's summary
    uint64_t bundle, number;             // the last bundle that it was packed into, and its number there
} amno_known_template;

// The templates that the machine has packed or unpacked; see frame_template.h.
typedef struct {
    netfmt_interner numbers;
    NETFMT_VECTOR(amno_known_template) known;
    amno_hash_map by_map; // to the number plus one
    uint64_t bundles;     // packed so far
    netfmt_arena arena;
} amno_templates;

typedef struct {
    amno_hash_map newest;           // for a position, its last type error that was raised
    amno_hash_map tiring;           // the positions at which a probe ran out of fuel
    amno_machine *probe;            // made when it is first needed; see probe.h
    uint32_t probe_depth;           // zero unless this machine is a probe
    const struct amno_rows *missed; // partitioned answers that its last probe, or it as a probe, had no copy of
} amno_type_errors;

enum { AMNO_SPARE_BOX_SIZES = 8 };

typedef struct {
    amno_value *base, *end;
    amno_value *nursery_end; // AMNO_SLACK cells always follow it
    uint64_t *marks;         // a bit for each cell, all clear between walks
    size_t nursery, major_at, charged;
    uint32_t promotions_due, promotions_granted;
    size_t old_trail, old_boxes;
    size_t young_box_bytes, old_box_bytes, box_bytes_major_at;
    NETFMT_VECTOR(amno_box *) boxes;
    NETFMT_VECTOR(amno_box *) spare_boxes[AMNO_SPARE_BOX_SIZES]; // dead ones, by their limbs
} amno_heap;

struct amno_machine {
    amno_value *top;
    uintptr_t limit;     // a safe point stops when `top` is past it; zero asks for a stop
    amno_value *guard;   // a change to a cell below it is trailed, for backtracking or for the collector
    amno_value *old_top; // cells below it have been through a collection
    amno_value frame;
    int64_t fuel;
    NETFMT_VECTOR(amno_undo) trail;
    amno_choice *choices, *choice, *old_choice, *choices_end; // choices[0] is no alternative
    amno_values woken;                                        // lists of waiters
    amno_value roots[AMNO_ROOT_COUNT];
    amno_next next;
    amno_heap heap;

    amno_program *program;
    amno_budget *budget;
    int64_t taken; // from the budget
    bool out_of_memory;
    amno_value memory_culprit; // the position of a result that was too big, or AMNO_ABSENT

    int64_t walk_credit;
    uint32_t uncounted_arrivals; // still to come; see native/native.c
    uint64_t unpaid_steps;       // see amno_note_steps
    uint64_t fuel_for_steps;     // all that they have been paid
    bool is_parked;              // it waits for a fork or a letter, or has done its own fork
    bool is_speculative;         // it does a share that may never be needed
    bool has_mail;               // since it last ran
    amno_station *station;       // or NULL
    struct amno_part *part;      // of a fixpoint, if it does one
    bool has_bound;
    mpq_t bound;
    amno_statistics statistics;

    amno_pool pool;
    amno_searches searches;
    amno_templates templates;
    amno_type_errors type_errors;
    amno_forks forks;
    amno_fork_task fork_task;
    amno_descent descent;
    amno_domains domains;
    amno_events events;
    amno_observer observer;
    amno_trace_state trace;
    amno_answer_hook hook;
    amno_hash_map *ages; // or NULL; see memo/ages.h
    amno_scratch scratch;
    struct amno_repeat *repeats; // for each operation, or NULL; see builtin/repeats.h

    amno_value registers[AMNO_REGISTERS];
};

// More cells than compiled code takes from one safe point to the next, or the stepper for the widest goals.
enum { AMNO_SLACK = 8 * NETFMT_ARITY_LIMIT };

static inline const amno_relation *amno_relation_of(const amno_machine *machine, amno_value goal) {
    return &machine->program->relations[amno_goal_operation(goal)];
}

static inline void amno_interrupt(amno_machine *machine) {
    machine->limit = 0;
}

enum { AMNO_STEPS_FOR_FUEL = 16, AMNO_MOST_UNPAID_STEPS = 1 << 16 };

// Work that grows with the data costs fuel too. Otherwise a slice could last for hours, deaf to limits and signals.
static inline void amno_note_steps(amno_machine *machine, uint64_t steps) {
    if ((machine->unpaid_steps += steps) > AMNO_MOST_UNPAID_STEPS) amno_interrupt(machine);
}

static inline void amno_note_built_in(amno_machine *machine, amno_value position) {
    if (machine->unpaid_steps < machine->observer.long_steps) machine->observer.built_in_at = position;
}

// Takes bytes from the budget, or gives them back. Going over it stops the machine at the next safe point.
void amno_charge(amno_machine *machine, int64_t bytes);
bool amno_can_afford(const amno_machine *machine, size_t bytes);

// Queues an event, and returns its text to be written.
netfmt_buffer *amno_notify(amno_machine *machine, amno_event_kind kind, amno_value position);
// The same, or NULL if this position has had such an event.
netfmt_buffer *amno_notify_once(amno_machine *machine, amno_event_kind kind, amno_value position);

// Stops the machine, for a bundle or a letter that is malformed.
void amno_report_damage(amno_machine *machine);

void amno_grow_trail(amno_machine *machine);
void amno_grow_choices(amno_machine *machine);
void amno_grow_searches(amno_machine *machine);

static inline void amno_push_search(amno_machine *machine, amno_search_state search) {
    if (AMNO_UNLIKELY(machine->searches.stack.count == machine->searches.stack.capacity)) amno_grow_searches(machine);
    machine->searches.stack.items[machine->searches.stack.count++] = search;
}

static inline void amno_store(amno_machine *machine, amno_value *cell, amno_value value) {
    if (cell < machine->guard) {
        if (AMNO_UNLIKELY(machine->trail.count == machine->trail.capacity)) amno_grow_trail(machine);
        machine->trail.items[machine->trail.count++] = (amno_undo){cell, *cell};
    }
    *cell = value;
}

static inline void amno_undo_to(amno_machine *machine, size_t count) {
    const amno_undo *undo = machine->trail.items + machine->trail.count, *last = machine->trail.items + count;
    if (undo == last) return;
    do {
        undo--;
        *undo->cell = undo->old;
    } while (undo != last);
    machine->trail.count = count;
}

// `top` is the top of the heap, which compiled code keeps to itself.
static inline void amno_push_choice(amno_machine *machine, amno_value *top, amno_value frame) {
    if (AMNO_UNLIKELY(machine->choice + 1 == machine->choices_end)) amno_grow_choices(machine);
    *++machine->choice = (amno_choice){top, machine->trail.count, frame};
    machine->guard = top;
}

static inline void amno_reset_guard(amno_machine *machine) {
    machine->guard = machine->choice->top > machine->old_top ? machine->choice->top : machine->old_top;
}

// Whether the current net is a probe's own, and not that of an inner search in it.
static inline bool amno_is_probing(const amno_machine *machine) {
    return machine->type_errors.probe_depth && machine->searches.stack.count == 0;
}

// Takes a goal that met a value of the wrong kind out of the current net. The step may go on normalizing, but must
// begin no other goal.
static inline void amno_note_mistyped(amno_machine *machine, amno_value goal) {
    if (!amno_is_probing(machine) && machine->roots[AMNO_ROOT_MISTYPED] == AMNO_NIL)
        machine->roots[AMNO_ROOT_MISTYPED] = goal;
}

static inline size_t amno_choice_count(const amno_machine *machine) {
    return (size_t)(machine->choice - machine->choices);
}

// A routine's result that leaves compiled code, with the machine's `next` as the routine has set it.
#define AMNO_TO_LOOP (&amno_descriptors[AMNO_FRAME_RULE])

static inline const amno_instruction *amno_proceed_in_loop(amno_machine *machine) {
    machine->next = AMNO_PROCEED;
    return AMNO_TO_LOOP;
}

// A frame that does one goal and then goes on with the machine's own.
static inline amno_value amno_frame_of_goal(amno_machine *machine, amno_value goal) {
    const amno_value goals = amno_new_list(&machine->top, goal, AMNO_NIL);
    return amno_new_agenda(&machine->top, machine->frame, goals, AMNO_NOT_NORMALIZED);
}

static inline amno_value amno_new_record(amno_value **top, uint32_t count) {
    return amno_new_compound(top, AMNO_HEADER(AMNO_RECORD, 0, count));
}
