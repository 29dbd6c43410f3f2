#include "amno/memo/best.h"

#include "amno/core/part.h"
#include "amno/memo/intern.h"
#include "amno/term/number.h"
#include "amno/term/sort.h"

#include <float.h>
#include <math.h>

enum { BRANCHES = 4, DEEPEST_RANKED = 4, RANKED_BYTES = 6 };

// About the value's place in standard order, among others of its kind.
static double rank_of(amno_value value) {
    if (AMNO_LIKELY(amno_is_small(value))) return (double)amno_number(value);
    for (uint32_t depth = 0; amno_is_compound(value) && depth < DEEPEST_RANKED; depth++)
        value = amno_resolve(amno_children(value)[0]);
    if (amno_is_short(value)) {
        const netfmt_decimal decimal = amno_decimal_of(value);
        return (double)decimal.mantissa / (double)netfmt_powers_of_ten[decimal.scale];
    }
    amno_number_view view;
    // A rank is finite, so that none passes for the lack of one.
    if (amno_is_number(value)) return fmax(-DBL_MAX, fmin(DBL_MAX, mpq_get_d(amno_view_number(&view, value))));
    const netfmt_bytes text = amno_is_string(value) ? amno_text_of(value) : (netfmt_bytes){0};
    uint64_t prefix = 0;
    for (size_t i = 0; i < RANKED_BYTES; i++) prefix = prefix << 8 | (i < text.length ? text.data[i] : 0);
    return (double)prefix;
}

double amno_rank_in(const amno_memo_table *table, amno_value value) {
    return table->kind == NETFMT_LEAST ? rank_of(value) : -rank_of(value);
}

void amno_nominate(amno_machine *machine, uint32_t place, uint32_t row) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_open_call *open = &evaluation->calls.items[place];
    const double rank = amno_rank_in(open->table, amno_row_at(open->answers, row)[open->table->groups]);
    const bool grows = evaluation->candidates.count == evaluation->candidates.capacity;
    NETFMT_PUSH(evaluation->candidates, (amno_candidate){rank, place, row});
    if (grows) amno_charge_evaluation(machine);
}

void amno_nominate_all(amno_machine *machine, uint32_t place) {
    const amno_rows *answers = machine->searches.evaluation->calls.items[place].answers;
    for (uint32_t row = 0; row < answers->list.count; row++)
        if (answers->marks.items[row] & AMNO_ROW_WAITS) amno_nominate(machine, place, row);
}

static bool intern_all(amno_machine *machine, const amno_value *values, uint32_t count, amno_value *interned) {
    for (uint32_t i = 0; i < count; i++)
        if ((interned[i] = amno_intern(machine, values[i])) == AMNO_ABSENT) return false;
    return true;
}

// For interned outputs whose first are equal: negative if the left ones win.
static int32_t break_tie(amno_machine *machine, const amno_value *left, const amno_value *right, uint32_t count) {
    uint64_t left_size = 0, right_size = 0;
    for (uint32_t i = 1; i < count; i++) {
        left_size = amno_add_sizes(left_size, amno_size_of(left[i]));
        right_size = amno_add_sizes(right_size, amno_size_of(right[i]));
    }
    if (left_size != right_size) return left_size < right_size ? -1 : 1;
    for (uint32_t i = 1; i < count; i++)
        if (left[i] != right[i]) return amno_order(machine, left[i], right[i]);
    return 0;
}

bool amno_keep_if_better(amno_machine *machine, uint32_t place) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_open_call *open = &evaluation->calls.items[place];
    amno_rows *answers = open->answers;
    const uint32_t groups = open->table->groups, count = answers->list.width - groups, before = answers->list.count;
    const amno_value *outputs = machine->registers + groups;
    amno_value *offer = amno_next_row(machine, answers);
    if (!intern_all(machine, machine->registers, groups, offer)) return false;
    for (uint32_t i = 0; i < count; i++)
        if (!amno_is_known(machine, outputs[i])) return false;
    const uint32_t row = amno_add_row(machine, answers);
    amno_value *kept = amno_row_at(answers, row) + groups;
    if (row == before) {
        intern_all(machine, outputs, count, kept);
        NETFMT_PUSH(answers->marks, 0);
    } else {
        // What loses is never interned.
        int32_t order = amno_order(machine, outputs[0], kept[0]);
        if (open->table->kind == NETFMT_GREATEST) order = (order < 0) - (order > 0);
        if (order > 0) return true;
        intern_all(machine, outputs, count, offer + groups);
        if (order == 0) order = break_tie(machine, offer + groups, kept, count);
        if (order == 0) answers->marks.items[row] |= AMNO_ROW_DERIVED;
        if (order >= 0) return true;
        for (uint32_t i = 0; i < count; i++) kept[i] = offer[groups + i];
    }
    uint8_t *marks = &answers->marks.items[row];
    if (*marks & AMNO_ROW_DELIVERED) amno_newest_generator(evaluation)->flags |= AMNO_HAS_BEATEN;
    *marks |= AMNO_ROW_WAITS | AMNO_ROW_DERIVED;
    if (open->newest) amno_nominate(machine, place, row);
    return true;
}

static void push(amno_candidates *heap, amno_candidate candidate) {
    size_t at = heap->count++;
    for (; at > 0 && candidate.rank < heap->items[(at - 1) / BRANCHES].rank; at = (at - 1) / BRANCHES)
        heap->items[at] = heap->items[(at - 1) / BRANCHES];
    heap->items[at] = candidate;
}

static amno_candidate pop(amno_candidates *heap) {
    amno_candidate *items = heap->items;
    const amno_candidate first = items[0], last = items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; child = BRANCHES * at + 1) {
        const size_t end = child + BRANCHES < heap->count ? child + BRANCHES : heap->count;
        size_t least = child;
        while (++child < end) least = items[child].rank < items[least].rank ? child : least;
        if (last.rank <= items[least].rank) break;
        items[at] = items[least];
        at = least;
    }
    items[at] = last;
    return first;
}

void amno_admit_candidates(amno_machine *machine, amno_generator *leader) {
    amno_candidates *candidates = &machine->searches.evaluation->candidates;
    const size_t capacity = leader->best.capacity;
    NETFMT_RESERVE(leader->best, candidates->count - leader->candidate_base);
    if (leader->best.capacity != capacity)
        amno_charge(machine, (int64_t)((leader->best.capacity - capacity) * sizeof(amno_candidate)));
    while (candidates->count > leader->candidate_base) push(&leader->best, candidates->items[--candidates->count]);
}

static inline uint8_t *marks_of(const amno_evaluation *evaluation, amno_candidate candidate) {
    return &evaluation->calls.items[candidate.call].answers->marks.items[candidate.row];
}

double amno_least_waiting_rank(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_generator *leader = amno_newest_generator(evaluation);
    amno_admit_candidates(machine, leader);
    while (leader->best.count && !(*marks_of(evaluation, leader->best.items[0]) & AMNO_ROW_WAITS)) pop(&leader->best);
    return leader->best.count ? leader->best.items[0].rank : HUGE_VAL;
}

bool amno_take_candidate(amno_machine *machine, amno_candidate *taken) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_generator *leader = amno_newest_generator(evaluation);
    const double bound = evaluation->calls.items[leader->call].is_part ? machine->part->orders.bound : HUGE_VAL;
    for (;;) {
        if (evaluation->candidates.count > leader->candidate_base &&
            (leader->best.count == 0 || !(leader->flags & AMNO_HAS_BEATEN)))
            amno_admit_candidates(machine, leader);
        if (leader->best.count == 0 || leader->best.items[0].rank > bound) return false;
        *taken = pop(&leader->best);
        amno_note_steps(machine, 1);
        uint8_t *marks = marks_of(evaluation, *taken);
        if (!(*marks & AMNO_ROW_WAITS)) continue;
        *marks = (uint8_t)((*marks & ~AMNO_ROW_WAITS) | AMNO_ROW_DELIVERED);
        return true;
    }
}

void amno_hand_candidates_down(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_candidates *best = &amno_newest_generator(evaluation)->best;
    amno_note_steps(machine, best->count);
    while (best->count) NETFMT_PUSH(evaluation->candidates, best->items[--best->count]);
}
