#include "amno/memo/widening.h"

#include "amno/memo/fixpoint.h"
#include "amno/memo/intern.h"
#include "amno/term/box.h"

// A shorter run may end by itself, where the wider call would not.
enum { GROWING_CALLS = 16, CALLS_LOOKED_AT = 128 };

static bool knows_inputs(const amno_memo_table *table, uint32_t inputs) {
    return memchr(table->is_key, false, inputs) == NULL;
}

static uint64_t size_of_outputs(const amno_memo_table *table, const amno_value *key, uint32_t inputs) {
    uint64_t size = 0;
    for (uint32_t i = inputs; i < table->key_width; i++)
        size = amno_add_sizes(size, amno_is_string(key[i]) ? 1 + amno_text_of(key[i]).length : amno_size_of(key[i]));
    return size;
}

amno_memo_table *amno_widen_call(amno_machine *machine, const amno_memo_table *table) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const uint32_t inputs = machine->program->relations[table->operation].inputs;
    if (table->key_width <= inputs || evaluation->calls.count < GROWING_CALLS || !knows_inputs(table, inputs) ||
        !amno_is_in_generator(machine) || amno_newest_generator(evaluation)->flags & AMNO_IS_EXACT)
        return NULL;
    uint64_t size = size_of_outputs(table, evaluation->key, inputs);
    uint32_t run = 0;
    for (size_t back = 1; size > GROWING_CALLS - run && run < GROWING_CALLS; back++) {
        if (back > CALLS_LOOKED_AT || back > evaluation->calls.count) return NULL;
        const amno_open_call *open = &evaluation->calls.items[evaluation->calls.count - back];
        if (open->table->operation != table->operation || !knows_inputs(open->table, inputs) ||
            !amno_same_words(open->call->key, evaluation->key, inputs))
            continue;
        const uint64_t smaller = size_of_outputs(open->table, open->call->key, inputs);
        if (smaller < size) size = smaller, run++;
    }
    if (run < GROWING_CALLS) return NULL;
    for (uint32_t i = inputs; i < table->span; i++) evaluation->is_key[i] = false;
    amno_memo_table *wider = amno_table_for(machine->program, table->operation, evaluation->is_key, false);
    const amno_call *call = amno_find_call(wider, evaluation->key);
    return !call || amno_state_of(call) == AMNO_NOT_EVALUATED ? wider : NULL;
}
