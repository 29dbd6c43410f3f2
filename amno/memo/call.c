#include "amno/memo/call.h"

#include "amno/builtin/builtin.h"
#include "amno/codec/coder.h"
#include "amno/memo/consumer.h"
#include "amno/memo/cover.h"
#include "amno/memo/fixpoint.h"
#include "amno/memo/intern.h"
#include "amno/memo/keep.h"
#include "amno/memo/remote.h"
#include "amno/memo/scan.h"
#include "amno/memo/widening.h"
#include "amno/term/unify.h"

// AMNO_ABSENT if it is too big.
static amno_value pattern_of(amno_machine *machine, uint32_t span) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    netfmt_buffer bytes = {0};
    amno_encoder encoder = {0};
    bool fits = true;
    for (uint32_t i = 0; fits && i < span; i++) {
        if (evaluation->is_key[i]) continue;
        const amno_value point =
            evaluation->points[i] == AMNO_ABSENT ? amno_new_point(&machine->top) : evaluation->points[i];
        fits = amno_encode(machine, &encoder, point, &bytes) == AMNO_ENCODED;
    }
    amno_note_steps(machine, bytes.count);
    const amno_value pattern = fits ? amno_intern_bytes(machine, netfmt_bytes_of(&bytes)) : AMNO_ABSENT;
    amno_clear_encoder(&encoder);
    free(bytes.items);
    return pattern;
}

amno_memo_table *amno_describe_call(amno_machine *machine, uint32_t operation) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_relation *relation = &machine->program->relations[operation];
    const uint32_t span = amno_span_of_keys(relation);
    amno_value *points = evaluation->points;
    uint32_t known = 0;
    bool has_pattern = false;
    for (uint32_t i = 0; i < span; i++) {
        const amno_value value = amno_intern(machine, points[i]);
        evaluation->is_key[i] = value != AMNO_ABSENT;
        if (value != AMNO_ABSENT) points[i] = evaluation->key[known++] = value;
        if (value != AMNO_ABSENT || points[i] == AMNO_ABSENT) continue;
        points[i] = amno_resolve(points[i]);
        has_pattern |= !amno_is_point(points[i]);
        for (uint32_t other = 0; !has_pattern && other < i; other++) has_pattern = points[other] == points[i];
    }
    if (has_pattern && (evaluation->key[known] = pattern_of(machine, span)) == AMNO_ABSENT) {
        amno_refuse_result(machine, amno_pack_position(relation->source->position));
        return NULL;
    }
    return amno_table_for(machine->program, operation, evaluation->is_key, has_pattern);
}

// An open call that is not generating may depend on this net only through a general call, so it is tried alone.
const amno_instruction *amno_demand_call(amno_machine *machine, amno_memo_table *table, amno_call *call) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    if (!call) call = amno_add_call(machine, table, evaluation->key);
    const amno_value state = amno_state_of(call);
    if (state == AMNO_NOT_EVALUATED && evaluation->twins.count == 0) return amno_generate(machine, table, call);
    if (amno_is_complete(state)) return amno_proceed_in_loop(machine);
    const uint32_t place = amno_place_of_call(evaluation, call, state);
    if (place == NETFMT_NONE ? amno_awaits_call(machine, table, call, state) : place >= amno_floor_of(machine))
        return amno_proceed_in_loop(machine);
    if (place == NETFMT_NONE || !evaluation->calls.items[place].is_generating)
        return amno_generate(machine, table, call);
    amno_report_call(machine, table, call, NULL, " depends on its own negation or aggregate, so it has no meaning");
    return NULL;
}

static const amno_instruction *give_undecided(amno_machine *machine, const amno_memo_table *table,
                                              const amno_row_list *list, amno_value targets) {
    if (table->kind == NETFMT_MEMO && list->count) {
        const amno_value rest = amno_new_scan(machine, machine->frame, list, list->count, targets);
        amno_push_choice(machine, machine->top, rest);
    }
    machine->next = AMNO_PROCEED;
    amno_pass_on_undecided(machine, amno_undecided_in(list));
    return AMNO_TO_LOOP;
}

// The group's row, or else one with the default in `room`. All the inputs are known.
static const amno_value *value_of_group(amno_machine *machine, const amno_memo_table *general,
                                        const amno_row_list *list, amno_value *room) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    for (uint32_t i = 0, column = 0; i < general->span; i++)
        if (!general->is_key[i]) evaluation->other_key[column++] = evaluation->points[i];
    const uint32_t row = amno_find_row(list, evaluation->other_key, general->groups);
    *room = amno_default_of(general);
    return row == NETFMT_NONE ? room : amno_row_in(list, row) + general->groups;
}

static const amno_instruction *give_complete(amno_machine *machine, const amno_memo_table *source, amno_value state) {
    const amno_value *points = machine->searches.evaluation->points;
    if (source->lacks_defaults) amno_note_use_of_groups(machine->searches.evaluation);
    amno_lone_row room, lone = {{.count = 1, .width = 1, .is_compact = true}, 0};
    const amno_row_list *list = amno_answers_in(source, state, &room);
    if (source->groups && amno_default_of(source) != AMNO_ABSENT) {
        lone.cell = *value_of_group(machine, source, list, &lone.cell);
        const amno_value targets = amno_new_record(&machine->top, 1);
        amno_children(targets)[0] = points[source->span];
        return amno_give_row(machine, &lone.list, 0, targets, AMNO_NIL);
    }
    const amno_value targets = amno_targets_for(machine, source, points);
    if (amno_undecided_in(list) != AMNO_ABSENT) return give_undecided(machine, source, list, targets);
    if (amno_is_remote(list)) return amno_give_remote_rows(machine, amno_rows_of(list), targets);
    if (list->count > 1 && amno_fold_rows(machine, list, targets)) return NULL;
    return amno_give_rows(machine, list, list->count, targets);
}

// The net takes at once what has gone out already, and the rest as a consumer.
static const amno_instruction *consume(amno_machine *machine, uint32_t place) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_open_call *open = &evaluation->calls.items[place];
    if (open->is_part) return amno_spoil_part(machine);
    amno_generator *generator = amno_newest_generator(evaluation);
    if (place < generator->low) generator->low = place;
    const amno_value targets = amno_targets_for(machine, open->table, evaluation->points);
    amno_add_consumer(machine, place, machine->frame, targets, AMNO_NIL,
                      machine->choices[amno_innermost(&machine->searches)->barrier].top);
    machine->fuel--;
    const amno_row_list *list = &open->answers->list;
    return amno_give_rows(machine, list, amno_is_best(open->table) ? list->count : open->delivered, targets);
}

static void leave_call_in_frame(amno_machine *machine, const amno_direction *direction) {
    machine->frame = amno_new_frame(&machine->top, direction->code, machine->frame);
    for (uint32_t i = 0; i < direction->parameter_count; i++)
        amno_frame_slots(machine->frame)[i] = machine->registers[i];
}

static bool has_open_answer(amno_cover cover) {
    amno_lone_row room;
    return amno_answers_in(cover.table, cover.state, &room)->has_open_answer;
}

// `call` is NULL if the table does not have it.
static const amno_instruction *answer(amno_machine *machine, const amno_direction *direction, amno_memo_table *table,
                                      amno_call *call) {
    amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_value state = call ? amno_state_of(call) : AMNO_NOT_EVALUATED;
    if (amno_is_complete(state)) return give_complete(machine, table, state);
    const uint32_t place = call ? amno_place_of_call(evaluation, call, state) : NETFMT_NONE;
    uint32_t floor = amno_floor_of(machine);
    if (place != NETFMT_NONE && place >= floor) return consume(machine, place);
    if (table->has_pattern || table->other || amno_first_table(machine->program, table->operation) != table) {
        if (amno_is_in_generator(machine) && amno_newest_generator(evaluation)->flags & AMNO_IS_EXACT)
            floor = NETFMT_NONE;
        const amno_cover cover = amno_find_cover(machine, table, evaluation->points, floor);
        if (cover.table && cover.place != NETFMT_NONE) {
            amno_newest_generator(evaluation)->flags |= AMNO_USED_GENERAL;
            return consume(machine, cover.place);
        }
        if (cover.table && !has_open_answer(cover)) return give_complete(machine, cover.table, cover.state);
    }
    leave_call_in_frame(machine, direction);
    amno_memo_table *wider = table->key_width ? amno_widen_call(machine, table) : NULL;
    return wider ? amno_demand_call(machine, wider, NULL) : amno_demand_call(machine, table, call);
}

// Whether its parameters are just the key, so that all its calls have one table and need no targets.
static bool is_plain(const amno_direction *direction, const amno_memo_table *table, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (direction->modes[i] != (i < table->span && table->is_key[i] ? AMNO_MODE_KNOWN : AMNO_MODE_RESULT))
            return false;
    return true;
}

static const amno_instruction *call_slowly(amno_machine *machine, amno_direction *direction, amno_memo_table *table,
                                           amno_call *call) {
    const amno_evaluation *evaluation = amno_evaluation_of(machine);
    const uint32_t count = machine->program->relations[direction->operation].count;
    for (uint32_t i = 0, parameter = 0; i < count; i++)
        evaluation->points[i] = direction->modes[i] == AMNO_MODE_RESULT ? AMNO_ABSENT : machine->registers[parameter++];
    if (table) {
        for (uint32_t i = 0; i < table->key_width; i++) evaluation->key[i] = machine->registers[i];
        return answer(machine, direction, table, call);
    }
    table = amno_describe_call(machine, direction->operation);
    if (!table) {
        leave_call_in_frame(machine, direction);
        return amno_proceed_in_loop(machine);
    }
    if (is_plain(direction, table, count)) atomic_store_explicit(&direction->table, table, memory_order_release);
    return answer(machine, direction, table, amno_find_call(table, evaluation->key));
}

const amno_instruction *amno_call_remembered(amno_machine *machine, const amno_instruction *code) {
    amno_direction *direction = amno_address(amno_tagged(code->site->callee, 0), 0); // for its `table` alone
    amno_memo_table *table = atomic_load_explicit(&direction->table, memory_order_acquire);
    if (!table) return call_slowly(machine, direction, NULL, NULL);
    amno_value *key = machine->registers;
    for (uint32_t i = 0; i < table->key_width; i++) key[i] = amno_intern(machine, key[i]);
    amno_call *call = amno_find_call(table, key);
    const amno_value state = call ? amno_state_of(call) : AMNO_NOT_EVALUATED;
    if (!amno_is_complete(state) || amno_is_point(state) || table->lacks_defaults)
        return call_slowly(machine, direction, table, call);
    machine->registers[0] = state;
    machine->fuel--;
    return state == AMNO_ABSENT ? NULL : amno_frame_code(machine->frame);
}

bool amno_recall_list(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    if (relation->source->kind != NETFMT_SET && relation->source->kind != NETFMT_BAG) return false;
    const amno_evaluation *evaluation = amno_evaluation_of(machine);
    memcpy(evaluation->points, amno_goal_points(goal), relation->count * sizeof goal);
    const amno_memo_table *table = amno_describe_call(machine, amno_goal_operation(goal));
    const amno_cover cover = amno_find_cover(machine, table, evaluation->points, NETFMT_NONE);
    if (!cover.table) return false;
    amno_lone_row room;
    amno_value none = 0;
    const amno_value list =
        *value_of_group(machine, cover.table, amno_answers_in(cover.table, cover.state, &room), &none);
    machine->fuel--;
    if (!amno_unify(machine, amno_goal_points(goal)[relation->inputs], list)) machine->next = AMNO_FAIL;
    return true;
}
