#include "amno/run/slow_paths.h"

#include "amno/builtin/builtin.h"
#include "amno/builtin/date_check.h"
#include "amno/builtin/key_check.h"
#include "amno/builtin/repeats.h"
#include "amno/builtin/row_index.h"
#include "amno/term/number.h"
#include "amno/term/unify.h"

const amno_instruction *amno_decide_slowly(amno_machine *machine, const amno_instruction *code, amno_value left,
                                           amno_value right) {
    amno_value watched[2];
    const amno_likeness likeness = amno_decide(machine, left, right, watched);
    if (likeness != AMNO_OPEN)
        return (likeness == AMNO_SAME) == (code->opcode == AMNO_OP_SAME) ? code + 1 : code->target;
    if (code->site->escape) return code->site->escape;
    amno_leave_edge(machine, left, right, code->site->position, watched);
    return code + 1;
}

static bool are_comparable(const amno_program *program, uint32_t operation, amno_value left, amno_value right) {
    if (operation == NETFMT_RANGE) return amno_is_integer(left) && amno_is_integer(right);
    if (amno_is_number(left)) return amno_is_number(right);
    return amno_is_string(left) && amno_is_string(right) && !amno_misorders_dates(program, left, right);
}

const amno_instruction *amno_compare_slowly(amno_machine *machine, const amno_instruction *code, amno_value left,
                                            amno_value right) {
    left = amno_resolve(left);
    right = amno_resolve(right);
    if (!are_comparable(machine->program, code->site->operation, left, right)) return code->site->escape;
    const bool is_less = code->tag ? amno_compare_atomic(machine, left, right - amno_small(1)) <= 0
                                   : amno_compare_atomic(machine, left, right) < 0;
    return is_less == (code->opcode == AMNO_OP_LESS || code->opcode == AMNO_OP_LESS_WORD) ? code + 1 : code->target;
}

static inline const amno_instruction *compute(amno_machine *machine, const amno_instruction *code,
                                              const amno_value *inputs) {
    const netfmt_system relation = (netfmt_system)code->site->operation;
    amno_value result = 0;
    const amno_outcome outcome = amno_compute(machine, relation, inputs, &result);
    if (outcome == AMNO_FAILS) return code->target;
    if (outcome != AMNO_HOLDS) return code->site->escape;
    if (netfmt_system_relations[relation].outputs) machine->registers[code->registers[0]] = result;
    return code + 1;
}

const amno_instruction *amno_compute_slowly(amno_machine *machine, const amno_instruction *code, amno_value left,
                                            amno_value right) {
    return compute(machine, code, (amno_value[]){amno_resolve(left), amno_resolve(right)});
}

const amno_instruction *amno_call_builtin(amno_machine *machine, const amno_instruction *code) {
    amno_note_built_in(machine, code->site->position);
    const amno_value *registers = machine->registers;
    const uint16_t *names = code->registers;
    return compute(machine, code,
                   (amno_value[]){amno_resolve(registers[names[1]]), amno_resolve(registers[names[2]]),
                                  amno_resolve(registers[names[3]])});
}

bool amno_take_member(amno_machine *machine, const amno_instruction *code) {
    amno_value *registers = machine->registers;
    const amno_value low = registers[0] = amno_resolve(registers[0]), high = amno_resolve(registers[1]);
    const amno_value member = code->tag == AMNO_MODE_RESULT ? AMNO_ABSENT : amno_resolve(registers[2]);
    if (member != AMNO_ABSENT && !amno_is_point(member))
        return amno_is_integer(member) && amno_compare_atomic(machine, low, member) <= 0 &&
               amno_compare_atomic(machine, member, high) <= 0;
    if (!amno_same_atomic(machine, low, high)) {
        const amno_value rest = amno_new_frame(&machine->top, code - 1, machine->frame);
        amno_value *slots = amno_frame_slots(rest);
        slots[0] = amno_successor(machine, low);
        slots[1] = high;
        if (member != AMNO_ABSENT) slots[2] = member;
        amno_push_choice(machine, machine->top, rest);
    }
    if (member != AMNO_ABSENT) amno_bind(machine, member, low);
    return true;
}

bool amno_has_row(amno_machine *machine, const amno_instruction *code) {
    const amno_site *site = code->site;
    const uint32_t width = machine->program->relations[site->operation].count;
    NETFMT_RESERVE(machine->scratch.instance, width);
    for (uint32_t i = 0; i < width; i++)
        machine->scratch.instance.items[i] = i < code->count ? machine->registers[site->registers[i]] : AMNO_ABSENT;
    return amno_count_rows(machine, site->operation, machine->scratch.instance.items, 1) > 0;
}

static bool meets(amno_machine *machine, amno_expectation expectation, amno_value value) {
    switch (expectation) {
    case AMNO_EXPECT_KNOWN: return amno_is_known(machine, value);
    case AMNO_EXPECT_SOME_BOUND: return !amno_is_point(amno_resolve(value));
    case AMNO_EXPECT_UNBOUND: return amno_is_point(amno_resolve(value));
    case AMNO_EXPECT_NO_NUMBER: return !amno_is_number(amno_resolve(value));
    case AMNO_EXPECT_NO_CODE: return !amno_is_code(machine->program, amno_resolve(value));
    case AMNO_EXPECT_NO_RESPELT: return !amno_is_respelt(machine->program, amno_resolve(value));
    case AMNO_EXPECT_NO_WAITER:
        return !amno_is_point(amno_resolve(value)) || *amno_cell_of(amno_resolve(value)) != AMNO_WAITED;
    case AMNO_EXPECT_NO_OPEN_LIST: return !amno_is_open_list(machine, value);
    case AMNO_EXPECT_SOME_UNKNOWN: break;
    }
    return amno_is_plainly_unknown(machine, value);
}

bool amno_is_as_expected(amno_machine *machine, const amno_instruction *code) {
    for (uint32_t i = 0; i < code->count; i++)
        if (meets(machine, (amno_expectation)code->site->operation, machine->registers[code->site->registers[i]]))
            return true;
    return false;
}

// Other choices hold work that more than this net depends on.
static bool is_alternative(amno_value frame) {
    const amno_frame_kind kind = amno_kind_of_frame(frame);
    return kind == AMNO_FRAME_RULE || kind == AMNO_FRAME_RANGE || kind == AMNO_FRAME_ROWS ||
           kind == AMNO_FRAME_AGENDA || kind == AMNO_FRAME_SCAN;
}

// The collector keeps cells in their order, and a split leaves the tops of the choices that stay.
void amno_cut_choices(amno_machine *machine, amno_value point) {
    const amno_value *mark = amno_cell_of(point);
    if (machine->woken.count || amno_cells(amno_newest_blocked(machine)) > mark ||
        amno_cells(amno_next_waiter(machine->roots[AMNO_ROOT_EDGES])) > mark)
        return;
    amno_choice *kept = machine->choice;
    for (; kept > machine->choices && kept->top > mark; kept--)
        if (!is_alternative(kept->frame)) return;
    for (; machine->choice > kept; machine->choice--) {
        const amno_value goal = amno_first_goal_of(machine->choice->frame);
        if (goal == AMNO_ABSENT || amno_goal_operation(goal) != AMNO_RESUME_VISITED_SET) continue;
        amno_box *state = amno_box_of(amno_goal_points(goal)[0]);
        const amno_state_head *head = (const void *)state->data;
        head->release(machine, state);
    }
    if (machine->old_choice > kept) machine->old_choice = kept;
    amno_reset_guard(machine);
}

bool amno_recall_outputs(amno_machine *machine, const amno_instruction *code) {
    const amno_value *outputs = amno_kept_outputs(machine, code->site->operation);
    for (uint32_t i = 0; outputs && i < code->count; i++) machine->registers[code->site->registers[i]] = outputs[i];
    return outputs;
}

void amno_offer_outputs(amno_machine *machine, const amno_instruction *code) {
    if (!code->site->callee->determinate) return;
    NETFMT_RESERVE(machine->scratch.columns, code->count);
    for (uint32_t i = 0; i < code->count; i++)
        machine->scratch.columns.items[i] = machine->registers[code->site->registers[i]];
    amno_keep_outputs(machine, code->site->callee->operation, machine->scratch.columns.items, code->count);
}
