#include "scheduler/plan.h"

#include <assert.h>
#include <stdlib.h>

// Local improvement stops after this many looks at a task, about a second, so that any batch gets its plan soon.
static const int64_t IMPROVEMENT_STEPS = 200000000;
static const uint32_t NO_TASK = UINT32_MAX;

uint64_t sched_batch_places(const sched_batch *batch) {
    uint64_t places = 0;
    for (uint32_t i = 0; i < batch->task_count; i++) places += batch->tasks[i].nodes;
    return places;
}

uint64_t sched_batch_unit(const sched_batch *batch) {
    uint64_t unit = 0;
    for (uint32_t i = 0; i < batch->task_count; i++) {
        for (uint64_t other = batch->tasks[i].time; other;) {
            const uint64_t rest = unit % other;
            unit = other;
            other = rest;
        }
    }
    return unit ? unit : 1;
}

typedef struct {
    sched_task task;
    uint32_t number;
} numbered_task;

static int compare_longest_first(const void *left, const void *right) {
    const numbered_task *a = left, *b = right;
    if (a->task.time != b->task.time) return a->task.time > b->task.time ? -1 : 1;
    if (a->task.nodes != b->task.nodes) return a->task.nodes > b->task.nodes ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

uint32_t *sched_batch_order(const sched_batch *batch) {
    numbered_task *tasks = netfmt_allocate(batch->task_count, sizeof *tasks);
    for (uint32_t i = 0; i < batch->task_count; i++) tasks[i] = (numbered_task){batch->tasks[i], i};
    qsort(tasks, batch->task_count, sizeof *tasks, compare_longest_first);
    uint32_t *order = netfmt_allocate(batch->task_count, sizeof *order);
    for (uint32_t i = 0; i < batch->task_count; i++) order[i] = tasks[i].number;
    free(tasks);
    return order;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint64_t lower_bound(const sched_batch *batch, const uint32_t *order) {
    const uint64_t places = sched_batch_places(batch);
    if (places == 0) return 0;
    uint64_t *sums = netfmt_allocate(places + 1, sizeof *sums); // of the times of the longest places
    for (uint64_t i = 0, place = 0; i < batch->task_count; i++)
        for (uint32_t copy = 0; copy < batch->tasks[order[i]].nodes; copy++, place++)
            sums[place + 1] = sums[place] + batch->tasks[order[i]].time;

    const uint64_t unit = sched_batch_unit(batch);
    uint64_t bound = (sums[places] / unit + batch->nodes - 1) / batch->nodes * unit;
    // Of the longest k*N+1 places, some node has k+1.
    for (uint64_t k = 0; k * batch->nodes < places; k++)
        bound = larger(bound, sums[k * batch->nodes + 1] - sums[k * batch->nodes - k]);
    // The node of the longest task also has the places for which the other nodes have no slots.
    const uint64_t elsewhere = (uint64_t)(batch->nodes - 1) * batch->slots;
    if (places > elsewhere) bound = larger(bound, sums[1] + sums[places] - sums[elsewhere + 1]);
    free(sums);
    return bound;
}

typedef struct {
    const sched_batch *batch;
    sched_plan_node *nodes;
    uint32_t *heap; // the nodes with a free slot, least loaded first
    uint32_t heap_size;
    uint8_t *marks; // for each task; zero between uses
    int64_t steps_left;
} planner;

static bool is_lighter(const planner *self, uint32_t a, uint32_t b) {
    return self->nodes[a].load != self->nodes[b].load ? self->nodes[a].load < self->nodes[b].load : a < b;
}

static void push_node(planner *self, uint32_t node) {
    uint32_t at = self->heap_size++;
    for (; at && is_lighter(self, node, self->heap[(at - 1) / 2]); at = (at - 1) / 2)
        self->heap[at] = self->heap[(at - 1) / 2];
    self->heap[at] = node;
}

static uint32_t pop_node(planner *self) {
    const uint32_t lightest = self->heap[0];
    const uint32_t last = self->heap[--self->heap_size];
    uint32_t at = 0;
    for (uint32_t child = 1; child < self->heap_size; at = child, child = 2 * at + 1) {
        child += child + 1 < self->heap_size && is_lighter(self, self->heap[child + 1], self->heap[child]);
        if (is_lighter(self, last, self->heap[child])) break;
        self->heap[at] = self->heap[child];
    }
    self->heap[at] = last;
    return lightest;
}

static void add_task(const planner *self, sched_plan_node *node, uint32_t task) {
    NETFMT_PUSH(node->tasks, task);
    node->load += self->batch->tasks[task].time;
}

static uint32_t take_task(const planner *self, sched_plan_node *node, size_t place) {
    const uint32_t task = node->tasks.items[place];
    node->tasks.items[place] = node->tasks.items[--node->tasks.count];
    node->load -= self->batch->tasks[task].time;
    return task;
}

static void toggle_marks(planner *self, const sched_plan_node *node, uint8_t mark) {
    for (size_t i = 0; i < node->tasks.count; i++) self->marks[node->tasks.items[i]] ^= mark;
}

// Every node with a free slot, `roomy` among them, has the task already. The node `full` has more tasks than `roomy`,
// so it has one that `roomy` lacks, and can make room by handing it over.
static void make_room(planner *self, sched_plan_node *full, sched_plan_node *roomy) {
    toggle_marks(self, roomy, 1);
    size_t place = full->tasks.count - 1;
    while (self->marks[full->tasks.items[place]]) place--;
    toggle_marks(self, roomy, 1);
    add_task(self, roomy, take_task(self, full, place));
}

// `chosen` has room for a number for each node, and `latest` holds the last task that each node was given here.
static void place_task(planner *self, uint32_t task, uint32_t *chosen, uint32_t *latest) {
    const uint32_t wanted = self->batch->tasks[task].nodes;
    uint32_t count = 0;
    for (; count < wanted && self->heap_size; count++) {
        chosen[count] = pop_node(self);
        latest[chosen[count]] = task;
        add_task(self, &self->nodes[chosen[count]], task);
    }
    for (uint32_t placed = count, full = 0, roomy = 0; placed < wanted; placed++, full++) {
        while (latest[full] == task) full++;
        while (self->nodes[chosen[roomy]].tasks.count == self->batch->slots) roomy++;
        make_room(self, &self->nodes[full], &self->nodes[chosen[roomy]]);
        add_task(self, &self->nodes[full], task);
    }
    for (uint32_t i = 0; i < count; i++)
        if (self->nodes[chosen[i]].tasks.count < self->batch->slots) push_node(self, chosen[i]);
}

static void place_longest_first(planner *self, const uint32_t *order) {
    const uint32_t nodes = self->batch->nodes;
    uint32_t *chosen = netfmt_allocate(nodes, sizeof *chosen);
    uint32_t *latest = netfmt_allocate(nodes, sizeof *latest);
    for (uint32_t node = 0; node < nodes; node++) {
        latest[node] = NO_TASK;
        push_node(self, node);
    }
    for (uint32_t i = 0; i < self->batch->task_count; i++) place_task(self, order[i], chosen, latest);
    free(chosen);
    free(latest);
}

// Makes the move of a task, or the swap of two, that leaves the larger of the two loads least. False if none helps.
static bool relieve(planner *self, sched_plan_node *heavy, sched_plan_node *light) {
    enum { ON_HEAVY = 1, ON_LIGHT = 2, ON_BOTH = 3 };
    const size_t none = light->tasks.count;
    const size_t choices = none + (none < self->batch->slots);
    toggle_marks(self, heavy, ON_HEAVY);
    toggle_marks(self, light, ON_LIGHT);
    uint64_t best = heavy->load;
    size_t given = 0, taken = 0;
    for (size_t i = 0; i < heavy->tasks.count && self->steps_left > 0; i++, self->steps_left -= (int64_t)choices + 2) {
        if (self->marks[heavy->tasks.items[i]] == ON_BOTH) continue;
        const uint64_t out = self->batch->tasks[heavy->tasks.items[i]].time;
        for (size_t j = 0; j < choices; j++) {
            if (j != none && self->marks[light->tasks.items[j]] == ON_BOTH) continue;
            const uint64_t in = j == none ? 0 : self->batch->tasks[light->tasks.items[j]].time;
            const uint64_t load = larger(heavy->load - out + in, light->load - in + out);
            if (load >= best) continue;
            best = load;
            given = i;
            taken = j;
        }
    }
    toggle_marks(self, heavy, ON_HEAVY);
    toggle_marks(self, light, ON_LIGHT);
    if (best == heavy->load) return false;
    const uint32_t task = take_task(self, heavy, given);
    if (taken != none) add_task(self, heavy, take_task(self, light, taken));
    add_task(self, light, task);
    return true;
}

static sched_plan_node *heaviest(const planner *self) {
    sched_plan_node *node = self->nodes;
    for (uint32_t i = 1; i < self->batch->nodes; i++)
        if (self->nodes[i].load > node->load) node = &self->nodes[i];
    return node;
}

// Evens out pairs of nodes in turn. Pairs without the heaviest node count too, as they make room for its tasks.
static void improve(planner *self, uint64_t bound) {
    const uint32_t nodes = self->batch->nodes;
    for (bool changed = true; changed && self->steps_left > 0;) {
        changed = false;
        for (uint32_t i = 0; i < nodes && self->steps_left > 0; i++) {
            sched_plan_node *top = heaviest(self);
            if (top->load == bound) return;
            sched_plan_node *const donors[] = {top, &self->nodes[i]};
            for (size_t d = 0; d < 2; d++)
                for (uint32_t j = 0; j < nodes; j++, self->steps_left--)
                    if (self->nodes[j].load < donors[d]->load && self->steps_left > 0)
                        changed |= relieve(self, donors[d], &self->nodes[j]);
        }
    }
}

sched_plan sched_plan_new(const sched_batch *batch) {
    assert(batch->nodes > 0 && sched_batch_places(batch) <= (uint64_t)batch->nodes * batch->slots);
    planner self = {
        .batch = batch,
        .nodes = netfmt_allocate(batch->nodes, sizeof *self.nodes),
        .heap = netfmt_allocate(batch->nodes, sizeof *self.heap),
        .marks = netfmt_allocate(batch->task_count, sizeof *self.marks),
        .steps_left = IMPROVEMENT_STEPS,
    };
    uint32_t *order = sched_batch_order(batch);
    const uint64_t bound = lower_bound(batch, order);
    place_longest_first(&self, order);
    improve(&self, bound);
    free(order);
    free(self.heap);
    free(self.marks);
    return (sched_plan){self.nodes, batch->nodes, heaviest(&self)->load, bound};
}

void sched_plan_free(sched_plan *plan) {
    for (uint32_t i = 0; i < plan->node_count; i++) free(plan->nodes[i].tasks.items);
    free(plan->nodes);
    *plan = (sched_plan){0};
}
