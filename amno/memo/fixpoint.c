#include "amno/memo/fixpoint.h"

#include "amno/memo/best.h"
#include "amno/memo/consumer.h"
#include "amno/memo/cover.h"
#include "amno/memo/keep.h"
#include "amno/memo/partial.h"
#include "amno/memo/remote.h"
#include "amno/memo/scan.h"
#include "amno/search/answer.h"
#include "amno/search/verdict.h"
#include "amno/term/heap.h"

enum { STEPS_FOR_A_CALL = 16 };

static void abandon(amno_machine *machine, const amno_search_state *search) {
    (void)search;
    amno_drop_generator(machine);
}

const amno_search_kind amno_generator_search = {
    .free = abandon, .put = amno_put_partial_answers, .merge = amno_merge_partial_answers};

void amno_report_call(amno_machine *machine, const amno_memo_table *table, const amno_call *call,
                      const amno_value *group, const char *fault) {
    const amno_value position = amno_pack_position(machine->program->relations[table->operation].source->position);
    netfmt_buffer *text = amno_notify_once(machine, AMNO_UNDECIDED, position);
    if (text) {
        amno_reserve(machine, amno_cells_for_call(table, call));
        amno_put_call(machine, table, call, group, text);
        netfmt_put_text(text, fault);
    }
    amno_report_undecided(machine, position);
}

// NULL if the relation must begin as a goal: one that may wait, or meet a type error, or has too many directions.
static const amno_instruction *compile_entry(amno_machine *machine, amno_memo_table *table) {
    const amno_relation *searched = &machine->program->relations[table->searched];
    uint8_t *modes = netfmt_allocate(searched->count, sizeof *modes);
    bool has_inputs = true;
    for (uint32_t i = 0; i < searched->count; i++) {
        modes[i] = i < table->span && table->is_key[i] ? AMNO_MODE_KNOWN : AMNO_MODE_RESULT;
        has_inputs &= i >= searched->awaited || modes[i] == AMNO_MODE_KNOWN;
    }
    const bool has_code = searched->kind == AMNO_INNER ? searched->remembered && has_inputs
                                                       : !searched->checks_keys || table->key_width == 0;
    const amno_direction *direction =
        has_code ? amno_variant_for(machine->program, table->searched, modes, (amno_variant){.is_root = true}) : NULL;
    free(modes);
    const amno_instruction *entry =
        direction && direction->result_count == table->results ? amno_entry_of(direction) : AMNO_TO_LOOP;
    atomic_store_explicit(&table->entry, entry, memory_order_release);
    return entry;
}

// The points are those of the relation searched.
static void yield_points(amno_machine *machine, const amno_memo_table *table, const amno_value *points) {
    for (uint32_t i = 0, result = 0; result < table->results; i++)
        if (i >= table->span || !table->is_key[i]) machine->registers[result++] = points[i];
    amno_save_results(machine, table->results);
}

static const amno_instruction *run_as_goal(amno_machine *machine, const amno_open_call *open, bool may_be_covered) {
    const amno_memo_table *table = open->table;
    const amno_relation *relation = &machine->program->relations[table->operation];
    amno_reserve(machine, amno_cells_for_call(table, open->call) + 4 * (size_t)relation->count);
    const amno_value goal =
        amno_new_searched_goal(machine, table->operation, amno_pack_position(relation->source->position));
    amno_points_of_call(machine, table, open->call, amno_goal_points(goal));
    yield_points(machine, table, amno_goal_points(goal));
    const amno_cover cover =
        may_be_covered ? amno_find_cover(machine, table, amno_goal_points(goal), NETFMT_NONE) : (amno_cover){0};
    if (cover.table) {
        amno_lone_row room;
        const amno_row_list *list = amno_answers_in(cover.table, cover.state, &room);
        const amno_value targets = amno_targets_for(machine, cover.table, amno_goal_points(goal));
        return amno_is_remote(list) ? amno_give_remote_rows(machine, amno_rows_of(list), targets)
                                    : amno_give_rows(machine, list, list->count, targets);
    }
    machine->frame = amno_frame_of_goal(machine, goal);
    return amno_proceed_in_loop(machine);
}

// Answers with unbound points may become the same in a narrower call. So that has its own, drawn from the general ones.
static bool may_draw_on_general(const amno_machine *machine, const amno_memo_table *table) {
    return table->kind == NETFMT_MEMO &&
           atomic_load_explicit(&machine->program->relations[table->operation].has_open_answers, memory_order_relaxed);
}

static const amno_instruction *run_relation(amno_machine *machine, uint32_t place) {
    const amno_open_call *open = &machine->searches.evaluation->calls.items[place];
    amno_memo_table *table = open->table;
    machine->frame = amno_new_keep_frame(machine, place, table->results);
    machine->fuel--;
    const bool may_be_covered = may_draw_on_general(machine, table);
    if (table->has_pattern || may_be_covered) return run_as_goal(machine, open, may_be_covered);
    const amno_instruction *entry = atomic_load_explicit(&table->entry, memory_order_acquire);
    if (!entry) entry = compile_entry(machine, table);
    if (entry == AMNO_TO_LOOP) return run_as_goal(machine, open, false);
    for (uint32_t i = 0; i < table->key_width; i++) machine->registers[i] = open->call->key[i];
    return entry;
}

// Runs the calls of the newest generator again, with only the best answers that they have now.
static void begin_check(amno_machine *machine, bool keeps_best) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_generator *leader = amno_newest_generator(evaluation);
    leader->flags = keeps_best ? (leader->flags & ~(uint32_t)AMNO_HAS_BEATEN) | AMNO_IS_CHECKING : AMNO_IS_EXACT;
    amno_innermost(&machine->searches)->undecided = AMNO_ABSENT;
    evaluation->images.count = leader->image_base;
    // Without general calls, only those that the leader then makes belong here.
    while (!keeps_best && evaluation->calls.count > leader->call + 1) amno_close_call(machine, false);
    for (uint32_t place = leader->call; place < evaluation->calls.count; place++) {
        amno_open_call *open = &evaluation->calls.items[place];
        amno_drop_consumers(machine, open);
        if (!keeps_best || !amno_is_best(open->table)) amno_drop_answers(machine, open);
        for (size_t row = 0; row < open->answers->marks.count; row++)
            open->answers->marks.items[row] = AMNO_ROW_DELIVERED;
        amno_note_steps(machine, STEPS_FOR_A_CALL + open->answers->marks.count);
        open->must_run = true;
        amno_queue_call(evaluation, place);
    }
}

// False if the calls must be evaluated afresh: the cycle may be a false one, which only a general call made.
static bool end_check(amno_machine *machine) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_generator *leader = amno_newest_generator(evaluation);
    for (uint32_t place = leader->call; place < evaluation->calls.count; place++) {
        const amno_open_call *open = &evaluation->calls.items[place];
        for (uint32_t row = 0; row < open->answers->marks.count; row++) {
            if (open->answers->marks.items[row] & AMNO_ROW_DERIVED) continue;
            if (leader->flags & AMNO_USED_GENERAL) return false;
            amno_report_call(machine, open->table, open->call, amno_row_at(open->answers, row),
                             " has no best answer: the best that was found came from one that was beaten later, and "
                             "does not follow from the better one");
            return true;
        }
    }
    return true;
}

// Goes on with the net that made the call.
static const amno_instruction *leave_generator(amno_machine *machine) {
    amno_drop_generator(machine);
    machine->searches.stack.count--;
    machine->frame = amno_frame_parent(machine->frame);
    return amno_frame_code(machine->frame);
}

static const amno_instruction *hand_down(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_hand_candidates_down(machine);
    amno_generator *generator = amno_newest_generator(evaluation), *below = generator - 1;
    amno_search_state *search = amno_innermost(&machine->searches);
    if (generator->low < below->low) below->low = generator->low;
    below->flags |= generator->flags & (AMNO_HAS_BEATEN | AMNO_USED_GENERAL | AMNO_USED_GROUPS);
    if (generator->flags & AMNO_IS_CHECKING) below->flags |= AMNO_HAS_BEATEN;
    if (search->undecided != AMNO_ABSENT) amno_leave_undecided(&search[-1].undecided, search->undecided);
    evaluation->calls.items[generator->call].is_generating = false;
    generator->call = (uint32_t)evaluation->calls.count;
    generator->queue_base = evaluation->queue.count;
    generator->candidate_base = evaluation->candidates.count;
    generator->image_base = evaluation->images.count;
    return leave_generator(machine);
}

// What is undecided may be so only for the sake of a general call, or for a probe's limits. That is not kept.
static const amno_instruction *complete(amno_machine *machine) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    if (amno_innermost(&machine->searches)->scope && !amno_settle_scope(machine)) return AMNO_TO_LOOP;
    const amno_generator *leader = amno_newest_generator(evaluation);
    const amno_value undecided = amno_innermost(&machine->searches)->undecided;
    if (undecided != AMNO_ABSENT && machine->type_errors.probe_depth) {
        leave_generator(machine);
        amno_report_undecided(machine, undecided & ~(amno_value)AMNO_TYPE_ERROR);
        return NULL;
    }
    const bool is_unsure = leader->flags & AMNO_IS_CHECKING;
    while (evaluation->calls.count > leader->call) {
        amno_open_call *open = &evaluation->calls.items[evaluation->calls.count - 1];
        amno_finish_answers(machine, open);
        if (leader->flags & AMNO_USED_GROUPS && open->table->groups) open->table->lacks_defaults = true;
        if (undecided != AMNO_ABSENT && (open->table->kind != NETFMT_MEMO || is_unsure) &&
            open->table->kind != NETFMT_TOTAL)
            amno_drop_answers(machine, open);
        open->answers->undecided = undecided;
        amno_note_steps(machine, STEPS_FOR_A_CALL);
        amno_close_call(machine, undecided == AMNO_ABSENT || !(leader->flags & AMNO_USED_GENERAL) ||
                                     evaluation->calls.count == leader->call + 1);
    }
    return leave_generator(machine);
}

// Sets the cursor of a Memo at its next answer that some consumer may want. False if there is none.
static bool find_delivery(amno_machine *machine, amno_open_call *open) {
    if (amno_is_best(open->table) || !open->newest) return false;
    const uint32_t from = open->delivered;
    while (!open->cursor) {
        if (open->delivered == open->answers->list.count) amno_settle_rows(machine, open->answers);
        if (open->delivered == open->answers->list.count) break;
        amno_begin_delivery(machine->searches.evaluation, open, open->delivered++);
    }
    if (open->delivered - from > 1) amno_note_steps(machine, open->delivered - from);
    return open->cursor;
}

static bool take_leave(amno_generator *leader) {
    const bool has_leave = leader->has_leave;
    leader->has_leave = false;
    return has_leave;
}

static const amno_instruction *resume(amno_machine *machine, const amno_instruction *code) {
    (void)code;
    if (amno_must_pause(machine)) return amno_proceed_in_loop(machine);
    amno_evaluation *evaluation = machine->searches.evaluation;
    amno_generator *leader = amno_newest_generator(evaluation);
    if (AMNO_UNLIKELY(leader->is_attended) && !take_leave(leader)) return amno_proceed_in_loop(machine);
    if (leader->low < leader->call) return hand_down(machine);
    for (amno_candidate next;;) {
        if (evaluation->queue.count > leader->queue_base) {
            const uint32_t place = evaluation->queue.items[evaluation->queue.count - 1];
            amno_open_call *open = &evaluation->calls.items[place];
            if (open->must_run || open->cursor || find_delivery(machine, open)) {
                amno_push_choice(machine, machine->top, machine->frame);
                if (!open->must_run) return amno_deliver(machine, open);
                open->must_run = false;
                return run_relation(machine, place);
            }
            open->is_queued = false;
            evaluation->queue.count--;
        } else if ((leader->best.count || evaluation->candidates.count > leader->candidate_base) &&
                   amno_take_candidate(machine, &next)) {
            amno_begin_delivery(evaluation, &evaluation->calls.items[next.call], next.row);
            amno_queue_call(evaluation, next.call);
        } else if (evaluation->calls.items[leader->call].is_part) {
            leader->is_attended = machine->part->is_idle = true;
            return amno_proceed_in_loop(machine);
        } else if (leader->flags & AMNO_HAS_BEATEN) {
            begin_check(machine, true);
        } else if ((leader->flags & AMNO_USED_GENERAL && leader->flags & AMNO_USED_GROUPS) ||
                   (leader->flags & AMNO_IS_CHECKING && !end_check(machine))) {
            begin_check(machine, false);
        } else {
            machine->next = AMNO_PROCEED;
            return complete(machine);
        }
    }
}

static const amno_instruction fixpoint_descriptor = {
    .opcode = AMNO_OP_ROUTINE, .frame_kind = AMNO_FRAME_FIXPOINT, .routine = resume};

amno_value amno_new_fixpoint_frame(amno_machine *machine, amno_value parent) {
    return amno_new_frame(&machine->top, &fixpoint_descriptor, parent);
}

const amno_instruction *amno_generate(amno_machine *machine, amno_memo_table *table, amno_call *call) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const uint32_t floor = amno_floor_of(machine);
    const uint32_t flags = amno_is_in_generator(machine) ? amno_newest_generator(evaluation)->flags & AMNO_IS_EXACT : 0;
    const uint32_t place = amno_open_call_of(machine, table, call, false);
    evaluation->calls.items[place].is_generating = true;
    const amno_generator generator = {.call = place,
                                      .floor = netfmt_keeps_answers(table->kind) ? floor : place + 1,
                                      .low = place,
                                      .flags = flags,
                                      .queue_base = evaluation->queue.count,
                                      .candidate_base = evaluation->candidates.count,
                                      .image_base = evaluation->images.count};
    NETFMT_PUSH(evaluation->generators, generator);
    const amno_value barrier = amno_new_fixpoint_frame(machine, machine->frame);
    amno_push_choice(machine, machine->top, barrier);
    amno_push_search(machine, (amno_search_state){.kind = &amno_generator_search,
                                                  .barrier = amno_choice_count(machine),
                                                  .generator = evaluation->generators.count - 1,
                                                  .began = machine->statistics.substitutions,
                                                  .undecided = AMNO_ABSENT});
    return run_relation(machine, place);
}
