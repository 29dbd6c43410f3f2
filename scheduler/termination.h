// When the job runs, pauses, saves and ends: one state machine in each rank, with rank 0 deciding.
//
// Rank 0 sends waves down the tree of roots. A rank echoes a wave once it and all below it are settled, with the sums
// of their counts. A settled rank stays so until it receives a counted message. So if the messages received as of one
// wave equal those sent as of the next, then between the two all ranks were settled and nothing was in flight.
#pragma once

#include "scheduler/message.h"
#include "scheduler/neighbourhood.h"

typedef struct sched_termination sched_termination;

typedef struct {
    sched_counts counts; // this rank's own; `holders` is 1 if it has work, else 0
    bool is_drained;     // no worker runs, and nothing waits to be sent
    bool has_saved;      // since the order became SCHED_SAVE
} sched_rank_state;

// NULL if memory is refused. The position is kept, not copied. With `saves_on_stop`, a stop that leaves work
// passes through SCHED_SAVE. A rank reports changed counts at most once in `report_interval` seconds.
sched_termination *sched_termination_new(const sched_position *position, sched_outlet outlet, bool saves_on_stop,
                                         double report_interval);
void sched_termination_free(sched_termination *termination);

void sched_termination_receive(sched_termination *termination, uint32_t from, const sched_message *message);
// True if it moved on, and should be called again soon with the state that follows from its order.
bool sched_termination_update(sched_termination *termination, double now, const sched_rank_state *state);

sched_order sched_termination_order(const sched_termination *termination);

// From any rank, any number of times.
void sched_termination_stop(sched_termination *termination, sched_stop reason);
// The highest reason known here. At rank 0, after SCHED_END, that of the job.
sched_stop sched_termination_stop_reason(const sched_termination *termination);

// The rest is for rank 0.

// Asks for a checkpoint, after which the job goes on. Ignored unless the order is SCHED_RUN.
void sched_termination_request_save(sched_termination *termination);
// Whether all work has arrived. The job then waits until the checkpoint is written and this is confirmed.
bool sched_termination_has_gathered(const sched_termination *termination);
void sched_termination_confirm_save(sched_termination *termination);
// Exact when all has been gathered and after SCHED_END; otherwise they lag.
sched_counts sched_termination_totals(const sched_termination *termination);
