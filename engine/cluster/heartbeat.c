#include "engine/cluster/heartbeat.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/cluster/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct {
    int channel; // or 0
    const char *leg;
    double interval;
    uint64_t task;
    char host[HOST_NAME_MAX + 1];
} heart;

void engine_report_to_launch(engine_report_kind kind, uint64_t first, uint64_t second) {
    if (heart.channel)
        dprintf(heart.channel, ENGINE_REPORT_MARK "%c %" PRIu64 " %" PRIu64 " %s\n", kind, first, second, heart.host);
}

static void *beat(void *context) {
    for (;;) {
        if (heart.task == 0 && access(heart.leg, F_OK) != 0 && (errno == ENOENT || errno == ESTALE))
            _Exit(ENGINE_FAILURE);
        engine_report_to_launch(ENGINE_BEAT, heart.task, 0);
        engine_nap(heart.interval);
    }
    return context;
}

static engine_status divert_output(void) {
    const int file = open(heart.leg, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return engine_fail(ENGINE_FAILURE, "rank 0, on %s, must share the checkpoint's folder, but cannot open %s: %s",
                           heart.host, heart.leg, strerror(errno));
    dup2(file, STDOUT_FILENO);
    close(file);
    return ENGINE_SUCCESS;
}

engine_status engine_begin_heartbeat(const char *leg, double timeout) {
    heart.channel = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    heart.leg = leg;
    heart.interval = timeout / ENGINE_BEATS_IN_A_TIMEOUT;
    heart.task = engine_find_launcher().task;
    gethostname(heart.host, HOST_NAME_MAX);
    // A rank that is stopped would not notice that its launcher has gone.
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL, 0UL, 0UL, 0UL);
    if (heart.task == 0 && divert_output() != ENGINE_SUCCESS) return ENGINE_FAILURE;
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, beat, NULL);
    if (error) return engine_fail(ENGINE_FAILURE, "cannot start a thread: %s", strerror(error));
    pthread_detach(thread);
    return ENGINE_SUCCESS;
}
