#include "amno/memo/memo.h"

#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_CHUNK_CELLS = 1 << 9, CHARGED_AT_ONCE = 1 << 12, LEAST_HUGE_BYTES = 1 << 22 };

void amno_keep_for_good(amno_memo *memo, amno_rows *rows) {
    amno_acquire(&memo->lock);
    AMNO_PUSH_LOCKED(memo->kept_rows, rows);
    amno_release(&memo->lock);
}

amno_value *amno_lasting_cells(amno_machine *machine, size_t count) {
    amno_memo *memo = machine->program->memo;
    const uint32_t chunks = atomic_load_explicit(&memo->chunk_count, memory_order_relaxed);
    if (chunks == 0 || (size_t)(memo->chunks[chunks - 1].end - memo->free_cell) < count) {
        const size_t cells = ((size_t)FIRST_CHUNK_CELLS << chunks) + count;
        memo->free_cell = netfmt_reallocate_unwatched(NULL, cells, sizeof(amno_value));
        memo->chunks[chunks] = (amno_chunk){memo->free_cell, memo->free_cell + cells};
        atomic_store_explicit(&memo->chunk_count, chunks + 1, memory_order_release);
    }
    amno_value *cells = memo->free_cell;
    memo->free_cell += count;
    // Pages count once they are touched.
    const uintptr_t pages = (uintptr_t)memo->free_cell / CHARGED_AT_ONCE - (uintptr_t)cells / CHARGED_AT_ONCE;
    if (pages) amno_charge_shared(machine, (int64_t)(pages * CHARGED_AT_ONCE));
    return cells;
}

void amno_advise_huge_pages(void *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
    if (bytes < LEAST_HUGE_BYTES) return;
    const uintptr_t start = (uintptr_t)block & -(uintptr_t)getpagesize();
    madvise(amno_address(start, 0), (uintptr_t)block + bytes - start, MADV_HUGEPAGE);
#else
    (void)block, (void)bytes;
#endif
}
