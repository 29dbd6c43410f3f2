// Relations written twice: with compositions, folds, indices or parameters, and in plain graphs.
#include "tests/generator/writer.h"

typedef struct {
    callable plain;          // a name
    const char *definitions; // of that name, and of those of its parts
    const char *composed;    // a rel
    const char *helpers;     // definitions that `composed` needs
} twin;

static twin name_rel(writer *w, const char *rel, const char *inputs, const char *outputs) {
    const char *name = new_name(w, "W");
    return (twin){{name, inputs, outputs}, format(w, "%s = %s;\n", name, rel), rel, ""};
}

static const char *apply(writer *w, const twin *part, const char *inputs, const char *outputs) {
    return application(w, part->plain.name, inputs, outputs);
}

static twin join(writer *w, const char *sign, twin a, twin b) {
    w->rule = (rule_draft){0};
    const bool shares_inputs = strcmp(sign, ">>") != 0 && strcmp(sign, "#") != 0;
    const bool shares_outputs = strcmp(sign, "|") == 0 || strcmp(sign, "&") == 0;
    const bool joins_outputs = strcmp(sign, "#") == 0 || strcmp(sign, "**") == 0;
    const char *a_in = new_variables(w, a.plain.inputs), *a_out = new_variables(w, a.plain.outputs);
    const char *b_in = shares_inputs ? a_in : *sign == '#' ? new_variables(w, b.plain.inputs) : a_out;
    const char *b_out = shares_outputs ? a_out : new_variables(w, b.plain.outputs);
    const char *graph = format(w, "{%s : %s ? %s %s %s}", *sign == '#' ? append(w, a_in, ",", b_in) : a_in,
                               joins_outputs ? append(w, a_out, ",", b_out) : b_out, apply(w, &a, a_in, a_out),
                               *sign == '|' ? "|" : "&", apply(w, &b, b_in, b_out));
    twin joined = name_rel(w, graph, *sign == '#' ? append(w, a.plain.inputs, "", b.plain.inputs) : a.plain.inputs,
                           joins_outputs ? append(w, a.plain.outputs, "", b.plain.outputs) : b.plain.outputs);
    joined.definitions = format(w, "%s%s%s", a.definitions, b.definitions, joined.definitions);
    joined.composed = format(w, "(%s %s %s)", a.composed, sign, b.composed);
    joined.helpers = append(w, a.helpers, "", b.helpers);
    return joined;
}

static twin invert(writer *w, twin a) {
    w->rule = (rule_draft){0};
    const char *inputs = new_variables(w, a.plain.inputs), *outputs = new_variables(w, a.plain.outputs);
    twin inverse = name_rel(w, format(w, "{%s : %s ? %s}", outputs, inputs, apply(w, &a, inputs, outputs)),
                            a.plain.outputs, a.plain.inputs);
    inverse.definitions = append(w, a.definitions, "", inverse.definitions);
    inverse.composed = format(w, "(~%s)", a.composed);
    inverse.helpers = a.helpers;
    return inverse;
}

// A graph for each number from 1 up, joined by the sign. It is written as a fold, or by recursion on an index.
static twin repeat(writer *w, const char *sign, const char *inputs, const char *outputs, uint32_t count) {
    w->has_constant = true;
    const char *graph = write_graph(w, inputs, outputs);
    w->has_constant = false;
    twin all = name_rel(w, replace(w, graph, CONSTANT_MARK, "1"), inputs, outputs);
    for (uint32_t i = 2; i <= count; i++) {
        const twin next = name_rel(w, replace(w, graph, CONSTANT_MARK, format(w, "%u", i)), inputs, outputs);
        all = join(w, sign, all, next);
    }
    const char *body = replace(w, graph, CONSTANT_MARK, "I");
    if (chance(w, 60)) {
        all.composed = format(w, "((%s I=1..%u) %s)", sign, count, body);
        return all;
    }
    const char *name = new_name(w, "N");
    all.composed = format(w, "%s[%u]", name, count);
    all.helpers = chance(w, 50)
                      ? format(w, "%s[I] = %s[I-1] %s %s;\n%s[1] = %s;\n", name, name, sign, body, name,
                               replace(w, graph, CONSTANT_MARK, "1"))
                      : format(w, "%s[I] = IF I<2 THEN %s ELSE %s[I-1] %s %s END;\n", name, body, name, sign, body);
    return all;
}

static twin compose(writer *w, const char *inputs, const char *outputs, uint32_t depth) {
    if (depth-- == 0) return name_rel(w, some_relation(w, inputs, outputs), inputs, outputs);
    const size_t input_split = below(w, strlen(inputs) + 1), output_split = below(w, strlen(outputs) + 1);
    const char *first_inputs = format(w, "%.*s", (int)input_split, inputs);
    const char *first_outputs = format(w, "%.*s", (int)output_split, outputs);
    twin a;
    switch (below(w, 9)) {
    case 0: a = compose(w, inputs, outputs, depth); return join(w, "|", a, compose(w, inputs, outputs, 0));
    case 1:
        a = compose(w, inputs, outputs, 0);
        // The second use shares the definitions of the first.
        twin again = a;
        again.definitions = "";
        return join(w, "&", a, join(w, "|", compose(w, inputs, outputs, depth), again));
    case 2:
    case 3:
        a = compose(w, inputs, random_signature(w, 0, 2), depth);
        return join(w, ">>", a, compose(w, a.plain.outputs, outputs, depth));
    case 4:
        a = compose(w, first_inputs, first_outputs, depth);
        return join(w, "#", a, compose(w, inputs + input_split, outputs + output_split, depth));
    case 5:
        a = compose(w, inputs, first_outputs, depth);
        return join(w, "**", a, compose(w, inputs, outputs + output_split, depth));
    case 6:
        a = compose(w, inputs, random_signature(w, 0, 2), 0);
        return join(w, "->", a, compose(w, inputs, outputs, depth));
    case 7: {
        const char *mirrored_inputs = outputs, *mirrored_outputs = inputs;
        return invert(w, compose(w, mirrored_inputs, mirrored_outputs, depth));
    }
    default: return repeat(w, strcmp(inputs, outputs) == 0 ? ">>" : "|", inputs, outputs, 1 + below(w, 3));
    }
}

definition define_composition(writer *w) {
    static const char *const signs[] = {"|", "&", ">>", "#", "**"};
    const bool folds = chance(w, 25);
    const char *inputs = random_signature(w, 0, 2), *outputs = random_signature(w, 1, 2), *sign = PICK(w, signs);
    const twin made = folds ? repeat(w, sign, inputs, *sign == '>' ? inputs : outputs, 2)
                            : compose(w, inputs, outputs, 1 + below(w, 2));
    return (definition){.relation = made.plain,
                        .plain = made.definitions,
                        .composed = format(w, "%s%s = %s;\n", made.helpers, made.plain.name, made.composed)};
}

definition define_with_parameters(writer *w) {
    const callable argument = *random_callable(w), parameter = {RELATION_MARK, argument.inputs, argument.outputs};
    const char *constant = write_literal(w, 'i');
    callable relation = recursive_signature(w);
    const char *name = relation.name, *general = new_name(w, "G");
    relation.name = "\3";
    w->favourite = &parameter;
    w->has_constant = true;
    const char *text = chance(w, 50) ? write_recursion(w, &relation, true) : write_rules(w, &relation);
    w->favourite = NULL;
    w->has_constant = false;

    const char *plain = replace(w, replace(w, text, RELATION_MARK, argument.name), CONSTANT_MARK, constant);
    const char *composed = replace(w, replace(w, text, RELATION_MARK, "P"), CONSTANT_MARK, "K");
    composed = replace(w, composed, relation.name, format(w, "%s[P,K]", general));
    return (definition){.relation = {name, relation.inputs, relation.outputs},
                        .plain = replace(w, plain, relation.name, name),
                        .composed = format(w, "%s%s = %s[%s,%s];\n", composed, name, general, argument.name, constant)};
}
