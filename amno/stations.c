// A station's life, the sorting of its letters, and saving.
#include "amno/partition/finished.h"
#include "amno/partition/part.h"
#include "amno/search/scope.h"
#include "amno/share/pack.h"

amno_station *amno_station_new(amno_program *program, amno_budget *budget, amno_station_setup setup) {
    return netfmt_duplicate(&(amno_station){.program = program, .budget = budget, .setup = setup}, 1,
                            sizeof(amno_station));
}

void amno_station_free(amno_station *station) {
    if (!station) return;
    for (amno_letter letter; amno_next_letter(station, &letter);) free(letter.bytes.items);
    amno_free_homes(station);
    amno_free_parts(station);
    amno_free_gatherings(station);
    amno_machine_free(station->clerk);
    free(station->outbox.items);
    free((void *)station->woken.items);
    free((void *)station->listeners.items);
    free(station);
}

amno_machine *amno_machine_at(amno_station *station) {
    amno_machine *machine = amno_machine_new(station->program, station->budget);
    machine->station = station;
    return machine;
}

bool amno_is_part(const amno_machine *machine) {
    return machine->part;
}

bool amno_receive(amno_station *station, netfmt_buffer letter) {
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&letter));
    const amno_letter_kind kind = (amno_letter_kind)netfmt_get_below(&reader, AMNO_LETTER_KIND_COUNT);
    const uint64_t name = netfmt_get_below(&reader, AMNO_NAMES_END);
    if (!reader.failed && kind >= AMNO_LETTER_PART) return amno_receive_at_part(station, kind, name, &reader, letter);
    if (!reader.failed && kind < AMNO_LETTER_REPLY) {
        amno_receive_at_home(station, kind, name, &reader);
    } else if (!reader.failed && !amno_gather_piece(station, name, &reader)) {
        amno_pass_to_listeners(station, name, letter);
        return true;
    }
    free(letter.items);
    return !reader.failed;
}

void amno_stream_station(amno_station *station, amno_sink sink) {
    amno_stream_homes(station, sink);
    amno_stream_part_letters(station, sink);
}

void amno_stream(amno_machine *machine, amno_sink sink) {
    for (size_t i = 0; i < machine->pool.bundles.count; i++)
        sink.take(sink.context, netfmt_bytes_of(&machine->pool.bundles.items[i].bundle), true);
    amno_begin_saving_rounds(machine);
    if (machine->part)
        amno_stream_part(machine, sink);
    else
        amno_stream_all(machine, sink);
    amno_stream_ends_of_unsaved_rounds(machine, sink);
}

typedef struct {
    netfmt_buffer bundle, *out;
} saved_bundles;

static void gather(void *context, netfmt_bytes piece, bool is_last) {
    saved_bundles *saved = context;
    netfmt_put(&saved->bundle, piece.data, piece.length);
    if (!is_last) return;
    netfmt_put_bytes(saved->out, netfmt_bytes_of(&saved->bundle));
    saved->bundle.count = 0;
}

void amno_save(amno_machine *machine, netfmt_buffer *out) {
    saved_bundles saved = {.out = out};
    amno_stream(machine, (amno_sink){gather, &saved});
    free(saved.bundle.items);
}
