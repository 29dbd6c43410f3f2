#include "engine/output/answer_filter.h"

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

void engine_answer_filter_init(engine_answer_filter *filter, const engine_job *job, const engine_world *world,
                               engine_answer_set *set) {
    const engine_settings *settings = &job->settings;
    *filter = (engine_answer_filter){.settings = settings, .world = *world, .set = set};
    filter->leaders = engine_ranking_for(settings);
    filter->keeps_leaders = settings->first > 0;
    // A dump keeps no order, but need not hold what cannot be among the first.
    if (!engine_delivers_answers(settings) || (settings->has_dump && !settings->first)) return;
    if (settings->order_by.count)
        filter->orderer = netfmt_orderer_new(netfmt_signature_of(job->grammar), &settings->order_by);
    else
        filter->printer = engine_printer_for(job);
}

void engine_answer_filter_free(engine_answer_filter *filter) {
    netfmt_printer_free(filter->printer);
    netfmt_orderer_free(filter->orderer);
    engine_ranking_free(&filter->leaders);
    free(filter->own.items);
    free(filter->text.items);
    free(filter->results.items);
    free(filter->candidates.items);
}

// In other formats different answers can print as one line, so only their bytes tell a repeat.
static engine_ranked ranked_of(const engine_answer_filter *filter, netfmt_bytes answer) {
    if (filter->orderer) return (engine_ranked){netfmt_key_of_answer(filter->orderer, answer), answer};
    const bool needs_bytes = filter->leaders.is_distinct && filter->settings->format != NETFMT_FORMAT_FLG;
    return (engine_ranked){engine_key_of_line(netfmt_bytes_of(&filter->text)),
                           needs_bytes ? answer : (netfmt_bytes){0}};
}

static void deliver_ranked(engine_answer_filter *filter, netfmt_bytes answer) {
    const engine_ranked item = ranked_of(filter, answer);
    if (filter->keeps_leaders && !engine_ranking_add(&filter->leaders, item)) return;
    if (filter->settings->has_dump)
        netfmt_put_bytes(&filter->results, answer);
    else
        engine_put_ranked(&filter->results, item);
    if (engine_ranking_size(&filter->leaders) <= LEADER_BYTES) return;
    engine_ranking_free(&filter->leaders);
    filter->keeps_leaders = false;
}

typedef struct {
    engine_answer_filter *filter;
    netfmt_bytes answer;
} printing;

static void print(void *context) {
    const printing *self = context;
    netfmt_buffer *text = &self->filter->text;
    text->count = 0;
    const bool is_well_formed = netfmt_put_answer(self->filter->printer, self->answer, text);
    assert(is_well_formed);
    if (text->count >= LONG_TEXT) netfmt_check_in(COPIES_OF_TEXT * text->count);
}

// False if it was given up. A run that prints answers has no checkpoint to owe them to.
static bool print_guarded(engine_answer_filter *filter, netfmt_bytes answer) {
    printing task = {filter, answer};
    if (filter->guard && answer.length >= GUARDED_BYTES)
        return filter->guarded(filter->guard, "an answer is too big to print in the memory that is left", print, &task);
    print(&task);
    return true;
}

void engine_answer_filter_deliver(engine_answer_filter *filter, netfmt_bytes answer) {
    if (filter->printer && !print_guarded(filter, answer)) return;
    filter->new_count++;
    if (filter->orderer || (filter->printer && filter->settings->sort))
        deliver_ranked(filter, answer);
    else if (filter->printer)
        netfmt_put_bytes(&filter->results, netfmt_bytes_of(&filter->text));
    else if (filter->settings->has_dump)
        netfmt_put_bytes(&filter->results, answer);
}

static void sift_group(engine_answer_filter *filter, netfmt_reader *batch, bool forwards) {
    filter->own.count = 0;
    while (netfmt_remaining(batch) && filter->own.count < GROUP) {
        const netfmt_bytes answer = netfmt_get_bytes(batch);
        const uint64_t hash = engine_hash_of(answer);
        const uint32_t owner = engine_owner_of(hash, filter->world.size);
        if (owner == filter->world.rank) {
            NETFMT_PUSH(filter->own, (engine_candidate){.answer = answer, .hash = hash});
        } else if (forwards) {
            netfmt_put_unsigned(&filter->candidates, owner);
            netfmt_put_bytes(&filter->candidates, answer);
        }
    }
    filter->lacks_memory |= !engine_answer_set_add(filter->set, filter->own.items, (uint32_t)filter->own.count);
}

void engine_answer_filter_pass(engine_answer_filter *filter, netfmt_bytes batch) {
    if (filter->settings->goal) {
        netfmt_put(&filter->results, batch.data, batch.length);
        return;
    }
    netfmt_reader reader = netfmt_reader_of(batch);
    while (netfmt_remaining(&reader)) {
        if (!filter->set) {
            engine_answer_filter_deliver(filter, netfmt_get_bytes(&reader));
            continue;
        }
        sift_group(filter, &reader, true);
        for (size_t i = 0; i < filter->own.count; i++) {
            if (filter->own.items[i].is_new) engine_answer_filter_deliver(filter, filter->own.items[i].answer);
        }
    }
}

void engine_answer_filter_recall(engine_answer_filter *filter, netfmt_bytes batch) {
    netfmt_reader reader = netfmt_reader_of(batch);
    while (netfmt_remaining(&reader)) sift_group(filter, &reader, false);
}
