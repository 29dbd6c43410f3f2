// Preloaded into amno to make one call fail. AMNO_FAULT is `allocation N`, `write N` or `code N`, with N from 1. The
// file that AMNO_FAULT_MARK names is made at that moment, so a run that leaves none had fewer than N such calls.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <hwloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name): these are libc's.
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

typedef struct {
    const char *word;
    int error;
    atomic_long until_fault;
} call_kind;

static call_kind allocations = {.word = "allocation", .error = ENOMEM}, writes = {.word = "write", .error = ENOSPC};
static call_kind protections = {.word = "code", .error = EACCES};

static _Thread_local bool is_spared __attribute__((tls_model("initial-exec")));
static const char *mark;

__attribute__((constructor)) static void arm(void) {
    const char *fault = getenv("AMNO_FAULT");
    mark = getenv("AMNO_FAULT_MARK");
    if (!fault || !mark) abort();
    call_kind *kind = *fault == *writes.word ? &writes : *fault == *protections.word ? &protections : &allocations;
    kind->until_fault = strtol(fault + strlen(kind->word), NULL, 10);
}

static bool fails(call_kind *kind) {
    if (is_spared || atomic_fetch_sub(&kind->until_fault, 1) != 1) return false;
    close(creat(mark, 0666));
    errno = kind->error;
    return true;
}

void *malloc(size_t size) {
    return fails(&allocations) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return fails(&allocations) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    return fails(&allocations) ? NULL : __libc_realloc(block, size);
}

// hwloc crashes if one of its own allocations fails inside these calls, and no caller could prevent it.
#define SPARED(name, parameters, arguments) \
    int name parameters { \
        is_spared = true; \
        const int status = REAL(name) arguments; \
        is_spared = false; \
        return status; \
    }
SPARED(hwloc_topology_init, (hwloc_topology_t * topology), (topology))
SPARED(hwloc_topology_load, (hwloc_topology_t topology), (topology))
SPARED(hwloc_get_cpubind, (hwloc_topology_t topology, hwloc_cpuset_t set, int flags), (topology, set, flags))
SPARED(hwloc_set_cpubind, (hwloc_topology_t topology, hwloc_const_cpuset_t set, int flags), (topology, set, flags))

// The descriptor stays full from then on. A stream writes from inside libc, where nothing else could reach it.
static bool fills_up(int descriptor) {
    if (descriptor == STDERR_FILENO || !fails(&writes)) return false;
    const int full = open("/dev/full", O_WRONLY);
    dup2(full, descriptor);
    close(full);
    return true;
}

// Half of the bytes get through, as when a disk fills.
ssize_t write(int descriptor, const void *data, size_t length) {
    const int before = dup(descriptor);
    const ssize_t written = fills_up(descriptor) && length > 1 ? REAL(write)(before, data, length / 2)
                                                               : REAL(write)(descriptor, data, length);
    close(before);
    return written;
}

size_t fwrite(const void *data, size_t size, size_t count, FILE *file) {
    fills_up(fileno(file));
    return REAL(fwrite)(data, size, count, file);
}

int mprotect(void *pages, size_t length, int protection) {
    return protection & PROT_EXEC && fails(&protections) ? -1 : REAL(mprotect)(pages, length, protection);
}

int fsync(int descriptor) {
    return fails(&writes) ? -1 : REAL(fsync)(descriptor);
}

int ftruncate(int descriptor, off_t length) {
    return fails(&writes) ? -1 : REAL(ftruncate)(descriptor, length);
}

int rename(const char *from, const char *to) {
    return fails(&writes) ? -1 : REAL(rename)(from, to);
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
