#include "amno/memo/remote.h"

#include "amno/memo/best.h"
#include "amno/memo/keep.h"
#include "amno/memo/row_codec.h"
#include "amno/memo/scan.h"
#include "amno/search/inner.h"
#include "amno/search/rounds.h"
#include "amno/term/heap.h"

// A fetch waits about as long as this many rows take to copy. A copy also needs room for its indexes, and to grow.
enum { ROWS_FOR_A_FETCH = 1 << 12, ROOM_FOR_A_COPY = 4 };
enum { CELLS_FOR_A_FETCH = 2 * AMNO_FETCH_NUMBERS + AMNO_GOAL_POINTS + AMNO_FRAME_SLOTS + 6 };

// NETFMT_NONE if the value is a heavy one.
static inline uint32_t part_by_column(const amno_layout *layout, amno_value value) {
    const uint64_t hash = amno_hash_for_layout(value);
    return layout->heavy >> hash % AMNO_HEAVY_CLASSES & 1 ? NETFMT_NONE : amno_part_for(layout->part_count, hash);
}

uint32_t amno_part_of_row(const amno_layout *layout, const amno_value *row, uint32_t key_width) {
    const uint32_t part = layout->column < key_width ? part_by_column(layout, row[layout->column]) : NETFMT_NONE;
    if (part != NETFMT_NONE) return part;
    uint64_t hash = 1;
    for (uint32_t column = 0; column < key_width; column++) hash = amno_mix(hash, amno_lasting_hash(row[column]));
    return amno_part_for(layout->part_count, hash);
}

bool amno_route_row(amno_machine *machine, uint32_t place, const amno_value *row) {
    amno_part *part = machine->part;
    const amno_memo_table *table = machine->searches.evaluation->calls.items[place].table;
    const uint32_t home = amno_part_of_row(&part->layout, row, table->groups);
    if (home == part->number) return false;
    netfmt_buffer *out = &part->outboxes[home];
    const size_t before = out->count;
    netfmt_put_unsigned(out, place);
    amno_put_cells_of_row(machine, row, table->width, out);
    part->bytes_out += out->count - before;
    if (amno_is_best(table)) {
        const double rank = amno_rank_in(table, amno_resolve(row[table->groups]));
        if (rank < part->least_sent) part->least_sent = rank;
    }
    return true;
}

const amno_instruction *amno_spoil_part(amno_machine *machine) {
    amno_abandon_searches(machine, 0);
    machine->choice = machine->choices;
    machine->next = AMNO_FAIL;
    machine->part->is_spoiled = machine->is_parked = true;
    return AMNO_TO_LOOP;
}

void amno_complete_remotely(amno_machine *machine, amno_memo_table *table, amno_call *call, amno_layout layout,
                            uint32_t number, uint64_t count) {
    amno_rows *rows = netfmt_allocate(1, sizeof *rows);
    amno_reset_rows(machine, rows, table->width, table->groups);
    rows->remote = netfmt_allocate(1, sizeof *rows->remote);
    *rows->remote = (amno_remote){.layout = layout, .call = number, .count = count};
    if (amno_complete_call(machine, table, call, rows)) return;
    amno_free_rows(machine, rows);
    free(rows);
}

netfmt_buffer amno_begin_fetch(const amno_station *station, const int64_t *numbers, uint64_t reply_name) {
    netfmt_buffer letter = amno_begin_letter_to_part(AMNO_LETTER_FETCH, (uint64_t)numbers[AMNO_FETCH_NAME],
                                                     (uint32_t)numbers[AMNO_FETCH_PART]);
    netfmt_put_unsigned(&letter, station->setup.number);
    netfmt_put_unsigned(&letter, reply_name);
    netfmt_put_unsigned(&letter, (uint64_t)numbers[AMNO_FETCH_CALL]);
    netfmt_put_unsigned(&letter, (uint64_t)numbers[AMNO_FETCH_FROM]);
    netfmt_put_unsigned(&letter, (uint64_t)numbers[AMNO_FETCH_SUMMED]);
    return letter;
}

void amno_ask_for_next_piece(amno_station *station, const amno_gathering *gathering, uint64_t from) {
    const int64_t numbers[AMNO_FETCH_NUMBERS] = {(int64_t)gathering->remote->layout.name, gathering->remote->call,
                                                 gathering->part, (int64_t)from};
    amno_post_letter(station, gathering->part, amno_begin_fetch(station, numbers, gathering->name));
}

bool amno_gather_rows(amno_machine *machine, const amno_rows *rows) {
    amno_remote *remote = rows->remote;
    if (atomic_load(&remote->is_gathering)) return true;
    if (remote->count > INT32_MAX ||
        !amno_can_afford(machine, ROOM_FOR_A_COPY * remote->count * rows->list.width * sizeof(amno_value)))
        return false;
    if (atomic_exchange(&remote->is_gathering, true)) return true;
    amno_gathering *gathering = netfmt_allocate(1, sizeof *gathering);
    *gathering = (amno_gathering){amno_new_name(machine->station), remote, netfmt_allocate(1, sizeof *rows), 0};
    amno_reset_rows(machine, gathering->rows, rows->list.width, rows->key_width);
    NETFMT_PUSH(machine->station->gatherings, gathering);
    amno_ask_for_next_piece(machine->station, gathering, 0);
    return true;
}

// The first scan is no dearer than a copy. Whatever costs more than that begins one, if there is room.
static void note_fetches(amno_machine *machine, const amno_rows *rows, uint64_t cost) {
    amno_remote *remote = rows->remote;
    const uint64_t before = atomic_fetch_add(&remote->spent, cost);
    const uint64_t scan = remote->count + (uint64_t)ROWS_FOR_A_FETCH * remote->layout.part_count;
    if (before <= scan && before + cost > scan) amno_gather_rows(machine, rows);
}

// Results become new points, which the machine's frame then returns.
static amno_value list_targets(amno_machine *machine, amno_value targets, uint32_t width) {
    amno_value list = AMNO_NIL, *tail = &list;
    uint32_t results = 0;
    for (uint32_t column = 0; column < width; column++) {
        amno_value target = amno_target_at(targets, column);
        if (target == AMNO_ABSENT) target = machine->registers[results++] = amno_new_point(&machine->top);
        *tail = amno_new_list(&machine->top, target, AMNO_NIL);
        tail = amno_cells(*tail) + 1;
    }
    amno_save_results(machine, results);
    return list;
}

void amno_push_fetch(amno_machine *machine, const int64_t *numbers, amno_value targets) {
    const amno_value goal = amno_new_goal(&machine->top, AMNO_FETCH, 2, 0);
    amno_value list = AMNO_NIL;
    for (uint32_t i = AMNO_FETCH_NUMBERS; i-- > 0;)
        list = amno_new_list(&machine->top, amno_small(numbers[i]), list) | AMNO_KNOWN;
    amno_goal_points(goal)[0] = list;
    amno_goal_points(goal)[1] = targets;
    const amno_value frame = amno_frame_of_goal(machine, goal);
    amno_push_choice(machine, machine->top, frame);
}

const amno_instruction *amno_give_remote_rows(amno_machine *machine, const amno_rows *rows, amno_value targets) {
    const amno_remote *remote = rows->remote;
    const amno_rows *gathered = atomic_load_explicit(&remote->gathered, memory_order_acquire);
    if (gathered) return amno_give_rows(machine, &gathered->list, gathered->list.count, targets);
    uint32_t summed = NETFMT_NONE;
    const amno_open_call *folder = amno_folding_call(machine, &rows->list, targets, &summed);
    if (folder && folder->table->kind == NETFMT_COUNT) {
        amno_count_more(machine, folder, remote->count);
        return NULL;
    }
    // A fork or a probe cannot wait. It is given up, as if for memory.
    if (!machine->station || machine->fork_task.is_on) {
        machine->type_errors.missed = rows;
        machine->out_of_memory = true;
        amno_interrupt(machine);
        machine->next = AMNO_FAIL;
        return AMNO_TO_LOOP;
    }
    amno_numbers *sought = &machine->searches.evaluation->columns;
    amno_find_sought_columns(targets, rows->key_width, sought);
    bool has_home = sought->count > 0 && sought->count == rows->key_width;
    for (size_t i = 0; i < sought->count; i++)
        has_home |= sought->items[i] == remote->layout.column &&
                    part_by_column(&remote->layout, amno_children(targets)[sought->items[i]]) != NETFMT_NONE;
    const uint32_t first = has_home ? amno_part_of_row(&remote->layout, amno_children(targets), rows->key_width) : 0;
    const uint32_t count = has_home ? 1 : remote->layout.part_count;
    note_fetches(machine, rows, (uint64_t)ROWS_FOR_A_FETCH * count + (sought->count || folder ? 0 : remote->count));
    machine->roots[AMNO_ROOT_KEPT] = targets;
    amno_reserve(machine, (size_t)CELLS_FOR_A_FETCH * count + 4 * (size_t)rows->list.width);
    targets = list_targets(machine, machine->roots[AMNO_ROOT_KEPT], rows->list.width);
    machine->roots[AMNO_ROOT_KEPT] = AMNO_NIL;
    for (uint32_t part = first + count; part-- > first;)
        amno_push_fetch(machine,
                        (int64_t[]){(int64_t)remote->layout.name, remote->call, part, 0, folder ? summed + 1 : 0},
                        targets);
    machine->next = AMNO_FAIL;
    return AMNO_TO_LOOP;
}

bool amno_waits_for_missed_rows(amno_machine *machine) {
    if (!machine->type_errors.missed || !machine->station || machine->fork_task.is_on ||
        !amno_gather_rows(machine, machine->type_errors.missed))
        return false;
    amno_reserve(machine, 0);
    machine->frame = amno_frame_of_goal(machine, machine->roots[AMNO_ROOT_MISTYPED]);
    machine->next = AMNO_PROCEED;
    amno_end_slice_waiting(machine);
    return true;
}
