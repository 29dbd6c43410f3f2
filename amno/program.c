#include "amno/core/program.h"

#include "amno/builtin/date_check.h"
#include "amno/builtin/key_check.h"
#include "amno/builtin/ordered_index.h"
#include "amno/builtin/table_image.h"
#include "amno/compile/analyse.h"
#include "amno/memo/lifetime.h"
#include "amno/native/native.h"
#include "amno/term/map.h"

#include <stdlib.h>

static void rank_constructors(amno_program *program) {
    const size_t count = program->grammar->constructors.count;
    program->constructor_ranks = netfmt_arena_allocate(&program->arena, count, sizeof(uint32_t));
    netfmt_rank_constructors(program->grammar->constructors.items, count, program->constructor_ranks);
}

static const netfmt_system_relation *shortcut_of(const netfmt_grammar *grammar, const netfmt_relation *relation) {
    const char *module = relation->kind == NETFMT_RULES ? netfmt_standard_file_of(grammar, relation->position) : NULL;
    if (!module) return NULL;
    netfmt_buffer spelling = {0};
    netfmt_put_format(&spelling, "%.*s.%s_%c", (int)strcspn(module, "."), module, relation->name, 0);
    const netfmt_system_relation *found = NULL;
    for (uint32_t id = 0; id < NETFMT_SYSTEM_COUNT && !found; id++)
        if (strcmp(netfmt_system_relations[id].spelling, (const char *)spelling.items) == 0)
            found = &netfmt_system_relations[id];
    free(spelling.items);
    return found && found->inputs == relation->inputs && found->outputs == relation->outputs ? found : NULL;
}

static amno_relation describe(const netfmt_grammar *grammar, uint32_t operation) {
    if (operation < NETFMT_SYSTEM_COUNT) {
        const netfmt_system_relation *system = &netfmt_system_relations[operation];
        return (amno_relation){.kind = operation == NETFMT_RANGE ? AMNO_RANGE : AMNO_LIGHT,
                               .inputs = system->inputs,
                               .count = system->inputs + system->outputs,
                               .awaited = operation == NETFMT_RANGE ? system->inputs : 0,
                               .has_choice = operation == NETFMT_RANGE};
    }
    if (operation < AMNO_EACH) return (amno_relation){.kind = AMNO_LIGHT, .inputs = 2, .count = 2};
    if (operation == AMNO_LABEL) return (amno_relation){.kind = AMNO_BEGUN, .inputs = 3, .count = 3};
    if (operation < AMNO_FIRST_RELATION) return (amno_relation){.kind = AMNO_BEGUN, .inputs = 1, .count = 2};
    const netfmt_relation *source = &grammar->relations.items[operation - AMNO_FIRST_RELATION];
    return (amno_relation){.kind = source->kind == NETFMT_RULES   ? AMNO_RULES
                                   : source->kind == NETFMT_TABLE ? AMNO_TABLE
                                                                  : AMNO_INNER,
                           .source = source,
                           .awaited = netfmt_awaited_points(source),
                           .remembered = netfmt_is_remembered(source->kind) || source->kind == NETFMT_WHEN_KNOWN,
                           .shortcut = shortcut_of(grammar, source),
                           .inputs = source->inputs,
                           .count = source->inputs + source->outputs};
}

static bool has_within(const netfmt_relation *relation) {
    for (uint32_t i = 0; relation->kind == NETFMT_RULES && i < relation->rule_count; i++)
        for (uint32_t at = 0; at < relation->rules[i].element_count; at++) {
            const netfmt_element *element = &relation->rules[i].elements[at];
            if (element->kind == NETFMT_SYSTEM && element->id == NETFMT_WITHIN) return true;
        }
    return false;
}

static void list_writers(amno_program *program) {
    const netfmt_grammar *grammar = program->grammar;
    for (size_t number = grammar->relations.count; number-- > 0;) {
        const netfmt_relation *relation = &grammar->relations.items[number];
        for (uint32_t i = 0; relation->kind == NETFMT_RULES && i < relation->rule_count; i++) {
            for (const netfmt_element *element = relation->rules[i].elements;
                 element < relation->rules[i].elements + relation->rules[i].element_count; element++)
                if (element->kind >= NETFMT_SYSTEM)
                    *amno_hash_slot(&program->writers, amno_pack_position(element->position) | 1) = number + 1;
        }
    }
}

void amno_program_abandon(amno_program *program) {
    atomic_store(&program->is_broken, true);
}

amno_program *amno_program_new(const netfmt_grammar *grammar, const amno_options *options) {
    amno_program *program = netfmt_allocate(1, sizeof *program);
    program->grammar = grammar;
    program->options = *options;
    amno_choose_back_end(program);
    atomic_flag_clear(&program->lock);
    rank_constructors(program);
    amno_open_constants(program);
    amno_describe_maps(program);
    program->operation_count = AMNO_FIRST_RELATION + (uint32_t)grammar->relations.count;
    program->relations = netfmt_arena_allocate(&program->arena, program->operation_count + AMNO_MOST_COMPILED_TEMPLATES,
                                               sizeof(amno_relation));
    for (uint32_t operation = 0; operation < program->operation_count; operation++)
        program->relations[operation] = describe(grammar, operation);
    for (size_t i = 0; i < grammar->relations.count; i++)
        program->has_domains |= has_within(&grammar->relations.items[i]);
    amno_find_codes(program);
    amno_find_stray_dates(program);
    amno_open_memo(program);
    amno_analyse(program);
    amno_mark_remembering_cycles(program);
    list_writers(program);
    return program;
}

void amno_program_free(amno_program *program) {
    if (!program) return;
    for (uint32_t i = 0; i < program->operation_count; i++) amno_free_ordered_indexes(&program->relations[i]);
    for (size_t i = 0; i < program->directions.count; i++) free(program->directions.items[i]->callers.items);
    for (size_t i = 0; i < program->switches.count; i++) amno_hash_clear(&program->switches.items[i]->cases);
    for (size_t i = 0; i < program->own_indexes.count; i++) free(program->own_indexes.items[i]);
    free((void *)program->own_indexes.items);
    amno_hash_clear(&program->codes);
    amno_hash_clear(&program->stray_dates);
    free(program->directions.items);
    free(program->switches.items);
    netfmt_interner_free(&program->templates);
    amno_free_native(program);
    amno_free_memo(program);
    netfmt_arena_free(&program->arena);
    amno_hash_clear(&program->writers);
    free(program);
}
