#include "amno/memo/evaluation.h"

#include "amno/memo/intern.h"
#include "amno/search/rounds.h"
#include "amno/search/verdict.h"
#include "amno/term/box.h"

enum { MOST_SPARE_ROWS = 1 << 10, CALLS_BETWEEN_CHARGES = 1 << 8, MOST_WAITED_FUEL = 1 << 16 };
// Most waits are short. After so many slices the machine is parked, and its worker may help with the call.
enum { SLICES_BEFORE_PARKING = 8 };

amno_evaluation *amno_new_evaluation(amno_machine *machine) {
    amno_memo *memo = machine->program->memo;
    amno_evaluation *evaluation = machine->searches.evaluation = netfmt_allocate(1, sizeof *evaluation);
    const size_t room = (size_t)memo->widest + 1;
    evaluation->points = netfmt_allocate(3 * room, sizeof(amno_value));
    evaluation->key = evaluation->points + room;
    evaluation->other_key = evaluation->key + room;
    evaluation->is_key = netfmt_allocate(room, sizeof(bool));
    evaluation->awaited = NETFMT_NONE;
    NETFMT_PUSH(evaluation->images, 0);
    amno_acquire(&memo->lock);
    while (evaluation->id < memo->evaluations.count && memo->evaluations.items[evaluation->id]) evaluation->id++;
    if (evaluation->id == memo->evaluations.count) AMNO_PUSH_LOCKED(memo->evaluations, NULL);
    memo->evaluations.items[evaluation->id] = evaluation;
    amno_release(&memo->lock);
    return evaluation;
}

void amno_charge_evaluation(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const size_t bytes = evaluation->calls.capacity * (sizeof(amno_open_call) + sizeof(amno_rows)) +
                         evaluation->generators.capacity * (sizeof(amno_generator) + sizeof(amno_search_state)) +
                         evaluation->candidates.capacity * sizeof(amno_candidate) +
                         evaluation->images.capacity * sizeof(amno_value);
    if (bytes == evaluation->charged) return;
    amno_charge(machine, (int64_t)bytes - (int64_t)evaluation->charged);
    evaluation->charged = bytes;
}

uint32_t amno_place_of_call(const amno_evaluation *evaluation, const amno_call *call, amno_value state) {
    const uint64_t twin = amno_hash_get(&evaluation->twins, amno_tagged(call, 0));
    if (twin && twin <= evaluation->calls.count && evaluation->calls.items[twin - 1].call == call)
        return (uint32_t)twin - 1;
    return amno_header_size(state) == evaluation->id + 1 ? amno_header_id(state) : NETFMT_NONE;
}

// The call may be under way in a machine that waits for this share or part, if it is of the same cycle.
static bool may_be_waited_for(const amno_machine *machine, const amno_memo_table *table) {
    const amno_relation *relations = machine->program->relations, *called = &relations[table->operation];
    if (!called->on_cycle) return false;
    if (machine->part && machine->part->calls)
        return called->component == relations[machine->searches.evaluation->calls.items[0].table->operation].component;
    return !called->cycle_remembers && (machine->part || amno_does_share(machine));
}

// Under the memo's lock. The owner changes the state and then reads the count, so one of the two sees the other.
static void park_for_call(amno_machine *machine, amno_evaluation *owner, const amno_call *call, amno_value state,
                          uint64_t name) {
    const amno_awaiter awaiter = {call, machine->station->setup.number, name};
    AMNO_PUSH_LOCKED(owner->awaiters, awaiter);
    atomic_store(&owner->awaiter_count, owner->awaiters.count);
    machine->is_parked = machine->searches.is_blocked = atomic_load(&call->state) == state;
}

void amno_end_slice_waiting(amno_machine *machine) {
    machine->statistics.waits++;
    const int64_t fuel = machine->fuel < 1 ? 1 : machine->fuel < MOST_WAITED_FUEL ? machine->fuel : MOST_WAITED_FUEL;
    amno_note_steps(machine, (uint64_t)fuel * AMNO_STEPS_FOR_FUEL);
}

// Where machines would wait for each other, the last to come evaluates the call too.
bool amno_awaits_call(amno_machine *machine, const amno_memo_table *table, const amno_call *call, amno_value state) {
    if (state == AMNO_NOT_EVALUATED || machine->type_errors.probe_depth || may_be_waited_for(machine, table))
        return false;
    const bool parks = machine->station && !machine->fork_task.is_on &&
                       machine->searches.evaluation->slices_waited >= SLICES_BEFORE_PARKING;
    const uint64_t name = parks ? amno_expect_reply(machine)->name : 0;
    amno_memo *memo = machine->program->memo;
    amno_evaluation *evaluation = machine->searches.evaluation;
    const uint32_t owner = amno_header_size(state) - 1;
    amno_acquire(&memo->lock);
    const amno_evaluation *other = memo->evaluations.items[owner];
    bool waits = other && other->may_be_awaited;
    for (size_t steps = 0; waits && other; steps++) {
        const uint32_t next = other->awaited;
        waits = other != evaluation && steps < memo->evaluations.count;
        other = next == NETFMT_NONE ? NULL : memo->evaluations.items[next];
    }
    evaluation->awaited = waits ? owner : NETFMT_NONE;
    if (waits && parks) park_for_call(machine, memo->evaluations.items[owner], call, state, name);
    amno_release(&memo->lock);
    if (!waits) return false;
    evaluation->has_waited = true;
    amno_end_slice_waiting(machine);
    return true;
}

static void reset_answers(amno_machine *machine, const amno_memo_table *table, amno_rows *answers) {
    const bool is_collection = table->kind == NETFMT_SET || table->kind == NETFMT_BAG;
    amno_reset_rows(machine, answers, table->width, is_collection ? table->width : table->groups);
}

uint32_t amno_open_call_of(amno_machine *machine, amno_memo_table *table, amno_call *call, bool is_partial) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const uint32_t place = (uint32_t)evaluation->calls.count;
    if (place == 0) {
        evaluation->began = machine->statistics.substitutions;
        // A probe or a fork may never be run to its end.
        const bool is_sure = !machine->type_errors.probe_depth && !machine->fork_task.is_on;
        atomic_store_explicit(&evaluation->may_be_awaited, is_sure, memory_order_relaxed);
    }
    amno_rows *answers = evaluation->spare_rows.count ? evaluation->spare_rows.items[--evaluation->spare_rows.count]
                                                      : netfmt_allocate(1, sizeof *answers);
    reset_answers(machine, table, answers);
    NETFMT_PUSH(evaluation->calls,
                (amno_open_call){.table = table, .call = call, .answers = answers, .is_partial = is_partial});
    if ((place + 1) % CALLS_BETWEEN_CHARGES == 0) amno_charge_evaluation(machine);
    amno_value state = AMNO_NOT_EVALUATED;
    if (!is_partial && !atomic_compare_exchange_strong(&call->state, &state, amno_under_way(evaluation->id, place)))
        *amno_hash_slot(&evaluation->twins, amno_tagged(call, 0)) = place + 1;
    return place;
}

void amno_drop_consumers(amno_machine *machine, amno_open_call *open) {
    for (amno_consumer_index *index = open->indexes, *other = NULL; index; index = other) {
        other = index->other;
        amno_free_rows(machine, &index->keys);
        free(index);
    }
    open->indexes = NULL;
    open->newest = open->newest_unindexed = open->cursor = 0;
}

void amno_drop_answers(amno_machine *machine, amno_open_call *open) {
    reset_answers(machine, open->table, open->answers);
    open->delivered = 0;
}

amno_value amno_own_sum(amno_machine *machine, amno_value number) {
    if (!amno_is_box(number)) return number;
    const size_t length = amno_box_of(number)->length;
    amno_box *copy = netfmt_duplicate(amno_box_of(number), 1, sizeof *copy + length);
    copy->interned = false; // no collector ever sees it
    amno_charge(machine, (int64_t)amno_box_bytes(length));
    return amno_tagged(copy, AMNO_BOX);
}

void amno_free_sum(amno_machine *machine, amno_value sum) {
    if (!amno_is_box(sum)) return;
    amno_charge(machine, -(int64_t)amno_box_bytes(amno_box_of(sum)->length));
    free(amno_box_of(sum));
}

static void give_up_sums(amno_machine *machine, const amno_open_call *open, bool is_complete) {
    for (uint32_t row = 0; row < open->answers->list.count; row++) {
        amno_value *cell = amno_row_at(open->answers, row) + open->table->groups;
        const amno_value sum = *cell;
        if (is_complete) *cell = amno_intern(machine, sum);
        amno_free_sum(machine, sum);
    }
}

void amno_close_call(amno_machine *machine, bool is_complete) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const uint32_t place = (uint32_t)--evaluation->calls.count;
    amno_open_call *open = &evaluation->calls.items[place];
    if (open->indexes) amno_drop_consumers(machine, open);
    if (open->table->kind == NETFMT_TOTAL) give_up_sums(machine, open, is_complete);
    if (place == 0 && evaluation->twins.count) amno_hash_clear(&evaluation->twins);
    if (is_complete && amno_complete_call(machine, open->table, open->call, open->answers)) return;
    amno_value state = amno_under_way(evaluation->id, place);
    if (!is_complete) atomic_compare_exchange_strong(&open->call->state, &state, AMNO_NOT_EVALUATED);
    if (evaluation->spare_rows.count < MOST_SPARE_ROWS) {
        amno_reset_rows(machine, open->answers, 0, 0);
        NETFMT_PUSH(evaluation->spare_rows, open->answers);
    } else {
        amno_free_rows(machine, open->answers);
        free(open->answers);
    }
}

// What older calls have above its bases goes too, but a generator that depends on those is only dropped with them.
void amno_drop_generator(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_generator *generator = &evaluation->generators.items[--evaluation->generators.count];
    if (generator->rounds) amno_free_rounds(generator->rounds);
    while (evaluation->calls.count > generator->call) amno_close_call(machine, false);
    evaluation->queue.count = generator->queue_base;
    evaluation->candidates.count = generator->candidate_base;
    evaluation->images.count = evaluation->calls.count ? generator->image_base : 1;
    if (!generator->best.items) return;
    amno_charge(machine, -(int64_t)(generator->best.capacity * sizeof(amno_candidate)));
    free(generator->best.items);
}
