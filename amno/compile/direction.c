// Compiling a direction and all those that it calls.
//
// What a call leaves known is a greatest fixpoint: each new direction is first assumed to leave all its points known,
// and its callers are planned again whenever its own plan shows less. Whether it may choose is a least one, found
// in the same way.
#include "amno/builtin/row_index.h"
#include "amno/compile/planner.h"

#include <stdlib.h>

// For each relation, besides the one whose points are all `any`.
enum { MOST_DIRECTIONS = 24 };

typedef NETFMT_VECTOR(amno_ir *) ir_list;

// An IR is queued by the bits in the length of its last plan, and the shortest go first. So a relation of many rules
// waits until its many callees have settled, and is not planned again for each.
enum { QUEUE_COUNT = 64 };

typedef struct amno_compilation {
    ir_list irs, queues[QUEUE_COUNT];
} amno_compilation;

static bool has_modes(const amno_direction *direction, const uint8_t *modes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (direction->modes[i] != modes[i]) return false;
    return true;
}

// Sets `*full` if no direction may be added but the general one.
static amno_direction *find_direction(amno_direction *list, const uint8_t *modes, uint32_t count, amno_variant variant,
                                      bool *full) {
    amno_direction *general = NULL;
    uint32_t length = 0;
    for (; list; list = list->next, length++) {
        if (has_modes(list, modes, count) && memcmp(&list->variant, &variant, sizeof variant) == 0) return list;
        if (list->general) general = list;
    }
    *full = length >= MOST_DIRECTIONS;
    return *full ? general : NULL;
}

static void enqueue(amno_ir *ir) {
    if (!ir || ir->queued) return;
    ir->queued = true;
    ir_list *queue = &ir->compilation->queues[63 - __builtin_clzll(ir->steps.count + 1)];
    NETFMT_PUSH(*queue, ir);
}

static amno_ir *dequeue(amno_compilation *compilation) {
    for (ir_list *queue = compilation->queues; queue < compilation->queues + QUEUE_COUNT; queue++)
        if (queue->count) return queue->items[--queue->count];
    return NULL;
}

// A NETFMT_WHEN_KNOWN has no directions of its own.
static uint32_t chosen_by(const amno_program *program, uint32_t operation, const uint8_t *modes) {
    for (const amno_relation *relation = &program->relations[operation];
         relation->remembered && relation->source->kind == NETFMT_WHEN_KNOWN;
         relation = &program->relations[operation]) {
        bool are_known = true;
        for (uint32_t i = 0; i < relation->count && i < 64; i++)
            are_known &= !(relation->source->known_places >> i & 1) || modes[i] == AMNO_MODE_KNOWN;
        operation = AMNO_FIRST_RELATION + (are_known ? relation->source->searched : relation->source->otherwise);
    }
    return operation;
}

static amno_direction *find_or_add(amno_program *program, amno_compilation *compilation, uint32_t operation,
                                   const uint8_t *modes, amno_variant variant) {
    operation = chosen_by(program, operation, modes);
    amno_relation *relation = &program->relations[operation];
    bool full = false;
    amno_direction *direction = find_direction(relation->newest_direction, modes, relation->count, variant, &full);
    if (direction) return direction;
    if (full) variant = (amno_variant){0};
    uint8_t *own_modes = netfmt_arena_allocate(&program->arena, relation->count, sizeof *own_modes);
    direction = netfmt_arena_allocate(&program->arena, 1, sizeof *direction);
    *direction = (amno_direction){.operation = operation,
                                  .modes = own_modes,
                                  .variant = variant,
                                  .parameter_count = amno_has_bounds(variant) ? AMNO_BOUND_PARAMETERS : 0,
                                  .known_after = netfmt_arena_allocate(&program->arena, relation->count, sizeof(bool)),
                                  .general = relation->count > 0 && !amno_has_bounds(variant),
                                  .leaves_choice = relation->kind != AMNO_RULES || relation->stepped,
                                  .ir = netfmt_allocate(1, sizeof(amno_ir)),
                                  .next = relation->newest_direction};
    for (uint32_t i = 0; i < relation->count; i++) {
        own_modes[i] = full ? AMNO_MODE_ANY : modes[i];
        direction->known_after[i] = !relation->stepped || own_modes[i] == AMNO_MODE_KNOWN;
        direction->general &= own_modes[i] == AMNO_MODE_ANY;
        (*(own_modes[i] == AMNO_MODE_RESULT ? &direction->result_count : &direction->parameter_count))++;
    }
    direction->may_choose = direction->leaves_choice;
    if (relation->remembered && relation->source->kind != NETFMT_MEMO) {
        direction->may_choose = false;
        for (uint32_t i = 0; i < relation->inputs; i++) direction->may_choose |= own_modes[i] != AMNO_MODE_KNOWN;
    }
    direction->call = relation->frame_template ? relation->frame_template : amno_call_map(program, direction);
    *direction->ir = (amno_ir){.program = program, .direction = direction, .compilation = compilation};
    relation->newest_direction = direction;
    NETFMT_PUSH(program->directions, direction);
    NETFMT_PUSH(compilation->irs, direction->ir);
    enqueue(direction->ir);
    return direction;
}

const amno_direction *amno_request_variant(amno_ir *ir, uint32_t operation, const uint8_t *modes,
                                           amno_variant variant) {
    amno_direction *callee = find_or_add(ir->program, ir->compilation, operation, modes, variant);
    if ((*amno_hash_slot(&ir->callees, amno_tagged(callee, 0)))++ == 0 && callee->ir)
        NETFMT_PUSH(callee->callers, ir->direction);
    return callee;
}

const amno_direction *amno_request_direction(amno_ir *ir, uint32_t operation, const uint8_t *modes) {
    return amno_request_variant(ir, operation, modes, (amno_variant){0});
}

static void clear(amno_ir *ir) {
    free(ir->values.items);
    free(ir->steps.items);
    free(ir->orders.items);
    amno_hash_clear(&ir->constants);
    amno_hash_clear(&ir->guards);
    amno_hash_clear(&ir->callees);
    netfmt_arena_free(&ir->arena);
    *ir = (amno_ir){.program = ir->program, .direction = ir->direction, .compilation = ir->compilation};
}

static void add_parameters(amno_ir *ir, uint32_t count) {
    uint32_t *parameters = netfmt_arena_allocate(&ir->arena, count, sizeof *parameters);
    for (uint32_t place = 0; place < count; place++)
        if (ir->direction->modes[place] != AMNO_MODE_RESULT)
            parameters[ir->parameters.count++] = amno_new_value(ir, place < 64 ? UINT64_C(1) << place : 0);
    ir->parameters.items = parameters;
}

static bool may_choose(const amno_ir *ir) {
    for (size_t i = 0; i < ir->steps.count; i++) {
        const amno_planned_step *step = &ir->steps.items[i];
        if (step->callee && step->callee->may_choose) return true;
        for (uint32_t at = 0; step->kind == AMNO_STEP_HAND_OVER && at < step->remainder.map->element_count; at++) {
            const amno_relation *callee = &ir->program->relations[step->remainder.map->elements[at].operation];
            if (callee->kind == AMNO_INNER ? callee->source->kind == NETFMT_CLOSURE ||
                                                 callee->source->kind == NETFMT_DISTANCE || callee->remembered
                                           : callee->has_choice)
                return true;
        }
    }
    return ir->direction->leaves_choice;
}

// A Memo's answers are as known as those of its relation.
static void plan_memo(amno_ir *ir, const amno_relation *memo) {
    const uint32_t operation = AMNO_FIRST_RELATION + memo->source->searched;
    const amno_relation *searched = &ir->program->relations[operation];
    uint8_t *modes = netfmt_arena_duplicate(&ir->arena, ir->direction->modes, memo->count, sizeof *modes);
    for (uint32_t i = 0; i < memo->count; i++)
        if (modes[i] == AMNO_MODE_HOLE) modes[i] = AMNO_MODE_RESULT;
    const bool has_code = searched->kind != AMNO_INNER || searched->remembered;
    const amno_direction *callee =
        has_code ? amno_request_variant(ir, operation, modes, (amno_variant){.is_root = true}) : NULL;
    for (uint32_t i = 0; i < memo->count; i++)
        ir->known_after[i] &=
            modes[i] == AMNO_MODE_KNOWN || (callee ? callee->known_after[i] : searched->source->kind != NETFMT_ANY);
}

static void plan(amno_ir *ir) {
    amno_direction *direction = ir->direction;
    const amno_relation *relation = &ir->program->relations[direction->operation];
    clear(ir);
    const bool is_memo = relation->remembered && relation->source->kind == NETFMT_MEMO;
    if (relation->kind != AMNO_RULES && !is_memo) return;
    add_parameters(ir, relation->count);
    if (relation->stepped) {
        amno_append_step(
            ir, (amno_planned_step){.kind = AMNO_STEP_HAND_OVER, .remainder = {direction->call, ir->parameters, 0}});
        return;
    }
    ir->known_after = netfmt_arena_duplicate(&ir->arena, direction->known_after, relation->count, sizeof(bool));
    direction->leaves_choice = is_memo;
    direction->guesses_at = direction->waits_at = 0;
    if (is_memo)
        plan_memo(ir, relation);
    else if (!amno_plan_constant(ir))
        amno_index_rules(ir);
    const bool begins_to_choose = !direction->may_choose && may_choose(ir);
    direction->may_choose |= begins_to_choose;
    if (!begins_to_choose && memcmp(ir->known_after, direction->known_after, relation->count * sizeof(bool)) == 0)
        return;
    memcpy(direction->known_after, ir->known_after, relation->count * sizeof(bool));
    for (size_t i = 0; i < direction->callers.count; i++) enqueue(direction->callers.items[i]->ir);
}

static bool seems_determinate(const amno_ir *ir) {
    const amno_direction *direction = ir->direction;
    if (ir->program->relations[direction->operation].kind == AMNO_TABLE)
        return amno_picks_one_row(ir->program, direction);
    if (direction->leaves_choice || ir->is_open) return false;
    for (size_t i = 0; i < ir->steps.count; i++) {
        const amno_direction *callee = ir->steps.items[i].callee;
        if (callee && !callee->ir && !callee->determinate) return false;
    }
    return true;
}

static bool calls(const amno_ir *ir, const amno_direction *callee) {
    return amno_hash_get(&ir->callees, amno_tagged(callee, 0));
}

// Another greatest fixpoint: a direction that is not determinate spoils its callers.
static void find_determinate(const amno_compilation *compilation) {
    ir_list spoilt = {0};
    for (size_t i = 0; i < compilation->irs.count; i++) {
        amno_ir *ir = compilation->irs.items[i];
        ir->direction->determinate = seems_determinate(ir);
        if (!ir->direction->determinate) NETFMT_PUSH(spoilt, ir);
    }
    while (spoilt.count) {
        const amno_direction *callee = spoilt.items[--spoilt.count]->direction;
        for (size_t i = 0; i < callee->callers.count; i++) {
            amno_direction *caller = callee->callers.items[i];
            if (!caller->determinate || !calls(caller->ir, callee)) continue;
            caller->determinate = false;
            NETFMT_PUSH(spoilt, caller->ir);
        }
    }
    free(spoilt.items);
}

static const amno_direction *compile(amno_program *program, uint32_t operation, const uint8_t *modes,
                                     amno_variant variant) {
    amno_compilation compilation = {0};
    const amno_direction *wanted = find_or_add(program, &compilation, operation, modes, variant);
    for (amno_ir *ir = NULL; (ir = dequeue(&compilation));) plan(ir);
    find_determinate(&compilation);
    for (size_t i = 0; i < compilation.irs.count; i++) {
        amno_mark_forks(compilation.irs.items[i]);
        amno_allocate_registers(compilation.irs.items[i]);
        amno_emit(compilation.irs.items[i]);
        clear(compilation.irs.items[i]);
    }
    for (size_t i = 0; i < compilation.irs.count; i++) {
        amno_link(compilation.irs.items[i]->direction);
        compilation.irs.items[i]->direction->ir = NULL;
    }
    for (size_t i = 0; i < compilation.irs.count; i++) {
        amno_relation *relation = &program->relations[compilation.irs.items[i]->direction->operation];
        atomic_store_explicit(&relation->directions, relation->newest_direction, memory_order_release);
        free(compilation.irs.items[i]);
    }
    free(compilation.irs.items);
    for (size_t i = 0; i < QUEUE_COUNT; i++) free(compilation.queues[i].items);
    return wanted;
}

const amno_direction *amno_variant_for(amno_program *program, uint32_t operation, const uint8_t *modes,
                                       amno_variant variant) {
    amno_relation *relation = &program->relations[chosen_by(program, operation, modes)];
    bool full = false;
    const amno_direction *direction = find_direction(atomic_load_explicit(&relation->directions, memory_order_acquire),
                                                     modes, relation->count, variant, &full);
    if (direction) return direction;
    amno_lock(program);
    direction = compile(program, operation, modes, variant);
    amno_unlock(program);
    return direction;
}

const amno_direction *amno_direction_for(amno_program *program, uint32_t operation, const uint8_t *modes) {
    return amno_variant_for(program, operation, modes, (amno_variant){0});
}

const amno_direction *amno_entered_with(amno_program *program, uint32_t operation, uint32_t known) {
    const amno_relation *relation = &program->relations[operation];
    if (relation->kind != AMNO_RULES && relation->kind != AMNO_TABLE && !relation->remembered) return NULL;
    uint8_t *modes = netfmt_allocate(relation->count, sizeof *modes);
    for (uint32_t i = 0; i < relation->count; i++) modes[i] = i < known ? AMNO_MODE_KNOWN : AMNO_MODE_HOLE;
    const amno_direction *direction = amno_direction_for(program, operation, modes);
    free(modes);
    return direction;
}
