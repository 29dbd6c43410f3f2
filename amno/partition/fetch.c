// An AMNO_FETCH asks one part for a piece of its rows, and parks. With the reply it leaves a choice for the next piece.
#include "amno/memo/remote.h"
#include "amno/memo/row_codec.h"
#include "amno/memo/scan.h"
#include "amno/partition/partition.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"

// False if they are malformed.
static bool read_numbers(amno_value list, int64_t *numbers) {
    for (uint32_t i = 0; i < AMNO_FETCH_NUMBERS; i++, list = amno_tail(list)) {
        list = amno_resolve(list);
        if (!amno_is_list(list) || !amno_is_small(amno_resolve(amno_head(list)))) return false;
        numbers[i] = amno_number(amno_resolve(amno_head(list)));
    }
    return true;
}

static uint32_t width_of(amno_value goal) {
    uint32_t width = 0;
    for (amno_value rest = amno_resolve(amno_goal_points(goal)[1]); amno_is_list(rest);
         rest = amno_resolve(amno_tail(rest)))
        width++;
    return width;
}

static amno_value record_of_targets(amno_machine *machine, amno_value goal) {
    const amno_value record = amno_new_record(&machine->top, width_of(goal));
    amno_value rest = amno_resolve(amno_goal_points(goal)[1]);
    for (uint32_t i = 0; i < amno_child_count(record); i++, rest = amno_resolve(amno_tail(rest)))
        amno_children(record)[i] = amno_resolve(amno_head(rest));
    return record;
}

static netfmt_buffer request_for(amno_machine *machine, amno_value goal, const int64_t *numbers, uint64_t name) {
    netfmt_buffer letter = amno_begin_fetch(machine->station, numbers, name);
    const amno_value targets = record_of_targets(machine, goal);
    for (uint32_t column = 0; column < amno_child_count(targets); column++) {
        if (!amno_is_known(machine, amno_children(targets)[column])) continue;
        netfmt_put_unsigned(&letter, column);
        amno_put_cells_of_row(machine, amno_children(targets) + column, 1, &letter);
    }
    return letter;
}

// A cut may have left the reply to another goal.
static bool has_asked(amno_machine *machine, amno_value goal, const int64_t *numbers) {
    if (!machine->searches.waiting) return false;
    const netfmt_buffer letter = request_for(machine, goal, numbers, machine->searches.waiting->name);
    const bool is_same =
        netfmt_compare_bytes(netfmt_bytes_of(&letter), netfmt_bytes_of(&machine->searches.request)) == 0;
    free(letter.items);
    return is_same;
}

static void take_piece(amno_machine *machine, amno_value goal, int64_t *numbers) {
    netfmt_reader reply = amno_open_letter(&machine->searches.waiting->mail.items[0]);
    const uint32_t width = width_of(goal);
    numbers[AMNO_FETCH_FROM] = (int64_t)netfmt_get_below(&reply, UINT32_MAX);
    amno_rows rows = {0};
    amno_reset_rows(machine, &rows, width, width);
    machine->roots[AMNO_ROOT_GOAL] = goal;
    while (netfmt_remaining(&reply) && amno_get_cells_of_row(machine, &reply, width, amno_next_row(machine, &rows)))
        amno_append_row(&rows);
    amno_reserve(machine, 0);
    goal = machine->roots[AMNO_ROOT_GOAL];
    machine->roots[AMNO_ROOT_GOAL] = AMNO_NIL;
    if (numbers[AMNO_FETCH_FROM]) amno_push_fetch(machine, numbers, amno_goal_points(goal)[1]);
    amno_value box = 0;
    amno_rows *boxed = amno_new_boxed_rows(machine, width, &box);
    amno_free_rows(machine, boxed);
    *boxed = rows;
    machine->frame = amno_new_boxed_scan(machine, machine->frame, box, record_of_targets(machine, goal));
    machine->searches.request.count = 0;
    amno_empty_mail(&machine->searches.waiting->mail);
}

void amno_fetch_rows(amno_machine *machine, amno_value goal) {
    int64_t numbers[AMNO_FETCH_NUMBERS];
    if (!machine->station || machine->fork_task.is_on || !read_numbers(amno_goal_points(goal)[0], numbers) ||
        width_of(goal) > machine->program->memo->widest) {
        amno_report_damage(machine);
        return;
    }
    amno_evaluation_of(machine);
    if (!has_asked(machine, goal, numbers)) {
        const netfmt_buffer letter = request_for(machine, goal, numbers, amno_expect_reply(machine)->name);
        machine->searches.request.count = 0;
        netfmt_put(&machine->searches.request, letter.items, letter.count);
        amno_post_letter(machine->station, (uint64_t)numbers[AMNO_FETCH_PART], letter);
    }
    if (machine->searches.waiting->mail.count) {
        take_piece(machine, goal, numbers);
        return;
    }
    machine->frame = amno_frame_of_goal(machine, goal);
    machine->is_parked = machine->searches.is_blocked = true;
}
