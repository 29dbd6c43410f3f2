// The letters of a scope's owner and shares.
#include "amno/search/scope.h"

enum { JOINS_AFTER = 1 << 20, ONE_JOINS_IN = 8 };

static netfmt_buffer begin_letter(const amno_scope *scope, amno_letter_kind kind) {
    netfmt_buffer letter = amno_begin_letter(kind, scope->listener.name);
    netfmt_put_unsigned(&letter, scope->home);
    return letter;
}

static void join(amno_scope *scope) {
    amno_station *station = scope->listener.machine->station;
    netfmt_buffer letter = begin_letter(scope, AMNO_LETTER_JOIN);
    netfmt_put_unsigned(&letter, station->setup.number);
    amno_post_letter(station, scope->home, letter);
    scope->joins_at = 0;
}

// A share that is surely wanted seldom gets a verdict, and most end soon. Some join at once all the same, or a branch
// that is handed on quickly would never hear that it was cancelled.
amno_scope *amno_join_scope(amno_machine *machine, amno_scope fields) {
    amno_scope *scope = netfmt_duplicate(&fields, 1, sizeof fields);
    amno_listen(machine, &scope->listener, fields.listener.name, 1);
    scope->joins_at = machine->statistics.substitutions + JOINS_AFTER;
    if (!scope->is_share || scope->is_speculative || amno_mix(scope->listener.name, scope->weight) % ONE_JOINS_IN == 0)
        join(scope);
    machine->is_speculative |= scope->is_speculative;
    return scope;
}

void amno_join_if_due(amno_machine *machine, bool is_parked) {
    amno_scope *scope = machine->searches.stack.count ? machine->searches.stack.items[0].scope : NULL;
    if (scope && scope->joins_at && (is_parked || machine->statistics.substitutions >= scope->joins_at)) join(scope);
}

void amno_leave_scope(amno_scope *scope, amno_verdict verdict, const netfmt_buffer *result) {
    amno_machine *machine = scope->listener.machine;
    netfmt_buffer letter = begin_letter(scope, AMNO_LETTER_RETURN);
    const uint64_t numbers[] = {scope->joins_at ? 0 : 1 + machine->station->setup.number, 1, scope->weight, verdict};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(&letter, numbers[i]);
    if (result) netfmt_put_bytes(&letter, netfmt_bytes_of(result));
    amno_post_letter(machine->station, scope->home, letter);
    machine->is_speculative &= !scope->is_speculative;
    amno_stop_listening(&scope->listener);
    free(scope);
}

amno_verdict amno_verdict_on(const amno_scope *scope, netfmt_reader *results) {
    if (scope->listener.mail.count == 0) return AMNO_NO_VERDICT;
    *results = amno_open_letter(&scope->listener.mail.items[0]);
    return (amno_verdict)netfmt_get_below(results, AMNO_VERDICT_COUNT);
}

void amno_await_scope(amno_scope *scope) {
    if (scope->has_asked) return;
    scope->has_asked = true;
    amno_station *station = scope->listener.machine->station;
    netfmt_buffer letter = begin_letter(scope, AMNO_LETTER_AWAIT);
    netfmt_put_unsigned(&letter, station->setup.number);
    netfmt_put_unsigned(&letter, scope->weight);
    amno_post_letter(station, scope->home, letter);
}

void amno_put_scope(const amno_scope *scope, netfmt_buffer *out) {
    const uint64_t numbers[] = {scope->listener.name, scope->home, scope->weight, scope->is_share,
                                scope->is_speculative};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(out, numbers[i]);
}

amno_scope *amno_get_scope(amno_machine *machine, netfmt_reader *reader) {
    amno_scope fields = {.listener.name = netfmt_get_below(reader, AMNO_NAMES_END)};
    fields.home = netfmt_get_unsigned(reader);
    fields.weight = netfmt_get_below(reader, INT64_MAX);
    fields.is_share = netfmt_get_below(reader, machine->searches.stack.count == 1 ? 2 : 1);
    fields.is_speculative = netfmt_get_below(reader, 1U + fields.is_share);
    if (!machine->station) netfmt_reader_fail(reader);
    return reader->failed ? NULL : amno_join_scope(machine, fields);
}
