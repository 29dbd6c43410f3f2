// The heap is one block: old cells, then the nursery. Backtracking frees most of what a search makes; the collector
// is for long determinate runs.
#include "amno/term/heap.h"

#include "amno/term/box.h"
#include "amno/term/gc.h"

#include <stdlib.h>

// In cells. The smallest nursery stays in a core's second-level cache.
enum {
    SMALLEST_NURSERY = 1 << 15,
    LARGEST_NURSERY = 1 << 20,
    FIRST_MAJOR_AT = 1 << 21,
    MOST_PROMOTIONS = 32,
    FIRST_BOX_BYTES_MAJOR_AT = 1 << 24,
    LARGEST_IDLE_BYTES = 1 << 22,
    LARGEST_IDLE_STACK = 1 << 15,
    BYTES_AROUND_A_BOX = 24, // its place in the list of boxes, and what malloc adds
    // Under `collect_always`, how often a collection is a major one.
    TEST_MAJOR_PERIOD = 8,
};

static size_t used(const amno_machine *machine) {
    return amno_cell_number(machine, machine->top);
}

// A cell costs its word, its mark, and its share of the collector's table and stack.
static size_t bytes_for(const amno_heap *heap, size_t cells) {
    return cells * sizeof(amno_value) + cells / 3 + heap->old_box_bytes + heap->old_boxes * BYTES_AROUND_A_BOX;
}

static bool fits_budget(const amno_machine *machine, size_t cells) {
    const size_t bytes = bytes_for(&machine->heap, cells);
    return !machine->budget || bytes <= machine->heap.charged ||
           amno_can_afford(machine, bytes - machine->heap.charged);
}

// Pages count once they are touched, so the charge follows the nursery and not the block.
static void open_nursery(amno_machine *machine, size_t cells) {
    amno_heap *heap = &machine->heap;
    heap->nursery_end = machine->top + heap->nursery + cells;
    if (machine->limit) machine->limit = (uintptr_t)heap->nursery_end;
    const size_t bytes = bytes_for(heap, used(machine) + heap->nursery + cells);
    if (bytes > heap->charged) {
        amno_charge(machine, (int64_t)(bytes - heap->charged));
        heap->charged = bytes;
    }
}

static void make_all_old(amno_machine *machine) {
    amno_heap *heap = &machine->heap;
    machine->guard = machine->old_top = machine->top;
    machine->old_choice = machine->choice;
    heap->old_trail = machine->trail.count;
    heap->old_boxes = heap->boxes.count;
    heap->old_box_bytes += heap->young_box_bytes;
    heap->young_box_bytes = 0;
}

static void free_boxes(amno_machine *machine) {
    amno_heap *heap = &machine->heap;
    for (size_t i = 0; i < heap->boxes.count; i++) amno_free_box(machine, heap->boxes.items[i]);
    heap->boxes.count = heap->young_box_bytes = heap->old_box_bytes = 0;
}

void amno_free_heap(amno_machine *machine) {
    free_boxes(machine);
    amno_free_spare_boxes(machine);
    free(machine->heap.boxes.items);
    free(machine->heap.base);
    free(machine->heap.marks);
}

void amno_reset_heap(amno_machine *machine, size_t cells) {
    amno_heap *heap = &machine->heap;
    free_boxes(machine);
    heap->nursery = SMALLEST_NURSERY;
    heap->box_bytes_major_at = FIRST_BOX_BYTES_MAJOR_AT;
    heap->promotions_due = heap->promotions_granted = 0;
    // A first block is small, as most runs never fill it.
    const size_t needed = 2 * (size_t)SMALLEST_NURSERY + cells;
    // The caller's bound is generous: a bundle fills about this part of it.
    if (cells > SMALLEST_NURSERY) netfmt_check_in(cells / 4 * sizeof(amno_value));
    if (heap->major_at < needed) {
        free(heap->base);
        free(heap->marks);
        heap->major_at = needed;
        heap->base = netfmt_reallocate_unwatched(NULL, needed + AMNO_SLACK, sizeof(amno_value));
        heap->end = heap->base + needed + AMNO_SLACK;
        heap->marks = amno_new_marks(needed + AMNO_SLACK);
    }
    machine->top = heap->base;
    machine->choice = machine->choices;
    *machine->choice = (amno_choice){.top = heap->base};
    machine->trail.count = machine->woken.count = machine->trace.points.count = 0;
    machine->frame = machine->descent.sample = 0;
    for (uint32_t root = 0; root < AMNO_ROOT_COUNT; root++) machine->roots[root] = AMNO_NIL;
    make_all_old(machine);
    open_nursery(machine, 0);
}

void amno_shrink_heap(amno_machine *machine) {
    amno_heap *heap = &machine->heap;
    if (heap->charged > LARGEST_IDLE_BYTES) {
        amno_charge(machine, -(int64_t)heap->charged);
        heap->charged = heap->major_at = 0;
    }
    amno_reset_heap(machine, 0);
}

void amno_retreat_heap(amno_machine *machine) {
    amno_heap *heap = &machine->heap;
    machine->old_choice = machine->choice;
    machine->old_top = machine->top;
    if (amno_cells(machine->descent.sample) >= machine->top) machine->descent.sample = 0;
    heap->old_trail = machine->trail.count;
    if (heap->nursery_end > machine->top + heap->nursery) heap->nursery_end = machine->top + heap->nursery;
    if (machine->limit) machine->limit = (uintptr_t)heap->nursery_end;
}

// Where most cells survive, collecting the nursery is wasted, so the next few are promoted unseen. Where some do, a
// larger nursery gives them time to die.
static void adapt(amno_heap *heap, size_t examined, size_t survivors) {
    if (examined < heap->nursery / 2) return;
    if (survivors > examined / 2) {
        heap->promotions_granted = 2 * heap->promotions_granted + 1;
        if (heap->promotions_granted > MOST_PROMOTIONS) heap->promotions_granted = MOST_PROMOTIONS;
        heap->promotions_due = heap->promotions_granted;
    } else {
        heap->promotions_granted = 0;
    }
    if (survivors > examined / 16 && heap->nursery < LARGEST_NURSERY) heap->nursery *= 2;
    if (survivors < examined / 128 && heap->nursery > SMALLEST_NURSERY) heap->nursery /= 2;
}

static void collect_nursery(amno_machine *machine) {
    amno_heap *heap = &machine->heap;
    if (heap->promotions_due && heap->young_box_bytes <= AMNO_BOX_BYTES_BETWEEN_COLLECTIONS) {
        heap->promotions_due--;
        amno_prune_trail(machine);
    } else {
        const size_t examined = (size_t)(machine->top - machine->old_top);
        const size_t survivors = amno_mark_live(machine);
        amno_compact(machine, (size_t)(heap->end - heap->base));
        adapt(heap, examined, survivors);
    }
    make_all_old(machine);
}

void amno_promote_nursery(amno_machine *machine) {
    amno_prune_trail(machine);
    make_all_old(machine);
}

void amno_free_if_large(amno_values *stack) {
    if (stack->capacity <= LARGEST_IDLE_STACK) return;
    free(stack->items);
    *stack = (amno_values){0};
}

static void free_large_stacks(amno_machine *machine) {
    amno_values *const stacks[] = {&machine->scratch.scan_stack, &machine->scratch.unify_stack,
                                   &machine->scratch.visited, &machine->scratch.coder_stack};
    for (size_t i = 0; i < sizeof stacks / sizeof *stacks; i++) amno_free_if_large(stacks[i]);
}

// The block may stay larger than the heap needs, but the pages that are no longer charged must go.
static void give_back_beyond(amno_machine *machine, size_t cells) {
    amno_heap *heap = &machine->heap;
    if (heap->charged <= bytes_for(heap, cells)) return;
    amno_charge(machine, -(int64_t)(heap->charged - bytes_for(heap, cells)));
    heap->charged = bytes_for(heap, cells);
    if (heap->base + cells < heap->end)
        netfmt_give_back(heap->base + cells, (size_t)(heap->end - heap->base - (ptrdiff_t)cells) * sizeof(amno_value));
}

static void collect_everything(amno_machine *machine, size_t cells) {
    amno_heap *heap = &machine->heap;
    free_large_stacks(machine);
    const size_t examined = used(machine);
    machine->old_top = heap->base;
    if (machine->descent.sample) machine->descent.sample = machine->descent.next_sample_at = 0;
    machine->old_choice = machine->choices;
    heap->old_trail = heap->old_boxes = heap->old_box_bytes = 0;
    for (size_t i = 0; i < heap->boxes.count; i++) heap->boxes.items[i]->marked = false;
    const size_t live = amno_mark_live(machine);
    amno_note_steps(machine, live);

    // A heap that is all live is still growing, and will gain little from the next collection either.
    const size_t roots = 3 * amno_choice_count(machine) + 2 * machine->trail.count;
    size_t room = (live > examined - examined / 8 ? 4 * live : 2 * live) + roots;
    if (room < FIRST_MAJOR_AT) room = FIRST_MAJOR_AT;
    const size_t least = live / 8 + SMALLEST_NURSERY;
    while (room > least && !fits_budget(machine, live + room + cells)) room = room / 2 > least ? room / 2 : least;
    while (heap->nursery > room) heap->nursery /= 2;
    // With less room than this, the run would do little but collect.
    if (!fits_budget(machine, live + room + cells)) machine->out_of_memory = true;
    heap->major_at = live + room + cells;
    amno_compact(machine, heap->major_at + AMNO_SLACK);
    make_all_old(machine);
    heap->box_bytes_major_at = 2 * heap->old_box_bytes + live * sizeof(amno_value) + FIRST_BOX_BYTES_MAJOR_AT;
    give_back_beyond(machine, heap->major_at);
}

bool amno_make_affordable(amno_machine *machine, size_t bytes) {
    amno_heap *heap = &machine->heap;
    if (amno_can_afford(machine, bytes)) return true;
    machine->statistics.collections++;
    collect_nursery(machine);
    collect_everything(machine, 0);
    heap->nursery = SMALLEST_NURSERY;
    give_back_beyond(machine, used(machine) + heap->nursery);
    open_nursery(machine, 0);
    return amno_can_afford(machine, bytes);
}

void amno_make_room(amno_machine *machine, size_t cells) {
    amno_heap *heap = &machine->heap;
    machine->statistics.collections++;
    collect_nursery(machine);
    const size_t needed = used(machine) + heap->nursery + cells;
    // A test's major collections thin out as the heap grows, so that deep programs still end.
    const bool tested = machine->program->options.collect_always &&
                        machine->statistics.collections % (TEST_MAJOR_PERIOD + used(machine) / 64) == 0;
    if (tested || needed > heap->major_at || heap->old_box_bytes > heap->box_bytes_major_at ||
        !fits_budget(machine, needed))
        collect_everything(machine, cells);
    open_nursery(machine, cells);
    // The caller goes on to fill the room, whether or not the budget could pay for it.
    if (machine->out_of_memory) netfmt_check_in(cells * sizeof(amno_value));
}
