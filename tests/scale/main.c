// Usage: scale queens|uts RANKS SECONDS [SEED [STRIDE]]
//
// Drives the real scheduler with modelled work, SECONDS of it for each rank, in a discrete-event simulation. A rank
// does what engine_rank_step does, on the cluster of tests/simulator. Polls at which nothing has come are charged, but
// only some are made: they lie STRIDE times the rank's silence apart. A STRIDE of 0 makes them all.
#include "engine/base/resources.h"
#include "engine/cluster/world.h"
#include "scheduler/balancer.h"
#include "scheduler/termination.h"
#include "tests/scale/work.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RANKS_IN_A_HOST = 32, FREE_BYTES = 8192, BYTE_PRICE = 4, SPARE_IN_A_BUNDLE = 32, CONTROL_BYTES = 24 };

// In seconds. The first four are those that tests/simulator has measured.
static const double SUBSTITUTION[] = {[SCALE_QUEENS] = 4.6e-9, [SCALE_UTS] = 6.8e-9};
static const double PACKED_BYTE[] = {[SCALE_QUEENS] = 46e-9, [SCALE_UTS] = 17.3e-9};
static const double POLL = 0.65e-6, MESSAGE_END = 0.68e-6;
static const double WAKING = 20e-6, REPORT_INTERVAL = 0.25, USUAL_STRIDE = 2;
static const double LATENCY[] = {0.3e-6, 2e-6}, BYTE_ON_THE_WAY[] = {0.05e-9, 0.1e-9}; // in a host, and between two

typedef struct {
    double arrival;
    uint32_t from;
    sched_message message; // of a bundle, only the ticket
    scale_work *work;      // or NULL
    double bytes;
} letter;

typedef struct cluster cluster;

typedef struct {
    cluster *all;
    sched_position position;
    sched_balancer *balancer;
    sched_termination *termination;
    sched_counts counts;
    NETFMT_VECTOR(letter) inbox;
    NETFMT_VECTOR(uint32_t) peers;
    NETFMT_VECTOR(scale_work) pool; // the first is being searched
    double spent, last_split;       // in substitutions
    double now;                     // when its last step ended
    double last_activity, next_poll;
    bool is_active, has_begun;
    uint32_t place; // in the queue
} rank;

typedef struct {
    double time;
    uint32_t rank;
} event;

struct cluster {
    scale_tree tree;
    double stride;
    uint32_t size, ended;
    rank *ranks;
    event *queue; // a heap, with an event for each rank
    uint64_t steps, messages, nets;
    double bytes;
};

static void put_event(cluster *all, uint32_t place, event next) {
    all->queue[place] = next;
    all->ranks[next.rank].place = place;
}

static void schedule(rank *self, double time) {
    cluster *all = self->all;
    uint32_t place = self->place;
    for (; place > 0 && all->queue[(place - 1) / 2].time > time; place = (place - 1) / 2)
        put_event(all, place, all->queue[(place - 1) / 2]);
    for (uint32_t child = 2 * place + 1; child < all->size; place = child, child = 2 * place + 1) {
        child += child + 1 < all->size && all->queue[child + 1].time < all->queue[child].time;
        if (all->queue[child].time >= time) break;
        put_event(all, place, all->queue[child]);
    }
    put_event(all, place, (event){time, self->position.rank});
}

static double rest_at(const rank *self, double time) {
    const double rest = engine_turn_after(time - self->last_activity, self->pool.count > 0);
    return POLL + rest + (self->pool.count == 0 && rest >= WAKING ? WAKING : 0);
}

static double poll_after(const rank *self, double time) {
    if (time <= self->next_poll) return self->next_poll;
    return time + rest_at(self, time) * scale_uniform(&self->all->tree.random);
}

static void meet(rank *self, uint32_t peer) {
    for (size_t i = 0; i < self->peers.count; i++)
        if (self->peers.items[i] == peer) return;
    NETFMT_PUSH(self->peers, peer);
}

static void post(rank *self, uint32_t to, letter sent) {
    cluster *all = self->all;
    rank *receiver = &all->ranks[to];
    sent.from = self->position.rank;
    const bool is_far = to / RANKS_IN_A_HOST != sent.from / RANKS_IN_A_HOST;
    if (receiver != self) self->now += MESSAGE_END;
    sent.arrival = self->now + (receiver == self ? 0 : LATENCY[is_far] + sent.bytes * BYTE_ON_THE_WAY[is_far]);
    NETFMT_PUSH(receiver->inbox, sent);
    const double due = all->queue[receiver->place].time;
    if (receiver == self || due <= sent.arrival || due == HUGE_VAL) return;
    schedule(receiver, fmin(due, poll_after(receiver, sent.arrival)));
}

static bool is_activity(const sched_message *message) {
    return message->kind != SCHED_LOAD && message->kind != SCHED_REPORT && message->kind != SCHED_HINT;
}

static void send_control(void *context, uint32_t to, const sched_message *message) {
    rank *self = context;
    self->is_active |= is_activity(message);
    self->all->messages += to != self->position.rank;
    if (to != self->position.rank) meet(self, to);
    post(self, to, (letter){.message = *message, .bytes = CONTROL_BYTES});
}

static void receive(rank *self, const letter *come) {
    const bool is_own = come->from == self->position.rank;
    if (!is_own) self->now += MESSAGE_END;
    self->is_active |= come->work || is_activity(&come->message);
    if (come->work) {
        self->counts.received++;
        self->now += come->bytes * PACKED_BYTE[self->all->tree.shape] / 2;
        sched_balancer_feed(self->balancer, come->message.ticket);
        NETFMT_PUSH(self->pool, *come->work);
        free(come->work);
        return;
    }
    if (!is_own) meet(self, come->from);
    if (come->message.kind >= SCHED_WAVE)
        sched_termination_receive(self->termination, come->from, &come->message);
    else
        sched_balancer_receive(self->balancer, come->from, &come->message);
}

// What a rank sends to itself meanwhile joins the end of the inbox.
static void receive_all(rank *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->inbox.count; i++) {
        const letter come = self->inbox.items[i];
        if (come.arrival <= self->now)
            receive(self, &come);
        else
            self->inbox.items[kept++] = come;
    }
    self->inbox.count = kept;
}

// The share of its time that polls leave.
static double speed_at(const rank *self, double time) {
    const double rest = self->all->stride > 0 && time > self->next_poll ? rest_at(self, time) : HUGE_VAL;
    return (1 - POLL / rest) / SUBSTITUTION[self->all->tree.shape];
}

static void work_until(rank *self, double time) {
    double amount = (time - self->now) * speed_at(self, time) + 1e-3;
    self->now = time;
    for (; self->pool.count > 0 && amount >= self->pool.items[0].left; self->has_begun = false) {
        scale_work *first = &self->pool.items[0];
        amount -= first->left;
        self->spent += first->left;
        free(first->choices.items);
        *first = self->pool.items[--self->pool.count];
    }
    if (self->pool.count == 0) return;
    scale_advance(&self->all->tree, &self->pool.items[0], amount);
    self->spent += amount;
    self->has_begun |= amount >= 1;
}

static uint64_t own_spare(const rank *self) {
    return self->pool.count > 0 && self->has_begun ? scale_spare(&self->pool.items[0]) : 0;
}

static void pay_debt(rank *self) {
    cluster *all = self->all;
    if (!sched_balancer_owes(self->balancer) || (self->pool.count < 2 && own_spare(self) == 0)) return;
    scale_work *gift = netfmt_allocate(1, sizeof *gift);
    double bytes = 0;
    if (self->pool.count > 1) {
        *gift = self->pool.items[--self->pool.count];
    } else {
        const double allowed = FREE_BYTES + (self->spent - self->last_split) / BYTE_PRICE;
        bytes = scale_split(&all->tree, &self->pool.items[0], allowed, gift);
        self->last_split = self->spent;
        self->now += POLL + bytes * PACKED_BYTE[all->tree.shape] / 2;
    }
    const sched_ticket ticket = sched_balancer_pay(self->balancer);
    self->counts.sent++;
    self->is_active = true;
    all->nets++;
    all->bytes += bytes;
    post(self, ticket.rank, (letter){.message = {.ticket = ticket}, .work = gift, .bytes = bytes});
}

static double next_step(rank *self, bool is_urgent) {
    if (self->is_active) self->last_activity = self->now;
    self->next_poll = self->now + (is_urgent ? POLL : rest_at(self, self->now));
    const double stride = fmin(self->all->stride * (self->now - self->last_activity), REPORT_INTERVAL);
    double next = is_urgent ? self->next_poll : fmax(self->next_poll, self->now + stride);
    for (size_t i = 0; i < self->inbox.count; i++) {
        const letter *waiting = &self->inbox.items[i];
        next = fmin(next, waiting->from == self->position.rank ? self->now + POLL : poll_after(self, waiting->arrival));
    }
    if (self->pool.count == 0) return next;
    const double rough_end = self->now + self->pool.items[0].left * SUBSTITUTION[self->all->tree.shape];
    return fmin(next, self->now + self->pool.items[0].left / speed_at(self, rough_end) + POLL);
}

// Returns the time of the next.
static double step(rank *self, double time) {
    work_until(self, time);
    self->now += POLL;
    self->is_active = false;
    receive_all(self);
    if (sched_termination_order(self->termination) == SCHED_END) {
        self->all->ended++;
        return HUGE_VAL;
    }
    pay_debt(self);
    const bool holds_work = self->pool.count > 0;
    const uint64_t spare = own_spare(self) + (self->pool.count - holds_work) * SPARE_IN_A_BUNDLE;
    sched_balancer_update(self->balancer, self->now,
                          &(sched_work_state){(uint64_t)self->spent, spare, holds_work, !holds_work});
    pay_debt(self);
    self->counts.holders = self->counts.busy_workers = holds_work;
    self->counts.substitutions = (uint64_t)self->spent;
    const sched_rank_state state = {.counts = self->counts, .is_drained = !holds_work};
    const bool has_moved = sched_termination_update(self->termination, self->now, &state);
    return next_step(self, has_moved || (sched_balancer_owes(self->balancer) && own_spare(self) > 0));
}

static void set_up(cluster *all) {
    uint32_t *hosts = netfmt_allocate(all->size, sizeof *hosts);
    for (uint32_t i = 0; i < all->size; i++) hosts[i] = i - i % RANKS_IN_A_HOST;
    sched_position *positions = sched_locate_all(hosts, all->size, sched_default_radius(hosts, all->size));
    all->ranks = netfmt_allocate(all->size, sizeof *all->ranks);
    all->queue = netfmt_allocate(all->size, sizeof *all->queue);
    for (uint32_t i = 0; i < all->size; i++) {
        rank *self = &all->ranks[i];
        *self = (rank){.all = all, .position = positions[i]};
        const sched_outlet outlet = {send_control, self};
        self->balancer = sched_balancer_new(&self->position, outlet);
        self->termination = sched_termination_new(&self->position, outlet, false, REPORT_INTERVAL);
        put_event(all, i, (event){0, i});
    }
    free(positions);
    free(hosts);
}

static void free_rank(rank *self) {
    sched_balancer_free(self->balancer);
    sched_termination_free(self->termination);
    sched_position_free(&self->position);
    free(self->inbox.items);
    free(self->peers.items);
    free(self->pool.items);
}

static int report(cluster *all, double seconds) {
    double spent = 0;
    size_t most_peers = 0, work_left = 0;
    for (uint32_t i = 0; i < all->size; i++) {
        rank *self = &all->ranks[i];
        spent += self->spent * SUBSTITUTION[all->tree.shape] / all->size;
        work_left += self->pool.count + self->counts.sent - self->counts.received;
        if (self->peers.count > most_peers) most_peers = self->peers.count;
        free_rank(self);
    }
    printf("seconds %.4f simulated, %.4f of work for each rank\n", seconds, spent);
    printf("traffic %" PRIu64 " nets of %.0f bytes, %" PRIu64 " control messages, in %" PRIu64 " steps\n", all->nets,
           all->bytes, all->messages, all->steps);
    printf("memory %.0f bytes for each rank, with the model's\n", (double)engine_peak_memory() / all->size);
    printf("peers %zu at most\nefficiency %.3f\n", most_peers, spent / seconds);
    free(all->ranks);
    free(all->queue);
    if (work_left) fprintf(stderr, "the job ended with work left\n");
    return work_left ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int count, char **arguments) {
    const bool is_uts = count > 1 && strcmp(arguments[1], "uts") == 0;
    const int64_t ranks = count > 3 ? strtoll(arguments[2], NULL, 10) : 0;
    const double seconds = count > 3 ? strtod(arguments[3], NULL) : 0;
    if (ranks < 1 || ranks > INT32_MAX || !(seconds > 0) || (!is_uts && strcmp(arguments[1], "queens") != 0)) {
        fprintf(stderr, "Usage: scale queens|uts RANKS SECONDS [SEED [STRIDE]]\n");
        return 2;
    }
    cluster all = {.tree = {is_uts ? SCALE_UTS : SCALE_QUEENS, count > 4 ? strtoull(arguments[4], NULL, 10) : 1},
                   .stride = count > 5 ? strtod(arguments[5], NULL) : USUAL_STRIDE,
                   .size = (uint32_t)ranks};
    set_up(&all);
    const scale_work tree = scale_plant(&all.tree, seconds * all.size / SUBSTITUTION[all.tree.shape]);
    NETFMT_PUSH(all.ranks[0].pool, tree);
    for (; all.ended < all.size; all.steps++) {
        rank *self = &all.ranks[all.queue[0].rank];
        schedule(self, step(self, all.queue[0].time));
    }
    return report(&all, all.ranks[0].now);
}
