#include "amno/memo/consumer.h"

#include "amno/memo/best.h"
#include "amno/memo/intern.h"
#include "amno/memo/scan.h"
#include "amno/operations/normalize.h"
#include "amno/term/heap.h"

// In an image, an address within it is an offset with this bit.
#define INSIDE (UINT64_C(1) << 63)

enum { HEAD_CELLS = sizeof(amno_consumer) / sizeof(amno_value) };

// Cheney's method: `owed` has the cells of the image that still hold a value of the heap.
typedef struct {
    amno_machine *machine;
    amno_values *images, *owed;
    amno_hash_map *copies;
    size_t start;
    bool interns; // until a term turns out to have a hole under its promise
} freezer;

static amno_value *cell_at(const freezer *freeze, size_t cell) {
    return freeze->images->items + freeze->start + cell;
}

static size_t take_cells(const freezer *freeze, size_t count) {
    NETFMT_RESERVE(*freeze->images, count);
    freeze->images->count += count;
    return freeze->images->count - count - freeze->start;
}

static amno_value inside(size_t cell, amno_value tag) {
    return INSIDE | cell * sizeof(amno_value) | tag;
}

static void put(const freezer *freeze, size_t cell, amno_value value) {
    *cell_at(freeze, cell) = value;
    if (!amno_is_immediate(value)) NETFMT_PUSH(*freeze->owed, cell);
}

static amno_value copy_compound(const freezer *freeze, amno_value value) {
    const size_t size = amno_child_count(value) + amno_is_node(value), first = take_cells(freeze, size);
    for (size_t i = 0; i < size; i++) put(freeze, first + i, amno_cells(value)[i]);
    return inside(first, value & AMNO_TAG_MASK);
}

static amno_value copy_value(freezer *freeze, amno_value value) {
    value = amno_resolve(value);
    if (!amno_is_point(value) && !amno_is_compound(value)) return amno_intern(freeze->machine, value);
    const amno_heap *heap = &freeze->machine->heap;
    if ((uintptr_t)amno_cells(value) - (uintptr_t)heap->base >= (uintptr_t)heap->end - (uintptr_t)heap->base)
        return value;
    amno_value copy = amno_hash_get(freeze->copies, value);
    if (copy) return copy;
    if (amno_is_point(value)) {
        const size_t cell = take_cells(freeze, 1);
        copy = *cell_at(freeze, cell) = inside(cell, AMNO_POINT);
    } else {
        const bool seems_known = freeze->interns && amno_is_surely_known(value);
        copy = seems_known ? amno_intern(freeze->machine, value) : AMNO_ABSENT;
        freeze->interns &= !seems_known || copy != AMNO_ABSENT;
        if (copy == AMNO_ABSENT) copy = copy_compound(freeze, value);
    }
    return *amno_hash_slot(freeze->copies, value) = copy;
}

// Code may take a slot for a hole, and read its cell, so a point stays one although it is bound.
static void put_slot(const freezer *freeze, size_t cell, amno_value value) {
    if (amno_is_point(value) && !amno_is_point(amno_resolve(value))) {
        const size_t bound = take_cells(freeze, 1);
        *cell_at(freeze, cell) = inside(bound, AMNO_POINT);
        cell = bound;
    }
    put(freeze, cell, value);
}

static void put_frames(const freezer *freeze, amno_value frame) {
    for (size_t link = AMNO_IMAGE_FRAME; frame; frame = amno_frame_parent(frame)) {
        const uint32_t count = amno_frame_code(frame)->count;
        const size_t first = take_cells(freeze, AMNO_FRAME_SLOTS + (size_t)count);
        *cell_at(freeze, link) = inside(first, AMNO_NODE);
        *cell_at(freeze, first) = *amno_frame_cells(frame);
        *cell_at(freeze, link = first + AMNO_FRAME_PARENT) = 0;
        for (uint32_t i = 0; i < count; i++) put_slot(freeze, first + AMNO_FRAME_SLOTS + i, amno_frame_slots(frame)[i]);
    }
}

static void put_waiting_goals(const freezer *freeze, amno_value goals, const amno_value *newer_than) {
    size_t link = AMNO_IMAGE_GOALS;
    for (amno_root root = AMNO_ROOT_BLOCKED; newer_than && root <= AMNO_ROOT_EDGES; root++) {
        const amno_value ring = freeze->machine->roots[root];
        amno_value waiter = ring;
        while (amno_next_waiter(waiter) != ring && amno_cells(amno_next_waiter(waiter)) >= newer_than)
            waiter = amno_next_waiter(waiter);
        for (; waiter != ring; waiter = amno_children(waiter)[AMNO_WAITER_PREVIOUS]) {
            const size_t pair = take_cells(freeze, 2);
            *cell_at(freeze, link) = inside(pair, AMNO_LIST);
            put(freeze, pair, amno_waiter_goal(waiter));
            link = pair + 1;
        }
    }
    put(freeze, link, goals);
}

static size_t freeze_net(amno_machine *machine, amno_value frame, amno_value targets, amno_value goals,
                         const amno_value *newer_than) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const size_t name = evaluation->images.count;
    freezer freeze = {machine, &evaluation->images, &machine->scratch.equations, &evaluation->copies, name + HEAD_CELLS,
                      true};
    freeze.owed->count = 0;
    take_cells(&freeze, HEAD_CELLS + AMNO_IMAGE_ROOTS);
    put_frames(&freeze, frame);
    const amno_value copied_targets = targets == AMNO_NIL ? AMNO_NIL : copy_compound(&freeze, targets);
    *cell_at(&freeze, AMNO_IMAGE_TARGETS) = copied_targets;
    put_waiting_goals(&freeze, goals, newer_than);
    while (freeze.owed->count) {
        const size_t cell = freeze.owed->items[--freeze.owed->count];
        const amno_value copy = copy_value(&freeze, *cell_at(&freeze, cell));
        *cell_at(&freeze, cell) = copy;
    }
    amno_hash_clear(freeze.copies);
    const size_t size = evaluation->images.count - freeze.start;
    if (size > UINT32_MAX) netfmt_out_of_memory();
    *amno_consumer_at(evaluation, name) = (amno_consumer){.size = (uint32_t)size};
    amno_note_steps(machine, size);
    amno_charge_evaluation(machine);
    return name;
}

const amno_value *amno_thaw(const amno_consumer *consumer, amno_value **top) {
    amno_value *cells = *top;
    const amno_value shift = (uintptr_t)cells - INSIDE;
    const uint32_t size = consumer->size;
    for (uint32_t i = 0; i < size; i++) {
        const amno_value cell = consumer->cells[i];
        cells[i] = cell + (cell & 3 && cell & INSIDE ? shift : 0);
    }
    *top += size;
    return cells;
}

static amno_consumer_index *index_for(amno_machine *machine, amno_open_call *open, const amno_numbers *columns) {
    const size_t bytes = columns->count * sizeof(uint32_t);
    amno_consumer_index *index = open->indexes;
    while (index && (index->keys.key_width != columns->count || memcmp(index->columns, columns->items, bytes) != 0))
        index = index->other;
    if (index) return index;
    index = netfmt_allocate(1, sizeof *index + bytes);
    memcpy(index->columns, columns->items, bytes);
    amno_reset_rows(machine, &index->keys, (uint32_t)columns->count + 1, (uint32_t)columns->count);
    index->other = open->indexes;
    return open->indexes = index;
}

size_t amno_add_consumer(amno_machine *machine, uint32_t place, amno_value frame, amno_value targets, amno_value goals,
                         const amno_value *newer_than) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_open_call *open = &evaluation->calls.items[place];
    const size_t name = freeze_net(machine, frame, targets, goals, newer_than);
    amno_consumer *consumer = amno_consumer_at(evaluation, name);
    consumer->call = place;
    consumer->older = open->newest;
    open->newest = name;
    // Until now its answers had nowhere to go.
    if (!consumer->older && amno_is_best(open->table)) amno_nominate_all(machine, place);
    if (!consumer->older && !amno_is_best(open->table)) amno_queue_call(evaluation, place);

    const amno_numbers *columns = &evaluation->columns;
    amno_find_sought_columns(targets, open->table->groups, &evaluation->columns);
    if (columns->count == 0) {
        consumer->next = open->newest_unindexed;
        return open->newest_unindexed = name;
    }
    amno_consumer_index *index = index_for(machine, open, columns);
    amno_value *key = amno_next_row(machine, &index->keys);
    for (size_t i = 0; i < columns->count; i++) key[i] = amno_children(targets)[columns->items[i]];
    key[columns->count] = 0;
    amno_value *newest = amno_row_at(&index->keys, amno_add_row(machine, &index->keys)) + columns->count;
    consumer->index = index;
    consumer->next = *newest;
    return *newest = name;
}

// The consumer `name` or the first after it, going on through the indexes from `index`, and last those with none.
// One that came while the answer was going out has seen it already.
static inline size_t first_due(amno_evaluation *evaluation, const amno_open_call *open, size_t name,
                               const amno_consumer_index *index, bool is_last_list) {
    for (const amno_value *row = amno_row_at(open->answers, open->row);;) {
        while (name > open->newest_due) name = amno_consumer_at(evaluation, name)->next;
        if (name || is_last_list) return name;
        is_last_list = !index;
        if (is_last_list) {
            name = open->newest_unindexed;
            continue;
        }
        const uint32_t width = index->keys.key_width;
        for (uint32_t i = 0; i < width; i++) evaluation->other_key[i] = row[index->columns[i]];
        const uint32_t found = amno_find_row(&index->keys.list, evaluation->other_key, width);
        name = found == NETFMT_NONE ? 0 : amno_row_at(&index->keys, found)[width];
        index = index->other;
    }
}

// Such an answer may fit any consumer.
static inline bool delivers_open_answer(const amno_open_call *open) {
    return amno_is_open_answer(&open->answers->list, amno_row_at(open->answers, open->row));
}

void amno_begin_delivery(amno_evaluation *evaluation, amno_open_call *open, uint32_t row) {
    open->row = row;
    open->newest_due = open->newest;
    open->cursor = delivers_open_answer(open) ? open->newest : first_due(evaluation, open, 0, open->indexes, false);
}

const amno_instruction *amno_deliver(amno_machine *machine, amno_open_call *open) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_consumer *consumer = amno_consumer_at(evaluation, open->cursor);
    const amno_consumer_index *index = consumer->index;
    open->cursor = delivers_open_answer(open)
                       ? consumer->older
                       : first_due(evaluation, open, consumer->next, index ? index->other : NULL, !index);
    if (AMNO_UNLIKELY(consumer->size > NETFMT_ARITY_LIMIT / 10)) {
        amno_reserve(machine, consumer->size);
        amno_note_steps(machine, consumer->size);
    }
    const amno_value *roots = amno_thaw(consumer, &machine->top);
    machine->frame = roots[AMNO_IMAGE_FRAME];
    return amno_give_row(machine, &open->answers->list, open->row, roots[AMNO_IMAGE_TARGETS], roots[AMNO_IMAGE_GOALS]);
}
