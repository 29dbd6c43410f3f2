// Calls that test one relation hard: on several values at once, and in a random direction.
#include "tests/generator/writer.h"

// Data, with open variables for some of its parts.
static const char *write_sample(writer *w, char type, uint32_t depth, uint32_t holes) {
    if (chance(w, holes)) return expand(w, chance(w, 60) ? "$o" : "$v", type, 0);
    if (type == 'l') {
        const char *items = "";
        for (uint32_t length = below(w, 6); length; length--)
            items = append(w, items, ",", write_sample(w, 'i', 0, holes));
        return format(w, "[%s]",
                      *items && chance(w, holes) ? append(w, items, "|", new_variable(w, 'l', true)) : items);
    }
    if (type != 't' || depth == 0 || chance(w, 20)) return write_literal(w, type);
    if (chance(w, 15)) return format(w, "B(%s)", write_sample(w, 'i', 0, holes));
    const char *first = write_sample(w, 't', depth - 1, holes);
    return chance(w, 50) ? format(w, "S(%s)", first)
                         : format(w, "F(%s,%s)", first, write_sample(w, 't', depth - 1, holes));
}

// A variable for each type, bound to a sample or to each of several.
static void bind_samples(writer *w, const char *signature, uint32_t holes, const char **names) {
    for (uint32_t i = 0, choices = 0; signature[i]; i++) {
        const char *value = write_sample(w, signature[i], 3, holes);
        if (choices < 2 && chance(w, 60)) {
            choices++;
            for (uint32_t more = 1 + below(w, 3); more; more--)
                value = append(w, value, ",", write_sample(w, signature[i], 3, holes));
            value = format(w, "Member([%s])", value);
        } else if (chance(w, 15)) {
            value = format(w, "Hidden(%s)", value);
        }
        names[i] = new_variable(w, signature[i], false);
        add_conjunct(w, format(w, "%s=%s", names[i], value));
    }
}

// Each point keeps its name with the given chance. The others are new, partly bound, or the same as another.
static const char *keep_some(writer *w, const char *signature, const char *const *names, uint32_t kept) {
    const char *text = "";
    for (uint32_t i = 0; signature[i]; i++) {
        static const char *const others[] = {"$n", "$n", "$n", "$o", "$~", "$v"};
        text = append(w, text, ",", chance(w, kept) ? names[i] : expand(w, PICK(w, others), signature[i], 1));
    }
    return text;
}

static void add_call(writer *w, const callable *callee, const char *const *inputs, uint32_t kept_inputs,
                     const char *const *outputs, uint32_t kept_outputs) {
    const char *given = keep_some(w, callee->inputs, inputs, kept_inputs);
    add_conjunct(w, application(w, callee->name, given, keep_some(w, callee->outputs, outputs, kept_outputs)));
}

void add_probe(writer *w, const callable *callee) {
    const char *inputs[MOST_WIDTH] = {0}, *outputs[MOST_WIDTH] = {0};
    const uint32_t holes = chance(w, 35) ? 10 + below(w, 30) : 0;
    bind_samples(w, callee->inputs, holes, inputs);
    if (chance(w, 12)) {
        bind_samples(w, callee->outputs, 30, outputs);
        add_call(w, callee, inputs, 60, outputs, 90);
        return;
    }
    for (uint32_t i = 0; callee->outputs[i]; i++) outputs[i] = new_variable(w, callee->outputs[i], false);
    if (holes && chance(w, 30)) add_conjunct(w, expand(w, "$<$?$v<>$=", 'i', 1));
    add_call(w, callee, inputs, 100, outputs, holes ? 80 : 100);
    // The first call found outputs that fit, so a second may start from them.
    if (chance(w, 50)) add_call(w, callee, inputs, 55, outputs, 85);
}
