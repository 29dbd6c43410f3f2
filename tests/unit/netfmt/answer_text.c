#include "tests/unit/netfmt/answer_words.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// NULL for `expected` means that the answer is refused.
static void expect_line(netfmt_signature signature, netfmt_answer_format format, netfmt_bytes answer,
                        const char *expected) {
    netfmt_printer *printer = netfmt_printer_new(signature, format);
    netfmt_buffer out = {0};
    netfmt_buffer wanted = {0};
    netfmt_put_text(&out, "kept ");
    const bool printed = netfmt_put_answer(printer, answer, &out);
    netfmt_put_format(&wanted, "kept %s%s%c", expected ? expected : "", expected ? "\n" : "", 0);
    NETFMT_PUSH(out, 0);
    assert_string_equal(out.items, wanted.items);
    assert_int_equal(printed, expected != NULL);
    free(out.items);
    free(wanted.items);
    netfmt_printer_free(printer);
}

static void expect_lines(uint32_t inputs, uint32_t outputs, const char *words, const char *flg, const char *jsonl,
                         const char *csv) {
    netfmt_buffer answer = encode_words(words);
    expect_line(test_signature(inputs, outputs), NETFMT_FORMAT_FLG, netfmt_bytes_of(&answer), flg);
    expect_line(test_signature(inputs, outputs), NETFMT_FORMAT_JSONL, netfmt_bytes_of(&answer), jsonl);
    expect_line(test_signature(inputs, outputs), NETFMT_FORMAT_CSV, netfmt_bytes_of(&answer), csv);
    free(answer.items);
}

static void prints_every_kind_of_value(void **state) {
    (void)state;
    expect_lines(0, 0, "", "{:}", "{\"in\":[],\"out\":[]}", "");
    expect_lines(1, 2, "0 $a -30", "{0:\"a\",-30}", "{\"in\":[0],\"out\":[\"a\",-30]}", "0,\"a\",-30");
    expect_lines(2, 0, "Nil LCons LCons 1 Nil LCons 2 Nil", "{[],[[1],2]:}", "{\"in\":[[],[[1],2]],\"out\":[]}",
                 "[],\"[[1],2]\"");
    expect_lines(0, 1, "Node Null Узел $q", "{:Node(Null,Узел(\"q\"))}",
                 "{\"in\":[],\"out\":[{\"name\":\"Node\",\"args\":[{\"name\":\"Null\",\"args\":[]},"
                 "{\"name\":\"Узел\",\"args\":[\"q\"]}]}]}",
                 "\"Node(Null,Узел(\"\"q\"\"))\"");
    expect_lines(0, 1, "LCons LCons 1 Nil LCons LCons 2 3 x1", "{:[[1],[2|3]|x1]}",
                 "{\"in\":[],\"out\":[{\"items\":[[1],{\"items\":[2],\"tail\":3}],\"tail\":{\"var\":\"x1\"}}]}",
                 "\"[[1],[2|3]|x1]\"");
}

static void prints_integers_on_each_side_of_the_small_range(void **state) {
    (void)state;
    const char *const numbers[] = {"9",
                                   "10",
                                   "1152921504606846975",
                                   "1152921504606846976",
                                   "-1152921504606846976",
                                   "-1152921504606846977",
                                   "99999999999999999999999999999999999999"};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        netfmt_buffer answer = encode_words(numbers[i]);
        expect_line(test_signature(0, 1), NETFMT_FORMAT_CSV, netfmt_bytes_of(&answer), numbers[i]);
        free(answer.items);
    }
}

static void sorts_edges_by_their_text(void **state) {
    (void)state;
    expect_lines(0, 2, "x1 x2  #1 #0 x2  #1 #0 9  #1 #0 10  #2 #0 1 #1 2", "{:x1,x2?x1,x2<>1,2&x1<>10&x1<>9&x1<>x2}",
                 "{\"in\":[],\"out\":[{\"var\":\"x1\"},{\"var\":\"x2\"}],\"differ\":["
                 "{\"left\":[{\"var\":\"x1\"},{\"var\":\"x2\"}],\"right\":[1,2]},"
                 "{\"left\":[{\"var\":\"x1\"}],\"right\":[10]},{\"left\":[{\"var\":\"x1\"}],\"right\":[9]},"
                 "{\"left\":[{\"var\":\"x1\"}],\"right\":[{\"var\":\"x2\"}]}]}",
                 "x1,x2,\"x1,x2<>1,2&x1<>10&x1<>9&x1<>x2\"");
}

static void expect_printed(netfmt_answer_format format, const char *string, const char *expected) {
    netfmt_buffer answer = {0};
    put_string_value(&answer, (netfmt_bytes){(const uint8_t *)string, strlen(string)});
    expect_line(test_signature(0, 1), format, netfmt_bytes_of(&answer), expected);
    free(answer.items);
}

static void escapes_what_would_not_read_back(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"", "{:\"\"}"},
        {"\"\\\n\r\t", "{:\"\\\"\\\\\\n\\r\\t\"}"},
        {"\033ж\177\302\205\u2028\u2029", "{:\"\\u{1B}ж\\u{7F}\\u{85}\\u{2028}\\u{2029}\"}"},
        {"q\u0301 \u00E9\U0001F600\uD55C", "{:\"q\u0301 \u00E9\U0001F600\uD55C\"}"},
        {"\n\u0303\u0301ж\u0301", "{:\"\\n\\u{303}\\u{301}ж\u0301\"}"},
        {"жe\u0301", "{:\"\\u{436}e\\u{301}\"}"},
        {"q\u0301\u0323", "{:\"q\\u{301}\\u{323}\"}"},
        {"\u212B", "{:\"\\u{212B}\"}"},
        {"\u1112\u1161", "{:\"\\u{1112}\\u{1161}\"}"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_printed(NETFMT_FORMAT_FLG, cases[i][0], cases[i][1]);
    expect_printed(NETFMT_FORMAT_JSONL, "\"\033\n\u2028e\u0301",
                   "{\"in\":[],\"out\":[\"\\\"\\u001B\\n\\u2028e\u0301\"]}");
}

static void keeps_formulas_text(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"=1+1", "\"'=1+1\""}, {"+1", "\"'+1\""},   {"-x", "\"'-x\""},          {"@SUM(1)", "\"'@SUM(1)\""},
        {"\t=1", "\"'\t=1\""}, {" =1", "\"' =1\""}, {"'=1", "\"''=1\""},        {"\uFF1D1", "\"'\uFF1D1\""},
        {"'tis", "\"'tis\""},  {"a=1", "\"a=1\""},  {"a\"\nb", "\"a\"\"\nb\""}, {"", "\"\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_printed(NETFMT_FORMAT_CSV, cases[i][0], cases[i][1]);
}

static void refuses_malformed_answers(void **state) {
    (void)state;
    const char *const cases[] = {
        "",                   // no value
        "LCons 1",            // no end to the list
        "Node 1",             // an input is missing
        "#49",                // a constructor past the table
        "#4",                 // a shared value
        "x2",                 // a point out of turn
        "$\xFF",              // not UTF-8
        "$\xED\xA0\x80",      // a surrogate
        "#3 #5 #97",          // a string longer than the answer
        "#11 #1 #7",          // a small integer stored as a big one
        "#27 #1 #7",          // no such kind of constant
        "x1 #0",              // an edge with no sides
        "x1 #1 #1 5",         // an edge from a point that is not shown
        "x1 #1 #0 x2",        // or to one
        "x1 #2 #0 1 #0 2",    // a point bound twice
        "x1 #99999999999 #0", // more bindings than bytes
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) expect_lines(0, 1, cases[i], NULL, NULL, NULL);
}

static void prints_terms_a_million_deep(void **state) {
    (void)state;
    const size_t depth = 1000000;
    netfmt_buffer answer = {0};
    for (size_t i = 0; i < depth; i++) netfmt_put_token(&answer, NETFMT_TOKEN_CONSTRUCTOR, NETFMT_LCONS);
    for (size_t i = 0; i <= depth; i++) netfmt_put_token(&answer, NETFMT_TOKEN_SMALL, 0);
    const size_t lengths[] = {
        [NETFMT_FORMAT_FLG] = strlen("{:0}\n") + depth * strlen("[|0]"),
        [NETFMT_FORMAT_JSONL] = strlen("{\"in\":[],\"out\":[0]}\n") + depth * strlen("{\"items\":[],\"tail\":0}"),
        [NETFMT_FORMAT_CSV] = strlen("0\n") + depth * strlen("[|0]"),
    };
    for (netfmt_answer_format format = NETFMT_FORMAT_FLG; format <= NETFMT_FORMAT_CSV; format++) {
        netfmt_printer *printer = netfmt_printer_new(test_signature(0, 1), format);
        netfmt_buffer out = {0};
        assert_true(netfmt_put_answer(printer, netfmt_bytes_of(&answer), &out));
        assert_int_equal(out.count, lengths[format]);
        free(out.items);
        netfmt_printer_free(printer);
    }
    free(answer.items);
}

static void prints_values_one_at_a_time(void **state) {
    (void)state;
    netfmt_buffer values = encode_words("Succ x7 LCons x2 Nil Node 1");
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&values));
    netfmt_printer *printer = netfmt_printer_new(test_signature(0, 0), NETFMT_FORMAT_JSONL);
    netfmt_buffer out = {0};
    assert_true(netfmt_put_value(printer, &reader, &out));
    assert_true(netfmt_put_value(printer, &reader, &out));
    assert_false(netfmt_put_value(printer, &reader, &out));
    NETFMT_PUSH(out, 0);
    assert_string_equal(out.items, "Succ(x7)[x2]");
    free(out.items);
    free(values.items);
    netfmt_printer_free(printer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_every_kind_of_value),
        cmocka_unit_test(prints_integers_on_each_side_of_the_small_range),
        cmocka_unit_test(sorts_edges_by_their_text),
        cmocka_unit_test(escapes_what_would_not_read_back),
        cmocka_unit_test(keeps_formulas_text),
        cmocka_unit_test(refuses_malformed_answers),
        cmocka_unit_test(prints_terms_a_million_deep),
        cmocka_unit_test(prints_values_one_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
