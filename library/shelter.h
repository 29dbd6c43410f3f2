// The library's threads. They do not depend on the host's stack or locale, and get none of its signals.
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    void (*task)(void *context);
    void (*rescue)(void *context); // or NULL: what the thread does if the system refuses it memory
    void *context;
    pthread_t thread;
    bool is_done;
} library_thread;

// The caller sets the first three fields. False if the system refuses.
bool library_start_thread(library_thread *thread);
// Does a task on such a thread, and waits. False for lack of memory.
bool library_shelter(void (*task)(void *context), void *context);
