#include "amno/search/rounds.h"

netfmt_buffer amno_begin_letter_to_part(amno_letter_kind kind, uint64_t name, uint32_t part) {
    netfmt_buffer letter = amno_begin_letter(kind, name);
    netfmt_put_unsigned(&letter, part);
    return letter;
}

amno_rounds *amno_new_rounds(amno_machine *machine, amno_layout layout) {
    amno_rounds *rounds = netfmt_allocate(1, sizeof *rounds);
    amno_listen(machine, &rounds->listener, layout.name, layout.part_count);
    rounds->older = machine->searches.led;
    machine->searches.led = rounds;
    rounds->layout = layout;
    rounds->round = 1;
    rounds->owed = netfmt_allocate(layout.part_count, sizeof *rounds->owed);
    for (uint32_t part = 0; part < layout.part_count; part++) rounds->owed[part] = 1;
    return rounds;
}

void amno_free_rounds(amno_rounds *rounds) {
    for (uint32_t part = 0; !rounds->is_finished && part < rounds->layout.part_count; part++)
        amno_post_letter(rounds->listener.machine->station, part,
                         amno_begin_letter_to_part(AMNO_LETTER_END, rounds->layout.name, part));
    amno_rounds **link = &rounds->listener.machine->searches.led;
    while (*link != rounds) link = &(*link)->older;
    *link = rounds->older;
    amno_stop_listening(&rounds->listener);
    free(rounds->owed);
    free(rounds);
}

// After a resume, some parts have reported already.
static void send_orders(amno_rounds *rounds) {
    amno_station *station = rounds->listener.machine->station;
    bool has_reported[AMNO_MOST_PARTS] = {false};
    for (size_t i = 0; i < rounds->listener.mail.count; i++) {
        netfmt_reader report = amno_open_letter(&rounds->listener.mail.items[i]);
        has_reported[netfmt_get_below(&report, AMNO_MOST_PARTS)] = true;
    }
    for (uint32_t part = 0; part < rounds->layout.part_count; part++) {
        if (has_reported[part]) continue;
        netfmt_buffer letter = amno_begin_letter_to_part(AMNO_LETTER_ORDER, rounds->layout.name, part);
        netfmt_put_unsigned(&letter, rounds->round);
        netfmt_put_unsigned(&letter, station->setup.number);
        netfmt_put_unsigned(&letter, rounds->owed[part]);
        amno_put_round_order(rounds->orders, &letter);
        amno_post_letter(station, part, letter);
    }
    rounds->has_ordered = true;
}

bool amno_has_all_reports(amno_rounds *rounds) {
    if (!rounds->has_ordered) send_orders(rounds);
    // Its other nets stay with it, or each might begin a fixpoint of its own before this one has ended.
    amno_machine *machine = rounds->listener.machine;
    machine->is_parked = machine->searches.is_blocked = rounds->listener.mail.count < rounds->layout.part_count;
    return !machine->is_parked;
}

void amno_begin_round(amno_rounds *rounds) {
    amno_empty_mail(&rounds->listener.mail);
    rounds->round++;
    rounds->listener.machine->statistics.rounds++;
    send_orders(rounds);
}

void amno_put_layout(amno_layout layout, netfmt_buffer *out) {
    netfmt_put_unsigned(out, layout.name);
    netfmt_put_unsigned(out, layout.part_count - 1);
    netfmt_put_unsigned(out, layout.column);
    netfmt_put_unsigned(out, layout.heavy);
}

amno_layout amno_get_layout(netfmt_reader *reader) {
    amno_layout layout = {.name = netfmt_get_below(reader, AMNO_NAMES_END)};
    layout.part_count = 1 + (uint32_t)netfmt_get_below(reader, AMNO_MOST_PARTS);
    layout.column = (uint32_t)netfmt_get_unsigned(reader);
    layout.heavy = netfmt_get_unsigned(reader);
    return layout;
}

void amno_put_rank(double rank, netfmt_buffer *out) {
    uint64_t bits = 0;
    memcpy(&bits, &rank, sizeof bits);
    netfmt_put_unsigned(out, bits);
}

double amno_get_rank(netfmt_reader *reader) {
    const uint64_t bits = netfmt_get_unsigned(reader);
    double rank = 0;
    memcpy(&rank, &bits, sizeof rank);
    return rank;
}

void amno_put_round_order(amno_round_order orders, netfmt_buffer *out) {
    amno_put_rank(orders.bound, out);
    netfmt_put_unsigned(out, orders.tier);
    netfmt_put_unsigned(out, orders.steps);
    netfmt_put_unsigned(out, orders.expands);
    netfmt_put_unsigned(out, orders.recalls);
}

amno_round_order amno_get_round_order(netfmt_reader *reader) {
    amno_round_order orders = {.bound = amno_get_rank(reader)};
    orders.tier = netfmt_get_below(reader, UINT32_MAX);
    orders.steps = netfmt_get_below(reader, UINT32_MAX);
    orders.expands = netfmt_get_below(reader, 2);
    orders.recalls = netfmt_get_below(reader, 2);
    return orders;
}

void amno_begin_saving_rounds(amno_machine *machine) {
    for (amno_rounds *rounds = machine->searches.led; rounds; rounds = rounds->older) rounds->is_saved = false;
}

void amno_stream_ends_of_unsaved_rounds(const amno_machine *machine, amno_sink sink) {
    for (const amno_rounds *rounds = machine->searches.led; rounds; rounds = rounds->older)
        for (uint32_t part = 0; !rounds->is_saved && part < rounds->layout.part_count; part++) {
            const netfmt_buffer letter = amno_begin_letter_to_part(AMNO_LETTER_END, rounds->layout.name, part);
            amno_stream_letter(part, netfmt_bytes_of(&letter), sink);
            free(letter.items);
        }
}

void amno_put_rounds(amno_rounds *rounds, netfmt_buffer *out) {
    rounds->is_saved = true;
    amno_put_layout(rounds->layout, out);
    netfmt_put_unsigned(out, rounds->round);
    amno_put_round_order(rounds->orders, out);
    netfmt_put_unsigned(out, rounds->serial_time);
    netfmt_put_unsigned(out, rounds->parallel_time);
    for (uint32_t part = 0; part < rounds->layout.part_count; part++) netfmt_put_unsigned(out, rounds->owed[part]);
    amno_put_mail(&rounds->listener.mail, out);
}

amno_rounds *amno_get_rounds(amno_machine *machine, netfmt_reader *reader) {
    const amno_layout layout = amno_get_layout(reader);
    if (!machine->station) netfmt_reader_fail(reader);
    if (reader->failed) return NULL;
    amno_rounds *rounds = amno_new_rounds(machine, layout);
    rounds->round = netfmt_get_unsigned(reader);
    rounds->orders = amno_get_round_order(reader);
    rounds->serial_time = netfmt_get_unsigned(reader);
    rounds->parallel_time = netfmt_get_unsigned(reader);
    for (uint32_t part = 0; part < layout.part_count; part++) rounds->owed[part] = netfmt_get_unsigned(reader);
    amno_get_mail(reader, &rounds->listener.mail);
    return rounds;
}
