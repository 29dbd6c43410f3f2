// A root's part in balancing one neighbourhood. It follows what each member could give away, and passes each ticket
// to the most loaded. Only when the neighbourhood runs short does a ticket go up a level. For scheduler/ alone.
#pragma once

#include "scheduler/message.h"
#include "scheduler/neighbourhood.h"

typedef struct sched_root sched_root;

// NULL if memory is refused.
sched_root *sched_root_new(const sched_position *position, uint32_t level, sched_outlet outlet);
void sched_root_free(sched_root *root);

// SCHED_LOAD or SCHED_ASK from a member, or SCHED_GIVE from the level above.
void sched_root_receive(sched_root *root, uint32_t from, const sched_message *message);
// Acts on all that was received.
void sched_root_update(sched_root *root);

// What both ends assume once a ticket is on its way to one of the donors.
void sched_engage_donor(sched_supply *supply);
// Whether a root that believes `told` should hear of `actual`.
bool sched_is_news(sched_supply told, sched_supply actual);
