#include "amno/compile/cost.h"

#include "amno/builtin/ordered_index.h"
#include "amno/core/reading.h"

#include <stdlib.h>

static const double LOOKUP_COST = 1.5, SYSTEM_COST = 0.1, UNKNOWN_COST = 100;
static const double COMPARISON_CHANCE = 0.5, DIFFERENCE_CHANCE = 0.9;
// A long join stays finite, and its last steps still count.
static const double MOST_ROWS = 1e100, FEWEST_ROWS = 1e-9;

static void list_leaves(amno_cost_model *model) {
    const amno_net *rule = model->rule;
    uint32_t *seen_in = netfmt_arena_allocate(&model->arena, rule->point_count, sizeof *seen_in);
    amno_numbers stack = {0};
    for (uint32_t i = 0; i <= rule->element_count; i++) {
        const bool is_head = i == rule->element_count;
        for (uint32_t place = 0; place < (is_head ? rule->head_count : rule->elements[i].count); place++)
            NETFMT_PUSH(stack, is_head ? rule->head[place] : rule->elements[i].points[place]);
        while (stack.count) {
            const uint32_t point = stack.items[--stack.count];
            const amno_point *shape = &rule->points[point];
            model->uses[point]++;
            if (seen_in[point] == i + 1 || shape->kind == AMNO_CONSTANT) continue;
            seen_in[point] = i + 1;
            if (shape->kind == AMNO_FREE) NETFMT_PUSH(model->leaves, point);
            for (uint32_t child = 0; child < shape->child_count; child++) NETFMT_PUSH(stack, shape->children[child]);
        }
        model->first_leaf[i + 1] = (uint32_t)model->leaves.count;
    }
    free(stack.items);
}

// The side, 0 or 1, of the free point in a comparison with a constant; else NETFMT_NONE.
static uint32_t compared_side(const amno_net *rule, const amno_element *element) {
    if (element->operation != NETFMT_LESS && element->operation != NETFMT_LESS_EQUAL) return NETFMT_NONE;
    for (uint32_t side = 0; side < 2; side++)
        if (rule->points[element->points[side]].kind == AMNO_FREE &&
            rule->points[element->points[1 - side]].kind == AMNO_CONSTANT)
            return side;
    return NETFMT_NONE;
}

// The share of a column's cells that pass all of these comparisons.
static double passing_share(const amno_cost_model *model, const amno_relation *table, uint32_t column, uint32_t point,
                            const amno_numbers *tests) {
    const uint32_t size = amno_sample_size(table);
    double passed = 0.5;
    for (uint32_t i = 0; i < size; i++) {
        const amno_value cell = amno_table_cell(model->program, table, amno_sampled_row(table, i), column);
        bool passes = true;
        for (size_t at = 0; passes && at < tests->count; at++) {
            const amno_element *test = &model->rule->elements[tests->items[at]];
            const bool is_left = test->points[0] == point;
            passes =
                !amno_is_beyond(model->program, cell, model->rule->points[test->points[is_left]].word,
                                test->operation == NETFMT_LESS ? AMNO_STRICT_BOUND : AMNO_WEAK_BOUND, is_left ? 1 : -1);
        }
        passed += passes;
    }
    return passed / (size + 0.5);
}

// The comparisons of one point with constants are sampled together, and the first of them bears the result.
static void sample_comparisons(amno_cost_model *model, uint32_t first, amno_numbers *tests) {
    const amno_net *rule = model->rule;
    const uint32_t point = rule->elements[first].points[compared_side(rule, &rule->elements[first])];
    tests->count = 0;
    for (uint32_t i = first; i < rule->element_count; i++) {
        const uint32_t side = compared_side(rule, &rule->elements[i]);
        if (side != NETFMT_NONE && rule->elements[i].points[side] == point) NETFMT_PUSH(*tests, i);
    }
    double least = 2;
    for (uint32_t i = 0; i < rule->element_count; i++) {
        const amno_relation *table = amno_modelled_callee(model, i);
        for (uint32_t column = 0; table->kind == AMNO_TABLE && column < table->count; column++) {
            if (rule->elements[i].points[column] != point) continue;
            const double share = passing_share(model, table, column, point, tests);
            if (share < least) least = share;
        }
    }
    for (size_t i = 0; i < tests->count; i++)
        model->chances[tests->items[i]] = least > 1 ? COMPARISON_CHANCE : i ? 1 : least;
}

amno_cost_model amno_new_model(amno_program *program, const amno_net *rule, uint32_t depth) {
    amno_cost_model model = {.program = program, .rule = rule, .depth = depth};
    model.first_leaf = netfmt_arena_allocate(&model.arena, rule->element_count + 2, sizeof(uint32_t));
    model.uses = netfmt_arena_allocate(&model.arena, rule->point_count, sizeof(uint32_t));
    model.chances = netfmt_arena_allocate(&model.arena, rule->element_count, sizeof(double));
    list_leaves(&model);
    amno_numbers tests = {0};
    for (uint32_t i = 0; i < rule->element_count; i++) {
        if (model.chances[i] > 0) continue;
        model.chances[i] = COMPARISON_CHANCE;
        if (compared_side(rule, &rule->elements[i]) != NETFMT_NONE) sample_comparisons(&model, i, &tests);
    }
    free(tests.items);
    return model;
}

void amno_free_cost_model(amno_cost_model *model) {
    free(model->leaves.items);
    netfmt_arena_free(&model->arena);
}

static const amno_profile *keep_profile(amno_cost_model *model, amno_profile profile) {
    return netfmt_arena_duplicate(&model->arena, &profile, 1, sizeof profile);
}

// The point must equal a value of this profile. Returns the chance that it does.
static double meet(amno_cost_model *model, amno_stage *stage, uint32_t point, const amno_profile *profile) {
    if (!stage->points[point]) {
        stage->points[point] = profile;
        return 1;
    }
    amno_profile both;
    const double chance = amno_match_profiles(stage->points[point], profile, &both);
    model->has_clash |= both.has_codes && both.has_numbers;
    if (model->rule->points[point].kind != AMNO_CONSTANT) stage->points[point] = keep_profile(model, both);
    return chance;
}

static void spread_through_terms(const amno_net *rule, amno_stage *stage) {
    for (uint32_t point = rule->point_count; point-- > 0;)
        for (uint32_t i = 0; stage->points[point] && i < rule->points[point].child_count; i++)
            if (!stage->points[rule->points[point].children[i]])
                stage->points[rule->points[point].children[i]] = &amno_vague_profile;
    for (uint32_t point = 0; point < rule->point_count; point++) {
        bool known = rule->points[point].kind == AMNO_COMPOUND && !stage->points[point];
        for (uint32_t i = 0; known && i < rule->points[point].child_count; i++)
            known = stage->points[rule->points[point].children[i]];
        if (!known) continue;
        stage->points[point] = &amno_vague_profile;
        stage->computes = true;
    }
}

// False if it has to wait.
static bool do_system_element(amno_cost_model *model, amno_stage *stage, uint32_t number) {
    static const amno_profile computed_number = {.has_numbers = true};
    const amno_element *element = &model->rule->elements[number];
    if (element->operation >= NETFMT_SYSTEM_COUNT) {
        if (!stage->points[element->points[0]] || !stage->points[element->points[1]]) return false;
        stage->rows *= DIFFERENCE_CHANCE;
        return true;
    }
    const netfmt_system relation = (netfmt_system)element->operation;
    amno_reading reading;
    for (uint32_t way = 0; way <= netfmt_system_relations[relation].inputs; way++) {
        bool is_ready = amno_reading_of(relation, way, &reading);
        for (uint32_t i = 0; is_ready && i < reading.count; i++)
            is_ready = stage->points[element->points[reading.inputs[i]]];
        if (!is_ready) continue;
        stage->cost += SYSTEM_COST * stage->rows;
        if (reading.output == NETFMT_NONE) {
            stage->rows *= model->chances[number];
            return true;
        }
        const char kind = netfmt_system_relations[relation].kinds[reading.output];
        const bool is_number = kind == NETFMT_KIND_NUMBER || kind == NETFMT_KIND_INTEGER;
        stage->computes |= !stage->points[element->points[reading.output]];
        stage->rows *=
            meet(model, stage, element->points[reading.output], is_number ? &computed_number : &amno_vague_profile);
        return true;
    }
    return false;
}

static void settle(amno_cost_model *model, amno_stage *stage) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        spread_through_terms(model->rule, stage);
        for (uint32_t i = 0; i < model->rule->element_count; i++)
            if (!stage->done[i] && amno_modelled_callee(model, i)->kind == AMNO_LIGHT &&
                do_system_element(model, stage, i))
                has_changed = stage->done[i] = true;
        model->work += model->rule->point_count + model->rule->element_count;
    }
    stage->rows = stage->rows > MOST_ROWS ? MOST_ROWS : stage->rows < FEWEST_ROWS ? FEWEST_ROWS : stage->rows;
}

amno_stage amno_first_stage(amno_cost_model *model, const bool *known, const bool *done) {
    const amno_net *rule = model->rule;
    amno_stage stage = {.points = netfmt_arena_allocate(&model->arena, rule->point_count, sizeof(amno_profile *)),
                        .done = netfmt_arena_allocate(&model->arena, rule->element_count, sizeof(bool)),
                        .rows = 1};
    for (uint32_t point = 0; point < rule->point_count; point++) {
        if (rule->points[point].kind == AMNO_CONSTANT)
            stage.points[point] = keep_profile(model, amno_constant_profile(rule->points[point].word));
        else if (known[point])
            stage.points[point] = &amno_vague_profile;
    }
    for (uint32_t i = 0; done && i < rule->element_count; i++) stage.done[i] = done[i];
    settle(model, &stage);
    return stage;
}

static const amno_estimate *estimate_of(const amno_cost_model *model, const amno_stage *stage,
                                        const amno_element *call) {
    uint64_t known = 0;
    for (uint32_t place = 0; place < call->count && place < 64; place++)
        known |= (uint64_t)(stage->points[call->points[place]] != NULL) << place;
    return amno_estimate_within(model->program, call->operation, known, model->depth + 1);
}

bool amno_can_move(amno_cost_model *model, const amno_stage *stage, uint32_t element) {
    const amno_element *call = &model->rule->elements[element];
    const amno_relation *callee = amno_modelled_callee(model, element);
    for (uint32_t place = 0; callee->keeps_turn && place < callee->inputs; place++)
        if (!stage->points[call->points[place]]) return false;
    if (callee->kind == AMNO_RANGE) return stage->points[call->points[0]] && stage->points[call->points[1]];
    if (!callee->recursive && (callee->kind == AMNO_TABLE || callee->kind == AMNO_RULES)) return true;
    return estimate_of(model, stage, call)->may_move;
}

bool amno_is_walk(const amno_cost_model *model, const amno_stage *stage, uint32_t element) {
    return amno_modelled_callee(model, element)->kind == AMNO_RULES &&
           estimate_of(model, stage, &model->rule->elements[element])->is_walk;
}

// These give the rows that one call puts out.

static double take_rows(amno_cost_model *model, amno_stage *stage, uint32_t element) {
    const amno_element *call = &model->rule->elements[element];
    double rows = amno_modelled_callee(model, element)->source->rule_count;
    for (uint32_t place = 0; place < call->count; place++) {
        const uint32_t point = call->points[place];
        const amno_profile *profile = &amno_vague_profile;
        if (stage->points[point] || model->uses[point] > 1)
            profile = amno_column_profile(model->program, call->operation, place);
        rows *= meet(model, stage, point, profile);
    }
    return rows;
}

static double take_members(amno_cost_model *model, amno_stage *stage, const amno_element *range) {
    static const amno_profile integers = {.has_numbers = true};
    const amno_point *low = &model->rule->points[range->points[0]], *high = &model->rule->points[range->points[1]];
    const bool is_test = stage->points[range->points[2]];
    if (low->kind != AMNO_CONSTANT || high->kind != AMNO_CONSTANT || !amno_is_small(low->word | high->word)) {
        stage->is_guess |= !is_test;
        stage->computes |= !is_test;
        model->has_clash |= is_test && stage->points[range->points[2]]->has_codes;
        if (!is_test) stage->points[range->points[2]] = &integers;
        return is_test ? COMPARISON_CHANCE * COMPARISON_CHANCE : AMNO_GUESSED_ROWS;
    }
    const double span = (double)(amno_number(high->word) - amno_number(low->word)), members = span < 0 ? 1 : span + 1;
    const double chance = meet(model, stage, range->points[2],
                               keep_profile(model, (amno_profile){.distinct = members, .has_numbers = true}));
    return is_test && members * chance > 1 ? 1 : members * chance;
}

static double take_answers(amno_stage *stage, const amno_element *call, const amno_estimate *estimate) {
    for (uint32_t place = 0; place < call->count; place++)
        if (!stage->points[call->points[place]]) stage->points[call->points[place]] = estimate->profiles[place];
    stage->cost += stage->rows * estimate->cost;
    stage->waits |= estimate->waits;
    stage->is_guess |= estimate->is_guess;
    stage->computes |= estimate->computes;
    // What waits in the callee is not seen to reject anything later, so going early must not seem to gain.
    return estimate->waits && estimate->rows < 2 ? 2 : estimate->rows;
}

static amno_stage copy_with(amno_cost_model *model, const amno_stage *stage, uint32_t element) {
    amno_stage next = *stage;
    next.points = netfmt_arena_duplicate(&model->arena, (const void *)stage->points, model->rule->point_count,
                                         sizeof(amno_profile *));
    next.done = netfmt_arena_duplicate(&model->arena, stage->done, model->rule->element_count, sizeof(bool));
    next.done[element] = true;
    return next;
}

amno_stage amno_stage_after(amno_cost_model *model, const amno_stage *stage, uint32_t element) {
    const amno_element *call = &model->rule->elements[element];
    const amno_relation_kind kind = amno_modelled_callee(model, element)->kind;
    amno_stage next = copy_with(model, stage, element);
    const double each = kind == AMNO_TABLE   ? take_rows(model, &next, element)
                        : kind == AMNO_RANGE ? take_members(model, &next, call)
                                             : take_answers(&next, call, estimate_of(model, stage, call));
    const double rows = next.rows *= each;
    settle(model, &next);
    // A row that a test rejects at once costs less, and an index may pass over it.
    next.cost += (kind == AMNO_RANGE ? SYSTEM_COST : LOOKUP_COST) * stage->rows + (rows + next.rows) / 2;
    return next;
}

amno_stage amno_stage_after_unknown(amno_cost_model *model, const amno_stage *stage, uint32_t element) {
    amno_stage next = copy_with(model, stage, element);
    next.cost += UNKNOWN_COST * next.rows;
    return next;
}

static uint32_t find_root(uint32_t *groups, uint32_t item) {
    while (groups[item] != item) item = groups[item] = groups[groups[item]];
    return item;
}

uint32_t *amno_group_elements(amno_cost_model *model, const amno_stage *stage, bool with_head) {
    const uint32_t count = model->rule->element_count + 1;
    uint32_t *groups = netfmt_arena_allocate(&model->arena, count + model->rule->point_count, sizeof *groups);
    for (uint32_t i = 0; i < count + model->rule->point_count; i++) groups[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        if (i + 1 < count ? stage->done[i] : !with_head) continue;
        for (uint32_t at = model->first_leaf[i]; at < model->first_leaf[i + 1]; at++)
            if (!stage->points[model->leaves.items[at]])
                groups[find_root(groups, count + model->leaves.items[at])] = find_root(groups, i);
    }
    for (uint32_t i = 0; i < count; i++) groups[i] = find_root(groups, i);
    model->work += count + model->leaves.count;
    return groups;
}
