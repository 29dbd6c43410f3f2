// A whole program. Written blindly, most would have no answer or no end, so each relation and each conjunct of the
// query is tried on the reference machine before it is kept.
#include "netfmt/flogol/flogol.h"
#include "tests/generator/writer.h"
#include "tests/reference/reference.h"

#include <stdlib.h>

enum { WORK_FOR_A_TRIAL = 40000, MOST_ANSWERS = 60, MOST_SIDE_RULES = 3 };

static const char declarations[] = "USE Lists, Arithm, Text, Maps;\n(0:1) Z, Y;\n(1:1) S, B;\n(2:1) F;\n(3:1) T;\n";

// Ways to bind a point that a compiler cannot see through, or cannot do early.
static const char helpers[] = "Same = {x,x :};\n"
                              "Either = {x,x,_ :} | {x,_,x :};\n"
                              "Late = {n,x,x : ? n<=0} | {n,x,y : ? n>0 & @(n-1,x,y)};\n"
                              "Hidden = {x : y ? (x=y | Late(0,0,1))};\n"
                              "Step[R] = R;\n";

static const callable library[] = {
    {"Append", "ll", "l"}, {"Append", "ll", "l"},     {"Length", "l", "i"}, {"Reverse", "l", "l"},
    {"Member", "l", "i"},  {"Select", "l", "il"},     {"Nth", "li", "i"},   {"Upto", "ii", "l"},
    {"Distinct", "l", ""}, {"Permutation", "l", "l"}, {"Sum", "l", "i"},    {"Sort", "l", "l"},
};

typedef struct {
    writer w;
    const char *plain;         // the definitions kept so far
    const char *module, *main; // the same in the composed program
    const char *rejected;      // a program that the front end refused: a fault of its own or of the generator
    uint32_t query_inputs, query_outputs;
    bool may_stay_undecided;
    generated_program program;
} draft;

typedef struct {
    bool finished, undecided;
    size_t answers;
} trial;

static trial try_query(draft *d, const char *more) {
    netfmt_buffer text = {0}, diagnostics = {0};
    netfmt_put_format(&text, "%s%s", d->plain, more);
    NETFMT_PUSH(text, 0);
    netfmt_grammar *grammar =
        netfmt_flogol_load(&(netfmt_flogol_request){.path = "plain.flg", .text = (char *)text.items}, &diagnostics);
    trial outcome = {0};
    if (grammar) {
        reference_result result = reference_run(grammar, WORK_FOR_A_TRIAL, REFERENCE_IN_ORDER);
        outcome = (trial){result.finished && result.lines.count <= MOST_ANSWERS, result.undecided, result.lines.count};
        reference_free_lines(&result.lines);
        netfmt_grammar_free(grammar);
    } else if (!d->rejected) {
        d->rejected = format(&d->w, "%s", (char *)text.items);
    }
    free(text.items);
    free(diagnostics.items);
    return outcome;
}

static definition define_something(writer *w, bool composes) {
    if (chance(w, composes ? 30 : 10)) {
        definition made = chance(w, 55) ? define_with_capture(w) : define_conditional(w);
        // Only the plain program runs in every mode.
        if (!composes) made.plain = made.composed;
        return made;
    }
    if (composes && chance(w, 50)) return chance(w, 65) ? define_composition(w) : define_with_parameters(w);
    const uint32_t kind = below(w, 100);
    if (kind < 13) return define_facts(w);
    if (kind < 30) return define_instance(w);
    definition made = {0};
    if (kind < 67) {
        made.relation = recursive_signature(w);
        made.plain = write_recursion(w, &made.relation, false);
    } else {
        made.relation.name = new_name(w, "R");
        made.relation.inputs = random_signature(w, 0, 3);
        made.relation.outputs = random_signature(w, *made.relation.inputs ? 0 : 1, 2);
        made.plain = write_rules(w, &made.relation);
    }
    made.composed = made.plain;
    return made;
}

// Whether the relation ends on a few known inputs, and has a value for some.
static bool is_lively(draft *d, const definition *made) {
    writer *w = &d->w;
    const uint32_t bigness = w->bigness;
    w->bigness = 0;
    const char *text = made->plain;
    for (uint32_t sample = 0; sample < 3; sample++) {
        const char *inputs = "";
        for (const char *type = made->relation.inputs; *type; type++)
            inputs = append(w, inputs, ",", write_literal(w, *type));
        w->rule = (rule_draft){0};
        text = format(w, "%sQUERY = {: ? %s};\n", text,
                      application(w, made->relation.name, inputs, new_variables(w, made->relation.outputs)));
    }
    w->bigness = bigness;
    const trial outcome = try_query(d, text);
    return outcome.finished && (outcome.answers > 1 || chance(w, outcome.answers ? 40 : 4)) &&
           (!outcome.undecided || chance(w, 15));
}

static void add_relation(draft *d, bool composes, bool in_module) {
    writer *w = &d->w;
    for (uint32_t tries = 0; tries < 4; tries++) {
        const definition made = define_something(w, composes);
        if (!is_lively(d, &made)) continue;
        d->plain = append(w, d->plain, "", made.plain);
        const char **home = in_module ? &d->module : &d->main;
        *home = append(w, *home, "", made.composed);
        if (made.table.name) NETFMT_PUSH(d->program.files, made.table);
        NETFMT_PUSH(w->callables, made.relation);
        return;
    }
}

// Shows most variables. The first output is a number where there is one, so that a best answer can be sought.
static const char *finish_query(draft *d) {
    writer *w = &d->w;
    const uint32_t inputs = d->query_inputs, outputs = d->query_outputs;
    const char *shown[MOST_VARIABLES], *first = "0", *head[2] = {"", ""};
    uint32_t count = 0;
    for (uint32_t i = 0; i < w->rule.variable_count; i++) {
        const variable *candidate = &w->rule.variables[i];
        if (chance(w, 12)) continue;
        if (candidate->type == 'i' && *first == '0')
            first = candidate->name;
        else
            shown[count++] = candidate->name;
    }
    head[1] = first;
    for (uint32_t place = 1; place < inputs + outputs; place++) {
        const char *point = count ? shown[--count] : "0";
        if (place == inputs + outputs - 1 && count) {
            while (count) point = append(w, point, ",", shown[--count]);
            point = format(w, "[%s]", point);
        }
        head[place > inputs] = append(w, head[place > inputs], ",", point);
    }
    const rule_draft before = w->rule;
    if (chance(w, 4)) add_conjunct(w, format(w, "Beats(%s)", first));
    const char *graph = finish_graph(w, head[0], head[1]);
    w->rule = before;
    return format(w, "QUERY = %s;\n", graph);
}

// The main rule grows while it has answers. A step that empties it is worth keeping too, as a rule beside it.
static const char *grow_query(draft *d, size_t own_relations) {
    writer *w = &d->w;
    const char *main_rule = "", *side_rules = "";
    uint32_t side_count = 0, steps_left = 2 + below(w, 5);
    w->rule = (rule_draft){0};
    for (uint32_t tries = 0; tries < 14 && steps_left; tries++) {
        const rule_draft before = w->rule;
        const bool calls_own = own_relations && chance(w, 65);
        if (calls_own) {
            const size_t age = chance(w, 40) ? 0 : below(w, own_relations);
            add_conjunct(w, write_call(w, &w->callables.items[w->callables.count - 1 - age], 2));
        }
        if (!calls_own || chance(w, 20)) add_conjunct(w, write_statement(w, 2));
        bind_open_variables(w);
        const char *rule = finish_query(d);
        const trial outcome = try_query(d, rule);
        if (outcome.finished && outcome.answers && !outcome.undecided) {
            main_rule = rule;
            steps_left--;
            continue;
        }
        if (outcome.finished && (!outcome.undecided || d->may_stay_undecided) && side_count < MOST_SIDE_RULES &&
            chance(w, 60)) {
            side_rules = append(w, side_rules, "", rule);
            side_count++;
        }
        w->rule = before;
    }
    if (!*main_rule && !*side_rules) return "QUERY = {:};\n";
    return chance(w, 50) ? append(w, main_rule, "", side_rules) : append(w, side_rules, "", main_rule);
}

// More rules of the query, each of which tests one relation.
static const char *write_probes(draft *d, size_t own_relations) {
    writer *w = &d->w;
    const char *rules = "";
    for (size_t left = 2 + 2 * own_relations; left; left--) {
        w->rule = (rule_draft){0};
        add_probe(w, random_callable(w));
        if (chance(w, w->mistakes)) add_statements(w, 3);
        const char *rule = finish_query(d);
        const trial outcome = try_query(d, rule);
        if (outcome.finished && (!outcome.undecided || d->may_stay_undecided)) rules = append(w, rules, "", rule);
    }
    return rules;
}

static void choose_character(writer *w) {
    static const uint32_t arithmetic[] = {0, 0, 30, 80, 100}, openness[] = {0, 0, 3, 8, 18};
    w->arithmetic = PICK(w, arithmetic);
    w->openness = PICK(w, openness);
}

generated_program generate_program(uint64_t seed) {
    draft d = {.w.random = seed * UINT64_C(0xD1342543DE82EF95), .module = helpers, .main = ""};
    writer *w = &d.w;
    d.plain = append(w, declarations, "", helpers);
    w->bigness = chance(w, 35) ? 5 + below(w, 35) : 0;
    w->noise = chance(w, 25) ? 3 : 0;
    w->fractions = chance(w, 30) ? 15 + below(w, 45) : 0;
    w->texts = chance(w, 20) ? 30 : 0;
    w->mistakes = chance(w, 20) ? 30 : 0;
    choose_character(w);
    const bool composes = chance(w, 25), keeps_character = chance(w, 50);
    const size_t borrowed = 1 + below(w, 3);
    for (size_t i = 0; i < borrowed; i++) {
        const callable chosen = PICK(w, library);
        NETFMT_PUSH(w->callables, chosen);
    }
    const uint32_t relations = 1 + below(w, 6), in_module = below(w, relations + 1);
    for (uint32_t i = 0; i < relations; i++) {
        add_relation(&d, composes, i < in_module);
        if (!keeps_character) choose_character(w);
    }
    d.query_inputs = chance(w, 10);
    d.query_outputs = 2 + below(w, 4);
    d.may_stay_undecided = chance(w, w->mistakes || w->noise ? 65 : 15);
    const size_t own_relations = w->callables.count - borrowed;
    const char *query = grow_query(&d, own_relations);
    if (chance(w, 70)) query = append(w, query, "", write_probes(&d, own_relations));

    d.program.plain = d.rejected ? d.rejected : append(w, d.plain, "", query);
    if (!d.rejected && (composes || d.program.files.count)) {
        d.program.composed = format(w, "USE Part;\n%s%s%s", declarations, d.main, query);
        const char *module = format(w, "MODULE Part =\n%s%sEND\n", declarations, d.module);
        NETFMT_PUSH(d.program.files, (generated_file){"Part.flg", module});
    }
    free(w->callables.items);
    d.program.arena = w->arena;
    return d.program;
}

void generated_program_free(generated_program *program) {
    free(program->files.items);
    netfmt_arena_free(&program->arena);
}
