// Each limit from both sides, and long programs that a recursion or a quadratic pass would not survive.
#include "tests/support/flogol_loading.h"

enum { LONG = 100000 };

// In `repeated`, `$` stands for the number of the repeat, from 0, and `^` for the next.
static void put_repeated(netfmt_buffer *text, const char *repeated, int count) {
    for (int i = 0; i < count; i++)
        for (const char *at = repeated; *at; at++) {
            if (*at == '$' || *at == '^')
                netfmt_put_format(text, "%d", i + (*at == '^'));
            else
                netfmt_put(text, at, 1);
        }
}

static loaded load_nested(const char *start, const char *opener, int count, const char *middle, const char *closer,
                          const char *end) {
    netfmt_buffer text = {0};
    netfmt_put_text(&text, start);
    put_repeated(&text, opener, count);
    netfmt_put_text(&text, middle);
    put_repeated(&text, closer, count);
    netfmt_put_text(&text, end);
    const loaded program = load(as_string(&text));
    free(text.items);
    return program;
}

static loaded load_repeated(const char *start, const char *repeated, int count, const char *end) {
    return load_nested(start, repeated, count, "", "", end);
}

static void expect_size(loaded program, size_t relations, uint32_t query_elements) {
    assert_string_equal(program.diagnostics, "");
    assert_int_equal(program.grammar->relations.count, relations);
    assert_int_equal(program.grammar->relations.items[program.grammar->query].rules[0].element_count, query_elements);
    unload(program);
}

static void long_chains_load(void **state) {
    (void)state;
    expect_size(load_repeated("QUERY = {: [", "$,", LONG, "0]};"), 1, 2 * LONG + 3);
    expect_size(load_repeated("QUERY = {x : ", "x+", LONG, "x};"), 1, LONG);
    expect_size(load_repeated("QUERY = {: x0 ? ", "x$=-x^ & ", LONG, "x100000=1};"), 1, LONG + 1);
    expect_size(load_repeated("QUERY = {: x0 ? ", "(x$=1 | x$=x^) & ", LONG, "x100000=1};"), LONG + 1, LONG + 1);
    expect_size(load_repeated("QUERY = ", "Abs -> ", LONG, "Abs;"), 1, LONG + 1);
    expect_size(load_repeated("QUERY = A0;", "A$ = A^;", LONG, "A100000 = Abs;"), LONG + 2, 1);
    expect_text(load_repeated("QUERY = A0;", "A$ = A^+1;", LONG, "A100000 = 0;"), "QUERY = {: _0 ? 100000=_0};\n");
    expect_text(load_nested("QUERY = ", "T[$]+", LONG, "0;", "T[$] = 2;", ""), "QUERY = {: _0 ? 200000=_0};\n");
}

static void nesting_is_limited(void **state) {
    (void)state;
    static const struct {
        const char *start, *opener, *middle, *closer, *end;
        int most;
    } forms[] = {
        {"QUERY = ", "(", "1", ")", ";", 1000},
        {"QUERY = ", "~", "Abs", "", ";", 1000},
        {"QUERY = ", "(| I=1..1) ", "I", "", ";", 1000},
        {"QUERY = ", "Not[", "Abs", "]", ";", 1000},
        {"QUERY = {: ", "[", "1", "]", "};", 999},
        {"QUERY = {x : ", "-", "x", "", "};", 999},
        {"QUERY = {x : ", "Abs(x+x*", "x", ")", "};", 999},
        {"QUERY = {x : ", "(x | x=x & ", "x", ")", "};", 999},
        {"QUERY = {x : ", "IF x=$ THEN x ELSE ", "x", " END", "};", 999},
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        const loaded program =
            load_nested(forms[i].start, forms[i].opener, forms[i].most, forms[i].middle, forms[i].closer, forms[i].end);
        assert_string_equal(program.diagnostics, "");
        unload(program);
        expect_refusal(load_nested(forms[i].start, forms[i].opener, forms[i].most + 1, forms[i].middle, forms[i].closer,
                                   forms[i].end),
                       "nested more than 1000 deep");
    }
}

static void arity_is_limited(void **state) {
    (void)state;
    expect_size(load("QUERY = (# I=1..10000) Abs;"), 1, 10000);
    expect_refusal(load("QUERY = (# I=1..10001) Abs;"), "more than 10000 inputs or outputs");
    expect_refusal(load_repeated("QUERY = {", "$,", 10000, "0 :};"), "more than 10000 inputs or outputs");
    expect_refusal(load("W[0] = 1; W[I] = W[I-1] # W[I-1]; QUERY = W[64];"), "more than 10000 inputs or outputs");
    expect_refusal(load("QUERY = Distance[(# I=1..10000) Abs];"), "more than 10000 inputs or outputs");
    expect_refusal(load("(10001:1) C; QUERY = C;"), "from 0 to 10000");
    expect_refusal(load_nested("QUERY = {[", "x$,", 10001, "0] : ? 0=1 | ", "x$=1 & ", "0=0};"), "shares more than");
}

static void parameters_and_instances_are_limited(void **state) {
    (void)state;
    expect_size(load_nested("F[", "P$,", 99, "P] = P; QUERY = F[", "1,", "1];"), 1, 1);
    expect_refusal(load_repeated("F[", "P$,", 100, "P] = P; QUERY = 1;"), "at most 100 parameters");
    expect_refusal(load_repeated("F[P] = P; QUERY = F[", "1,", 100, "1];"), "more than 100 parameters");
    expect_size(load("S[1] = Nil; S[I] = S[I-1]; QUERY = S[100000];"), LONG + 1, 1);
    expect_refusal(load("S[1] = Nil; S[I] = S[I-1]; QUERY = S[100001];"), "more than 100000 instances");
    expect_refusal(load("S[F] = S[F >> F]; QUERY = S[Abs];"), "more than 100000 instances");
}

static void folds_and_constants_are_limited(void **state) {
    (void)state;
    const loaded program = load("QUERY = (| I=1..1000000) I;");
    assert_int_equal(program.grammar->relations.items[0].rule_count, 1000000);
    unload(program);
    expect_refusal(load("QUERY = (| I=0..1000000) I;"), "more than 1000000 members");
    expect_refusal(load("QUERY = (| I=1..1000000) (| J=1..1000000) 1;"), "more than 10000000 terms");
    expect_refusal(load("W = (# I=1..9999) Abs; QUERY = (>> I=1..9999) W;"), "add up to more than 50000000");
    expect_text(load("S[0] = 2; S[I] = S[I-1]*S[I-1]; QUERY = (S[23]-1)*S[23]%3;"), "QUERY = {: _0 ? 0=_0};\n");
    expect_refusal(load("S[0] = 2; S[I] = S[I-1]*S[I-1]; QUERY = S[24];"), "more than 16777216 bits");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_chains_load),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(arity_is_limited),
        cmocka_unit_test(parameters_and_instances_are_limited),
        cmocka_unit_test(folds_and_constants_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
