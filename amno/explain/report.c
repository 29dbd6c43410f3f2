// What `amno check` shows of the compiled program.
#include "amno/compile/flow.h"
#include "amno/explain/plan_report.h"
#include "amno/term/trace.h"

#include <stdlib.h>

typedef NETFMT_VECTOR(const amno_direction *) directions;

static const amno_direction *callee_at(const amno_instruction *code) {
    return code->opcode >= AMNO_OP_JUMP_0 && code->opcode <= AMNO_OP_JUMP_MANY ? code->site->callee : NULL;
}

static void reach(directions *found, amno_hash_map *seen, const amno_direction *direction) {
    if (direction && (*amno_hash_slot(seen, amno_tagged(direction, 0)))++ == 0) NETFMT_PUSH(*found, direction);
}

// Those that the query and the inner searches reach through compiled code.
static directions directions_in_use(amno_program *program) {
    directions found = {0};
    amno_hash_map seen = {0};
    reach(&found, &seen, amno_entered_with(program, amno_query_operation(program), 0));
    for (const amno_relation *relation = program->relations; relation < program->relations + program->operation_count;
         relation++)
        if (relation->kind == AMNO_INNER)
            reach(&found, &seen,
                  amno_entered_with(program, AMNO_FIRST_RELATION + relation->source->searched, relation->inputs));
    for (size_t i = 0; i < found.count; i++)
        for (uint32_t at = 0; at < found.items[i]->instruction_count; at++)
            reach(&found, &seen, callee_at(&found.items[i]->code[at]));
    amno_hash_clear(&seen);
    return found;
}

static void warn_once(const amno_program *program, amno_hash_map *warned, amno_value position, const char *message,
                      netfmt_buffer *out) {
    if (position && (*amno_hash_slot(warned, position))++ == 0)
        netfmt_put_diagnostic(out, program->grammar, amno_unpack_position(position), "warning", message);
}

// How many of its rules may have an order to show.
static uint32_t planned_rules(const amno_program *program, const amno_direction *direction) {
    return direction->turns ? program->relations[direction->operation].source->rule_count : 0;
}

static uint32_t calls_in(const amno_program *program, const amno_direction *direction, uint32_t number) {
    const amno_net *rule = program->relations[direction->operation].rules[number];
    uint32_t count = 0;
    for (uint32_t i = 0; rule && i < rule->element_count; i++)
        count += program->relations[rule->elements[i].operation].kind != AMNO_LIGHT;
    return count;
}

void amno_put_warnings(amno_program *program, netfmt_buffer *out) {
    const directions found = directions_in_use(program);
    amno_hash_map warned = {0};
    for (size_t i = 0; i < found.count; i++) {
        warn_once(program, &warned, found.items[i]->guesses_at,
                  "this can only guess: none of the points that it inspects is bound, so the search may not end", out);
        warn_once(program, &warned, found.items[i]->waits_at,
                  "this can only wait: nothing gives it the values that it needs", out);
        for (uint32_t rule = 0; program->has_tables && rule < planned_rules(program, found.items[i]); rule++)
            if (calls_in(program, found.items[i], rule) >= 2)
                warn_once(
                    program, &warned, amno_find_cross_product(program, found.items[i], rule),
                    "this makes a cross product: nothing relates its rows to those of the other tables in the rule",
                    out);
    }
    amno_hash_clear(&warned);
    free(found.items);
}

static void put_direction(const amno_program *program, const amno_direction *direction, netfmt_buffer *out) {
    static const char *const names[] = {
        [AMNO_MODE_ANY] = "any", [AMNO_MODE_KNOWN] = "known", [AMNO_MODE_RESULT] = "fresh", [AMNO_MODE_HOLE] = "hole"};
    const amno_relation *relation = &program->relations[direction->operation];
    amno_put_operation(program, direction->operation, out);
    if (relation->source && relation->source->parent != NETFMT_NONE)
        netfmt_put_format(out, "@%u:%u", relation->source->position.line, relation->source->position.column);
    netfmt_put_text(out, "(");
    for (uint32_t i = 0; i <= relation->count; i++) {
        if (i == relation->inputs) netfmt_put_text(out, ":");
        if (i == relation->count) break;
        amno_put_separator(relation->source, i, i && i != relation->inputs ? "," : "", out);
        netfmt_put_text(out, names[direction->modes[i]]);
    }
    netfmt_put_text(out, direction->variant.is_plain           ? ") at first"
                         : amno_has_bounds(direction->variant) ? ") within bounds"
                                                               : ")");
}

void amno_put_plan(amno_program *program, netfmt_buffer *out) {
    const directions found = directions_in_use(program);
    for (size_t i = 0; i < found.count; i++) {
        const amno_direction *direction = found.items[i];
        const amno_relation *relation = &program->relations[direction->operation];
        if (relation->kind == AMNO_RULES && relation->stepped) {
            put_direction(program, direction, out);
            netfmt_put_text(out, "\n    too big to compile, so it is ordered as it runs\n");
        }
        for (uint32_t rule = 0; rule < planned_rules(program, direction); rule++) {
            if (calls_in(program, direction, rule) == 0) continue;
            put_direction(program, direction, out);
            netfmt_put_format(out, ", rule %u\n", rule + 1);
            amno_put_rule_plan(program, direction, rule, out);
        }
    }
    free(found.items);
}

static bool calls_stepper(const amno_direction *direction) {
    for (uint32_t at = 1; at < direction->instruction_count; at++) {
        const amno_instruction *code = &direction->code[at];
        const bool follows_end =
            code[-1].opcode >= AMNO_OP_JUMP_0 && code[-1].opcode <= AMNO_OP_STEP && code[-1].opcode != AMNO_OP_TALLY;
        if (code->opcode == AMNO_OP_EXPECT || code->opcode == AMNO_OP_EXPECT_BOUND ||
            (code->opcode == AMNO_OP_STEP && !follows_end))
            return true;
    }
    return false;
}

void amno_put_directions(amno_program *program, netfmt_buffer *out) {
    const directions found = directions_in_use(program);
    for (size_t i = 0; i < found.count; i++) {
        const amno_direction *direction = found.items[i];
        const amno_relation *relation = &program->relations[direction->operation];
        bool leaves_all_known = true;
        for (uint32_t place = 0; place < relation->count; place++) leaves_all_known &= direction->known_after[place];
        put_direction(program, direction, out);
        netfmt_put_format(out, ": %s%s%s\n", direction->determinate ? "determinate" : "may leave choices",
                          leaves_all_known ? "" : ", may leave points unbound",
                          relation->stepped          ? ", too big to compile"
                          : calls_stepper(direction) ? ", may use the stepper"
                                                     : "");
    }
    free(found.items);
}

static uint32_t register_count(const amno_instruction *code) {
    const bool has_subject = (code->opcode >= AMNO_OP_BUILD_0 && code->opcode <= AMNO_OP_BUILD_OPEN) ||
                             code->opcode == AMNO_OP_EXTEND_NODE ||
                             (code->opcode >= AMNO_OP_MATCH_0 && code->opcode <= AMNO_OP_MATCH_MANY) ||
                             code->opcode == AMNO_OP_OPEN_NODE;
    return code->count + (uint32_t)has_subject;
}

static void put_instruction(const amno_program *program, const amno_direction *direction, const amno_instruction *code,
                            netfmt_buffer *out) {
#define X(name, operands) {#name, operands},
    static const char *const table[][2] = {AMNO_INSTRUCTIONS(X)};
#undef X
    const amno_site *site = code->site ? code->site : &(amno_site){.callee = direction};
    const amno_instruction *first = direction->code;
    const uint16_t *registers = site->registers ? site->registers : code->registers;
    netfmt_put_format(out, "%5td  %-14s", code - first, table[code->opcode][0]);
    for (const char *operand = table[code->opcode][1]; *operand; operand++) {
        if (strchr("whoct", *operand)) netfmt_put_text(out, " ");
        switch (*operand) {
        case 'r': netfmt_put_format(out, " r%u", *registers++); break;
        case '*':
            for (uint32_t i = 0; i < register_count(code); i++) netfmt_put_format(out, " r%u", registers[i]);
            break;
        case 'm':
            for (uint32_t i = 0; i < code->count; i++)
                netfmt_put_format(out, " r%u=r%u", registers[code->count + i], registers[i]);
            break;
        case 'w': amno_put_term(program, NULL, code->word, out); break;
        case 'h': netfmt_put_text(out, program->grammar->constructors.items[amno_header_id(code->word)].name); break;
        case 'o': amno_put_operation(program, site->operation, out); break;
        case 'c': put_direction(program, site->callee, out); break;
        default:
            if (code->target)
                netfmt_put_format(out, "-> %td", code->target - first);
            else
                netfmt_put_text(out, "-> fail");
        }
    }
    if (site->map && site->map->may_fork) netfmt_put_text(out, " may fork");
    if (site->escape) netfmt_put_format(out, " escape %td", site->escape - first);
    while (out->items[out->count - 1] == ' ') out->count--;
    netfmt_put_text(out, "\n");
}

void amno_put_code(amno_program *program, netfmt_buffer *out) {
    const directions found = directions_in_use(program);
    for (size_t i = 0; i < found.count; i++) {
        const amno_direction *direction = found.items[i];
        put_direction(program, direction, out);
        netfmt_put_text(out, "\n");
        for (uint32_t at = 1; at < direction->instruction_count; at++)
            put_instruction(program, direction, &direction->code[at], out);
    }
    free(found.items);
}
