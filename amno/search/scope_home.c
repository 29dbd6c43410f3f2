// The home of a scope. Its letters may come in any order, so a saved home is just one more RETURN.
#include "amno/search/scope.h"

typedef struct amno_scope_home {
    uint64_t name, number; // the second is where its letters go, which after a resume is not the station's own
    NETFMT_VECTOR(uint64_t) weights; // their sum in binary, the largest first
    amno_verdict verdict;
    netfmt_buffer results;
    amno_hash_map members; // from a station to how many there have joined, plus one
    uint64_t owner, owners_weight;
    bool is_awaited;
} home;

static size_t place_of(amno_station *station, uint64_t name) {
    for (size_t place = station->homes.count; place-- > 0;)
        if (station->homes.items[place]->name == name) return place;
    home *made = netfmt_duplicate(&(home){.name = name}, 1, sizeof *made);
    NETFMT_PUSH(station->homes, made);
    return station->homes.count - 1;
}

static void free_home(home *scope) {
    free(scope->weights.items);
    free(scope->results.items);
    amno_hash_clear(&scope->members);
    free(scope);
}

static void add_weight(home *scope, uint64_t weight) {
    size_t end = scope->weights.count;
    NETFMT_PUSH(scope->weights, 0);
    uint64_t *weights = scope->weights.items;
    while (end > 0 && weights[end - 1] > weight) end--;
    size_t place = end;
    for (; place > 0 && weight > 0 && weights[place - 1] == weight; place--) weight--;
    memmove(weights + place + 1, weights + end, (scope->weights.count - 1 - end) * sizeof *weights);
    weights[place] = weight;
    scope->weights.count -= end - place;
}

// The sum is 1 less the weight if it has every place up to that one.
static bool lacks_only(const home *scope, uint64_t weight) {
    return scope->weights.count == weight && (weight == 0 || scope->weights.items[weight - 1] == weight);
}

static void tell(amno_station *station, const home *scope, uint64_t to, amno_verdict verdict) {
    netfmt_buffer letter = amno_begin_letter(AMNO_LETTER_REPLY, scope->name);
    netfmt_put_unsigned(&letter, verdict);
    netfmt_put(&letter, scope->results.items, scope->results.count);
    NETFMT_PUSH(station->outbox, (amno_letter){to, letter, scope->results.count});
}

static void drop_results(home *scope) {
    free(scope->results.items);
    scope->results = (netfmt_buffer){0};
}

static void take_return(amno_station *station, home *scope, netfmt_reader *reader) {
    const uint64_t member = netfmt_get_unsigned(reader);
    if (member && amno_hash_get(&scope->members, member - 1) > 1) --*amno_hash_slot(&scope->members, member - 1);
    for (uint64_t count = netfmt_get_below(reader, netfmt_remaining(reader)); count; count--)
        add_weight(scope, netfmt_get_unsigned(reader));
    const amno_verdict verdict = (amno_verdict)netfmt_get_below(reader, AMNO_VERDICT_COUNT);
    if (scope->verdict) return;
    if (verdict) drop_results(scope);
    netfmt_put(&scope->results, reader->at, netfmt_remaining(reader));
    scope->verdict = verdict;
    for (size_t i = 0; verdict && i < scope->members.capacity; i++)
        if (scope->members.entries[i].value > 1) tell(station, scope, scope->members.entries[i].key, verdict);
}

void amno_receive_at_home(amno_station *station, amno_letter_kind kind, uint64_t name, netfmt_reader *reader) {
    const size_t place = place_of(station, name);
    home *scope = station->homes.items[place];
    scope->number = netfmt_get_unsigned(reader);
    if (kind == AMNO_LETTER_JOIN) {
        const uint64_t member = netfmt_get_unsigned(reader);
        uint64_t *count = amno_hash_slot(&scope->members, member);
        *count = *count ? *count + 1 : 2;
        if (scope->verdict) tell(station, scope, member, scope->verdict);
    } else if (kind == AMNO_LETTER_AWAIT) {
        scope->owner = netfmt_get_unsigned(reader);
        scope->owners_weight = netfmt_get_unsigned(reader);
        scope->is_awaited = true;
    } else {
        take_return(station, scope, reader);
    }
    if (scope->is_awaited && !scope->verdict && lacks_only(scope, scope->owners_weight)) {
        tell(station, scope, scope->owner, AMNO_WHOLE);
        drop_results(scope);
        scope->is_awaited = false;
    }
    if (scope->weights.count == 0 || scope->weights.items[0] > 0) return;
    station->homes.items[place] = station->homes.items[--station->homes.count];
    free_home(scope);
}

void amno_stream_homes(const amno_station *station, amno_sink sink) {
    for (size_t i = 0; i < station->homes.count; i++) {
        const home *scope = station->homes.items[i];
        if (scope->weights.count == 0) continue;
        netfmt_buffer head = amno_begin_letter(AMNO_LETTER_RETURN, scope->name);
        netfmt_put_unsigned(&head, scope->number);
        netfmt_put_unsigned(&head, 0);
        netfmt_put_unsigned(&head, scope->weights.count);
        for (size_t at = 0; at < scope->weights.count; at++) netfmt_put_unsigned(&head, scope->weights.items[at]);
        netfmt_put_unsigned(&head, scope->verdict);
        amno_stream_envelope(scope->number, sink);
        sink.take(sink.context, netfmt_bytes_of(&head), false);
        sink.take(sink.context, netfmt_bytes_of(&scope->results), true);
        free(head.items);
    }
}

void amno_free_homes(amno_station *station) {
    for (size_t i = 0; i < station->homes.count; i++) free_home(station->homes.items[i]);
    free((void *)station->homes.items);
}
