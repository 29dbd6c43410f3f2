// Each error and warning of the front end: where it points, what it says, and that it comes alone.
#include "tests/support/flogol_loading.h"

typedef struct {
    const char *text, *start, *advice;
} example;

static const example errors[] = {
    {"QUERY = {:1|2};", "1:12: error", "{: (1|2)}"},
    {"QUERY = {x : y=x};", "1:15: error", "after '?'"},
    {"QUERY = {1};", "1:11: error", "its colon"},
    {"QUERY = 1\nB = 2;", "1:10: error", "expected ';'"},
    {"QUERY = {:1,\r\n2\r;", "3:1: error", "1:9: note"},
    {"QUERY = {x : if x<1 then 1 else 2 end};", "1:17: error", "capitals"},
    {"QUERY = {x : IF x<1 THEN 1 END};", "1:28: error", "both branches"},
    {"QUERY = {x : ? x==1};", "1:18: error", "equality"},
    {"QUERY = {x : abs(x)};", "1:17: error", "capital letter"},
    {"QUERY = {: 1.5/2};", "1:12: error", "Ratio"},
    {"QUERY = {: 7%(-2e0)};", "1:15: error", "Ratio"},
    {"Half = 0.5; N = 3/Half; QUERY = N;", "1:18: error", "Ratio"},
    {"QUERY = {: 1e1001};", "1:12: error", "limit"},
    {"QUERY = (| I=1..2.5) I;", "1:17: error", "not an integer"},
    {"QUERY = “a”;", "1:9: error", "straight double quotes"},
    {"QUERY = \"a;\n", "1:9: error", "no closing quote"},
    {"QUERY = \"ж\\q\";", "1:11: error", "unknown escape"},
    {"QUERY = \"\\u{D800}\";", "1:10: error", "surrogate"},
    {"QUERY = \"\\u{110000}\";", "1:10: error", "10FFFF"},
    {"QUERY = \"\\u{100000000041}\";", "1:10: error", "10FFFF"},
    {"QUERY = \"\\u41\";", "1:10: error", "braces"},
    {"QUERY = A; /* A = 1;", "1:12: error", "'*/'"},
    {"QUERY = 1;\nA = \"\xE6\";", "2:6: error", "--encoding"},
    {"MODULE M = QUERY = 1;", "1:22: error", "'END'"},
    {"MODULE M = QUERY = 1; END A = 1;", "1:27: error", "after the module's END"},
    {"Red, Green; QUERY = Red;", "1:4: error", "constructor"},
    {"(1:2) A; QUERY = A;", "1:7: error", "one output"},
    {"(1:1) A; (2:1) A; QUERY = A;", "1:16: error", "another number of inputs"},
    {"(1:1) A; A = 1; QUERY = A;", "1:10: error", "already a constructor"},
    {"F[A,A] = A; QUERY = 1;", "1:5: error", "two parameters"},
    {"QUERY = CSV \"t\" {a:1};", "1:20: error", "all by name or all by number"},
    {"QUERY = CSV \"t\" {:};", "1:19: error", "at least one column"},
    {"QUERY = CSV \"t\" UNQUOTED {1:};", "1:17: error", "NO_QUOTES"},
    {"QUERY = CSV \"t\" TOTALS NO_TOTALS {1:};", "1:24: error", "stated for the table already"},
    {"QUERY = CSV \"t\" SEPARATOR \"::\" {1:};", "1:27: error", "one ASCII character"},
    {"QUERY = CSV \"t\" HEADER 0 {a:};", "1:13: error", "give them by number"},
    {"QUERY = CSV \"t\" {DATE sold:};", "1:23: error", "DMY, MDY and YMD"},
    {"QUERY = CSV \"t\" {0:};", "1:18: error", "from 1"},
    {"QUERY = CSV \"t\" {1:};", "1:13: error", "/nowhere/t: No such file"},
    {"Query = 1;", " error", "spelt 'Query'"},
    {"QUERY[I] = 1;", "1:1: error", "without parameters"},
    {"USE List; QUERY = Sum;", "1:5: error", "did you mean 'Lists'?"},
    {"QUERY = Length;", "1:9: error", "add 'USE Lists;'"},
    {"QUERY = Lists.Length;", "1:9: error", "add 'USE Lists;'"},
    {"USE Lists; QUERY = Lists.Lenght;", "1:20: error", "did you mean 'Length'?"},
    {"USE Lists; QUERY = Lists.Onto;", "1:20: error", "private"},
    {"USE Lists; QUERY = \xD0\x90ppend;", "1:20: error", "Letter 1 looks the same, but is Cyrillic (U+0410)"},
    {"QUERY = {X :};", "1:10: error", "a variable starts with a small letter"},
    {"F[Step] = Stp; QUERY = F[1] # F[2];", "1:11: error", "did you mean 'Step'?"},
    {"USE Lists; QUERY = Map;", "1:20: error", "takes 1 parameter"},
    {"QUERY = Abs[1];", "1:9: error", "takes no parameters"},
    {"QUERY = {: Not(1)};", "1:12: error", "Not[R]"},
    {"T[0] = 1; QUERY = T[1];", "1:19: error", "matches T[1]"},
    {"QUERY = QUERY+1;", "1:9: error", "depends on itself"},
    {"A = {:1}; QUERY = A+1;", "1:19: error", "A is not a constant number"},
    {"A = 1; A = 1; QUERY = A+1;", "1:23: error", "A is not a constant number"},
    {"QUERY = \"a\"+1;", "1:9: error", "not a constant number"},
    {"QUERY = 1%0;", "1:10: error", "division by zero"},
    {"QUERY = (| I=3..1) I;", "1:9: error", "3..1, is empty"},
    {"QUERY = A; A = {x : B(x)}; B = A;", "1:12: error", "arity of A cannot be inferred"},
    {"QUERY = {x : @(x)} | {~@(y) : 1 ? y<1};", "1:1: error", "cannot be inferred"},
    {"(1:1) N = 3; QUERY = N;", "1:7: error", "(0:1), but N is (1:1)"},
    {"QUERY = {: Max(1)};", "1:12: error", "Max takes 2 inputs, but is given 1"},
    {"QUERY = {: ~Max(1,2)};", "1:12: error", "~Max takes 1 input, but is given 2"},
    {"QUERY = {x,y : ? x=1, y=2};", "1:19: error", "1 on the left, 2 on the right; ',' binds tighter"},
    {"QUERY = {: ? 1,2<3};", "1:14: error", "must have width 1, but this has width 2"},
    {"QUERY = {: (1 & 2)};", "1:13: error", "expected a formula"},
    {"QUERY = {: (1 | 2,3)};", "1:17: error", "width 2, but the one before has width 1"},
    {"QUERY = {: [1|(2,3)]};", "1:16: error", "tail"},
    {"QUERY = 1 >> Max;", "1:14: error", "takes 2 inputs, but the left side of '>>' gives 1"},
    {"QUERY = Abs ** Max | Abs;", "1:16: error", "'**'"},
    {"QUERY = Abs & Max;", "1:15: error", "(2:1), after (1:1)"},
    {"QUERY = Set[{1 :}];", "1:9: error", "an output, but {1 :} is (1:0)"},
    {"QUERY = Closure[Max];", "1:9: error", "as many outputs as inputs"},
    {"QUERY = {x : ? 1=x<>[_]};", "1:22: error", "Not[...]"},
    {"QUERY = {x : IF x<>[_] THEN 1 ELSE 2 END};", "1:21: error", "Not[...]"},
    {"QUERY = {x : IF x=[h] THEN 1 ELSE h END};", "1:35: error", "no value in this ELSE"},
    {"QUERY = {x : IF x THEN 1 ELSE 2 END};", "1:17: error", "expected a formula"},
    {"QUERY = {c : Set[{: c}](1)};", "1:14: error", "takes 0 inputs, but is given 1"},
    {"Unused = Missing; QUERY = 1;", "1:10: error", "unknown name"},
};

static const example warnings[] = {
    {"QUERY = {x,y : x};", "1:12: warning", "'y' is used only once"},
    {"QUERY = {total : total,totl};", "1:24: warning", "did you mean 'total'?"},
    {"QUERY = {x : x,\xD1\x85};", "1:16: warning", "Cyrillic (U+0445)"},
    {"F[I] = {x,y : x}; QUERY = F[1] | F[2];", "1:11: warning", "only once"},
    {"USE Lists; QUERY = {x,l : ? x<>Member(l)};", "1:32: warning", "Member can have several values"},
    {"USE Lists; QUERY = {x,l : ? x<>Sum(Permutation(l))};", "1:36: warning", "Permutation"},
    {"Coin = 0|1; QUERY = {: IF Coin=0 THEN 1 ELSE 2 END};", "1:27: warning", "both branches"},
    {"T = (| I=1..9) {1:2} | {1:3}; QUERY = {x : ? x<>T(1)};", "1:49: warning", "T can"},
    {"T = {1:5} | {2:5}; QUERY = {x : ? x<>~T(T(1))};", "1:38: warning", "~T can"},
    {"P = {1:}; QUERY = {: IF P(1..2) THEN 1 ELSE 2 END};", "1:28: warning", "both branches"},
    {"QUERY = {a : IF a=[h] THEN h ELSE 0 END, IF a=[h,_] THEN h ELSE 0 END};", "1:20: warning", "own name"},
    {"QUERY = {total : total,Set[{: totl}]};", "1:31: warning", "did you mean 'total'?"},
    {"QUERY = {x : ? x<>(1|2)};", "1:20: warning", "several"},
    {"QUERY = {x : ? x<>1..3};", "1:20: warning", "several"},
};

static const char *const silent[] = {
    "QUERY = {x,_y,_ : x};",
    "QUERY = {c : Set[{c : c}](c)};",
    "QUERY = {c : Set[{: Set[{: c}]}]};",
    "USE Lists; QUERY = {l : ? 1<>IF Member(l)=[x,_] & x>1 THEN x ELSE 0 END};",
    "QUERY = {l : ? l<>Set[{: 1 ? _=Nil}]};",
    "F[I] = Missing; QUERY = 1;",
    "(0:1) Nil; (2:1) LCons; USE Arithm; (1:1) Succ; QUERY = Nat >> Succ;",
    "Tree = {n : Set[@](n-1)}; QUERY = Tree;",
    "QUERY = {x : x} >> @ >> {x : x};",
    "And = {0,_ : 0} | {_,0 : 0} | {1,1 : 1}; QUERY = {x : ? x<>And(x,x)};",
    "Fact = {0 : 1} | {n : n*@(n-1) ? n>0}; QUERY = {x : IF Fact(x)>9 THEN 1 ELSE 0 END};",
    "T = (| I=1..9) {1:2} | {2:2}; QUERY = {x : ? x<>T(1)};",
    "USE Lists; QUERY = {x,l : ? y=Member(l) & x<>y & x<>Length(l) & x<>Sort(l) & x<>Nth(l,1) & x<>Sum(Reverse(l))};",
    "USE Lists; QUERY = {x,l : ? x<>Append(l,Upto(1,2)) & x<>Map[Abs](l) & x<>Set[Member](l)};",
    "USE Lists; QUERY = {l : ? Distinct(l) & All[Beats](Permutation(l))};",
    "USE Arithm, Wires; QUERY = {x : ? x<>ToInt(Mult(Swap(Dup(Id(x))))) & Drop(Nat)};",
};

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

static void expect_alone(const example *given, bool is_error) {
    const loaded program = load(given->text);
    if (occurrences(program.diagnostics, ": error") + occurrences(program.diagnostics, ": warning") != 1 ||
        strncmp(program.diagnostics + sizeof PATH, given->start, strlen(given->start)) != 0)
        fail_msg("%s\nshould give one message, at %s, but gives:\n%s", given->text, given->start, program.diagnostics);
    expect_mention(program.diagnostics, given->advice);
    assert_int_equal(program.grammar == NULL, is_error);
    unload(program);
}

static void each_error_is_located_and_explained(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(errors); i++) expect_alone(&errors[i], true);
}

static void each_warning_is_located_and_explained(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(warnings); i++) expect_alone(&warnings[i], false);
}

static void sound_programs_get_no_message(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(silent); i++) {
        const loaded program = load(silent[i]);
        assert_string_equal(program.diagnostics, "");
        assert_non_null(program.grammar);
        unload(program);
    }
}

static void errors_of_every_stage_come_in_source_order(void **state) {
    (void)state;
    const loaded program = load("A = {:\tMax(1)};\nB = Ab;\nC = {:,};\nQUERY = A # B # C;");
    assert_string_equal(program.diagnostics,
                        PATH ":1:8: error: Max takes 2 inputs, but is given 1\nA = {:\tMax(1)};\n      \t^\n" //
                        PATH ":2:5: error: unknown name 'Ab'\nB = Ab;\n    ^\n"                               //
                        PATH ":3:7: error: expected a term, but found ','\nC = {:,};\n      ^\n");
    unload(program);
}

static void an_error_in_an_instance_leads_back_to_the_user(void **state) {
    (void)state;
    const loaded program = load("USE Lists;\nDeep[F] = Map[F];\nQUERY = Deep[Max];");
    expect_mention(program.diagnostics, "<standard>/Lists.flg:");
    expect_mention(program.diagnostics, PATH ":2:11: note: in Map[Max]");
    expect_refusal(program, PATH ":3:9: note: in Deep[Max]");
}

static void errors_in_options_name_the_option(void **state) {
    (void)state;
    const char *const misspelt[] = {"Sise=1"};
    const char *text = "Size = 1; Sides = CSV \"t\" {1:}; QUERY = Size;";
    expect_refusal(load_request((netfmt_flogol_request){.text = text, .query = "Not[@]"}), "-q:1:5: error: '@'");
    expect_refusal(load_request((netfmt_flogol_request){.text = text, .query = "Abs(1)"}), "{: R(1)}");
    expect_refusal(load_request((netfmt_flogol_request){.text = text, .defines = {misspelt, 1}}), "mean 'Size'?");
    expect_refusal(load_request((netfmt_flogol_request){.text = text, .data = {(const char *[]){"Side=u"}, 1}}),
                   "--data:1:1: error: the program defines no CSV table 'Side'; did you mean 'Sides'?");
    expect_refusal(load_request((netfmt_flogol_request){.text = text, .data = {(const char *[]){"Sides="}, 1}}),
                   "expected NAME=FILE");
    expect_refusal(load_request((netfmt_flogol_request){.text = text, .encoding = "klingon"}), "'klingon' is unknown");
}

static void a_quoted_line_is_short_and_harmless(void **state) {
    (void)state;
    netfmt_buffer text = {0};
    netfmt_put_format(&text, "QUERY = %5000s\x1B[2J%5000s;", "", "");
    const loaded program = load(as_string(&text));
    assert_null(strchr(program.diagnostics, '\x1B'));
    assert_in_range(strlen(program.diagnostics), 1, 500);
    expect_refusal(program, ":1:5009: error");
    free(text.items);
}

static void messages_stop_at_twenty(void **state) {
    (void)state;
    netfmt_buffer text = {0};
    for (int i = 0; i < 100; i++) netfmt_put_text(&text, "QUERY = {x :} >> Missing;\n");
    const loaded program = load(as_string(&text));
    assert_int_equal(occurrences(program.diagnostics, ": error"), 20);
    assert_int_equal(occurrences(program.diagnostics, ": warning"), 20);
    expect_refusal(program, "stopped after 20 errors");
    free(text.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_error_is_located_and_explained),
        cmocka_unit_test(each_warning_is_located_and_explained),
        cmocka_unit_test(sound_programs_get_no_message),
        cmocka_unit_test(errors_of_every_stage_come_in_source_order),
        cmocka_unit_test(an_error_in_an_instance_leads_back_to_the_user),
        cmocka_unit_test(errors_in_options_name_the_option),
        cmocka_unit_test(a_quoted_line_is_short_and_harmless),
        cmocka_unit_test(messages_stop_at_twenty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
