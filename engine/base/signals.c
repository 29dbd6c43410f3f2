#include "engine/base/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool is_signalled;

static void note_signal(int number) {
    (void)number;
    atomic_store(&is_signalled, true);
}

void engine_catch_signals(void) {
    const struct sigaction note = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGINT, &note, NULL);
    sigaction(SIGTERM, &note, NULL);
    sigaction(SIGUSR1, &note, NULL);
    struct sigaction inherited; // nohup has it ignored
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) sigaction(SIGHUP, &note, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
}

bool engine_is_signalled(void) {
    return atomic_load(&is_signalled);
}
