#include "engine/launch/leg.h"

#include "engine/base/clock.h"
#include "engine/base/signals.h"
#include "engine/cluster/heartbeat.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>

// In seconds. No pause of this process counts for more than the third, so a suspended job is not taken for a hung one.
static const double POLL = 0.05, LAST_POLL = 0.002, LONGEST_TICK = 0.25, TIME_TO_END = 10, LEAST_TIME_TO_START = 20;

typedef struct {
    double heard_at;
    char *host; // NULL until it is heard
} rank_record;

typedef struct {
    engine_child *launcher;
    engine_spool *spool;
    double timeout;
    uint32_t rank_count, heard_count;
    rank_record *ranks;
    // On a clock of its own.
    double now, last_start, last_save, ended_at, next_check, kill_at;
    bool is_stopping;
    netfmt_buffer text; // of a line that is not yet whole
    engine_leg_outcome outcome;
} watch;

static void take_beat(watch *self, uint64_t task, const char *host) {
    if (task >= self->rank_count) return;
    rank_record *rank = &self->ranks[task];
    rank->heard_at = self->now;
    if (rank->host) return;
    rank->host = netfmt_duplicate(host, strlen(host) + 1, 1);
    self->heard_count++;
    self->last_start = self->last_save = self->now;
}

static void take_line(watch *self, char *line) {
    char *mark = strstr(line, ENGINE_REPORT_MARK);
    if (!mark || !mark[strlen(ENGINE_REPORT_MARK)]) {
        fprintf(stderr, "%s\n", line);
        return;
    }
    char *at = mark + strlen(ENGINE_REPORT_MARK);
    const char kind = *at++;
    const uint64_t first = strtoull(at, &at, 10), second = strtoull(at, &at, 10);
    if (*at != ' ') return; // cut short as its rank died
    if (kind == ENGINE_BEAT) take_beat(self, first, at + 1);
    if (kind == ENGINE_SAVED_NOW) {
        self->spool->saved = first;
        self->last_save = self->now;
        self->outcome.has_advanced |= second == ENGINE_NEW_WORK;
        self->outcome.is_final |= second == ENGINE_NO_WORK;
    }
    // The launcher's own TERM, to a leg that has hung, is no stop by the user.
    if (kind == ENGINE_ENDED && self->kill_at == HUGE_VAL) {
        self->outcome.has_ended = true;
        self->outcome.status = (engine_status)first;
        self->ended_at = self->now;
    }
}

static void take_lines(watch *self) {
    netfmt_buffer *text = &self->text;
    size_t done = 0;
    for (uint8_t *end; done < text->count && (end = memchr(text->items + done, '\n', text->count - done));) {
        *end = '\0';
        take_line(self, (char *)text->items + done);
        done = (size_t)(end + 1 - text->items);
    }
    if (done > 0) memmove(text->items, text->items + done, text->count -= done);
}

// Ranks that have not yet spoken get their time from the last that began to.
static bool is_silent(const watch *self, const rank_record *rank, double timeout) {
    return rank->host ? self->now - rank->heard_at > timeout
                      : self->now - self->last_start > fmax(self->timeout, LEAST_TIME_TO_START);
}

static void describe_silence(watch *self) {
    uint32_t count = 0, first = 0;
    for (uint32_t i = self->rank_count; i-- > 0;) {
        if (!is_silent(self, &self->ranks[i], self->timeout / 2)) continue;
        count++;
        first = i;
    }
    netfmt_buffer *out = &self->outcome.silence;
    const char *host = self->ranks[first].host;
    netfmt_put_format(out, "rank %" PRIu32 "%s%s", first, host ? " on " : "", host ? host : "");
    if (count > 1) netfmt_put_format(out, " and %" PRIu32 " more", count - 1);
    netfmt_put_format(out, host ? " gave no sign of life for %g s" : " did not start", self->timeout);
}

static void look_for_hang(watch *self) {
    self->next_check = self->now + self->timeout / ENGINE_BEATS_IN_A_TIMEOUT;
    bool has_hung = self->outcome.has_ended && self->now - self->ended_at > self->timeout;
    for (uint32_t i = 0; i < self->rank_count && !has_hung && !self->outcome.has_ended; i++) {
        has_hung = is_silent(self, &self->ranks[i], self->timeout);
        if (has_hung) describe_silence(self);
    }
    if (!has_hung) return;
    kill(self->launcher->pid, SIGTERM);
    self->kill_at = self->now + TIME_TO_END;
    self->next_check = HUGE_VAL;
}

// Every launcher passes USR1 on, and gives the ranks all the time that they need. But it would kill one that has not
// yet begun.
static void pass_on_stop(watch *self) {
    engine_sink_tend(&self->spool->sink);
    if (self->is_stopping || self->heard_count < self->rank_count || self->outcome.has_ended) return;
    self->is_stopping = engine_is_signalled() || !engine_spool_is_open(self->spool);
    if (self->is_stopping) kill(self->launcher->pid, SIGUSR1);
}

static void read_rest(watch *self) {
    for (size_t before = SIZE_MAX; before != self->text.count;) {
        before = self->text.count;
        engine_child_read(self->launcher, 0, &self->text);
    }
    take_lines(self);
}

engine_leg_outcome engine_watch_leg(engine_child *launcher, uint32_t ranks, double timeout, engine_spool *spool) {
    watch self = {.launcher = launcher, spool, timeout, ranks, .kill_at = HUGE_VAL};
    self.ranks = netfmt_allocate(ranks, sizeof *self.ranks);
    for (double before = engine_now(); !engine_child_has_ended(launcher) && self.now < self.kill_at;) {
        const bool has_more = engine_spool_print(spool);
        if (!engine_child_read(launcher, has_more ? 0 : POLL, &self.text)) engine_nap(LAST_POLL);
        const double now = engine_now();
        self.now += fmin(now - before, fmin(LONGEST_TICK, timeout / ENGINE_BEATS_IN_A_TIMEOUT));
        before = now;
        take_lines(&self);
        pass_on_stop(&self);
        if (self.now >= self.next_check) look_for_hang(&self);
    }
    read_rest(&self);
    self.outcome.launcher_status = engine_child_reap(launcher);
    self.outcome.was_heard = self.heard_count > 0;
    self.outcome.unsaved_seconds =
        self.heard_count < ranks ? 0 : fmax(0, fmin(self.now, self.kill_at - TIME_TO_END) - self.last_save);
    for (uint32_t i = 0; i < ranks; i++) free(self.ranks[i].host);
    free(self.ranks);
    free(self.text.items);
    return self.outcome;
}
