#include "scheduler/root.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ABROAD = 4,     // tickets that a neighbourhood may have above it at once
    SHORT_WORK = 400000, // some 4 ms; less would be passed round in crumbs while others hold plenty
    NEWS_FACTOR = 2,
};

struct sched_root {
    const sched_neighbourhood *neighbourhood;
    sched_outlet outlet;
    uint32_t level;
    uint32_t superior; // the root one level up: this rank, another, or SCHED_NOBODY
    bool has_changed;
    sched_supply told; // what the superior believes
    uint64_t edition;
    uint32_t abroad_count, waiting_count;
    sched_ticket abroad[MOST_ABROAD];
    sched_ticket *waiting; // oldest first
    uint64_t *editions;    // of each member's supply
    sched_supply supplies[];
};

sched_root *sched_root_new(const sched_position *position, uint32_t level, sched_outlet outlet) {
    const sched_neighbourhood *neighbourhood = &position->led[level];
    sched_root *root = calloc(1, sizeof *root + neighbourhood->size * sizeof *root->supplies);
    if (!root) return NULL;
    root->neighbourhood = neighbourhood;
    root->outlet = outlet;
    root->level = level;
    root->superior = level + 1 < position->led_count ? position->rank : position->parent;
    root->waiting = calloc((size_t)neighbourhood->size * MOST_ABROAD, sizeof *root->waiting);
    root->editions = calloc(neighbourhood->size, sizeof *root->editions);
    if (root->waiting && root->editions) return root;
    sched_root_free(root);
    return NULL;
}

void sched_root_free(sched_root *root) {
    if (!root) return;
    free(root->waiting);
    free(root->editions);
    free(root);
}

static bool is_far_from(uint64_t one, uint64_t other) {
    return one > NEWS_FACTOR * other || other > NEWS_FACTOR * one;
}

bool sched_is_news(sched_supply told, sched_supply actual) {
    return is_far_from(told.work, actual.work) || is_far_from(told.donors, actual.donors);
}

void sched_engage_donor(sched_supply *supply) {
    if (supply->donors == 0) return;
    supply->work -= supply->work / supply->donors;
    supply->donors--;
}

static sched_supply total_supply(const sched_root *root) {
    sched_supply total = {0};
    for (uint32_t i = 0; i < root->neighbourhood->size; i++) {
        total.work += root->supplies[i].work;
        total.donors += root->supplies[i].donors;
    }
    return total;
}

static void send_up(sched_root *root, sched_message_kind kind, sched_ticket ticket) {
    root->told = total_supply(root);
    const sched_message message = {
        .kind = kind, .level = root->level + 1, .ticket = ticket, .supply = root->told, .edition = ++root->edition};
    root->outlet.send(root->outlet.context, root->superior, &message);
}

static sched_supply *most_loaded(sched_root *root) {
    sched_supply *best = NULL;
    for (uint32_t i = 0; i < root->neighbourhood->size; i++) {
        sched_supply *supply = &root->supplies[i];
        if (supply->donors > 0 && (!best || supply->work > best->work)) best = supply;
    }
    return best;
}

static void send_down(sched_root *root, sched_supply *donor, sched_ticket ticket) {
    sched_engage_donor(donor);
    const sched_message message = {.kind = SCHED_GIVE, .level = root->level, .ticket = ticket};
    root->outlet.send(root->outlet.context, root->neighbourhood->members[donor - root->supplies], &message);
}

// A ticket from above never waits here, where its own root could not find it.
static void serve_foreign(sched_root *root, sched_ticket ticket) {
    sched_supply *donor = most_loaded(root);
    if (donor) {
        send_down(root, donor, ticket);
    } else {
        send_up(root, SCHED_ASK, ticket);
    }
}

static void note_redeemed(sched_root *root, sched_ticket ticket) {
    for (uint32_t i = 0; i < root->abroad_count; i++) {
        if (root->abroad[i].rank != ticket.rank || root->abroad[i].serial != ticket.serial) continue;
        root->abroad[i] = root->abroad[--root->abroad_count];
        if (ticket.level > root->level + 1) send_up(root, SCHED_LOAD, ticket);
        return;
    }
}

void sched_root_receive(sched_root *root, uint32_t from, const sched_message *message) {
    root->has_changed = true;
    if (message->kind == SCHED_GIVE) {
        sched_engage_donor(&root->told);
        serve_foreign(root, message->ticket);
        return;
    }
    const uint32_t member = sched_index_of(root->neighbourhood->members, root->neighbourhood->size, from);
    if (message->edition > root->editions[member]) {
        root->editions[member] = message->edition;
        root->supplies[member] = message->supply;
    }
    if (message->kind == SCHED_LOAD) {
        note_redeemed(root, message->ticket);
    } else if (message->ticket.level > root->level) {
        serve_foreign(root, message->ticket);
    } else {
        assert(root->waiting_count < (size_t)root->neighbourhood->size * MOST_ABROAD);
        root->waiting[root->waiting_count++] = message->ticket;
    }
}

static bool serve_own(sched_root *root, sched_ticket ticket) {
    sched_supply *donor = most_loaded(root);
    const bool is_short = !donor || donor->work / donor->donors < SHORT_WORK;
    if (is_short && root->superior != SCHED_NOBODY && root->abroad_count < MOST_ABROAD) {
        ticket.level++;
        root->abroad[root->abroad_count++] = ticket;
        send_up(root, SCHED_ASK, ticket);
        return true;
    }
    if (donor) send_down(root, donor, ticket);
    return donor != NULL;
}

void sched_root_update(sched_root *root) {
    if (!root->has_changed) return;
    root->has_changed = false;
    uint32_t served = 0;
    while (served < root->waiting_count && serve_own(root, root->waiting[served])) served++;
    root->waiting_count -= served;
    memmove(root->waiting, root->waiting + served, root->waiting_count * sizeof *root->waiting);
    if (root->superior != SCHED_NOBODY && sched_is_news(root->told, total_supply(root))) {
        send_up(root, SCHED_LOAD, (sched_ticket){0});
    }
}
