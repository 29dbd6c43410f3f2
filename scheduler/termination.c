#include "scheduler/termination.h"

#include <assert.h>
#include <stdlib.h>

struct sched_census {
    const sched_position *position;
    sched_outlet outlet;
    bool saves_on_stop;
    sched_order order;
    sched_stop stop;

    uint64_t wave;
    bool has_echoed;
    uint32_t echoes;     // of this wave, from children
    sched_counts echoed; // their sum

    // At rank 0.
    bool has_earlier_wave; // under the same order
    uint64_t received_earlier;
    bool has_gathered;

    double report_interval, next_report;
    sched_counts totals, reported;
    sched_counts below[]; // each child's last report
};

static void add_counts(sched_counts *sum, const sched_counts *more) {
#define X(name) sum->name += more->name;
    SCHED_COUNTS(X)
#undef X
}

static bool is_top(const sched_census *census) {
    return census->position->parent == SCHED_NOBODY;
}

static void send_up(const sched_census *census, const sched_message *message) {
    census->outlet.send(census->outlet.context, census->position->parent, message);
}

static void spread_wave(sched_census *census, uint64_t wave, sched_order order) {
    census->wave = wave;
    census->order = order;
    census->has_echoed = false;
    census->echoes = 0;
    census->echoed = (sched_counts){0};
    const sched_message message = {.kind = SCHED_WAVE, .wave = wave, .order = order, .stop = census->stop};
    // Roots come last among the children, and have the farthest to pass it on.
    for (uint32_t i = census->position->child_count; i-- > 0;) {
        census->outlet.send(census->outlet.context, census->position->children[i], &message);
    }
}

static void give_order(sched_census *census, sched_order order) {
    census->has_earlier_wave = false;
    spread_wave(census, census->wave + 1, order);
}

sched_census *sched_census_new(const sched_position *position, sched_outlet outlet, bool saves_on_stop,
                               double report_interval) {
    sched_census *census = calloc(1, sizeof *census + position->child_count * sizeof *census->below);
    if (!census) return NULL;
    census->position = position;
    census->outlet = outlet;
    census->saves_on_stop = saves_on_stop;
    census->report_interval = report_interval;
    census->has_echoed = true; // there is no wave yet
    return census;
}

void sched_census_free(sched_census *census) {
    free(census);
}

void sched_census_stop(sched_census *census, sched_stop reason) {
    if (reason <= census->stop || census->order == SCHED_END) return;
    census->stop = reason;
    if (!is_top(census)) {
        send_up(census, &(sched_message){.kind = SCHED_STOP, .stop = reason});
    } else if (census->order == SCHED_RUN) {
        give_order(census, SCHED_HOLD);
    }
}

void sched_census_receive(sched_census *census, uint32_t from, const sched_message *message) {
    const sched_position *position = census->position;
    if (message->kind == SCHED_WAVE) {
        // A rank that knows that the job is stopping for good need not finish a long step.
        if (message->stop > census->stop) census->stop = message->stop;
        if (message->wave > census->wave) spread_wave(census, message->wave, message->order);
    } else if (message->kind == SCHED_REPORT) {
        census->below[sched_index_of(position->children, position->child_count, from)] = message->counts;
    } else {
        // An echo carries the reason too, since the job must not save or end while a stop is on its way.
        sched_census_stop(census, message->stop);
        if (message->kind != SCHED_ECHO || message->wave != census->wave) return;
        census->echoes++;
        add_counts(&census->echoed, &message->counts);
    }
}

static void report(sched_census *census, double now, const sched_counts *own) {
    if (!is_top(census) && now < census->next_report) return;
    sched_counts *totals = &census->totals;
    *totals = *own;
    for (uint32_t i = 0; i < census->position->child_count; i++) add_counts(totals, &census->below[i]);
    const sched_counts *last = &census->reported;
    if (is_top(census) || (totals->answers == last->answers && totals->substitutions == last->substitutions &&
                           totals->busy_workers == last->busy_workers)) {
        return;
    }
    census->reported = *totals;
    census->next_report = now + census->report_interval;
    send_up(census, &(sched_message){.kind = SCHED_REPORT, .counts = *totals});
}

static bool is_settled(sched_order order, const sched_rank_state *state) {
    if (order == SCHED_RUN) return state->is_drained && state->counts.holders == 0;
    return state->is_drained && (order == SCHED_HOLD || state->has_saved);
}

static void conclude_wave(sched_census *census, const sched_counts *sums) {
    const bool is_still = census->has_earlier_wave && census->received_earlier == sums->sent;
    if (!is_still) {
        census->has_earlier_wave = true;
        census->received_earlier = sums->received;
        spread_wave(census, census->wave + 1, census->order);
        return;
    }
    census->totals = *sums;
    if (census->order == SCHED_SAVE) {
        census->has_gathered = true;
        return;
    }
    const bool wants_save = census->stop == SCHED_NO_STOP || (census->saves_on_stop && census->stop < SCHED_LIMIT);
    give_order(census, sums->holders > 0 && wants_save ? SCHED_SAVE : SCHED_END);
}

bool sched_census_update(sched_census *census, double now, const sched_rank_state *state) {
    if (census->order == SCHED_END || census->has_gathered) return false;
    if (is_top(census) && census->wave == 0) give_order(census, SCHED_RUN);
    report(census, now, &state->counts);
    if (census->has_echoed || census->echoes < census->position->child_count || !is_settled(census->order, state)) {
        return false;
    }
    census->has_echoed = true;
    sched_counts sums = census->echoed;
    add_counts(&sums, &state->counts);
    if (is_top(census)) {
        conclude_wave(census, &sums);
        return true;
    }
    send_up(census, &(sched_message){.kind = SCHED_ECHO, .wave = census->wave, .stop = census->stop, .counts = sums});
    return false;
}

sched_order sched_census_order(const sched_census *census) {
    return census->order;
}

sched_stop sched_census_stop_reason(const sched_census *census) {
    return census->stop;
}

void sched_census_request_save(sched_census *census) {
    assert(is_top(census));
    if (census->order == SCHED_RUN) give_order(census, SCHED_HOLD);
}

bool sched_census_has_gathered(const sched_census *census) {
    return census->has_gathered;
}

void sched_census_confirm_save(sched_census *census) {
    assert(census->has_gathered);
    census->has_gathered = false;
    give_order(census, census->stop == SCHED_NO_STOP ? SCHED_RUN : SCHED_END);
}

sched_counts sched_census_totals(const sched_census *census) {
    return census->totals;
}
