// Random recursive relations. One input, the driver, gets smaller at each call, so that they end when it is known.
#include "tests/generator/writer.h"

// One case of a driver. In these templates `#` is the driver's variable, if it is not matched in the head.
typedef struct {
    const char *pattern, *guard;
    const char *smaller[2]; // none in a base case
} driver_case;

typedef struct {
    char type;
    driver_case cases[5];
} scheme;

static const scheme schemes[] = {
    {'l', {{"[]", "", {0}}, {"[h|p]", "", {"p"}}}},
    {'l', {{"[]", "", {0}}, {"[h|p]", "", {"p"}}}},
    {'l', {{"[h|p]", "", {"p"}}, {"[]", "", {0}}}},
    {'l', {{"[h|p]", "", {0}}, {"[h|p]", "", {"p"}}}},
    {'l', {{"#", "", {0}}, {"[h|p]", "", {"p", "p"}}}},
    {'l', {{"[]", "", {0}}, {"[h]", "", {0}}, {"[h,j|p]", "", {"[j|p]", "p"}}}},
    {'l', {{"[]", "", {0}}, {"[h|p]", "h<=^", {"p"}}, {"[h|p]", "h>^", {"p"}}}},
    {'l', {{"[]", "", {0}}, {"[h|p]", "h=^", {"p"}}, {"[h|p]", "h<>^", {"p"}}}},
    {'l', {{"[]", "", {0}}, {"[h|p]", "h<^", {0}}, {"[h|p]", "h>=^", {"p"}}}},
    {'l', {{"[]", "", {0}}, {"[h|p]", "", {"p"}}, {"[h|p]", "", {"p"}}}},
    {'t', {{"Z", "", {0}}, {"S(p)", "", {"p"}}}},
    {'t', {{"Z", "", {0}}, {"B(h)", "", {0}}, {"S(p)", "", {"p"}}, {"F(p,q)", "", {"p", "q"}}}},
    {'t', {{"Z", "", {0}}, {"Y", "", {0}}, {"B(h)", "", {0}}, {"S(p)", "", {"p"}}, {"F(p,q)", "", {"q", "p"}}}},
    {'t', {{"#", "", {0}}, {"F(p,q)", "", {"p"}}, {"F(p,q)", "", {"q"}}, {"S(p)", "", {"p"}}}},
    {'i', {{"0", "", {0}}, {"#", "#>0", {"#-1"}}}},
    {'i', {{"#", "#<=0", {0}}, {"#", "#>0", {"#-1"}}}},
    {'i', {{"#", "#<2", {0}}, {"#", "#>=2", {"#-1", "#-2"}}}},
    {'i', {{"#", "#<4", {"#+1"}}, {"#", "#>=4", {0}}}},
    {'i', {{"#", "#<=0", {0}}, {"#", "#>0", {"#/1024", "#%2-1"}}}},
    {'i', {{"#", "", {0}}, {"#", "0<#<4", {"#-1"}}}},
};

typedef struct {
    const callable *relation;
    const char *callee;
    uint32_t driver;
    const char *inputs[MOST_WIDTH]; // variables, but for the driver
} recursion;

callable recursive_signature(writer *w) {
    const char *name = new_name(w, "R");
    const char *inputs = format(w, "%c", PICK(w, schemes).type);
    const char *others = random_signature(w, 0, chance(w, 10) ? 5 : 2);
    const size_t before = below(w, strlen(others) + 1);
    inputs = format(w, "%.*s%s%s", (int)before, others, inputs, others + before);
    return (callable){name, inputs, chance(w, 60) ? random_signature(w, 1, 1) : random_signature(w, 0, 3)};
}

// A value made from another: an accumulator's next value, or a result around that of the recursive call.
static const char *grow(writer *w, char type, const char *old) {
    static const char *const integers[] = {"#+$i", "#+1", "$i*#", "#*#", "$i-#", "Max(#,$i)", "#*1073741824+$i"};
    static const char *const lists[] = {"[$i|#]", "[$i|#]", "[$i|#]", "[$i,$i|#]", "Append(#,[$i])"};
    static const char *const trees[] = {"S(#)", "S(#)", "F(#,$t)", "F($t,#)", "F(#,#)", "F(B($i),S(#))", "T($i,$l,#)"};
    const char *form = "#";
    if (type == 'i' && chance(w, w->arithmetic)) form = PICK(w, integers);
    if (type == 'l') form = PICK(w, lists);
    if (type == 't') form = PICK(w, trees);
    return replace(w, expand(w, form, type, chance(w, 25)), "#", old);
}

static const char *recursive_arguments(writer *w, const recursion *shape, const char *smaller) {
    const char *text = "";
    for (uint32_t i = 0; shape->relation->inputs[i]; i++) {
        const char type = shape->relation->inputs[i];
        const char *argument = i == shape->driver ? smaller : shape->inputs[i];
        if (i != shape->driver && chance(w, 55))
            argument = chance(w, 60) ? grow(w, type, argument) : write_term(w, type, 1);
        text = append(w, text, ",", argument);
    }
    return text;
}

// Adds the call as a conjunct, and gives the variables of its outputs.
static void add_recursive_call(writer *w, const recursion *shape, const char *smaller, const char **results) {
    const char *types = shape->relation->outputs;
    const bool has_alternative = *types && chance(w, 20);
    const char *test = has_alternative && chance(w, 70) ? expand(w, "$c", 'i', 0) : NULL;
    const char *call = application(w, shape->callee, recursive_arguments(w, shape, smaller), "");
    if (has_alternative) {
        const char *other = chance(w, 50) ? write_terms(w, types, 1)
                                          : application(w, shape->callee, recursive_arguments(w, shape, smaller), "");
        call = test ? format(w, "IF %s THEN %s ELSE %s END", test, call, other) : format(w, "(%s | %s)", call, other);
    }
    const char *outputs = "";
    for (uint32_t i = 0; types[i]; i++) {
        results[i] = new_variable(w, types[i], false);
        outputs = append(w, outputs, ",", results[i]);
    }
    add_conjunct(w, append(w, call, "=", outputs));
}

// Adds the conjuncts of one case, and gives its outputs.
static const char *write_case(writer *w, const recursion *shape, const driver_case *step) {
    const char *types = shape->relation->outputs, *results[MOST_WIDTH] = {0};
    if (chance(w, 25)) add_statements(w, 2);
    for (uint32_t i = 0; i < 2 && step->smaller[i] && (i == 0 || chance(w, 65)); i++) {
        if (chance(w, 94)) {
            add_recursive_call(w, shape, step->smaller[i], results);
            continue;
        }
        const char *arguments = recursive_arguments(w, shape, step->smaller[i]);
        add_conjunct(w, strlen(types) == 1
                            ? format(w, "Set[%s](%s)=%s", shape->callee, arguments, new_variable(w, 'l', false))
                            : format(w, "Not[%s](%s)", shape->callee, arguments));
    }
    if (chance(w, 15)) add_statements(w, 2);
    const bool is_last_call = chance(w, 30);
    const char *outputs = "";
    for (uint32_t i = 0; types[i]; i++) {
        const char *output = results[i];
        if (!output || (!is_last_call && chance(w, 20)))
            output = write_term(w, types[i], results[i] ? 2 : chance(w, 40));
        else if (!is_last_call && chance(w, 80))
            output = grow(w, types[i], output);
        outputs = append(w, outputs, ",", output);
    }
    return outputs;
}

static void declare(writer *w, const char *name, char type) {
    if (w->rule.variable_count < MOST_VARIABLES)
        w->rule.variables[w->rule.variable_count++] = (variable){name, type, false, false};
}

static void declare_parts(writer *w, const char *pattern, char type) {
    if (strchr(pattern, 'h')) declare(w, "h", 'i');
    if (strchr(pattern, 'j')) declare(w, "j", 'i');
    if (strchr(pattern, 'p')) declare(w, "p", type);
    if (strchr(pattern, 'q')) declare(w, "q", type);
    if (strchr(pattern, '#')) declare(w, "n", type);
}

static const char *head_with(writer *w, const recursion *shape, const char *driver) {
    const char *head = "";
    for (uint32_t i = 0; shape->relation->inputs[i]; i++)
        head = append(w, head, ",", i == shape->driver ? driver : shape->inputs[i]);
    return head;
}

// One rule, in which an IF or `|` chooses the case.
static const char *write_single_rule(writer *w, const recursion *shape, const scheme *chosen, const char *pivot) {
    const rule_draft start = w->rule;
    const bool uses_if = chosen->type == 'i' && *chosen->cases[0].guard;
    const char *branches[COUNT_OF(chosen->cases)] = {0}, *choice = "";
    for (uint32_t c = 0; c < COUNT_OF(chosen->cases) && chosen->cases[c].pattern; c++) {
        const driver_case *step = &chosen->cases[c];
        w->rule = start;
        declare_parts(w, step->pattern, chosen->type);
        if (!uses_if && *step->pattern != '#') add_conjunct(w, format(w, "n=%s", step->pattern));
        if (!uses_if) add_conjunct(w, replace(w, step->guard, "^", pivot));
        const char *outputs = write_case(w, shape, step), *formula = "";
        bind_open_variables(w);
        for (uint32_t i = 0; i < w->rule.conjunct_count; i++) formula = append(w, formula, " & ", w->rule.conjuncts[i]);
        branches[c] = append(w, *formula || *outputs ? formula : "0=0", " & ", outputs);
        choice = append(w, choice, " | ", branches[c]);
    }
    const char *body = uses_if
                           ? format(w, "IF %s THEN %s ELSE %s END", chosen->cases[0].guard, branches[0], branches[1])
                           : format(w, "(%s)", choice);
    return format(w, "{%s : %s%s}", head_with(w, shape, "n"), *shape->relation->outputs ? "" : "? ", body);
}

static const char *write_cases(writer *w, const callable *relation, const char *callee, uint32_t driver) {
    const scheme *chosen;
    do chosen = &PICK(w, schemes);
    while (chosen->type != relation->inputs[driver]);
    recursion shape = {.relation = relation, .callee = callee, .driver = driver};
    w->rule = (rule_draft){0};
    for (uint32_t i = 0; relation->inputs[i]; i++)
        if (i != driver) shape.inputs[i] = new_variable(w, relation->inputs[i], false);
    w->limit = NO_NEW_VARIABLES;
    const char *pivot = write_term(w, 'i', 0);
    w->limit = ANYTHING;

    const rule_draft start = w->rule;
    const char *opening =
        format(w, "(%zu:%zu) %s", strlen(relation->inputs), strlen(relation->outputs), relation->name);
    const char *text = "";
    const bool single = chance(w, chosen->type == 'i' ? 45 : 15);
    if (single) text = format(w, "%s = %s;\n", opening, write_single_rule(w, &shape, chosen, pivot));
    for (uint32_t c = 0; !single && c < COUNT_OF(chosen->cases) && chosen->cases[c].pattern; c++) {
        const driver_case *step = &chosen->cases[c];
        w->rule = start;
        declare_parts(w, step->pattern, chosen->type);
        add_conjunct(w, replace(w, step->guard, "^", pivot));
        const char *outputs = write_case(w, &shape, step);
        text = format(w, "%s%s = %s;\n", text, opening, finish_graph(w, head_with(w, &shape, step->pattern), outputs));
    }
    return replace(w, text, "#", "n");
}

const char *write_recursion(writer *w, const callable *relation, bool alone) {
    uint32_t driver;
    do driver = below(w, strlen(relation->inputs));
    while (relation->inputs[driver] == 's');
    if (alone || chance(w, 85)) return write_cases(w, relation, "@", driver);
    const callable partner = {new_name(w, "R"), relation->inputs, relation->outputs};
    const char *first = write_cases(w, relation, partner.name, driver);
    return format(w, "%s%s", first, write_cases(w, &partner, relation->name, driver));
}
