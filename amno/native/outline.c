// Every jump within a direction goes forward, so one pass backward finds all.
#include "amno/native/outline.h"

#include <stdlib.h>

enum { MOST_CASES = 256, LONGEST_INLINED = 64, LONGEST_DIRECTION = 8000, SHORTEST_RUN = 4 };
#define ALL_FOLLOWED ((UINT64_C(1) << AMNO_FOLLOWED) - 1)

typedef struct {
    amno_name_set uses, sets;
    bool is_translated, goes_on, branches;
} effect;

amno_opcode amno_family_of(const amno_instruction *code) {
    static const amno_opcode firsts[] = {AMNO_OP_BUILD_0,  AMNO_OP_MATCH_0, AMNO_OP_PUSH_0,  AMNO_OP_TRY_0,
                                         AMNO_OP_RESUME_0, AMNO_OP_JUMP_0,  AMNO_OP_RETURN_0};
    for (size_t i = 0; i < sizeof firsts / sizeof *firsts; i++)
        if (code->opcode >= firsts[i] && code->opcode <= firsts[i] + AMNO_UNROLLED + 1) return firsts[i];
    return (amno_opcode)code->opcode;
}

amno_cases amno_cases_of(const amno_instruction *code) {
    amno_cases cases = {0};
    if (code->opcode == AMNO_OP_SWITCH_CONSTRUCTOR) {
        const amno_instruction *const *targets = amno_address(code->word, 0);
        for (uint32_t i = 0; i < code->count; i++)
            if (targets[i] != code->target)
                NETFMT_PUSH(cases, (amno_case){AMNO_HEADER(AMNO_CONSTRUCTOR, code->tag + i, 0), targets[i]});
    } else if (code->opcode == AMNO_OP_SWITCH) {
        const amno_hash_map *map = &code->site->cases;
        for (size_t i = 0; i < map->capacity; i++)
            if (map->entries[i].value)
                NETFMT_PUSH(cases, (amno_case){map->entries[i].key, amno_address(map->entries[i].value, 0)});
    }
    return cases;
}

static amno_name_set names_in(effect *found, const uint16_t *names, uint32_t count) {
    amno_name_set set = 0;
    for (uint32_t i = 0; i < count; i++) {
        found->is_translated &= names[i] < AMNO_FOLLOWED;
        set |= amno_name_bit(names[i] % AMNO_FOLLOWED);
    }
    return set;
}

// The instruction's first operands are of one kind, and the rest of the other.
static effect sets_then_uses(const amno_instruction *code, uint32_t sets, uint32_t uses, bool branches) {
    effect found = {.is_translated = true, .goes_on = true, .branches = branches};
    found.sets = names_in(&found, amno_operands_of(code), sets);
    found.uses = names_in(&found, amno_operands_of(code) + sets, uses);
    return found;
}

static effect uses_then_sets(const amno_instruction *code, uint32_t uses, uint32_t sets, bool branches) {
    const effect found = sets_then_uses(code, uses, sets, branches);
    return (effect){found.sets, found.uses, found.is_translated, true, branches};
}

static effect effect_of_moves(const amno_instruction *code) {
    effect found = uses_then_sets(code, code->count, code->count, false);
    found.is_translated &= code->result_count <= AMNO_FOLLOWED;
    if (found.is_translated) found.uses |= (amno_name_bit(code->result_count) - 1) & ~found.sets;
    found.goes_on = false;
    return found;
}

static effect effect_of(const amno_instruction *code) {
    const uint16_t *names = amno_operands_of(code);
    effect found = {.is_translated = true, .goes_on = true};
    switch (amno_family_of(code)) {
    case AMNO_OP_LOAD:
    case AMNO_OP_NEW_POINT: return sets_then_uses(code, 1, 0, false);
    case AMNO_OP_RESOLVE: return sets_then_uses(code, 1, 1, false);
    case AMNO_OP_BUILD_LIST:
    case AMNO_OP_BUILD_0: return sets_then_uses(code, 1, code->count, false);
    case AMNO_OP_BUILD_OPEN:
        found.sets = names_in(&found, names, 1);
        for (uint32_t i = 0; i < code->count; i++)
            *(code->site->opens[i] ? &found.sets : &found.uses) |= names_in(&found, names + 1 + i, 1);
        return found;
    case AMNO_OP_EXTEND_LIST:
    case AMNO_OP_EXTEND_UNARY:
    case AMNO_OP_EXTEND_NODE:
        found = uses_then_sets(code, 1, 1, false);
        found.uses |= names_in(&found, names + 2, code->count - 1U);
        return found;
    case AMNO_OP_FILL:
    case AMNO_OP_UNIFY: return uses_then_sets(code, 2, 0, false);
    case AMNO_OP_FILL_WORD:
    case AMNO_OP_EXPECT_BOUND: return uses_then_sets(code, 1, 0, false);
    case AMNO_OP_MATCH_LIST:
    case AMNO_OP_MATCH_0: return uses_then_sets(code, 1, code->count, true);
    case AMNO_OP_OPEN_LIST:
    case AMNO_OP_OPEN_NODE: return uses_then_sets(code, 1, code->count, false);
    case AMNO_OP_SWITCH:
    case AMNO_OP_SWITCH_CONSTRUCTOR:
        found = uses_then_sets(code, 1, 0, true);
        found.is_translated &= code->count <= MOST_CASES && code->site->cases.count <= MOST_CASES;
        found.goes_on = false;
        return found;
    case AMNO_OP_SAME:
    case AMNO_OP_DIFFERENT:
    case AMNO_OP_LESS:
    case AMNO_OP_NOT_LESS: return uses_then_sets(code, 2, 0, true);
    case AMNO_OP_SAME_WORD:
    case AMNO_OP_DIFFERENT_WORD:
    case AMNO_OP_LESS_WORD:
    case AMNO_OP_NOT_LESS_WORD: return uses_then_sets(code, 1, 0, true);
    case AMNO_OP_ADD_WORD:
    case AMNO_OP_MULTIPLY_WORD:
    case AMNO_OP_DIVIDE_WORD:
    case AMNO_OP_MODULO_WORD: return sets_then_uses(code, 1, 1, false);
    case AMNO_OP_ADD:
    case AMNO_OP_SUBTRACT:
    case AMNO_OP_MULTIPLY:
    case AMNO_OP_DIVIDE:
    case AMNO_OP_MODULO:
    case AMNO_OP_MIN:
    case AMNO_OP_MAX:
    case AMNO_OP_BIT_AND:
    case AMNO_OP_BIT_OR:
    case AMNO_OP_BIT_XOR: return sets_then_uses(code, 1, 2, false);
    case AMNO_OP_SYSTEM:
        found = sets_then_uses(code, 1, 2, true);
        if (!netfmt_system_relations[code->site->operation].outputs) found.sets = 0;
        return found;
    case AMNO_OP_NO_ROW: return uses_then_sets(code, code->count, 0, true);
    case AMNO_OP_EXPECT:
    case AMNO_OP_PUSH_0:
    case AMNO_OP_TRY_0: return uses_then_sets(code, code->count, 0, false);
    case AMNO_OP_RESUME_0: return sets_then_uses(code, code->count, 0, false);
    case AMNO_OP_JUMP_0:
    case AMNO_OP_RETURN_0: return effect_of_moves(code);
    case AMNO_OP_GOTO: return (effect){.is_translated = true, .branches = true};
    case AMNO_OP_FAIL: return (effect){.is_translated = true};
    case AMNO_OP_TALLY: return found;
    case AMNO_OP_RANGE:
        return (effect){.uses = code->tag == AMNO_MODE_RESULT ? 3 : 7,
                        .is_translated = code->tag == AMNO_MODE_RESULT || code->tag == AMNO_MODE_HOLE};
    case AMNO_OP_STEP:
        found = uses_then_sets(code, code->count, 0, false);
        return (effect){.uses = found.is_translated ? found.uses : ALL_FOLLOWED};
    default: return (effect){.uses = ALL_FOLLOWED};
    }
}

// Notes a path to `target`. `seen` has a flag for each instruction that has one already.
static const amno_node *follow(const amno_outline *outline, const amno_instruction *target, bool *seen) {
    const ptrdiff_t at = target - outline->direction->code;
    outline->nodes[at].is_meeting |= seen[at];
    seen[at] = true;
    return &outline->nodes[at];
}

static void describe(const amno_outline *outline, uint32_t at, bool *seen) {
    const amno_instruction *code = &outline->direction->code[at];
    const amno_opcode family = amno_family_of(code);
    const effect found = effect_of(code);
    amno_node *node = &outline->nodes[at];
    node->is_translated = found.is_translated;
    node->live = found.is_translated || family == AMNO_OP_STEP ? found.uses : ALL_FOLLOWED;
    node->sets = found.sets;
    if (!found.is_translated) return;

    amno_cases branches = amno_cases_of(code);
    if (found.branches && code->target) NETFMT_PUSH(branches, (amno_case){.target = code->target});
    if (amno_escape_of(code)) NETFMT_PUSH(branches, (amno_case){.target = amno_escape_of(code)});
    bool is_soon = false;
    for (size_t i = 0; i < branches.count; i++) {
        const amno_node *next = follow(outline, branches.items[i].target, seen);
        node->live |= next->live;
        is_soon |= next->returns_soon;
    }
    free(branches.items);
    if (found.goes_on) {
        const amno_node *next = follow(outline, code + 1, seen);
        node->live |= next->live & ~found.sets;
        is_soon |= next->returns_soon;
    }
    node->returns_soon = family == AMNO_OP_JUMP_0 || family == AMNO_OP_RETURN_0 || family == AMNO_OP_FAIL ||
                         (is_soon && family != AMNO_OP_PUSH_0 && family != AMNO_OP_TRY_0 &&
                          outline->direction->instruction_count <= LONGEST_INLINED);
}

amno_outline amno_outline_of(netfmt_arena *arena, const amno_direction *direction) {
    const uint32_t count = direction->instruction_count;
    const amno_outline outline = {direction, netfmt_arena_allocate(arena, count, sizeof(amno_node))};
    bool *seen = netfmt_arena_allocate(arena, count, sizeof *seen);
    for (uint32_t at = count; at-- > 0;) describe(&outline, at, seen);
    return outline;
}

bool amno_is_worth_entering(const amno_instruction *code) {
    for (uint32_t i = 0; i < SHORTEST_RUN; i++, code++) {
        const effect found = effect_of(code);
        if (!found.is_translated) return false;
        if (!found.goes_on || (found.branches && code->target)) break;
    }
    return true;
}

bool amno_suits_native(const amno_direction *direction) {
    return direction->instruction_count <= LONGEST_DIRECTION;
}
