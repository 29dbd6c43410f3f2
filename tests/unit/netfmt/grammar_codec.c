// A grammar comes back from its bytes unchanged, and bytes that break a promise of grammar.h are refused.
#include "tests/support/flogol_loading.h"

static const char PROGRAM[] = "(1:1) S; T = (| I=1..9) {\"a\" : -99999999999999999999};"
                              "QUERY = {x : IF x<1 THEN S(x) ELSE Set[T](\"b\") END ? x<>2};";

static netfmt_buffer encoded(const netfmt_grammar *grammar) {
    netfmt_buffer bytes = {0};
    netfmt_grammar_encode(grammar, &bytes);
    return bytes;
}

static netfmt_grammar *decoded(const uint8_t *data, size_t length) {
    netfmt_reader reader = netfmt_reader_of((netfmt_bytes){data, length});
    return netfmt_grammar_decode(&reader);
}

static void a_grammar_survives_its_bytes(void **state) {
    (void)state;
    const loaded program = load(PROGRAM);
    netfmt_buffer bytes = encoded(program.grammar);
    netfmt_grammar *copy = decoded(bytes.items, bytes.count);
    assert_non_null(copy);
    netfmt_buffer again = encoded(copy), message = {0};
    assert_int_equal(again.count, bytes.count);
    assert_memory_equal(again.items, bytes.items, bytes.count);
    free(bytes.items);
    free(again.items);

    netfmt_put_diagnostic(&message, copy, copy->relations.items[copy->query].position, "note", "here");
    expect_mention(as_string(&message), PATH ":1:55: note: here\n(1:1) S;");
    free(message.items);
    char *text = text_of(copy);
    expect_text(program, text);
    free(text);
    netfmt_grammar_free(copy);
}

// Whatever is accepted must be safe to walk, which writing it as text does.
static void damaged_bytes_are_refused_or_sound(void **state) {
    (void)state;
    const loaded program = load(PROGRAM);
    netfmt_buffer bytes = encoded(program.grammar);
    for (size_t at = 0; at < bytes.count; at++) {
        assert_null(decoded(bytes.items, at));
        for (int bit = 0; bit < 8; bit++) {
            bytes.items[at] ^= (uint8_t)(1 << bit);
            netfmt_grammar *grammar = decoded(bytes.items, bytes.count);
            if (grammar) free(text_of(grammar));
            netfmt_grammar_free(grammar);
            bytes.items[at] ^= (uint8_t)(1 << bit);
        }
    }
    free(bytes.items);
    unload(program);
}

static netfmt_relation *relation_named(netfmt_grammar *grammar, const char *name) {
    netfmt_relation *relation = grammar->relations.items;
    while (strcmp(relation->name, name) != 0) relation++;
    return relation;
}

static void make_sole_element(netfmt_grammar *grammar, netfmt_element element) {
    static const uint32_t head[] = {0, 0};
    static netfmt_rule rule;
    static netfmt_element only;
    netfmt_relation *query = &grammar->relations.items[grammar->query];
    only = element;
    rule = (netfmt_rule){.point_count = 1, .element_count = 1, .head = head, .elements = &only};
    query->rules = &rule;
}

// Past the last fault it makes a harmless change, and gives false.
static bool spoil(netfmt_grammar *grammar, int fault) {
    static const uint32_t points[] = {0, 0, 0, 1};
    static const uint8_t small[] = {0, 0, 0, 0, 0, 0, 0, 0x10};
    const netfmt_element elements[] = {
        {.kind = NETFMT_LITERAL, .literal = 2 * NETFMT_SMALL_MAX + 2, .outputs = 1, .points = points},
        {.kind = NETFMT_LITERAL, .literal = 99, .outputs = 1, .points = points},
        {.kind = NETFMT_LITERAL, .literal = -1, .outputs = 1, .points = points},
        {.kind = NETFMT_LITERAL, .outputs = 1, .points = points + 3},
        {.kind = NETFMT_LITERAL, .outputs = 1, .points = points, .position.source = 1},
        {.kind = NETFMT_CONSTRUCTOR, .id = NETFMT_LCONS, .inputs = 1, .outputs = 1, .points = points},
        {.kind = NETFMT_SYSTEM, .id = NETFMT_SYSTEM_COUNT, .points = points},
        {.kind = NETFMT_SYSTEM, .id = NETFMT_ADD, .inputs = 2, .points = points},
        {.kind = NETFMT_CALL, .id = grammar->query, .inputs = 2, .outputs = 1, .points = points},
        {.kind = NETFMT_DIFFERENCE, .inputs = 3, .points = points},
    };
    switch (fault) {
    case 0: grammar->query = 99; return true;
    case 1: grammar->constructors.items[NETFMT_NIL].name = "None"; return true;
    case 2: grammar->constants.items[1] = grammar->constants.items[0]; return true;
    case 3: grammar->constants.items[0] = (netfmt_constant){NETFMT_NEGATIVE, {small, sizeof small}}; return true;
    case 4: grammar->constants.items[0] = (netfmt_constant){NETFMT_STRING, {(const uint8_t *)"\xFF", 1}}; return true;
    case 5: relation_named(grammar, "IF")->parent_rule = 1; return true;
    case 6: relation_named(grammar, "IF")->parent = 1; return true;
    case 7: relation_named(grammar, "Set[T]")->searched = 1; return true;
    case 8: relation_named(grammar, "Set[T]")->kind = NETFMT_DISTANCE; return true;
    default:
        if ((size_t)fault - 9 >= COUNT(elements)) {
            make_sole_element(grammar, (netfmt_element){.kind = NETFMT_LITERAL, .outputs = 1, .points = points});
            return false;
        }
        make_sole_element(grammar, elements[fault - 9]);
        return true;
    }
}

static void each_broken_promise_is_refused(void **state) {
    (void)state;
    bool is_spoilt = true;
    for (int fault = 0; is_spoilt; fault++) {
        const loaded program = load(PROGRAM);
        is_spoilt = spoil(program.grammar, fault);
        netfmt_buffer bytes = encoded(program.grammar);
        netfmt_grammar *grammar = decoded(bytes.items, bytes.count);
        if (is_spoilt == (grammar != NULL)) fail_msg("fault %d is judged wrongly", fault);
        netfmt_grammar_free(grammar);
        free(bytes.items);
        unload(program);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grammar_survives_its_bytes),
        cmocka_unit_test(damaged_bytes_are_refused_or_sound),
        cmocka_unit_test(each_broken_promise_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
