#include "netfmt/datalog/tail.h"

#include <stdlib.h>

enum { MOST_MEMBERS = 16, WIDEST = NETFMT_WIDEST_DATALOG, MOST_POINTS = 3 * WIDEST + 2 };

typedef struct {
    netfmt_grammar *grammar;
    const netfmt_datalog *datalog;
    uint32_t count, members[MOST_MEMBERS];                 // the entry is the first
    uint32_t carried_count, carried[WIDEST][MOST_MEMBERS]; // the place, in each member, of each point that is handed on
    uint32_t state_width; // with several members, a state starts with the member's number and is padded with zeros
} cycle;

static netfmt_relation member_at(const cycle *tail, uint32_t member) {
    return tail->grammar->relations.items[tail->members[member]];
}

static uint32_t width_of(const cycle *tail, uint32_t member) {
    return member_at(tail, member).inputs + member_at(tail, member).outputs;
}

static uint32_t member_called(const cycle *tail, const netfmt_element *call) {
    uint32_t member = 0;
    while (tail->members[member] != call->id) member++;
    return member;
}

// The rule's last call of the cycle, or NULL.
static const netfmt_element *call_in(const cycle *tail, const netfmt_rule *rule) {
    for (uint32_t i = rule->element_count; i-- > 0;)
        if (netfmt_stays_in_cycle(tail->datalog, tail->members[0], &rule->elements[i])) return &rule->elements[i];
    return NULL;
}

// In the order in which the entry reaches them.
static bool list_members(cycle *tail) {
    for (uint32_t member = 0; member < tail->count; member++) {
        const netfmt_relation relation = member_at(tail, member);
        if (relation.kind != NETFMT_RULES) return false;
        for (const netfmt_rule *rule = relation.rules; rule < relation.rules + relation.rule_count; rule++) {
            const netfmt_element *call = call_in(tail, rule);
            if (!call) continue;
            if (call_in(tail,
                        &(netfmt_rule){.element_count = (uint32_t)(call - rule->elements), .elements = rule->elements}))
                return false;
            bool is_new = true;
            for (uint32_t i = 0; i < tail->count; i++) is_new &= tail->members[i] != call->id;
            if (is_new && tail->count == MOST_MEMBERS) return false;
            if (is_new) tail->members[tail->count++] = call->id;
        }
    }
    return true;
}

// The place in the call of a point of the head that stands nowhere else; or NETFMT_NONE.
static uint32_t handed_on_at(const netfmt_rule *rule, uint32_t width, const netfmt_element *call, uint32_t point) {
    uint32_t uses = 0, place = NETFMT_NONE;
    for (uint32_t i = 0; i < width; i++) uses += rule->head[i] == point;
    for (const netfmt_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        for (uint32_t i = 0; i < element->inputs + element->outputs; i++) {
            uses += element->points[i] == point;
            if (element == call && element->points[i] == point) place = i;
        }
    }
    return uses == 2 ? place : NETFMT_NONE;
}

static bool is_carried_round(const cycle *tail, uint32_t *places) {
    for (uint32_t member = 1; member < tail->count; member++) places[member] = NETFMT_NONE;
    for (uint32_t member = 0; member < tail->count; member++) {
        const netfmt_relation relation = member_at(tail, member);
        for (const netfmt_rule *rule = relation.rules; rule < relation.rules + relation.rule_count; rule++) {
            const netfmt_element *call = call_in(tail, rule);
            if (!call) continue;
            const uint32_t place = handed_on_at(rule, width_of(tail, member), call, rule->head[places[member]]);
            uint32_t *next = &places[member_called(tail, call)];
            if (place == NETFMT_NONE || (*next != NETFMT_NONE && *next != place)) return false;
            *next = place;
        }
    }
    return true;
}

static uint64_t state_places(const cycle *tail, uint32_t member) {
    uint64_t places = netfmt_first_places(width_of(tail, member));
    for (uint32_t i = 0; i < tail->carried_count; i++) places &= ~(UINT64_C(1) << tail->carried[i][member]);
    return places;
}

// A Closure takes only steps that end in known values, with no test left waiting for the call's.
static bool steps_are_known(const cycle *tail, uint32_t member) {
    const netfmt_relation relation = member_at(tail, member);
    bool are_known = true;
    for (const netfmt_rule *rule = relation.rules; are_known && rule < relation.rules + relation.rule_count; rule++) {
        const netfmt_element *call = call_in(tail, rule);
        if (!call) continue;
        bool *given = netfmt_given_points(tail->datalog, tail->members[member], rule);
        for (uint32_t place = 0; place < width_of(tail, member); place++) given[rule->head[place]] = true;
        for (uint32_t place = 0; place < call->inputs + call->outputs; place++) are_known &= given[call->points[place]];
        free(given);
    }
    return are_known;
}

typedef struct {
    netfmt_rule rule;
    NETFMT_VECTOR(netfmt_element) elements;
    netfmt_numbers head;
} builder;

static void add_element(const cycle *tail, builder *build, netfmt_element element) {
    element.points = netfmt_arena_duplicate(&tail->grammar->arena, element.points, element.inputs + element.outputs,
                                            sizeof *element.points);
    element.position = build->rule.position;
    NETFMT_PUSH(build->elements, element);
}

static uint32_t add_number(const cycle *tail, builder *build, uint32_t number) {
    const uint32_t point = build->rule.point_count++;
    add_element(
        tail, build,
        (netfmt_element){.kind = NETFMT_LITERAL, .literal = 2 * (int64_t)number, .outputs = 1, .points = &point});
    return point;
}

// Of a member's call with these points.
static void add_state(const cycle *tail, builder *build, uint32_t member, const uint32_t *points, netfmt_numbers *out) {
    const size_t end = out->count + tail->state_width;
    if (tail->count > 1) NETFMT_PUSH(*out, add_number(tail, build, member));
    for (uint32_t place = 0; place < width_of(tail, member); place++)
        if (netfmt_has_place(state_places(tail, member), place)) NETFMT_PUSH(*out, points[place]);
    while (out->count < end) NETFMT_PUSH(*out, add_number(tail, build, 0));
}

static void add_carried(const cycle *tail, uint32_t member, const uint32_t *points, netfmt_numbers *out) {
    for (uint32_t i = 0; i < tail->carried_count; i++) NETFMT_PUSH(*out, points[tail->carried[i][member]]);
}

static netfmt_rule finish_rule(const cycle *tail, builder *build) {
    netfmt_arena *arena = &tail->grammar->arena;
    build->rule.head = netfmt_arena_duplicate(arena, build->head.items, build->head.count, sizeof(uint32_t));
    build->rule.elements =
        netfmt_arena_duplicate(arena, build->elements.items, build->elements.count, sizeof(netfmt_element));
    build->rule.element_count = (uint32_t)build->elements.count;
    free(build->head.items);
    free(build->elements.items);
    return build->rule;
}

// A step gives the state of its call, and an exit the points that were handed on. Only the points in use get numbers.
static netfmt_rule rule_on_states(const cycle *tail, uint32_t member, const netfmt_rule *rule) {
    const netfmt_element *call = call_in(tail, rule);
    builder build = {.rule = {.position = rule->position}};
    uint32_t *numbers = netfmt_allocate(rule->point_count, sizeof *numbers), points[MOST_POINTS] = {0};
    for (uint32_t i = 0; call && i < tail->carried_count; i++)
        numbers[rule->head[tail->carried[i][member]]] = NETFMT_NONE;
    for (uint32_t point = 0; point < rule->point_count; point++)
        if (!numbers[point]) numbers[point] = build.rule.point_count++;
    for (uint32_t place = 0; place < width_of(tail, member); place++) points[place] = numbers[rule->head[place]];
    add_state(tail, &build, member, points, &build.head);
    if (!call) add_carried(tail, member, points, &build.head);
    for (const netfmt_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        const uint32_t count = element->inputs + element->outputs;
        uint32_t *own = netfmt_arena_allocate(&tail->grammar->arena, count, sizeof *own);
        for (uint32_t i = 0; i < count; i++) own[i] = numbers[element->points[i]];
        netfmt_element copy = *element;
        copy.points = own;
        if (element == call)
            add_state(tail, &build, member_called(tail, call), own, &build.head);
        else
            NETFMT_PUSH(build.elements, copy);
    }
    free(numbers);
    return finish_rule(tail, &build);
}

static uint32_t add_relation(const cycle *tail, netfmt_relation relation) {
    relation.name = member_at(tail, 0).name;
    relation.position = member_at(tail, 0).position;
    relation.parent = relation.parent_rule = NETFMT_NONE;
    NETFMT_PUSH(tail->grammar->relations, relation);
    return (uint32_t)tail->grammar->relations.count - 1;
}

static uint32_t add_rules_on_states(const cycle *tail, bool are_steps) {
    NETFMT_VECTOR(netfmt_rule) rules = {0};
    for (uint32_t member = 0; member < tail->count; member++) {
        const netfmt_relation relation = member_at(tail, member);
        for (const netfmt_rule *rule = relation.rules; rule < relation.rules + relation.rule_count; rule++)
            if ((call_in(tail, rule) != NULL) == are_steps) NETFMT_PUSH(rules, rule_on_states(tail, member, rule));
    }
    const netfmt_rule *kept = netfmt_arena_duplicate(&tail->grammar->arena, rules.items, rules.count, sizeof *kept);
    free(rules.items);
    return add_relation(tail, (netfmt_relation){.kind = NETFMT_RULES,
                                                .inputs = tail->state_width,
                                                .outputs = are_steps ? tail->state_width : tail->carried_count,
                                                .rule_count = (uint32_t)rules.count,
                                                .rules = kept});
}

// The exits from the call's own state; or, unless `closure` is NETFMT_NONE, from those that it reaches.
static netfmt_rule entry_rule(const cycle *tail, uint32_t closure, uint32_t exits) {
    const uint32_t width = tail->state_width;
    builder build = {.rule = {.position = member_at(tail, 0).position}};
    netfmt_numbers points = {0};
    uint32_t head[MOST_POINTS] = {0};
    for (uint32_t place = 0; place < width_of(tail, 0); place++)
        NETFMT_PUSH(build.head, head[place] = build.rule.point_count++);
    add_state(tail, &build, 0, head, &points);
    for (uint32_t i = 0; closure != NETFMT_NONE && i < width; i++) NETFMT_PUSH(points, build.rule.point_count++);
    if (closure != NETFMT_NONE)
        add_element(tail, &build, (netfmt_element){NETFMT_CALL, closure, 0, width, width, points.items, {0}, false});
    const size_t last_state = points.count - width;
    add_carried(tail, 0, head, &points);
    add_element(
        tail, &build,
        (netfmt_element){NETFMT_CALL, exits, 0, width, tail->carried_count, points.items + last_state, {0}, false});
    free(points.items);
    return finish_rule(tail, &build);
}

uint32_t netfmt_add_tail_closure(netfmt_grammar *grammar, const netfmt_datalog *datalog, uint32_t entry,
                                 uint64_t *state) {
    cycle tail = {.grammar = grammar, .datalog = datalog, .count = 1, .members = {entry}};
    if (!list_members(&tail)) return NETFMT_NONE;
    for (uint32_t place = 0; place < width_of(&tail, 0); place++) {
        tail.carried[tail.carried_count][0] = place;
        tail.carried_count += is_carried_round(&tail, tail.carried[tail.carried_count]);
    }
    *state = state_places(&tail, 0);
    if (tail.carried_count == 0 || *state == 0) return NETFMT_NONE;
    for (uint32_t member = 0; member < tail.count; member++) {
        const uint32_t width = (uint32_t)__builtin_popcountll(state_places(&tail, member)) + (tail.count > 1);
        if (width > tail.state_width) tail.state_width = width;
        if (!steps_are_known(&tail, member)) return NETFMT_NONE;
    }
    const uint32_t steps = add_rules_on_states(&tail, true), exits = add_rules_on_states(&tail, false);
    const uint32_t closure = add_relation(
        &tail, (netfmt_relation){
                   .kind = NETFMT_CLOSURE, .inputs = tail.state_width, .outputs = tail.state_width, .searched = steps});
    const netfmt_rule rules[] = {entry_rule(&tail, NETFMT_NONE, exits), entry_rule(&tail, closure, exits)};
    netfmt_relation relation = member_at(&tail, 0);
    relation.rules = netfmt_arena_duplicate(&grammar->arena, rules, 2, sizeof *rules);
    relation.rule_count = 2;
    return add_relation(&tail, relation);
}
