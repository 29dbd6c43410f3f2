#include "engine/base/resources.h"

#include <limits.h>
#include <stdbool.h>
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

// UINT64_MAX for no limit, which a file spells `max` or -1.
typedef uint64_t limit_reader(const char *folder);

static uint64_t amount_in(const char *folder, const char *name, uint64_t *second) {
    char path[3 * PATH_MAX];
    uint64_t amount = 0;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    read_pair(path, &amount, second);
    return amount ? amount : UINT64_MAX;
}

static uint64_t cores_for(uint64_t quota, uint64_t period) {
    return quota == UINT64_MAX || period == 0 || period == UINT64_MAX ? UINT64_MAX : (quota - 1) / period + 1;
}

static uint64_t memory_of_version_1(const char *folder) {
    return amount_in(folder, "memory.limit_in_bytes", &(uint64_t){0});
}

static uint64_t memory_of_version_2(const char *folder) {
    return amount_in(folder, "memory.max", &(uint64_t){0});
}

static uint64_t cores_of_version_1(const char *folder) {
    return cores_for(amount_in(folder, "cpu.cfs_quota_us", &(uint64_t){0}),
                     amount_in(folder, "cpu.cfs_period_us", &(uint64_t){0}));
}

static uint64_t cores_of_version_2(const char *folder) {
    uint64_t period = 0;
    const uint64_t quota = amount_in(folder, "cpu.max", &period);
    return cores_for(quota, period);
}

// A limit on any group above binds too. The top is read as well, since a container mounts its own group there.
static uint64_t least_along(const char *root, const char *mount, const char *group, limit_reader *read_limit) {
    uint64_t limit = UINT64_MAX;
    for (const char *end = strchr(group, '\0'); end; end = memrchr(group, '/', (size_t)(end - group))) {
        char folder[2 * PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%.*s", root, mount, (int)(end - group), group);
        limit = least(limit, read_limit(folder));
    }
    return limit;
}

static bool is_listed(const char *word, const char *list) {
    for (const char *end = NULL;; list = end + 1) {
        end = strchrnul(list, ',');
        if ((size_t)(end - list) == strlen(word) && strncmp(list, word, strlen(word)) == 0) return true;
        if (!*end) return false;
    }
}

// Each line of /proc/self/cgroup is `number:controllers:path`. Version 2 names no controller. Version 1 may join
// several, as in `cpu,cpuacct`, and their mount then has the name of the list, or of each.
static uint64_t group_limit(const char *root, const char *controller, limit_reader *read_limit) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "r");
    if (!file) return UINT64_MAX;
    uint64_t limit = UINT64_MAX;
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group || !is_listed(controller, controllers)) continue;
        limit = least_along(root, controller, group, read_limit);
        if (strchr(controllers, ',')) limit = least(limit, least_along(root, controllers, group, read_limit));
    }
    fclose(file);
    return limit;
}

uint64_t engine_group_memory(const char *root) {
    return least(group_limit(root, "", memory_of_version_2), group_limit(root, "memory", memory_of_version_1));
}

uint64_t engine_group_cores(const char *root) {
    return least(group_limit(root, "", cores_of_version_2), group_limit(root, "cpu", cores_of_version_1));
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

const char *engine_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}
