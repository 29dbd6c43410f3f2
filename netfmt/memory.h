// Allocation that does not return when the system refuses, and arrays that grow.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Zeroed.
void *netfmt_allocate(size_t count, size_t size);
void *netfmt_reallocate(void *block, size_t count, size_t size);
// The others check in with the thread's watch (netfmt/watch.h) for a large block. This is for one that is used later.
void *netfmt_reallocate_unwatched(void *block, size_t count, size_t size);
void *netfmt_duplicate(const void *block, size_t count, size_t size);

#define NETFMT_NO_MEMORY_MESSAGE "amno: error: the system has no more memory to give\n"
// Says so on standard error and ends the process with status 3.
_Noreturn void netfmt_out_of_memory(void);
// Does a task in which that call comes back here in place of ending the process. It then gives false, and what the task
// was changing must not be used again.
bool netfmt_try(void (*task)(void *context), void *context);
// Makes GMP call netfmt_out_of_memory, where it would abort. It must come before any other use of GMP.
void netfmt_allocate_for_gmp(void);

// All zeros is the empty vector; free(vector.items) ends it.
#define NETFMT_VECTOR(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }

// Returns `items`, moved to where at least `needed` of them fit.
void *netfmt_grow(void *items, size_t *capacity, size_t needed, size_t size);

// These evaluate `vector` more than once; the pushed item must not read the vector itself.
#define NETFMT_RESERVE(vector, extra) \
    ((vector).capacity - (vector).count < (extra) \
         ? (void)((vector).items = netfmt_grow((vector).items, &(vector).capacity, (vector).count + (extra), \
                                               sizeof *(vector).items)) \
         : (void)0)
#define NETFMT_PUSH(vector, ...) (NETFMT_RESERVE(vector, 1), (void)((vector).items[(vector).count++] = __VA_ARGS__))

// Returns the whole pages among these bytes to the system. The block stays allocated, and they then read as zeros.
void netfmt_give_back(const void *start, size_t bytes);

// Many small blocks that are freed together. All zeros is the empty arena.
typedef struct {
    struct netfmt_arena_chunk *chunks;
    size_t used, capacity;
} netfmt_arena;

// Zeroed, and aligned to 8 bytes.
void *netfmt_arena_allocate(netfmt_arena *arena, size_t count, size_t size);
void *netfmt_arena_duplicate(netfmt_arena *arena, const void *block, size_t count, size_t size);
void netfmt_arena_free(netfmt_arena *arena);
