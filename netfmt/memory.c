#include "netfmt/memory.h"

#include "netfmt/watch.h"

#include <gmp.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STATUS_INCOMPLETE = 3, FIRST_CHUNK = 1 << 10, LARGEST_CHUNK = 1 << 20 };
// A large vector grows by a small part, since its spare room counts against limits. The system moves it without a copy.
enum { WATCHED_BYTES = 1 << 18, LARGE_VECTOR_BYTES = 1 << 22, LARGE_VECTOR_GROWTH = 8 };

struct netfmt_arena_chunk {
    struct netfmt_arena_chunk *next;
    uint64_t words[];
};

static _Thread_local jmp_buf *rescue;

bool netfmt_try(void (*task)(void *context), void *context) {
    jmp_buf here;
    jmp_buf *const outer = rescue;
    if (setjmp(here)) {
        rescue = outer;
        return false;
    }
    rescue = &here;
    task(context);
    rescue = outer;
    return true;
}

void netfmt_out_of_memory(void) {
    if (rescue) longjmp(*rescue, 1);
    (void)fputs(NETFMT_NO_MEMORY_MESSAGE, stderr);
    _Exit(STATUS_INCOMPLETE);
}

// At least one byte, so that a null pointer always means a refusal.
static size_t bytes_of(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) netfmt_out_of_memory();
    return bytes ? bytes : 1;
}

// Most of a large block's cost is the faults that first touch it, and then the misses of its pages' addresses. A huge
// page is resident whole, which for a smaller block would waste too much.
static void *prefer_huge_pages(void *block, size_t bytes) {
    enum { LEAST_BYTES = 1 << 23 };
    if (bytes < LEAST_BYTES) return block;
    // All of malloc's mapping is advised, since one in two parts could not be moved without a copy.
    const size_t before = (uintptr_t)block % (uintptr_t)getpagesize();
    madvise((char *)block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
    return block;
}

void *netfmt_allocate(size_t count, size_t size) {
    const size_t bytes = bytes_of(count, size);
    if (bytes >= WATCHED_BYTES) netfmt_check_in(bytes);
    void *block = calloc(1, bytes);
    if (!block) netfmt_out_of_memory();
    return prefer_huge_pages(block, bytes);
}

void *netfmt_reallocate_unwatched(void *block, size_t count, size_t size) {
    void *moved = realloc(block, bytes_of(count, size));
    if (!moved) netfmt_out_of_memory();
    return prefer_huge_pages(moved, count * size);
}

void *netfmt_reallocate(void *block, size_t count, size_t size) {
    const size_t bytes = bytes_of(count, size);
    if (bytes >= WATCHED_BYTES && bytes > malloc_usable_size(block)) netfmt_check_in(bytes - malloc_usable_size(block));
    return netfmt_reallocate_unwatched(block, bytes, 1);
}

// GMP allows no jump out of these.
static void *allocate_limbs(size_t size) {
    return netfmt_reallocate_unwatched(NULL, size, 1);
}

static void *reallocate_limbs(void *block, size_t old_size, size_t size) {
    (void)old_size;
    return netfmt_reallocate_unwatched(block, size, 1);
}

void netfmt_allocate_for_gmp(void) {
    mp_set_memory_functions(allocate_limbs, reallocate_limbs, NULL);
}

void *netfmt_duplicate(const void *block, size_t count, size_t size) {
    void *copy = netfmt_reallocate(NULL, count, size);
    return count ? memcpy(copy, block, count * size) : copy;
}

void *netfmt_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    const bool is_large = *capacity * size >= LARGE_VECTOR_BYTES;
    const size_t usual = *capacity + (is_large ? *capacity / LARGE_VECTOR_GROWTH : *capacity + 8);
    const size_t grown = needed > usual ? needed : usual;
    void *moved = netfmt_reallocate(items, grown, size);
    *capacity = grown;
    return moved;
}

void *netfmt_arena_allocate(netfmt_arena *arena, size_t count, size_t size) {
    const size_t bytes = (bytes_of(count, size) + 7) & ~(size_t)7;
    if (arena->capacity - arena->used < bytes) {
        const size_t usual = arena->capacity < LARGEST_CHUNK ? 2 * arena->capacity + FIRST_CHUNK : LARGEST_CHUNK;
        const size_t capacity = bytes > usual ? bytes : usual;
        struct netfmt_arena_chunk *chunk = netfmt_allocate(1, sizeof *chunk + capacity);
        chunk->next = arena->chunks;
        *arena = (netfmt_arena){.chunks = chunk, .capacity = capacity};
    }
    void *block = arena->chunks->words + arena->used / 8;
    arena->used += bytes;
    return block;
}

void *netfmt_arena_duplicate(netfmt_arena *arena, const void *block, size_t count, size_t size) {
    void *copy = netfmt_arena_allocate(arena, count, size);
    return count ? memcpy(copy, block, count * size) : copy;
}

void netfmt_arena_free(netfmt_arena *arena) {
    while (arena->chunks) {
        struct netfmt_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
    *arena = (netfmt_arena){0};
}

void netfmt_give_back(const void *start, size_t bytes) {
    const uintptr_t page = (uintptr_t)getpagesize();
    const uintptr_t from = ((uintptr_t)start + page - 1) & -page, to = ((uintptr_t)start + bytes) & -page;
    if (from < to) madvise((void *)from, to - from, MADV_DONTNEED);
}
