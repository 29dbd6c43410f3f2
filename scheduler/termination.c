#include "scheduler/termination.h"

#include <assert.h>
#include <stdlib.h>

struct sched_termination {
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

static bool is_top(const sched_termination *termination) {
    return termination->position->parent == SCHED_NOBODY;
}

static void send_up(const sched_termination *termination, const sched_message *message) {
    termination->outlet.send(termination->outlet.context, termination->position->parent, message);
}

static void spread_wave(sched_termination *termination, uint64_t wave, sched_order order) {
    termination->wave = wave;
    termination->order = order;
    termination->has_echoed = false;
    termination->echoes = 0;
    termination->echoed = (sched_counts){0};
    const sched_message message = {.kind = SCHED_WAVE, .wave = wave, .order = order, .stop = termination->stop};
    // Roots come last among the children, and have the farthest to pass it on.
    for (uint32_t i = termination->position->child_count; i-- > 0;) {
        termination->outlet.send(termination->outlet.context, termination->position->children[i], &message);
    }
}

static void give_order(sched_termination *termination, sched_order order) {
    termination->has_earlier_wave = false;
    spread_wave(termination, termination->wave + 1, order);
}

sched_termination *sched_termination_new(const sched_position *position, sched_outlet outlet, bool saves_on_stop,
                                         double report_interval) {
    sched_termination *termination =
        calloc(1, sizeof *termination + position->child_count * sizeof *termination->below);
    if (!termination) return NULL;
    termination->position = position;
    termination->outlet = outlet;
    termination->saves_on_stop = saves_on_stop;
    termination->report_interval = report_interval;
    termination->has_echoed = true; // there is no wave yet
    return termination;
}

void sched_termination_free(sched_termination *termination) {
    free(termination);
}

void sched_termination_stop(sched_termination *termination, sched_stop reason) {
    if (reason <= termination->stop || termination->order == SCHED_END) return;
    termination->stop = reason;
    if (!is_top(termination)) {
        send_up(termination, &(sched_message){.kind = SCHED_STOP, .stop = reason});
    } else if (termination->order == SCHED_RUN) {
        give_order(termination, SCHED_HOLD);
    }
}

void sched_termination_receive(sched_termination *termination, uint32_t from, const sched_message *message) {
    const sched_position *position = termination->position;
    if (message->kind == SCHED_WAVE) {
        // A rank that knows that the job is stopping for good need not finish a long step.
        if (message->stop > termination->stop) termination->stop = message->stop;
        if (message->wave > termination->wave) spread_wave(termination, message->wave, message->order);
    } else if (message->kind == SCHED_REPORT) {
        termination->below[sched_index_of(position->children, position->child_count, from)] = message->counts;
    } else {
        // An echo carries the reason too, since the job must not save or end while a stop is on its way.
        sched_termination_stop(termination, message->stop);
        if (message->kind != SCHED_ECHO || message->wave != termination->wave) return;
        termination->echoes++;
        add_counts(&termination->echoed, &message->counts);
    }
}

static void report(sched_termination *termination, double now, const sched_counts *own) {
    if (!is_top(termination) && now < termination->next_report) return;
    sched_counts *totals = &termination->totals;
    *totals = *own;
    for (uint32_t i = 0; i < termination->position->child_count; i++) add_counts(totals, &termination->below[i]);
    const sched_counts *last = &termination->reported;
    if (is_top(termination) || (totals->answers == last->answers && totals->substitutions == last->substitutions &&
                                totals->busy_workers == last->busy_workers)) {
        return;
    }
    termination->reported = *totals;
    termination->next_report = now + termination->report_interval;
    send_up(termination, &(sched_message){.kind = SCHED_REPORT, .counts = *totals});
}

static bool is_settled(sched_order order, const sched_rank_state *state) {
    if (order == SCHED_RUN) return state->is_drained && state->counts.holders == 0;
    return state->is_drained && (order == SCHED_HOLD || state->has_saved);
}

static void conclude_wave(sched_termination *termination, const sched_counts *sums) {
    const bool is_still = termination->has_earlier_wave && termination->received_earlier == sums->sent;
    if (!is_still) {
        termination->has_earlier_wave = true;
        termination->received_earlier = sums->received;
        spread_wave(termination, termination->wave + 1, termination->order);
        return;
    }
    termination->totals = *sums;
    if (termination->order == SCHED_SAVE) {
        termination->has_gathered = true;
        return;
    }
    const bool wants_save =
        termination->stop == SCHED_NO_STOP || (termination->saves_on_stop && termination->stop < SCHED_LIMIT);
    give_order(termination, sums->holders > 0 && wants_save ? SCHED_SAVE : SCHED_END);
}

bool sched_termination_update(sched_termination *termination, double now, const sched_rank_state *state) {
    if (termination->order == SCHED_END || termination->has_gathered) return false;
    if (is_top(termination) && termination->wave == 0) give_order(termination, SCHED_RUN);
    report(termination, now, &state->counts);
    if (termination->has_echoed || termination->echoes < termination->position->child_count ||
        !is_settled(termination->order, state)) {
        return false;
    }
    termination->has_echoed = true;
    sched_counts sums = termination->echoed;
    add_counts(&sums, &state->counts);
    if (is_top(termination)) {
        conclude_wave(termination, &sums);
        return true;
    }
    send_up(termination,
            &(sched_message){.kind = SCHED_ECHO, .wave = termination->wave, .stop = termination->stop, .counts = sums});
    return false;
}

sched_order sched_termination_order(const sched_termination *termination) {
    return termination->order;
}

sched_stop sched_termination_stop_reason(const sched_termination *termination) {
    return termination->stop;
}

void sched_termination_request_save(sched_termination *termination) {
    assert(is_top(termination));
    if (termination->order == SCHED_RUN) give_order(termination, SCHED_HOLD);
}

bool sched_termination_has_gathered(const sched_termination *termination) {
    return termination->has_gathered;
}

void sched_termination_confirm_save(sched_termination *termination) {
    assert(termination->has_gathered);
    termination->has_gathered = false;
    give_order(termination, termination->stop == SCHED_NO_STOP ? SCHED_RUN : SCHED_END);
}

sched_counts sched_termination_totals(const sched_termination *termination) {
    return termination->totals;
}
