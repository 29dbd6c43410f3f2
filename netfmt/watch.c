#include "netfmt/watch.h"

static _Thread_local netfmt_watch *current;

netfmt_watch *netfmt_set_watch(netfmt_watch *watch) {
    netfmt_watch *before = current;
    current = watch;
    return before;
}

void netfmt_check_in(size_t bytes) {
    if (current) current->check_in(current, bytes);
}

bool netfmt_run_aside(void (*task)(void *data), void *data) {
    if (current) return current->run_aside(current, task, data);
    task(data);
    return true;
}

bool netfmt_must_leave(void) {
    return current && current->must_leave(current);
}
