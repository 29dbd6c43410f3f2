#include "amno/search/inner.h"

#include "amno/errors/type_error.h"
#include "amno/operations/find_net.h"
#include "amno/operations/normalize.h"
#include "amno/run/stepper.h"
#include "amno/search/answer.h"
#include "amno/search/verdict.h"
#include "amno/search/visited_set.h"

amno_value amno_new_searched_goal(amno_machine *machine, uint32_t operation, amno_value position) {
    const uint32_t searched = AMNO_FIRST_RELATION + machine->program->relations[operation].source->searched;
    const amno_relation *relation = &machine->program->relations[searched];
    const amno_value goal = amno_new_goal(&machine->top, searched, relation->count, position);
    for (amno_value *cell = amno_goal_points(goal); cell < machine->top; cell++) *cell = amno_tagged(cell, AMNO_POINT);
    return goal;
}

void amno_open_search(amno_machine *machine, amno_value goal, amno_value searched, amno_search_state state) {
    const amno_value again = amno_frame_of_goal(machine, goal);
    const amno_value barrier = amno_new_frame(&machine->top, &amno_descriptors[AMNO_FRAME_INNER_END], again);
    amno_push_choice(machine, machine->top, barrier);
    state.barrier = amno_choice_count(machine);
    state.began = machine->statistics.substitutions;
    state.undecided = AMNO_ABSENT;
    amno_push_search(machine, state);
    machine->frame = amno_new_frame(&machine->top, &amno_descriptors[AMNO_FRAME_INNER_ANSWER], again);
    amno_frame_slots(machine->frame)[0] = searched;
    amno_frame_slots(machine->frame)[1] = amno_newest_blocked(machine);
    // Searches nest without the C stack only if one does not begin the next.
    if (amno_relation_of(machine, searched)->kind == AMNO_INNER)
        machine->frame = amno_frame_of_goal(machine, searched);
    else
        amno_begin(machine, searched);
}

void amno_begin_plainly(amno_machine *machine, const amno_search_kind *kind, amno_value goal) {
    const amno_value searched = amno_new_searched_goal(machine, amno_goal_operation(goal), amno_goal_position(goal));
    memcpy(amno_goal_points(searched), amno_goal_points(goal),
           amno_relation_of(machine, goal)->inputs * sizeof(amno_value));
    amno_open_search(machine, goal, searched, (amno_search_state){.kind = kind});
}

void amno_abandon_searches(amno_machine *machine, size_t kept) {
    while (machine->searches.stack.count > kept) {
        const amno_search_state *search = &machine->searches.stack.items[--machine->searches.stack.count];
        if (search->scope) amno_leave_scope(search->scope, amno_is_share(search) ? AMNO_SPOILED : AMNO_CANCELLED, NULL);
        if (search->kind->free) search->kind->free(machine, search);
    }
}

void amno_drop_nets(amno_machine *machine) {
    amno_abandon_searches(machine, 0);
    machine->next = AMNO_FAIL;
    amno_shrink_heap(machine);
}

void amno_cut_search(amno_machine *machine, size_t depth) {
    // A search that has run out has its barrier as the current net.
    if (machine->searches.stack.items[depth].barrier > amno_choice_count(machine))
        amno_push_choice(machine, machine->top, machine->frame);
    amno_choice *barrier = machine->choices + machine->searches.stack.items[depth].barrier;
    if (machine->heap.boxes.count) amno_free_visited_sets_above(machine, barrier);
    machine->choice = barrier;
    amno_abandon_searches(machine, depth);
    amno_backtrack(machine);
    machine->frame = amno_frame_parent(machine->frame);
    machine->next = AMNO_PROCEED;
}

void amno_pass_on_undecided(amno_machine *machine, amno_value cause) {
    if (amno_is_type_error(cause))
        amno_raise_again(machine, cause);
    else if (amno_is_undecided_in_vain(machine, cause))
        machine->next = AMNO_FAIL;
    else
        amno_report_undecided(machine, cause);
}

static void answer_share(amno_machine *machine, const amno_search_state *search, amno_value searched) {
    const uint32_t inputs = amno_relation_of(machine, searched)->inputs;
    const uint32_t count = search->kind == &amno_not_search ? 0 : amno_goal_count(searched) - inputs;
    const amno_value outputs = amno_new_record(&machine->top, count);
    memcpy(amno_children(outputs), amno_goal_points(searched) + inputs, count * sizeof outputs);
    if (amno_encode_values(machine, outputs))
        amno_end_share(machine, AMNO_ANSWERED, &machine->events.answer);
    else
        amno_end_share(machine, AMNO_SPOILED, NULL);
}

void amno_take_inner_answer(amno_machine *machine) {
    amno_search_state *search = amno_innermost(&machine->searches);
    const amno_value blocked = amno_newest_blocked(machine);
    machine->next = AMNO_FAIL;
    if (!search || amno_frame_parent(machine->frame) != amno_frame_parent(machine->choices[search->barrier].frame))
        amno_report_damage(machine);
    else if (blocked != amno_frame_slots(machine->frame)[1])
        amno_leave_undecided(&search->undecided, amno_goal_position(amno_waiter_goal(blocked)));
    else if (amno_is_share(search) && search->kind->take)
        answer_share(machine, search, amno_frame_slots(machine->frame)[0]);
    else
        search->kind->add(machine, search, amno_frame_slots(machine->frame)[0]);
}

amno_value amno_close_search(amno_machine *machine) {
    const amno_value again = amno_frame_parent(machine->frame);
    amno_abandon_searches(machine, machine->searches.stack.count - 1);
    machine->frame = amno_frame_parent(again);
    return amno_first_goal_of(again);
}

void amno_finish_plainly(amno_machine *machine, const amno_search_state *search) {
    amno_close_search(machine);
    if (search->undecided != AMNO_ABSENT) amno_pass_on_undecided(machine, search->undecided);
}

void amno_end_inner_search(amno_machine *machine) {
    if (amno_innermost(&machine->searches)->scope && !amno_settle_scope(machine)) return;
    const amno_search_state search = *amno_innermost(&machine->searches);
    search.kind->finish(machine, &search);
}
