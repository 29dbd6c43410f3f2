// Forks: a determinate element with known inputs is done on another machine, ahead of its turn.
//
// The element stays in its owner's net, so a fork that is lost, declined or left behind by a split costs only time.
// fork.c finds one, fork_task.c does it, and join.c keeps the owner's books and puts the result in the element's place.
#pragma once

#include "amno/core/machine.h"
#include "amno/core/prices.h"

// Checkpoints store these. AMNO_TOO_DEEP is unfinished too, and goes on up to the first owner that is no fork.
typedef enum {
    AMNO_UNFINISHED,
    AMNO_FINISHED,
    AMNO_DECLINED,
    AMNO_TOO_DEEP,
    AMNO_FORK_MESSAGE_STATE_COUNT
} amno_fork_message_state;

// A fork as it travels, out or home. Its fields are written in this order, as numbers and then bytes.
typedef struct {
    amno_fork_message_state state;
    uint64_t depth;        // the forks that wait for it
    uint64_t credit;       // see amno_forks
    uint64_t work;         // substitutions of its last journey, without those of its own forks
    uint64_t bound;        // amno_bound_outputs, when it first left
    netfmt_bytes warnings; // each a packed position and a message. They count only if the owner gets that far
    netfmt_bytes bundle;   // what remains of the element; empty if it failed
} amno_fork_message;

void amno_put_fork_message(const amno_fork_message *fork_message, netfmt_buffer *out);
// One that is malformed reads as declined.
amno_fork_message amno_read_fork_message(netfmt_bytes bytes);

// Costs are in substitutions, and forks may spend one in this many.
enum { AMNO_FORK_SHARE = 64, AMNO_FORK_FREE_BYTES = 4096 };

static inline void amno_spend_on_forks(amno_forks *forks, uint64_t cost) {
    forks->credit -= AMNO_FORK_SHARE * (int64_t)cost;
    forks->outlay += cost;
}

// The anchor is a record at AMNO_ROOT_FORKS: the list of notes, and the newest note's serial. Backtracking takes notes
// off it, and that is all that cancels a fork.
enum { AMNO_ANCHOR_NOTES, AMNO_ANCHOR_SERIAL, AMNO_ANCHOR_SIZE };
// A note's values are those of a finished fork's outputs, once they have been read; before that, AMNO_NIL.
enum { AMNO_NOTE_GOAL, AMNO_NOTE_PLACE, AMNO_NOTE_SERIAL, AMNO_NOTE_VALUES, AMNO_NOTE_SIZE };

static inline amno_value *amno_fork_notes(const amno_machine *machine) {
    return amno_children(machine->roots[AMNO_ROOT_FORKS]) + AMNO_ANCHOR_NOTES;
}

// In a fair search, other nets must not wait for a fork that may never end.
static inline bool amno_may_park(const amno_machine *machine) {
    return machine->program->options.search == AMNO_DEPTH || machine->fork_task.is_on ||
           amno_choice_count(machine) + machine->pool.bundles.count == 0;
}

// On a heap that was just reset.
void amno_open_forks(amno_machine *machine);
// Gives up all forks, or those that backtracking has left behind.
void amno_abandon_forks(amno_machine *machine);
void amno_sweep_forks(amno_machine *machine);

// Notes a fork of the goal, in a few cells of the slack. It is neither away nor back yet.
amno_fork_entry *amno_note_fork(amno_machine *machine, amno_value goal);
// NULL if the note is stale.
amno_fork_entry *amno_entry_in(const amno_machine *machine, amno_value note);
amno_fork_entry *amno_entry_of_goal(const amno_machine *machine, amno_value goal);
void amno_keep_fork_message(amno_machine *machine, amno_fork_entry *entry, netfmt_bytes fork_message);
void amno_drop_fork_message(amno_machine *machine, amno_fork_entry *entry);

// An element that knows more of its outputs may end sooner, so a fork stands in only for one that knows no more than it
// did. This gives a bit for each output that is atomic; all bits unless each other one is a point of its own that no
// difference edge watches.
uint64_t amno_bound_outputs(amno_machine *machine, amno_value goal);

// For a goal whose turn has come. True if a fork stands in for it: its result is in the net, or the machine is parked.
bool amno_meet_fork(amno_machine *machine, amno_value goal);

// amno_run, for a machine that is doing a fork: it takes the events of the loop, and passes few of them on.
amno_event amno_run_fork_task(amno_machine *machine, amno_event (*next_event)(amno_machine *));
