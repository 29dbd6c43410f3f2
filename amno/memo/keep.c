#include "amno/memo/keep.h"

#include "amno/builtin/builtin.h"
#include "amno/memo/ages.h"
#include "amno/memo/best.h"
#include "amno/memo/intern.h"
#include "amno/memo/remote.h"
#include "amno/memo/scan.h"
#include "amno/operations/normalize.h"
#include "amno/search/answer.h"
#include "amno/term/number.h"
#include "amno/term/sort.h"
#include "amno/term/unify.h"

static amno_value position_of(const amno_machine *machine, const amno_memo_table *table) {
    return amno_pack_position(machine->program->relations[table->operation].source->position);
}

// The loop gets the net back as it was, with its results.
static const amno_instruction *give_back(amno_machine *machine, const amno_memo_table *table) {
    amno_save_results(machine, table->results);
    return amno_proceed_in_loop(machine);
}

static bool intern_results(amno_machine *machine, uint32_t count, amno_value *row) {
    for (uint32_t i = 0; i < count; i++)
        if ((row[i] = amno_intern(machine, machine->registers[i])) == AMNO_ABSENT) return false;
    return true;
}

void amno_fill_open_answer(amno_machine *machine, amno_rows *answers, netfmt_bytes bytes) {
    amno_value *row = amno_next_row(machine, answers);
    amno_note_steps(machine, bytes.length);
    const amno_value string = amno_intern_bytes(machine, bytes);
    row[0] = amno_intern_compound(machine, AMNO_OPEN_ANSWER, &string);
    for (uint32_t column = 1; column < answers->list.width; column++) row[column] = AMNO_NIL;
    answers->list.has_open_answer = true;
}

static bool fill_with_results(amno_machine *machine, amno_rows *answers) {
    const amno_value record = amno_new_record(&machine->top, answers->list.width);
    memcpy(amno_children(record), machine->registers, answers->list.width * sizeof record);
    if (!amno_encode_values(machine, record)) return false;
    amno_fill_open_answer(machine, answers, netfmt_bytes_of(&machine->events.answer));
    return true;
}

// The cell of the group's number, or NULL if the group is not known.
static amno_value *number_of_group(amno_machine *machine, const amno_open_call *open) {
    const uint32_t groups = open->table->groups;
    if (groups == 0 && open->answers->list.count) return open->answers->cells;
    amno_value *row = amno_next_row(machine, open->answers);
    if (!intern_results(machine, groups, row)) return NULL;
    row[groups] = amno_small(0);
    return amno_row_at(open->answers, amno_add_row(machine, open->answers)) + groups;
}

static inline bool add_small(amno_value *sum, amno_value term) {
    int64_t result = 0;
    if (!amno_is_small(*sum | term) || __builtin_add_overflow((int64_t)*sum, (int64_t)term, &result)) return false;
    *sum = (amno_value)result;
    return true;
}

// False if the sum is too big.
static bool add_number(amno_machine *machine, amno_value *sum, amno_value term) {
    const amno_value old = *sum;
    amno_value result = 0;
    if (amno_compute(machine, NETFMT_ADD, (amno_value[]){old, term}, &result) != AMNO_HOLDS) return false;
    *sum = amno_own_sum(machine, result);
    amno_free_sum(machine, old);
    return true;
}

static const amno_instruction *add_slowly(amno_machine *machine, const amno_memo_table *table, amno_value *sum,
                                          amno_value term) {
    const amno_value position = position_of(machine, table);
    if (!amno_is_number(term)) {
        const amno_value goal = amno_new_goal(&machine->top, NETFMT_ADD, 3, position);
        amno_goal_points(goal)[0] = amno_goal_points(goal)[2] = amno_small(0);
        amno_goal_points(goal)[1] = term;
        amno_note_mistyped(machine, goal);
        return give_back(machine, table);
    }
    if (add_number(machine, sum, term)) return NULL;
    amno_refuse_result(machine, position);
    return give_back(machine, table);
}

bool amno_add_to_group(amno_machine *machine, const amno_open_call *open) {
    const amno_value term = machine->registers[open->table->groups];
    amno_value *sum = number_of_group(machine, open);
    if (add_small(sum, term)) return true;
    if (open->table->kind == NETFMT_COUNT || !amno_is_number(term)) return false;
    if (!add_number(machine, sum, term)) netfmt_out_of_memory();
    return true;
}

// False if an answer of a part is not known.
static bool route_results(amno_machine *machine, uint32_t place, bool *is_gone) {
    const amno_memo_table *table = machine->searches.evaluation->calls.items[place].table;
    if (!intern_results(machine, table->groups, machine->registers)) return false;
    for (uint32_t i = table->groups; i < table->width; i++)
        if (!amno_is_known(machine, machine->registers[i])) return false;
    *is_gone = amno_route_row(machine, place, machine->registers);
    return true;
}

// Whether an element of the generator's own nets is waiting.
static inline bool has_blocked_element(const amno_machine *machine) {
    const amno_value newest = amno_newest_blocked(machine);
    return newest != machine->roots[AMNO_ROOT_BLOCKED] &&
           amno_cells(newest) >= machine->choices[amno_innermost(&machine->searches)->barrier].top;
}

static const amno_instruction *keep(amno_machine *machine, const amno_instruction *code) {
    (void)code;
    amno_evaluation *evaluation = machine->searches.evaluation;
    const uint32_t place = (uint32_t)amno_number(amno_frame_slots(machine->frame)[AMNO_KEEP_CALL]);
    if (AMNO_UNLIKELY(place >= evaluation->calls.count)) return NULL; // from a damaged file
    const amno_open_call *open = &evaluation->calls.items[place];
    const amno_memo_table *table = open->table;
    if (AMNO_UNLIKELY(has_blocked_element(machine))) {
        amno_save_results(machine, table->results);
        machine->frame = amno_new_frame(&machine->top, &amno_descriptors[AMNO_FRAME_BLOCKED], machine->frame);
        return amno_proceed_in_loop(machine);
    }
    if (AMNO_UNLIKELY(open->is_part)) {
        bool is_gone = false;
        if (!route_results(machine, place, &is_gone)) return amno_spoil_part(machine);
        if (is_gone) return NULL;
    }
    if (amno_is_best(table)) {
        if (amno_keep_if_better(machine, place)) return NULL;
    } else if (table->kind == NETFMT_COUNT || table->kind == NETFMT_TOTAL) {
        const amno_value term =
            table->kind == NETFMT_COUNT ? amno_small(1) : amno_resolve(machine->registers[table->groups]);
        amno_value *sum = amno_is_point(term) ? NULL : number_of_group(machine, open);
        if (sum) return add_small(sum, term) ? NULL : add_slowly(machine, table, sum, term);
    } else {
        amno_value *row = amno_next_row(machine, open->answers);
        const bool is_known = intern_results(machine, table->width, row);
        if (!is_known && table->kind == NETFMT_MEMO && !fill_with_results(machine, open->answers)) {
            amno_refuse_result(machine, position_of(machine, table));
            return give_back(machine, table);
        }
        if (is_known || table->kind == NETFMT_MEMO) {
            if (table->kind == NETFMT_BAG)
                amno_append_row(open->answers);
            else if (AMNO_UNLIKELY(machine->ages) && is_known && table->kind == NETFMT_MEMO)
                amno_add_aged_row(machine, open);
            else
                amno_offer_next_row(machine, open->answers);
            if (open->newest) amno_queue_call(evaluation, place);
            return NULL;
        }
    }
    amno_report_undecided(machine, position_of(machine, table));
    return NULL;
}

static const amno_instruction keep_descriptor = {
    .opcode = AMNO_OP_ROUTINE, .count = AMNO_KEEP_SLOTS, .frame_kind = AMNO_FRAME_KEEP, .routine = keep};

amno_value amno_new_keep_frame(amno_machine *machine, uint32_t place, uint32_t results) {
    const amno_value frame = amno_new_frame(&machine->top, &keep_descriptor, 0);
    amno_frame_slots(frame)[AMNO_KEEP_CALL] = amno_small(place);
    amno_frame_slots(frame)[AMNO_KEEP_RESULTS] = amno_small(results);
    return frame;
}

// Whether every row fits the targets, and nothing comes of binding them. Gives the column of the last result.
static bool takes_any_row(amno_value targets, uint32_t width, uint32_t *result) {
    for (uint32_t column = 0; column < width; column++) {
        const amno_value target = amno_target_at(targets, column);
        if (target == AMNO_ABSENT) {
            *result = column;
            continue;
        }
        if (!amno_is_point(target) || *amno_cell_of(target) != target) return false;
        for (uint32_t other = 0; other < column; other++)
            if (amno_target_at(targets, other) == target) return false;
    }
    return true;
}

const amno_open_call *amno_folding_call(const amno_machine *machine, const amno_row_list *list, amno_value targets,
                                        uint32_t *column) {
    if (amno_frame_code(machine->frame) != &keep_descriptor || list->has_open_answer) return NULL;
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const uint32_t place = (uint32_t)amno_number(amno_frame_slots(machine->frame)[AMNO_KEEP_CALL]);
    if (place >= evaluation->calls.count) return NULL;
    const amno_open_call *open = &evaluation->calls.items[place];
    const netfmt_relation_kind kind = open->table->kind;
    if ((kind != NETFMT_COUNT && kind != NETFMT_TOTAL) || open->table->groups || has_blocked_element(machine) ||
        !takes_any_row(targets, list->width, column) || (kind == NETFMT_TOTAL && *column == NETFMT_NONE))
        return NULL;
    return open;
}

void amno_count_more(amno_machine *machine, const amno_open_call *open, uint64_t count) {
    add_small(number_of_group(machine, open), amno_small((int64_t)count));
}

bool amno_fold_rows(amno_machine *machine, const amno_row_list *list, amno_value targets) {
    uint32_t column = NETFMT_NONE;
    const amno_open_call *open = amno_folding_call(machine, list, targets, &column);
    if (!open) return false;
    const netfmt_relation_kind kind = open->table->kind;
    amno_value total = kind == NETFMT_COUNT ? amno_small(list->count) : amno_small(0);
    if (kind == NETFMT_TOTAL) amno_note_steps(machine, list->count);
    for (uint32_t row = 0; kind == NETFMT_TOTAL && row < list->count; row++)
        if (!add_small(&total, amno_row_in(list, row)[column])) return false;
    return add_small(number_of_group(machine, open), total);
}

// The rows are a group and an item each. They become a group and the list of its items.
static void list_items(amno_machine *machine, amno_open_call *open) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_rows *items = open->answers, *lists = netfmt_allocate(1, sizeof *lists);
    const uint32_t groups = open->table->groups;
    amno_reset_rows(machine, lists, groups + 1, groups);
    evaluation->columns.count = 0;
    NETFMT_RESERVE(evaluation->columns, groups + 1);
    for (uint32_t column = 0; column < groups; column++) NETFMT_PUSH(evaluation->columns, column);
    const amno_row_chains *chains = amno_chains_for(machine, items, &evaluation->columns, items->list.count);
    amno_values values = {0};
    for (uint32_t row = 0; row < items->list.count; row++) {
        if (chains->next.items[row] != NETFMT_NONE) continue;
        const amno_value *group = amno_row_at(items, row);
        for (uint32_t at = amno_first_in_chain(items, chains, group); at != NETFMT_NONE; at = chains->next.items[at])
            NETFMT_PUSH(values, amno_row_at(items, at)[groups]);
        amno_sort(machine, values.items, values.count, false);
        amno_value list = AMNO_NIL;
        while (values.count)
            list = amno_intern_compound(machine, AMNO_LIST_HEADER, (amno_value[]){values.items[--values.count], list});
        amno_value *listed = amno_next_row(machine, lists);
        memcpy(listed, group, groups * sizeof list);
        listed[groups] = list;
        amno_add_row(machine, lists);
        netfmt_check_in(0);
    }
    free(values.items);
    open->answers = lists;
    amno_free_rows(machine, items);
    free(items);
}

void amno_finish_answers(amno_machine *machine, amno_open_call *open) {
    const amno_memo_table *table = open->table;
    if (open->answers->offered) amno_settle_rows(machine, open->answers);
    if (table->kind == NETFMT_SET || table->kind == NETFMT_BAG) list_items(machine, open);
    if (table->groups || open->answers->list.count || amno_default_of(table) == AMNO_ABSENT) return;
    *amno_next_row(machine, open->answers) = amno_default_of(table);
    amno_add_row(machine, open->answers);
}
