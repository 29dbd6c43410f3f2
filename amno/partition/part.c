#include "amno/partition/part.h"

#include "amno/memo/evaluation.h"
#include "amno/memo/lifetime.h"
#include "amno/partition/finished.h"
#include "amno/search/inner.h"
#include "amno/share/pack.h"

#include <math.h>

// A round ends at so many bytes of batches, or fewer where there are many parts; or once rows have waited this long.
enum { ROUND_BYTES = 1 << 20, ALL_PARTS_BYTES = 1 << 25, ROUND_WORK = 1 << 20, TESTED_ROUND_WORK = 3 };

static const amno_part_kind *kind_of(const amno_part *part) {
    return part->calls ? &amno_memo_part : &amno_closure_part;
}

// After the kind, the name and the part's number.
static netfmt_reader contents_of(const netfmt_buffer *letter) {
    netfmt_reader reader = amno_open_letter(letter);
    netfmt_get_unsigned(&reader);
    return reader;
}

static void replace(netfmt_buffer *kept, netfmt_buffer letter) {
    free(kept->items);
    *kept = letter;
}

static void free_letters(amno_part *part) {
    replace(&part->order, (netfmt_buffer){0});
    replace(&part->ending, (netfmt_buffer){0});
    replace(&part->letter, (netfmt_buffer){0});
    amno_empty_mail(&part->batches);
    amno_empty_mail(&part->requests);
    for (uint32_t i = 0; part->outboxes && i < part->layout.part_count; i++) free(part->outboxes[i].items);
    free(part->outboxes);
    part->outboxes = NULL;
}

static void put_state(const amno_part *part, netfmt_buffer *out) {
    amno_put_layout(part->layout, out);
    const uint64_t numbers[] = {part->calls, part->phase, part->round, part->owed, part->is_spoiled};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(out, numbers[i]);
    amno_put_round_order(part->orders, out);
    amno_put_rank(part->least_sent, out);
    for (uint32_t i = 0; i < part->layout.part_count; i++)
        netfmt_put_bytes(out, part->outboxes ? netfmt_bytes_of(&part->outboxes[i]) : (netfmt_bytes){0});
}

static void get_state(amno_part *part, netfmt_reader *reader) {
    part->layout = amno_get_layout(reader);
    part->calls = (uint32_t)netfmt_get_below(reader, AMNO_MOST_PARTITIONED_CALLS + 1);
    part->phase = (amno_phase)netfmt_get_below(reader, AMNO_PHASE_COUNT);
    part->round = netfmt_get_unsigned(reader);
    part->owed = netfmt_get_unsigned(reader);
    part->is_spoiled = netfmt_get_below(reader, 2);
    part->orders = amno_get_round_order(reader);
    part->least_sent = amno_get_rank(reader);
    part->outboxes = netfmt_allocate(part->layout.part_count, sizeof *part->outboxes);
    for (uint32_t i = 0; i < part->layout.part_count; i++) {
        const netfmt_bytes rows = netfmt_get_bytes(reader);
        netfmt_put(&part->outboxes[i], rows.data, rows.length);
        part->bytes_out += rows.length;
    }
}

static void unpack(amno_machine *machine, amno_part *part) {
    netfmt_buffer bundle = part->letter;
    netfmt_reader reader = contents_of(&bundle);
    part->letter = (netfmt_buffer){0};
    get_state(part, &reader);
    part->began = machine->statistics.substitutions;
    bundle.count = netfmt_remaining(&reader);
    memmove(bundle.items, reader.at, bundle.count);
    if (reader.failed || part->is_spoiled)
        free(bundle.items);
    else
        amno_consume(machine, bundle);
    if (machine->next != AMNO_STOPPED && (reader.failed || (!part->is_spoiled && !kind_of(part)->adopt(machine, part))))
        amno_report_damage(machine);
}

static void end(amno_machine *machine, amno_part *part) {
    netfmt_reader counts = contents_of(&part->ending);
    if (netfmt_remaining(&counts) && part->calls && !part->is_spoiled) amno_finish_part(machine, part, &counts);
    amno_drop_nets(machine);
    free_letters(part);
    part->is_over = true;
    part->machine = NULL;
    machine->part = NULL;
}

static void post_batch(amno_station *station, uint64_t name, uint32_t to, uint64_t round, amno_hand hand) {
    netfmt_buffer letter = amno_begin_letter_to_part(AMNO_LETTER_BATCH, name, to);
    netfmt_put_unsigned(&letter, round);
    netfmt_put_unsigned(&letter, hand.old_bytes);
    netfmt_put(&letter, hand.rows.items, hand.rows.count);
    amno_post_letter(station, to, letter);
}

static void report(amno_machine *machine, amno_part *part, uint64_t leader) {
    netfmt_buffer letter = amno_begin_letter(AMNO_LETTER_REPLY, part->layout.name), more = {0};
    const uint64_t held = part->is_spoiled ? 0 : kind_of(part)->end_round(machine, part, &more);
    uint32_t batches = 0;
    for (uint32_t to = 0; to < part->layout.part_count; to++) batches += part->outboxes[to].count > 0;
    const uint64_t work = machine->statistics.substitutions - part->began;
    const uint64_t numbers[] = {part->number, part->is_idle, part->is_spoiled, work, part->bytes_out, held, batches};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(&letter, numbers[i]);
    for (uint32_t to = 0; to < part->layout.part_count; to++) {
        if (part->outboxes[to].count == 0) continue;
        post_batch(machine->station, part->layout.name, to, part->round, (amno_hand){part->outboxes[to], 0});
        netfmt_put_unsigned(&letter, to);
        part->outboxes[to].count = 0;
    }
    netfmt_put(&letter, more.items, more.count);
    free(more.items);
    amno_post_letter(machine->station, leader, letter);
}

// False if none has come yet.
static bool merge_a_batch(amno_machine *machine, amno_part *part) {
    for (size_t i = 0; i < part->batches.count; i++) {
        const netfmt_buffer batch = part->batches.items[i];
        netfmt_reader rows = contents_of(&batch);
        if (netfmt_get_unsigned(&rows) + 1 != part->round) continue;
        const size_t old_bytes = netfmt_get_below(&rows, netfmt_remaining(&rows));
        kind_of(part)->merge(machine, part, &rows, old_bytes);
        if (rows.failed) amno_report_damage(machine);
        part->batches.items[i] = part->batches.items[--part->batches.count];
        part->owed--;
        free(batch.items);
        return true;
    }
    return false;
}

bool amno_tend_part(amno_machine *machine) {
    amno_part *part = machine->part;
    netfmt_reader order = contents_of(&part->order);
    const uint64_t round = netfmt_get_unsigned(&order), leader = netfmt_get_unsigned(&order);
    if (part->phase == AMNO_WORKING) {
        if (!part->is_idle && !part->is_due && !part->is_spoiled) return true;
        // After a resume, the leader first has to say where it is.
        if (round == part->round) {
            report(machine, part, leader);
            part->phase = AMNO_WAITING;
        }
    } else if (part->phase == AMNO_WAITING && round == part->round + 1) {
        part->phase = AMNO_MERGING;
        part->round = round;
        part->owed = netfmt_get_unsigned(&order);
        part->orders = amno_get_round_order(&order);
        part->began = machine->statistics.substitutions;
        part->bytes_out = 0;
        part->least_sent = HUGE_VAL;
    }
    if (part->phase == AMNO_MERGING && part->owed == 0) {
        part->phase = AMNO_WORKING;
        part->is_idle = part->is_due = false;
        kind_of(part)->begin_round(machine, part);
        return !part->is_due;
    }
    machine->is_parked = part->phase != AMNO_MERGING || !merge_a_batch(machine, part);
    return false;
}

static bool is_round_over(const amno_machine *machine, const amno_part *part) {
    const uint64_t work = machine->statistics.substitutions - part->began;
    if (machine->program->options.partitions_at_once) return work > TESTED_ROUND_WORK;
    return part->bytes_out >= ROUND_BYTES || part->bytes_out * part->layout.part_count >= ALL_PARTS_BYTES ||
           (work >= ROUND_WORK && (part->bytes_out || part->visited));
}

void amno_look_after_part(amno_machine *machine) {
    amno_part *part = machine->part;
    if (part->letter.count) unpack(machine, part);
    if (machine->next == AMNO_STOPPED) return;
    if (part->ending.count) {
        end(machine, part);
        return;
    }
    part->is_due |= part->phase == AMNO_WORKING && is_round_over(machine, part);
    if (part->is_spoiled) {
        if (part->phase == AMNO_WORKING) amno_tend_part(machine);
        machine->is_parked = true;
    } else if (part->visited) {
        // One step may be endless, and its rows can be merged at any time.
        while (!amno_tend_part(machine) && !machine->is_parked && machine->next != AMNO_STOPPED) continue;
        if (machine->is_parked && machine->searches.evaluation) amno_suspend_evaluation(machine);
    } else if (part->is_due) {
        machine->searches.evaluation->generators.items[0].is_attended = true;
    }
}

static amno_part *part_named(amno_station *station, uint64_t name, uint32_t number) {
    uint64_t *slot = amno_hash_slot(&station->parts, amno_mix(amno_mix(0, name), number));
    if (!*slot)
        *slot =
            amno_tagged(netfmt_duplicate(&(amno_part){.layout.name = name, .number = number}, 1, sizeof(amno_part)), 0);
    return amno_address(*slot, 0);
}

bool amno_receive_at_part(amno_station *station, amno_letter_kind kind, uint64_t name, netfmt_reader *reader,
                          netfmt_buffer letter) {
    amno_part *part = part_named(station, name, (uint32_t)netfmt_get_below(reader, AMNO_MOST_PARTS));
    const bool is_new = !part->machine && !part->is_over;
    bool is_sound = !reader->failed && (is_new || (kind != AMNO_LETTER_PART && kind != AMNO_LETTER_FINISHED_PART));
    if (is_sound && kind == AMNO_LETTER_FINISHED_PART) {
        is_sound = amno_restore_finished_part(station, part, reader);
        free_letters(part);
        part->is_over = true;
    }
    if (is_sound && kind == AMNO_LETTER_FETCH && part->finished) amno_answer_fetch(station, part, &letter);
    if (!is_sound || part->is_over) {
        free(letter.items);
        return is_sound;
    }
    if (kind == AMNO_LETTER_PART) {
        part->letter = letter;
        part->machine = amno_machine_at(station);
        part->machine->part = part;
        part->machine->is_parked = true;
    } else if (kind == AMNO_LETTER_ORDER || kind == AMNO_LETTER_END) {
        replace(kind == AMNO_LETTER_ORDER ? &part->order : &part->ending, letter);
    } else {
        amno_mail *mail = kind == AMNO_LETTER_BATCH ? &part->batches : &part->requests;
        NETFMT_PUSH(*mail, letter);
    }
    if (part->machine && (kind != AMNO_LETTER_BATCH || part->phase == AMNO_MERGING)) amno_wake(part->machine);
    return true;
}

amno_rounds *amno_deal(amno_machine *machine, amno_layout layout, uint32_t calls, netfmt_bytes bundle,
                       amno_hand *hands) {
    for (uint32_t to = 0; to < layout.part_count; to++) {
        netfmt_buffer letter = amno_begin_letter_to_part(AMNO_LETTER_PART, layout.name, to);
        put_state(&(amno_part){.layout = layout, .calls = calls}, &letter);
        netfmt_put(&letter, bundle.data, bundle.length);
        NETFMT_PUSH(machine->station->outbox, (amno_letter){to, letter, to ? bundle.length : 0});
        post_batch(machine->station, layout.name, to, 0, hands[to]);
        free(hands[to].rows.items);
    }
    free(hands);
    machine->statistics.partitions++;
    return amno_new_rounds(machine, layout);
}

void amno_stream_part(amno_machine *machine, amno_sink sink) {
    const amno_part *part = machine->part;
    if (part->letter.count) {
        amno_stream_letter(part->number, netfmt_bytes_of(&part->letter), sink);
        return;
    }
    netfmt_buffer head = amno_begin_letter_to_part(AMNO_LETTER_PART, part->layout.name, part->number);
    put_state(part, &head);
    amno_stream_envelope(part->number, sink);
    sink.take(sink.context, netfmt_bytes_of(&head), part->is_spoiled);
    free(head.items);
    if (!part->is_spoiled) amno_stream_all(machine, sink);
}

void amno_stream_part_letters(amno_station *station, amno_sink sink) {
    for (size_t i = 0; i < station->parts.capacity; i++) {
        const amno_part *part = amno_address(station->parts.entries[i].value, 0);
        if (!part) continue;
        if (part->finished) amno_stream_finished_part(station, part, sink);
        if (part->ending.count) amno_stream_letter(part->number, netfmt_bytes_of(&part->ending), sink);
        for (size_t at = 0; at < part->batches.count; at++)
            amno_stream_letter(part->number, netfmt_bytes_of(&part->batches.items[at]), sink);
    }
}

void amno_free_parts(amno_station *station) {
    for (size_t i = 0; i < station->parts.capacity; i++) {
        amno_part *part = amno_address(station->parts.entries[i].value, 0);
        if (!part) continue;
        free_letters(part);
        amno_free_finished_part(part->finished);
        free(part);
    }
    amno_hash_clear(&station->parts);
}
