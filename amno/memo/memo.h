// What the machines of one program remember together: values, and the tables of complete calls.
//
// Any thread may use it. Nothing is freed or moved before the program ends, so values and answers are read without a
// lock.
#pragma once

#include "amno/core/machine.h"

typedef struct amno_evaluation amno_evaluation;
typedef struct amno_rows amno_rows;

// Each is twice as large as the one before.
enum { AMNO_MOST_CHUNKS = 48 };

typedef struct {
    amno_value *start, *end;
} amno_chunk;

typedef struct {
    uint32_t hash, serial; // the serial counts from 1; zero in an empty slot
} amno_term_slot;

enum { AMNO_RECENT_BOXES = 1 << 14 };

struct amno_memo {
    uint32_t widest; // the most points of a relation that can have a table
    _Atomic int64_t charged;
    _Atomic uint32_t chunk_count;
    amno_chunk chunks[AMNO_MOST_CHUNKS];
    _Atomic amno_value recent_boxes[AMNO_RECENT_BOXES]; // interned ones, by hash; zero in an empty place

    atomic_flag lock; // for all that follows
    amno_value *free_cell;
    amno_values terms; // by serial, less one; children come before their parents
    amno_term_slot *term_slots;
    size_t term_slot_count;
    NETFMT_VECTOR(amno_rows *) kept_rows;
    NETFMT_VECTOR(amno_evaluation *) evaluations; // by id; NULL where a machine has gone
};

static inline void amno_acquire(atomic_flag *lock) {
    while (atomic_flag_test_and_set_explicit(lock, memory_order_acquire)) {
    }
}
static inline void amno_release(atomic_flag *lock) {
    atomic_flag_clear_explicit(lock, memory_order_release);
}

// NETFMT_PUSH under a lock, where the thread must not check in with its watch.
#define AMNO_PUSH_LOCKED(vector, item) \
    do { \
        if ((vector).count == (vector).capacity) { \
            (vector).capacity += (vector).capacity / 2 + 8; \
            (vector).items = \
                netfmt_reallocate_unwatched((void *)(vector).items, (vector).capacity, sizeof *(vector).items); \
        } \
        (vector).items[(vector).count++] = (item); \
    } while (false)

// Tables outlive the machine that fills them, so it does not get these bytes back when it ends.
static inline void amno_charge_shared(amno_machine *machine, int64_t bytes) {
    amno_charge(machine, bytes);
    machine->taken -= bytes;
    atomic_fetch_add_explicit(&machine->program->memo->charged, bytes, memory_order_relaxed);
}

// The set is freed when the program ends.
void amno_keep_for_good(amno_memo *memo, amno_rows *rows);

// Cells that last as long as the program. The caller holds the lock.
amno_value *amno_lasting_cells(amno_machine *machine, size_t count);

static inline bool amno_is_lasting(const amno_memo *memo, const amno_value *cell) {
    for (uint32_t i = atomic_load_explicit(&memo->chunk_count, memory_order_acquire); i-- > 0;)
        if ((uintptr_t)cell >= (uintptr_t)memo->chunks[i].start && (uintptr_t)cell < (uintptr_t)memo->chunks[i].end)
            return true;
    return false;
}

// A large array that is read at random spends most of its time on page faults and page walks.
void amno_advise_huge_pages(void *block, size_t bytes);
