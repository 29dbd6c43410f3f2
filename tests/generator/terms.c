// Random terms and patterns of a type.
//
// In a template:
//   $i $s $l $t  a term of that type        $I $S $L $T  a pattern of that type
//   $=           a term of the type at hand $~           a pattern of it
//   $?           changes the type at hand   $o           a new open variable of it
//   $v           a variable of it           $w           the last $v, $o or $n again
//   $n           a new variable of it, which the template binds
//   $j           a number that is nearly always whole, and no decimal literal, as `/` and `%` need
//   $p           a count of decimal places  $d           a date, or nearly one
//   $k           a small integer            $e           an exponent near the size of a word
//   $r           a comparison sign          $c           the test of an IF
//   $f           a statement                $( $)        variables made between these are not used after them
//   $<           no statements in the rest  $m           a map of numbers
#include "tests/generator/writer.h"

#include <stdlib.h>

// Each side of where an immediate operand, a tagged word, a product or a machine word may overflow.
static const char *const edge_integers[] = {
    "127",
    "128",
    "255",
    "256",
    "32767",
    "32768",
    "65536",
    "1073741824",
    "2147483647",
    "2147483648",
    "3037000500",
    "4294967295",
    "4294967296",
    "576460752303423488",
    "1152921504606846974",
    "1152921504606846975",
    "1152921504606846975",
    "1152921504606846976",
    "1152921504606846976",
    "1152921504606846977",
    "2305843009213693952",
    "4611686018427387904",
    "9223372036854775807",
    "9223372036854775808",
    "18446744073709551615",
    "18446744073709551616",
    "340282366920938463463374607431768211456",
};
static const char *const small_integers[] = {"0", "0", "0", "1", "1", "1",  "1", "2",
                                             "2", "2", "3", "3", "4", "-1", "-2"};
// Each side of the most digits and places that fit a word. No two are one number, as in a table they would be in doubt.
static const char *const edge_fractions[] = {
    "450359962737049.5",
    "450359962737049.6",
    "450359962737049.7",
    "4.503599627370495",
    "4.503599627370497",
    "1e-18",
    "1e-19",
    "2.5e-17",
    "0.999999999999999999",
    "1e-9",
    "3037000.5",
    "1152921504606846975.5",
    "9223372036854775807.5",
    "1.5e-40",
};
static const char *const small_fractions[] = {"0.5", "0.5", "1.5", "2.5", "-0.5", "-1.5", "0.25", "0.1", "0.9", "3.75"};
// These cannot stand in a table, or as a constant.
static const char *const spelled_numbers[] = {"Ratio(1,3)", "Ratio(2,3)", "Ratio(-4,3)", "Ratio(1,2)",
                                              "2.0",        "1e1",        "10e-1"};
static const char *const places[] = {"0", "0", "1", "1", "2", "-1", "15", "18", "19", "-19"};
static const char *const dates[] = {"1970-01-01", "1970-01-03", "1969-12-31", "2000-02-29",
                                    "0001-01-01", "9999-12-31", "1900-02-29", "1970-1-2"};
static const char *const exponents[] = {"0",  "1",  "2",  "3",  "30", "32", "59",
                                        "60", "61", "62", "63", "64", "65", "130"};
static const char *const common_strings[] = {"\"a\"", "\"a\"", "\"b\"", "\"ab\"", "\"ж\""};
static const char *const odd_strings[] = {
    "\"\"",
    "\"\\\"\\\\\"",
    "\"\\n\\u{0}\"",
    "\"e\\u{301}\"",
    "\"\\u{1F600}\"",
    "\"eight ch\"",
    "\"longer than two words\"",
};
static const char *const comparisons[] = {"<", "<=", ">", ">=", "=", "<>"};

static const production arithmetic[] = {
    {10, "($i+$i)"},
    {6, "($i-$i)"},
    {8, "($i+$k)"},
    {5, "($i-$k)"},
    {2, "($k-$i)"},
    {5, "($i*$i)"},
    {3, "($i*$k)"},
    {2, "($j/$j)"},
    {2, "($j/$k)"},
    {2, "($j%$j)"},
    {2, "($j%$k)"},
    {2, "($j%3)"},
    {3, "(-$i)"},
    {1, "($v+$w)"},
    {1, "($v*$w)"},
    {1, "Abs($i)"},
    {1, "Min($i,$i)"},
    {1, "Max($i,$i)"},
    {1, "Gcd($j,$j)"},
    {1, "BitAnd($j,$j)"},
    {1, "BitOr($j,$j)"},
    {1, "BitXor($j,$j)"},
    {1, "Pow($i,$j%4)"},
    {1, "Pow($k,$e)"},
    {1, "ShiftLeft($j,$e)"},
    {1, "ShiftRight($j,$e)"},
    {1, "ShiftLeft($j,$j%70-2)"},
    {1, "ShiftRight($j,$j%70-2)"},
    {3, "Compare($?$=,$=)"},
    {2, "($k..3)"},
    {2, "Within($k,3)"},
    {2, "(0..$j%3)"},
    {1, "($j%4..2)"},
    {2, "($v..$w+$k)"},
};
static const production fraction_arithmetic[] = {
    {6, "Ratio($i,$i)"},   {3, "Ratio($i,3)"},      {3, "Floor($i)"},        {3, "Ceiling($i)"},
    {5, "Round($i,$p)"},   {1, "Round($i,$j%5-2)"}, {2, "Sqrt(Abs($i),$p)"}, {1, "Sqrt($i,$p)"},
    {1, "Sqrt($v*$w,$p)"}, {1, "Days($d)"},         {1, "Days(~Days($j))"},
};
static const production days[] = {{2, "~Days($j)"}, {1, "~Days(Days($d)+$k)"}, {1, "$d"}};
static const production strings[] = {{1, "~Chars([97+$j%3])"}, {1, "~Chars([1078|Chars($s)])"}, {1, "~Chars($l)"}};
static const production text_numbers[] = {
    {2, "Size($s)"},
    {2, "Find($s,$s)"},
    {2, "Number(Show($i))"},
    {1, "Number($s)"},
    {3, "Get($m,$i)"},
    {2, "GetOr($m,$?$=,$k)"},
    {2, "KeyCount($m)"},
    {1, "Compare($m,$m)"},
    {2, "Get($m,$o)"},
    {2, "Each($l)"},
    {1, "Get(Put(Empty,$m,1),$m)"},
};
static const production text_strings[] = {
    {4, "Concat($s,$s)"},
    {2, "Slice($s,$k,$j)"},
    {1, "Trim(Concat(\" \",$s))"},
    {1, "Upper($s)"},
    {1, "Lower(Upper($s))"},
    {2, "Show($?$=)"},
    {1, "Show($m)"},
    {1, "~Number($i)"},
    {2, "Join(Split($s,$s),$s)"},
    {1, "Member(Words($s))"},
    {1, "Join(Match($s,\"(a)|(.b?)\"),$s)"},
    {1, "Replace($s,\"a*\",\"<>\")"},
    {3, "(Concat($o,_)=\"aжb\" & $w)"},
    {2, "(Concat(\"a\",$o)=\"ab\" & $w)"},
};
static const production text_lists[] = {
    {2, "Keys($m)"}, {1, "Values($m)"}, {1, "Take($l,$k)"}, {1, "Unique($l)"}, {1, "SortBy[Abs]($l)"},
};
static const production maps[] = {
    {2, "Empty"}, {4, "Put($m,$i,$i)"}, {2, "Of([[0,1],[1,$i],[2,0]])"}, {1, "Remove($m,$i)"}};
static const production lists[] = {
    {10, "[$i|$l]"}, {4, "[$i]"}, {5, "[$i,$i]"}, {5, "[$i,$i,$i]"}, {2, "[$i,$i|$l]"}, {1, "[$k,$k,$k,$k,$i]"},
};
static const production trees[] = {
    {6, "S($t)"}, {8, "F($t,$t)"}, {5, "B($i)"}, {1, "F($v,$w)"}, {1, "T($i,$l,$t)"},
};
static const production choices[] = {
    {5, "IF $c THEN $($=$) ELSE $($=$) END"},
    {3, "($($=$)|$($=$))"},
    {1, "($($=$)|$($=$)|$($=$))"},
    {2, "($f & $=)"},
    {1, "($($f & $=$) | $($=$))"},
    {1, "Hidden($=)"},
};
static const production tests[] = {
    {8, "$i$r$i"},   {4, "$i$r$k"},        {1, "$s$r$s"},       {2, "$?$==$="},
    {2, "$?$=<>$="}, {1, "$i,$?$==$i,$="}, {1, "$i,$i<>$i,$i"},
};
static const production symbolic_tests[] = {{2, "$?$==$="}, {2, "$?$=<>$="}, {1, "$i,$?$==$i,$="}};

static const production list_patterns[] = {{3, "[]"}, {8, "[$I|$L]"}, {2, "[$I]"}, {1, "[$I,$I]"}, {2, "[$I,$I|$L]"}};
static const production tree_patterns[] = {
    {3, "Z"}, {1, "Y"}, {4, "S($T)"}, {6, "F($T,$T)"}, {3, "B($I)"}, {1, "T($I,$L,$T)"},
};

const char *choose_template(writer *w, const production *productions, size_t count) {
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++) total += productions[i].weight;
    for (;;) {
        const production *chosen = productions;
        for (uint32_t place = below(w, total); place >= chosen->weight; chosen++) place -= chosen->weight;
        if (w->limit == ANYTHING || !strstr(chosen->template, "$f")) return chosen->template;
    }
}

#define PRODUCE(w, productions, type, depth) \
    expand(w, choose_template(w, productions, COUNT_OF(productions)), type, depth)

char random_type(writer *w) {
    static const char types[] = {'i', 'i', 'i', 'i', 'i', 'i', 'l', 'l', 'l', 'l', 't', 't', 't', 's'};
    if (chance(w, w->texts / 2)) return 's';
    return PICK(w, types);
}

const char *random_signature(writer *w, uint32_t least, uint32_t most) {
    const char *signature = "";
    for (uint32_t width = least + below(w, most - least + 1); width; width--)
        signature = format(w, "%s%c", signature, random_type(w));
    return signature;
}

const char *new_variable(writer *w, char type, bool open) {
    const char *name = new_name(w, (char[]){type, 0});
    if (w->rule.variable_count < MOST_VARIABLES)
        w->rule.variables[w->rule.variable_count++] = (variable){name, type, open, false};
    return name;
}

const char *new_variables(writer *w, const char *signature) {
    const char *text = "";
    for (; *signature; signature++) text = append(w, text, ",", new_variable(w, *signature, false));
    return text;
}

// One that is not used yet goes first, so that what a rule computes shows in its outputs. NULL if there is none.
static const char *old_variable(writer *w, char type) {
    variable *chosen = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < w->rule.variable_count; i++) {
        variable *candidate = &w->rule.variables[i];
        if (candidate->type != type) continue;
        const uint32_t weight = candidate->used ? 1 : 4;
        total += weight;
        if (below(w, total) < weight) chosen = candidate;
    }
    if (!chosen) return NULL;
    chosen->used = true;
    return chosen->name;
}

const char *write_literal(writer *w, char type) {
    switch (type) {
    case 'i':
        if (w->has_constant && chance(w, 50)) return CONSTANT_MARK;
        const bool is_fraction = chance(w, w->fractions);
        if (!chance(w, w->bigness)) return is_fraction ? PICK(w, small_fractions) : PICK(w, small_integers);
        const char *sign = chance(w, 35) ? "-" : "";
        return format(w, "%s%s", sign, is_fraction ? PICK(w, edge_fractions) : PICK(w, edge_integers));
    case 's': return chance(w, 15) ? PICK(w, odd_strings) : PICK(w, common_strings);
    case 'l': {
        const char *items = "";
        for (uint32_t length = below(w, 4); length; length--) items = append(w, items, ",", write_literal(w, 'i'));
        return format(w, "[%s]", items);
    }
    default: {
        static const char *const small_trees[] = {"Z",       "Z",    "Z",      "Y",           "S(Z)",
                                                  "S(S(Z))", "B(1)", "F(Z,Z)", "F(B(2),S(Z))"};
        return PICK(w, small_trees);
    }
    }
}

static const char *write_leaf(writer *w, char type) {
    if (w->limit != NO_NEW_VARIABLES && chance(w, w->openness)) return new_variable(w, type, true);
    const char *name = chance(w, 80) ? old_variable(w, type) : NULL;
    if (name) return name;
    return type == 'i' && chance(w, w->fractions / 4) ? PICK(w, spelled_numbers) : write_literal(w, type);
}

// A call that stands for one value of the type; NULL if none was found.
static const char *write_value_call(writer *w, char type, uint32_t depth) {
    const char signature[] = {type, 0};
    for (uint32_t tries = 0; tries < 6; tries++) {
        const callable *callee = random_callable(w);
        if (strcmp(callee->outputs, signature) == 0)
            return application(w, callee->name, write_terms(w, callee->inputs, depth), "");
        if (strcmp(callee->inputs, signature) == 0 && chance(w, 15))
            return format(w, "~%s", application(w, callee->name, write_terms(w, callee->outputs, depth), ""));
        if (type == 'l' && strcmp(callee->outputs, "ii") == 0)
            return format(w, "[%s]", application(w, callee->name, write_terms(w, callee->inputs, depth), ""));
    }
    return NULL;
}

const char *write_term(writer *w, char type, uint32_t depth) {
    if (chance(w, w->noise)) type = random_type(w);
    if (depth == 0 || chance(w, 35)) return write_leaf(w, type);
    if (chance(w, 15)) return PRODUCE(w, choices, type, depth - 1);
    const char *call = chance(w, 25) ? write_value_call(w, type, depth - 1) : NULL;
    if (call) return call;
    if (type != 't' && w->limit == ANYTHING && chance(w, w->texts))
        return type == 'i'   ? PRODUCE(w, text_numbers, type, depth - 1)
               : type == 's' ? PRODUCE(w, text_strings, type, depth - 1)
                             : PRODUCE(w, text_lists, type, depth - 1);
    const bool computes = chance(w, w->arithmetic);
    if (computes && type == 'i' && chance(w, w->fractions / 2)) return PRODUCE(w, fraction_arithmetic, type, depth - 1);
    if (computes && type == 's' && chance(w, w->fractions / 2)) return PRODUCE(w, days, type, depth - 1);
    switch (type) {
    case 'i': return computes ? PRODUCE(w, arithmetic, type, depth - 1) : write_leaf(w, type);
    case 's': return computes && chance(w, 50) ? PRODUCE(w, strings, type, depth - 1) : write_leaf(w, type);
    case 'l':
        return computes && chance(w, 4) ? expand(w, "Chars($s)", type, depth - 1) : PRODUCE(w, lists, type, depth - 1);
    default: return PRODUCE(w, trees, type, depth - 1);
    }
}

const char *write_terms(writer *w, const char *signature, uint32_t depth) {
    const char *text = "";
    for (; *signature; signature++) text = append(w, text, ",", write_term(w, *signature, depth));
    return text;
}

const char *write_pattern(writer *w, char type, uint32_t depth) {
    if (depth && chance(w, type == 'l' || type == 't' ? 45 : 20)) {
        if (type == 'l') return PRODUCE(w, list_patterns, type, depth - 1);
        if (type == 't') return PRODUCE(w, tree_patterns, type, depth - 1);
        if (type == 'i' && chance(w, w->arithmetic / 4)) return expand(w, chance(w, 70) ? "$n+$k" : "-$n", type, 0);
        return write_literal(w, type);
    }
    if (chance(w, 7)) return "_";
    const char *repeated = chance(w, 8) ? old_variable(w, type) : NULL;
    return repeated ? repeated : new_variable(w, type, false);
}

const char *write_patterns(writer *w, const char *signature, uint32_t depth) {
    const char *text = "";
    for (; *signature; signature++) text = append(w, text, ",", write_pattern(w, *signature, depth));
    return text;
}

static const char *write_whole_term(writer *w, uint32_t depth) {
    const char *term = write_term(w, 'i', depth);
    if (!w->fractions) return term;
    return format(w, "%s(%s)", chance(w, 10) ? "Hidden" : chance(w, 50) ? "Floor" : "Ceiling", term);
}

static const char *write_test(writer *w, uint32_t depth) {
    const restriction outer = w->limit;
    w->limit = NO_NEW_VARIABLES;
    const char *test =
        chance(w, w->arithmetic) ? PRODUCE(w, tests, 'i', depth) : PRODUCE(w, symbolic_tests, 'i', depth);
    w->limit = outer;
    return test;
}

// Open variables stay, so that they may yet be bound.
static void close_scope(rule_draft *rule, uint32_t start) {
    uint32_t kept = start;
    for (uint32_t i = start; i < rule->variable_count; i++)
        if (rule->variables[i].open) rule->variables[kept++] = rule->variables[i];
    rule->variable_count = kept;
}

const char *expand(writer *w, const char *template, char type, uint32_t depth) {
    const restriction outer = w->limit;
    const char *text = "", *last = "";
    uint32_t scope = 0;
    for (const char *mark; (mark = strchr(template, '$')); template = mark + 2) {
        const char *piece = "";
        switch (mark[1]) {
        case 'i':
        case 's':
        case 'l':
        case 't': piece = write_term(w, mark[1], depth); break;
        case 'I': piece = write_pattern(w, 'i', depth); break;
        case 'S': piece = write_pattern(w, 's', depth); break;
        case 'L': piece = write_pattern(w, 'l', depth); break;
        case 'T': piece = write_pattern(w, 't', depth); break;
        case '=': piece = write_term(w, type, depth); break;
        case '~': piece = write_pattern(w, type, depth); break;
        case '?': type = random_type(w); break;
        case 'o': piece = last = new_variable(w, type, true); break;
        case 'n': piece = last = new_variable(w, type, false); break;
        case 'v': piece = last = write_leaf(w, type); break;
        case 'w': piece = last; break;
        case 'j': piece = write_whole_term(w, depth); break;
        case 'm': piece = PRODUCE(w, maps, type, depth ? depth - 1 : 0); break;
        case 'p': piece = PICK(w, places); break;
        case 'd': piece = format(w, "\"%s\"", PICK(w, dates)); break;
        case 'k': piece = PICK(w, small_integers); break;
        case 'e': piece = PICK(w, exponents); break;
        case 'r': piece = PICK(w, comparisons); break;
        case 'c': piece = write_test(w, depth); break;
        case 'f': piece = write_statement(w, depth); break;
        case '(': scope = w->rule.variable_count; break;
        case ')': close_scope(&w->rule, scope); break;
        case '<': w->limit = outer == ANYTHING ? NO_STATEMENTS : outer; break;
        default: abort();
        }
        text = format(w, "%s%.*s%s", text, (int)(mark - template), template, piece);
    }
    w->limit = outer;
    return format(w, "%s%s", text, template);
}
