// Some steps cannot pause: a collection, a walk, the printing of an answer, an operation on huge integers. A thread's
// owner may watch over them, so that its limits hold there too. A thread with no watch just does its work.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct netfmt_watch {
    void (*check_in)(struct netfmt_watch *watch, size_t bytes);
    bool (*run_aside)(struct netfmt_watch *watch, void (*task)(void *data), void *data);
    bool (*must_leave)(struct netfmt_watch *watch);
} netfmt_watch;

// For this thread. Returns the watch that it had. Whoever takes a lock must have none until it is released.
netfmt_watch *netfmt_set_watch(netfmt_watch *watch);

// Says that the thread is about to use this many more bytes; with 0, only that it is in a long step. Each large
// allocation does so. It does not return if the owner gives up the step, and with it all that the step was changing.
void netfmt_check_in(size_t bytes);

// Does a task that cannot even check in. False if the owner would not wait for it: the task then keeps `data` for
// good, and must read nothing else.
bool netfmt_run_aside(void (*task)(void *data), void *data);

// For a long step that has changed nothing: whether the owner wants it left undone, so that it can stop.
bool netfmt_must_leave(void);
