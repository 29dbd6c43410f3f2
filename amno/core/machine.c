// A machine's life, its events, and the AMNO loop.
#include "amno/core/machine.h"

#include "amno/codec/frame_template.h"
#include "amno/errors/type_error.h"
#include "amno/operations/find_net.h"
#include "amno/operations/normalize.h"
#include "amno/run/stepper.h"
#include "amno/search/answer.h"
#include "amno/search/inner.h"
#include "amno/share/fork.h"
#include "amno/term/heap.h"

#include <stdlib.h>

const amno_instruction amno_yield_code = {.opcode = AMNO_OP_YIELD, .count = 1};
const amno_instruction amno_receive_code = {.opcode = AMNO_OP_RECEIVE, .count = 1};
const amno_instruction amno_fork_end_code = {.opcode = AMNO_OP_FORK_END, .count = 1};
const amno_instruction amno_agenda_code = {.opcode = AMNO_OP_AGENDA, .count = 2};
const amno_instruction amno_answer_code = {.opcode = AMNO_OP_ANSWER, .count = 1};
const amno_instruction amno_inner_answer_code = {.opcode = AMNO_OP_INNER_ANSWER, .count = 2};
const amno_instruction amno_inner_end_code = {.opcode = AMNO_OP_INNER_END};

enum { FIRST_CHOICES = 64, FRAMES_SAMPLED = 1000 };

amno_machine *amno_machine_new(amno_program *program, amno_budget *budget) {
    amno_machine *machine = netfmt_allocate(1, sizeof *machine);
    machine->program = program;
    machine->budget = budget;
    machine->memory_culprit = AMNO_ABSENT;
    machine->next = AMNO_FAIL;
    machine->choice = machine->choices = netfmt_allocate(FIRST_CHOICES, sizeof(amno_choice));
    machine->choices_end = machine->choices + FIRST_CHOICES;
    amno_grow_trail(machine);
    mpq_inits(machine->bound, machine->scratch_number, NULL);
    amno_reset_heap(machine, 0);
    return machine;
}

void amno_drop_notices(amno_machine *machine) {
    for (size_t i = 0; i < machine->notices.count; i++) {
        free(machine->notices.items[i].text.items);
        machine->notices.items[i] = (amno_notice){0};
    }
    free(machine->notices.items);
    memset(&machine->notices, 0, sizeof machine->notices);
    machine->notices_given = 0;
}

void amno_machine_free(amno_machine *machine) {
    if (!machine) return;
    amno_abandon_searches(machine, 0);
    amno_abandon_forks(machine);
    amno_free_heap(machine);
    amno_free_templates(machine);
    amno_free_type_errors(machine);
    amno_drop_notices(machine);
    for (size_t i = 0; i < machine->pool.count; i++) free(machine->pool.items[i].bundle.items);
    amno_charge(machine, -machine->taken);
    amno_hash_clear(&machine->warned);
    amno_hash_clear(&machine->trace_names);
    mpq_clears(machine->bound, machine->scratch_number, NULL);
    void *const blocks[] = {machine->trail.items,
                            machine->choices,
                            machine->woken.items,
                            machine->searches.items,
                            machine->pool.items,
                            machine->answer.items,
                            machine->unify_stack.items,
                            machine->scan_stack.items,
                            machine->visited.items,
                            machine->instance.items,
                            machine->equations.items,
                            machine->columns.items,
                            machine->coder_stack.items,
                            machine->modes.items,
                            machine->forks.entries.items,
                            machine->forks.abandoned.items,
                            machine->fork_task.warnings.items};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    free(machine);
}

const amno_statistics *amno_statistics_of(const amno_machine *machine) {
    return &machine->statistics;
}

void amno_charge(amno_machine *machine, int64_t bytes) {
    machine->taken += bytes;
    if (!machine->budget) return;
    const int64_t before = atomic_fetch_sub_explicit(&machine->budget->remaining, bytes, memory_order_relaxed);
    if (bytes > 0 && before < bytes) {
        machine->out_of_memory = true;
        amno_interrupt(machine);
    }
}

bool amno_can_afford(const amno_machine *machine, size_t bytes) {
    // GMP counts limbs in an int, so no larger block could be of use.
    const int64_t without_budget = (int64_t)INT32_MAX * 4;
    const int64_t remaining =
        machine->budget ? atomic_load_explicit(&machine->budget->remaining, memory_order_relaxed) : without_budget;
    // A fork may never be needed, so it leaves as much as it takes.
    const int64_t allowed = machine->fork_task.is_on ? (remaining - machine->taken) / 2 : remaining;
    return allowed > 0 && bytes <= (size_t)allowed;
}

void amno_grow_trail(amno_machine *machine) {
    const size_t before = machine->trail.capacity;
    NETFMT_RESERVE(machine->trail, 1);
    amno_charge(machine, (int64_t)((machine->trail.capacity - before) * sizeof(amno_undo)));
}

void amno_grow_choices(amno_machine *machine) {
    const size_t count = amno_choice_count(machine), old = (size_t)(machine->old_choice - machine->choices);
    const size_t capacity = (size_t)(machine->choices_end - machine->choices);
    machine->choices = netfmt_reallocate(machine->choices, 2 * capacity, sizeof(amno_choice));
    machine->choices_end = machine->choices + 2 * capacity;
    machine->choice = machine->choices + count;
    machine->old_choice = machine->choices + old;
    amno_charge(machine, (int64_t)(capacity * sizeof(amno_choice)));
}

netfmt_buffer *amno_notify(amno_machine *machine, amno_event_kind kind, amno_value position) {
    NETFMT_PUSH(machine->notices, (amno_notice){.kind = kind, .position = position});
    if (kind == AMNO_ERROR) machine->next = AMNO_STOPPED;
    amno_interrupt(machine);
    return &machine->notices.items[machine->notices.count - 1].text;
}

netfmt_buffer *amno_notify_once(amno_machine *machine, amno_event_kind kind, amno_value position) {
    uint64_t *seen = amno_hash_slot(&machine->warned, position | kind);
    if (*seen) return NULL;
    *seen = true;
    return amno_notify(machine, kind, position);
}

// A call that the frame has yet to make, or is in the middle of.
static uint32_t relation_in(const amno_machine *machine, amno_value frame) {
    const amno_instruction *code = amno_frame_code(frame);
    if (code->site) return code->site->operation;
    if (code == &amno_agenda_code && amno_frame_slots(frame)[0] != AMNO_NIL)
        return amno_goal_operation(amno_head(amno_frame_slots(frame)[0]));
    return amno_query_operation(machine->program);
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

static void report_memory(amno_machine *machine) {
    if (machine->memory_culprit != AMNO_ABSENT) {
        netfmt_put_text(amno_notify(machine, AMNO_NO_MEMORY, machine->memory_culprit),
                        "this result is too big for the memory that is left");
        return;
    }
    const netfmt_relation *relation = growing_relation(machine);
    netfmt_put_format(amno_notify(machine, AMNO_NO_MEMORY, amno_pack_position(relation->position)),
                      "memory ran out while %s was growing", relation->name);
}

// One turn of the loop: false if the active list is empty.
static bool advance(amno_machine *machine) {
    if (machine->next == AMNO_FAIL) return amno_find_net(machine);
    amno_reserve(machine, 0);
    if (!amno_normalize(machine)) {
        machine->next = AMNO_FAIL;
        return true;
    }
    if (machine->out_of_memory || machine->roots[AMNO_ROOT_MISTYPED] != AMNO_NIL) return true;
    machine->limit = machine->program->options.collect_always ? 0 : (uintptr_t)machine->heap.nursery_end;
    const amno_instruction *code = amno_frame_code(machine->frame);
    if (code == &amno_agenda_code)
        amno_step(machine);
    else if (code == &amno_answer_code)
        amno_take_answer(machine);
    else if (code == &amno_inner_answer_code)
        amno_take_inner_answer(machine);
    else if (code == &amno_inner_end_code)
        amno_end_inner_search(machine);
    else if (code == &amno_fork_end_code)
        machine->is_parked = true;
    else
        amno_execute(machine, code);
    return true;
}

amno_event amno_next_event(amno_machine *machine) {
    for (;;) {
        if (machine->notices_given < machine->notices.count) {
            const amno_notice *notice = &machine->notices.items[machine->notices_given++];
            return (amno_event){notice->kind, netfmt_bytes_of(&notice->text), amno_unpack_position(notice->position)};
        }
        if (machine->notices.count) amno_drop_notices(machine);
        if (machine->has_answer) {
            machine->has_answer = false;
            return (amno_event){.kind = AMNO_ANSWER, .bytes = netfmt_bytes_of(&machine->answer)};
        }
        if (machine->next == AMNO_STOPPED) return (amno_event){.kind = AMNO_IDLE};
        if (machine->out_of_memory) {
            report_memory(machine);
        } else if (machine->is_parked) {
            return (amno_event){.kind = AMNO_PARKED};
        } else if (machine->fuel <= 0) {
            return (amno_event){.kind = AMNO_PAUSED};
        } else {
            const int64_t fuel = machine->fuel;
            const int64_t withheld = amno_fuel_withheld(machine);
            machine->fuel -= withheld;
            const bool active = advance(machine);
            if (AMNO_UNLIKELY(machine->roots[AMNO_ROOT_MISTYPED] != AMNO_NIL)) amno_settle_mistyped(machine);
            machine->fuel += withheld;
            machine->statistics.substitutions += (uint64_t)(fuel - machine->fuel);
            machine->walk_credit += fuel - machine->fuel;
            machine->fuel -= (int64_t)(machine->unpaid_steps / AMNO_STEPS_FOR_FUEL);
            machine->unpaid_steps %= AMNO_STEPS_FOR_FUEL;
            if (!active) return (amno_event){.kind = AMNO_IDLE};
            if (machine->statistics.substitutions >= machine->turn_ends_at) amno_end_turn(machine);
        }
    }
}

amno_event amno_run(amno_machine *machine, int64_t *fuel) {
    machine->fuel = *fuel;
    const amno_event event = machine->fork_task.is_on ? amno_run_fork_task(machine) : amno_next_event(machine);
    *fuel = machine->fuel;
    return event;
}
