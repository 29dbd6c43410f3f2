#include "amno/compile/template_relation.h"

#include "amno/codec/frame_template.h"
#include "amno/compile/rule_net.h"
#include "amno/compile/traits.h"

static bool has_code_for(const amno_net *map, uint32_t inputs) {
    for (uint32_t i = 0; i < map->element_count; i++)
        if (map->elements[i].operation == AMNO_EACH) return false;
    return inputs + map->head_count <= AMNO_WIDEST_COMPILED;
}

static void define(amno_program *program, amno_relation *relation, netfmt_bytes frame_template) {
    netfmt_arena *arena = &program->arena;
    const amno_instruction *enter = amno_read_template(program, arena, frame_template, 0) + 1;
    const amno_net *map = enter->site->map;
    if (!has_code_for(map, enter->count)) return;
    const amno_net *rule = amno_rule_of_map(program, map, enter->count);
    if (rule && !amno_can_compile(rule)) return;
    const netfmt_relation source = {.name = "", .kind = NETFMT_RULES, .rule_count = 1, .parent = NETFMT_NONE};
    *relation = (amno_relation){.kind = AMNO_RULES,
                                .source = netfmt_arena_duplicate(arena, &source, 1, sizeof source),
                                .inputs = enter->count,
                                .count = enter->count + map->head_count,
                                .rules = netfmt_arena_duplicate(arena, (const void *)&rule, 1, sizeof rule),
                                .frame_template = netfmt_arena_duplicate(arena, map, 1, sizeof *map)};
    amno_find_template_traits(program, relation);
}

uint32_t amno_template_relation(amno_program *program, netfmt_bytes frame_template) {
    if (program->options.trace) return NETFMT_NONE;
    amno_lock(program);
    uint32_t number = netfmt_interned(&program->templates, frame_template.data, frame_template.length);
    if (number == NETFMT_NONE && program->templates.keys.count < AMNO_MOST_COMPILED_TEMPLATES) {
        number = netfmt_intern(&program->templates, frame_template.data, frame_template.length);
        define(program, &program->relations[program->operation_count + number], frame_template);
    }
    amno_unlock(program);
    const bool is_defined =
        number != NETFMT_NONE && program->relations[program->operation_count + number].frame_template;
    return is_defined ? program->operation_count + number : NETFMT_NONE;
}
