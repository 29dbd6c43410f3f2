// Sizing workers on made-up hosts, and reading the limits of made-up control groups.
#include "engine/base/resources.h"
#include "engine/cluster/placement.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <cmocka.h>

// The host has 64 cores of 2 hardware threads. `lists` are the ranks' CPU sets, and end with NULL.
static engine_core_share share(const char *const *lists, uint32_t own, uint32_t requested, uint64_t quota) {
    hwloc_topology_t topology = NULL;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(topology, "pack:2 core:32 pu:2"), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    hwloc_bitmap_t sets[8];
    hwloc_const_cpuset_t views[8];
    uint32_t count = 0;
    for (; lists[count]; count++) {
        views[count] = sets[count] = hwloc_bitmap_alloc();
        hwloc_bitmap_list_sscanf(sets[count], lists[count]);
    }
    const engine_core_share result = engine_share_cores(topology, views, count, own, requested, quota);
    for (uint32_t i = 0; i < count; i++) hwloc_bitmap_free(sets[i]);
    hwloc_topology_destroy(topology);
    return result;
}

#define SETS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void ranks_that_share_a_set_divide_its_cores(void **state) {
    (void)state;
    uint32_t next_core = 0;
    for (uint32_t own = 0; own < 3; own++) {
        const engine_core_share own_share = share(SETS("0-127", "0-127", "0-127"), own, 0, UINT64_MAX);
        assert_int_equal(own_share.first_core, next_core);
        assert_in_range(own_share.workers, 21, 22);
        assert_true(own_share.binds);
        next_core += own_share.workers;
    }
    assert_int_equal(next_core, 64);
    assert_int_equal(share(SETS("0-63", "64-127", "0-63"), 1, 0, UINT64_MAX).workers, 32);
    assert_int_equal(share(SETS("0-63", "64-127", "0-63"), 2, 0, UINT64_MAX).first_core, 16);
}

static void a_narrow_binding_shows(void **state) {
    (void)state;
    const engine_core_share narrow = share(SETS("0", "2-3"), 0, 0, UINT64_MAX);
    assert_int_equal(narrow.workers, 1);
    assert_int_equal(narrow.bound_cores, 2);
    assert_int_equal(narrow.host_cores, 64);
}

static void workers_that_do_not_fit_their_cores_are_not_bound(void **state) {
    (void)state;
    const engine_core_share crowded = share(SETS("0-1", "0-1"), 1, 0, UINT64_MAX);
    assert_true(crowded.workers == 1 && crowded.is_crowded && !crowded.binds);
    const engine_core_share few = share(SETS("0-127"), 0, 2, UINT64_MAX);
    assert_true(few.workers == 2 && !few.binds);
    const engine_core_share rationed = share(SETS("0-127", "0-127"), 0, 0, 6);
    assert_true(rationed.workers == 3 && !rationed.binds);
    assert_false(share(SETS("0-127", "0-63"), 0, 0, UINT64_MAX).binds);
}

static void write_file(const char *root, const char *name, const char *text) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void the_tightest_control_group_binds(void **state) {
    (void)state;
    char root[] = "/tmp/amno-groups-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(engine_group_memory(root), UINT64_MAX);
    write_file(root, "proc/self/cgroup", "0::/job/step\n");
    write_file(root, "sys/fs/cgroup/job/step/memory.max", "max\n");
    write_file(root, "sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    assert_int_equal(engine_group_memory(root), UINT64_MAX);
    assert_int_equal(engine_group_cores(root), UINT64_MAX);
    write_file(root, "sys/fs/cgroup/job/memory.max", "5000000000\n");
    write_file(root, "sys/fs/cgroup/memory.max", "9000000000\n");
    write_file(root, "sys/fs/cgroup/job/cpu.max", "250000 100000\n");
    assert_int_equal(engine_group_memory(root), 5000000000);
    assert_int_equal(engine_group_cores(root), 3);
    write_file(root, "proc/self/cgroup", "5:pids:/other\n4:memory:/old\n");
    write_file(root, "sys/fs/cgroup/memory/old/memory.limit_in_bytes", "7000\n");
    assert_int_equal(engine_group_memory(root), 7000);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void quotas_of_version_1_bind(void **state) {
    (void)state;
    char root[] = "/tmp/amno-groups-XXXXXX";
    assert_non_null(mkdtemp(root));
    write_file(root, "proc/self/cgroup", "6:cpuset:/other\n3:cpu,cpuacct:/job/step\n0::/\n");
    write_file(root, "sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000\n");
    write_file(root, "sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "1000\n");
    write_file(root, "sys/fs/cgroup/cpu,cpuacct/job/step/cpu.cfs_quota_us", "-1\n");
    write_file(root, "sys/fs/cgroup/cpu,cpuacct/job/step/cpu.cfs_period_us", "100000\n");
    assert_int_equal(engine_group_cores(root), UINT64_MAX);
    write_file(root, "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "125000\n");
    write_file(root, "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "50000\n");
    assert_int_equal(engine_group_cores(root), 3);
    // In a container, the group's own folder is the top.
    write_file(root, "proc/self/cgroup", "3:cpuacct,cpu:/docker/abc\n2:blkio,memory:/docker/abc\n");
    write_file(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    write_file(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    write_file(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
    assert_int_equal(engine_group_cores(root), 4);
    assert_int_equal(engine_group_memory(root), 7000);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void a_batch_job_shares_its_memory_among_its_ranks(void **state) {
    (void)state;
    setenv("SLURM_MEM_PER_NODE", "64", 1);
    assert_int_equal(engine_default_memory(2), 24 << 20);
    unsetenv("SLURM_MEM_PER_NODE");
    setenv("SLURM_MEM_PER_CPU", "4", 1);
    setenv("SLURM_CPUS_ON_NODE", "8", 1);
    assert_int_equal(engine_default_memory(1), 24 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_that_share_a_set_divide_its_cores),
        cmocka_unit_test(a_narrow_binding_shows),
        cmocka_unit_test(workers_that_do_not_fit_their_cores_are_not_bound),
        cmocka_unit_test(the_tightest_control_group_binds),
        cmocka_unit_test(quotas_of_version_1_bind),
        cmocka_unit_test(a_batch_job_shares_its_memory_among_its_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
