#include "amno/core/station.h"

// The summary of a bundle with one net, and then a number that no record has.
static const uint8_t envelope[] = {1, 0, 0, INT8_MAX};

uint64_t amno_new_name(amno_station *station) {
    const uint64_t own = amno_mix(amno_mix(0, station->setup.nonce), station->setup.number);
    return amno_mix(own, ++station->names) % AMNO_NAMES_END;
}

netfmt_buffer amno_begin_letter(amno_letter_kind kind, uint64_t name) {
    netfmt_buffer letter = {0};
    netfmt_put_unsigned(&letter, kind);
    netfmt_put_unsigned(&letter, name);
    return letter;
}

netfmt_reader amno_open_letter(const netfmt_buffer *letter) {
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(letter));
    netfmt_get_unsigned(&reader);
    netfmt_get_unsigned(&reader);
    return reader;
}

void amno_post_letter(amno_station *station, uint64_t to, netfmt_buffer letter) {
    NETFMT_PUSH(station->outbox, (amno_letter){to, letter, 0});
}

bool amno_next_letter(amno_station *station, amno_letter *letter) {
    if (station->posted == station->outbox.count) return false;
    *letter = station->outbox.items[station->posted++];
    if (station->posted == station->outbox.count) station->posted = station->outbox.count = 0;
    return true;
}

void amno_wake(amno_machine *machine) {
    machine->has_mail = true;
    if (!machine->is_parked) return;
    machine->is_parked = false;
    NETFMT_PUSH(machine->station->woken, machine);
}

amno_machine *amno_next_woken(amno_station *station) {
    return station->woken.count ? station->woken.items[--station->woken.count] : NULL;
}

void amno_listen(amno_machine *machine, amno_listener *listener, uint64_t name, size_t wanted) {
    *listener = (amno_listener){.name = name, .machine = machine, .wanted = wanted};
    NETFMT_PUSH(machine->station->listeners, listener);
}

void amno_stop_listening(amno_listener *listener) {
    amno_station *station = listener->machine->station;
    size_t place = station->listeners.count - 1;
    while (station->listeners.items[place] != listener) place--;
    station->listeners.items[place] = station->listeners.items[--station->listeners.count];
    amno_empty_mail(&listener->mail);
    *listener = (amno_listener){0};
}

amno_listener *amno_expect_reply(amno_machine *machine) {
    amno_listener *listener = machine->searches.waiting;
    if (!listener) {
        listener = machine->searches.waiting = netfmt_allocate(1, sizeof *listener);
        amno_listen(machine, listener, 0, 1);
    }
    amno_empty_mail(&listener->mail);
    listener->name = amno_new_name(machine->station);
    return listener;
}

static netfmt_buffer copy_of(netfmt_bytes bytes) {
    return (netfmt_buffer){netfmt_duplicate(bytes.data, bytes.length, 1), bytes.length, bytes.length};
}

static void give(amno_listener *listener, netfmt_buffer letter) {
    NETFMT_PUSH(listener->mail, letter);
    if (listener->mail.count >= listener->wanted) amno_wake(listener->machine);
}

void amno_pass_to_listeners(amno_station *station, uint64_t name, netfmt_buffer letter) {
    amno_listener *last = NULL;
    for (size_t i = 0; i < station->listeners.count; i++) {
        if (station->listeners.items[i]->name != name) continue;
        if (last) give(last, copy_of(netfmt_bytes_of(&letter)));
        last = station->listeners.items[i];
    }
    if (last)
        give(last, letter);
    else
        free(letter.items);
}

void amno_empty_mail(amno_mail *mail) {
    for (size_t i = 0; i < mail->count; i++) free(mail->items[i].items);
    free(mail->items);
    *mail = (amno_mail){0};
}

void amno_put_mail(const amno_mail *mail, netfmt_buffer *out) {
    netfmt_put_unsigned(out, mail->count);
    for (size_t i = 0; i < mail->count; i++) netfmt_put_bytes(out, netfmt_bytes_of(&mail->items[i]));
}

void amno_get_mail(netfmt_reader *reader, amno_mail *mail) {
    for (uint64_t count = netfmt_get_below(reader, netfmt_remaining(reader)); count; count--) {
        const netfmt_buffer letter = copy_of(netfmt_get_bytes(reader));
        NETFMT_PUSH(*mail, letter);
    }
}

void amno_stream_envelope(uint64_t to, amno_sink sink) {
    netfmt_buffer head = {0};
    netfmt_put(&head, envelope, sizeof envelope);
    netfmt_put_unsigned(&head, to);
    sink.take(sink.context, netfmt_bytes_of(&head), false);
    free(head.items);
}

void amno_stream_letter(uint64_t to, netfmt_bytes letter, amno_sink sink) {
    amno_stream_envelope(to, sink);
    sink.take(sink.context, letter, true);
}

bool amno_post_if_envelope(amno_station *station, netfmt_buffer bundle) {
    if (bundle.count < sizeof envelope || memcmp(bundle.items, envelope, sizeof envelope) != 0) return false;
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&bundle));
    reader.at += sizeof envelope;
    const uint64_t to = netfmt_get_unsigned(&reader);
    bundle.count = netfmt_remaining(&reader);
    memmove(bundle.items, reader.at, bundle.count);
    amno_post_letter(station, to, bundle);
    return true;
}
