// Who gives work to whom: one state machine in each rank. A hungry rank sends its root one ticket and waits. The ticket
// comes to a loaded rank, which sends a bundle straight to its owner. An overloaded rank also feeds those that have
// hinted at hunger, without asking a root. Termination detection alone decides when the job ends, so a wrong guess here
// costs only time.
#pragma once

#include "scheduler/message.h"
#include "scheduler/neighbourhood.h"

typedef struct sched_balancer sched_balancer;

typedef struct {
    uint64_t spent;  // fuel, since the start
    uint64_t spare;  // alternatives and bundles that it could give away now
    bool holds_work; // spare or not
    bool is_hungry;  // it has workers that it cannot feed
} sched_work_state;

// NULL if memory is refused. The position must outlive the balancer.
sched_balancer *sched_balancer_new(const sched_position *position, sched_outlet outlet);
void sched_balancer_free(sched_balancer *balancer);

void sched_balancer_receive(sched_balancer *balancer, uint32_t from, const sched_message *message);
// Call it after receiving, and from time to time. `now` is in seconds.
void sched_balancer_update(sched_balancer *balancer, double now, const sched_work_state *state);

// Whether this rank should part with a bundle.
bool sched_balancer_owes(const sched_balancer *balancer);
// It does: returns the ticket to send with the bundle, to the ticket's rank.
sched_ticket sched_balancer_pay(sched_balancer *balancer);
// A bundle has come, with this ticket.
void sched_balancer_feed(sched_balancer *balancer, sched_ticket ticket);
