// Partitioning a Closure or a Distance. Each part has the visited rows that fall to it, and takes their steps. A batch
// holds each row as bytes. A report adds a cause, and as bytes the rows that are new results; when the parts are
// recalled, also the rows whose steps have been taken, the others that have been reported, and the rest.
#include "amno/errors/type_error.h"
#include "amno/partition/part.h"
#include "amno/partition/partition.h"
#include "amno/search/closure.h"
#include "amno/search/visited_set.h"
#include "amno/share/pack.h"

enum { LARGE_COUNT = 1 << 16, WIDE_FRONTIER = 1 << 12, BYTES_FOR_FUEL = 8 };

static const amno_relation *relation_of(const amno_machine *machine, const amno_visited_set *visited) {
    return &machine->program->relations[visited->operation];
}

static bool counts_steps(const amno_machine *machine, const amno_visited_set *visited) {
    return relation_of(machine, visited)->source->kind == NETFMT_DISTANCE;
}

size_t amno_size_of_large_closure(const amno_machine *machine) {
    const amno_visited_set *visited = amno_innermost(&machine->searches)->visited;
    // A fair search packs the visited set at each turn.
    if (visited->stays_whole || visited->will_partition || relation_of(machine, visited)->cycle_remembers ||
        machine->program->options.search != AMNO_DEPTH)
        return 0;
    const size_t count = visited->row_ends.count;
    const bool is_large = machine->program->options.partitions_at_once || count >= LARGE_COUNT;
    return is_large && (count - visited->expanded >= WIDE_FRONTIER || amno_is_too_large(machine, visited->charged))
               ? visited->charged + 1
               : 0;
}

static void partition(amno_machine *machine, amno_visited_set *visited, amno_value goal) {
    const amno_layout layout = amno_new_layout(machine, NETFMT_NONE);
    const uint64_t tier = visited->tier_ends.count - 1;
    amno_hand *hands = netfmt_allocate(layout.part_count, sizeof *hands);
    for (size_t number = 1; number < visited->row_ends.count; number++) {
        const netfmt_bytes row = amno_row_of(visited, number);
        amno_hand *hand = &hands[amno_part_of_visited_row(layout.part_count, row)];
        netfmt_put_bytes(&hand->rows, row);
        if (number < visited->expanded) hand->old_bytes = hand->rows.count;
    }
    amno_note_steps(machine, visited->bytes.count);
    amno_empty_visited_set(machine, visited);
    netfmt_buffer bundle = {0};
    visited->is_part = true;
    amno_pack_goal_apart(machine, goal, &bundle);
    visited->is_part = visited->will_partition = false;
    visited->rounds = amno_deal(machine, layout, 0, netfmt_bytes_of(&bundle), hands);
    visited->rounds->orders = (amno_round_order){.tier = tier, .steps = tier, .expands = true};
    free(bundle.items);
}

static void add_rows(amno_machine *machine, amno_visited_set *visited, netfmt_reader *rows, size_t bytes_left) {
    machine->fuel -= (int64_t)((netfmt_remaining(rows) - bytes_left) / BYTES_FOR_FUEL);
    while (netfmt_remaining(rows) > bytes_left) {
        const netfmt_bytes row = netfmt_get_bytes(rows);
        netfmt_put(&visited->bytes, row.data, row.length);
        amno_offer_row(visited);
        if (visited->offers.count == AMNO_MOST_OFFERS) amno_add_rows(machine, visited);
    }
    amno_add_rows(machine, visited);
}

static void add_recalled(amno_machine *machine, amno_visited_set *visited, netfmt_reader *reports) {
    for (uint32_t part = 0; part < visited->rounds->layout.part_count; part++) {
        netfmt_reader rows = netfmt_reader_of(netfmt_get_bytes(&reports[part]));
        add_rows(machine, visited, &rows, 0);
    }
}

static void go_on_alone(amno_machine *machine, amno_visited_set *visited, netfmt_reader *reports) {
    add_recalled(machine, visited, reports);
    visited->expanded = visited->row_ends.count;
    add_recalled(machine, visited, reports);
    visited->given = visited->row_ends.count;
    add_recalled(machine, visited, reports);
    if (visited->seeks_row) visited->given = visited->row_ends.count;
    while (visited->tier_ends.count < visited->rounds->orders.tier) NETFMT_PUSH(visited->tier_ends, visited->expanded);
    NETFMT_PUSH(visited->tier_ends, visited->row_ends.count);
    visited->steps = 0;
    visited->stays_whole = true;
    visited->finished = visited->expanded == visited->row_ends.count;
}

static void order_next_round(amno_machine *machine, amno_visited_set *visited, amno_round_outcome outcome) {
    amno_round_order *orders = &visited->rounds->orders;
    const bool has_tiers = counts_steps(machine, visited);
    *orders = (amno_round_order){.tier = orders->tier, .steps = orders->tier + 1};
    if (outcome.is_idle || !has_tiers) {
        // After an undecided step, a later tier might hold rows that are really nearer.
        const bool goes_on = ++orders->tier < visited->most_steps && !(has_tiers && visited->undecided != AMNO_ABSENT);
        orders->recalls = goes_on && outcome.is_idle && outcome.is_in_vain;
        orders->expands = goes_on && !orders->recalls;
    }
    amno_begin_round(visited->rounds);
}

static void lead(amno_machine *machine, amno_visited_set *visited) {
    amno_rounds *rounds = visited->rounds;
    netfmt_reader reports[AMNO_MOST_PARTS];
    const amno_round_outcome outcome = amno_read_reports(rounds, reports);
    amno_empty_visited_set(machine, visited);
    visited->steps = rounds->orders.steps;
    for (uint32_t part = 0; part < rounds->layout.part_count; part++) {
        const amno_value cause = amno_get_cause(machine, &reports[part]);
        if (cause != AMNO_ABSENT) amno_leave_undecided(&visited->undecided, cause);
        for (netfmt_reader rows = netfmt_reader_of(netfmt_get_bytes(&reports[part])); netfmt_remaining(&rows);)
            amno_append_visited_row(visited, netfmt_get_bytes(&rows));
    }
    if (visited->seeks_row && visited->row_ends.count > 1) {
        visited->finished = true;
        visited->undecided = AMNO_ABSENT;
    } else if (rounds->orders.recalls) {
        go_on_alone(machine, visited, reports);
    } else if (outcome.is_idle && !outcome.has_sent && rounds->orders.steps == rounds->orders.tier) {
        visited->finished = true;
    } else {
        order_next_round(machine, visited, outcome);
        return;
    }
    amno_free_rounds(rounds);
    visited->rounds = NULL;
    visited->is_attended = false;
}

bool amno_attend_closure(amno_machine *machine, amno_value goal) {
    amno_visited_set *visited = amno_visited_set_in(amno_box_of(amno_goal_points(goal)[0]));
    if (!visited->is_attended) return false;
    if (visited->is_part) {
        if (!machine->part || machine->part->visited != visited) {
            amno_report_damage(machine);
            return true;
        }
        machine->part->is_idle = visited->expanded >= visited->tier_ends.items[0];
        visited->is_attended = !amno_tend_part(machine);
        if (!visited->is_attended) return false;
    } else if (visited->finished || visited->given < visited->row_ends.count) {
        return false;
    } else if (!visited->rounds) {
        partition(machine, visited, goal);
    } else if (amno_has_all_reports(visited->rounds)) {
        lead(machine, visited);
    }
    machine->frame = amno_frame_of_goal(machine, goal);
    return true;
}

static bool adopt(amno_machine *machine, amno_part *part) {
    const amno_value frame = machine->choices[1].frame;
    const amno_value goal = amno_first_goal_of(amno_is_barrier(frame) ? amno_frame_parent(frame) : frame);
    if (goal == AMNO_ABSENT || amno_goal_operation(goal) != AMNO_RESUME_VISITED_SET) return false;
    part->visited = amno_visited_set_in(amno_box_of(amno_goal_points(goal)[0]));
    return part->visited->is_part && !part->visited->rounds && !part->visited->finished &&
           part->visited->row_ends.count >= part->visited->tier_ends.items[0] && part->visited->row_ends.count > 0;
}

static void merge(amno_machine *machine, amno_part *part, netfmt_reader *rows, size_t old_bytes) {
    amno_visited_set *visited = part->visited;
    if (part->round == 1) {
        add_rows(machine, visited, rows, netfmt_remaining(rows) - old_bytes);
        visited->expanded = visited->row_ends.count;
    }
    add_rows(machine, visited, rows, 0);
    if (part->round == 1) visited->given = visited->row_ends.count;
}

static bool is_sought(const amno_visited_set *visited, size_t row) {
    return netfmt_compare_bytes(amno_row_of(visited, row), netfmt_bytes_of(&visited->sought)) == 0;
}

static void begin_round(amno_machine *machine, amno_part *part) {
    (void)machine;
    amno_visited_set *visited = part->visited;
    if (part->orders.expands) visited->tier_ends.items[0] = visited->row_ends.count;
    if (!visited->seeks_row) return;
    while (visited->given < visited->row_ends.count && !is_sought(visited, visited->given)) visited->given++;
    part->is_due = visited->given < visited->row_ends.count;
}

static void put_rows(const amno_visited_set *visited, size_t from, size_t to, netfmt_buffer *report) {
    netfmt_buffer rows = {0};
    for (size_t row = from; row < to; row++) netfmt_put_bytes(&rows, amno_row_of(visited, row));
    netfmt_put_bytes(report, netfmt_bytes_of(&rows));
    free(rows.items);
}

static uint64_t end_round(amno_machine *machine, amno_part *part, netfmt_buffer *report) {
    amno_visited_set *visited = part->visited;
    const size_t count = visited->row_ends.count, from = visited->given;
    part->is_idle = visited->expanded >= visited->tier_ends.items[0];
    amno_put_cause(machine, visited->undecided, report);
    put_rows(visited, from, visited->seeks_row ? from + (from < count) : part->orders.recalls ? from : count, report);
    visited->given = count;
    if (part->orders.recalls) {
        put_rows(visited, 1, visited->expanded, report);
        put_rows(visited, visited->expanded, from, report);
        put_rows(visited, from, count, report);
    }
    return visited->charged;
}

const amno_part_kind amno_closure_part = {adopt, merge, begin_round, end_round};
