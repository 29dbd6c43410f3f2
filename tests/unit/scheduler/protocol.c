// Drives the balancer and the termination of many ranks through seeded schedules, in which any message may overtake any
// other. A net here is a number of units of work, and a unit that is done becomes an answer on its way to rank 0.
// At each checkpoint and at the end, every unit must be in exactly one place.
#include "scheduler/balancer.h"
#include "scheduler/termination.h"

#include "netfmt/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    MOST_RANKS = 40,
    SCHEDULES = 3000,
    MOST_EVENTS = 3000000,
    UNIT_FUEL = 300000,
    UNIT_ALTERNATIVES = 100,
    EVENTS_FOR_A_UNIT = 3
};

typedef enum { CONTROL, NET, ANSWERS, SAVED } fork_message_kind;

typedef struct {
    fork_message_kind kind;
    uint32_t from, to;
    uint64_t due; // the event before which it may not arrive
    uint64_t units;
    sched_message message; // a net uses the ticket
} fork_message;

typedef struct cluster cluster;

typedef struct {
    cluster *all;
    sched_position position;
    sched_balancer *balancer;
    sched_termination *termination;
    sched_counts counts;
    uint64_t units, spent;
    bool has_saved, has_ended;
} node;

struct cluster {
    uint64_t random, event;
    uint32_t size, ended;
    node nodes[MOST_RANKS];
    NETFMT_VECTOR(fork_message) flying;
    uint64_t total, answered, saved;
    uint32_t checkpoints, nets, hinted_nets;
    sched_stop stop; // the highest that was raised
    bool saves_on_stop, is_saved_state_current;
};

static uint32_t below(cluster *all, uint32_t bound) {
    all->random = all->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((all->random >> 33) % bound);
}

static void launch(node *from, fork_message sent) {
    cluster *all = from->all;
    sent.from = from->position.rank;
    sent.due = all->event + (below(all, 20) == 0 ? below(all, 3000) : 0);
    from->counts.sent += sent.kind != CONTROL;
    NETFMT_PUSH(all->flying, sent);
}

static void send_control(void *context, uint32_t to, const sched_message *message) {
    launch(context, (fork_message){.kind = CONTROL, .to = to, .message = *message});
}

static void deliver(cluster *all, const fork_message *come) {
    node *to = &all->nodes[come->to];
    if (come->kind == CONTROL) {
        if (to->has_ended) return;
        if (come->message.kind >= SCHED_WAVE) {
            sched_termination_receive(to->termination, come->from, &come->message);
        } else {
            sched_balancer_receive(to->balancer, come->from, &come->message);
        }
        return;
    }
    assert_false(to->has_ended);
    to->counts.received++;
    if (come->kind == NET) sched_balancer_feed(to->balancer, come->message.ticket);
    *(come->kind == NET ? &to->units : come->kind == ANSWERS ? &all->answered : &all->saved) += come->units;
}

static void deliver_any(cluster *all) {
    if (all->flying.count == 0) return;
    fork_message *chosen = &all->flying.items[below(all, (uint32_t)all->flying.count)];
    if (chosen->due > all->event) return;
    const fork_message come = *chosen;
    *chosen = all->flying.items[--all->flying.count];
    deliver(all, &come);
}

static bool may_work(const node *self) {
    return sched_termination_order(self->termination) == SCHED_RUN &&
           sched_termination_stop_reason(self->termination) == SCHED_NO_STOP;
}

static void work_and_share(node *self) {
    cluster *all = self->all;
    if (self->units > 0 && below(all, EVENTS_FOR_A_UNIT) == 0) {
        self->units--;
        self->spent += (uint64_t)UNIT_FUEL >> below(all, 12);
        self->counts.answers++;
        all->is_saved_state_current = false;
        launch(self, (fork_message){.kind = ANSWERS, .units = 1});
    }
    if (self->units > 1 && sched_balancer_owes(self->balancer) && below(all, 4) > 0) {
        const uint64_t given = 1 + below(all, (uint32_t)self->units - 1);
        const sched_ticket ticket = sched_balancer_pay(self->balancer);
        assert_int_not_equal(ticket.rank, self->position.rank);
        self->units -= given;
        all->nets++;
        all->hinted_nets += ticket.serial == 0;
        launch(self, (fork_message){.kind = NET, .to = ticket.rank, .units = given, .message.ticket = ticket});
    }
}

static uint64_t units_held(const cluster *all) {
    uint64_t units = 0;
    for (uint32_t i = 0; i < all->size; i++) units += all->nodes[i].units;
    return units;
}

static void check_still(const cluster *all) {
    for (size_t i = 0; i < all->flying.count; i++) assert_int_equal(all->flying.items[i].kind, CONTROL);
    assert_int_equal(all->answered + units_held(all), all->total);
    assert_int_equal(sched_termination_totals(all->nodes[0].termination).answers, all->answered);
}

static void take_checkpoint(cluster *all) {
    check_still(all);
    assert_int_equal(all->answered + all->saved, all->total);
    all->saved = 0;
    all->checkpoints++;
    all->is_saved_state_current = true;
    sched_termination_confirm_save(all->nodes[0].termination);
}

static void check_end(const cluster *all) {
    check_still(all);
    const sched_termination *top = all->nodes[0].termination;
    const sched_stop stop = sched_termination_stop_reason(top);
    assert_true(stop <= all->stop);
    assert_int_equal(sched_termination_totals(top).holders > 0, units_held(all) > 0);
    if (units_held(all) == 0) return;
    assert_int_not_equal(stop, SCHED_NO_STOP);
    if (all->saves_on_stop && stop < SCHED_LIMIT) assert_true(all->is_saved_state_current);
}

static void step(node *self) {
    cluster *all = self->all;
    const double now = 2e-6 * (double)all->event;
    const bool is_top = self->position.rank == 0;
    if (self->has_ended) return;
    if (is_top && sched_termination_has_gathered(self->termination)) take_checkpoint(all);
    const sched_order order = sched_termination_order(self->termination);
    if (order == SCHED_END) {
        if (is_top) check_end(all);
        self->has_ended = true;
        all->ended++;
        return;
    }
    if (order == SCHED_SAVE && !self->has_saved) launch(self, (fork_message){.kind = SAVED, .units = self->units});
    self->has_saved = order == SCHED_SAVE;
    const bool works = may_work(self);
    if (works) work_and_share(self);
    const sched_work_state work = {self->spent, works && self->units > 0 ? (self->units - 1) * UNIT_ALTERNATIVES : 0,
                                   self->units > 0, works && self->units == 0};
    sched_balancer_update(self->balancer, now, &work);
    self->counts.holders = self->units > 0;
    const sched_rank_state state = {self->counts, !works || self->units == 0, self->has_saved};
    sched_termination_update(self->termination, now, &state);
}

static void set_up(cluster *all, uint64_t seed) {
    *all = (cluster){.random = seed * UINT64_C(0x9E3779B97F4A7C15)};
    all->size = 1 + below(all, below(all, 4) == 0 ? MOST_RANKS : 9);
    all->saves_on_stop = below(all, 2);
    const uint32_t radius = 1 + below(all, 4), host_count = 1 + below(all, all->size);
    uint32_t hosts[MOST_RANKS];
    for (uint32_t i = 0; i < all->size; i++) hosts[i] = i % host_count;
    sched_position *positions = sched_locate_all(hosts, all->size, radius);
    for (uint32_t i = 0; i < all->size; i++) {
        node *self = &all->nodes[i];
        self->all = all;
        self->position = positions[i];
        const sched_outlet outlet = {send_control, self};
        self->balancer = sched_balancer_new(&self->position, outlet);
        self->termination = sched_termination_new(&self->position, outlet, all->saves_on_stop, 1e-3);
    }
    free(positions);
    all->total = all->nodes[0].units = below(all, 300);
}

static void tear_down(cluster *all) {
    for (uint32_t i = 0; i < all->size; i++) {
        sched_balancer_free(all->nodes[i].balancer);
        sched_termination_free(all->nodes[i].termination);
        sched_position_free(&all->nodes[i].position);
    }
    free(all->flying.items);
}

static void run(cluster *all, bool is_disturbed) {
    for (; all->ended < all->size; all->event++) {
        assert_true(all->event < MOST_EVENTS);
        node *chosen = &all->nodes[below(all, all->size)];
        deliver_any(all);
        step(chosen);
        if (!is_disturbed || all->event > 20000) continue;
        if (below(all, 700) == 0 && all->saves_on_stop) sched_termination_request_save(all->nodes[0].termination);
        if (below(all, 6000) > 0) continue;
        const sched_stop reason = (sched_stop)(SCHED_TIME + below(all, SCHED_ERROR));
        sched_termination_stop(chosen->termination, reason);
        if (reason > all->stop) all->stop = reason;
    }
}

static void every_schedule_ends_with_each_unit_in_one_place(void **state) {
    (void)state;
    uint32_t finished = 0, stopped_with_work = 0, checkpoints = 0, nets = 0, hinted_nets = 0;
    for (uint64_t seed = 1; seed <= SCHEDULES; seed++) {
        cluster all;
        set_up(&all, seed);
        run(&all, seed % 4 != 0);
        finished += all.answered == all.total;
        stopped_with_work += all.answered < all.total;
        checkpoints += all.checkpoints;
        nets += all.nets;
        hinted_nets += all.hinted_nets;
        tear_down(&all);
    }
    // The schedules do reach what they are meant to test.
    assert_true(finished > SCHEDULES / 4 && stopped_with_work > SCHEDULES / 10);
    assert_true(checkpoints > SCHEDULES / 4 && nets > 10 * SCHEDULES);
    assert_true(hinted_nets > SCHEDULES && nets - hinted_nets > SCHEDULES);
}

// The run must be long beside the slowest messages, which take thousands of events.
static void work_reaches_every_rank(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        cluster all;
        set_up(&all, seed);
        all.total = all.nodes[0].units = 5000 * (uint64_t)all.size;
        run(&all, false);
        for (uint32_t i = 0; i < all.size; i++) assert_true(all.nodes[i].counts.answers > 3000);
        assert_true(all.event < all.total * EVENTS_FOR_A_UNIT * 2);
        tear_down(&all);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_schedule_ends_with_each_unit_in_one_place),
        cmocka_unit_test(work_reaches_every_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
