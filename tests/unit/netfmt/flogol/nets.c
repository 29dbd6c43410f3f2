// The grammar that each construct compiles to.
#include "tests/support/flogol_loading.h"

static void elements_are_in_flow_order(void **state) {
    (void)state;
    expect_text(load("QUERY = {x : Abs(y) ? y=-x};"), "QUERY = {x : _1 ? -x=y & Abs(y)=_1};\n");
    // A consumer is put off; its producer is not pulled past what stands between them.
    expect_text(load("QUERY = {a,b : ? y<a & a<b & y=Abs(a)};"), "QUERY = {a,b : ? a<b & Abs(a)=y & y<a};\n");
    // A cycle keeps its place and its written order, and what it feeds comes after it.
    expect_text(load("QUERY = {a : ? x<a & y=Abs(x) & x=-y & a<=a};"),
                "QUERY = {a : ? Abs(x)=y & -y=x & x<a & a<=a};\n");
    expect_text(load("QUERY = {a : ? x<a & x=~Abs(a)};"), "QUERY = {a : ? Abs(x)=a & x<a};\n");
}

static void compositions_are_flattened(void **state) {
    (void)state;
    expect_text(load("QUERY = Abs # Abs ** Max >> {a,b,c : c,b,a};"),
                "QUERY = {_0,_1 : c,b,a ? Abs(_0)=a & Abs(_1)=b & Max(_0,_1)=c};\n");
    expect_text(load("QUERY = ~(Abs >> Chars);"), "QUERY = {_0 : _1 ? Chars(_2)=_0 & Abs(_1)=_2};\n");
    expect_text(load("QUERY = Abs -> Beats -> Chars & Abs;"),
                "QUERY = {_0 : _1 ? Abs(_0)=_2 & Beats(_0) & Chars(_0)=_1 & Abs(_0)=_1};\n");
    expect_text(load("QUERY = {x : -x} >> {x : -x};"), "QUERY = {x : _1 ? -x=_2 & -_2=_1};\n");
    expect_text(load("QUERY = (# I=1..2) (** J=I..2) (10*I+J);"), "QUERY = {: _0,_1,_2 ? 11=_0 & 12=_1 & 22=_2};\n");
}

static void choices_share_only_what_occurs_outside_them(void **state) {
    (void)state;
    expect_text(load("QUERY = {a : b ? (b=Abs(t) & t=a | b=-t & t<a)};"), "QUERY = {a : b ? Or_1(a)=b};\n"
                                                                          "Or_1 = {a : b ? Abs(a)=b};\n"
                                                                          "Or_1 = {a : b ? -t=b & t<a};\n");
    expect_text(load("QUERY = {: ? (x<x | x<=x) & (x=Nil | x=Nil)};"),
                "QUERY = {: ? Or_2=x & Or_1(x)};\n"
                "Or_1 = {x : ? x<x};\nOr_1 = {x : ? x<=x};\n"
                "Or_2 = {: x ? Nil=x};\nOr_2 = {: x ? Nil=x};\n");
}

static void an_if_is_two_rules_with_opposite_tests(void **state) {
    (void)state;
    expect_text(load("QUERY = {a,b : IF Abs(a)>b THEN a ELSE b END};"),
                "QUERY = {a,b : _2 ? Abs(a)=_3 & If_1(_3,b,a)=_2};\n"
                "If_1 = {_0,b,a : a ? b<_0};\n"
                "If_1 = {_0,b,a : b ? _0<=b};\n");
    expect_text(load("QUERY = {a,b,c,d : IF a,b<>c,d THEN a ELSE b END};"),
                "QUERY = {a,b,c,d : _4 ? If_1(a,b,c,d)=_4};\n"
                "If_1 = {a,b,c,d : a ? a,b<>c,d};\n"
                "If_1 = {a,b,a,b : b};\n");
}

static void constants_become_literals(void **state) {
    (void)state;
    expect_text(load("N = -7; F[0] = 1; F[I] = I*F[I-1]; QUERY = N/2 # N%2 # 7%-2 # F[25] # F[25]/F[24] # -F[3];"),
                "QUERY = {: _0,_1,_2,_3,_4,_5 ? -4=_0 & 1=_1 & -1=_2 & 15511210043330985984000000=_3 & 25=_4 & "
                "-6=_5};\n");
    expect_text(load("QUERY = IF 1<2 THEN 3 ELSE Unknown/0 END;"), "QUERY = {: _0 ? 3=_0};\n");
}

static void only_big_integers_and_strings_in_use_are_constants(void **state) {
    (void)state;
    const loaded program =
        load("Unused = \"no\"; QUERY = 1152921504606846975 # -1152921504606846976 # "
             "1152921504606846976 # 1152921504606846975+1 # -1152921504606846977 # 00000000000000000007;");
    assert_int_equal(program.grammar->constants.count, 2);
    assert_int_equal(program.grammar->relations.count, 1);
    unload(program);
}

static size_t relation_count(const char *text) {
    const loaded program = load(text);
    assert_string_equal(program.diagnostics, "");
    const size_t count = program.grammar->relations.count;
    unload(program);
    return count;
}

static void equal_arguments_make_one_instance(void **state) {
    (void)state;
    assert_int_equal(relation_count("N = 2; P[K] = {x : x+K}; QUERY = P[N] >> P[2] >> P[1+1];"), 2);
    assert_int_equal(relation_count("USE Lists; QUERY = Map[Sum] # Lists.Map[Lists.Sum];"),
                     relation_count("USE Lists; QUERY = Map[Sum];"));
    assert_int_equal(relation_count("P[F] = F; QUERY = P[{x : x}] >> P[{x : x}];"), 5);
    assert_int_equal(relation_count("P[F] = F; QUERY = (>> I=1..3) P[{x : x+I}];"), 7);
}

static void the_most_indices_win(void **state) {
    (void)state;
    expect_text(load("T[I,J] = 0; T[1,J] = 1; T[I,2] = 2; T[1,3] = 3; T[-1,J] = 4;"
                     "QUERY = T[0,0] # T[1,3] # T[1,2] # T[-1,Abs];"),
                "QUERY = {: _0,_1,_2,_3 ? 0=_0 & 3=_1 & T[1,2]=_2 & 4=_3};\n"
                "T[1,2] = {: _0 ? 1=_0};\nT[1,2] = {: _0 ? 2=_0};\n");
}

static void expect_query(const char *text, netfmt_relation_kind kind, uint32_t rule_count) {
    const loaded program = load(text);
    assert_string_equal(program.diagnostics, "");
    const netfmt_relation *query = &program.grammar->relations.items[program.grammar->query];
    assert_int_equal(query->kind, kind);
    assert_int_equal(query->rule_count, rule_count);
    unload(program);
}

static void many_facts_become_a_table(void **state) {
    (void)state;
    expect_query("QUERY = (| I=1..8) I;", NETFMT_RULES, 8);
    expect_query("QUERY = (| I=1..9) I;", NETFMT_TABLE, 9);
    expect_query("QUERY = {1:1}|{1:1}|{-2:\"a\"}; A = 1; QUERY = (| I=1..5) {3:4}; (1:1) QUERY = {5:6};", NETFMT_TABLE,
                 9);
    expect_query("QUERY = (| I=1..9) {:};", NETFMT_RULES, 9);
    expect_query("QUERY = Nil | (| I=1..64) I;", NETFMT_RULES, 65);
    expect_query("QUERY = Nil | (| I=1..65) I | Nil;", NETFMT_RULES, 3);
}

static void a_search_has_a_relation_to_search(void **state) {
    (void)state;
    expect_text(load("QUERY = Distance[Abs];"), "QUERY = {_0 : _1,_2 ? Distance[Abs](_0)=_1,_2};\n"
                                                "// (1:2) Distance[Abs] searches Abs\n"
                                                "Abs = {_0 : _1 ? Abs(_0)=_1};\n");
}

static void text_is_normalised(void **state) {
    (void)state;
    expect_text(load("\xEF\xBB\xBF"
                     "\xD0\x98\xCC\x86 = \"e\xCC\x81\\t\\u{41}\";\r\xC2\xA0QUERY = \xD0\x99 /* * / */;"),
                "QUERY = {: _0 ? \"\xC3\xA9\\tA\"=_0};\n");
    expect_text(load_request((netfmt_flogol_request){.text = "QUERY = \"\xE6\";", .encoding = "cp1251"}),
                "QUERY = {: _0 ? \"ж\"=_0};\n");
}

static void options_replace_definitions_and_the_query(void **state) {
    (void)state;
    const char *const defines[] = {"N=1", "N = M+1"};
    expect_text(load_request((netfmt_flogol_request){
                    .text = "PRIVATE M = 4; N = 7; N[I] = Unknown;", .query = "N # M", .defines = {defines, 2}}),
                "-q = {: _0,_1 ? 5=_0 & 4=_1};\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_are_in_flow_order),
        cmocka_unit_test(compositions_are_flattened),
        cmocka_unit_test(choices_share_only_what_occurs_outside_them),
        cmocka_unit_test(an_if_is_two_rules_with_opposite_tests),
        cmocka_unit_test(constants_become_literals),
        cmocka_unit_test(only_big_integers_and_strings_in_use_are_constants),
        cmocka_unit_test(equal_arguments_make_one_instance),
        cmocka_unit_test(the_most_indices_win),
        cmocka_unit_test(many_facts_become_a_table),
        cmocka_unit_test(a_search_has_a_relation_to_search),
        cmocka_unit_test(text_is_normalised),
        cmocka_unit_test(options_replace_definitions_and_the_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
