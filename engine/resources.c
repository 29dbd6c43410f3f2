#include "engine/resources.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static uint64_t least(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

// The first two numbers of a file; 0 for one that is missing.
static void read_pair(const char *path, uint64_t *first, uint64_t *second) {
    char line[128] = "";
    FILE *file = fopen(path, "r");
    if (file && !fgets(line, sizeof line, file)) line[0] = '\0';
    if (file) fclose(file);
    char *rest = NULL;
    *first = strtoull(line, &rest, 10);
    *second = strtoull(rest, NULL, 10);
}

// A limit on any group above binds too. A file holds `max`, an amount, or an amount and the period that it is for.
static uint64_t least_along(const char *root, const char *controller, char *group, const char *name) {
    uint64_t limit = UINT64_MAX;
    for (;;) {
        char path[2 * PATH_MAX];
        uint64_t amount = 0, period = 0;
        snprintf(path, sizeof path, "%s/sys/fs/cgroup/%s%s/%s", root, controller, group, name);
        read_pair(path, &amount, &period);
        if (amount) limit = least(limit, period ? (amount + period - 1) / period : amount);
        char *last_slash = strrchr(group, '/');
        if (!last_slash) return limit;
        *last_slash = '\0';
    }
}

// Each line of /proc/self/cgroup is `number:controller:path`; version 2 leaves the controller empty.
static uint64_t group_limit(const char *root, const char *controller, const char *name) {
    char line[PATH_MAX], marker[32];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    snprintf(marker, sizeof marker, ":%s:", controller);
    FILE *file = fopen(line, "r");
    if (!file) return UINT64_MAX;
    uint64_t limit = UINT64_MAX;
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *found = strstr(line, marker);
        if (found) limit = least_along(root, controller, found + strlen(marker), name);
    }
    fclose(file);
    return limit;
}

uint64_t engine_group_memory(const char *root) {
    return least(group_limit(root, "", "memory.max"), group_limit(root, "memory", "memory.limit_in_bytes"));
}

uint64_t engine_group_cores(const char *root) {
    return group_limit(root, "", "cpu.max");
}

static uint64_t number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

// Slurm need not enforce it through a control group. Its unit is the megabyte, and 0 means all.
static uint64_t job_memory(void) {
    uint64_t megabytes = number_in("SLURM_MEM_PER_NODE");
    if (megabytes == 0) megabytes = number_in("SLURM_MEM_PER_CPU") * number_in("SLURM_CPUS_ON_NODE");
    return megabytes ? megabytes << 20 : UINT64_MAX;
}

// These limits count addresses, of which stacks and arrays that double hold far more than they touch.
static uint64_t process_memory(void) {
    struct rlimit addresses = {RLIM_INFINITY, RLIM_INFINITY}, data = addresses;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_DATA, &data);
    return least(addresses.rlim_cur, data.rlim_cur) / 2;
}

uint64_t engine_default_memory(uint32_t local_ranks) {
    const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t share = least(physical, least(engine_group_memory(""), job_memory())) / local_ranks;
    // The rest is for the system, and for the bundles of a checkpoint.
    return least(share, process_memory()) / 4 * 3;
}

uint64_t engine_resident_memory(void) {
    uint64_t mapped = 0, resident = 0;
    read_pair("/proc/self/statm", &mapped, &resident);
    return resident * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t engine_peak_memory(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_maxrss * 1024;
}
