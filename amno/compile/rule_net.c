#include "amno/compile/rule_net.h"

#include <stdlib.h>

enum {
    MOST_INLINED_WORDS = 160,
    MOST_INLINED_SUBSTITUTIONS = 32,
    MOST_SUBSTITUTIONS = 1000,
    MOST_INDEXED_NODES = 16, // a larger constant is compared whole
};

// `word` is AMNO_ABSENT, a literal, or a header whose children begin at `children` in the pool.
typedef struct {
    uint32_t merged_into;
    amno_value word;
    size_t children;
} raw_point;

typedef struct {
    uint32_t operation, count;
    size_t points;
    amno_value position;
} raw_element;

typedef struct {
    amno_point point;
    uint32_t nodes, final_number;
    bool used;
} distinct_point;

typedef struct {
    amno_program *program;
    NETFMT_VECTOR(raw_point) points;
    NETFMT_VECTOR(raw_element) elements;
    amno_numbers pool, pending;
    size_t words;
    uint32_t substitutions;
    bool empty;
    bool has_recursive_call; // among the elements so far
    const char ***names;     // if set, nothing is inlined
    uint32_t *numbers;       // of each raw point's distinct point
    NETFMT_VECTOR(distinct_point) distinct;
    amno_hash_map by_shape;
    netfmt_arena scratch;
} builder;

static uint32_t child_count(amno_value word) {
    return amno_is_constructor(word) ? amno_header_size(word) : 0;
}

static uint32_t add_point(builder *build, amno_value word, size_t children) {
    const uint32_t number = (uint32_t)build->points.count;
    NETFMT_PUSH(build->points, (raw_point){number, word, children});
    return number;
}

static size_t add_to_pool(builder *build, const uint32_t *points, uint32_t count, uint32_t offset) {
    for (uint32_t i = 0; i < count; i++) NETFMT_PUSH(build->pool, points[i] + offset);
    return build->pool.count - count;
}

static uint32_t find(const builder *build, uint32_t point) {
    raw_point *points = build->points.items;
    while (points[point].merged_into != point)
        point = points[point].merged_into = points[points[point].merged_into].merged_into;
    return point;
}

static void merge(builder *build, uint32_t first, uint32_t second) {
    NETFMT_PUSH(build->pending, first);
    NETFMT_PUSH(build->pending, second);
    while (build->pending.count) {
        build->pending.count -= 2;
        const uint32_t a = find(build, build->pending.items[build->pending.count]);
        const uint32_t b = find(build, build->pending.items[build->pending.count + 1]);
        if (a == b) continue;
        const raw_point left = build->points.items[a], right = build->points.items[b];
        if (left.word == AMNO_ABSENT) {
            build->points.items[a].merged_into = b;
            continue;
        }
        build->points.items[b].merged_into = a;
        build->empty |= right.word != AMNO_ABSENT && right.word != left.word;
        for (uint32_t i = 0; right.word == left.word && i < child_count(left.word); i++) {
            NETFMT_PUSH(build->pending, build->pool.items[left.children + i]);
            NETFMT_PUSH(build->pending, build->pool.items[right.children + i]);
        }
    }
}

// Tuples differ exactly when these nested terms do, with the same solved form.
static uint32_t nest(builder *build, const uint32_t *points, uint32_t count) {
    uint32_t nested = count ? points[count - 1] : add_point(build, AMNO_NIL, 0);
    for (uint32_t i = count; i-- > 1;)
        nested = add_point(build, AMNO_LIST_HEADER, add_to_pool(build, (uint32_t[]){points[i - 1], nested}, 2, 0));
    return nested;
}

static void add_element(builder *build, uint32_t operation, const uint32_t *points, uint32_t count, uint32_t offset,
                        amno_value position) {
    const size_t first = add_to_pool(build, points, count, offset);
    NETFMT_PUSH(build->elements, (raw_element){operation, count, first, position});
}

static bool may_be_slow(const amno_program *program, uint32_t operation) {
    if (operation >= AMNO_FIRST_RELATION) return program->relations[operation].kind != AMNO_TABLE;
    return operation > NETFMT_BIT_XOR && operation < NETFMT_SYSTEM_COUNT && operation != NETFMT_WITHIN &&
           operation != NETFMT_SHIFT_LEFT && operation != NETFMT_SHIFT_RIGHT;
}

// A rule with a choice is inlined so that its calls can be joined with the caller's. After a recursive call it is not:
// as a test it goes ahead of that call, and may be what ends the search, but its elements would not.
static const amno_net *rule_to_inline(const builder *build, const amno_relation *callee) {
    if (callee->has_choice && (build->has_recursive_call || build->program->options.trace || callee->keeps_turn))
        return NULL;
    if (build->names || callee->kind != AMNO_RULES || callee->recursive || callee->stepped || callee->shortcut ||
        callee->source->rule_count != 1 || !callee->rules[0])
        return NULL;
    const amno_net *rule = callee->rules[0];
    if (rule->words > MOST_INLINED_WORDS || build->words + rule->words > AMNO_MOST_COMPILED_WORDS / 2 ||
        rule->substitutions > MOST_INLINED_SUBSTITUTIONS || build->substitutions > MOST_SUBSTITUTIONS)
        return NULL;
    for (const amno_point *point = rule->points; point < rule->points + rule->point_count; point++)
        if (point->kind == AMNO_CONSTANT && amno_is_compound(point->word) && !point->child_count) return NULL;
    for (uint32_t i = 0; build->program->options.profiles && !callee->has_choice && i < rule->element_count; i++)
        if (may_be_slow(build->program, rule->elements[i].operation)) return NULL;
    return rule;
}

// Returns the number of its first point.
static uint32_t add_net(builder *build, const amno_net *rule) {
    const uint32_t offset = (uint32_t)build->points.count;
    for (const amno_point *point = rule->points; point < rule->points + rule->point_count; point++) {
        const bool is_known_compound = point->kind == AMNO_CONSTANT && point->child_count;
        add_point(build,
                  point->kind == AMNO_FREE || point->kind == AMNO_SLOT ? AMNO_ABSENT
                  : is_known_compound                                  ? amno_header_of(point->word)
                                                                       : point->word,
                  add_to_pool(build, point->children, point->child_count, offset));
    }
    for (const amno_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        if (element->operation == AMNO_EQUALITY)
            merge(build, element->points[0] + offset, element->points[1] + offset);
        else
            add_element(build, element->operation, element->points, element->count, offset, element->position);
    }
    return offset;
}

static void inline_rule(builder *build, const amno_net *rule, const uint32_t *arguments) {
    const uint32_t offset = add_net(build, rule);
    for (uint32_t i = 0; i < rule->head_count; i++) merge(build, arguments[i], rule->head[i] + offset);
    build->words += rule->words;
    build->substitutions += rule->substitutions;
}

static void read_element(builder *build, const netfmt_element *element) {
    const amno_value position = amno_pack_position(element->position);
    const uint32_t *points = element->points, count = element->inputs + element->outputs;
    switch (element->kind) {
    case NETFMT_CONSTRUCTOR:
        merge(build, points[element->inputs],
              add_point(build, amno_constructor_header(build->program, element->id),
                        add_to_pool(build, points, element->inputs, 0)));
        break;
    case NETFMT_LITERAL:
        merge(build, points[0], add_point(build, amno_literal_value(build->program, element->literal), 0));
        break;
    case NETFMT_SYSTEM: add_element(build, element->id, points, count, 0, position); break;
    case NETFMT_DIFFERENCE: {
        const uint32_t left = nest(build, points, count / 2), right = nest(build, points + count / 2, count / 2);
        add_element(build, AMNO_DIFFERENCE, (uint32_t[]){left, right}, 2, 0, position);
        break;
    }
    case NETFMT_CALL: {
        const amno_relation *callee = &build->program->relations[AMNO_FIRST_RELATION + element->id];
        const amno_net *rule = rule_to_inline(build, callee);
        build->has_recursive_call |= callee->recursive;
        if (rule)
            inline_rule(build, rule, points);
        else
            add_element(build, AMNO_FIRST_RELATION + element->id, points, count, 0, position);
        break;
    }
    }
}

static amno_value build_constant(builder *build, amno_value header, const uint32_t *children) {
    amno_value *top = netfmt_arena_allocate(&build->program->arena, 1 + amno_header_size(header), sizeof(amno_value));
    const amno_value compound = amno_new_compound(&top, header);
    for (uint32_t i = 0; i < amno_header_size(header); i++)
        amno_children(compound)[i] = build->distinct.items[children[i]].point.word;
    return compound | AMNO_KNOWN;
}

static bool has_shape(const amno_point *point, amno_value word, const uint32_t *children) {
    const bool is_known_compound = point->kind == AMNO_CONSTANT && point->child_count;
    return (is_known_compound ? amno_header_of(point->word) : point->word) == word &&
           memcmp(point->children, children, point->child_count * sizeof *children) == 0;
}

// The point's children have their numbers.
static uint32_t number_point(builder *build, raw_point raw) {
    const uint32_t count = child_count(raw.word);
    uint32_t *children = netfmt_arena_allocate(&build->scratch, count, sizeof *children);
    distinct_point distinct = {.point = {AMNO_CONSTANT, count, raw.word, children}, .nodes = 1};
    uint64_t hash = amno_mix(0, raw.word);
    for (uint32_t i = 0; i < count; i++) {
        children[i] = build->numbers[find(build, build->pool.items[raw.children + i])];
        const distinct_point *child = &build->distinct.items[children[i]];
        if (child->point.kind != AMNO_CONSTANT) distinct.point.kind = AMNO_COMPOUND;
        if (distinct.nodes <= MOST_INDEXED_NODES) distinct.nodes += child->nodes;
        hash = amno_mix(hash, children[i]);
    }
    if (raw.word == AMNO_ABSENT) {
        distinct.point.kind = AMNO_FREE;
    } else {
        uint64_t *twin = amno_hash_slot(&build->by_shape, hash);
        if (*twin && has_shape(&build->distinct.items[*twin - 1].point, raw.word, children)) return (uint32_t)*twin - 1;
        *twin = build->distinct.count + 1;
        if (count && distinct.point.kind == AMNO_CONSTANT)
            distinct.point.word = build_constant(build, raw.word, children);
    }
    NETFMT_PUSH(build->distinct, distinct);
    return (uint32_t)build->distinct.count - 1;
}

// Numbers the points, children first. A cycle makes the net empty.
static void number_points(builder *build) {
    const uint32_t unseen = NETFMT_NONE, open = NETFMT_NONE - 1;
    amno_numbers *stack = &build->pending; // each a point, and the place of its next child
    build->numbers = netfmt_arena_allocate(&build->scratch, build->points.count, sizeof(uint32_t));
    memset(build->numbers, UINT8_MAX, build->points.count * sizeof(uint32_t));
    for (uint32_t start = 0; start < build->points.count && !build->empty; start++) {
        for (uint32_t next = find(build, start); !build->empty;) {
            build->empty = build->numbers[next] == open;
            if (build->numbers[next] == unseen) {
                build->numbers[next] = open;
                NETFMT_PUSH(*stack, next);
                NETFMT_PUSH(*stack, 0);
            }
            if (build->empty || stack->count == 0) break;
            uint32_t *top = stack->items + stack->count - 2;
            const raw_point raw = build->points.items[top[0]];
            if (top[1] < child_count(raw.word)) {
                next = find(build, build->pool.items[raw.children + top[1]++]);
            } else {
                next = top[0];
                build->numbers[next] = number_point(build, raw);
                stack->count -= 2;
            }
        }
    }
}

static distinct_point *distinct_of(const builder *build, uint32_t raw) {
    return &build->distinct.items[build->numbers[find(build, raw)]];
}

static const uint32_t *final_numbers(const builder *build, const uint32_t *raw, uint32_t count) {
    uint32_t *numbers = netfmt_arena_allocate(&build->program->arena, count, sizeof *numbers);
    for (uint32_t i = 0; i < count; i++) numbers[i] = distinct_of(build, raw[i])->final_number;
    return numbers;
}

// Keeps the points that the head and the elements use.
static void finish_points(builder *build, amno_net *net) {
    distinct_point *distinct = build->distinct.items;
    for (size_t i = build->distinct.count; i-- > 0;) {
        amno_point *point = &distinct[i].point;
        if (point->kind == AMNO_CONSTANT && distinct[i].nodes > MOST_INDEXED_NODES) point->child_count = 0;
        for (uint32_t child = 0; distinct[i].used && child < point->child_count; child++)
            distinct[point->children[child]].used = true;
        net->point_count += distinct[i].used;
    }
    amno_point *points = netfmt_arena_allocate(&build->program->arena, net->point_count, sizeof *points);
    for (uint32_t i = 0, number = 0; i < build->distinct.count; i++) {
        if (!distinct[i].used) continue;
        uint32_t *children =
            netfmt_arena_allocate(&build->program->arena, distinct[i].point.child_count, sizeof *children);
        for (uint32_t child = 0; child < distinct[i].point.child_count; child++)
            children[child] = distinct[distinct[i].point.children[child]].final_number;
        distinct[i].final_number = number;
        points[number] = distinct[i].point;
        points[number++].children = children;
    }
    net->points = points;
}

static const amno_net *finish(builder *build, const uint32_t *head, uint32_t head_count) {
    const raw_element *raw = build->elements.items;
    for (uint32_t i = 0; i < head_count; i++) distinct_of(build, head[i])->used = true;
    for (size_t i = 0; i < build->elements.count; i++)
        for (uint32_t place = 0; place < raw[i].count; place++)
            distinct_of(build, build->pool.items[raw[i].points + place])->used = true;
    amno_net *net = netfmt_arena_allocate(&build->program->arena, 1, sizeof *net);
    finish_points(build, net);
    amno_element *elements = netfmt_arena_allocate(&build->program->arena, build->elements.count, sizeof *elements);
    for (size_t i = 0; i < build->elements.count; i++)
        elements[i] =
            (amno_element){raw[i].operation, raw[i].count,
                           final_numbers(build, build->pool.items + raw[i].points, raw[i].count), raw[i].position};
    net->elements = elements;
    net->element_count = (uint32_t)build->elements.count;
    net->head = final_numbers(build, head, head_count);
    net->head_count = head_count;
    net->substitutions = build->substitutions;
    amno_measure_net(net);
    return net;
}

static void name_points(const builder *build, const netfmt_rule *rule, const amno_net *net) {
    const char **names = *build->names = netfmt_arena_allocate(&build->program->arena, net->point_count, sizeof *names);
    for (uint32_t i = 0; rule->point_names && i < rule->point_count; i++)
        if (rule->point_names[i] && strcmp(rule->point_names[i], "_") != 0 && distinct_of(build, i)->used)
            names[distinct_of(build, i)->final_number] = rule->point_names[i];
}

static void free_builder(builder *build) {
    free(build->points.items);
    free(build->elements.items);
    free(build->pool.items);
    free(build->pending.items);
    free(build->distinct.items);
    amno_hash_clear(&build->by_shape);
    netfmt_arena_free(&build->scratch);
}

static const amno_net *normalize(amno_program *program, const amno_relation *relation, const netfmt_rule *rule,
                                 const char ***names) {
    builder build = {.program = program, .names = names, .substitutions = 1, .words = 4 * (size_t)rule->element_count};
    NETFMT_RESERVE(build.pool, 1);
    for (uint32_t i = 0; i < rule->point_count; i++) add_point(&build, AMNO_ABSENT, 0);
    for (uint32_t i = 0; i < rule->element_count; i++) read_element(&build, &rule->elements[i]);
    number_points(&build);
    const amno_net *net = build.empty ? NULL : finish(&build, rule->head, relation->count);
    if (net && names) name_points(&build, rule, net);
    free_builder(&build);
    return net;
}

const amno_net *amno_normalize_rule(amno_program *program, const amno_relation *relation, const netfmt_rule *rule) {
    return normalize(program, relation, rule, NULL);
}

const amno_net *amno_written_rule(amno_program *program, const amno_relation *relation, uint32_t rule,
                                  const char ***names) {
    return normalize(program, relation, &relation->source->rules[rule], names);
}

const amno_net *amno_rule_of_map(amno_program *program, const amno_net *map, uint32_t slot_count) {
    builder build = {.program = program};
    NETFMT_RESERVE(build.pool, 1);
    add_net(&build, map);
    uint32_t *head = netfmt_arena_allocate(&build.scratch, slot_count + map->head_count, sizeof *head);
    for (uint32_t i = 0; i < map->point_count; i++)
        if (map->points[i].kind == AMNO_SLOT) head[map->points[i].word] = i;
    for (uint32_t i = 0; i < map->head_count; i++) head[slot_count + i] = map->head[i];
    number_points(&build);
    const amno_net *net = build.empty ? NULL : finish(&build, head, slot_count + map->head_count);
    free_builder(&build);
    return net;
}

bool amno_can_compile(const amno_net *rule) {
    for (uint32_t i = 0; i < rule->element_count; i++)
        if (rule->elements[i].count > AMNO_WIDEST_COMPILED) return false;
    return rule->words <= AMNO_MOST_COMPILED_WORDS;
}
