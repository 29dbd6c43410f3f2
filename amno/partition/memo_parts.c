// Partitioning a cycle of Memo, Least or Greatest calls. Each part has all the consumers, and its own share of the
// answers. So the recursion must be linear: a part that would make a new consumer is spoiled, and the leader then
// begins again alone. A batch holds each row after the place of its call. A report adds the least rank that waits, and
// how many answers each call has.
#include "amno/memo/best.h"
#include "amno/memo/fixpoint.h"
#include "amno/memo/remote.h"
#include "amno/memo/row_codec.h"
#include "amno/partition/part.h"
#include "amno/partition/partition.h"
#include "amno/share/pack.h"

#include <math.h>

enum {
    LARGE_WORK = 1 << 17,
    CELLS_FOR_A_SUBSTITUTION = 8,
    LARGE_COUNT = 1 << 13,
    WIDE_FRONTIER = 1 << 10,
    WIDE_TIE = 1 << 8,
    USUAL_TIE = 1 << 4,
    HEAVY = 4, // times the mean, and one in so many of a part's rows
    VALUES_FOR_A_PART = 16,
    SEEN_BITS = 1 << 16,
    TRIAL_DELIVERIES = 1 << 12,
    TRIAL_WORK = 1 << 16,
    LEAST_SAMPLES = 64,
    WATCHED_COLUMNS = 64,
    FLAGS_THAT_SPOIL = AMNO_HAS_BEATEN | AMNO_IS_CHECKING | AMNO_USED_GROUPS,
};

// The leader first watches some deliveries. If answers keep a column of those that they come from, as a path keeps its
// start, then parts that go by that column need no batches at all.
typedef struct amno_trial_run {
    uint64_t began, deliveries, samples;
    uint64_t kept_columns; // a bit for each
    size_t images;
    uint32_t seen; // answers of the leader's call
} trial_run;

static amno_open_call *first_call(const amno_evaluation *evaluation) {
    return &evaluation->calls.items[amno_newest_generator(evaluation)->call];
}

static amno_open_call *end_of_calls(const amno_evaluation *evaluation) {
    return evaluation->calls.items + evaluation->calls.count;
}

static uint32_t component_of(const amno_machine *machine, const amno_generator *generator) {
    const amno_memo_table *table = machine->searches.evaluation->calls.items[generator->call].table;
    return machine->program->relations[table->operation].component;
}

static bool can_be_partitioned(const amno_machine *machine) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_generator *leader = amno_newest_generator(evaluation);
    if (evaluation->images.count == leader->image_base || leader->low < leader->call ||
        leader->flags & FLAGS_THAT_SPOIL || evaluation->calls.count - leader->call > AMNO_MOST_PARTITIONED_CALLS ||
        amno_innermost(&machine->searches)->undecided != AMNO_ABSENT ||
        (evaluation->generators.count > 1 && component_of(machine, leader - 1) == component_of(machine, leader)))
        return false;
    for (const amno_open_call *first = first_call(evaluation), *open = first; open < end_of_calls(evaluation); open++)
        if (open->table->kind != first->table->kind || open->table->has_pattern || open->table->stays_whole ||
            open->answers->list.has_open_answer)
            return false;
    return true;
}

static size_t bytes_of_answers(const amno_evaluation *evaluation, uint64_t *count) {
    size_t bytes = 1;
    for (const amno_open_call *open = first_call(evaluation); open < end_of_calls(evaluation); open++) {
        bytes += open->answers->charged;
        *count += open->answers->list.count;
    }
    return bytes;
}

static uint64_t work_of_leader(const amno_machine *machine) {
    return machine->statistics.substitutions - amno_innermost(&machine->searches)->began;
}

size_t amno_size_of_large_generator(const amno_machine *machine) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const bool is_tested = machine->program->options.partitions_at_once;
    if (!amno_is_in_generator(machine) || amno_newest_generator(evaluation)->is_attended) return 0;
    // Each part has to unpack all the consumers.
    const size_t cells = evaluation->images.count - amno_newest_generator(evaluation)->image_base;
    if ((!is_tested && work_of_leader(machine) < LARGE_WORK + cells / CELLS_FOR_A_SUBSTITUTION) ||
        !can_be_partitioned(machine))
        return 0;
    uint64_t count = 0;
    const size_t bytes = bytes_of_answers(evaluation, &count);
    return is_tested || count >= LARGE_COUNT ? bytes : 0;
}

void amno_begin_trial_run(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    if (!evaluation->trial_run) evaluation->trial_run = netfmt_allocate(1, sizeof(trial_run));
    *evaluation->trial_run = (trial_run){.kept_columns = UINT64_MAX};
    amno_newest_generator(evaluation)->is_attended = true;
}

static void watch_delivery(amno_machine *machine, trial_run *trial) {
    const amno_open_call *open = first_call(machine->searches.evaluation);
    const amno_rows *answers = open->answers;
    amno_settle_rows(machine, open->answers);
    if (trial->deliveries++ == 0) {
        trial->began = machine->statistics.substitutions;
        trial->images = machine->searches.evaluation->images.count;
        trial->seen = answers->list.count;
    }
    for (; trial->seen < answers->list.count && open->row < trial->seen; trial->seen++, trial->samples++)
        for (uint32_t column = 0; column < answers->key_width && column < WATCHED_COLUMNS; column++)
            if (amno_row_at(answers, trial->seen)[column] != amno_row_at(answers, open->row)[column])
                trial->kept_columns &= ~(UINT64_C(1) << column);
}

// The column must have many values for each part. A class of them that would be much of a part's work is heavy.
static bool try_column(const amno_machine *machine, const amno_open_call *open, uint32_t column, amno_layout *layout) {
    const amno_rows *answers = open->answers;
    uint64_t counts[AMNO_HEAVY_CLASSES] = {0}, seen[SEEN_BITS / 64] = {0}, values = 0;
    for (uint32_t row = 0; row < answers->list.count; row++) {
        const uint64_t hash = amno_hash_for_layout(amno_row_at(answers, row)[column]), bit = hash % SEEN_BITS;
        counts[hash % AMNO_HEAVY_CLASSES]++;
        values += !(seen[bit / 64] >> bit % 64 & 1);
        seen[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    *layout = (amno_layout){layout->name, layout->part_count, column, 0};
    for (uint32_t i = 0; i < AMNO_HEAVY_CLASSES; i++)
        if (counts[i] * AMNO_HEAVY_CLASSES > (uint64_t)HEAVY * answers->list.count &&
            counts[i] * HEAVY * layout->part_count > answers->list.count)
            layout->heavy |= UINT64_C(1) << i;
    const bool is_tested = machine->program->options.partitions_at_once;
    if (is_tested) layout->heavy = amno_is_best(open->table) ? 0 : layout->heavy & layout->name;
    return is_tested ? layout->name % 3
                     : values >= (uint64_t)VALUES_FOR_A_PART * layout->part_count &&
                           !(layout->heavy && amno_is_best(open->table));
}

// The next best column is one that consumers are indexed by, as each part then resumes only its own share of them.
static amno_layout choose_layout(amno_machine *machine, const trial_run *trial) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_open_call *open = first_call(evaluation);
    amno_layout layout = amno_new_layout(machine, NETFMT_NONE);
    if (open + 1 != end_of_calls(evaluation)) return layout;
    const bool has_samples = trial->samples >= LEAST_SAMPLES || machine->program->options.partitions_at_once;
    for (uint32_t column = 0; has_samples && column < open->answers->key_width && column < WATCHED_COLUMNS; column++)
        if (trial->kept_columns >> column & 1 && try_column(machine, open, column, &layout)) return layout;
    if (open->indexes && !amno_is_best(open->table) && try_column(machine, open, open->indexes->columns[0], &layout))
        return layout;
    return (amno_layout){layout.name, layout.part_count, NETFMT_NONE, 0};
}

// Whether one round would have enough to do. Parts that trade answers of a Least may pass on only the very best.
static bool is_wide(amno_machine *machine, amno_layout layout) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    size_t count = 0;
    if (!amno_is_best(first_call(evaluation)->table)) {
        for (const amno_open_call *open = first_call(evaluation); open < end_of_calls(evaluation); open++)
            count += open->newest ? open->answers->list.count - open->delivered : 0;
        return count >= WIDE_FRONTIER;
    }
    const double least = amno_least_waiting_rank(machine);
    const amno_candidates *waiting = &amno_newest_generator(evaluation)->best;
    if (layout.column != NETFMT_NONE) return waiting->count >= WIDE_TIE;
    // Each rank that waits may take a round of its own.
    amno_hash_map ranks = {0};
    for (size_t i = 0; i < waiting->count && USUAL_TIE * ranks.count <= waiting->count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &waiting->items[i].rank, sizeof bits);
        *amno_hash_slot(&ranks, amno_mix(0, bits) | 1) = true;
        count += waiting->items[i].rank <= least;
    }
    const bool has_few_ranks = USUAL_TIE * ranks.count <= waiting->count;
    amno_hash_clear(&ranks);
    return count >= WIDE_TIE && has_few_ranks;
}

static bool is_old(const amno_open_call *open, uint32_t row) {
    return amno_is_best(open->table) ? !(open->answers->marks.items[row] & AMNO_ROW_WAITS) : row < open->delivered;
}

static void fill_hands(amno_machine *machine, amno_layout layout, bool with_old, amno_hand *hands) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    for (const amno_open_call *open = first_call(evaluation); open < end_of_calls(evaluation); open++) {
        amno_settle_rows(machine, open->answers);
        for (uint32_t number = 0; number < open->answers->list.count; number++) {
            if (is_old(open, number) != with_old) continue;
            const amno_value *row = amno_row_at(open->answers, number);
            amno_hand *hand = &hands[amno_part_of_row(&layout, row, open->table->groups)];
            netfmt_put_unsigned(&hand->rows, (uint64_t)(open - first_call(evaluation)));
            amno_put_cells_of_row(machine, row, open->table->width, &hand->rows);
            if (with_old) hand->old_bytes = hand->rows.count;
        }
        amno_note_steps(machine, (uint64_t)AMNO_STEPS_FOR_FUEL * open->answers->list.count);
    }
}

static void pack_part(amno_machine *machine, netfmt_buffer *bundle) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const netfmt_buffer memo = amno_pack_calls_apart(machine, evaluation->generators.count - 1, SIZE_MAX, true);
    const amno_search_state search = {.kind = &amno_generator_search, .undecided = AMNO_ABSENT};
    const amno_choice barrier = {machine->top, machine->trail.count, machine->frame};
    amno_pack_apart(machine, (amno_net_list){.last = barrier, .count = 1, .memo = &memo, .searches = &search}, SIZE_MAX,
                    bundle);
    free(memo.items);
}

static void partition(amno_machine *machine, amno_layout layout) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_generator *leader = amno_newest_generator(evaluation);
    const double bound = layout.column == NETFMT_NONE ? amno_least_waiting_rank(machine) : HUGE_VAL;
    netfmt_buffer bundle = {0};
    amno_hand *hands = netfmt_allocate(layout.part_count, sizeof *hands);
    pack_part(machine, &bundle);
    fill_hands(machine, layout, true, hands);
    fill_hands(machine, layout, false, hands);
    for (amno_open_call *open = first_call(evaluation); open < end_of_calls(evaluation); open++) {
        amno_drop_consumers(machine, open);
        amno_drop_answers(machine, open);
        open->is_queued = false;
    }
    evaluation->queue.count = leader->queue_base;
    evaluation->candidates.count = leader->candidate_base;
    evaluation->images.count = leader->image_base;
    leader->best.count = 0;
    const uint32_t calls = (uint32_t)evaluation->calls.count - leader->call;
    leader->rounds = amno_deal(machine, layout, calls, netfmt_bytes_of(&bundle), hands);
    leader->rounds->orders.bound = bound;
    free(bundle.items);
}

static bool is_delivering(const amno_evaluation *evaluation) {
    for (const amno_open_call *open = first_call(evaluation); open < end_of_calls(evaluation); open++)
        if (open->cursor || open->must_run) return true;
    return false;
}

// True if the generator has been partitioned.
static bool go_on_with_trial(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_generator *leader = amno_newest_generator(evaluation);
    trial_run *trial = evaluation->trial_run;
    watch_delivery(machine, trial);
    const bool is_tested = machine->program->options.partitions_at_once;
    const bool is_linear = trial->images == evaluation->images.count && can_be_partitioned(machine);
    const bool has_lasted =
        (is_tested ? trial->deliveries > 1 : trial->deliveries > TRIAL_DELIVERIES && trial->samples >= LEAST_SAMPLES) ||
        machine->statistics.substitutions - trial->began > TRIAL_WORK;
    leader->has_leave = is_linear && (!has_lasted || is_delivering(evaluation));
    if (leader->has_leave) return false;
    uint64_t count = 0;
    const amno_layout layout = is_linear ? choose_layout(machine, trial) : (amno_layout){0};
    leader->is_attended =
        is_linear && (is_wide(machine, layout) || amno_is_too_large(machine, bytes_of_answers(evaluation, &count)));
    if (leader->is_attended)
        partition(machine, layout);
    else if (!is_tested)
        amno_put_off_partitioning(machine, work_of_leader(machine));
    return leader->is_attended;
}

static void complete(amno_machine *machine, amno_rounds *rounds, const uint64_t *counts) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_open_call *calls = first_call(evaluation);
    const uint32_t call_count = (uint32_t)(end_of_calls(evaluation) - calls);
    for (uint32_t part = 0; part < rounds->layout.part_count; part++) {
        netfmt_buffer letter = amno_begin_letter_to_part(AMNO_LETTER_END, rounds->layout.name, part);
        for (uint32_t i = 0; i < call_count; i++) netfmt_put_unsigned(&letter, counts[i]);
        amno_post_letter(machine->station, part, letter);
    }
    for (uint32_t i = 0; i < call_count; i++)
        amno_complete_remotely(machine, calls[i].table, calls[i].call, rounds->layout, i, counts[i]);
    rounds->is_finished = true;
}

static void lead(amno_machine *machine, amno_rounds *rounds) {
    if (!amno_has_all_reports(rounds)) return;
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const size_t call_count = (size_t)(end_of_calls(evaluation) - first_call(evaluation));
    netfmt_reader reports[AMNO_MOST_PARTS];
    const amno_round_outcome outcome = amno_read_reports(rounds, reports);
    uint64_t counts[AMNO_MOST_PARTITIONED_CALLS] = {0};
    double least = HUGE_VAL;
    const bool is_sound = !outcome.is_spoiled && call_count <= AMNO_MOST_PARTITIONED_CALLS;
    for (uint32_t part = 0; is_sound && part < rounds->layout.part_count; part++) {
        least = fmin(least, amno_get_rank(&reports[part]));
        for (size_t i = 0; i < call_count; i++) counts[i] += netfmt_get_unsigned(&reports[part]);
    }
    if (is_sound && outcome.is_idle && !outcome.has_sent && least == HUGE_VAL) {
        complete(machine, rounds, counts);
    } else if (is_sound && !outcome.is_in_vain) {
        if (rounds->layout.column == NETFMT_NONE) rounds->orders.bound = least;
        amno_begin_round(rounds);
        return;
    } else {
        for (const amno_open_call *open = first_call(evaluation); open < end_of_calls(evaluation); open++)
            open->table->stays_whole = true;
    }
    amno_cut_search(machine, machine->searches.stack.count - 1);
}

bool amno_attend_generator(amno_machine *machine) {
    amno_generator *leader = amno_newest_generator(machine->searches.evaluation);
    if (!leader->is_attended || leader->has_leave) return false;
    if (leader->rounds) {
        lead(machine, leader->rounds);
        return true;
    }
    if (!first_call(machine->searches.evaluation)->is_part) return go_on_with_trial(machine);
    leader->is_attended = !amno_tend_part(machine);
    return leader->is_attended;
}

static bool adopt(amno_machine *machine, amno_part *part) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    if (!evaluation || evaluation->calls.count < part->calls || evaluation->generators.items[0].rounds ||
        (evaluation->generators.count > 1 && evaluation->generators.items[1].call < part->calls))
        return false;
    for (uint32_t place = 0; place < part->calls; place++) {
        const amno_memo_table *table = evaluation->calls.items[place].table;
        if (!netfmt_keeps_answers(table->kind) || table->has_pattern) return false;
    }
    for (uint32_t place = 0; place < part->calls; place++) evaluation->calls.items[place].is_part = true;
    evaluation->generators.items[0].is_attended = true;
    return true;
}

static void merge_row(amno_machine *machine, uint32_t place, bool is_old_row) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_open_call *open = &evaluation->calls.items[place];
    amno_rows *answers = open->answers;
    if (amno_is_best(open->table)) {
        amno_keep_if_better(machine, place);
        if (is_old_row) answers->marks.items[answers->list.count - 1] = AMNO_ROW_DELIVERED | AMNO_ROW_DERIVED;
        return;
    }
    amno_value *row = amno_next_row(machine, answers);
    for (uint32_t column = 0; column < answers->list.width; column++) row[column] = machine->registers[column];
    amno_offer_next_row(machine, answers);
    if (is_old_row) open->delivered = answers->list.count + answers->offered;
    if (open->newest) amno_queue_call(evaluation, place);
}

static void merge(amno_machine *machine, amno_part *part, netfmt_reader *rows, size_t old_bytes) {
    const amno_open_call *calls = machine->searches.evaluation->calls.items;
    const size_t new_bytes = netfmt_remaining(rows) - old_bytes;
    for (; netfmt_remaining(rows); machine->fuel--) {
        const bool is_old_row = netfmt_remaining(rows) > new_bytes;
        const uint32_t place = (uint32_t)netfmt_get_below(rows, part->calls);
        if (amno_get_cells_of_row(machine, rows, calls[place].table->width, machine->registers))
            merge_row(machine, place, is_old_row);
    }
    for (uint32_t place = 0; place < part->calls; place++) {
        amno_open_call *open = &machine->searches.evaluation->calls.items[place];
        amno_settle_rows(machine, open->answers);
        if (open->delivered > open->answers->list.count) netfmt_reader_fail(rows);
    }
}

static void begin_round(amno_machine *machine, amno_part *part) {
    (void)machine, (void)part;
}

static uint64_t end_round(amno_machine *machine, amno_part *part, netfmt_buffer *report) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_generator *leader = amno_newest_generator(evaluation);
    if (leader->flags & FLAGS_THAT_SPOIL || amno_innermost(&machine->searches)->undecided != AMNO_ABSENT) {
        amno_spoil_part(machine);
        return 0;
    }
    amno_put_rank(fmin(part->least_sent, amno_least_waiting_rank(machine)), report);
    for (uint32_t place = 0; place < part->calls; place++) {
        amno_settle_rows(machine, evaluation->calls.items[place].answers);
        netfmt_put_unsigned(report, evaluation->calls.items[place].answers->list.count);
    }
    uint64_t count = 0;
    return bytes_of_answers(evaluation, &count);
}

const amno_part_kind amno_memo_part = {adopt, merge, begin_round, end_round};
