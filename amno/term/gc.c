#include "amno/term/gc.h"

#include "amno/term/box.h"
#include "amno/term/heap.h"
#include "netfmt/watch.h"

#include <stdlib.h>

// The stack of terms still to mark may take this part of the heap's size. What does not fit is found again by a scan.
enum { STACK_PART = 128, LEAST_STACK = 1 << 12 };
// A long collection checks in for each 32 MB: as it marks a term in the first 128 bytes, and as it slides them all.
enum { CHECKED_ADDRESS_BITS = (1 << 25) - (1 << 7), WORDS_BETWEEN_CHECKS = 1 << 16 };

// Holds all marked cells that may point to unmarked ones. It is empty unless `low` is less than `high`.
typedef struct {
    size_t low, high;
} unfinished;

// The cells under collection, as numbers, so that they still mean something after the block has moved.
typedef struct {
    uintptr_t base, from, bytes;
    uint64_t *marks;
    amno_values *stack;
    unfinished *overflow;
    const uintptr_t *destinations; // of the first live cell under each word of marks
} region;

static region region_of(amno_machine *machine) {
    return (region){.base = (uintptr_t)machine->heap.base,
                    .from = (uintptr_t)machine->old_top,
                    .bytes = (uintptr_t)machine->top - (uintptr_t)machine->old_top,
                    .marks = machine->heap.marks,
                    .stack = &machine->scratch.scan_stack};
}

uint64_t *amno_new_marks(size_t cells) {
    return netfmt_allocate(cells / 64 + 2, sizeof(uint64_t));
}

static inline bool points_into(const region *young, amno_value value) {
    const uint32_t address_tags = 1U << AMNO_POINT | 1U << AMNO_LIST | 1U << AMNO_NODE |
                                  1U << (AMNO_LIST | AMNO_KNOWN) | 1U << (AMNO_NODE | AMNO_KNOWN);
    return value - young->from < young->bytes && (address_tags >> (value & AMNO_TAG_MASK) & 1);
}

static inline size_t number_of(const region *young, uintptr_t address) {
    return (address - young->base) / sizeof(amno_value);
}

// Without an instruction for it, the compiler's own would be a call.
static inline size_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F)) * UINT64_C(0x0101010101010101) >> 56;
}

static inline size_t size_of(amno_value value, const amno_value *cells) {
    if (amno_is_list(value)) return 2;
    if (amno_is_point(value)) return *cells == AMNO_WAITED ? 2 : 1;
    return amno_is_small(*cells) ? AMNO_FRAME_SLOTS + (size_t)amno_frame_code(value)->count
                                 : 1 + (size_t)amno_header_size(*cells);
}

static inline void mark_if_box(amno_value value) {
    if (amno_is_box(value) && amno_box_of(value)->owned) amno_box_of(value)->marked = true;
}

// The value is in the cell at `cells` or in a later one of its term, all of which are marked.
__attribute__((noinline)) static void push_on_full_stack(const region *young, amno_value value,
                                                         const amno_value *cells) {
    if (young->stack->count < LEAST_STACK + young->bytes / sizeof value / STACK_PART) {
        NETFMT_PUSH(*young->stack, value);
        return;
    }
    while (*cells != value) cells++;
    const size_t cell = number_of(young, (uintptr_t)cells);
    if (cell < young->overflow->low) young->overflow->low = cell;
    if (cell >= young->overflow->high) young->overflow->high = cell + 1;
}

static void mark_from(const region *shared, amno_value value) {
    const region young = *shared;
    mark_if_box(value);
    if (!points_into(&young, value)) return;
    for (;;) {
        if (AMNO_UNLIKELY(!(value & CHECKED_ADDRESS_BITS))) netfmt_check_in(0);
        const amno_value *cells = amno_cells(value);
        const size_t first = number_of(&young, value);
        amno_value next = 0;
        // No point names a header, so a marked header means a marked node.
        const size_t size = amno_is_node(value) && amno_is_marked(young.marks, first) ? 0 : size_of(value, cells);
        for (size_t i = size; i-- > 0;) {
            if (amno_is_marked(young.marks, first + i)) continue;
            amno_mark(young.marks, first + i);
            if (points_into(&young, cells[i])) {
                if (next && AMNO_UNLIKELY(young.stack->count == young.stack->capacity))
                    push_on_full_stack(shared, next, cells + i);
                else if (next)
                    young.stack->items[young.stack->count++] = next;
                next = cells[i];
                __builtin_prefetch(amno_cells(next));
            } else {
                mark_if_box(cells[i]);
            }
        }
        if (!next && young.stack->count == 0) return;
        value = next ? next : young.stack->items[--young.stack->count];
    }
}

// The trail above the last collection falls into stretches, each undone by backtracking to one choice.
static size_t stretch_end(const amno_machine *machine, const amno_choice *choice) {
    return choice == machine->choice ? machine->trail.count : choice[1].trail;
}

static void mark_trail(amno_machine *machine, const region *young) {
    size_t at = machine->heap.old_trail;
    for (const amno_choice *choice = machine->old_choice; choice <= machine->choice; choice++) {
        for (; at < stretch_end(machine, choice); at++) {
            const amno_undo undo = machine->trail.items[at];
            if (undo.cell < machine->old_top) mark_from(young, *undo.cell);
            // Unbinding a point that nothing reaches would change nothing, so that alone keeps no cell alive.
            if (undo.cell >= choice->top || undo.old == amno_tagged(undo.cell, AMNO_POINT)) continue;
            mark_from(young, undo.old);
            mark_from(young, amno_tagged(undo.cell, AMNO_POINT));
            if (undo.old == AMNO_WAITED) mark_from(young, amno_tagged(undo.cell + 1, AMNO_POINT));
        }
    }
}

// Downwards, as most cells point. A scan follows only a full stack of new marks, so there are few.
static void mark_overflow(const amno_machine *machine, const region *young) {
    unfinished *overflow = young->overflow;
    while (overflow->low < overflow->high) {
        const size_t cell = --overflow->high;
        if (amno_is_marked(young->marks, cell)) mark_from(young, machine->heap.base[cell]);
    }
}

size_t amno_mark_live(amno_machine *machine) {
    region young = region_of(machine);
    young.overflow = &(unfinished){SIZE_MAX, 0};
    mark_from(&young, machine->frame);
    for (uint32_t root = 0; root < AMNO_ROOT_COUNT; root++) mark_from(&young, machine->roots[root]);
    for (size_t i = 0; i < machine->woken.count; i++) mark_from(&young, machine->woken.items[i]);
    for (const amno_choice *choice = machine->old_choice + 1; choice <= machine->choice; choice++)
        mark_from(&young, choice->frame);
    mark_trail(machine, &young);
    mark_overflow(machine, &young);
    size_t live = 0;
    for (size_t word = number_of(&young, young.from) / 64; word <= number_of(&young, young.from + young.bytes) / 64;
         word++)
        live += count_bits(young.marks[word]);
    return live;
}

static inline uintptr_t new_address(const region *young, uintptr_t address) {
    const size_t cell = number_of(young, address);
    const uint64_t marks = young->marks[cell / 64];
    const size_t before = marks == UINT64_MAX ? cell % 64 : count_bits(marks & ((UINT64_C(1) << cell % 64) - 1));
    return young->destinations[cell / 64 - number_of(young, young->from) / 64] + before * sizeof(amno_value) +
           (address & AMNO_TAG_MASK);
}

static inline amno_value moved(const region *young, amno_value value) {
    return points_into(young, value) ? new_address(young, value) : value;
}

static amno_value *moved_cell(const region *young, const amno_value *cell) {
    const uintptr_t address = (uintptr_t)cell;
    return amno_address(address < young->from ? address : new_address(young, address), 0);
}

// An old cell may be on the trail twice, so all are read before any is written.
static void update_old_cells(amno_machine *machine, const region *young) {
    const amno_undo *trail = machine->trail.items;
    for (size_t at = machine->heap.old_trail; at < machine->trail.count; at++)
        if ((uintptr_t)trail[at].cell < young->from) NETFMT_PUSH(*young->stack, moved(young, *trail[at].cell));
    for (size_t at = machine->trail.count; at-- > machine->heap.old_trail;)
        if ((uintptr_t)trail[at].cell < young->from) *trail[at].cell = young->stack->items[--young->stack->count];
}

static void update_choices_and_trail(amno_machine *machine, const region *young) {
    size_t at = machine->heap.old_trail, kept = at;
    for (amno_choice *choice = machine->old_choice; choice <= machine->choice; choice++) {
        if (choice > machine->old_choice) {
            choice->trail = kept;
            choice->frame = moved(young, choice->frame);
        }
        for (; at < stretch_end(machine, choice); at++) {
            const amno_undo undo = machine->trail.items[at];
            const uintptr_t address = (uintptr_t)undo.cell;
            if (address >= (uintptr_t)choice->top) continue;
            if (address >= young->from && !amno_is_marked(young->marks, number_of(young, address))) continue;
            machine->trail.items[kept++] = (amno_undo){moved_cell(young, undo.cell), moved(young, undo.old)};
        }
        choice->top = moved_cell(young, choice->top);
    }
    machine->trail.count = kept;
}

void amno_prune_trail(amno_machine *machine) {
    // An empty region moves nothing, and takes every cell for old.
    const region nothing = {.from = UINTPTR_MAX, .marks = machine->heap.marks, .destinations = &(uintptr_t){0}};
    update_choices_and_trail(machine, &nothing);
}

static void sweep_boxes(amno_machine *machine) {
    amno_heap *heap = &machine->heap;
    size_t kept = heap->old_boxes;
    heap->young_box_bytes = 0;
    for (size_t i = heap->old_boxes; i < heap->boxes.count; i++) {
        amno_box *box = heap->boxes.items[i];
        if (box->marked) {
            heap->boxes.items[kept++] = box;
            heap->young_box_bytes += amno_box_bytes(box->length);
        } else {
            amno_free_box(machine, box);
        }
    }
    heap->boxes.count = kept;
}

__attribute__((noinline)) static amno_value *slide(const region *shared, const amno_value *base, amno_value *to,
                                                   size_t first_word, size_t last_word) {
    const region young = *shared;
    for (size_t word = first_word; word <= last_word; word++) {
        const amno_value *cells = base + 64 * word;
        for (uint64_t marks = young.marks[word]; marks; marks &= marks - 1)
            *to++ = moved(&young, cells[__builtin_ctzll(marks)]);
    }
    return to;
}

// A name does not keep its point alive.
static void move_names(amno_machine *machine, const region *young) {
    amno_point_name *names = machine->trace.points.items;
    size_t kept = 0;
    for (size_t i = 0; i < machine->trace.points.count; i++) {
        amno_point_name name = names[i];
        const uintptr_t address = young->base + name.cell * sizeof(amno_value);
        if (address >= young->from && !amno_is_marked(young->marks, name.cell)) continue;
        if (address >= young->from)
            name.cell = (new_address(young, address) - (uintptr_t)machine->heap.base) / sizeof(amno_value);
        names[kept++] = name;
    }
    machine->trace.points.count = kept;
}

void amno_compact(amno_machine *machine, size_t capacity) {
    amno_heap *heap = &machine->heap;
    region young = region_of(machine);
    const size_t used = amno_cell_number(machine, machine->top), old_capacity = (size_t)(heap->end - heap->base);
    const size_t first_word = number_of(&young, young.from) / 64, last_word = used / 64;
    // The block keeps its dead cells until they are slid over, so it shrinks no further than they reach.
    if (capacity < used) capacity = used;
    const bool resized = capacity > old_capacity || capacity < old_capacity / 2;
    if (resized) {
        heap->base = netfmt_reallocate_unwatched(heap->base, capacity, sizeof(amno_value));
        heap->end = heap->base + capacity;
    }

    uintptr_t *destinations = netfmt_reallocate(NULL, last_word - first_word + 1, sizeof *destinations);
    uintptr_t destination = (uintptr_t)heap->base + (young.from - young.base);
    for (size_t word = first_word; word <= last_word; word++) {
        destinations[word - first_word] = destination;
        destination += count_bits(young.marks[word]) * sizeof(amno_value);
    }
    young.destinations = destinations;

    machine->frame = moved(&young, machine->frame);
    for (uint32_t root = 0; root < AMNO_ROOT_COUNT; root++) machine->roots[root] = moved(&young, machine->roots[root]);
    for (size_t i = 0; i < machine->woken.count; i++) machine->woken.items[i] = moved(&young, machine->woken.items[i]);
    move_names(machine, &young);
    update_old_cells(machine, &young);
    update_choices_and_trail(machine, &young);
    machine->top = heap->base + number_of(&young, young.from);
    for (size_t word = first_word; word <= last_word; word += WORDS_BETWEEN_CHECKS) {
        if (word > first_word) netfmt_check_in(0);
        const size_t last = last_word - word < WORDS_BETWEEN_CHECKS ? last_word : word + WORDS_BETWEEN_CHECKS - 1;
        machine->top = slide(&young, heap->base, machine->top, word, last);
    }
    sweep_boxes(machine);

    free(destinations);
    if (resized) {
        free(heap->marks);
        heap->marks = amno_new_marks(capacity);
    } else {
        memset(heap->marks + first_word, 0, (last_word - first_word + 1) * sizeof *heap->marks);
    }
}
