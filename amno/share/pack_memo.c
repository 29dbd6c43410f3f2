// Remembered calls in a bundle. Scans of rows go in any bundle, and AMNO_RECORD_MEMO only in one that is saved:
//
//   memo:       terms, complete tables, open calls, consumers, each open call's state, queue, candidates, generators
//
//   terms:      a count and the interned compounds, children first, so that all that follows names them by number
//
//   table:      relation; 1 for a pattern plus 2 if it lacks defaults; a flag for each point that may be in a key
//
//   complete:   a count of tables; for each, the table, then 1, a key, rows and a cause for each call, and 0
//
//   consumers:  records of groups and AMNO_RECORD_CONSUMER, up to an AMNO_RECORD_MEMO with no bytes
//
//   rows:       their count, whether some are open, and each row: that flag if so, and its values or its bytes
//
//   cause:      0; or 1, plus 1 for a type error, and a position
#include "amno/memo/consumer.h"
#include "amno/memo/fixpoint.h"
#include "amno/memo/keep.h"
#include "amno/memo/lifetime.h"
#include "amno/memo/scan.h"
#include "amno/share/packer.h"
#include "amno/term/box.h"

static void put(amno_packer *pack, uint64_t number) {
    netfmt_put_unsigned(&pack->records, number);
}

// A pattern or an open answer is held in a string, but is no text.
static void put_tokens(amno_packer *pack, amno_value string) {
    netfmt_put_bytes(&pack->records, amno_text_of(string));
    pack->too_long |= pack->records.count > pack->encoder.most_bytes;
}

static void put_row(amno_packer *pack, const amno_row_list *list, const amno_value *row) {
    const bool is_open = amno_is_open_answer(list, row);
    if (list->has_open_answer) put(pack, is_open);
    if (is_open) put_tokens(pack, amno_children(row[0])[0]);
    for (uint32_t column = 0; !is_open && column < list->width; column++) amno_pack_value(pack, row[column]);
    if (list->width == 0) put(pack, 0); // so that a count of rows is bounded by their bytes
    amno_drain_if_full(pack);
}

static void put_rows(amno_packer *pack, const amno_row_list *list) {
    put(pack, list->count);
    put(pack, list->has_open_answer);
    for (uint32_t row = 0; row < list->count; row++) put_row(pack, list, amno_row_in(list, row));
}

// Each is 0 for a result, or else 1 and a value.
static void put_targets(amno_packer *pack, uint64_t parent, amno_value targets, uint32_t width) {
    const amno_group taker = pack->groups.items[parent - 1];
    for (uint32_t column = 0, result = 0; column < width; column++) {
        amno_value target = amno_target_at(targets, column);
        if (target == AMNO_ABSENT && !taker.is_frame) target = taker.received[result++];
        put(pack, target != AMNO_ABSENT);
        if (target != AMNO_ABSENT) amno_pack_value(pack, target);
    }
}

static void put_scan(amno_packer *pack, amno_value frame, uint64_t parent) {
    const amno_value *slots = amno_frame_slots(frame);
    const amno_row_list *list = amno_address(slots[AMNO_SCAN_LIST], 0);
    put(pack, AMNO_RECORD_SCAN);
    amno_pack_parent(pack, parent);
    put(pack, list->width);
    put_targets(pack, parent, slots[AMNO_SCAN_TARGETS], list->width);
    uint32_t at = (uint32_t)amno_number(slots[AMNO_SCAN_AT]), count = 0;
    while (count <= pack->encoder.most_bytes && amno_next_scanned(frame, &at)) count++;
    pack->too_long |= count > pack->encoder.most_bytes;
    put(pack, count);
    put(pack, list->has_open_answer);
    at = (uint32_t)amno_number(slots[AMNO_SCAN_AT]);
    for (; count && !pack->too_long; count--) put_row(pack, list, amno_next_scanned(frame, &at));
}

uint64_t amno_pack_memo_frame(amno_packer *pack, amno_value frame, uint64_t parent) {
    const amno_frame_kind kind = amno_kind_of_frame(frame);
    if (kind == AMNO_FRAME_BLOCKED || (kind == AMNO_FRAME_FIXPOINT && !pack->holds_generators)) return parent;
    if (kind == AMNO_FRAME_SCAN) {
        put_scan(pack, frame, parent);
    } else if (kind == AMNO_FRAME_KEEP) {
        put(pack, AMNO_RECORD_KEEP);
        put(pack, (uint64_t)amno_number(amno_frame_slots(frame)[AMNO_KEEP_CALL]));
    } else {
        put(pack, AMNO_RECORD_GENERATOR);
        put(pack, amno_frame_parent(frame) != 0);
        if (amno_frame_parent(frame)) amno_pack_parent(pack, parent);
    }
    const uint64_t size = kind == AMNO_FRAME_SCAN ? pack->groups.items[parent - 1].size + 1 : 0;
    NETFMT_PUSH(pack->groups, (amno_group){.size = size, .is_frame = kind == AMNO_FRAME_KEEP});
    return pack->groups.count;
}

static void put_cause(amno_packer *pack, amno_value cause) {
    put(pack, cause == AMNO_ABSENT ? 0 : 1U + amno_is_type_error(cause));
    if (cause != AMNO_ABSENT) amno_put_packed_position(&pack->records, cause);
}

static void put_table(amno_packer *pack, const amno_memo_table *table) {
    put(pack, table->operation - AMNO_FIRST_RELATION);
    put(pack, table->has_pattern + 2U * table->lacks_defaults);
    for (uint32_t i = 0; i < table->span; i++) put(pack, table->is_key[i]);
}

static void put_key(amno_packer *pack, const amno_memo_table *table, const amno_call *call) {
    for (uint32_t i = 0; i < table->key_width - table->has_pattern; i++) amno_pack_value(pack, call->key[i]);
    if (table->has_pattern) put_tokens(pack, call->key[table->key_width - 1]);
}

static bool is_value(amno_value term) {
    return amno_is_compound(term) && amno_is_constructor(amno_header_of(term));
}

static void put_terms(amno_packer *pack, const amno_values *terms) {
    size_t count = 0;
    for (size_t i = 0; i < terms->count; i++) count += is_value(terms->items[i]);
    put(pack, count);
    for (size_t i = 0; i < terms->count; i++)
        if (is_value(terms->items[i])) amno_pack_value(pack, terms->items[i]);
}

static void put_complete_calls(amno_packer *pack, const amno_memo_table *table) {
    put_table(pack, table);
    for (uint32_t number = 0; number < table->call_count; number++) {
        const amno_call *call = amno_call_at(table, number);
        if (!amno_is_complete(amno_state_of(call))) continue;
        amno_lone_row room;
        const amno_row_list *list = amno_answers_in(table, amno_state_of(call), &room);
        put(pack, 1);
        put_key(pack, table, call);
        put_rows(pack, list);
        put_cause(pack, amno_undecided_in(list));
    }
    put(pack, 0);
}

static void put_complete_tables(amno_packer *pack) {
    const amno_program *program = pack->machine->program;
    const bool has_them = amno_saves_complete_calls(pack->machine);
    NETFMT_VECTOR(const amno_memo_table *) tables = {0};
    for (uint32_t operation = 0; has_them && operation < program->operation_count; operation++)
        for (const amno_memo_table *table = amno_first_table(program, operation); table; table = table->other)
            NETFMT_PUSH(tables, table);
    put_terms(pack, has_them ? &program->memo->terms : &(amno_values){0});
    put(pack, tables.count);
    for (size_t i = tables.count; i-- > 0;) put_complete_calls(pack, tables.items[i]);
    free((void *)tables.items);
}

static void put_consumer(amno_packer *pack, const amno_consumer *consumer, uint32_t width) {
    amno_value *top = netfmt_arena_allocate(&pack->scratch, consumer->size, sizeof *top);
    const amno_value *roots = amno_thaw(consumer, &top);
    const uint64_t parent = amno_pack_chain(pack, roots[AMNO_IMAGE_FRAME]);
    put(pack, AMNO_RECORD_CONSUMER);
    put(pack, consumer->call);
    put(pack, parent);
    put_targets(pack, parent, roots[AMNO_IMAGE_TARGETS], width);
    for (amno_value goals = roots[AMNO_IMAGE_GOALS]; goals != AMNO_NIL; goals = amno_tail(goals)) {
        put(pack, 1);
        amno_pack_element(pack, amno_head(goals));
    }
    put(pack, 0);
}

// A consumer's name goes as the number of those before it.
static void put_name(amno_packer *pack, const amno_values *names, size_t name) {
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (names->items[middle] < name)
            low = middle + 1;
        else
            high = middle;
    }
    put(pack, low);
}

static void put_state(amno_packer *pack, const amno_open_call *open, const amno_values *names) {
    amno_settle_rows(pack->machine, open->answers);
    put_rows(pack, &open->answers->list);
    netfmt_put(&pack->records, open->answers->marks.items, open->answers->marks.count);
    put(pack, open->delivered);
    put(pack, open->is_generating);
    put(pack, open->must_run);
    put(pack, open->cursor != 0);
    if (!open->cursor) return;
    put(pack, open->row);
    put_name(pack, names, open->cursor);
    put_name(pack, names, open->newest_due);
}

static void put_candidates(amno_packer *pack, const amno_candidates *candidates) {
    put(pack, candidates->count);
    for (size_t i = 0; i < candidates->count; i++) {
        put(pack, candidates->items[i].call);
        put(pack, candidates->items[i].row);
    }
}

static void put_generators(amno_packer *pack, const amno_evaluation *evaluation, const amno_values *names) {
    const amno_search_state *search = pack->machine->searches.stack.items;
    put(pack, evaluation->generators.count);
    for (size_t i = 0; i < evaluation->generators.count; i++, search++) {
        const amno_generator *generator = &evaluation->generators.items[i];
        const uint64_t numbers[] = {generator->call,  generator->floor,      generator->low,
                                    generator->flags, generator->queue_base, generator->candidate_base};
        for (size_t at = 0; at < sizeof numbers / sizeof *numbers; at++) put(pack, numbers[at]);
        put_name(pack, names, generator->image_base);
        put_candidates(pack, &generator->best);
        while (search->kind != &amno_generator_search) search++;
        put_cause(pack, search->undecided);
    }
}

static void put_evaluation(amno_packer *pack, const amno_evaluation *evaluation) {
    const amno_open_call *calls = evaluation->calls.items;
    put(pack, evaluation->calls.count);
    for (size_t place = 0; place < evaluation->calls.count; place++) {
        put_table(pack, calls[place].table);
        put_key(pack, calls[place].table, calls[place].call);
    }
    amno_values names = {0};
    for (size_t name = 1; name < evaluation->images.count; name = amno_consumer_after(evaluation, name)) {
        const amno_consumer *consumer = amno_consumer_at(evaluation, name);
        put_consumer(pack, consumer, calls[consumer->call].table->width);
        NETFMT_PUSH(names, name);
    }
    put(pack, AMNO_RECORD_MEMO);
    for (size_t place = 0; place < evaluation->calls.count; place++) put_state(pack, &calls[place], &names);
    put(pack, evaluation->queue.count);
    for (size_t i = 0; i < evaluation->queue.count; i++) put(pack, evaluation->queue.items[i]);
    put_candidates(pack, &evaluation->candidates);
    put_generators(pack, evaluation, &names);
    free(names.items);
}

// A Not or a Set starts again. Generators inside one lose the net that called them, and go on for their tables alone.
static void list_nets(const amno_machine *machine, amno_memo_save *save) {
    const amno_search_state *next = machine->searches.stack.items, *end = next + machine->searches.stack.count;
    const size_t choices = amno_choice_count(machine);
    bool is_kept = true;
    for (size_t place = 1; place <= choices + (machine->next == AMNO_PROCEED); place++) {
        const amno_choice net = place <= choices ? machine->choices[place]
                                                 : (amno_choice){machine->top, machine->trail.count, machine->frame};
        const bool was_kept = is_kept;
        if (next != end && next->barrier == place) is_kept = next++->kind == &amno_generator_search;
        if (was_kept || is_kept) NETFMT_PUSH(save->nets, net);
        if (was_kept || !is_kept) continue;
        NETFMT_PUSH(save->detached, net.frame);
        NETFMT_PUSH(save->detached, amno_frame_parent(net.frame));
        amno_frame_cells(net.frame)[AMNO_FRAME_PARENT] = 0;
    }
}

amno_memo_save amno_begin_memo_save(amno_machine *machine) {
    amno_packer pack;
    amno_begin_packing(&pack, machine, SIZE_MAX);
    put_complete_tables(&pack);
    put_evaluation(&pack, machine->searches.evaluation);
    amno_memo_save save = {.memo = pack.records};
    pack.records = (netfmt_buffer){0};
    amno_end_packing(&pack);
    list_nets(machine, &save);
    return save;
}

void amno_end_memo_save(amno_memo_save *save) {
    for (size_t i = 0; i < save->detached.count; i += 2)
        amno_frame_cells(save->detached.items[i])[AMNO_FRAME_PARENT] = save->detached.items[i + 1];
    free(save->memo.items);
    free(save->nets.items);
    free(save->detached.items);
}
