// FindRule at compile time: the rules' guards become a tree of tests, and a choice is left only where a later rule may
// hold as well.
//
// A run of rules that one test tells apart is split by it, and what follows the run is shared by both branches, so no
// rule's code is written twice. Guards change nothing, so a rule that fails in them needs no choice and no trail.
#include "amno/compile/exclusion.h"
#include "amno/compile/intervals.h"

#include <stdlib.h>

// The first two bound the work for each rule; past them the code is still right.
enum { LONGEST_RUN = 32, MOST_FOLLOWERS = 128, FEWEST_CASES = 5, FEWEST_INTERVALS = 8 };

typedef struct {
    amno_rule_plan **items;
    size_t count;
} plans;

// The rules to try after those in hand, and the label of their code.
typedef struct sequel {
    plans rules;
    uint32_t label;
    const struct sequel *next;
} sequel;

typedef struct {
    amno_ir *ir;
    uint32_t cautious; // the label of the code that does not speculate
    bool has_tried;
} indexer;

static void select_among(indexer *index, plans rules, const sequel *after);

static uint32_t new_label(const indexer *index) {
    return ++index->ir->label_count;
}

static void add_label(const indexer *index, uint32_t label) {
    amno_append_step(index->ir, (amno_planned_step){.kind = AMNO_STEP_LABEL, .label = label});
}

static void add_goto(const indexer *index, uint32_t label) {
    amno_append_step(index->ir,
                     (amno_planned_step){.kind = label ? AMNO_STEP_GOTO : AMNO_STEP_FAIL, .otherwise = label});
}

static plans new_plans(const indexer *index, size_t most) {
    return (plans){netfmt_arena_allocate(&index->ir->arena, most, sizeof(amno_rule_plan *)), 0};
}

static amno_remainder rules_from(const indexer *index, uint32_t rule) {
    const amno_direction *direction = index->ir->direction;
    const amno_relation *relation = &index->ir->program->relations[direction->operation];
    return (amno_remainder){direction->call, index->ir->parameters,
                            relation->frame_template ? 0 : amno_span(rule, relation->source->rule_count)};
}

static bool has_rules(const sequel *after) {
    while (after && after->rules.count == 0) after = after->next;
    return after;
}

// A guard that escapes hands over all the rules from its first on, which keeps the parameters alive. The last rule
// that can hold hands over only its own rest.
static void add_guard(const indexer *index, amno_planned_step guard, plans rules, const sequel *after,
                      uint32_t otherwise) {
    guard.otherwise = otherwise;
    if (guard.speculative && !index->has_tried) {
        guard.escape = index->cautious;
    } else if (guard.may_escape && (!guard.remainder.map || rules.count > 1 || has_rules(after))) {
        guard.remainder = rules_from(index, rules.items[0]->rule);
        guard.cost = 0;
    }
    amno_append_step(index->ir, guard);
}

typedef bool guard_filter(const amno_ir *ir, const amno_planned_step *candidate, const amno_planned_step *test);

// The place of the rule's first guard that is not done and passes the filter, or NETFMT_NONE.
static uint32_t find_guard(const indexer *index, const amno_rule_plan *rule, guard_filter *filter,
                           const amno_planned_step *test) {
    for (uint32_t i = 0; i < rule->guard_count; i++)
        if (!rule->done[i] && (!filter || filter(index->ir, &rule->steps[i], test))) return i;
    return NETFMT_NONE;
}

static bool is_same(const amno_ir *ir, const amno_planned_step *candidate, const amno_planned_step *test) {
    (void)ir;
    return amno_same_work(candidate, test) && candidate->negated == test->negated;
}

static bool is_opposite(const amno_ir *ir, const amno_planned_step *candidate, const amno_planned_step *test) {
    (void)ir;
    return amno_same_work(candidate, test) && candidate->negated != test->negated;
}

static bool keys_same_value(const amno_ir *ir, const amno_planned_step *candidate, const amno_planned_step *test) {
    return amno_key_required(ir, candidate) != AMNO_ABSENT && candidate->uses.items[0] == test->uses.items[0];
}

static bool may_follow(const indexer *index, const amno_rule_plan *rule, const sequel *after) {
    size_t looked_at = 0;
    for (; after; after = after->next)
        for (size_t i = 0; i < after->rules.count; i++)
            if (++looked_at > MOST_FOLLOWERS || !amno_rules_exclude(index->ir, rule, after->rules.items[i]))
                return true;
    return false;
}

static void add_rule(indexer *index, const amno_rule_plan *rule, const sequel *after) {
    const uint32_t retry = may_follow(index, rule, after) ? new_label(index) : 0;
    if (retry) amno_append_step(index->ir, (amno_planned_step){.kind = AMNO_STEP_TRY, .otherwise = retry});
    for (uint32_t i = rule->guard_count; i < rule->step_count; i++) amno_append_step(index->ir, rule->steps[i]);
    if (!retry) return;
    index->has_tried = index->ir->direction->leaves_choice = true;
    add_label(index, retry);
    amno_append_step(index->ir,
                     (amno_planned_step){.kind = AMNO_STEP_RETRY, .remainder = rules_from(index, rule->rule + 1)});
    add_goto(index, after->label);
}

// The sequel for the first `taken` of the rules.
static sequel sequel_after(const indexer *index, plans rules, size_t taken, const sequel *after) {
    return (sequel){
        {rules.items + taken, rules.count - taken}, taken < rules.count ? new_label(index) : after->label, after};
}

// Splits the longest run that the test tells apart, and returns what follows it.
static sequel branch_on(indexer *index, const amno_planned_step *test, plans rules, const sequel *after) {
    const size_t most = rules.count;
    plans holds = new_plans(index, most < LONGEST_RUN ? most : LONGEST_RUN),
          fails = new_plans(index, most < LONGEST_RUN ? most : LONGEST_RUN);
    size_t taken = 0;
    for (; taken < rules.count && taken < LONGEST_RUN; taken++) {
        amno_rule_plan *rule = rules.items[taken];
        const uint32_t same = find_guard(index, rule, is_same, test);
        if (same != NETFMT_NONE) {
            rule->done[same] = true;
            holds.items[holds.count++] = rule;
        } else if (find_guard(index, rule, amno_guards_exclude, test) != NETFMT_NONE) {
            fails.items[fails.count++] = rule;
        } else {
            break;
        }
    }
    for (size_t i = 0; i < fails.count; i++) {
        const uint32_t opposite = find_guard(index, fails.items[i], is_opposite, test);
        if (opposite != NETFMT_NONE) fails.items[i]->done[opposite] = true;
    }
    const sequel rest = sequel_after(index, rules, taken, after);
    const uint32_t otherwise = fails.count ? new_label(index) : rest.label;
    // Two values are seldom the same, so the rules for when they differ follow the test without a jump.
    amno_planned_step guard = *test;
    const bool invert = fails.count && guard.kind == AMNO_STEP_SAME && !guard.negated;
    guard.negated |= invert;
    add_guard(index, guard, rules, after, otherwise);
    select_among(index, invert ? fails : holds, &rest);
    if (fails.count) {
        add_label(index, otherwise);
        select_among(index, invert ? holds : fails, &rest);
    }
    return rest;
}

// Gives each distinct key in the run of rules that ask one of the test's value a number from 1, and returns its length.
static size_t number_keys(const indexer *index, const amno_planned_step *test, plans rules, amno_hash_map *numbers) {
    size_t taken = 0;
    for (; taken < rules.count; taken++) {
        const uint32_t guard = find_guard(index, rules.items[taken], keys_same_value, test);
        if (guard == NETFMT_NONE) break;
        uint64_t *number = amno_hash_slot(numbers, amno_key_required(index->ir, &rules.items[taken]->steps[guard]));
        if (!*number) *number = numbers->count;
    }
    return taken;
}

static sequel switch_on(indexer *index, const amno_planned_step *test, plans rules, size_t taken,
                        const amno_hash_map *numbers, const sequel *after) {
    netfmt_arena *arena = &index->ir->arena;
    amno_value *keys = netfmt_arena_allocate(arena, numbers->count, sizeof *keys);
    uint32_t *labels = netfmt_arena_allocate(arena, numbers->count, sizeof *labels);
    NETFMT_VECTOR(amno_rule_plan *) *buckets = netfmt_allocate(numbers->count, sizeof *buckets);
    for (size_t i = 0; i < taken; i++) {
        amno_rule_plan *rule = rules.items[i];
        const uint32_t guard = find_guard(index, rule, keys_same_value, test);
        const amno_value key = amno_key_required(index->ir, &rule->steps[guard]);
        const uint64_t bucket = amno_hash_get(numbers, key) - 1;
        keys[bucket] = key;
        if (!labels[bucket]) labels[bucket] = new_label(index);
        NETFMT_PUSH(buckets[bucket], rule);
        rule->done[guard] = rule->steps[guard].kind == AMNO_STEP_SAME &&
                            amno_constant_in(index->ir, rule->steps[guard].uses.items[1]) == key;
    }
    const sequel rest = sequel_after(index, rules, taken, after);
    const amno_planned_step step = {.kind = AMNO_STEP_SWITCH,
                                    .uses = {test->uses.items, 1},
                                    .may_escape = test->speculative,
                                    .speculative = test->speculative,
                                    .keys = keys,
                                    .cases = {labels, (uint32_t)numbers->count}};
    add_guard(index, step, rules, after, rest.label);
    for (size_t bucket = 0; bucket < numbers->count; bucket++) {
        add_label(index, labels[bucket]);
        select_among(index, (plans){buckets[bucket].items, buckets[bucket].count}, &rest);
        free(buckets[bucket].items);
    }
    free(buckets);
    return rest;
}

static void branch_at(indexer *index, const amno_planned_step *test, plans run, const amno_interval *intervals,
                      amno_divide divide, const sequel *after) {
    plans below = new_plans(index, run.count), above = new_plans(index, run.count);
    for (size_t i = 0; i < run.count; i++) {
        plans *side = amno_lies_below(intervals[i], divide) ? &below : &above;
        side->items[side->count++] = run.items[i];
    }
    const uint32_t otherwise = new_label(index);
    add_guard(index, amno_guard_at(index->ir, test, divide, true), run, after, otherwise);
    select_among(index, below, after);
    add_label(index, otherwise);
    select_among(index, above, after);
}

static void select_within(indexer *index, const amno_planned_step *test, plans run, const amno_interval *intervals,
                          const sequel *after) {
    const amno_interval hull = amno_hull_of(intervals, run.count);
    if (hull.low.constant != AMNO_ABSENT)
        add_guard(index, amno_guard_at(index->ir, test, hull.low, false), run, after, after->label);
    if (hull.high.constant != AMNO_ABSENT)
        add_guard(index, amno_guard_at(index->ir, test, hull.high, true), run, after, after->label);
    select_among(index, run, after);
}

// Rules whose intervals overlap must keep their order, so each half of them is passed over if its hull rules it out.
static sequel halve_intervals(indexer *index, const amno_planned_step *test, plans rules, size_t taken,
                              const sequel *after) {
    const sequel rest = sequel_after(index, rules, taken, after);
    const plans run = {rules.items, taken};
    amno_interval *intervals = netfmt_allocate(taken, sizeof *intervals);
    amno_list_intervals(index->ir, test, run.items, taken, intervals);
    amno_divide divide;
    if (amno_find_divide(intervals, taken, &divide)) {
        branch_at(index, test, run, intervals, divide, &rest);
    } else {
        const sequel second = sequel_after(index, run, taken / 2, &rest);
        select_within(index, test, (plans){run.items, taken / 2}, intervals, &second);
        add_label(index, second.label);
        select_within(index, test, second.rules, intervals + taken / 2, &rest);
    }
    free(intervals);
    return rest;
}

static sequel select_by(indexer *index, const amno_planned_step *test, plans rules, const sequel *after) {
    // A guard that the next rule has too is better done once for both.
    if (rules.count >= FEWEST_INTERVALS && amno_is_bound_guard(index->ir, test) &&
        find_guard(index, rules.items[1], is_same, test) == NETFMT_NONE) {
        const size_t run = amno_list_intervals(index->ir, test, rules.items, rules.count, NULL);
        if (run >= FEWEST_INTERVALS) return halve_intervals(index, test, rules, run, after);
    }
    if (amno_key_required(index->ir, test) == AMNO_ABSENT) return branch_on(index, test, rules, after);
    amno_hash_map numbers = {0};
    size_t taken = number_keys(
        index, test,
        (plans){rules.items, rules.count < 4 * (size_t)LONGEST_RUN ? rules.count : 4 * (size_t)LONGEST_RUN}, &numbers);
    sequel rest;
    if (numbers.count >= FEWEST_CASES) {
        taken = number_keys(index, test, rules, &numbers);
        rest = switch_on(index, test, rules, taken, &numbers, after);
    } else {
        // Recursion goes on at a compound far more often than it ends at an atom, so that is tested first.
        if (test->kind != AMNO_STEP_MATCH && taken > 1) {
            const amno_planned_step *second =
                &rules.items[1]->steps[find_guard(index, rules.items[1], keys_same_value, test)];
            if (second->kind == AMNO_STEP_MATCH && amno_guards_exclude(index->ir, test, second)) test = second;
        }
        rest = branch_on(index, test, rules, after);
    }
    amno_hash_clear(&numbers);
    return rest;
}

static void select_among(indexer *index, plans rules, const sequel *after) {
    if (rules.count == 0) add_goto(index, after->label);
    while (rules.count) {
        const amno_rule_plan *first = rules.items[0];
        const uint32_t guard = find_guard(index, first, NULL, NULL);
        const sequel rest = guard == NETFMT_NONE ? sequel_after(index, rules, 1, after)
                                                 : select_by(index, &first->steps[guard], rules, after);
        if (guard == NETFMT_NONE) add_rule(index, first, &rest);
        rules = rest.rules;
        if (rules.count) add_label(index, rest.label);
    }
}

static void index_all(indexer *index, amno_speculation speculation) {
    const amno_relation *relation = &index->ir->program->relations[index->ir->direction->operation];
    plans rules = new_plans(index, relation->source->rule_count);
    for (uint32_t rule = 0; rule < relation->source->rule_count; rule++) {
        if (!relation->rules[rule]) continue;
        const amno_rule_plan plan = amno_plan_rule(index->ir, rule, speculation);
        rules.items[rules.count++] = netfmt_arena_duplicate(&index->ir->arena, &plan, 1, sizeof plan);
    }
    select_among(index, rules, &(sequel){0});
}

void amno_index_rules(amno_ir *ir) {
    indexer index = {.ir = ir};
    const amno_speculation speculation = amno_choose_speculation(ir);
    if (speculation.places) {
        index.cautious = new_label(&index);
        index_all(&index, speculation);
        add_label(&index, index.cautious);
    }
    index_all(&index, (amno_speculation){0});
}
