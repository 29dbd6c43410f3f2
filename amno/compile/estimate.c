// What one call costs and gives, for each set of known points. Each is worked out once.
#include "amno/compile/cost.h"

#include "amno/compile/rule_net.h"

#include <stdlib.h>

// These bound the C stack and the work. Past them, nothing is known of a call.
enum { DEEPEST_CALL = 12, MOST_RULES = 2000, MOST_ESTIMATES = 256 };

static const double RECURSION_DEPTH = 30, SEARCH_COST = 10;

static bool is_known(uint64_t known, uint32_t place) {
    return place < 64 && (known >> place & 1);
}

static const amno_estimate *find(const amno_relation *relation, uint64_t known) {
    const amno_estimate *estimate = atomic_load_explicit(&relation->estimates, memory_order_acquire);
    while (estimate && estimate->known != known && estimate->number < MOST_ESTIMATES) estimate = estimate->next;
    return estimate;
}

static amno_estimate new_estimate(amno_program *program, const amno_relation *relation, uint64_t known) {
    return (amno_estimate){.known = known,
                           .rows = AMNO_GUESSED_ROWS,
                           .cost = RECURSION_DEPTH,
                           .waits = true,
                           .is_guess = true,
                           .computes = true,
                           .profiles = netfmt_arena_allocate(&program->arena, relation->count, sizeof(amno_profile *))};
}

static bool leaves_all_known(const amno_relation *relation, const amno_estimate *estimate) {
    for (uint32_t place = 0; place < relation->count; place++)
        if (!estimate->profiles[place]) return false;
    return !estimate->waits;
}

static void estimate_table(amno_program *program, uint32_t operation, amno_estimate *estimate) {
    const amno_relation *table = &program->relations[operation];
    estimate->rows = table->source->rule_count;
    for (uint32_t place = 0; place < table->count; place++) {
        estimate->profiles[place] = amno_column_profile(program, operation, place);
        if (is_known(estimate->known, place)) estimate->rows /= estimate->profiles[place]->distinct;
    }
    estimate->cost = estimate->rows;
    estimate->waits = estimate->is_guess = estimate->computes = false;
    estimate->may_move = true;
}

// How many different constructors and literals the rules have at this place. `*are_all_apart` if each has its own.
static size_t count_keys(const amno_relation *relation, uint32_t place, bool *are_all_apart) {
    amno_hash_map keys = {0};
    *are_all_apart = true;
    for (uint32_t i = 0; i < relation->source->rule_count; i++) {
        const amno_point *point =
            relation->rules[i] ? &relation->rules[i]->points[relation->rules[i]->head[place]] : NULL;
        if (!point) continue;
        *are_all_apart &=
            point->kind != AMNO_FREE &&
            (*amno_hash_slot(&keys, point->kind == AMNO_CONSTANT ? amno_key_of(point->word) : point->word))++ == 0;
    }
    const size_t count = keys.count;
    amno_hash_clear(&keys);
    return count;
}

// What the rules put out at one place.
typedef struct {
    size_t keys;
    amno_profile profile;
    bool may_stay_unknown, is_vague;
} place_summary;

static void add_to_summary(place_summary *summary, const amno_profile *profile, bool is_constant, bool is_only_rule) {
    summary->may_stay_unknown |= !profile;
    if (!profile || is_constant) return;
    summary->is_vague |= profile->distinct == 0;
    summary->profile.distinct += profile->distinct;
    summary->profile.has_codes |= profile->has_codes;
    summary->profile.has_numbers |= profile->has_numbers;
    if (is_only_rule) summary->profile = *profile;
}

// False unless the rule surely ends.
static bool add_rule(amno_program *program, const amno_relation *relation, const amno_net *rule, uint32_t depth,
                     place_summary *places, amno_estimate *sum) {
    amno_cost_model model = amno_new_model(program, rule, depth);
    bool *known = netfmt_arena_allocate(&model.arena, rule->point_count, sizeof *known), ends = false;
    double chance = 1;
    for (uint32_t place = 0; place < relation->count; place++) {
        if (!is_known(sum->known, place)) continue;
        known[rule->head[place]] = true;
        if (rule->points[rule->head[place]].kind != AMNO_FREE) chance /= (double)places[place].keys;
    }
    const amno_stage last = amno_last_stage(&model, known, &ends);
    sum->rows += chance * last.rows;
    sum->cost += chance * (1 + last.cost);
    sum->waits |= last.waits || !ends;
    for (uint32_t i = 0; i < rule->element_count; i++) sum->waits |= !last.done[i];
    sum->is_guess |= last.is_guess || !ends;
    sum->computes |= last.computes || !ends;
    for (uint32_t place = 0; place < relation->count; place++)
        add_to_summary(&places[place], last.points[rule->head[place]],
                       rule->points[rule->head[place]].kind == AMNO_CONSTANT, relation->source->rule_count == 1);
    amno_free_cost_model(&model);
    return ends;
}

static bool add_rules(amno_program *program, const amno_relation *relation, uint32_t depth, amno_estimate *sum) {
    place_summary *places = netfmt_allocate(relation->count, sizeof *places);
    bool ends = true, unused = false;
    for (uint32_t place = 0; place < relation->count; place++)
        places[place].keys = count_keys(relation, place, &unused);
    sum->rows = sum->cost = 0;
    sum->waits = sum->is_guess = sum->computes = false;
    for (uint32_t i = 0; i < relation->source->rule_count; i++)
        if (relation->rules[i]) ends &= add_rule(program, relation, relation->rules[i], depth, places, sum);
    for (uint32_t place = 0; place < relation->count; place++) {
        amno_profile *profile = &places[place].profile;
        profile->distinct = places[place].is_vague ? 0 : profile->distinct + (double)places[place].keys;
        if (!places[place].may_stay_unknown)
            sum->profiles[place] = netfmt_arena_duplicate(&program->arena, profile, 1, sizeof *profile);
    }
    free(places);
    return ends;
}

// Whether its rules call nothing but itself, and that once in all.
static bool has_one_path(const amno_program *program, const amno_relation *relation) {
    uint32_t calls = 0;
    for (uint32_t i = 0; i < relation->source->rule_count; i++)
        for (uint32_t at = 0; relation->rules[i] && at < relation->rules[i]->element_count; at++)
            calls += program->relations[relation->rules[i]->elements[at].operation].kind != AMNO_LIGHT;
    return calls == 1;
}

// By induction on a known point that each call makes smaller: the inner calls are assumed to leave their points known.
static void estimate_descent(amno_program *program, amno_relation *relation, uint32_t depth, amno_estimate *estimate) {
    bool descends = false, is_function = false;
    for (uint32_t place = 0; place < relation->count; place++) {
        bool are_all_apart = false;
        if (!relation->descends[place] || !is_known(estimate->known, place)) continue;
        count_keys(relation, place, &are_all_apart);
        descends = true;
        is_function |= are_all_apart;
    }
    if (!descends) return;
    amno_estimate assumed = new_estimate(program, relation, estimate->known),
                  found = new_estimate(program, relation, estimate->known);
    assumed = (amno_estimate){.known = estimate->known, .rows = 1, .may_move = true, .profiles = assumed.profiles};
    for (uint32_t place = 0; place < relation->count; place++) assumed.profiles[place] = &amno_vague_profile;
    relation->assumed = &assumed;
    const bool ends = add_rules(program, relation, depth, &found);
    relation->assumed = NULL;
    if (!ends || !leaves_all_known(relation, &found)) return;
    bool is_test = true;
    for (uint32_t place = 0; place < relation->count; place++) is_test &= is_known(estimate->known, place);
    *estimate = assumed;
    estimate->is_walk = !is_test && has_one_path(program, relation);
    estimate->is_guess = !is_test && (!is_function || found.rows > 1 || found.is_guess);
    estimate->rows = is_test ? 0.5 : estimate->is_guess ? AMNO_GUESSED_ROWS : 1;
    estimate->cost = RECURSION_DEPTH * found.cost;
    estimate->computes = true;
}

static void estimate_rules(amno_program *program, amno_relation *relation, uint32_t depth, amno_estimate *estimate) {
    estimate->may_move = !relation->recursive;
    if (relation->source->rule_count > MOST_RULES) return;
    for (uint32_t i = 0; i < relation->source->rule_count; i++)
        if (relation->rules[i] && !amno_can_compile(relation->rules[i])) return;
    if (relation->on_cycle)
        estimate_descent(program, relation, depth, estimate);
    else if (add_rules(program, relation, depth, estimate))
        estimate->may_move |= leaves_all_known(relation, estimate);
}

// An undecided search leaves its owner undecided at once, so only one that cannot be so may move.
static void estimate_search(amno_program *program, const amno_relation *relation, uint32_t depth,
                            amno_estimate *estimate) {
    const netfmt_relation_kind kind = relation->source->kind;
    const bool is_closure = kind == NETFMT_CLOSURE || kind == NETFMT_DISTANCE;
    if (relation->on_cycle || relation->inputs >= 64 || kind == NETFMT_WHEN_KNOWN || kind == NETFMT_ANY) return;
    if (kind == NETFMT_MEMO) {
        const uint32_t rules = AMNO_FIRST_RELATION + relation->source->searched;
        const amno_estimate *plain = amno_estimate_within(program, rules, estimate->known, depth + 1);
        if (plain->may_move && leaves_all_known(relation, plain)) *estimate = *plain;
        return;
    }
    const uint64_t inputs = (UINT64_C(1) << relation->inputs) - 1;
    if ((estimate->known & inputs) != inputs) return;
    const uint32_t operation = AMNO_FIRST_RELATION + relation->source->searched;
    const amno_relation *searched = &program->relations[operation];
    const amno_estimate *step = amno_estimate_within(program, operation, inputs, depth + 1);
    if (!step->may_move || !leaves_all_known(searched, step) || (is_closure && step->computes)) return;
    bool is_test = true;
    for (uint32_t place = 0; place < relation->count; place++) {
        estimate->profiles[place] = &amno_vague_profile;
        is_test &= is_known(estimate->known, place);
    }
    double steps = kind == NETFMT_NOT && step->rows > 1 ? 1 / step->rows : 1;
    if (is_closure && searched->count > searched->inputs) {
        // It may reach every value that its steps give.
        const amno_estimate *all = amno_estimate_within(program, operation, 0, depth + 1);
        steps = all->rows > 1 && !all->waits ? all->rows : AMNO_GUESSED_ROWS;
    }
    estimate->rows = is_test ? 0.5 : is_closure ? steps : 1;
    estimate->cost = SEARCH_COST + steps * (step->cost + step->rows + (is_closure ? SEARCH_COST : 0));
    estimate->may_move = true;
    estimate->waits = estimate->is_guess = false;
    estimate->computes = kind != NETFMT_NOT && kind != NETFMT_CLOSURE;
}

const amno_estimate *amno_estimate_within(amno_program *program, uint32_t operation, uint64_t known, uint32_t depth) {
    amno_relation *relation = &program->relations[operation];
    if (relation->assumed && (known & relation->assumed->known) == relation->assumed->known) return relation->assumed;
    const amno_estimate *found = find(relation, known);
    if (found) return found;
    const amno_estimate *newest = relation->estimates;
    const uint32_t number = newest ? newest->number + 1 : 0;
    amno_estimate estimate = new_estimate(program, relation, known);
    const bool is_for_now = depth > DEEPEST_CALL || relation->assumed;
    if (!is_for_now && number < MOST_ESTIMATES) {
        if (relation->kind == AMNO_TABLE) estimate_table(program, operation, &estimate);
        if (relation->kind == AMNO_RULES) estimate_rules(program, relation, depth, &estimate);
        if (relation->kind == AMNO_INNER) estimate_search(program, relation, depth, &estimate);
    }
    estimate.number = number;
    estimate.next = relation->estimates;
    const amno_estimate *kept = netfmt_arena_duplicate(&program->arena, &estimate, 1, sizeof estimate);
    if (!is_for_now) atomic_store_explicit(&relation->estimates, kept, memory_order_release);
    return kept;
}

const amno_estimate *amno_estimate_for(amno_program *program, uint32_t operation, uint64_t known) {
    const amno_estimate *estimate = find(&program->relations[operation], known);
    if (estimate) return estimate;
    amno_lock(program);
    estimate = amno_estimate_within(program, operation, known, 0);
    amno_unlock(program);
    return estimate;
}
