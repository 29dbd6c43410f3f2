#include "amno/explain/plan_report.h"

#include "amno/compile/cost.h"
#include "amno/compile/flow.h"
#include "amno/term/trace.h"

static const double FEWEST_ROWS_OF_A_PRODUCT = 100;

// A rule's turns, run through the cost model.
typedef struct {
    amno_cost_model model;
    amno_stage before, after; // the turn in hand
    const amno_turn *turn, *next;
    bool is_estimated; // so far
} replay;

static replay begin_replay(amno_program *program, const amno_direction *direction, uint32_t number) {
    const amno_net *rule = program->relations[direction->operation].rules[number];
    amno_lock(program);
    replay run = {.model = amno_new_model(program, rule, 0), .next = direction->turns[number], .is_estimated = true};
    bool *known = netfmt_arena_allocate(&run.model.arena, rule->point_count, sizeof *known);
    for (uint32_t place = 0; place < rule->head_count; place++)
        known[rule->head[place]] |= direction->modes[place] == AMNO_MODE_KNOWN;
    run.after = amno_first_stage(&run.model, known, NULL);
    return run;
}

static void end_replay(replay *run) {
    amno_unlock(run->model.program);
    amno_free_cost_model(&run->model);
}

static const amno_element *element_of(const replay *run) {
    return &run->model.rule->elements[run->turn->element];
}

// Goes on to the next call or posted test.
static bool advance(replay *run) {
    for (; run->next->element != NETFMT_NONE; run->next++) {
        const uint32_t element = run->next->element;
        if (amno_modelled_callee(&run->model, element)->kind == AMNO_LIGHT && !run->next->is_posted) continue;
        run->turn = run->next++;
        run->before = run->after;
        if (run->turn->is_posted) return true;
        if (amno_can_move(&run->model, &run->before, element)) {
            run->after = amno_stage_after(&run->model, &run->before, element);
            run->is_estimated &= !run->after.is_guess;
            if (run->turn->is_existential && run->after.rows > run->before.rows) run->after.rows = run->before.rows;
            return true;
        }
        run->after = amno_stage_after_unknown(&run->model, &run->before, element);
        run->is_estimated = false;
        for (uint32_t at = run->model.first_leaf[element]; at < run->model.first_leaf[element + 1]; at++)
            if (!run->after.points[run->model.leaves.items[at]])
                run->after.points[run->model.leaves.items[at]] = &amno_vague_profile;
        return true;
    }
    return false;
}

static void put_column(const amno_relation *table, uint32_t column, netfmt_buffer *out) {
    if (table->source->origin)
        netfmt_put_text(out, table->source->origin->columns[column].label);
    else
        netfmt_put_format(out, "%u", column + 1);
}

static void put_access(const replay *run, const amno_relation *table, netfmt_buffer *out) {
    const amno_direction *callee = run->turn->callee;
    const char *before = "index on ";
    for (uint32_t column = 0; callee && table->reads_tables && column < table->count; column++) {
        if (callee->modes[column] != AMNO_MODE_KNOWN || column >= AMNO_INDEXED_COLUMNS) continue;
        netfmt_put_text(out, before);
        put_column(table, column, out);
        before = ",";
    }
    if (callee && amno_has_bounds(callee->variant)) {
        netfmt_put_text(out, *before == ',' ? ", ordered by " : "index ordered by ");
        put_column(table, callee->variant.column, out);
    } else if (*before != ',') {
        netfmt_put_text(out, "scan");
    }
    netfmt_put_format(out, " of %u rows", table->source->rule_count);
}

static void put_turn(const replay *run, netfmt_buffer *out) {
    const double least_rounded = 10;
    const amno_relation *callee = amno_modelled_callee(&run->model, run->turn->element);
    const netfmt_position position = amno_unpack_position(element_of(run)->position);
    netfmt_put_format(out, "    %u:%u ", position.line, position.column);
    amno_put_operation(run->model.program, element_of(run)->operation, out);
    netfmt_put_text(out, ": ");
    if (run->turn->is_posted)
        netfmt_put_text(out, "waits inside the next call");
    else if (callee->kind == AMNO_TABLE)
        put_access(run, callee, out);
    else
        netfmt_put_text(out, callee->kind == AMNO_RANGE   ? "range"
                             : callee->kind == AMNO_INNER ? "inner search"
                                                          : "call");
    if (run->turn->is_existential) netfmt_put_text(out, "; to the first success");
    if (!run->turn->is_posted && run->is_estimated)
        netfmt_put_format(out, run->after.rows < least_rounded ? "; about %.2g left" : "; about %.0f left",
                          run->after.rows);
    netfmt_put_text(out, "\n");
}

void amno_put_rule_plan(amno_program *program, const amno_direction *direction, uint32_t rule, netfmt_buffer *out) {
    replay run = begin_replay(program, direction, rule);
    while (advance(&run)) put_turn(&run, out);
    if (run.next - direction->turns[rule] < run.model.rule->element_count)
        netfmt_put_text(out, "    the rest is ordered as it runs\n");
    end_replay(&run);
}

amno_value amno_find_cross_product(amno_program *program, const amno_direction *direction, uint32_t rule) {
    replay run = begin_replay(program, direction, rule);
    const amno_net *net = run.model.rule;
    const uint32_t *groups = amno_group_elements(&run.model, &run.after, false);
    bool *is_begun = netfmt_arena_allocate(&run.model.arena, net->element_count + 1 + net->point_count, sizeof(bool));
    bool has_table = false;
    amno_value position = 0;
    while (!position && advance(&run) && run.is_estimated) {
        const bool reads_tables = amno_modelled_callee(&run.model, run.turn->element)->reads_tables;
        if (run.turn->is_existential) continue;
        if (reads_tables && has_table && !is_begun[groups[run.turn->element]] &&
            run.before.rows >= FEWEST_ROWS_OF_A_PRODUCT && run.after.rows >= FEWEST_ROWS_OF_A_PRODUCT * run.before.rows)
            position = element_of(&run)->position;
        is_begun[groups[run.turn->element]] = true;
        has_table |= reads_tables;
    }
    end_replay(&run);
    return position;
}
