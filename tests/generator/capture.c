// Relations written twice: with capture, IFs on formulas, blanks in Not, Any and wide Sets; and spelled out without
// them.
//
// In the templates, `#` is the relation, `^` an inner graph, and K the variables that it captures. G is that graph with
// K as its last inputs, and H a helper.
#include "tests/generator/writer.h"

typedef struct {
    const char *takes, *gives;    // the inner graph
    const char *inputs, *outputs; // the relation, less K
    const char *composed, *plain;
} usage;

#define MAP_BY_HAND "H = {[],K : [] ? K=K} | {[x|t],K : [G(x,K)|@(t,K)]};\n"
#define STEP_BY_HAND "H = {x,K : G(x,K)%5,K};\n"

static const usage usages[] = {
    {"i", "i", "l", "l", "{l,K : Map[^](l)}", MAP_BY_HAND "# = {l,K : H(l,K)}"},
    {"i", "i", "l", "l", "{l,K : ~Map[^](l)}", MAP_BY_HAND "# = {l,K : r ? H(r,K)=l}"},
    {"i", "i", "l", "l", "{l,K : r ? Map[{row : Map[^](row)}]([l])=[r]}", MAP_BY_HAND "# = {l,K : H(l,K)}"},
    {"i", "i", "l", "l", "{l,K : Map[(| I=1..2) {x : x+I} >> (^ | {0 : 1})](l)}",
     "H = {[],K : [] ? K=K} | {[x|t],K : [(G(y,K) | y=0 & 1)|@(t,K)] ? y=(x+1|x+2)};\n# = {l,K : H(l,K)}"},
    {"ii", "i", "il", "i", "{a,l,K : Fold[^](a,l)}", "# = {a,[],K : a ? K=K} | {a,[x|t],K : @(G(a,x,K),t,K)}"},
    {"i", "", "l", "", "{l,K : ? All[^](l)}", "# = {[],K : ? K=K} | {[x|t],K : ? G(x,K) & @(t,K)}"},
    {"i", "i", "i", "l", "{a,K : Set[^](a)}", "# = {a,K : Set[G](a,K)}"},
    {"", "t", "", "l", "{K : Bag[^]}", "# = {K : Bag[G](K)}"},
    {"", "ii", "", "i", "{K : a-b ? Member(Bag[^])=[a,b]}", "# = {K : a-b ? Member(Bag[{K : [G(K)]}](K))=[a,b]}"},
    {"l", "", "l", "", "{l,K : ? Not[^](l)}", "# = {l,K : ? Not[G](l,K)}"},
    {"il", "", "i", "", "{a,K : ? Not[^](a,[1|_])}", "# = {a,K : ? Not[{a,K : ? G(a,[1|_],K)}](a,K)}"},
    {"i", "i", "i", "i", "{a,K : 1 ? Any[^ >> {_ : 1}](a)=1}", "# = {a,K : 1 ? Not[Not[G]](a,K)}"},
    {"i", "i", "i", "i", "{a,K : Closure[^ >> {x : x%5}](a)}", STEP_BY_HAND "# = {a,K : b ? Closure[H](a,K)=b,K}"},
    {"i", "i", "i", "ii", "{a,K : Distance[^ >> {x : x%5}](a)}",
     STEP_BY_HAND "# = {a,K : b,n ? Distance[H](a,K)=b,K,n}"},
};

// The marks go first, as what fills them may have any letter.
static const char *fill(writer *w, const char *template, const char *name, const char *captured, const char *graph) {
    const char *text = replace(w, replace(w, replace(w, template, "K", "\4"), "G", "\5"), "H", "\6");
    text = replace(w, replace(w, text, "\5", format(w, "%sGraph", name)), "\6", format(w, "%sHelper", name));
    return replace(w, replace(w, replace(w, text, "\4", captured), "#", name), "^", graph);
}

definition define_with_capture(writer *w) {
    const usage *chosen = &PICK(w, usages);
    const char *name = new_name(w, "R"), *types = random_signature(w, 1, 2);
    w->rule = (rule_draft){0};
    const char *captured = new_variables(w, types), *inputs = new_variables(w, chosen->takes);
    // A search waits only for the variables that are used.
    add_conjunct(w, format(w, "%s=%s", captured, captured));
    add_statements(w, 1);
    const char *outputs = write_terms(w, chosen->gives, 2), *graph = finish_graph(w, "\7", outputs);
    const char *by_hand = replace(w, graph, "\7", append(w, inputs, ",", captured));
    return (definition){
        .relation = {name, append(w, chosen->inputs, "", types), chosen->outputs},
        .plain = format(w, "%sGraph = %s;\n%s;\n", name, by_hand, fill(w, chosen->plain, name, captured, "")),
        .composed =
            format(w, "%s = %s;\n", name, fill(w, chosen->composed, name, captured, replace(w, graph, "\7", inputs)))};
}

// A test, and the term that is `\4` where it holds and `\5` where its opposite does, with IFs on single comparisons.
typedef struct {
    const char *formula, *decision;
} test;

static const char *decide(writer *w, test deciding, const char *then, const char *otherwise) {
    return replace(w, replace(w, replace(w, deciding.decision, "\5", "\6"), "\4", then), "\6", otherwise);
}

// A Not has one derivation, so it counts alike on either side.
static test write_simple_test(writer *w) {
    if (chance(w, 70)) {
        const char *comparison = expand(w, "$c", 'i', 1);
        return (test){comparison, format(w, "IF %s THEN \4 ELSE \5 END", comparison)};
    }
    const callable *callee = random_callable(w);
    const char *arguments = write_terms(w, callee->inputs, 0);
    const char *negation = application(w, format(w, "Not[%s]", callee->name), arguments, "");
    const char *opposite = application(w, format(w, "Not[Not[%s]]", callee->name), arguments, "");
    return (test){negation, format(w, "(%s & \4 | %s & \5)", negation, opposite)};
}

static test write_formula(writer *w, uint32_t depth) {
    if (depth == 0) return write_simple_test(w);
    const test a = write_formula(w, below(w, depth)), b = write_formula(w, below(w, depth));
    if (chance(w, 50)) return (test){format(w, "%s & %s", a.formula, b.formula), decide(w, a, b.decision, "\5")};
    return (test){format(w, "(%s | %s)", a.formula, b.formula), decide(w, a, "\4", b.decision)};
}

// The test has variables of its own, and THEN uses them.
static test write_match(writer *w, const char *name, const char *inputs) {
    const callable *callee = random_callable(w);
    const char *item = new_name(w, "own"), *list = write_term(w, 'l', 0);
    const char *formula = format(w, chance(w, 50) ? "%s=[%s|_]" : "Member(%s)=%s", list, item);
    w->rule.variables[w->rule.variable_count++] = (variable){item, 'i', false, false};
    if (chance(w, 50)) {
        const char *arguments = write_terms(w, callee->inputs, 0);
        formula = append(w, formula, " & ", application(w, callee->name, arguments, new_variables(w, callee->outputs)));
    }
    if (chance(w, 50)) formula = append(w, formula, " & ", expand(w, "$c", 'i', 0));
    // Both texts wait for all the inputs.
    formula = format(w, "%s & %s=%s", formula, inputs, inputs);
    return (test){formula, format(w, "(%s & \4 | Not[%sTest](%s) & \5)", formula, name, inputs)};
}

definition define_conditional(writer *w) {
    const char *name = new_name(w, "R"), *types = format(w, "%s%s", "il", random_signature(w, 0, 1));
    w->rule = (rule_draft){0};
    const char *inputs = new_variables(w, types);
    w->limit = NO_NEW_VARIABLES;
    const char *otherwise = write_term(w, 'i', 1);
    const bool matches = chance(w, 40);
    const test chosen = matches ? write_match(w, name, inputs) : write_formula(w, 2);
    const char *then = write_term(w, 'i', 1);
    w->limit = ANYTHING;
    const char *helper = matches ? format(w, "%sTest = {%s : ? %s};\n", name, inputs, chosen.formula) : "";
    return (definition){
        .relation = {name, types, "i"},
        .plain = format(w, "%s%s = {%s : %s};\n", helper, name, inputs, decide(w, chosen, then, otherwise)),
        .composed =
            format(w, "%s = {%s : IF %s THEN %s ELSE %s END};\n", name, inputs, chosen.formula, then, otherwise)};
}
