#include "amno/builtin/repeats.h"

#include "amno/codec/coder.h"
#include "amno/term/box.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"

#include <stdlib.h>

// A shorter search is as quick to do again. A larger value is copied only once it has been needed twice.
enum { LEAST_WORK = 16, FREE_KEY_BYTES = 64, BYTES_KEPT_AT_ONCE = 1 << 12 };

typedef enum { UNSEEN, SEEN, HOLDS, FAILS } search_outcome;

typedef struct amno_repeat {
    const amno_value *outputs; // for a relation without inputs, in the arena
    netfmt_arena arena;
    uint32_t offers; // of such outputs
    search_outcome outcome;
    netfmt_buffer key, result; // the inputs of the last search, and its list
    uint64_t began;
    size_t charged;
} repeat;

static repeat *repeat_of(amno_machine *machine, uint32_t operation) {
    if (!machine->repeats) machine->repeats = netfmt_allocate(machine->program->operation_count, sizeof(repeat));
    return &machine->repeats[operation];
}

// A copy off the heap is like a constant of the program: backtracking and the collector leave it alone.
typedef struct {
    netfmt_arena *arena;
    amno_hash_map copies;
    NETFMT_VECTOR(amno_value *) cells; // that still hold a value of the heap
    size_t bytes;
} copier;

static amno_value copy_node(copier *copy, amno_value value) {
    if (amno_is_box(value)) {
        const size_t bytes = amno_box_bytes(amno_box_of(value)->length);
        amno_box *box = netfmt_arena_duplicate(copy->arena, amno_box_of(value), 1, bytes);
        box->owned = false;
        copy->bytes += bytes;
        return amno_tagged(box, AMNO_BOX);
    }
    const uint32_t count = amno_child_count(value), cells = count + !amno_is_list(value);
    amno_value *top = netfmt_arena_allocate(copy->arena, cells, sizeof *top);
    const amno_value compound = amno_new_compound(&top, amno_header_of(value));
    for (uint32_t i = count; i-- > 0;) {
        amno_children(compound)[i] = amno_children(value)[i];
        NETFMT_PUSH(copy->cells, amno_children(compound) + i);
    }
    copy->bytes += cells * sizeof *top;
    return compound | AMNO_KNOWN;
}

const amno_value *amno_kept_outputs(const amno_machine *machine, uint32_t operation) {
    return machine->repeats ? machine->repeats[operation].outputs : NULL;
}

void amno_keep_outputs(amno_machine *machine, uint32_t operation, const amno_value *outputs, uint32_t count) {
    enum { ROOM_FOR_A_BYTE = 16 }; // for the table of copies, and so that this is not what fills the memory
    repeat *kept = repeat_of(machine, operation);
    if (kept->outputs || kept->offers > 1) return;
    const size_t most_bytes = kept->offers++ ? SIZE_MAX : BYTES_KEPT_AT_ONCE;
    copier copy = {.arena = &kept->arena};
    amno_value *values = netfmt_arena_duplicate(copy.arena, outputs, count, sizeof *outputs);
    for (uint32_t i = 0; i < count; i++) NETFMT_PUSH(copy.cells, values + i);
    bool fits = true;
    while (copy.cells.count && fits) {
        amno_value *cell = copy.cells.items[--copy.cells.count];
        const amno_value value = *cell = amno_resolve(*cell);
        if (amno_is_immediate(value)) continue;
        if (amno_is_box(value) && !amno_box_of(value)->owned) continue;
        uint64_t *twin = amno_hash_slot(&copy.copies, amno_is_box(value) ? value : value | AMNO_KNOWN);
        if (!*twin) *twin = copy_node(&copy, value);
        *cell = *twin;
        fits = copy.bytes <= most_bytes && amno_can_afford(machine, ROOM_FOR_A_BYTE * copy.bytes);
    }
    amno_note_steps(machine, copy.bytes / sizeof(amno_value));
    amno_hash_clear(&copy.copies);
    free((void *)copy.cells.items);
    if (fits) {
        kept->outputs = values;
        amno_charge(machine, (int64_t)copy.bytes);
    } else {
        netfmt_arena_free(&kept->arena);
        kept->arena = (netfmt_arena){0};
    }
}

// Appends the inputs to the key. Returns whether they are the same as those before them; false too if they are long.
static bool append_inputs(amno_machine *machine, repeat *last, amno_value goal, size_t most_bytes, bool *fits) {
    const size_t before = last->key.count;
    amno_encoder encoder = {.known_only = true, .most_bytes = before + most_bytes};
    *fits = true;
    for (uint32_t i = 0; *fits && i < amno_relation_of(machine, goal)->inputs; i++)
        *fits = amno_encode(machine, &encoder, amno_goal_points(goal)[i], &last->key) == AMNO_ENCODED;
    return *fits && last->key.count == 2 * before &&
           (before == 0 || memcmp(last->key.items, last->key.items + before, before) == 0);
}

static void give_list(amno_machine *machine, const repeat *last, amno_value goal) {
    amno_value list = last->outputs ? last->outputs[0] : AMNO_ABSENT;
    if (!last->outputs) {
        machine->roots[AMNO_ROOT_GOAL] = goal;
        amno_reserve(machine, AMNO_CELLS_FOR_A_BYTE * last->result.count);
        goal = machine->roots[AMNO_ROOT_GOAL];
        machine->roots[AMNO_ROOT_GOAL] = AMNO_NIL;
        amno_decoder decoder = {.reader = netfmt_reader_of(netfmt_bytes_of(&last->result)), .shares = true};
        list = amno_decode(machine, &decoder);
        amno_clear_decoder(&decoder);
        amno_note_steps(machine, last->result.count);
    }
    if (!amno_unify(machine, amno_goal_points(goal)[amno_goal_count(goal) - 1], list)) machine->next = AMNO_FAIL;
}

bool amno_recall_search(amno_machine *machine, amno_value goal) {
    repeat *last = repeat_of(machine, amno_goal_operation(goal));
    last->began = machine->statistics.substitutions;
    if (last->outcome < HOLDS && !last->outputs) return false;
    // A miss forgets the key, so the search that left it has paid for this look.
    const size_t length = last->key.count;
    bool fits = false;
    const bool is_same = append_inputs(machine, last, goal, length + 1, &fits);
    last->key.count = length;
    if (!is_same) {
        last->outcome = UNSEEN;
        return false;
    }
    machine->fuel--;
    if (last->outcome == FAILS) machine->next = AMNO_FAIL;
    if (amno_relation_of(machine, goal)->source->kind != NETFMT_NOT) give_list(machine, last, goal);
    return true;
}

static bool keep_list(amno_machine *machine, repeat *last, amno_value list) {
    enum { ROOM_FOR_A_BYTE = sizeof(amno_value) * 4 * AMNO_CELLS_FOR_A_BYTE };
    amno_encoder encoder = {.known_only = true, .shares = true};
    last->result.count = 0;
    const bool fits = amno_encode(machine, &encoder, list, &last->result) == AMNO_ENCODED &&
                      amno_can_afford(machine, ROOM_FOR_A_BYTE * last->result.count);
    amno_clear_encoder(&encoder);
    amno_note_steps(machine, last->result.count);
    if (fits) return true;
    free(last->result.items);
    last->result = (netfmt_buffer){0};
    return false;
}

void amno_note_search(amno_machine *machine, amno_value goal, bool holds, amno_value result) {
    repeat *last = repeat_of(machine, amno_goal_operation(goal));
    const uint64_t work = machine->statistics.substitutions - last->began;
    if (work < LEAST_WORK || machine->program->options.trace) return;
    if (result != AMNO_ABSENT && amno_relation_of(machine, goal)->inputs == 0) {
        amno_keep_outputs(machine, amno_goal_operation(goal), &result, 1);
        return;
    }
    const size_t before = last->key.count;
    bool fits = false;
    const bool is_repeat = append_inputs(machine, last, goal, FREE_KEY_BYTES + work, &fits) && last->outcome != UNSEEN;
    last->key.count -= before;
    if (last->key.count) memmove(last->key.items, last->key.items + before, last->key.count);
    if (!fits)
        last->outcome = UNSEEN;
    else if (result == AMNO_ABSENT)
        last->outcome = holds ? HOLDS : FAILS;
    else
        last->outcome = is_repeat && keep_list(machine, last, result) ? HOLDS : SEEN;
    const size_t bytes = last->key.capacity + last->result.capacity;
    if (bytes != last->charged) amno_charge(machine, (int64_t)bytes - (int64_t)last->charged);
    last->charged = bytes;
}

void amno_free_repeats(amno_machine *machine) {
    for (uint32_t i = 0; machine->repeats && i < machine->program->operation_count; i++) {
        netfmt_arena_free(&machine->repeats[i].arena);
        free(machine->repeats[i].key.items);
        free(machine->repeats[i].result.items);
    }
    free(machine->repeats);
}
