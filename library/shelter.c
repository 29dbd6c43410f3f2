#include "library/shelter.h"

#include "netfmt/memory.h"

#include <locale.h>
#include <signal.h>

enum { STACK_BYTES = 16 << 20 };

static void *run(void *context) {
    library_thread *self = context;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t outer = uselocale(plain);
    self->is_done = netfmt_try(self->task, self->context);
    uselocale(outer);
    if (plain) freelocale(plain);
    if (!self->is_done && self->rescue) self->rescue(self->context);
    return NULL;
}

bool library_start_thread(library_thread *thread) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t all, outer;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &outer); // a new thread inherits it
    const bool is_started = pthread_create(&thread->thread, &attributes, run, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &outer, NULL);
    pthread_attr_destroy(&attributes);
    return is_started;
}

bool library_shelter(void (*task)(void *context), void *context) {
    library_thread thread = {.task = task, .context = context};
    if (!library_start_thread(&thread)) return false;
    pthread_join(thread.thread, NULL);
    return thread.is_done;
}
