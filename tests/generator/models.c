// Random models with finite domains. The reference machine reads each Within as a range.
#include "tests/generator/writer.h"

static const char helpers[] = "USE Lists;\n"
                              "Down = {0 : 0} | {n : @(n-1)+2 ? n>0};\n"
                              "Fib = Memo[{n : IF n<2 THEN n ELSE @(n-1)+@(n-2) END}];\n"
                              "Dot = {[],_ : 0} | {[x|t],k : k*x+@(t,k+1)};\n"
                              "Ones = {[] : 0} | {[x|t] : IF x=1 THEN @(t)+1 ELSE @(t) END};\n"
                              "Digit = {: Within(0,2)};\n"
                              "Small = {0:3} | {1:1} | {1:1} | {2:-2} | {4:0} | {3:2.5};\n"
                              "Named = {0:\"a\"} | {1:\"b\"} | {2:\"a\"};\n"
                              "Apart = {a,b,k : ? a+k<=b | b+k<=a};\n";

// `$` is a term, `#` a variable, `?` a small number, `^` a comparison and `~` a list of variables.
static const production terms[] = {
    {30, "#"},
    {8, "?"},
    {8, "($+$)"},
    {5, "($-$)"},
    {5, "(?*$)"},
    {3, "($*$)"},
    {2, "(#/?)"},
    {2, "(#%?)"},
    {1, "(#/#)"},
    {1, "(#%#)"},
    {2, "Abs($)"},
    {2, "Min($,$)"},
    {2, "Max($,$)"},
    {1, "(-$)"},
    {2, "Sum(~)"},
    {2, "Nth(~,#)"},
    {2, "Nth([3,1,4,1],$)"},
    {2, "Small(#)"},
    {2, "Large(#)"},
    {1, "Dot(~,?)"},
    {1, "Ones(~)"},
    {1, "Down(#)"},
    {1, "Fib(#)"},
    {1, "Digit"},
    {1, "($|$)"},
    {1, "(0.5*$)"},
    {1, "Pow(#,2)"},
    {1, "Gcd(#,$)"},
    {3, "IF ^ THEN $ ELSE $ END"},
    {1, "(#*1152921504606846975)"},
    {1, "(#*1073741824)"},
    {1, "Within(#,#+1)"},
    {1, "Count[{k : Within(0,k)}](#)"},
};
static const production comparisons[] = {{4, "$<$"}, {4, "$<=$"}, {3, "$=$"}, {5, "$<>$"}};
static const production constraints[] = {
    {20, "^"},
    {5, "(^ | ^)"},
    {1, "(^ | ^ & ^ | ^)"},
    {4, "Distinct(~)"},
    {2, "Apart(#,#,?)"},
    {2, "Disjoint([#,#,#],[1,?,2])"},
    {1, "Disjoint([#,#],[#,1])"},
    {2, "Cumulative([#,#,#],[2,1,3],[1,2,1],$)"},
    {1, "Cumulative([#,#],[#,2],[1,?],2)"},
    {1, "Not[{k : ? j=Within(0,3) & j*2=k}]($)"},
    {1, "Named(#)=Named(#)"},
    {1, "Large(#)=#"},
    {1, "#,#<>?,?"},
    {1, "#<>\"a\""},
    {1, "#=Member([1,2,?])"},
};

typedef struct {
    writer w;
    uint32_t variables;
} model;

static const char *fill(model *m, const char *template, uint32_t depth) {
    writer *w = &m->w;
    const char *text = "";
    for (const char *const start = template; *template; template ++) {
        const char *piece = format(w, "%c", *template);
        if (*template == '#') piece = format(w, "v%u", below(w, m->variables));
        if (*template == '?' && (template == start || template[-1] != ' '))
            piece = format(w, "(%d)", (int)below(w, 6) - 1);
        if (*template == '~') piece = fill(m, chance(w, 50) ? "[#,#,#]" : "[#,#,?]", depth);
        if (*template == '^') piece = fill(m, choose_template(w, comparisons, COUNT_OF(comparisons)), depth);
        if (*template == '$') piece = fill(m, depth ? choose_template(w, terms, COUNT_OF(terms)) : "#", depth - 1);
        text = append(w, text, "", piece);
    }
    return text;
}

// The first output is a number, so that a best answer can be sought.
generated_program generate_model(uint64_t seed) {
    model m = {.w.random = seed * UINT64_C(0xD1342543DE82EF95)};
    writer *w = &m.w;
    m.variables = 2 + below(w, 3);
    const char *text = helpers, *formula = "", *shown = fill(&m, "$", 1);
    for (uint32_t row = 0; row < 14; row++) {
        const uint32_t key = below(w, 7);
        text = format(w, "%sLarge = {%u:%u};\n", text, key, below(w, 5));
    }
    for (uint32_t left = 1 + below(w, 3); left; left--)
        formula = append(w, formula, " & ",
                         fill(&m, choose_template(w, constraints, COUNT_OF(constraints)), 1 + below(w, 2)));
    for (uint32_t i = 0; i < m.variables; i++) {
        const int low = (int)below(w, 4) - 2;
        const char *domain = format(w, chance(w, 92) ? "v%u=Within(%d,%d)" : "v%u=(%d..%d)", i, low,
                                    low + (int)below(w, 14 / m.variables + 2));
        // The reference machine takes ranges in their written order, and no recursion may come before its own.
        const bool is_recursive = strstr(formula, "Down") || strstr(formula, "Fib");
        formula = is_recursive || chance(w, 60) ? append(w, domain, " & ", formula) : append(w, formula, " & ", domain);
        if (chance(w, 70)) shown = format(w, "%s,v%u", shown, i);
    }
    const char *query = format(w, "{: %s ? %s}", shown, formula);
    if (chance(w, 12)) query = format(w, "%s[%s]", chance(w, 50) ? "Count" : chance(w, 50) ? "Memo" : "Least", query);
    text = format(w, "%sQUERY = %s;\n", text, query);
    return (generated_program){.plain = text, .arena = w->arena};
}
