// Random relations that are not recursive: rules, guarded rules, facts, and instances of relations with parameters.
#include "tests/generator/writer.h"

static const char *finish_rule(writer *w, const char *head, const char *outputs) {
    add_statements(w, chance(w, 20) ? 4 : 1);
    return finish_graph(w, head, write_terms(w, outputs, 2));
}

const char *write_graph(writer *w, const char *inputs, const char *outputs) {
    w->rule = (rule_draft){0};
    return finish_rule(w, chance(w, 80) ? new_variables(w, inputs) : write_patterns(w, inputs, 1), outputs);
}

const char *some_relation(writer *w, const char *inputs, const char *outputs) {
    for (uint32_t tries = 0; tries < 10; tries++) {
        const callable *old = random_callable(w);
        if (strcmp(old->inputs, inputs) == 0 && strcmp(old->outputs, outputs) == 0) return old->name;
    }
    return write_graph(w, inputs, outputs);
}

// Rules with one head, whose guards exclude each other or only nearly do.
static const char *write_guarded_rules(writer *w, const callable *relation) {
    static const char *const guards[][3] = {
        {"A<B", "A>=B"},
        {"A<=B", "A>B"},
        {"A<B", "B<=A"},
        {"A=B", "A<>B"},
        {"A<B", "A=B", "A>B"},
        {"A<=B", "A>=B"},
        {"A<B", "A<=B"},
        {"A<B", "B>=A"},
        {"A<B", "A<>B"},
        {"A<=B", "A=B", "B<A"},
        {"A<B", "A>=B", "A>1"},
        {"A<2", "A>1"},
        {"A<2", "A>0"},
        {"A=0", "A>0"},
        {"A=1", "A>0"},
        {"A<>0", "A<>1"},
        {"A=0", "A<>0", "B=1"},
        {"A<B", "A+1>B"},
        {"(A+0)%2=0", "(A+0)%2=1"},
        {"A,B<>0,1", "A=0"},
        {"A<=1", "A>=2"},
        {"A>0", "A<1"},
        {"A<1.5", "A>1"},
        {"IsInteger(A)", "A<B"},
    };
    w->rule = (rule_draft){0};
    const char *head = chance(w, 70) ? new_variables(w, relation->inputs) : write_patterns(w, relation->inputs, 1);
    const char type = (char)(strchr(relation->inputs, 's') && chance(w, 50) ? 's' : 'i');
    w->limit = NO_NEW_VARIABLES;
    const char *left = write_term(w, type, chance(w, 25));
    const char *right = write_term(w, type, chance(w, 25));
    w->limit = ANYTHING;
    const rule_draft start = w->rule;
    const char *const *chosen = PICK(w, guards);
    const char *text = "";
    for (uint32_t i = 0; i < 3 && chosen[i]; i++) {
        w->rule = start;
        if (chance(w, 15)) add_statements(w, 1);
        const char *guard = replace(w, replace(w, chosen[i], "A", "#"), "B", "^");
        add_conjunct(w, replace(w, replace(w, guard, "#", left), "^", right));
        text = format(w, "%s%s = %s;\n", text, relation->name, finish_rule(w, head, relation->outputs));
    }
    return text;
}

const char *write_rules(writer *w, const callable *relation) {
    if (strpbrk(relation->inputs, "is") && chance(w, 35)) return write_guarded_rules(w, relation);
    const char *text = "";
    for (uint32_t left = 1 + below(w, chance(w, 15) ? 9 : 3); left; left--) {
        w->rule = (rule_draft){0};
        const bool fits_all = left == 1 && chance(w, 60);
        const char *head = fits_all ? new_variables(w, relation->inputs) : write_patterns(w, relation->inputs, 2);
        text = format(w, "%s%s = %s;\n", text, relation->name, finish_rule(w, head, relation->outputs));
    }
    return text;
}

static const char *write_cells(writer *w, const char *signature, bool literals_alone) {
    const char *text = "";
    for (; *signature; signature++) {
        const char *cell;
        if (literals_alone || chance(w, 70)) {
            // A CSV file has no escapes, and a row of empty cells is no row.
            do cell = write_literal(w, *signature);
            while (literals_alone && (strchr(cell, '\\') || strcmp(cell, "\"\"") == 0));
        } else {
            cell = write_pattern(w, *signature, 2);
        }
        text = append(w, text, ",", cell);
    }
    return text;
}

static const char *column_numbers(writer *w, size_t first, size_t count) {
    const char *text = "";
    for (size_t i = 0; i < count; i++) text = append(w, text, ",", format(w, "%zu", first + i));
    return text;
}

definition define_facts(writer *w) {
    static const char *const tables[][2] = {{"i", "i"}, {"i", "i"},   {"i", "ii"}, {"ii", "i"}, {"s", "i"}, {"i", "s"},
                                            {"", "i"},  {"is", "si"}, {"ii", ""},  {"i", ""},   {"", "ii"}};
    const bool literals_alone = chance(w, 55);
    const char *const *columns = PICK(w, tables);
    definition made = {.relation = {new_name(w, "R"), columns[0], columns[1]}, .plain = ""};
    callable *relation = &made.relation;
    if (!literals_alone) {
        relation->inputs = random_signature(w, 1, 2);
        relation->outputs = random_signature(w, 0, 2);
    }
    const char *rows = "";
    for (uint32_t left = 2 + below(w, chance(w, 30) ? 40 : 9); left; left--) {
        w->rule = (rule_draft){0};
        const char *inputs = write_cells(w, relation->inputs, literals_alone);
        const char *outputs = write_cells(w, relation->outputs, literals_alone);
        made.plain = format(w, "%s%s = {%s : %s};\n", made.plain, relation->name, inputs, outputs);
        rows = format(w, "%s%s\n", rows, append(w, inputs, ",", outputs));
    }
    made.composed = made.plain;
    if (literals_alone && chance(w, 50)) {
        const size_t inputs = strlen(relation->inputs);
        made.table = (generated_file){format(w, "%s.csv", relation->name), rows};
        made.composed = format(w, "%s = CSV \"%s\" {%s : %s};\n", relation->name, made.table.name,
                               column_numbers(w, 1, inputs), column_numbers(w, 1 + inputs, strlen(relation->outputs)));
    }
    return made;
}

// A relation whose transitive image is mostly finite.
static const char *write_step(writer *w, const char *signature) {
    if (strcmp(signature, "l") == 0 && chance(w, 50)) return "{[_|rest] : rest} | {[a,b|rest] : [b,a|rest]}";
    if (strcmp(signature, "t") == 0 && chance(w, 50)) return "{S(a) : a} | {F(a,b) : (a|b|F(b,a))}";
    const char *step = some_relation(w, signature, signature);
    if (strcmp(signature, "ii") == 0) return format(w, "%s >> {a,b : a%%3,(a+b|b)%%2}", step);
    if (strcmp(signature, "i") != 0 || chance(w, 25)) return step;
    return format(w, chance(w, 50) ? "%s >> {a : a%%5}" : "(%s | {a : a+1}) >> {a : a%%6}", step);
}

// With no Closure around it, a step may be called in any direction.
static callable remember_something(writer *w) {
    static const char *const recursions[] = {"Memo[# | {a : @(#(a))}]", "Memo[{a : #(@(a))} | #]",
                                             "Memo[# | {a : @(@(a))}]",
                                             "Memo[{a : a} | {a : b ? @(a)=c & #(c)=b & b<>a}]"};
    static const char *const costs[] = {"Least[{a,#(a) : 1} | {a,#(b) : @(a,b)+1}]",
                                        "Least[{a,b : Abs(b) ? #(a)=b} | {a,c : @(a,b)+@(b,c)}]",
                                        "Greatest[{a,b : b ? #(a)=b} | {a,c : Min(@(a,b),c) ? #(b)=c}]"};
    static const char *const folds[] = {"Memo", "Memo", "Count", "Total", "Least", "Greatest"};
    const uint32_t kind = below(w, 10);
    if (kind < 4) {
        const char *form = kind < 3 ? PICK(w, recursions) : PICK(w, costs);
        const char *step = format(w, "Step[%s]", write_step(w, "i"));
        return (callable){replace(w, form, "#", step), kind < 3 ? "i" : "ii", "i"};
    }
    const char *fold = PICK(w, folds);
    const callable *old = random_callable(w);
    const bool reuses = *fold == 'T' ? strcmp(old->outputs, "i") == 0 : *old->outputs || *fold == 'M' || *fold == 'C';
    const char *inputs = reuses ? old->inputs : random_signature(w, 0, 2), *outputs = reuses ? old->outputs : "i";
    const char *searched = reuses ? old->name : write_graph(w, inputs, outputs);
    return (callable){format(w, "%s[%s]", fold, searched), inputs, *fold == 'C' ? "i" : outputs};
}

definition define_instance(writer *w) {
    static const char *const steps[] = {"i", "i", "i", "ii", "l", "t", "s"};
    callable instance;
    const uint32_t kind = below(w, 17);
    if (kind >= 10) {
        instance = remember_something(w);
    } else if (kind < 4) {
        const callable *old = random_callable(w);
        const bool reuses = strlen(old->outputs) == 1;
        const char *inputs = reuses ? old->inputs : random_signature(w, 0, 2);
        const char *searched = reuses ? old->name : write_graph(w, inputs, chance(w, 70) ? "i" : "t");
        instance = (callable){format(w, "%s[%s]", kind < 2 ? "Set" : "Bag", searched), inputs, "l"};
    } else if (kind < 8) {
        const char *points = PICK(w, steps);
        instance = (callable){format(w, "%s[%s]", kind < 6 ? "Closure" : "Distance", write_step(w, points)), points,
                              kind < 6 ? points : format(w, "%si", points)};
    } else if (kind == 8) {
        instance = (callable){format(w, "Map[%s]", some_relation(w, "i", "i")), "l", "l"};
    } else if (chance(w, 50)) {
        instance = (callable){format(w, "Fold[%s]", some_relation(w, "ii", "i")), "il", "i"};
    } else {
        instance = (callable){format(w, "All[%s]", some_relation(w, "i", "")), "l", ""};
    }
    const char *name = new_name(w, "R");
    const char *text = format(w, "%s = %s;\n", name, instance.name);
    return (definition){.relation = {name, instance.inputs, instance.outputs}, .plain = text, .composed = text};
}
