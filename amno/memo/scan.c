#include "amno/memo/scan.h"

#include "amno/search/answer.h"
#include "amno/term/box.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"

void amno_save_results(amno_machine *machine, uint32_t count) {
    if (count == 0) return;
    const amno_value results = amno_new_record(&machine->top, count);
    memcpy(amno_children(results), machine->registers, count * sizeof(amno_value));
    machine->frame = amno_new_frame(&machine->top, &amno_descriptors[AMNO_FRAME_YIELD], machine->frame);
    amno_frame_slots(machine->frame)[0] = results;
}

static inline const amno_instruction *give_values(amno_machine *machine, const amno_value *values, uint32_t width,
                                                  amno_value targets, amno_value goals) {
    uint32_t results = 0;
    for (uint32_t column = 0; column < width; column++) {
        const amno_value target = amno_target_at(targets, column), value = values[column];
        if (target == AMNO_ABSENT)
            machine->registers[results++] = value;
        else if (target != value && (amno_is_immediate(target | value) || !amno_unify(machine, target, value)))
            return NULL;
    }
    machine->fuel--;
    if (AMNO_LIKELY(goals == AMNO_NIL && !machine->woken.count)) return amno_frame_code(machine->frame);
    for (uint32_t i = 0; i < results; i++) machine->registers[i] = amno_resolve(machine->registers[i]);
    amno_save_results(machine, results);
    if (goals != AMNO_NIL) machine->frame = amno_new_agenda(&machine->top, machine->frame, goals, AMNO_NOT_NORMALIZED);
    return amno_proceed_in_loop(machine);
}

static const amno_instruction *give_open_answer(amno_machine *machine, amno_value answer, uint32_t width,
                                                amno_value targets, amno_value goals) {
    const netfmt_bytes bytes = amno_text_of(amno_children(answer)[0]);
    amno_value *roots = machine->roots;
    roots[AMNO_ROOT_KEPT] = targets;
    roots[AMNO_ROOT_GOALS] = goals;
    amno_reserve(machine, AMNO_CELLS_FOR_AN_OPEN_BYTE * bytes.length);
    targets = roots[AMNO_ROOT_KEPT];
    goals = roots[AMNO_ROOT_GOALS];
    roots[AMNO_ROOT_KEPT] = roots[AMNO_ROOT_GOALS] = AMNO_NIL;
    amno_value *values = machine->searches.evaluation->other_key;
    if (!amno_decode_values(machine, bytes, values, width, &goals)) return NULL; // from a damaged file
    const amno_instruction *next = give_values(machine, values, width, targets, goals);
    for (uint32_t column = 0, result = 0; next && next != AMNO_TO_LOOP && column < width; column++)
        if (amno_target_at(targets, column) == AMNO_ABSENT) machine->registers[result++] = amno_resolve(values[column]);
    return next;
}

const amno_instruction *amno_give_row(amno_machine *machine, const amno_row_list *list, uint32_t row,
                                      amno_value targets, amno_value goals) {
    const amno_value *values = amno_row_in(list, row);
    return AMNO_UNLIKELY(amno_is_open_answer(list, values))
               ? give_open_answer(machine, values[0], list->width, targets, goals)
               : give_values(machine, values, list->width, targets, goals);
}

// An answer of a Least that waits will come to this net as to any other consumer.
static inline bool is_withheld(const amno_row_list *list, uint32_t row) {
    const amno_rows *rows = amno_rows_of(list);
    return rows && rows->marks.count && rows->marks.items[row] & AMNO_ROW_WAITS;
}

static inline uint32_t row_after(const amno_value *slots, uint32_t row) {
    const amno_row_chains *chains = amno_address(slots[AMNO_SCAN_CHAINS], 0);
    if (chains) return chains->next.items[row];
    return row + 1 < amno_number(slots[AMNO_SCAN_END]) ? row + 1 : NETFMT_NONE;
}

const amno_value *amno_next_scanned(amno_value frame, uint32_t *at) {
    const amno_value *slots = amno_frame_slots(frame);
    const amno_row_list *list = amno_address(slots[AMNO_SCAN_LIST], 0);
    while (*at < amno_number(slots[AMNO_SCAN_END])) {
        const uint32_t row = *at;
        *at = row_after(slots, row);
        if (!is_withheld(list, row)) return amno_row_in(list, row);
    }
    return NULL;
}

// Only its choice holds the frame, so that may change.
static const amno_instruction *take_row(amno_machine *machine, amno_value frame) {
    amno_value *slots = amno_frame_slots(frame);
    const amno_row_list *list = amno_address(slots[AMNO_SCAN_LIST], 0);
    const uint32_t row = (uint32_t)amno_number(slots[AMNO_SCAN_AT]);
    if (row >= amno_number(slots[AMNO_SCAN_END])) return NULL;
    const uint32_t next = row_after(slots, row);
    if (next != NETFMT_NONE) {
        slots[AMNO_SCAN_AT] = amno_small(next);
        amno_push_choice(machine, machine->top, frame);
    }
    machine->frame = amno_frame_parent(frame);
    const amno_instruction *code =
        is_withheld(list, row) ? NULL : amno_give_row(machine, list, row, slots[AMNO_SCAN_TARGETS], AMNO_NIL);
    machine->fuel -= !code;
    return code;
}

static const amno_instruction *resume_scan(amno_machine *machine, const amno_instruction *code) {
    (void)code;
    return amno_must_pause(machine) ? amno_proceed_in_loop(machine) : take_row(machine, machine->frame);
}

static const amno_instruction scan_descriptor = {
    .opcode = AMNO_OP_ROUTINE, .count = AMNO_SCAN_SLOTS, .frame_kind = AMNO_FRAME_SCAN, .routine = resume_scan};

amno_value amno_new_scan(amno_machine *machine, amno_value parent, const amno_row_list *list, uint32_t count,
                         amno_value targets) {
    const amno_value frame = amno_new_frame(&machine->top, &scan_descriptor, parent);
    amno_value *slots = amno_frame_slots(frame);
    slots[AMNO_SCAN_LIST] = amno_tagged(list, 0);
    slots[AMNO_SCAN_CHAINS] = slots[AMNO_SCAN_AT] = 0;
    slots[AMNO_SCAN_END] = amno_small(count);
    slots[AMNO_SCAN_TARGETS] = targets;
    slots[AMNO_SCAN_OWNER] = AMNO_NIL;
    return frame;
}

void amno_find_sought_columns(amno_value targets, uint32_t key_width, amno_numbers *columns) {
    columns->count = 0;
    for (uint32_t column = 0; targets != AMNO_NIL && column < key_width; column++) {
        const amno_value target = amno_children(targets)[column];
        if (target != AMNO_ABSENT && amno_is_surely_known(target)) NETFMT_PUSH(*columns, column);
    }
}

static const amno_instruction *give_lone_row(amno_machine *machine, const amno_row_list *list, uint32_t row,
                                             uint32_t count, amno_value targets) {
    return row < count && !is_withheld(list, row) ? amno_give_row(machine, list, row, targets, AMNO_NIL) : NULL;
}

const amno_instruction *amno_give_rows(amno_machine *machine, const amno_row_list *list, uint32_t count,
                                       amno_value targets) {
    if (count <= 1) return give_lone_row(machine, list, 0, count, targets);
    amno_numbers *columns = &machine->searches.evaluation->columns;
    // Its chains are all that a set gains, and they are made under a lock.
    amno_rows *rows = count > AMNO_FEW_ROWS && !list->has_open_answer ? amno_address(amno_tagged(list, 0), 0) : NULL;
    if (rows) amno_find_sought_columns(targets, rows->key_width, columns);
    if (!rows || columns->count == 0)
        return take_row(machine, amno_new_scan(machine, machine->frame, list, count, targets));
    if (columns->count == rows->key_width && rows->slots)
        return give_lone_row(machine, list, amno_find_row(list, amno_children(targets), rows->key_width), count,
                             targets);
    const amno_row_chains *chains = amno_chains_for(machine, rows, columns, count);
    const uint32_t first = amno_first_in_chain(rows, chains, amno_children(targets));
    if (first == NETFMT_NONE || chains->next.items[first] == NETFMT_NONE)
        return give_lone_row(machine, list, first, count, targets);
    const amno_value frame = amno_new_scan(machine, machine->frame, list, count, targets);
    amno_frame_slots(frame)[AMNO_SCAN_CHAINS] = amno_tagged(chains, 0);
    amno_frame_slots(frame)[AMNO_SCAN_AT] = amno_small(first);
    return take_row(machine, frame);
}

typedef struct {
    amno_state_head head;
    amno_rows rows;
} boxed_rows;

static amno_rows *rows_in(amno_box *box) {
    return &((boxed_rows *)(void *)box->data)->rows;
}

static void release(amno_machine *machine, amno_box *box) {
    amno_free_rows(machine, rows_in(box));
}

amno_rows *amno_new_boxed_rows(amno_machine *machine, uint32_t width, amno_value *box) {
    amno_box *made = amno_new_box(machine, AMNO_STATE, sizeof(boxed_rows));
    memcpy(made->data, &(boxed_rows){.head = {release}}, sizeof(boxed_rows));
    *box = amno_tagged(made, AMNO_BOX);
    amno_reset_rows(machine, rows_in(made), width, width);
    amno_grow_rows(machine, rows_in(made));
    return rows_in(made);
}

amno_value amno_new_boxed_scan(amno_machine *machine, amno_value parent, amno_value box, amno_value targets) {
    const amno_rows *rows = rows_in(amno_box_of(box));
    // A search that only backtracks would otherwise never collect it.
    amno_count_box_bytes(machine, rows->charged);
    const amno_value frame = amno_new_scan(machine, parent, &rows->list, rows->list.count, targets);
    amno_frame_slots(frame)[AMNO_SCAN_OWNER] = box;
    return frame;
}
