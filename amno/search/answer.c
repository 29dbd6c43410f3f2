#include "amno/search/answer.h"

#include "amno/builtin/builtin.h"
#include "amno/codec/coder.h"
#include "amno/errors/type_error.h"
#include "amno/operations/normalize.h"
#include "amno/term/bound.h"
#include "amno/term/unify.h"
#include "netfmt/fraction.h"
#include "netfmt/token.h"

#include <stdlib.h>

void amno_report_undecided(amno_machine *machine, amno_value position) {
    machine->next = AMNO_FAIL;
    if (machine->searches.stack.count) {
        amno_leave_undecided(&amno_innermost(&machine->searches)->undecided, position);
        return;
    }
    netfmt_buffer *text = amno_notify_once(machine, AMNO_UNDECIDED, position);
    if (text)
        netfmt_put_text(text, "this never gets the values that it needs, so a net is undecided and gives no answer");
}

typedef struct {
    uint64_t number;
    amno_value point;
} binding;

typedef struct {
    amno_machine *machine;
    amno_encoder *encoder;
    NETFMT_VECTOR(binding) bindings;
    NETFMT_VECTOR(netfmt_buffer) edges;
    amno_hash_map seen;
    bool too_long;
} edge_writer;

static int compare_bindings(const void *left, const void *right) {
    const uint64_t a = ((const binding *)left)->number, b = ((const binding *)right)->number;
    return (a > b) - (a < b);
}

static int compare_edges(const void *left, const void *right) {
    const netfmt_buffer *a = left, *b = right;
    const int order = memcmp(a->items, b->items, a->count < b->count ? a->count : b->count);
    return order ? order : (a->count > b->count) - (a->count < b->count);
}

// Lists the bindings that a trial made, turning those between points to face the highest. False if one is hidden.
static bool solve(edge_writer *writer, size_t trail) {
    amno_machine *machine = writer->machine;
    const amno_hash_map *numbers = &writer->encoder->points;
    writer->bindings.count = 0;
    for (size_t at = trail, end = machine->trail.count; at < end; at++) {
        if (!amno_undoes_binding(machine->trail.items[at])) continue;
        const amno_value point = amno_tagged(machine->trail.items[at].cell, AMNO_POINT), value = amno_resolve(point);
        binding bound = {amno_hash_get(numbers, point), point};
        const uint64_t other = amno_is_point(value) ? amno_hash_get(numbers, value) : UINT64_MAX;
        if (!bound.number || !other) return false;
        if (other < bound.number) {
            amno_store(machine, amno_cell_of(point), point);
            amno_store(machine, amno_cell_of(value), point);
            bound = (binding){other, value};
        }
        NETFMT_PUSH(writer->bindings, bound);
    }
    qsort(writer->bindings.items, writer->bindings.count, sizeof(binding), compare_bindings);
    return true;
}

static void add_edge(edge_writer *writer, amno_value goal) {
    amno_machine *machine = writer->machine;
    const amno_trial trial = amno_begin_trial(machine);
    if (amno_unify(machine, amno_goal_points(goal)[0], amno_goal_points(goal)[1]) && solve(writer, trial.trail)) {
        netfmt_buffer edge = {0};
        amno_encoding encoding = AMNO_ENCODED;
        netfmt_put_unsigned(&edge, writer->bindings.count);
        for (size_t i = 0; i < writer->bindings.count && encoding == AMNO_ENCODED; i++) {
            netfmt_put_unsigned(&edge, writer->bindings.items[i].number - 1);
            encoding = amno_encode(machine, writer->encoder, writer->bindings.items[i].point, &edge);
        }
        writer->too_long |= encoding == AMNO_TOO_LONG;
        if (encoding == AMNO_ENCODED)
            NETFMT_PUSH(writer->edges, edge);
        else
            free(edge.items);
    }
    amno_end_trial(machine, &trial);
}

// An edge waits on a point of its solved form, so those that matter are found from the answer's own points.
static bool put_edges(amno_machine *machine, amno_encoder *encoder) {
    edge_writer writer = {.machine = machine, .encoder = encoder};
    encoder->known_only = true;
    for (size_t i = 0; i < encoder->points.capacity; i++) {
        const amno_hash_entry entry = encoder->points.entries[i];
        if (!entry.value || *amno_cell_of(entry.key) != AMNO_WAITED) continue;
        for (amno_value waiters = amno_cell_of(entry.key)[1]; waiters != AMNO_NIL; waiters = amno_tail(waiters)) {
            const amno_value goal = amno_waiter_goal(amno_head(waiters));
            if (goal != AMNO_NIL && (*amno_hash_slot(&writer.seen, goal))++ == 0) add_edge(&writer, goal);
        }
    }
    netfmt_buffer *edges = writer.edges.items;
    if (edges) qsort(edges, writer.edges.count, sizeof *edges, compare_edges);
    for (size_t i = 0; edges && i < writer.edges.count; i++)
        if (i == 0 || compare_edges(&edges[i - 1], &edges[i]))
            netfmt_put(&machine->events.answer, edges[i].items, edges[i].count);
    for (size_t i = 0; edges && i < writer.edges.count; i++) free(edges[i].items);
    free(edges);
    free(writer.bindings.items);
    amno_hash_clear(&writer.seen);
    return !writer.too_long;
}

static bool encode_record(amno_machine *machine, amno_encoder encoder, amno_value record) {
    bool fits = true;
    machine->events.answer.count = 0;
    for (uint32_t i = 0; fits && i < amno_child_count(record); i++)
        fits = amno_encode(machine, &encoder, amno_children(record)[i], &machine->events.answer) == AMNO_ENCODED;
    if (fits && encoder.points.count) fits = put_edges(machine, &encoder);
    amno_clear_encoder(&encoder);
    return fits;
}

bool amno_encode_values(amno_machine *machine, amno_value record) {
    return encode_record(machine, (amno_encoder){0}, record);
}

static amno_value decode_edge(amno_machine *machine, amno_decoder *decoder) {
    amno_value left = AMNO_NIL, right = AMNO_NIL;
    for (uint64_t count = netfmt_get_unsigned(&decoder->reader); count; count--) {
        const uint64_t point = netfmt_get_below(&decoder->reader, decoder->points.count);
        const amno_value value = amno_decode(machine, decoder);
        if (decoder->reader.failed) break;
        left = amno_new_list(&machine->top, decoder->points.items[point], left);
        right = amno_new_list(&machine->top, value, right);
    }
    const amno_value goal = amno_new_goal(&machine->top, AMNO_DIFFERENCE, 2, 0);
    amno_goal_points(goal)[0] = left;
    amno_goal_points(goal)[1] = right;
    return goal;
}

bool amno_decode_values(amno_machine *machine, netfmt_bytes bytes, amno_value *values, uint32_t count,
                        amno_value *goals) {
    amno_note_steps(machine, bytes.length);
    amno_decoder decoder = {.reader = netfmt_reader_of(bytes)};
    for (uint32_t i = 0; i < count; i++) values[i] = amno_decode(machine, &decoder);
    while (netfmt_remaining(&decoder.reader)) {
        const amno_value edge = decode_edge(machine, &decoder);
        *goals = amno_new_list(&machine->top, edge, *goals);
    }
    amno_clear_decoder(&decoder);
    return !decoder.reader.failed;
}

static bool raise_bound(amno_machine *machine, mpq_srcptr candidate) {
    if (!amno_may_be_best(machine, candidate)) return false;
    mpq_set(machine->bound, candidate);
    machine->has_bound = true;
    return true;
}

// Goal 0 is the first.
static uint32_t goal_output(const amno_program *program, uint32_t goal) {
    return goal ? program->options.later_goals[goal - 1] : program->options.goal_output;
}

static uint32_t goal_place(const amno_program *program, uint32_t goal) {
    return program->relations[amno_query_operation(program)].inputs + goal_output(program, goal);
}

static amno_value query_position(const amno_program *program) {
    return amno_pack_position(program->relations[amno_query_operation(program)].source->position);
}

static bool improves(amno_machine *machine, amno_value record) {
    const amno_program *program = machine->program;
    for (uint32_t goal = 0; goal <= program->options.later_goal_count; goal++) {
        if (amno_is_number(amno_resolve(amno_children(record)[goal_place(program, goal)]))) continue;
        netfmt_put_format(amno_notify(machine, AMNO_ERROR, query_position(program)),
                          "output %u of an answer is not a number, so it cannot be compared with others",
                          goal_output(program, goal) + 1);
        return false;
    }
    amno_number_view view;
    return raise_bound(machine, amno_view_number(&view, amno_resolve(amno_children(record)[goal_place(program, 0)])));
}

void amno_take_answer(amno_machine *machine) {
    const amno_options *options = &machine->program->options;
    const amno_value record = amno_frame_slots(machine->frame)[0], ring = machine->roots[AMNO_ROOT_BLOCKED];
    machine->next = AMNO_FAIL;
    if (machine->hook.take && (machine->hook.takes_undecided || amno_newest_blocked(machine) == ring)) {
        machine->hook.take(machine->hook.context, record);
        return;
    }
    if (amno_newest_blocked(machine) != ring) {
        for (amno_value waiter = amno_next_waiter(ring); waiter != ring; waiter = amno_next_waiter(waiter))
            amno_report_undecided(machine, amno_goal_position(amno_waiter_goal(waiter)));
        return;
    }
    if (options->goal != AMNO_EVERY_ANSWER && !improves(machine, record)) return;
    if (!options->count_only &&
        !encode_record(machine, (amno_encoder){.listed_map = machine->program->maps.root}, record)) {
        amno_refuse_result(machine, query_position(machine->program));
        machine->next = AMNO_PROCEED;
        return;
    }
    machine->statistics.answers++;
    machine->events.has_answer = !options->count_only;
}

static void read_goal_value(const amno_program *program, netfmt_bytes answer, uint32_t goal, mpq_ptr value) {
    netfmt_reader reader = netfmt_reader_of(answer);
    for (uint32_t i = 0; i < goal_place(program, goal); i++) amno_skip_value(program, &reader);
    const netfmt_token token = netfmt_get_token(&reader);
    if (token.kind == NETFMT_TOKEN_SMALL)
        mpq_set_si(value, netfmt_unzigzag(token.payload), 1);
    else if (token.kind == NETFMT_TOKEN_DECIMAL && netfmt_is_decimal_code(token.payload))
        netfmt_set_decimal(value, netfmt_decimal_of(token.payload));
    else if (!netfmt_import_number(value, (netfmt_constant){(netfmt_constant_kind)token.payload, token.bytes}))
        mpq_set_si(value, 0, 1); // from a damaged file
}

void amno_offer_bound(amno_machine *machine, netfmt_bytes answer) {
    read_goal_value(machine->program, answer, 0, machine->scratch.number);
    raise_bound(machine, machine->scratch.number);
}

int32_t amno_rank_answers(const amno_program *program, netfmt_bytes candidate, netfmt_bytes incumbent) {
    mpq_t a, b;
    mpq_inits(a, b, NULL);
    int32_t order = 0;
    for (uint32_t goal = 0; goal <= program->options.later_goal_count && order == 0; goal++) {
        read_goal_value(program, candidate, goal, a);
        read_goal_value(program, incumbent, goal, b);
        order = program->options.goal == AMNO_MINIMIZE ? mpq_cmp(a, b) : mpq_cmp(b, a);
    }
    mpq_clears(a, b, NULL);
    return order;
}
