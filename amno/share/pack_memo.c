// Remembered calls in a bundle. Scans of rows go in any bundle, and AMNO_RECORD_MEMO in a save, a share or a part:
//
//   memo:       terms, complete tables, open calls, consumers, each open call's state, queue, candidates, generators
//
//   terms:      a count and the interned compounds, children first, so that all that follows names them by number
//
//   complete:   a count of tables; for each, the table, then for each call 1, a key, rows and a cause, or 2, a key and
//               where the rows lie; and 0
//
//   consumers:  records of groups and AMNO_RECORD_CONSUMER, up to an AMNO_RECORD_MEMO with no bytes
//
//   rows:       their count, whether some are open, and each row: that flag if so, and its values or its bytes
#include "amno/errors/type_error.h"
#include "amno/memo/consumer.h"
#include "amno/memo/fixpoint.h"
#include "amno/memo/keep.h"
#include "amno/memo/lifetime.h"
#include "amno/memo/remote.h"
#include "amno/memo/row_codec.h"
#include "amno/memo/scan.h"
#include "amno/search/rounds.h"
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
    if (kind == AMNO_FRAME_BLOCKED || (kind == AMNO_FRAME_FIXPOINT && !pack->searches)) return parent;
    if (kind == AMNO_FRAME_SCAN) {
        put_scan(pack, frame, parent);
    } else if (kind == AMNO_FRAME_KEEP) {
        put(pack, AMNO_RECORD_KEEP);
        put(pack, (uint64_t)amno_number(amno_frame_slots(frame)[AMNO_KEEP_CALL]) - pack->first_call);
    } else {
        put(pack, AMNO_RECORD_GENERATOR);
        amno_pack_parent(pack, parent);
    }
    const uint64_t size = kind == AMNO_FRAME_SCAN ? pack->groups.items[parent - 1].size + 1 : 0;
    NETFMT_PUSH(pack->groups, (amno_group){.size = size, .is_frame = kind == AMNO_FRAME_KEEP});
    return pack->groups.count;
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
    amno_put_table(table, &pack->records);
    for (uint32_t number = 0; number < table->call_count; number++) {
        const amno_call *call = amno_call_at(table, number);
        if (!amno_is_complete(amno_state_of(call))) continue;
        amno_lone_row room;
        const amno_row_list *list = amno_answers_in(table, amno_state_of(call), &room);
        put(pack, 1U + amno_is_remote(list));
        put_key(pack, table, call);
        if (amno_is_remote(list)) {
            amno_put_layout(amno_rows_of(list)->remote->layout, &pack->records);
            put(pack, amno_rows_of(list)->remote->call);
            put(pack, amno_rows_of(list)->remote->count);
        } else {
            put_rows(pack, list);
            amno_put_cause(pack->machine, amno_undecided_in(list), &pack->records);
        }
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
    put(pack, consumer->call - pack->first_call);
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

static void put_generator(amno_packer *pack, const amno_generator *generator, const amno_values *names) {
    const uint64_t numbers[] = {generator->call,  generator->floor,      generator->low,
                                generator->flags, generator->queue_base, generator->candidate_base};
    for (size_t at = 0; at < sizeof numbers / sizeof *numbers; at++) put(pack, numbers[at]);
    put_name(pack, names, generator->image_base);
    put_candidates(pack, &generator->best);
    put(pack, generator->rounds != NULL);
    if (generator->rounds) amno_put_rounds(generator->rounds, &pack->records);
}

static void put_open_call(amno_packer *pack, const amno_open_call *open, bool is_partial) {
    amno_put_table(open->table, &pack->records);
    put_key(pack, open->table, open->call);
    put(pack, is_partial);
}

// Those from `name` on. Returns their names.
static amno_values put_consumers(amno_packer *pack, const amno_evaluation *evaluation, size_t name) {
    amno_values names = {0};
    for (; name < evaluation->images.count; name = amno_consumer_after(evaluation, name)) {
        const amno_consumer *consumer = amno_consumer_at(evaluation, name);
        put_consumer(pack, consumer, evaluation->calls.items[consumer->call].table->width);
        NETFMT_PUSH(names, name);
    }
    put(pack, AMNO_RECORD_MEMO);
    return names;
}

static netfmt_buffer take_records(amno_packer *pack) {
    if (pack->too_long) pack->records.count = 0;
    const netfmt_buffer records = pack->records;
    pack->records = (netfmt_buffer){0};
    amno_end_packing(pack);
    return records;
}

netfmt_buffer amno_pack_memo(amno_machine *machine) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_open_call *calls = evaluation->calls.items;
    amno_packer pack;
    amno_begin_packing(&pack, machine, SIZE_MAX);
    put_complete_tables(&pack);
    put(&pack, evaluation->calls.count);
    for (size_t place = 0; place < evaluation->calls.count; place++)
        put_open_call(&pack, &calls[place], calls[place].is_partial);
    const amno_values names = put_consumers(&pack, evaluation, 1);
    for (size_t place = 0; place < evaluation->calls.count; place++) put_state(&pack, &calls[place], &names);
    put(&pack, evaluation->queue.count);
    for (size_t i = 0; i < evaluation->queue.count; i++) put(&pack, evaluation->queue.items[i]);
    put_candidates(&pack, &evaluation->candidates);
    put(&pack, evaluation->generators.count);
    for (size_t i = 0; i < evaluation->generators.count; i++)
        put_generator(&pack, &evaluation->generators.items[i], &names);
    free(names.items);
    return take_records(&pack);
}

netfmt_buffer amno_pack_calls_apart(amno_machine *machine, size_t generator, size_t most_bytes, bool is_part) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_generator *own = &evaluation->generators.items[generator];
    const amno_open_call *calls = evaluation->calls.items + own->call;
    const size_t count = is_part ? evaluation->calls.count - own->call : 1;
    amno_packer pack;
    amno_begin_packing(&pack, machine, most_bytes);
    pack.first_call = own->call;
    put_terms(&pack, &(amno_values){0});
    put(&pack, 0); // complete tables
    put(&pack, count);
    for (size_t i = 0; i < count; i++) put_open_call(&pack, &calls[i], !is_part);
    free(put_consumers(&pack, evaluation, is_part ? own->image_base : evaluation->images.count).items);
    for (size_t i = 0; i < count; i++)
        put_state(&pack,
                  &(amno_open_call){.answers = &(amno_rows){.list.count = 0}, .is_generating = calls[i].is_generating},
                  NULL);
    put(&pack, 0); // the queue
    put_candidates(&pack, &(amno_candidates){0});
    put(&pack, 1);
    put_generator(&pack, &(amno_generator){.floor = own->floor > own->call, .flags = own->flags & AMNO_IS_EXACT},
                  &(amno_values){0});
    return take_records(&pack);
}
