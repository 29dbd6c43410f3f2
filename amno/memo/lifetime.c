#include "amno/memo/lifetime.h"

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

void amno_free_evaluation(amno_machine *machine) {
    amno_memo *memo = machine->program->memo;
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_acquire(&memo->lock);
    memo->evaluations.items[evaluation->id] = NULL;
    amno_release(&memo->lock);
    for (size_t i = 0; i < evaluation->spare_rows.count; i++) {
        amno_free_rows(machine, evaluation->spare_rows.items[i]);
        free(evaluation->spare_rows.items[i]);
    }
    amno_hash_clear(&evaluation->twins);
    void *const blocks[] = {evaluation->calls.items,   evaluation->generators.items,
                            evaluation->queue.items,   evaluation->candidates.items,
                            evaluation->images.items,  (void *)evaluation->spare_rows.items,
                            evaluation->points,        evaluation->is_key,
                            evaluation->columns.items, evaluation};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    machine->searches.evaluation = NULL;
}

// The evaluation that has run longest has most to lose if the complete calls go to another rank.
void amno_end_slice_of_evaluation(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    if (!evaluation->has_waited) atomic_store_explicit(&evaluation->awaited, NETFMT_NONE, memory_order_relaxed);
    evaluation->has_waited = false;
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
