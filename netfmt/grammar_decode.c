// Reads what grammar_encode.c wrote. A machine trusts its grammar, so every promise of grammar.h is checked here.
#include "netfmt/fraction.h"
#include "netfmt/literals.h"
#include "netfmt/text.h"

typedef struct {
    netfmt_reader *reader;
    netfmt_grammar *grammar;
    uint32_t relation_count;
    bool has_data;
} decoder;

static void require(decoder *from, bool condition) {
    if (!condition) netfmt_reader_fail(from->reader);
}

static uint32_t get_below(decoder *from, uint64_t bound) {
    return (uint32_t)netfmt_get_below(from->reader, bound);
}

// Of items that take at least `item_bytes` each, so that a false count cannot ask for more memory than its bytes need.
static uint32_t get_count(decoder *from, size_t item_bytes) {
    const uint32_t count = get_below(from, NETFMT_NONE);
    require(from, count * item_bytes <= netfmt_remaining(from->reader));
    return from->reader->failed ? 0 : count;
}

static void *allocate(decoder *from, size_t count, size_t size) {
    return netfmt_arena_allocate(&from->grammar->arena, count, size);
}

// A zero byte follows the copy.
static netfmt_bytes get_copy(decoder *from) {
    const netfmt_bytes bytes = netfmt_get_bytes(from->reader);
    uint8_t *copy = allocate(from, bytes.length + 1, 1);
    if (bytes.length) memcpy(copy, bytes.data, bytes.length);
    return (netfmt_bytes){copy, bytes.length};
}

static const char *get_name(decoder *from) {
    const netfmt_bytes name = get_copy(from);
    require(from, strlen((const char *)name.data) == name.length);
    return (const char *)name.data;
}

static netfmt_position get_position(decoder *from) {
    netfmt_position position = {.source = get_below(from, from->grammar->sources.count)};
    position.line = get_below(from, NETFMT_NONE);
    position.column = get_below(from, NETFMT_NONE);
    return position;
}

static netfmt_literal get_literal(decoder *from) {
    const netfmt_literal literal = netfmt_unzigzag(netfmt_get_unsigned(from->reader));
    if (netfmt_literal_is_small(literal))
        require(from, literal / 2 >= NETFMT_SMALL_MIN && literal / 2 <= NETFMT_SMALL_MAX);
    else if (netfmt_literal_is_decimal(literal))
        require(from, netfmt_is_decimal_code(netfmt_code_in(literal)));
    else
        require(from, (size_t)(literal / 2) < from->grammar->constants.count);
    return literal;
}

static void get_sources(decoder *from) {
    for (uint32_t left = get_count(from, 2); left && !from->reader->failed; left--) {
        netfmt_source source = {.name = get_name(from)};
        source.text = get_copy(from);
        NETFMT_PUSH(from->grammar->sources, source);
    }
}

static bool is_constructor(const netfmt_grammar *grammar, uint32_t id, const char *name, uint32_t inputs) {
    return id < grammar->constructors.count && grammar->constructors.items[id].inputs == inputs &&
           strcmp(grammar->constructors.items[id].name, name) == 0;
}

static void get_constructors(decoder *from) {
    netfmt_interner names = {0}, seen = {0};
    for (uint32_t left = get_count(from, 2); left && !from->reader->failed; left--) {
        netfmt_constructor constructor = {.name = get_name(from)};
        constructor.inputs = get_below(from, NETFMT_ARITY_LIMIT + 1);
        const netfmt_bytes name = {(const uint8_t *)constructor.name, strlen(constructor.name)};
        const uint32_t key[] = {netfmt_intern(&names, name.data, name.length), constructor.inputs};
        require(from, name.length && netfmt_utf8_prefix(name) == name.length);
        require(from, netfmt_intern_is_new(&seen, key, sizeof key));
        NETFMT_PUSH(from->grammar->constructors, constructor);
    }
    netfmt_interner_free(&names);
    netfmt_interner_free(&seen);
    require(from, is_constructor(from->grammar, NETFMT_NIL, "Nil", 0) &&
                      is_constructor(from->grammar, NETFMT_LCONS, "LCons", 2));
}

static void get_constants(decoder *from) {
    if (!from->has_data) {
        from->grammar->constants.count = get_below(from, NETFMT_NONE);
        return;
    }
    netfmt_pool seen = {0};
    const uint32_t count = get_count(from, 2);
    for (uint32_t i = 0; i < count && !from->reader->failed; i++) {
        netfmt_constant constant = {.kind = get_below(from, NETFMT_CONSTANT_KIND_COUNT)};
        constant.bytes = get_copy(from);
        require(from, netfmt_is_canonical(constant) && netfmt_pool_add(&seen, constant) / 2 == i);
        NETFMT_PUSH(from->grammar->constants, constant);
    }
    netfmt_pool_free(&seen);
}

static const uint32_t *get_points(decoder *from, uint32_t count, uint32_t point_count) {
    require(from, count <= netfmt_remaining(from->reader));
    if (from->reader->failed) return NULL;
    uint32_t *points = allocate(from, count, sizeof *points);
    for (uint32_t i = 0; i < count; i++) points[i] = get_below(from, point_count);
    return points;
}

static netfmt_element get_element(decoder *from, uint32_t point_count) {
    netfmt_element element = {.kind = get_below(from, NETFMT_DIFFERENCE + 1)};
    if (element.kind == NETFMT_LITERAL)
        element.literal = get_literal(from);
    else
        element.id = get_below(from, NETFMT_NONE);
    element.inputs = get_below(from, 2 * NETFMT_ARITY_LIMIT + 1);
    element.outputs = get_below(from, NETFMT_ARITY_LIMIT + 1);
    element.points = get_points(from, element.inputs + element.outputs, point_count);
    element.position = get_position(from);
    return element;
}

static netfmt_rule get_rule(decoder *from, uint32_t width) {
    enum { SHORTEST_ELEMENT = 7 };
    netfmt_rule rule = {.position = get_position(from)};
    rule.point_count = get_count(from, 1);
    rule.element_count = get_count(from, SHORTEST_ELEMENT);
    rule.head = get_points(from, width, rule.point_count);
    netfmt_element *elements = allocate(from, rule.element_count, sizeof *elements);
    size_t uses = width;
    for (uint32_t i = 0; i < rule.element_count && !from->reader->failed; i++) {
        elements[i] = get_element(from, rule.point_count);
        uses += elements[i].inputs + elements[i].outputs;
    }
    rule.elements = elements;
    require(from, rule.point_count <= uses);
    if (get_below(from, 2)) {
        const char **names = allocate(from, rule.point_count, sizeof *names);
        for (uint32_t i = 0; i < rule.point_count; i++) {
            const char *name = get_name(from);
            names[i] = *name ? name : NULL;
        }
        rule.point_names = names;
    }
    return rule;
}

static void get_body(decoder *from, netfmt_relation *relation) {
    enum { SHORTEST_RULE = 6 };
    const uint32_t width = relation->inputs + relation->outputs;
    if (relation->kind == NETFMT_RULES) {
        relation->rule_count = get_count(from, SHORTEST_RULE);
        netfmt_rule *rules = allocate(from, relation->rule_count, sizeof *rules);
        for (uint32_t i = 0; i < relation->rule_count && !from->reader->failed; i++) rules[i] = get_rule(from, width);
        relation->rules = rules;
    } else if (relation->kind == NETFMT_TABLE && !from->has_data) {
        relation->rule_count = get_below(from, NETFMT_NONE);
    } else if (relation->kind == NETFMT_TABLE) {
        require(from, width > 0);
        relation->rule_count = get_count(from, width);
        const size_t count = (size_t)relation->rule_count * width;
        netfmt_literal *cells = allocate(from, count, sizeof *cells);
        for (size_t i = 0; i < count; i++) cells[i] = get_literal(from);
        relation->cells = cells;
    } else {
        relation->searched = get_below(from, from->relation_count);
    }
    if (relation->kind != NETFMT_WHEN_KNOWN) return;
    // Both come before it, so choosing between them ends.
    require(from, relation->searched < from->grammar->relations.count);
    relation->otherwise = get_below(from, from->grammar->relations.count);
    relation->known_places = netfmt_get_unsigned(from->reader);
}

static const netfmt_table_origin *get_origin(decoder *from, uint32_t width) {
    netfmt_table_origin *origin = allocate(from, 1, sizeof *origin);
    origin->file = get_name(from);
    require(from, width <= netfmt_remaining(from->reader));
    if (from->reader->failed) return NULL;
    netfmt_column_origin *columns = allocate(from, width, sizeof *columns);
    for (uint32_t i = 0; i < width; i++) {
        columns[i].label = get_name(from);
        columns[i].kind = get_below(from, NETFMT_COLUMN_KIND_COUNT);
    }
    origin->run_count = get_count(from, 2);
    netfmt_line_run *runs = allocate(from, origin->run_count, sizeof *runs);
    for (uint32_t i = 0; i < origin->run_count; i++) {
        runs[i].row = get_below(from, NETFMT_NONE);
        runs[i].line = get_below(from, NETFMT_NONE);
    }
    origin->columns = columns;
    origin->runs = runs;
    return origin;
}

static void get_captures(decoder *from, netfmt_relation *relation) {
    relation->captured = get_below(from, relation->inputs + 1);
    require(from, relation->captured > 0);
    const char **names = allocate(from, relation->captured, sizeof *names);
    for (uint32_t i = 0; i < relation->captured; i++) names[i] = get_name(from);
    relation->captured_names = names;
}

static void get_relations(decoder *from) {
    from->relation_count = get_count(from, 1);
    for (uint32_t id = 0; id < from->relation_count && !from->reader->failed; id++) {
        netfmt_relation relation = {
            .name = get_name(from), .searched = NETFMT_NONE, .parent = NETFMT_NONE, .parent_rule = NETFMT_NONE};
        const uint32_t flagged = get_below(from, NETFMT_NONE),
                       kind = flagged & ~(uint32_t)(NETFMT_HAS_CAPTURES | NETFMT_IS_GROUPED);
        const bool has_origin = kind == (NETFMT_TABLE | NETFMT_HAS_ORIGIN);
        require(from, has_origin || kind < NETFMT_RELATION_KIND_COUNT);
        relation.kind = has_origin ? NETFMT_TABLE : kind;
        relation.inputs = get_below(from, NETFMT_ARITY_LIMIT + 1);
        relation.outputs = get_below(from, NETFMT_ARITY_LIMIT + 1);
        if (flagged & NETFMT_HAS_CAPTURES) get_captures(from, &relation);
        if (flagged & NETFMT_IS_GROUPED) relation.grouped = get_below(from, relation.inputs + relation.outputs + 1);
        relation.position = get_position(from);
        // A parent comes before its auxiliary relations, so a walk up to the source ends.
        const uint32_t parent = get_below(from, id + 1);
        if (parent) {
            const netfmt_relation *owner = &from->grammar->relations.items[parent - 1];
            relation.parent = parent - 1;
            relation.parent_rule = get_below(from, owner->kind == NETFMT_RULES ? owner->rule_count : 0);
        }
        get_body(from, &relation);
        if (has_origin) relation.origin = get_origin(from, relation.inputs + relation.outputs);
        NETFMT_PUSH(from->grammar->relations, relation);
    }
}

static bool element_fits(const netfmt_grammar *grammar, const netfmt_element *element) {
    const uint32_t id = element->id, inputs = element->inputs, outputs = element->outputs;
    switch (element->kind) {
    case NETFMT_CONSTRUCTOR:
        return id < grammar->constructors.count && inputs == grammar->constructors.items[id].inputs && outputs == 1;
    case NETFMT_LITERAL: return inputs == 0 && outputs == 1;
    case NETFMT_SYSTEM:
        return id < NETFMT_SYSTEM_COUNT && inputs == netfmt_system_relations[id].inputs &&
               outputs == netfmt_system_relations[id].outputs;
    case NETFMT_CALL:
        return id < grammar->relations.count && inputs == grammar->relations.items[id].inputs &&
               outputs == grammar->relations.items[id].outputs;
    case NETFMT_DIFFERENCE: return inputs > 0 && inputs % 2 == 0 && outputs == 0;
    }
    return false;
}

static bool relation_fits(const netfmt_grammar *grammar, const netfmt_relation *relation) {
    if (relation->kind == NETFMT_TABLE) return true;
    if (relation->kind == NETFMT_RULES) {
        for (uint32_t rule = 0; rule < relation->rule_count; rule++)
            for (uint32_t i = 0; i < relation->rules[rule].element_count; i++)
                if (!element_fits(grammar, &relation->rules[rule].elements[i])) return false;
        return true;
    }
    const netfmt_relation *searched = &grammar->relations.items[relation->searched];
    if (relation->inputs != searched->inputs) return false;
    const bool is_step = searched->outputs == relation->inputs - relation->captured;
    switch (relation->kind) {
    case NETFMT_NOT: return relation->outputs == 0;
    case NETFMT_CLOSURE: return is_step && relation->outputs == searched->outputs;
    case NETFMT_DISTANCE: return is_step && relation->outputs == searched->outputs + 1;
    case NETFMT_ANY:
    case NETFMT_MEMO: return relation->outputs == searched->outputs;
    case NETFMT_LEAST:
    case NETFMT_GREATEST: return relation->outputs == searched->outputs && relation->outputs > 0;
    case NETFMT_WHEN_KNOWN: {
        const netfmt_relation *otherwise = &grammar->relations.items[relation->otherwise];
        return relation->outputs == searched->outputs && relation->inputs == otherwise->inputs &&
               relation->outputs == otherwise->outputs && !netfmt_awaits_inputs(searched) &&
               !netfmt_awaits_inputs(otherwise);
    }
    case NETFMT_COUNT: return relation->outputs == 1;
    default: return searched->outputs == 1 && relation->outputs == 1;
    }
}

static netfmt_grammar *decode(netfmt_reader *reader, bool has_data) {
    netfmt_grammar *grammar = netfmt_allocate(1, sizeof *grammar);
    decoder from = {.reader = reader, .grammar = grammar, .has_data = has_data};
    get_sources(&from);
    get_constructors(&from);
    get_constants(&from);
    get_relations(&from);
    grammar->query = get_below(&from, grammar->relations.count);
    for (size_t id = 0; id < grammar->relations.count && !reader->failed; id++)
        require(&from, relation_fits(grammar, &grammar->relations.items[id]));
    if (!reader->failed) return grammar;
    netfmt_grammar_free(grammar);
    return NULL;
}

netfmt_grammar *netfmt_grammar_decode(netfmt_reader *reader) {
    return decode(reader, true);
}

netfmt_grammar *netfmt_grammar_decode_rules(netfmt_reader *reader) {
    return decode(reader, false);
}
