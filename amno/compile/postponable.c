#include "amno/compile/postponable.h"

#include "amno/term/number.h"

#include <stdlib.h>

enum { MOST_ALTERNATIVES = 1 << 12, MOST_NESTED_ALTERNATIVES = 64, MOST_ELEMENTS = 256 };

static bool describe_standard(const amno_program *program, const amno_relation *relation, amno_postponable *found) {
    static const struct {
        const char *name;
        amno_postponed_kind kind;
        uint32_t lists, count;
    } known[] = {{"Nth", AMNO_POSTPONED_NTH, 1, 3},
                 {"Disjoint", AMNO_POSTPONED_DISJOINT, 2, 2},
                 {"Cumulative", AMNO_POSTPONED_CUMULATIVE, 3, 4}};
    const netfmt_relation *source = relation->source;
    if (source->parent != NETFMT_NONE || !netfmt_standard_file_of(program->grammar, source->position)) return false;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(source->name, known[i].name) != 0 || relation->count != known[i].count) continue;
        *found = (amno_postponable){
            .kind = known[i].kind, .lists = known[i].lists, .only_tests = known[i].kind != AMNO_POSTPONED_NTH};
        return true;
    }
    return false;
}

static bool describe_table(const amno_program *program, const amno_relation *table, amno_postponable *found) {
    bool has_numbers = false;
    found->kind = AMNO_POSTPONED_TABLE;
    for (uint32_t column = 0; column < table->count; column++) {
        bool is_numeric = true;
        for (size_t cell = column; is_numeric && cell < (size_t)table->source->rule_count * table->count;
             cell += table->count)
            is_numeric = amno_is_short(table->rows ? table->rows[cell]
                                                   : amno_literal_value(program, table->source->cells[cell]));
        has_numbers |= found->is_numeric[column] = is_numeric;
    }
    return has_numbers;
}

typedef struct {
    amno_program *program;
    NETFMT_VECTOR(amno_alternative) done;
    NETFMT_VECTOR(amno_element) elements;
    amno_values constants;
} flattener;

static void add_element(flattener *flat, uint32_t operation, const uint32_t *points, uint32_t count, uint32_t offset) {
    uint32_t *own = netfmt_arena_allocate(&flat->program->arena, count, sizeof *own);
    for (uint32_t i = 0; i < count; i++) own[i] = points[i] + offset;
    NETFMT_PUSH(flat->elements, (amno_element){operation, count, own, 0});
}

static void add_alternative(flattener *flat, const amno_alternative *inner, const amno_element *call, uint32_t offset) {
    const uint32_t first = (uint32_t)flat->constants.count;
    for (uint32_t i = 0; i < inner->point_count; i++) NETFMT_PUSH(flat->constants, inner->constants[i]);
    for (uint32_t i = 0; i < call->count; i++)
        add_element(flat, AMNO_EQUALITY, (uint32_t[]){call->points[i] + offset, first + i}, 2, 0);
    for (const amno_element *element = inner->elements; element < inner->elements + inner->element_count; element++)
        add_element(flat, element->operation, element->points, element->count, first);
}

// The rule's points follow the call's `width`. `pick` has a digit for each choice inside the rule.
static bool flatten(flattener *flat, const amno_net *rule, uint32_t width, uint32_t pick) {
    flat->elements.count = flat->constants.count = 0;
    for (uint32_t i = 0; i < width + rule->point_count; i++)
        NETFMT_PUSH(flat->constants, i >= width && rule->points[i - width].kind == AMNO_CONSTANT
                                         ? rule->points[i - width].word
                                         : AMNO_ABSENT);
    for (uint32_t i = 0; i < width; i++) add_element(flat, AMNO_EQUALITY, (uint32_t[]){i, rule->head[i] + width}, 2, 0);
    for (const amno_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        const amno_postponable *inner = flat->program->relations[element->operation].postponable;
        if (!inner) {
            add_element(flat, element->operation, element->points, element->count, width);
            continue;
        }
        add_alternative(flat, &inner->alternatives[pick % inner->count], element, width);
        pick /= inner->count;
    }
    netfmt_arena *arena = &flat->program->arena;
    const amno_alternative alternative = {
        (uint32_t)flat->constants.count, (uint32_t)flat->elements.count,
        netfmt_arena_duplicate(arena, flat->elements.items, flat->elements.count, sizeof(amno_element)),
        netfmt_arena_duplicate(arena, flat->constants.items, flat->constants.count, sizeof(amno_value))};
    NETFMT_PUSH(flat->done, alternative);
    return flat->elements.count <= MOST_ELEMENTS && flat->done.count <= MOST_ALTERNATIVES;
}

// Zero if a solver cannot say the rule.
static uint32_t count_alternatives(const amno_program *program, const amno_net *rule) {
    for (const amno_point *point = rule->points; point < rule->points + rule->point_count; point++)
        if (point->kind != AMNO_FREE && (point->kind != AMNO_CONSTANT || !amno_is_short(point->word))) return 0;
    uint32_t count = 1;
    for (uint32_t i = 0; i < rule->element_count && count <= MOST_NESTED_ALTERNATIVES; i++) {
        const amno_postponable *inner = program->relations[rule->elements[i].operation].postponable;
        count *= inner ? inner->count : amno_propagates(rule->elements[i].operation);
    }
    return count <= MOST_NESTED_ALTERNATIVES ? count : 0;
}

// Each point has one source at most: the call, a literal, or the element that puts it out.
static bool only_tests(const amno_program *program, const amno_net *rule) {
    uint32_t *sources = netfmt_allocate(rule->point_count, sizeof *sources);
    bool tests = true;
    for (uint32_t i = 0; i < rule->head_count; i++) sources[rule->head[i]]++;
    for (const amno_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        const amno_relation *callee = &program->relations[element->operation];
        tests &= callee->postponable ? callee->postponable->only_tests : element->operation != AMNO_EQUALITY;
        if (!callee->postponable && callee->count > callee->inputs) sources[element->points[callee->inputs]]++;
    }
    for (uint32_t i = 0; i < rule->point_count; i++) tests &= sources[i] + (rule->points[i].kind != AMNO_FREE) <= 1;
    free(sources);
    return tests;
}

static bool describe_choice(amno_program *program, const amno_relation *relation, amno_postponable *found) {
    bool fits = relation->has_choice && !relation->recursive;
    for (uint32_t i = 0; fits && i < relation->source->rule_count; i++)
        fits = !relation->rules[i] || count_alternatives(program, relation->rules[i]);
    flattener flat = {.program = program};
    found->only_tests = true;
    for (uint32_t i = 0; fits && i < relation->source->rule_count; i++) {
        const amno_net *rule = relation->rules[i];
        for (uint32_t pick = rule ? count_alternatives(program, rule) : 0; fits && pick-- > 0;)
            fits = flatten(&flat, rule, relation->count, pick);
        found->only_tests &= !rule || only_tests(program, rule);
    }
    found->count = fits ? (uint32_t)flat.done.count : 0;
    found->alternatives =
        netfmt_arena_duplicate(&program->arena, flat.done.items, found->count, sizeof(amno_alternative));
    free(flat.done.items);
    free(flat.elements.items);
    free(flat.constants.items);
    return found->count;
}

const amno_postponable *amno_find_postponable(amno_program *program, const amno_relation *relation) {
    amno_postponable found = {0};
    if (relation->count == 0 || relation->count > AMNO_WIDEST_POSTPONED) return NULL;
    const bool is_found = relation->kind == AMNO_TABLE
                              ? describe_table(program, relation, &found)
                              : relation->kind == AMNO_RULES && (describe_standard(program, relation, &found) ||
                                                                 describe_choice(program, relation, &found));
    return is_found ? netfmt_arena_duplicate(&program->arena, &found, 1, sizeof found) : NULL;
}
