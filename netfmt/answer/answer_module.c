#include "netfmt/answer/answer_module.h"

#include "netfmt/interner.h"
#include "netfmt/token.h"

#include <inttypes.h>
#include <stdlib.h>

// All of the module's wording, to be adapted here for another dialect.
#define OPENING "MODULE Answers =\n"
#define DECLARATION "(%" PRIu32 ":1) %s;\n"
#define RELATION "QUERY"
#define RULE_START RELATION " = "
#define RULE_END ";\n"
#define NEVER "?0=1"
#define FRACTION "Ratio"
#define USE_MAPS "USE Maps;\n"
#define CLOSING "END\n"

// Source may nest only so deep, so the brackets of a deeper value are cut at each multiple of this.
enum { DEEPEST_PIECE = 500 };

struct netfmt_module {
    netfmt_signature signature;
    bool *declared; // for each constructor
    netfmt_interner names;
    bool has_rules, has_fractions;
};

netfmt_module *netfmt_module_begin(netfmt_signature signature, netfmt_buffer *out) {
    netfmt_module *module = netfmt_allocate(1, sizeof *module);
    module->signature = signature;
    module->declared = netfmt_allocate(signature.constructor_count, sizeof *module->declared);
    module->declared[NETFMT_NIL] = module->declared[NETFMT_LCONS] = true;
    (void)netfmt_intern(&module->names, RELATION, strlen(RELATION));
    netfmt_put_text(out, OPENING);
    return module;
}

// A program of several files can have two constructors of one name, but one file cannot.
static bool claim_name(netfmt_module *module, const char *name, netfmt_buffer *error) {
    if (netfmt_intern_is_new(&module->names, name, strlen(name))) return true;
    netfmt_put_format(error, "no module can hold these answers: the name %s would have two meanings", name);
    return false;
}

static bool declare(netfmt_module *module, size_t index, netfmt_buffer *out, netfmt_buffer *error) {
    const netfmt_constructor constructor = module->signature.constructors[index];
    if (!claim_name(module, constructor.name, error)) return false;
    module->declared[index] = true;
    if (strcmp(constructor.name, NETFMT_MAP_NAME) == 0)
        netfmt_put_text(out, USE_MAPS);
    else
        netfmt_put_format(out, DECLARATION, constructor.inputs, constructor.name);
    return true;
}

static bool declare_all_in(netfmt_module *module, netfmt_reader *in, uint64_t values, netfmt_buffer *out,
                           netfmt_buffer *error) {
    for (; values; values--) {
        const netfmt_token token = netfmt_get_token(in);
        if (token.kind == NETFMT_TOKEN_CONSTANT && token.payload == NETFMT_FRACTION && !module->has_fractions) {
            module->has_fractions = true;
            if (!claim_name(module, FRACTION, error)) return false;
        }
        if (token.kind != NETFMT_TOKEN_CONSTRUCTOR) continue;
        values += module->signature.constructors[token.payload].inputs;
        if (!module->declared[token.payload] && !declare(module, token.payload, out, error)) return false;
    }
    return true;
}

// Copies the line, but gives each piece that is cut out a variable: `{:S(S(d1))?d1=S(S(Z))}`.
static void put_shallow_rule(netfmt_bytes line, netfmt_buffer *out) {
    NETFMT_VECTOR(size_t) starts = {0}; // in `out`, of the pieces that are open
    netfmt_buffer equations = {0};
    size_t depth = 0, pieces = 0, term = 0;
    bool in_string = false, escaped = false, has_formula = false;
    for (size_t i = 0; i + 1 < line.length; i++) {
        const uint8_t byte = line.data[i];
        NETFMT_PUSH(*out, byte);
        in_string ^= byte == '"' && !escaped;
        escaped = byte == '\\' && !escaped;
        if (in_string) continue;
        has_formula = has_formula || byte == '?';
        if ((byte == '(' || byte == '[') && ++depth % DEEPEST_PIECE == 0) NETFMT_PUSH(starts, term);
        if (byte == '(' || byte == '[' || byte == ',' || byte == '|') term = out->count;
        if ((byte == ')' || byte == ']') && depth-- % DEEPEST_PIECE == 0 && starts.count) {
            const size_t start = starts.items[--starts.count];
            netfmt_put_format(&equations, "&d%zu=", ++pieces);
            netfmt_put(&equations, out->items + start, out->count - start);
            out->count = start;
            netfmt_put_format(out, "d%zu", pieces);
        }
    }
    if (equations.count && !has_formula) equations.items[0] = '?';
    netfmt_put(out, equations.items, equations.count);
    NETFMT_PUSH(*out, '}');
    free(equations.items);
    free(starts.items);
}

bool netfmt_module_add(netfmt_module *module, netfmt_bytes answer, netfmt_bytes line, netfmt_buffer *out,
                       netfmt_buffer *error) {
    netfmt_reader in = netfmt_reader_of(answer);
    if (!declare_all_in(module, &in, (uint64_t)module->signature.inputs + module->signature.outputs, out, error))
        return false;
    while (netfmt_remaining(&in)) {
        for (uint64_t bindings = netfmt_get_unsigned(&in); bindings; bindings--) {
            (void)netfmt_get_unsigned(&in);
            if (!declare_all_in(module, &in, 1, out, error)) return false;
        }
    }
    netfmt_put_text(out, RULE_START);
    put_shallow_rule(line, out);
    netfmt_put_text(out, RULE_END);
    module->has_rules = true;
    return true;
}

static void put_blanks(uint32_t count, netfmt_buffer *out) {
    for (uint32_t i = 0; i < count; i++) netfmt_put_text(out, i ? ",_" : "_");
}

void netfmt_module_end(netfmt_module *module, netfmt_buffer *out) {
    // A relation needs a rule, so with no answers it gets one that never holds.
    if (!module->has_rules) {
        netfmt_put_text(out, RULE_START "{");
        put_blanks(module->signature.inputs, out);
        netfmt_put_text(out, ":");
        put_blanks(module->signature.outputs, out);
        netfmt_put_text(out, NEVER "}" RULE_END);
    }
    netfmt_put_text(out, CLOSING);
    free(module->declared);
    netfmt_interner_free(&module->names);
    free(module);
}
