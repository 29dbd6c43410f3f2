#include "engine/launch/probe.h"

#include "engine/base/clock.h"
#include "engine/base/signals.h"

#include <signal.h>
#include <stdlib.h>

// Groups of hosts are tried at once, and one that fails is divided in the same way.
enum { GROUPS = 16 };

static const double NAP = 0.02, TIME_TO_END = 3;

typedef struct {
    size_t first, count;
} group;

typedef NETFMT_VECTOR(group) groups;

static void divide(group whole, groups *waiting) {
    for (size_t i = 0, parts = whole.count < GROUPS ? whole.count : GROUPS; i < parts; i++) {
        const size_t from = whole.count * i / parts, to = whole.count * (i + 1) / parts;
        NETFMT_PUSH(*waiting, (group){whole.first + from, to - from});
    }
}

// Returns a bit for each child that has ended.
static uint32_t await_all(const engine_child *children, size_t count, double seconds) {
    netfmt_buffer ignored = {0};
    uint32_t ended = 0;
    for (const double deadline = engine_now() + seconds;
         ended + 1 != 1U << count && engine_now() < deadline && !engine_is_signalled();) {
        engine_nap(NAP);
        for (size_t i = 0; i < count; i++, ignored.count = 0) {
            if (children[i].pid > 0) engine_child_read(&children[i], 0, &ignored);
            if (children[i].pid <= 0 || engine_child_has_ended(&children[i])) ended |= 1U << i;
        }
    }
    free(ignored.items);
    return ended;
}

// Returns a bit for each group that has failed. One that could not be tried has not.
static uint32_t try_groups(const engine_starter *starter, const engine_host *hosts, const group *tried, size_t count,
                           double timeout) {
    engine_child children[GROUPS];
    engine_words arguments = {0};
    netfmt_buffer ignored = {0};
    engine_add_word(&arguments, "--version");
    for (size_t i = 0; i < count; i++) {
        const engine_layout layout = {hosts + tried[i].first, tried[i].count, (uint32_t)tried[i].count, true};
        engine_start_tasks(starter, layout, &arguments, &children[i], &ignored);
    }
    const uint32_t ended = await_all(children, count, timeout);
    for (size_t i = 0; i < count; i++)
        if (!(ended >> i & 1) && children[i].pid > 0) kill(children[i].pid, SIGTERM);
    if (ended + 1 != 1U << count) await_all(children, count, TIME_TO_END);
    uint32_t failed = 0;
    for (size_t i = 0; i < count; i++)
        if (engine_child_reap(&children[i]) != 0 || !(ended >> i & 1)) failed |= 1U << i;
    free(arguments.items);
    free(ignored.items);
    return engine_is_signalled() ? 0 : failed;
}

void engine_drop_lost_hosts(const engine_starter *starter, engine_hosts *hosts, double timeout, netfmt_buffer *names) {
    bool *is_lost = netfmt_allocate(hosts->count, sizeof *is_lost);
    groups waiting = {0};
    divide((group){0, hosts->count}, &waiting);
    for (size_t done = 0, count = 0; done < waiting.count && !engine_is_signalled(); done += count) {
        count = waiting.count - done < GROUPS ? waiting.count - done : GROUPS;
        const uint32_t failed = try_groups(starter, hosts->items, waiting.items + done, count, timeout);
        for (size_t i = 0; i < count; i++) {
            const group tried = waiting.items[done + i];
            if (failed >> i & 1 && tried.count > 1) divide(tried, &waiting);
            if (failed >> i & 1 && tried.count == 1) is_lost[tried.first] = true;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < hosts->count; i++) {
        if (is_lost[i]) {
            netfmt_put_format(names, "%s%s", names->count ? ", " : "", hosts->items[i].name);
            free(hosts->items[i].name);
        } else {
            hosts->items[kept++] = hosts->items[i];
        }
    }
    hosts->count = kept;
    free(waiting.items);
    free(is_lost);
}
