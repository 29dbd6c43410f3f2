// Reading what pack_memo.c writes.
#include "amno/codec/cycle.h"
#include "amno/errors/type_error.h"
#include "amno/memo/best.h"
#include "amno/memo/consumer.h"
#include "amno/memo/fixpoint.h"
#include "amno/memo/intern.h"
#include "amno/memo/keep.h"
#include "amno/memo/remote.h"
#include "amno/memo/row_codec.h"
#include "amno/memo/scan.h"
#include "amno/search/rounds.h"
#include "amno/share/unpacker.h"
#include "amno/term/number.h"

static uint32_t get_below(amno_unpacker *unpack, uint64_t bound) {
    return (uint32_t)netfmt_get_below(&unpack->decoder.reader, bound);
}

// Of things that take a byte at least.
static uint32_t get_count(amno_unpacker *unpack) {
    return get_below(unpack, netfmt_remaining(&unpack->decoder.reader));
}

static bool require(amno_unpacker *unpack, bool condition) {
    if (!condition) netfmt_reader_fail(&unpack->decoder.reader);
    return !unpack->decoder.reader.failed;
}

static bool is_sound(const amno_unpacker *unpack) {
    return !unpack->decoder.reader.failed;
}

// Later values that share it get the interned form, and so are not walked again.
static amno_value get_known(amno_unpacker *unpack) {
    amno_values *compounds = &unpack->decoder.compounds;
    const size_t before = compounds->count;
    const amno_value value = amno_decode(unpack->machine, &unpack->decoder);
    const amno_value interned = is_sound(unpack) ? amno_intern(unpack->machine, value) : AMNO_ABSENT;
    if (!require(unpack, interned != AMNO_ABSENT)) return AMNO_NIL;
    if (compounds->count > before && amno_is_compound(interned)) compounds->items[before] = interned;
    return interned;
}

static amno_value get_tokens(amno_unpacker *unpack) {
    return amno_intern_bytes(unpack->machine, netfmt_get_bytes(&unpack->decoder.reader));
}

static void get_rows(amno_unpacker *unpack, amno_rows *rows, bool has_repeats) {
    const uint32_t count = get_count(unpack), width = rows->list.width;
    rows->list.has_open_answer = get_below(unpack, width ? 2 : 1);
    while (rows->list.count < count && is_sound(unpack)) {
        amno_value *row = amno_next_row(unpack->machine, rows);
        const bool is_open = rows->list.has_open_answer && get_below(unpack, 2);
        for (uint32_t column = 0; column < width; column++)
            row[column] = !is_open ? get_known(unpack) : column ? AMNO_NIL : get_tokens(unpack);
        if (is_open) row[0] = amno_intern_compound(unpack->machine, AMNO_OPEN_ANSWER, row);
        if (width == 0) get_below(unpack, 1);
        const uint32_t number = rows->list.count;
        if (has_repeats)
            amno_append_row(rows);
        else
            require(unpack, amno_add_row(unpack->machine, rows) == number);
    }
}

static amno_value get_targets(amno_unpacker *unpack, amno_value parent, uint32_t width) {
    if (!require(unpack, width <= netfmt_remaining(&unpack->decoder.reader))) return AMNO_NIL;
    const amno_value targets = amno_new_record(&unpack->machine->top, width);
    uint32_t results = 0;
    for (amno_value *target = amno_children(targets); target < amno_children(targets) + width; target++) {
        *target = get_below(unpack, 2) ? amno_decode(unpack->machine, &unpack->decoder) : AMNO_ABSENT;
        results += *target == AMNO_ABSENT;
        const bool is_known = is_sound(unpack) && amno_is_surely_known(*target);
        const amno_value interned = is_known ? amno_intern(unpack->machine, *target) : AMNO_ABSENT;
        if (interned != AMNO_ABSENT) *target = interned;
    }
    require(unpack, results == amno_received_by(parent));
    return results == width ? AMNO_NIL : targets;
}

amno_value amno_unpack_scan(amno_unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    const amno_value parent = amno_unpack_parent(unpack);
    // Groups have a column for each unbound point inside a call's inputs, so they may be wider than any relation.
    const uint32_t width = get_below(unpack, NETFMT_ARITY_LIMIT + 1);
    const amno_value targets = get_targets(unpack, parent, width);
    amno_value box = 0;
    amno_evaluation_of(machine);
    amno_rows *rows = amno_new_boxed_rows(machine, width, &box);
    get_rows(unpack, rows, true);
    require(unpack, !rows->list.has_open_answer || width <= machine->program->memo->widest);
    return amno_new_boxed_scan(machine, parent, box, targets);
}

amno_value amno_unpack_keep(amno_unpacker *unpack) {
    const amno_evaluation *evaluation = unpack->machine->searches.evaluation;
    const uint32_t place = get_below(unpack, unpack->has_memo ? evaluation->calls.count : 0);
    return amno_new_keep_frame(unpack->machine, place,
                               is_sound(unpack) ? evaluation->calls.items[place].table->results : 0);
}

amno_value amno_unpack_generator(amno_unpacker *unpack) {
    const amno_value parent = amno_unpack_parent(unpack);
    require(unpack, amno_received_by(parent) == 0);
    return amno_new_fixpoint_frame(unpack->machine, parent);
}

static amno_call *get_call(amno_unpacker *unpack, amno_memo_table *table) {
    amno_value *key = unpack->machine->searches.evaluation->key;
    for (uint32_t i = 0; i < table->key_width - table->has_pattern; i++) key[i] = get_known(unpack);
    if (table->has_pattern) key[table->key_width - 1] = get_tokens(unpack);
    return is_sound(unpack) ? amno_add_call(unpack->machine, table, key) : NULL;
}

static void get_remote_call(amno_unpacker *unpack, amno_memo_table *table, amno_call *call) {
    const amno_layout layout = amno_get_layout(&unpack->decoder.reader);
    const uint32_t number = get_below(unpack, AMNO_MOST_PARTITIONED_CALLS);
    const uint64_t count = netfmt_get_below(&unpack->decoder.reader, AMNO_NAMES_END);
    if (require(unpack, netfmt_keeps_answers(table->kind)))
        amno_complete_remotely(unpack->machine, table, call, layout, number, count);
}

static void get_complete_calls(amno_unpacker *unpack, amno_memo_table *table) {
    amno_machine *machine = unpack->machine;
    amno_rows *answers = netfmt_allocate(1, sizeof *answers);
    for (uint32_t kind; (kind = get_below(unpack, 3));) {
        amno_call *call = get_call(unpack, table);
        if (kind == 2) {
            get_remote_call(unpack, table, call);
            continue;
        }
        amno_reset_rows(machine, answers, table->width, table->groups);
        get_rows(unpack, answers, false);
        answers->undecided = amno_get_cause(machine, &unpack->decoder.reader);
        if (!require(unpack, !answers->list.has_open_answer || table->kind == NETFMT_MEMO)) break;
        if (amno_complete_call(machine, table, call, answers)) answers = netfmt_allocate(1, sizeof *answers);
    }
    amno_free_rows(machine, answers);
    free(answers);
}

static void get_consumer(amno_unpacker *unpack, amno_values *names) {
    amno_machine *machine = unpack->machine;
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const uint32_t place = get_below(unpack, evaluation->calls.count);
    const amno_value parent = amno_unpack_parent(unpack);
    if (!is_sound(unpack)) return;
    const amno_memo_table *table = evaluation->calls.items[place].table;
    const amno_value targets = get_targets(unpack, parent, table->width);
    amno_value goals = AMNO_NIL;
    for (amno_value *tail = &goals; get_below(unpack, 2); tail = amno_cells(*tail) + 1) {
        const amno_value goal = amno_unpack_goal(unpack);
        *tail = amno_new_list(&machine->top, goal, AMNO_NIL);
    }
    if (require(unpack, netfmt_keeps_answers(table->kind)))
        NETFMT_PUSH(*names, amno_add_consumer(machine, place, parent, targets, goals, NULL));
}

static void get_consumers(amno_unpacker *unpack, amno_values *names) {
    for (amno_record record; (record = get_below(unpack, AMNO_RECORD_COUNT)) != AMNO_RECORD_MEMO && is_sound(unpack);) {
        if (record == AMNO_RECORD_CONSUMER)
            get_consumer(unpack, names);
        else if (require(unpack, record == AMNO_RECORD_GROUP || record == AMNO_RECORD_LONG_GROUP ||
                                     record == AMNO_RECORD_KEEP ||
                                     (record >= AMNO_RECORD_TEMPLATE && record <= AMNO_RECORD_YIELD)))
            amno_unpack_record(unpack, record);
    }
    NETFMT_PUSH(*names, unpack->machine->searches.evaluation->images.count);
}

static size_t get_consumer_of(amno_unpacker *unpack, const amno_values *names, uint32_t place) {
    const size_t name = names->items[get_below(unpack, names->count - 1)];
    return is_sound(unpack) &&
                   require(unpack, amno_consumer_at(unpack->machine->searches.evaluation, name)->call == place)
               ? name
               : 0;
}

static void get_state(amno_unpacker *unpack, uint32_t place, const amno_values *names) {
    amno_open_call *open = &unpack->machine->searches.evaluation->calls.items[place];
    amno_rows *answers = open->answers;
    get_rows(unpack, answers, open->table->kind == NETFMT_BAG);
    require(unpack, !answers->list.has_open_answer || open->table->kind == NETFMT_MEMO);
    for (uint32_t row = 0; row < answers->list.count; row++) {
        if (amno_is_best(open->table)) NETFMT_PUSH(answers->marks, (uint8_t)get_below(unpack, AMNO_ROW_MARKS + 1));
        if (open->table->kind != NETFMT_TOTAL && open->table->kind != NETFMT_COUNT) continue;
        amno_value *sum = amno_row_at(answers, row) + open->table->groups;
        require(unpack, open->table->kind == NETFMT_TOTAL ? amno_is_number(*sum) : amno_is_small(*sum));
        if (open->table->kind == NETFMT_TOTAL) *sum = amno_own_sum(unpack->machine, *sum);
    }
    open->delivered = get_below(unpack, (uint64_t)answers->list.count + 1);
    open->is_generating = get_below(unpack, 2);
    open->must_run = get_below(unpack, 2);
    open->is_queued = false;
    if (!get_below(unpack, 2)) return;
    open->row = get_below(unpack, answers->list.count);
    open->cursor = get_consumer_of(unpack, names, place);
    open->newest_due = get_consumer_of(unpack, names, place);
}

static void get_candidates(amno_unpacker *unpack) {
    const amno_evaluation *evaluation = unpack->machine->searches.evaluation;
    for (uint32_t count = get_count(unpack); count && is_sound(unpack); count--) {
        const uint32_t place = get_below(unpack, evaluation->calls.count);
        const uint32_t row =
            get_below(unpack, is_sound(unpack) ? evaluation->calls.items[place].answers->marks.count : 0);
        if (is_sound(unpack)) amno_nominate(unpack->machine, place, row);
    }
}

// Its search comes with its barrier.
static void get_generator(amno_unpacker *unpack, const amno_values *names) {
    amno_machine *machine = unpack->machine;
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_generator generator = {.call = get_below(unpack, evaluation->calls.count)};
    generator.floor = get_below(unpack, (uint64_t)generator.call + 2);
    generator.low = get_below(unpack, (uint64_t)generator.call + 1);
    generator.flags = get_below(unpack, AMNO_GENERATOR_FLAGS + 1);
    generator.queue_base = get_below(unpack, evaluation->queue.count + 1);
    const size_t candidates = generator.candidate_base = evaluation->candidates.count;
    const size_t candidate_base = get_below(unpack, candidates + 1);
    generator.image_base = names->items[get_below(unpack, names->count)];
    if (!require(unpack, evaluation->generators.count ? generator.call > amno_newest_generator(evaluation)->call
                                                      : generator.call == 0))
        return;
    get_candidates(unpack);
    amno_admit_candidates(machine, &generator);
    generator.candidate_base = candidate_base;
    if (get_below(unpack, 2)) generator.rounds = amno_get_rounds(machine, &unpack->decoder.reader);
    generator.is_attended = generator.rounds != NULL;
    NETFMT_PUSH(evaluation->generators, generator);
}

static void get_evaluation(amno_unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    amno_evaluation *evaluation = machine->searches.evaluation;
    for (uint32_t count = get_count(unpack); count && is_sound(unpack); count--) {
        amno_memo_table *table = amno_get_table(machine, &unpack->decoder.reader);
        amno_call *call = table ? get_call(unpack, table) : NULL;
        if (call) amno_open_call_of(machine, table, call, get_below(unpack, 2));
    }
    amno_values names = {0};
    get_consumers(unpack, &names);
    for (uint32_t place = 0; place < evaluation->calls.count; place++) get_state(unpack, place, &names);
    evaluation->queue.count = 0;
    for (uint32_t count = get_count(unpack); count && is_sound(unpack); count--) {
        const uint32_t place = get_below(unpack, evaluation->calls.count);
        if (is_sound(unpack)) amno_queue_call(evaluation, place);
    }
    get_candidates(unpack);
    for (uint32_t count = get_count(unpack); count && is_sound(unpack); count--) get_generator(unpack, &names);
    free(names.items);
    require(unpack, (evaluation->generators.count > 0) == (evaluation->calls.count > 0));
}

void amno_forget_unpacked_calls(amno_unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    amno_evaluation *evaluation = machine->searches.evaluation;
    while (evaluation->generators.count) amno_drop_generator(machine);
    while (evaluation->calls.count) amno_close_call(machine, false);
    evaluation->queue.count = evaluation->candidates.count = 0;
    evaluation->images.count = 1;
}

// All that it puts on the heap is interned or frozen at once.
void amno_unpack_memo(amno_unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    const netfmt_bytes bytes = netfmt_get_bytes(&unpack->decoder.reader);
    if (!require(unpack, !unpack->has_memo && machine->searches.stack.count == 0 && !unpack->joined &&
                             !machine->fork_task.is_on))
        return;
    amno_value *top = machine->top;
    amno_unpacker memo = amno_new_unpacker(machine, bytes, 0);
    amno_evaluation_of(machine);
    unpack->has_memo = memo.has_memo = true;
    for (uint32_t count = get_count(&memo); count && is_sound(&memo); count--) {
        const size_t before = memo.decoder.compounds.count;
        amno_value *free_cell = machine->top;
        if (amno_is_compound(get_known(&memo)) && memo.decoder.compounds.count == before + 1) machine->top = free_cell;
    }
    for (uint32_t count = get_count(&memo); count && is_sound(&memo); count--) {
        amno_memo_table *table = amno_get_table(machine, &memo.decoder.reader);
        if (table) get_complete_calls(&memo, table);
    }
    get_evaluation(&memo);
    require(unpack, is_sound(&memo));
    amno_free_unpacker(&memo);
    machine->top = top;
}
