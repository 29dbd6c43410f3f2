// A slice ends at a call that is as good as random, and Brent's method finds a cycle among those.
#include "amno/memo/runaway.h"

#include "amno/errors/callers.h"
#include "amno/memo/cover.h"
#include "amno/operations/normalize.h"
#include "amno/term/box.h"
#include "amno/term/heap.h"
#include "amno/term/trace.h"

#include <inttypes.h>

enum {
    FRAMES_SAMPLED = 1000,
    FIRST_SAMPLE_AT = 1 << 20,
    LOOK_INTERVAL = 1 << 15,
    MOST_MISSES = 4,
    COMPARED_CELLS = 256,
    LARGE_HEAP_BYTES = 1 << 22,
    GROWTH_PART = 64, // a call is noted as text only once the heap has grown by this part
};

// The relation that the user wrote, where this one stands for a choice inside it.
static uint32_t written_relation(const amno_program *program, uint32_t operation) {
    while (program->relations[operation].source->parent != NETFMT_NONE)
        operation = AMNO_FIRST_RELATION + program->relations[operation].source->parent;
    return operation;
}

// NULL unless the frame would begin a call of a named relation that is on a cycle.
static const amno_direction *called_by(const amno_program *program, amno_value frame) {
    const amno_direction *direction = amno_entered_by(frame);
    if (!direction) return NULL;
    const amno_relation *relation = &program->relations[direction->operation];
    return relation->kind == AMNO_RULES && relation->on_cycle && !relation->frame_template ? direction : NULL;
}

void amno_put_entered_call(const amno_program *program, const amno_direction *direction, amno_value frame,
                           netfmt_buffer *out) {
    const amno_relation *relation = &program->relations[direction->operation];
    const amno_value *slot = amno_frame_slots(frame);
    bool shows_outputs = false;
    for (uint32_t i = relation->inputs; i < relation->count; i++)
        shows_outputs |= direction->modes[i] == AMNO_MODE_KNOWN;
    amno_hash_map names = {0};
    netfmt_put_text(out, relation->source->name);
    for (uint32_t i = 0; i < (shows_outputs ? relation->count : relation->inputs); i++) {
        amno_put_separator(relation->source, i, i == relation->inputs ? "=" : i ? "," : "(", out);
        if (direction->modes[i] <= AMNO_MODE_KNOWN)
            amno_put_term(program, &names, *slot, out);
        else
            netfmt_put_text(out, "_");
        slot += direction->modes[i] != AMNO_MODE_RESULT;
        if (i + 1 == relation->inputs) netfmt_put_text(out, ")");
    }
    amno_hash_clear(&names);
}

// For known values. False too if that is not plain within `*cells`, which also bounds the depth.
static bool are_plainly_same(amno_machine *machine, amno_value left, amno_value right, int32_t *cells) {
    left = amno_resolve(left);
    right = amno_resolve(right);
    if (!amno_is_compound(left) || !amno_is_compound(right)) return amno_same_atomic(machine, left, right);
    if (amno_cells(left) == amno_cells(right)) return true;
    bool are_same = amno_header_of(left) == amno_header_of(right);
    for (uint32_t i = 0; are_same && i < amno_child_count(left); i++)
        are_same = --*cells > 0 && are_plainly_same(machine, amno_children(left)[i], amno_children(right)[i], cells);
    return are_same;
}

// Whether the machine's call is the sample again, and is a part of it. It will then do the same once more.
static bool repeats_sample(amno_machine *machine, const amno_direction *direction) {
    const amno_value sample = machine->descent.sample;
    if (!sample || amno_frame_code(sample) != direction->code) return false;
    int32_t cells = COMPARED_CELLS;
    bool has_value = false;
    for (uint32_t i = 0, slot = 0; i < machine->program->relations[direction->operation].count; i++) {
        const amno_mode mode = direction->modes[i];
        if (mode == AMNO_MODE_ANY ||
            (mode == AMNO_MODE_KNOWN && !are_plainly_same(machine, amno_frame_slots(sample)[slot],
                                                          amno_frame_slots(machine->frame)[slot], &cells)))
            return false;
        has_value |= mode == AMNO_MODE_KNOWN;
        slot += mode != AMNO_MODE_RESULT;
    }
    // A generator, such as that of all lists, is meant to go on.
    if (!has_value && machine->statistics.answers != machine->descent.answers) return false;
    amno_value frame = machine->frame;
    for (; frame > amno_frame_parent(sample); frame = amno_frame_parent(frame)) amno_note_steps(machine, 1);
    return frame == amno_frame_parent(sample);
}

static void warn_of_descent(amno_machine *machine, const amno_direction *direction) {
    const amno_program *program = machine->program;
    const netfmt_relation *relation = program->relations[written_relation(program, direction->operation)].source;
    netfmt_buffer *text = amno_notify_once(machine, AMNO_WARNING, amno_pack_position(relation->position));
    machine->descent.sample = 0;
    if (!text) return;
    netfmt_put_text(text, "the call ");
    amno_put_entered_call(program, direction, machine->frame, text);
    netfmt_put_format(text, " leads to itself, so this search cannot finish; with %s = Memo[…] a call is made once",
                      relation->name);
}

bool amno_watch_descent(amno_machine *machine) {
    amno_descent *descent = &machine->descent;
    const uint64_t now = machine->statistics.substitutions;
    const bool is_large = machine->heap.charged > LARGE_HEAP_BYTES;
    if ((now < FIRST_SAMPLE_AT && !is_large) || now < descent->next_look_at) return false;
    const bool is_settled = machine->next == AMNO_PROCEED && !machine->woken.count;
    const amno_direction *direction = is_settled ? called_by(machine->program, machine->frame) : NULL;
    if (!direction && ++descent->misses < MOST_MISSES) return true;
    descent->misses = 0;
    descent->next_look_at = now + LOOK_INTERVAL;
    if (!direction) return false;
    if (is_large && machine->heap.charged > descent->noted_heap_bytes + descent->noted_heap_bytes / GROWTH_PART &&
        machine->program->relations[direction->operation].source->parent == NETFMT_NONE) {
        descent->noted_heap_bytes = machine->heap.charged;
        descent->operation = direction->operation;
        descent->last_call.count = 0;
        amno_put_entered_call(machine->program, direction, machine->frame, &descent->last_call);
    }
    // An element that waits may yet cut the recursion short.
    if (amno_newest_blocked(machine) != machine->roots[AMNO_ROOT_BLOCKED]) return false;
    if (repeats_sample(machine, direction)) {
        warn_of_descent(machine, direction);
    } else if (now >= descent->next_sample_at) {
        amno_promote_nursery(machine);
        descent->sample = machine->frame;
        descent->next_sample_at = now + now / 4;
        descent->answers = machine->statistics.answers;
    }
    return false;
}

// A call that the frame has yet to make, or is in the middle of.
static uint32_t relation_in(const amno_machine *machine, amno_value frame) {
    const amno_instruction *code = amno_frame_code(frame);
    if (code->site) return code->site->operation;
    const amno_value goal = amno_first_goal_of(frame);
    return goal == AMNO_ABSENT ? amno_query_operation(machine->program) : amno_goal_operation(goal);
}

// The recursive relation most often seen in the newest frames. One that calls itself goes before its callers.
static uint32_t growing_relation(const amno_machine *machine) {
    const amno_relation *relations = machine->program->relations;
    amno_hash_map counts = {0};
    uint32_t best = amno_query_operation(machine->program);
    uint64_t best_count = 0;
    amno_value frame = machine->next == AMNO_PROCEED ? machine->frame : machine->choice->frame;
    for (uint32_t i = 0; i < FRAMES_SAMPLED && frame; i++, frame = amno_frame_parent(frame)) {
        const uint32_t part = relation_in(machine, frame);
        if (!relations[part].source || !relations[part].recursive) continue;
        const uint32_t operation = written_relation(machine->program, part);
        const uint64_t count = ++*amno_hash_slot(&counts, operation) + (relations[part].on_cycle ? FRAMES_SAMPLED : 0);
        if (count > best_count) best = operation, best_count = count;
    }
    amno_hash_clear(&counts);
    return best;
}

// False if the open calls hold less than the heap does.
static bool report_open_calls(amno_machine *machine) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    if (!evaluation || evaluation->calls.count == 0) return false;
    const amno_open_call *open = evaluation->calls.items, *newest = open + evaluation->calls.count - 1;
    for (const amno_open_call *other = open; other <= newest; other++)
        if (other->answers->charged > open->answers->charged) open = other;
    const bool is_deep = evaluation->charged > open->answers->charged;
    if (is_deep) open = newest;
    if (machine->heap.charged > LARGE_HEAP_BYTES + 2 * (evaluation->charged + open->answers->charged)) return false;
    const netfmt_relation *relation = machine->program->relations[open->table->operation].source;
    netfmt_buffer *text = amno_notify(machine, AMNO_NO_MEMORY, amno_pack_position(relation->position));
    netfmt_put_format(text, "memory ran out while %s was growing", relation->name);
    if (amno_cells_for_call(open->table, open->call) > AMNO_SLACK / 2) return true;
    netfmt_put_text(text, ", at the call ");
    amno_put_call(machine, open->table, open->call, NULL, text);
    if (is_deep)
        netfmt_put_format(text, ", with %zu calls under way", evaluation->calls.count);
    else
        netfmt_put_format(text, ", which has %" PRIu32 " answers so far", open->answers->list.count);
    return true;
}

void amno_report_memory(amno_machine *machine) {
    const amno_program *program = machine->program;
    if (machine->memory_culprit != AMNO_ABSENT) {
        netfmt_put_text(amno_notify(machine, AMNO_NO_MEMORY, machine->memory_culprit),
                        "this result is too big for the memory that is left");
        return;
    }
    if (report_open_calls(machine)) return;
    const uint32_t operation = growing_relation(machine);
    const amno_relation *relation = &program->relations[operation];
    const amno_value position = amno_pack_position(relation->source->position);
    netfmt_buffer *text = amno_notify(machine, AMNO_NO_MEMORY, position);
    netfmt_put_format(text, "memory ran out while %s was growing", relation->source->name);
    const amno_direction *direction = machine->next == AMNO_PROCEED ? called_by(program, machine->frame) : NULL;
    const amno_descent *descent = &machine->descent;
    if (direction && direction->operation == operation) {
        netfmt_put_text(text, ", at the call ");
        amno_put_entered_call(program, direction, machine->frame, text);
    } else if (descent->last_call.count && program->relations[descent->operation].component == relation->component) {
        netfmt_put_text(text, ", after the call ");
        netfmt_put(text, descent->last_call.items, descent->last_call.count);
    }
    if (relation->on_cycle && relation->kind == AMNO_RULES && !amno_is_standard(program->grammar, position))
        netfmt_put_format(text, "; if its calls repeat, write %s = Memo[…]", relation->source->name);
}
