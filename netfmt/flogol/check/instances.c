#include "netfmt/flogol/check/instances.h"

#include "netfmt/flogol/report.h"
#include "netfmt/text.h"

#include <stdlib.h>

// Names of instances hold those of their arguments, so without a cut they could double at each level.
enum { NAME_BYTES = 100, SPELT_CONSTANT_BYTES = 32 };

// A key for an interner: an address, and two words for each argument or parameter.
typedef struct {
    int64_t words[1 + 2 * FLOGOL_PARAMETER_LIMIT];
    size_t count;
} key;

static void start_key(key *built, const void *address) {
    built->words[0] = (int64_t)(intptr_t)address;
    built->count = 1;
}

static void extend_key(key *built, int64_t tag, int64_t value) {
    built->words[built->count++] = tag;
    built->words[built->count++] = value;
}

static size_t key_bytes(const key *built) {
    return built->count * sizeof *built->words;
}

// Takes over `text`.
static const char *keep_name(flogol_compiler *compiler, netfmt_buffer *text, const char *closer) {
    if (text->count > NAME_BYTES) {
        for (text->count = NAME_BYTES; !netfmt_starts_character(text->items[text->count]);) text->count--;
        netfmt_put_text(text, "...");
    }
    netfmt_put(text, closer, strlen(closer) + 1);
    const char *kept = netfmt_arena_duplicate(&compiler->arena, text->items, text->count, 1);
    free(text->items);
    return kept;
}

flogol_meaning flogol_meaning_of(const flogol_node *node) {
    switch (node->kind) {
    case NODE_INSTANCE: return (flogol_meaning){.kind = MEANS_INSTANCE, .instance = node->instance};
    case NODE_LITERAL: return (flogol_meaning){.kind = MEANS_LITERAL, .literal = node->literal};
    default:
        return (flogol_meaning){.kind = node->kind == NODE_SYSTEM ? MEANS_SYSTEM : MEANS_CONSTRUCTOR, .id = node->id};
    }
}

const char *flogol_name_of(flogol_compiler *compiler, flogol_meaning meaning) {
    switch (meaning.kind) {
    case MEANS_CONSTRUCTOR: return compiler->grammar->constructors.items[meaning.id].name;
    case MEANS_SYSTEM: return netfmt_system_relations[meaning.id].spelling;
    case MEANS_INSTANCE: return meaning.instance->name;
    case MEANS_LITERAL: break;
    default: return "this";
    }
    netfmt_buffer text = {0};
    if (!netfmt_literal_is_constant(meaning.literal))
        netfmt_put_short_literal(&text, meaning.literal);
    else if (netfmt_pool_constant(&compiler->pool, meaning.literal).bytes.length <= SPELT_CONSTANT_BYTES)
        netfmt_put_constant(&text, netfmt_pool_constant(&compiler->pool, meaning.literal));
    else
        netfmt_put_text(&text, netfmt_pool_is_string(&compiler->pool, meaning.literal) ? "\"...\"" : "...");
    return keep_name(compiler, &text, "");
}

static const char *name_with(flogol_compiler *compiler, const flogol_symbol *symbol, const flogol_meaning *arguments,
                             uint32_t count) {
    if (count == 0) return flogol_spelling(compiler, symbol->name);
    netfmt_buffer text = {0};
    netfmt_put_text(&text, flogol_spelling(compiler, symbol->name));
    for (uint32_t i = 0; i < count && text.count <= NAME_BYTES; i++)
        netfmt_put_format(&text, "%s%s", i ? "," : "[", flogol_name_of(compiler, arguments[i]));
    return keep_name(compiler, &text, "]");
}

// A name may have thousands of indexed definitions, so they are found by hash. A definition's *shape* is which of its
// places hold indices; its *pattern* is that and their values. A name has few shapes, and each is tried in turn.
typedef enum { PLACE_FREE, PLACE_INDEX, PLACE_SOME_INDEX } place_tag;

// With `arguments`, the pattern in the definition's shape that they would match; false if there is none.
static bool pattern_key(key *built, const flogol_symbol *symbol, const flogol_definition *definition,
                        const flogol_meaning *arguments) {
    start_key(built, symbol);
    for (uint32_t i = 0; i < definition->parameter_count; i++) {
        if (definition->parameters[i].name != NETFMT_NONE)
            extend_key(built, PLACE_FREE, 0);
        else if (!arguments || arguments[i].kind == MEANS_LITERAL)
            extend_key(built, PLACE_INDEX, arguments ? arguments[i].literal : definition->parameters[i].index);
        else
            return false;
    }
    return true;
}

// Gives the slot of the latest definition with that key.
static flogol_definition **pattern_slot(flogol_compiler *compiler, const key *built) {
    const uint32_t id = netfmt_intern(&compiler->pattern_keys, built->words, key_bytes(built));
    if (id == compiler->patterns.count) NETFMT_PUSH(compiler->patterns, NULL);
    return &compiler->patterns.items[id];
}

static void index_definitions(flogol_compiler *compiler, flogol_symbol *symbol) {
    for (flogol_definition *definition = symbol->first; definition; definition = definition->next) {
        key built;
        (void)pattern_key(&built, symbol, definition, NULL);
        flogol_definition **latest = pattern_slot(compiler, &built);
        definition->next_alike = *latest;
        *latest = definition;
        if (definition->next_alike) continue;

        bool has_indices = false;
        for (size_t tag = 1; tag < built.count; tag += 2) {
            if (built.words[tag] == PLACE_FREE) continue;
            built.words[tag] = PLACE_SOME_INDEX;
            built.words[tag + 1] = 0;
            has_indices = true;
        }
        flogol_definition **shape = pattern_slot(compiler, &built);
        if (has_indices && *shape) continue;
        *shape = definition;
        definition->next_shape = symbol->shapes;
        symbol->shapes = definition;
    }
}

static uint32_t index_count(const flogol_definition *definition) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < definition->parameter_count; i++) count += definition->parameters[i].name == NETFMT_NONE;
    return count;
}

static int compare_by_position(const void *first, const void *second) {
    const netfmt_position a = (*(const flogol_definition *const *)first)->position;
    const netfmt_position b = (*(const flogol_definition *const *)second)->position;
    if (a.line != b.line) return a.line < b.line ? -1 : 1;
    return (a.column > b.column) - (a.column < b.column);
}

static void select_definitions(flogol_compiler *compiler, flogol_instance *instance) {
    flogol_symbol *symbol = instance->symbol;
    if (!symbol->shapes) index_definitions(compiler, symbol);
    NETFMT_VECTOR(const flogol_definition *) chosen = {0};
    uint32_t most_indices = 0;
    for (const flogol_definition *shape = symbol->shapes; shape; shape = shape->next_shape) {
        key built;
        if (shape->parameter_count != instance->argument_count || index_count(shape) < most_indices ||
            !pattern_key(&built, symbol, shape, instance->arguments))
            continue;
        const uint32_t pattern = netfmt_interned(&compiler->pattern_keys, built.words, key_bytes(&built));
        if (pattern == NETFMT_NONE) continue;
        if (index_count(shape) > most_indices) chosen.count = 0;
        most_indices = index_count(shape);
        for (const flogol_definition *alike = compiler->patterns.items[pattern]; alike; alike = alike->next_alike)
            NETFMT_PUSH(chosen, alike);
    }
    if (chosen.count > 1) qsort(chosen.items, chosen.count, sizeof *chosen.items, compare_by_position);
    instance->definitions = netfmt_arena_duplicate(&compiler->arena, chosen.items, chosen.count, sizeof *chosen.items);
    instance->definition_count = (uint32_t)chosen.count;
    free(chosen.items);
}

static void report_no_match(flogol_compiler *compiler, const flogol_instance *instance, netfmt_position position) {
    const flogol_symbol *symbol = instance->symbol;
    const char *name = flogol_spelling(compiler, symbol->name);
    const flogol_definition *shape = symbol->shapes;
    while (shape && shape->parameter_count != instance->argument_count) shape = shape->next_shape;
    const uint32_t wanted = symbol->first->parameter_count;
    if (shape)
        flogol_error(compiler, position, "no definition of '%s' matches %s", name, instance->name);
    else if (wanted == 0)
        flogol_error(compiler, position, "'%s' takes no parameters; its inputs go in round brackets", name);
    else
        flogol_error(compiler, position, "'%s' takes %u parameter%s in square brackets, but is given %u", name, wanted,
                     flogol_plural(wanted), instance->argument_count);
    flogol_note(compiler, symbol->first->position, "it is defined here");
}

static flogol_instance *new_instance(flogol_compiler *compiler, const char *name, netfmt_position position) {
    flogol_instance *instance = FLOGOL_NEW(compiler, flogol_instance);
    *instance = (flogol_instance){.id = (uint32_t)compiler->instances.count,
                                  .name = name,
                                  .creator = compiler->context,
                                  .created_at = position,
                                  .value = {.kind = MEANS_INSTANCE, .instance = instance},
                                  .value_state = VALUE_FOUND,
                                  .inputs = FLOGOL_UNKNOWN,
                                  .outputs = FLOGOL_UNKNOWN,
                                  .relation = NETFMT_NONE};
    NETFMT_PUSH(compiler->instances, instance);
    return instance;
}

static int64_t identity_of(flogol_meaning meaning) {
    return meaning.kind == MEANS_LITERAL    ? meaning.literal
           : meaning.kind == MEANS_INSTANCE ? meaning.instance->id
                                            : meaning.id;
}

static void add_named_instance(flogol_compiler *compiler, flogol_symbol *symbol, const flogol_meaning *arguments,
                               uint32_t count, netfmt_position position) {
    flogol_instance *instance = new_instance(compiler, name_with(compiler, symbol, arguments, count), position);
    instance->symbol = symbol;
    instance->arguments = netfmt_arena_duplicate(&compiler->arena, arguments, count, sizeof *arguments);
    instance->argument_count = count;
    if (symbol->kind == SYMBOL_SEARCH) return;
    select_definitions(compiler, instance);
    if (instance->definition_count == 1) instance->value_state = VALUE_UNSEEN;
    if (count == 0) return;
    flogol_spend_expansion(compiler, position, instance->definition_count);
    if (++compiler->parameterised_count <= FLOGOL_INSTANCE_LIMIT) return;
    flogol_error(compiler, position,
                 "%s makes more than %d instances, which is the limit; a recursion over parameters must end at an "
                 "index or an IF",
                 instance->name, FLOGOL_INSTANCE_LIMIT);
    compiler->is_halted = true;
}

flogol_instance *flogol_instance_of(flogol_compiler *compiler, flogol_symbol *symbol, const flogol_meaning *arguments,
                                    uint32_t argument_count, netfmt_position position) {
    key built;
    start_key(&built, symbol);
    for (uint32_t i = 0; i < argument_count; i++) extend_key(&built, arguments[i].kind, identity_of(arguments[i]));
    const uint32_t id = netfmt_intern(&compiler->instance_keys, built.words, key_bytes(&built));
    if (id == compiler->instances.count) add_named_instance(compiler, symbol, arguments, argument_count, position);
    flogol_instance *instance = compiler->instances.items[id];
    if (instance->definition_count || symbol->kind == SYMBOL_SEARCH) return instance;
    report_no_match(compiler, instance, position);
    return NULL;
}

flogol_instance *flogol_anonymous_instance(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope,
                                           const char *name) {
    netfmt_buffer place = {0};
    const void *const addresses[] = {node, scope->owner};
    netfmt_put(&place, addresses, sizeof addresses);
    for (const flogol_binding *fold = scope->folds; fold; fold = fold->outer)
        netfmt_put(&place, &fold->value, sizeof fold->value);
    const uint32_t id = netfmt_intern(&compiler->instance_keys, place.items, place.count);
    free(place.items);
    if (id == compiler->instances.count) {
        flogol_instance *instance = new_instance(compiler, name, node->position);
        instance->anonymous = node;
        instance->scope = *scope;
    }
    return compiler->instances.items[id];
}

flogol_scope flogol_scope_of(flogol_instance *instance, uint32_t definition) {
    return (flogol_scope){
        .module = instance->symbol->module, .owner = instance, .definition = instance->definitions[definition]};
}
