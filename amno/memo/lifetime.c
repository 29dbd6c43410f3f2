#include "amno/memo/lifetime.h"

#include "amno/core/station.h"
#include "amno/memo/call.h"

void amno_open_memo(amno_program *program) {
    amno_memo *memo = program->memo = netfmt_allocate(1, sizeof *memo);
    atomic_flag_clear(&memo->lock);
    program->call_remembered = amno_call_remembered;
    for (uint32_t operation = AMNO_FIRST_RELATION; operation < program->operation_count; operation++) {
        const amno_relation *relation = &program->relations[operation];
        if (relation->source->kind < NETFMT_NOT) continue;
        const uint32_t searched = program->relations[AMNO_FIRST_RELATION + relation->source->searched].count;
        if (relation->count > memo->widest) memo->widest = relation->count;
        if (searched > memo->widest) memo->widest = searched;
    }
}

void amno_mark_remembering_cycles(amno_program *program) {
    amno_relation *first = program->relations + AMNO_FIRST_RELATION,
                  *end = program->relations + program->operation_count;
    for (const amno_relation *relation = first; relation < end; relation++)
        if (relation->on_cycle && netfmt_is_remembered(relation->source->kind))
            program->relations[relation->component].cycle_remembers = true;
    for (amno_relation *relation = first; relation < end; relation++)
        relation->cycle_remembers = program->relations[relation->component].cycle_remembers;
}

void amno_free_memo(amno_program *program) {
    amno_memo *memo = program->memo;
    for (uint32_t operation = 0; operation < program->operation_count; operation++)
        amno_free_tables(&program->relations[operation]);
    for (size_t i = 0; i < memo->kept_rows.count; i++) {
        amno_free_rows(NULL, memo->kept_rows.items[i]);
        free(memo->kept_rows.items[i]);
    }
    for (uint32_t i = 0; i < memo->chunk_count; i++) free(memo->chunks[i].start);
    void *const blocks[] = {memo->terms.items, memo->term_slots, (void *)memo->kept_rows.items,
                            (void *)memo->evaluations.items, memo};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

static void wake_awaiters(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    if (atomic_load(&evaluation->awaiter_count) == 0) return;
    netfmt_watch *watch = netfmt_set_watch(NULL);
    amno_acquire(&machine->program->memo->lock);
    for (size_t i = evaluation->awaiters.count; i-- > 0;) {
        const amno_awaiter awaiter = evaluation->awaiters.items[i];
        const amno_value state = amno_state_of(awaiter.call);
        if (!amno_is_complete(state) && amno_header_size(state) == evaluation->id + 1 && evaluation->may_be_awaited)
            continue;
        amno_post_letter(machine->station, awaiter.station, amno_begin_letter(AMNO_LETTER_REPLY, awaiter.name));
        evaluation->awaiters.items[i] = evaluation->awaiters.items[--evaluation->awaiters.count];
    }
    atomic_store(&evaluation->awaiter_count, evaluation->awaiters.count);
    amno_release(&machine->program->memo->lock);
    netfmt_set_watch(watch);
}

void amno_free_evaluation(amno_machine *machine) {
    amno_memo *memo = machine->program->memo;
    amno_evaluation *evaluation = machine->searches.evaluation;
    wake_awaiters(machine);
    amno_acquire(&memo->lock);
    memo->evaluations.items[evaluation->id] = NULL;
    amno_release(&memo->lock);
    for (size_t i = 0; i < evaluation->spare_rows.count; i++) {
        amno_free_rows(machine, evaluation->spare_rows.items[i]);
        free(evaluation->spare_rows.items[i]);
    }
    amno_hash_clear(&evaluation->twins);
    void *const blocks[] = {
        evaluation->calls.items,      evaluation->generators.items, evaluation->queue.items,
        evaluation->candidates.items, evaluation->images.items,     (void *)evaluation->spare_rows.items,
        evaluation->points,           evaluation->is_key,           evaluation->columns.items,
        evaluation->awaiters.items,   evaluation->trial_run,        evaluation};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    machine->searches.evaluation = NULL;
}

void amno_suspend_evaluation(amno_machine *machine) {
    amno_acquire(&machine->program->memo->lock);
    machine->searches.evaluation->may_be_awaited = false;
    amno_release(&machine->program->memo->lock);
}

// The evaluation that has run longest has most to lose if the complete calls go to another rank.
void amno_end_slice_of_evaluation(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    if (!evaluation->has_waited) atomic_store_explicit(&evaluation->awaited, NETFMT_NONE, memory_order_relaxed);
    evaluation->slices_waited = evaluation->has_waited ? evaluation->slices_waited + 1 : 0;
    evaluation->has_waited = false;
    wake_awaiters(machine);
    const bool has_nets = machine->next == AMNO_PROCEED || amno_choice_count(machine) > 0;
    const uint64_t weight = !has_nets || machine->fork_task.is_on || machine->type_errors.probe_depth ? 0
                            : evaluation->calls.count ? 2 + machine->statistics.substitutions - evaluation->began
                                                      : 1;
    atomic_store_explicit(&evaluation->weight, weight, memory_order_relaxed);
}

bool amno_saves_complete_calls(const amno_machine *machine) {
    amno_memo *memo = machine->program->memo;
    const amno_evaluation *heaviest = NULL;
    amno_acquire(&memo->lock);
    for (size_t id = 0; id < memo->evaluations.count; id++) {
        const amno_evaluation *other = memo->evaluations.items[id];
        if (other && other->weight > (heaviest ? heaviest->weight : 0)) heaviest = other;
    }
    amno_release(&memo->lock);
    return heaviest == machine->searches.evaluation;
}

int64_t amno_remembered_bytes(const amno_program *program) {
    return program->memo->charged;
}

amno_table_statistics amno_count_tables(const amno_program *program, uint32_t relation) {
    amno_table_statistics sum = {0};
    const amno_memo_table *first = amno_first_table(program, AMNO_FIRST_RELATION + relation);
    for (const amno_memo_table *table = first; table; table = table->other) {
        sum.calls += table->call_count;
        sum.answers += table->answer_count;
        sum.bytes += amno_bytes_of_table(table);
    }
    for (size_t id = 0; first && id < program->memo->evaluations.count; id++) {
        const amno_evaluation *evaluation = program->memo->evaluations.items[id];
        for (size_t place = 0; evaluation && place < evaluation->calls.count; place++) {
            const amno_open_call *open = &evaluation->calls.items[place];
            if (open->table->operation != first->operation) continue;
            sum.answers += open->answers->list.count;
            sum.bytes += open->answers->charged;
        }
    }
    return sum;
}
