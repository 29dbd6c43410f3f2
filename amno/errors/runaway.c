#include "amno/errors/runaway.h"

enum { FRAMES_SAMPLED = 1000 };

// A call that the frame has yet to make, or is in the middle of.
static uint32_t relation_in(const amno_machine *machine, amno_value frame) {
    const amno_instruction *code = amno_frame_code(frame);
    if (code->site) return code->site->operation;
    const amno_value goal = amno_first_goal_of(frame);
    return goal == AMNO_ABSENT ? amno_query_operation(machine->program) : amno_goal_operation(goal);
}

// The recursive relation most often seen in the newest frames.
static const netfmt_relation *growing_relation(const amno_machine *machine) {
    const amno_relation *relations = machine->program->relations;
    amno_hash_map counts = {0};
    uint32_t best = amno_query_operation(machine->program);
    uint64_t best_count = 0;
    amno_value frame = machine->next == AMNO_PROCEED ? machine->frame : machine->choice->frame;
    for (uint32_t i = 0; i < FRAMES_SAMPLED && frame; i++, frame = amno_frame_parent(frame)) {
        uint32_t operation = relation_in(machine, frame);
        if (!relations[operation].source || !relations[operation].recursive) continue;
        while (relations[operation].source->parent != NETFMT_NONE)
            operation = AMNO_FIRST_RELATION + relations[operation].source->parent;
        const uint64_t count = ++*amno_hash_slot(&counts, operation);
        if (count > best_count) best = operation, best_count = count;
    }
    amno_hash_clear(&counts);
    return relations[best].source;
}

void amno_report_memory(amno_machine *machine) {
    if (machine->memory_culprit != AMNO_ABSENT) {
        netfmt_put_text(amno_notify(machine, AMNO_NO_MEMORY, machine->memory_culprit),
                        "this result is too big for the memory that is left");
        return;
    }
    const netfmt_relation *relation = growing_relation(machine);
    netfmt_put_format(amno_notify(machine, AMNO_NO_MEMORY, amno_pack_position(relation->position)),
                      "memory ran out while %s was growing", relation->name);
}
