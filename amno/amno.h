// The AMNO abstract machine.
//
// A program is shared: any thread may use it. A machine belongs to one thread at a time. Nothing here reads a clock,
// a file or a signal; the owner polls for those between calls of amno_run.
#pragma once

#include "netfmt/grammar.h"

typedef struct amno_program amno_program;
typedef struct amno_machine amno_machine;
typedef struct amno_station amno_station;

typedef enum { AMNO_DEPTH, AMNO_BREADTH, AMNO_BEST } amno_search;
typedef enum { AMNO_FLOW, AMNO_FIRST_FAIL } amno_select;
typedef enum { AMNO_EVERY_ANSWER, AMNO_MINIMIZE, AMNO_MAXIMIZE } amno_goal;

enum { AMNO_MOST_LATER_GOALS = 15 };

typedef struct {
    amno_search search;
    amno_select select;
    amno_goal goal;
    // The outputs, from 0, that are to be best. Each later one decides among answers that tie in those before it.
    uint32_t goal_output, later_goals[AMNO_MOST_LATER_GOALS], later_goal_count;
    uint32_t workers;        // in the whole job, or 0; it bounds how deep forks nest, and the parts of a fixpoint
    bool keeps_ties;         // an answer that is as good as the bound is wanted too; later goals need this
    bool drops_repeats;      // the owner wants each answer only once, so the query's derivations need not all be found
    bool explains;           // keep the order of each rule, for amno_put_plan and amno_put_warnings
    bool count_only;         // answers are counted in the statistics, and never reported as events
    bool trace;              // run in the stepper, with an AMNO_TRACE event for each step
    bool collect_always;     // for tests: collect at every safe point
    bool compile_at_once;    // for tests: compile each template of a bundle at its first use
    bool partitions_at_once; // for tests: partition every fixpoint that can be, and keep its rounds short
    bool probes_at_once;     // a new machine looks at once whether its domains leave its net any values
    bool profiles;           // inline only what would hide little from a sampler
    bool interpret;          // make no native code
    uint32_t hot_after;      // for tests: the arrivals after which code is made native; 0 for the usual number
    // A trace shows only the calls and elements of the relations that are true here, if it is set; and only so many
    // levels of calls, unless that is 0.
    const bool *traced;
    uint32_t trace_depth;
    // If set, it is told the place and name of each piece of native code, by one thread at a time.
    void (*name_code)(void *context, const void *start, size_t size, netfmt_bytes name);
    void *name_context;
    void *image;        // or NULL; the grammar must use it
    size_t image_bytes; // with any room after it
} amno_options;

// The grammar must outlive the program, and the program its machines.
amno_program *amno_program_new(const netfmt_grammar *grammar, const amno_options *options);
void amno_program_free(amno_program *program);
// For a thread that netfmt_out_of_memory is ending: the others then do the same, and do not wait for its locks.
void amno_program_abandon(amno_program *program);

// An image is a grammar's cells and constants in one block without addresses, which processes may share. Its room is
// for the indexes that they build.
typedef struct {
    size_t used, room;
} amno_image_size;
amno_image_size amno_measure_image(const netfmt_grammar *grammar);
void amno_write_image(const netfmt_grammar *grammar, void *image);
// Makes the image's cells the grammar's, which need have had none.
void amno_use_image(netfmt_grammar *grammar, const void *image);

// Whether hot code is being made native, or else why not.
typedef enum {
    AMNO_NATIVE_ON,
    AMNO_NATIVE_OFF,         // by the options
    AMNO_NATIVE_UNSUPPORTED, // on this processor, or in this build
    AMNO_NATIVE_REFUSED,     // the system gives no executable memory
    AMNO_NATIVE_FULL,        // the code made so far still runs
} amno_native_status;
amno_native_status amno_native_status_of(const amno_program *program);

// For `check`: warnings about relations that can only guess or wait, and about cross products, as diagnostics;
// directions; the order of each rule; instructions.
void amno_put_warnings(amno_program *program, netfmt_buffer *out);
void amno_put_directions(amno_program *program, netfmt_buffer *out);
void amno_put_plan(amno_program *program, netfmt_buffer *out);
void amno_put_code(amno_program *program, netfmt_buffer *out);

// The bytes that some machines may still take, together. They subtract and give back atomically.
typedef struct {
    _Atomic int64_t remaining;
} amno_budget;

// A new machine has no nets. `budget` may be NULL, for no limit.
amno_machine *amno_machine_new(amno_program *program, amno_budget *budget);
void amno_machine_free(amno_machine *machine);

typedef enum {
    AMNO_IDLE,      // the active list is empty
    AMNO_PAUSED,    // the fuel is spent
    AMNO_ANSWER,    // `bytes` hold it, as netfmt/token.h describes
    AMNO_WARNING,   // `bytes` are a message about `position`; a machine gives one for each position
    AMNO_UNDECIDED, // the same, for an element left waiting in an undecided net
    AMNO_TRACE,     // `bytes` are whole lines of text
    AMNO_NO_MEMORY, // a message and a position. The machine can be saved, with nothing lost, but not run
    AMNO_ERROR,     // a message and a position: the program is wrong, and the run must end
    AMNO_PARKED,    // it cannot go on until amno_join, or until amno_next_woken gives it
    AMNO_RETURNED,  // `bytes` are the fork message of the fork that it was doing, for amno_join. It has no nets now
} amno_event_kind;

// `bytes` last until the next call on the machine.
typedef struct {
    amno_event_kind kind;
    netfmt_bytes bytes;
    netfmt_position position;
} amno_event;

// Works until an event, and subtracts what it did from `*fuel`: about one for each substitution, which takes some
// 10 ns, and more for long walks and large integers. The fuel may end below zero. With a fuel of 1 it stops at every
// safe point.
amno_event amno_run(amno_machine *machine, int64_t *fuel);

// A bundle is one or more packed nets. It has no addresses, so it may go to any machine of the same grammar.

// Appends the bundle that begins a search.
void amno_pack_query(const amno_program *program, netfmt_buffer *out);
// Adds a copy of a bundle to the active list, at any time. A malformed one gives AMNO_ERROR when its turn comes.
void amno_give(amno_machine *machine, netfmt_bytes bundle);
// The same without the copy. The machine frees the buffer.
void amno_give_buffer(amno_machine *machine, netfmt_buffer bundle);
// False if the bundle needs a machine of its own, as one that has other nets may come to wait for it.
bool amno_may_be_pooled(netfmt_bytes bundle);
// Gives away every second untried alternative, from the oldest on, and appends them as one bundle. False if it has
// none to spare, or if packing would cost more than the work done since the last split, unless `at_any_cost`.
bool amno_split(amno_machine *machine, bool at_any_cost, netfmt_buffer *out);
// Takes bundles, each in one or more pieces, which last only for the call.
typedef struct {
    void (*take)(void *context, netfmt_bytes piece, bool is_last);
    void *context;
} amno_sink;
// Writes all that the machine still has to do, in a few percent of the memory that it has. It keeps its work.
void amno_stream(amno_machine *machine, amno_sink sink);
// The same, but it appends the bundles, each through netfmt_put_bytes.
void amno_save(amno_machine *machine, netfmt_buffer *out);
// About the memory that a large bundle takes once it is unpacked, from its first bytes. Zero for another.
uint64_t amno_bytes_to_unpack(netfmt_bytes bundle);
// How many untried alternatives and bundles it could give away. Cheap.
uint64_t amno_spare(const amno_machine *machine);

// A fork is an element that another machine does ahead of its turn. It travels out and home as a fork message.

// Appends the fork message of a new fork, if there is one that seems worth its cost. `id` must be new, and not zero.
bool amno_fork(amno_machine *machine, uint64_t id, bool at_any_cost, netfmt_buffer *out);
// How many forks it might make. Cheap on average.
uint64_t amno_spare_forks(amno_machine *machine);
// A fork message has come home, perhaps just as it left. One that is no longer wanted is ignored.
void amno_join(amno_machine *machine, uint64_t id, netfmt_bytes bytes);
// The id of a fork that is away and no longer wanted, or zero. Each is given once.
uint64_t amno_next_abandoned(amno_machine *machine);
// For a machine that has no nets. Until it returns the fork message, its only other events are AMNO_PAUSED and
// AMNO_PARKED.
void amno_take_fork(amno_machine *machine, netfmt_bytes bytes);
// Makes it return as soon as its own forks have, with the work that remains; amno_save then keeps that.
void amno_recall(amno_machine *machine);
// For a machine that is doing a fork or has no nets: it forgets the fork, and gives back a large heap.
void amno_clear(amno_machine *machine);

// Machines share inner searches and fixpoints by letters between their workers' stations. A station belongs to the
// thread of its machines. Letters from one station to another must arrive in order.

typedef struct {
    // Any number must lead to some station, and this one to this. Those from 0 to the job's workers should all differ.
    uint64_t number;
    uint64_t nonce; // it differs from that of every earlier leg of the run
    bool is_alone;  // no station is in another process
} amno_station_setup;

typedef struct {
    uint64_t to;
    netfmt_buffer bytes;
    size_t copied; // of those, the bytes that an earlier letter had too
} amno_letter;

// It must outlive its machines.
amno_station *amno_station_new(amno_program *program, amno_budget *budget, amno_station_setup setup);
void amno_station_free(amno_station *station);
// A machine without a station keeps its inner searches to itself.
amno_machine *amno_machine_at(amno_station *station);
// Whether it holds a part of a fixpoint, and so works only for the leader of that.
bool amno_is_part(const amno_machine *machine);
// A letter to send, which is now the caller's. Any call on the station or its machines may make some.
bool amno_next_letter(amno_station *station, amno_letter *letter);
// It takes the buffer. False if the letter is malformed, as one from a damaged checkpoint may be.
bool amno_receive(amno_station *station, netfmt_buffer letter);
// After that: a machine that was parked and is not now, or a new one, which is then the caller's. NULL if there is
// none.
amno_machine *amno_next_woken(amno_station *station);
// As amno_stream, once no letter of the job is under way.
void amno_stream_station(amno_station *station, amno_sink sink);

// With a goal, a machine reports only answers that beat its bound, or with `keeps_ties` equal it. Each becomes the
// bound. Tells it of an answer found elsewhere; one that is no better is ignored.
void amno_offer_bound(amno_machine *machine, netfmt_bytes answer);
// Negative if the answer `candidate` is better than `incumbent`, and zero if it is as good.
int32_t amno_rank_answers(const amno_program *program, netfmt_bytes candidate, netfmt_bytes incumbent);

typedef struct {
    uint64_t substitutions;
    uint64_t general_substitutions; // those of them in the stepper, or in a direction whose points are all `any`
    uint64_t answers;
    uint64_t collections;
    uint64_t waits;                         // for another machine to finish a remembered call
    uint64_t shares, partitions, rounds;    // of inner searches and fixpoints, that it has begun
    uint64_t nodes, failures, propagations; // of searches of domains
    uint64_t native_bytes;                  // of the code that it has made
    uint64_t look_bytes;                    // the work of looking for forks, as the bytes that as much work would pack
    uint64_t nets_packed, nets_unpacked;    // through amno_split and amno_give
} amno_statistics;

const amno_statistics *amno_statistics_of(const amno_machine *machine);

typedef struct {
    uint64_t calls, answers, bytes;
} amno_table_statistics;

// What its machines have charged for tables and their values, and do not give back when they end.
int64_t amno_remembered_bytes(const amno_program *program);
// What is remembered of this relation of the grammar. No machine may be running.
amno_table_statistics amno_count_tables(const amno_program *program, uint32_t relation);

// A sampler profiles the machines of one thread.
typedef struct amno_sampler amno_sampler;

amno_sampler *amno_sampler_new(const amno_program *program);
void amno_sampler_free(amno_sampler *sampler);
// The machine may then pause with fuel left.
void amno_attach_sampler(amno_machine *machine, amno_sampler *sampler);
// After each pause or slice: how long that took.
void amno_sampler_add_time(amno_sampler *sampler, double seconds);

// The time spent in a relation on one line; and the calls of it on that line, and their failures. All are estimates.
typedef struct {
    uint32_t relation, source, line;
    double seconds, calls, failures;
} amno_profile_row;

typedef struct {
    const uint32_t *relations; // the innermost first
    size_t count;
    double seconds;
} amno_profile_stack;

const amno_profile_row *amno_profile_rows(const amno_sampler *sampler, size_t *count);
// False past the last.
bool amno_profile_stack_at(const amno_sampler *sampler, size_t number, amno_profile_stack *stack);

// Appends the calls that the machine is in, a line for each and the innermost first. Returns 0 if it has no net, and
// else a number that grows with its memory.
uint64_t amno_put_chain(amno_machine *machine, netfmt_buffer *out);
