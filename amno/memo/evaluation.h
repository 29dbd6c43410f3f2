// The calls that one machine has under way, by SLG resolution with local scheduling.
//
// A new call runs its relation at once, as an inner search: that is its generator. A net that needs a call which is
// still open is copied off the heap as a consumer, and is resumed with each answer. When a generator has run out and
// nothing in it depends on an older call, it leads a cycle of calls: it delivers answers until there are no new ones,
// and all of them are complete together. Otherwise the generator below it takes them over.
#pragma once

#include "amno/memo/table.h"

// The consumers of a call that want particular values in the same columns.
typedef struct amno_consumer_index {
    struct amno_consumer_index *other;
    amno_rows keys; // those values, and then the newest such consumer
    uint32_t columns[];
} amno_consumer_index;

// A consumer is named by its place among the evaluation's `images`, which is never zero.
typedef struct {
    amno_memo_table *table;
    amno_call *call;
    amno_rows *answers;
    amno_consumer_index *indexes;
    size_t newest, newest_unindexed; // of its consumers
    size_t cursor, newest_due;       // the next that is to get the answer `row`, and the newest that may
    uint32_t row;
    uint32_t delivered; // Memo: the answers before this one have gone out, or are going
    bool is_generating, is_queued;
    bool must_run;   // its relation is to be run again
    bool is_partial; // it gathers the answers of a share, and does not stand for the call
    bool is_part;    // it has the answers of the machine's part
} amno_open_call;

// The marks of an answer of a Least or Greatest.
enum {
    AMNO_ROW_WAITS = 1,     // consumers have yet to see it
    AMNO_ROW_DELIVERED = 2, // they have seen it, or one that it has beaten
    AMNO_ROW_DERIVED = 4,   // since the check began
    AMNO_ROW_MARKS = 7,
};

// Such an answer that waits. The least `rank` goes first, which only ever matters for speed.
typedef struct {
    double rank;
    uint32_t call, row;
} amno_candidate;
typedef NETFMT_VECTOR(amno_candidate) amno_candidates;

enum {
    AMNO_HAS_BEATEN = 1,   // an answer was beaten after it was delivered
    AMNO_USED_GENERAL = 2, // a call took answers from a more general one under way
    AMNO_IS_CHECKING = 4,  // the calls are running again on the answers that were kept
    AMNO_IS_EXACT = 8,     // no call may take answers from a more general one under way
    AMNO_USED_GROUPS = 16, // its answers may lack those for which an aggregate would give its default
    AMNO_GENERATOR_FLAGS = 31,
};

typedef struct {
    uint32_t call;
    uint32_t floor; // open calls before this one are on the other side of a negation or an aggregate
    uint32_t low;   // the oldest open call that anything above the generator depends on
    uint32_t flags;
    size_t queue_base, candidate_base, image_base; // what lies above these is its own
    amno_candidates best;                          // a heap
    struct amno_rounds *rounds;                    // if it leads parts, which then have all its answers and consumers
    bool is_attended;                              // it goes on only through the loop; see partition/
    bool has_leave;                                // but for its next delivery
} amno_generator;

// A machine that waits for a call, and is to hear when that is no longer under way.
typedef struct {
    const amno_call *call;
    uint64_t station, name;
} amno_awaiter;

struct amno_evaluation {
    uint32_t id;
    NETFMT_VECTOR(amno_open_call) calls; // the oldest first
    NETFMT_VECTOR(amno_generator) generators;
    amno_numbers queue; // calls that may have something to deliver
    amno_candidates candidates;
    amno_values images;
    amno_hash_map twins; // from a call whose state does not name this copy of it, to its place plus one
    NETFMT_VECTOR(amno_rows *) spare_rows;
    size_t charged;

    // For other machines to read.
    _Atomic bool may_be_awaited;
    _Atomic uint32_t awaited;             // an id, or NETFMT_NONE
    _Atomic uint64_t weight;              // the heaviest saves the complete calls; zero if it has no nets
    uint64_t began;                       // the machine's substitutions when its oldest open call did
    bool has_waited;                      // in this slice
    uint32_t slices_waited;               // in a row
    NETFMT_VECTOR(amno_awaiter) awaiters; // under the memo's lock
    _Atomic size_t awaiter_count;

    struct amno_trial_run *trial_run; // see partition/memo_parts.c

    // Scratch, for the widest call.
    amno_value *points, *key, *other_key;
    bool *is_key;
    amno_numbers columns;
    amno_hash_map copies;
};

amno_evaluation *amno_new_evaluation(amno_machine *machine);

static inline amno_evaluation *amno_evaluation_of(amno_machine *machine) {
    return machine->searches.evaluation ? machine->searches.evaluation : amno_new_evaluation(machine);
}

static inline amno_generator *amno_newest_generator(const amno_evaluation *evaluation) {
    return &evaluation->generators.items[evaluation->generators.count - 1];
}

static inline void amno_note_use_of_groups(const amno_evaluation *evaluation) {
    if (evaluation->generators.count) amno_newest_generator(evaluation)->flags |= AMNO_USED_GROUPS;
}

// Whether a routine must let the loop run before it does more.
static inline bool amno_must_pause(amno_machine *machine) {
    const bool must = machine->fuel <= 0 || (uintptr_t)machine->top > machine->limit;
    if (AMNO_UNLIKELY(machine->program->options.collect_always)) amno_interrupt(machine);
    return must;
}

static inline void amno_queue_call(amno_evaluation *evaluation, uint32_t place) {
    if (evaluation->calls.items[place].is_queued) return;
    evaluation->calls.items[place].is_queued = true;
    NETFMT_PUSH(evaluation->queue, place);
}

// Brings the charge for its vectors up to date.
void amno_charge_evaluation(amno_machine *machine);

// The place of the machine's newest copy of a call that is not complete, or NETFMT_NONE.
uint32_t amno_place_of_call(const amno_evaluation *evaluation, const amno_call *call, amno_value state);
// For a machine that will try again in its next slice.
void amno_end_slice_waiting(amno_machine *machine);
// Whether another machine has the call under way and can finish it. The caller then tries again later.
bool amno_awaits_call(amno_machine *machine, const amno_memo_table *table, const amno_call *call, amno_value state);

// Adds an open call with no answers, and returns its place.
uint32_t amno_open_call_of(amno_machine *machine, amno_memo_table *table, amno_call *call, bool is_partial);
void amno_drop_consumers(amno_machine *machine, amno_open_call *open);
void amno_drop_answers(amno_machine *machine, amno_open_call *open);
// Takes off the newest open call. If it `is_complete`, its answers go to its table.
void amno_close_call(amno_machine *machine, bool is_complete);
// Takes off the newest generator, with all that is its own and is still open.
void amno_drop_generator(amno_machine *machine);

// The sums of a Total under way are its own copies, so that those on the way are not kept for good.
amno_value amno_own_sum(amno_machine *machine, amno_value number);
void amno_free_sum(amno_machine *machine, amno_value sum);
