// The control messages of the balancer and of termination detection. They carry no nets and no answers, and go only
// between a root and its members, or to a rank's few helpers. Any delay or order is safe.
#pragma once

#include <stdint.h>

// A request for work. A rank has at most one under way; roots pass it on until a rank that has work redeems it.
typedef struct {
    uint32_t rank;
    uint32_t serial; // from 1; 0 in a hint, or where there is no ticket
    uint32_t level;  // the highest that it has reached; in a hint, the number of the helper
    uint64_t age;    // of the work that comes with it; see sched_load_give
} sched_ticket;

// What a rank, or all ranks under a root, could give away.
typedef struct {
    uint64_t work;   // an estimate, in fuel
    uint32_t donors; // how many tickets could be redeemed at once
} sched_supply;

typedef enum {
    SCHED_RUN,
    SCHED_HOLD, // pause the workers, send no nets, and pass on all answers
    SCHED_SAVE, // stay so, and put all work in the checkpoint
    SCHED_END,
} sched_order;

// Why a job stops early; a later one outranks an earlier. Those before SCHED_LIMIT leave work that is worth saving.
typedef enum { SCHED_NO_STOP, SCHED_TIME, SCHED_SIGNAL, SCHED_MEMORY, SCHED_LIMIT, SCHED_ERROR } sched_stop;

// What adds up along the tree of roots. `sent` and `received` count every message that is not a control message.
#define SCHED_COUNTS(X) X(sent) X(received) X(holders) X(answers) X(substitutions) X(busy_workers)

typedef struct {
#define X(name) uint64_t name;
    SCHED_COUNTS(X)
#undef X
} sched_counts;

typedef enum {
    SCHED_LOAD,   // up: `supply`; and `ticket`, if any, has been redeemed
    SCHED_ASK,    // up: `ticket` needs a donor; `supply`
    SCHED_GIVE,   // down: redeem `ticket`, or send it back
    SCHED_HINT,   // to a helper: the rank of `ticket` has run out of work
    SCHED_WAVE,   // down: obey `order`, and echo `wave` when settled. This and the rest detect termination
    SCHED_ECHO,   // up: `wave`, `counts`, `stop`
    SCHED_STOP,   // up: `stop`
    SCHED_REPORT, // up: `counts`, for progress and --limit
} sched_message_kind;

typedef struct {
    sched_message_kind kind;
    uint32_t level; // of the neighbourhood in which it travels
    sched_ticket ticket;
    sched_supply supply;
    uint64_t edition; // of the supply, so that a stale one cannot hide a donor
    uint64_t wave;
    sched_order order;
    sched_stop stop;
    sched_counts counts;
} sched_message;

// `send` must only queue the message, also when a root sends it to itself.
typedef struct {
    void (*send)(void *context, uint32_t to, const sched_message *message);
    void *context;
} sched_outlet;
