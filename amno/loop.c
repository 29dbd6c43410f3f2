// A machine's life, and the AMNO loop.
#include "amno/builtin/repeats.h"
#include "amno/builtin/text.h"
#include "amno/codec/frame_template.h"
#include "amno/errors/type_error.h"
#include "amno/memo/call.h"
#include "amno/memo/groups.h"
#include "amno/memo/lifetime.h"
#include "amno/memo/remote.h"
#include "amno/memo/runaway.h"
#include "amno/observe/sampler.h"
#include "amno/operations/normalize.h"
#include "amno/operations/postpone.h"
#include "amno/partition/part.h"
#include "amno/partition/partition.h"
#include "amno/run/execute.h"
#include "amno/run/stepper.h"
#include "amno/search/answer.h"
#include "amno/search/kinds.h"
#include "amno/search/labelling.h"
#include "amno/search/posting.h"
#include "amno/search/verdict.h"
#include "amno/share/fork.h"
#include "amno/share/turn.h"
#include "amno/share/unroll.h"
#include "amno/term/heap.h"

#include <stdlib.h>

enum { FIRST_CHOICES = 64 };

amno_machine *amno_machine_new(amno_program *program, amno_budget *budget) {
    amno_machine *machine = netfmt_allocate(1, sizeof *machine);
    machine->program = program;
    machine->budget = budget;
    machine->memory_culprit = AMNO_ABSENT;
    machine->next = AMNO_FAIL;
    machine->choice = machine->choices = netfmt_allocate(FIRST_CHOICES, sizeof(amno_choice));
    machine->choices_end = machine->choices + FIRST_CHOICES;
    amno_grow_trail(machine);
    mpq_inits(machine->bound, machine->scratch.number, NULL);
    amno_reset_heap(machine, 0);
    return machine;
}

void amno_machine_free(amno_machine *machine) {
    if (!machine) return;
    amno_abandon_searches(machine, 0);
    if (machine->searches.evaluation) amno_free_evaluation(machine);
    amno_abandon_forks(machine);
    amno_free_heap(machine);
    amno_free_templates(machine);
    amno_free_type_errors(machine);
    amno_free_patterns(machine);
    amno_free_repeats(machine);
    amno_free_solvers(machine);
    if (machine->searches.waiting) amno_stop_listening(machine->searches.waiting);
    amno_charge(machine, -machine->taken);
    amno_free_pool(&machine->pool);
    amno_free_searches(&machine->searches);
    amno_free_forks(&machine->forks, &machine->fork_task);
    amno_free_events(&machine->events);
    amno_free_scratch(&machine->scratch);
    mpq_clear(machine->bound);
    free(machine->trace.points.items);
    free(machine->trail.items);
    free(machine->choices);
    free(machine->woken.items);
    free(machine->descent.last_call.items);
    free(machine);
}

// False if the goal has nothing to do with domains.
static bool step_with_domains(amno_machine *machine, amno_value goal) {
    if (amno_goal_operation(goal) == AMNO_LABEL) {
        amno_label_net(machine, goal);
        return true;
    }
    const amno_value source = machine->program->has_domains ? amno_domain_needed_by(machine, goal) : AMNO_ABSENT;
    if (source != AMNO_ABSENT) amno_choose_before(machine, source, goal);
    return source != AMNO_ABSENT;
}

static void step(amno_machine *machine) {
    const amno_value goal = amno_step(machine);
    if (goal == AMNO_ABSENT || (machine->forks.live && amno_meet_fork(machine, goal)) ||
        step_with_domains(machine, goal))
        return;
    if (amno_goal_operation(goal) >= AMNO_FIRST_RELATION && !amno_goal_span(goal)) {
        machine->observer.begun = amno_goal_operation(goal);
        machine->observer.begun_at = amno_goal_position(goal);
    }
    if (amno_goal_operation(goal) == AMNO_FETCH) {
        amno_fetch_rows(machine, goal);
    } else if (amno_is_inner_search(machine, goal)) {
        if (amno_goal_operation(goal) == AMNO_RESUME_VISITED_SET && amno_attend_closure(machine, goal)) return;
        if (!amno_relation_of(machine, goal)->tables || !amno_recall_list(machine, goal))
            amno_begin_inner_search(machine, goal);
    } else if (amno_may_unroll(machine, goal)) {
        amno_unroll(machine, goal);
    } else {
        amno_begin(machine, goal);
    }
}

// The net has nothing left to begin. False unless an element that waits can go on by itself.
static bool unblock(amno_machine *machine) {
    const amno_instruction *next = NULL;
    if (!amno_has_blocked(machine)) return false;
    if (machine->program->has_domains && amno_post_model(machine)) return true;
    if (!amno_range_over_groups(machine, &next)) return false;
    if (!next)
        machine->next = AMNO_FAIL;
    else if (next != AMNO_TO_LOOP)
        amno_execute(machine, next);
    return true;
}

// One turn of the loop: false if the active list is empty.
static bool advance(amno_machine *machine) {
    if (machine->next == AMNO_FAIL) return amno_take_next_net(machine);
    amno_reserve(machine, 0);
    if (!amno_normalize(machine)) {
        machine->next = AMNO_FAIL;
        return true;
    }
    if (machine->out_of_memory || machine->roots[AMNO_ROOT_MISTYPED] != AMNO_NIL) return true;
    if (machine->program->has_domains && !amno_review_domains(machine)) {
        machine->next = AMNO_FAIL;
        return true;
    }
    // A routine looks for a stop before it does anything.
    const bool stops_soon =
        (machine->program->options.collect_always || machine->descent.misses || machine->observer.is_stepping) &&
        amno_kind_of_frame(machine->frame) < AMNO_FRAME_SCAN;
    machine->limit = stops_soon ? 0 : (uintptr_t)machine->heap.nursery_end;
    if (machine->descent.misses || machine->observer.is_stepping)
        amno_note_steps(machine, AMNO_STEPS_FOR_FUEL); // a safe point may cost nothing
    switch (amno_kind_of_frame(machine->frame)) {
    case AMNO_FRAME_AGENDA: step(machine); break;
    case AMNO_FRAME_ANSWER:
        if (!unblock(machine)) amno_take_answer(machine);
        break;
    case AMNO_FRAME_INNER_ANSWER:
        if (!unblock(machine)) amno_take_inner_answer(machine);
        break;
    case AMNO_FRAME_BLOCKED:
        machine->frame = amno_frame_parent(machine->frame);
        if (!unblock(machine))
            amno_report_undecided(machine, amno_goal_position(amno_waiter_goal(amno_newest_blocked(machine))));
        break;
    case AMNO_FRAME_INNER_END: amno_end_inner_search(machine); break;
    case AMNO_FRAME_FORK_END:
        machine->is_parked = !(machine->program->has_domains && amno_is_probing(machine) && amno_post_model(machine));
        break;
    case AMNO_FRAME_ROOT: amno_report_damage(machine); break;
    case AMNO_FRAME_FIXPOINT:
        if (!amno_attend_generator(machine)) amno_execute(machine, amno_frame_code(machine->frame));
        break;
    default: amno_execute(machine, amno_frame_code(machine->frame));
    }
    return true;
}

// Works until an event, on the fuel in the machine.
static amno_event next_event(amno_machine *machine) {
    for (;;) {
        if (machine->events.notices_given < machine->events.notices.count) {
            const amno_notice *notice = &machine->events.notices.items[machine->events.notices_given++];
            return (amno_event){notice->kind, netfmt_bytes_of(&notice->text), amno_unpack_position(notice->position)};
        }
        if (machine->events.notices.count) amno_drop_notices(&machine->events);
        if (machine->events.has_answer) {
            machine->events.has_answer = false;
            return (amno_event){.kind = AMNO_ANSWER, .bytes = netfmt_bytes_of(&machine->events.answer)};
        }
        if (machine->next == AMNO_STOPPED) return (amno_event){.kind = AMNO_IDLE};
        if (machine->out_of_memory) {
            amno_report_memory(machine);
        } else if (machine->is_parked) {
            return (amno_event){.kind = AMNO_PARKED};
        } else if (machine->fuel <= 0) {
            return (amno_event){.kind = AMNO_PAUSED};
        } else {
            const int64_t fuel = machine->fuel;
            const int64_t withheld = amno_fuel_withheld(machine);
            machine->fuel -= withheld;
            const bool active = advance(machine);
            if (AMNO_UNLIKELY(machine->roots[AMNO_ROOT_MISTYPED] != AMNO_NIL))
                amno_settle_mistyped(machine, amno_waits_for_missed_rows);
            machine->fuel += withheld;
            machine->statistics.substitutions += (uint64_t)(fuel - machine->fuel);
            machine->walk_credit += fuel - machine->fuel;
            machine->fuel -= (int64_t)(machine->unpaid_steps / AMNO_STEPS_FOR_FUEL);
            machine->fuel_for_steps += machine->unpaid_steps / AMNO_STEPS_FOR_FUEL;
            machine->observer.follows_long_steps = machine->unpaid_steps >= machine->observer.long_steps;
            machine->unpaid_steps %= AMNO_STEPS_FOR_FUEL;
            if (!active) return (amno_event){.kind = AMNO_IDLE};
            if (machine->statistics.substitutions >= machine->pool.turn_ends_at) amno_end_turn(machine);
        }
    }
}

static amno_event run_slice(amno_machine *machine) {
    amno_event event = next_event(machine);
    while (event.kind == AMNO_PAUSED && !machine->type_errors.probe_depth && !machine->observer.is_stepping &&
           amno_watch_descent(machine)) {
        const int64_t overdrawn = machine->fuel - 1;
        machine->fuel = 1;
        event = next_event(machine);
        machine->fuel += overdrawn;
    }
    machine->descent.misses = 0;
    return event;
}

static bool would_stop_the_job(amno_event_kind kind) {
    return kind == AMNO_UNDECIDED || kind == AMNO_NO_MEMORY || kind == AMNO_ERROR;
}

static amno_event run_at_station(amno_machine *machine) {
    machine->searches.is_blocked = false;
    if (machine->has_mail && machine->next != AMNO_STOPPED) amno_heed_verdicts(machine);
    machine->has_mail = false;
    const int64_t fuel = machine->fuel;
    if (machine->part) amno_look_after_part(machine);
    machine->statistics.substitutions += (uint64_t)(fuel - machine->fuel);
    const amno_event event = run_slice(machine);
    if (machine->part && machine->part->is_spoiled) amno_look_after_part(machine);
    if (machine->is_speculative && would_stop_the_job(event.kind)) {
        amno_spoil_share(machine);
        return (amno_event){.kind = AMNO_PAUSED};
    }
    // The parts of a Closure whose net has failed would otherwise wait until it is collected.
    if (event.kind == AMNO_IDLE && machine->next == AMNO_FAIL && machine->searches.led) amno_drop_nets(machine);
    amno_join_if_due(machine, event.kind == AMNO_PARKED);
    amno_consider_partitioning(machine);
    return event;
}

static amno_event run(amno_machine *machine, int64_t *fuel) {
    machine->fuel = *fuel;
    const amno_event event = machine->fork_task.is_on ? amno_run_fork_task(machine, next_event)
                             : machine->station       ? run_at_station(machine)
                                                      : run_slice(machine);
    if (machine->searches.evaluation) amno_end_slice_of_evaluation(machine);
    *fuel = machine->fuel;
    return event;
}

amno_event amno_run(amno_machine *machine, int64_t *fuel) {
    return machine->observer.sampler ? amno_run_sampled(machine, fuel, run) : run(machine, fuel);
}
