#include "engine/output/answer_filter.h"

#include "engine/worker/guard.h"
#include "netfmt/watch.h"

#include <assert.h>
#include <stdlib.h>

enum {
    GROUP = 2048,           // answers looked up together: few enough to stay in the cache
    LEADER_BYTES = 1 << 20, // past this, rank 0 alone keeps the first answers, so memory does not grow with the workers
    GUARDED_BYTES = 1 << 10, // of an answer; a shorter one prints quickly
    LONG_TEXT = 1 << 18,
    COPIES_OF_TEXT = 3, // on its way to standard output
};

void engine_sieve_init(engine_sieve *sieve, const engine_job *job, const engine_world *world, engine_answer_set *set) {
    const engine_settings *settings = &job->settings;
    *sieve = (engine_sieve){.settings = settings, .world = *world, .set = set};
    sieve->leaders = engine_ranking_for(settings);
    sieve->keeps_leaders = settings->first > 0;
    if (settings->has_dump || settings->count) return;
    sieve->printer = netfmt_printer_new(netfmt_signature_of(job->grammar), settings->format);
}

void engine_sieve_free(engine_sieve *sieve) {
    if (sieve->printer) netfmt_printer_free(sieve->printer);
    engine_ranking_free(&sieve->leaders);
    free(sieve->own.items);
    free(sieve->text.items);
    free(sieve->results.items);
    free(sieve->candidates.items);
}

// Different answers can print as one CSV row, so only their bytes tell a repeat.
static void deliver_ranked(engine_sieve *sieve, netfmt_bytes answer) {
    const engine_ranked item = {engine_key_of_line(netfmt_bytes_of(&sieve->text)),
                                sieve->leaders.is_distinct ? answer : (netfmt_bytes){0}};
    if (sieve->keeps_leaders && !engine_ranking_add(&sieve->leaders, item)) return;
    engine_put_ranked(&sieve->results, item);
    if (engine_ranking_size(&sieve->leaders) <= LEADER_BYTES) return;
    engine_ranking_free(&sieve->leaders);
    sieve->keeps_leaders = false;
}

typedef struct {
    engine_sieve *sieve;
    netfmt_bytes answer;
} printing;

static void print(void *context) {
    const printing *self = context;
    netfmt_buffer *text = &self->sieve->text;
    text->count = 0;
    const bool is_well_formed = netfmt_put_answer(self->sieve->printer, self->answer, text);
    assert(is_well_formed);
    if (text->count >= LONG_TEXT) netfmt_check_in(COPIES_OF_TEXT * text->count);
}

// False if it was given up. A run that prints answers has no checkpoint to owe them to.
static bool print_guarded(engine_sieve *sieve, netfmt_bytes answer) {
    printing task = {sieve, answer};
    if (sieve->guard && answer.length >= GUARDED_BYTES)
        return engine_guarded(sieve->guard, "an answer is too big to print in the memory that is left", print, &task);
    print(&task);
    return true;
}

void engine_sieve_deliver(engine_sieve *sieve, netfmt_bytes answer) {
    if (sieve->printer && !print_guarded(sieve, answer)) return;
    sieve->new_count++;
    if (sieve->printer) {
        if (sieve->settings->sort) {
            deliver_ranked(sieve, answer);
        } else {
            netfmt_put_bytes(&sieve->results, netfmt_bytes_of(&sieve->text));
        }
    } else if (sieve->settings->has_dump) {
        netfmt_put_bytes(&sieve->results, answer);
    }
}

static void sift_group(engine_sieve *sieve, netfmt_reader *batch, bool forwards) {
    sieve->own.count = 0;
    while (netfmt_remaining(batch) && sieve->own.count < GROUP) {
        const netfmt_bytes answer = netfmt_get_bytes(batch);
        const uint64_t hash = engine_hash_of(answer);
        const uint32_t owner = engine_owner_of(hash, sieve->world.size);
        if (owner == sieve->world.rank) {
            NETFMT_PUSH(sieve->own, (engine_candidate){.answer = answer, .hash = hash});
        } else if (forwards) {
            netfmt_put_unsigned(&sieve->candidates, owner);
            netfmt_put_bytes(&sieve->candidates, answer);
        }
    }
    sieve->lacks_memory |= !engine_answer_set_add(sieve->set, sieve->own.items, (uint32_t)sieve->own.count);
}

void engine_sieve_pass(engine_sieve *sieve, netfmt_bytes batch) {
    netfmt_reader reader = netfmt_reader_of(batch);
    while (netfmt_remaining(&reader)) {
        if (!sieve->set) {
            engine_sieve_deliver(sieve, netfmt_get_bytes(&reader));
            continue;
        }
        sift_group(sieve, &reader, true);
        for (size_t i = 0; i < sieve->own.count; i++) {
            if (sieve->own.items[i].is_new) engine_sieve_deliver(sieve, sieve->own.items[i].answer);
        }
    }
}

void engine_sieve_recall(engine_sieve *sieve, netfmt_bytes batch) {
    netfmt_reader reader = netfmt_reader_of(batch);
    while (netfmt_remaining(&reader)) sift_group(sieve, &reader, false);
}
