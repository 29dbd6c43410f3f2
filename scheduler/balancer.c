#include "scheduler/balancer.h"

#include "scheduler/hints.h"
#include "scheduler/load.h"
#include "scheduler/root.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    OVERLOAD = 1500, // fuel; about what handing work on costs both ends
    MOST_REFUSALS = 8,
    MOST_OWED = 4,
    LEAST_WORK = 12000,      // fuel; less is left to hints, which are quicker than a ticket
    FACTOR_FOR_A_TICKET = 4, // each split halves what is left
};

static const double WAIT_FOR_A_HINT = 0.02; // of the usual stretch of work

// In seconds.
static const double PATIENCE = 200e-6; // how long a ticket is kept in the hope of a split
static const double NEWS_GAP = 200e-6; // the least between two reports of a changed load
static const double LONGEST_NEWS_GAP = 1;

struct sched_balancer {
    const sched_position *position;
    sched_outlet outlet;
    sched_root *roots[SCHED_MOST_LEVELS];

    sched_hints hints;
    sched_load load;
    uint64_t spent;
    bool held_work;
    sched_supply supply, told;
    uint64_t edition;
    double last_trade, next_news;
    bool has_traded; // since the last update

    // As the one who asks.
    uint32_t serial;
    bool is_asking;
    sched_ticket redeemed; // to be reported
    double next_ask, next_hint;

    // As the one who gives.
    sched_ticket owed[MOST_OWED]; // oldest first
    uint32_t owed_count;
    double owed_until; // 0 until the next update
    uint32_t refusals; // in a row
    double next_offer;
    bool is_overloaded;
};

sched_balancer *sched_balancer_new(const sched_position *position, sched_outlet outlet) {
    sched_balancer *balancer = malloc(sizeof *balancer);
    if (!balancer) return NULL;
    *balancer = (sched_balancer){.position = position, .outlet = outlet, .has_traded = true};
    for (uint32_t level = 0; level < position->led_count; level++) {
        balancer->roots[level] = sched_root_new(position, level, outlet);
        if (balancer->roots[level]) continue;
        sched_balancer_free(balancer);
        return NULL;
    }
    return balancer;
}

void sched_balancer_free(sched_balancer *balancer) {
    for (uint32_t level = 0; level < balancer->position->led_count; level++) sched_root_free(balancer->roots[level]);
    free(balancer);
}

static void tell_root(sched_balancer *balancer, sched_message_kind kind, sched_ticket ticket, sched_supply supply) {
    balancer->told = supply;
    const sched_message message = {.kind = kind, .ticket = ticket, .supply = supply, .edition = ++balancer->edition};
    balancer->outlet.send(balancer->outlet.context, balancer->position->root, &message);
}

static void take_ticket(sched_balancer *balancer, sched_ticket ticket) {
    sched_engage_donor(&balancer->told);
    if (ticket.rank == balancer->position->rank) {
        sched_balancer_feed(balancer, ticket); // it found work in the meantime
    } else if (balancer->owed_count == MOST_OWED) {
        tell_root(balancer, SCHED_ASK, ticket, (sched_supply){0});
    } else {
        if (balancer->owed_count == 0) balancer->owed_until = 0;
        balancer->owed[balancer->owed_count++] = ticket;
    }
}

void sched_balancer_receive(sched_balancer *balancer, uint32_t from, const sched_message *message) {
    if (message->kind == SCHED_HINT) {
        sched_keep_hint(&balancer->hints, message->ticket);
    } else if (message->kind != SCHED_GIVE) {
        sched_root_receive(balancer->roots[message->level], from, message);
    } else if (message->level > 0) {
        sched_root_receive(balancer->roots[message->level - 1], from, message);
    } else {
        take_ticket(balancer, message->ticket);
    }
}

// A rank with much to spare takes several tickets at once, so that work spreads faster than a root can hear back.
static uint32_t donors_for(uint64_t spare, uint64_t work) {
    uint32_t donors = 0;
    for (; spare > 0 && work >= LEAST_WORK && donors < MOST_OWED; donors++) {
        spare /= FACTOR_FOR_A_TICKET;
        work /= FACTOR_FOR_A_TICKET;
    }
    return donors;
}

// A ticket finds a better donor, so a hint goes only when the wait is a fair share of the time that work lasts.
static double hint_gap(const sched_balancer *balancer) {
    return WAIT_FOR_A_HINT * SCHED_FUEL_SECONDS * balancer->load.usual_stretch;
}

static void follow_load(sched_balancer *balancer, double now, const sched_work_state *state) {
    if (balancer->held_work && !state->holds_work) {
        sched_load_end_stretch(&balancer->load, state->spent);
        balancer->next_ask = now + SCHED_FUEL_SECONDS * (double)sched_rest_after(balancer->load.brief_streak);
        balancer->next_hint = balancer->next_ask + hint_gap(balancer);
        balancer->refusals = 0;
        balancer->next_offer = now;
    }
    balancer->held_work = state->holds_work;
    const uint64_t work = sched_load_estimate(&balancer->load, state->spent, state->spare);
    const uint32_t donors = donors_for(state->spare, work);
    balancer->supply = (sched_supply){donors ? work : 0, donors};
    balancer->is_overloaded = sched_load_is_high(&balancer->load, now, state->spare) && work >= OVERLOAD;
    balancer->spent = state->spent;
    if (balancer->has_traded) balancer->last_trade = balancer->next_news = now;
    balancer->has_traded = false;
}

// A rank that keeps refusing, as when its alternatives cost more to pack than to do, offers work ever more rarely.
static void give_up_if_late(sched_balancer *balancer, double now, const sched_work_state *state) {
    if (balancer->owed_count == 0) return;
    if (balancer->owed_until == 0) balancer->owed_until = now + PATIENCE;
    if (state->holds_work && now < balancer->owed_until) return;
    for (uint32_t i = 0; i < balancer->owed_count; i++)
        tell_root(balancer, SCHED_ASK, balancer->owed[i], (sched_supply){0});
    balancer->owed_count = 0;
    if (!state->holds_work) return;
    balancer->next_offer = now + PATIENCE * ((1U << balancer->refusals) - 1);
    if (balancer->refusals < MOST_REFUSALS) balancer->refusals++;
}

// Changes are reported at growing intervals. A passing lack of alternatives is not: a refusal will tell the root.
static void report_load(sched_balancer *balancer, double now) {
    const bool can_offer = balancer->owed_count == 0 && now >= balancer->next_offer;
    const sched_supply offer = can_offer ? balancer->supply : (sched_supply){0};
    const bool is_due = balancer->told.donors == 0 || now >= balancer->next_news;
    const bool is_news = offer.donors > 0 && is_due && sched_is_news(balancer->told, offer);
    if (!is_news && balancer->redeemed.level == 0) return;
    tell_root(balancer, SCHED_LOAD, balancer->redeemed, offer);
    balancer->redeemed = (sched_ticket){0};
    const double gap = NEWS_GAP + (now - balancer->last_trade) / 2;
    balancer->next_news = now + (gap < LONGEST_NEWS_GAP ? gap : LONGEST_NEWS_GAP);
}

static void ask_if_hungry(sched_balancer *balancer, double now, const sched_work_state *state) {
    if (!state->is_hungry || now < balancer->next_ask) return;
    if (!balancer->is_asking) {
        balancer->is_asking = true;
        balancer->serial = balancer->serial % UINT32_MAX + 1;
        tell_root(balancer, SCHED_ASK, (sched_ticket){.rank = balancer->position->rank, .serial = balancer->serial},
                  (sched_supply){0});
    } else if (now >= balancer->next_hint) {
        sched_send_hint(&balancer->hints, balancer->position, balancer->outlet);
    } else {
        return;
    }
    balancer->next_hint = now + hint_gap(balancer);
}

void sched_balancer_update(sched_balancer *balancer, double now, const sched_work_state *state) {
    follow_load(balancer, now, state);
    give_up_if_late(balancer, now, state);
    report_load(balancer, now);
    ask_if_hungry(balancer, now, state);
    for (uint32_t level = 0; level < balancer->position->led_count; level++) sched_root_update(balancer->roots[level]);
}

bool sched_balancer_owes(const sched_balancer *balancer) {
    return balancer->owed_count > 0 || (balancer->hints.held_count > 0 && balancer->is_overloaded);
}

sched_ticket sched_balancer_pay(sched_balancer *balancer) {
    assert(sched_balancer_owes(balancer));
    sched_ticket ticket = balancer->owed[0];
    if (balancer->owed_count > 0) {
        memmove(balancer->owed, balancer->owed + 1, --balancer->owed_count * sizeof *balancer->owed);
        balancer->owed_until = 0;
    } else {
        ticket = sched_take_hint(&balancer->hints);
    }
    ticket.age = sched_load_give(&balancer->load, balancer->spent);
    balancer->is_overloaded = false;
    balancer->refusals = 0;
    balancer->has_traded = true;
    return ticket;
}

void sched_balancer_feed(sched_balancer *balancer, sched_ticket ticket) {
    balancer->has_traded = true;
    sched_load_take(&balancer->load, ticket.age);
    balancer->held_work = true; // even if it is done before the next update
    if (ticket.serial) {
        balancer->is_asking = false;
        balancer->redeemed = ticket;
    } else {
        sched_end_hint(&balancer->hints, ticket);
    }
}
