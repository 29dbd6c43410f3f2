// Stands in for engine/rank/driver.c and engine/base/clock.c under SimGrid's SMPI, where all ranks take turns in one
// thread. A rank has one core, which its communication step and its one worker share. What they do is counted and
// charged at the rates that simulate.py has measured, so a simulation does not depend on how busy the real host is.
#include "engine/rank/driver.h"

#include "engine/base/clock.h"
#include "engine/rank/rank.h"

#include <assert.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <stdlib.h>

// Work that the running rank has done and the clock does not yet show. It is zero whenever another rank may run.
static double uncharged;

bool engine_has_threads(void) {
    return false;
}

double engine_now(void) {
    return simgrid_get_clock() + uncharged;
}

void engine_nap(double seconds) {
    sg_actor_sleep_for(seconds);
}

bool engine_finish_by(double deadline, void (*task)(void *context), void *context) {
    (void)deadline;
    task(context);
    return true;
}

// In seconds.
typedef struct {
    double substitution, slice, packed_byte, poll, message, waking;
} rates;

static double rate_in(const char *variable) {
    const char *text = getenv(variable);
    assert(text);
    return strtod(text, NULL);
}

static const double COPIED_BYTE_SECONDS = 0.5e-9; // assumed

// The rate for a byte covers packing and unpacking, and each end pays half.
static double cost_of_work(const engine_worker *worker, const rates *rate) {
    const engine_counters *counters = engine_worker_counters(worker);
    return (double)counters->substitutions * rate->substitution +
           (double)(counters->bytes_packed + counters->bytes_unpacked + counters->look_bytes) * rate->packed_byte / 2 +
           (double)counters->letter_bytes * COPIED_BYTE_SECONDS;
}

static double cost_of_messages(const engine_transport *transport, const rates *rate) {
    uint64_t count = 0;
    for (engine_channel channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        count +=
            engine_transport_traffic(transport, channel)->sent + engine_transport_traffic(transport, channel)->received;
    }
    return (double)count * rate->message;
}

static void take_turn(engine_rank *rank, double rest, const rates *rate) {
    const double deadline = uncharged + rest;
    engine_worker *worker = rank->workers[0];
    do {
        const double before = cost_of_work(worker, rate);
        const uint64_t fuel = engine_worker_counters(worker)->fuel;
        engine_worker_allow(worker, deadline - uncharged);
        const bool can_go_on = engine_worker_step(worker);
        uncharged += cost_of_work(worker, rate) - before +
                     (engine_worker_counters(worker)->fuel > fuel ? rate->slice : rate->substitution);
        if (can_go_on || rank->pool.has_rung || uncharged >= deadline) continue;
        uncharged = deadline + (deadline - uncharged >= ENGINE_SHORTEST_NAP ? rate->waking : 0);
    } while (deadline - uncharged > ENGINE_TURN_SLACK * rest && !rank->pool.has_rung);
}

// As drive_in_turns in the product.
double engine_drive(engine_rank *rank) {
    assert(rank->pool.size == 1);
    const rates rate = {rate_in("AMNO_SUBSTITUTION_SECONDS"), rate_in("AMNO_SLICE_SECONDS"),
                        rate_in("AMNO_PACKED_BYTE_SECONDS"),  rate_in("AMNO_POLL_SECONDS"),
                        rate_in("AMNO_MESSAGE_SECONDS"),      rate_in("AMNO_WAKING_SECONDS")};
    double polling = 0;
    for (double rest = 0; engine_rank_step(rank, &rest);) {
        uncharged = (double)rank->polls * rate.poll + cost_of_messages(rank->transport, &rate) - polling;
        polling += uncharged;
        take_turn(rank, rest, &rate);
        const double seconds = uncharged;
        uncharged = 0;
        engine_nap(seconds);
    }
    return polling;
}
