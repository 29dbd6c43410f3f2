#include "amno/why/inquiry.h"

#include "amno/codec/coder.h"
#include "amno/memo/intern.h"
#include "amno/operations/normalize.h"
#include "amno/search/inner.h"
#include "amno/share/fork.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"
#include "netfmt/token.h"

enum {
    SLICE = 1 << 14,
    LARGEST_STEP_BYTES = 1 << 20,
    // What a step may take by the time that it is printed.
    BYTES_FOR_A_STEP = 512,
    GROWTH_OF_VALUES = 8,
    COST_OF_A_QUESTION = 100,
    COST_OF_AN_ANSWER = 20
};

amno_subject amno_call_of(const amno_inquiry *inquiry, uint32_t relation) {
    const netfmt_relation *source = amno_source_of(inquiry, relation);
    return (amno_subject){NETFMT_CALL, relation, source->inputs, source->outputs};
}

// Whether the relation only gives another one a name that it has already, or is the same as the query.
static bool is_alias(const amno_inquiry *inquiry, const netfmt_relation *relation) {
    if (relation->kind != NETFMT_RULES || relation->rule_count != 1 || relation->rules->element_count != 1)
        return false;
    const netfmt_element *call = relation->rules->elements;
    const uint32_t width = relation->inputs + relation->outputs;
    if (call->kind != NETFMT_CALL || call->inputs != relation->inputs || call->outputs != relation->outputs ||
        relation->rules->point_count != width ||
        (width > 0 && memcmp(call->points, relation->rules->head, width * sizeof *call->points) != 0))
        return false;
    const netfmt_relation *callee = amno_source_of(inquiry, call->id);
    return (strcmp(relation->name, "-q") == 0 && callee->parent == NETFMT_NONE) ||
           (netfmt_is_remembered(callee->kind) && strcmp(relation->name, callee->name) == 0);
}

amno_subject amno_meaning_of(const amno_inquiry *inquiry, amno_subject subject) {
    // `Loop = Memo[@]` leads round and round.
    for (size_t steps = inquiry->machine->program->grammar->relations.count; subject.kind == NETFMT_CALL && steps;
         steps--) {
        const netfmt_relation *relation = amno_source_of(inquiry, subject.id);
        if (relation->kind == NETFMT_WHEN_KNOWN)
            subject.id = relation->otherwise;
        else if (relation->kind == NETFMT_MEMO)
            subject.id = relation->searched;
        else if (is_alias(inquiry, relation))
            subject.id = relation->rules->elements->id;
        else
            break;
    }
    return subject;
}

// Frozen points become those of netfmt/token.h; with `numbers`, in the order in which they appear.
static bool put_values(amno_inquiry *inquiry, amno_encoder encoder, const amno_value *values, uint32_t count,
                       amno_hash_map *numbers, netfmt_buffer *out) {
    netfmt_buffer tokens = {0};
    bool fits = true;
    for (uint32_t i = 0; i < count && fits; i++)
        fits = amno_encode(inquiry->machine, &encoder, values[i], &tokens) == AMNO_ENCODED;
    amno_clear_encoder(&encoder);
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&tokens)); fits && netfmt_remaining(&reader);) {
        const uint8_t *start = reader.at;
        const netfmt_token token = netfmt_get_token(&reader);
        if (token.kind != NETFMT_TOKEN_CONSTRUCTOR || token.payload != inquiry->frozen_point) {
            netfmt_put(out, start, (size_t)(reader.at - start));
            continue;
        }
        const uint64_t number = (uint64_t)netfmt_unzigzag(netfmt_get_token(&reader).payload);
        uint64_t *renamed = numbers ? amno_hash_slot(numbers, number + 1) : NULL;
        if (renamed && !*renamed) *renamed = numbers->count;
        netfmt_put_token(out, NETFMT_TOKEN_POINT, renamed ? *renamed - 1 : number);
    }
    free(tokens.items);
    return fits;
}

amno_why_step *amno_add_why_step(amno_inquiry *inquiry, amno_why_kind kind, uint32_t depth, amno_subject subject,
                                 const amno_value *values) {
    amno_why_step step = {.kind = kind, depth, subject.kind, subject.id, subject.inputs, subject.outputs};
    if (subject.kind == NETFMT_CALL) step.position = amno_source_of(inquiry, subject.id)->position;
    const amno_encoder encoder = {.most_bytes = LARGEST_STEP_BYTES, .listed_map = inquiry->machine->program->maps.root};
    put_values(inquiry, encoder, values, subject.inputs + subject.outputs, NULL, &step.values);
    amno_explanation *explanation = inquiry->explanation;
    NETFMT_PUSH(explanation->steps, step);
    const amno_question *question = inquiry->question;
    inquiry->shown_bytes += BYTES_FOR_A_STEP + GROWTH_OF_VALUES * step.values.count;
    explanation->is_cut_short |= (question->budget && (int64_t)inquiry->shown_bytes > question->budget->remaining) ||
                                 (question->should_stop && question->should_stop(question->context));
    return &explanation->steps.items[explanation->steps.count - 1];
}

bool amno_has_frozen_point(amno_inquiry *inquiry, const amno_value *values, uint32_t count) {
    amno_encoder encoder = {.shares = true};
    netfmt_buffer tokens = {0};
    for (uint32_t i = 0; i < count; i++) (void)amno_encode(inquiry->machine, &encoder, values[i], &tokens);
    amno_clear_encoder(&encoder);
    bool has_one = false;
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&tokens)); !has_one && netfmt_remaining(&reader);) {
        const netfmt_token token = netfmt_get_token(&reader);
        has_one = token.kind == NETFMT_TOKEN_CONSTRUCTOR && token.payload == inquiry->frozen_point;
    }
    free(tokens.items);
    return has_one;
}

// A term that shares its parts may be far too large as a tree, and the inquiry then ends.
static bool thaw(amno_inquiry *inquiry, const amno_value *values, uint32_t count, netfmt_buffer *out) {
    amno_hash_map numbers = {0};
    const bool fits =
        put_values(inquiry, (amno_encoder){.most_bytes = LARGEST_STEP_BYTES}, values, count, &numbers, out);
    amno_hash_clear(&numbers);
    inquiry->explanation->is_cut_short |= !fits;
    return fits;
}

// Gives the machine a net with no elements, and returns its points. Those at `places` have the values; NULL stands for
// the first ones. The heap has room for `cells` more.
static amno_value *begin_net(amno_inquiry *inquiry, uint32_t point_count, size_t cells, const uint32_t *places,
                             const amno_value *values, uint32_t given, bool thaws, bool *fits) {
    amno_machine *machine = inquiry->machine;
    inquiry->spent += COST_OF_A_QUESTION;
    amno_drop_nets(machine);
    netfmt_buffer thawed = {0};
    thaws = thaws && amno_has_frozen_point(inquiry, values, given) && thaw(inquiry, values, given, &thawed);
    amno_reserve(machine, cells + 2 * (size_t)point_count + (thaws ? AMNO_CELLS_FOR_A_BYTE * thawed.count : 0));
    amno_open_rings(machine);
    amno_open_forks(machine);
    const amno_value record = amno_new_record(&machine->top, point_count);
    amno_value *points = amno_children(record);
    for (uint32_t i = 0; i < point_count; i++) points[i] = amno_new_point(&machine->top);
    machine->frame = amno_new_frame(&machine->top, &amno_descriptors[AMNO_FRAME_ANSWER], 0);
    amno_frame_slots(machine->frame)[0] = record;
    machine->next = AMNO_PROCEED;
    amno_decoder decoder = {.reader = netfmt_reader_of(netfmt_bytes_of(&thawed))};
    *fits = true;
    for (uint32_t i = 0; i < given && *fits; i++)
        *fits = amno_unify(machine, points[places ? places[i] : i], thaws ? amno_decode(machine, &decoder) : values[i]);
    amno_clear_decoder(&decoder);
    free(thawed.items);
    return points;
}

static size_t cells_for(uint32_t points) {
    return AMNO_GOAL_POINTS + 4 + 2 * (size_t)points;
}

static amno_value goal_of(amno_machine *machine, amno_subject subject, const amno_value *points, const uint32_t *places,
                          netfmt_position position) {
    const uint32_t count = subject.inputs + subject.outputs;
    const bool is_edge = subject.kind == NETFMT_DIFFERENCE;
    const uint32_t operation =
        is_edge ? AMNO_DIFFERENCE : subject.id + (subject.kind == NETFMT_CALL ? AMNO_FIRST_RELATION : 0);
    const amno_value goal = amno_new_goal(&machine->top, operation, is_edge ? 2 : count, amno_pack_position(position));
    amno_value *own = amno_goal_points(goal);
    if (is_edge) own[0] = own[1] = AMNO_NIL;
    for (uint32_t i = 0; i < count; i++) {
        const amno_value value = amno_resolve(points[places ? places[i] : i]);
        if (is_edge)
            own[i >= count / 2] = amno_new_list(&machine->top, value, own[i >= count / 2]);
        else
            own[i] = value;
    }
    return goal;
}

void amno_ask_element(amno_inquiry *inquiry, amno_subject subject, const amno_value *values, uint32_t given,
                      bool thaws) {
    const uint32_t count = subject.inputs + subject.outputs;
    bool fits = true;
    const amno_value *points = begin_net(inquiry, count, 2 * cells_for(count), NULL, values, given, thaws, &fits);
    const uint32_t relation = subject.kind == NETFMT_CALL ? subject.id : inquiry->machine->program->grammar->query;
    const amno_value goal =
        goal_of(inquiry->machine, subject, points, NULL, amno_source_of(inquiry, relation)->position);
    inquiry->machine->frame = amno_frame_of_goal(inquiry->machine, goal);
}

void amno_ask_first(amno_inquiry *inquiry, uint32_t relation) {
    amno_machine *machine = inquiry->machine;
    const amno_value *points = amno_children(amno_frame_slots(amno_frame_parent(machine->frame))[0]);
    const netfmt_position position = amno_source_of(inquiry, relation)->position;
    machine->frame =
        amno_frame_of_goal(machine, goal_of(machine, amno_call_of(inquiry, relation), points, NULL, position));
}

static amno_value structure_of(amno_machine *machine, const netfmt_element *element, const amno_value *points) {
    if (element->kind == NETFMT_LITERAL) return amno_literal_value(machine->program, element->literal);
    const amno_value header = amno_constructor_header(machine->program, element->id);
    if (element->inputs == 0) return header;
    const amno_value compound = amno_new_compound(&machine->top, header);
    for (uint32_t i = 0; i < element->inputs; i++)
        amno_children(compound)[i] = amno_resolve(points[element->points[i]]);
    return amno_promise_if_known(compound);
}

bool amno_ask_rule(amno_inquiry *inquiry, const netfmt_rule *rule, const amno_value *values, uint32_t given, bool thaws,
                   uint32_t count) {
    amno_machine *machine = inquiry->machine;
    const netfmt_element *const end = rule->elements + rule->element_count;
    size_t cells = 0;
    for (const netfmt_element *element = rule->elements; element < end; element++)
        cells += cells_for(element->inputs + element->outputs);
    bool fits = true;
    const amno_value *points = begin_net(inquiry, rule->point_count, cells, rule->head, values, given, thaws, &fits);
    for (const netfmt_element *element = rule->elements; element < end && fits; element++)
        if (amno_is_structure(element))
            fits =
                amno_unify(machine, points[element->points[element->inputs]], structure_of(machine, element, points));
    amno_value goals = AMNO_NIL, *last = &goals;
    for (const netfmt_element *element = rule->elements; element < end && fits && count > 0; element++) {
        if (amno_is_structure(element)) continue;
        const amno_value goal = goal_of(machine, amno_subject_of(element), points, element->points, element->position);
        *last = amno_new_list(&machine->top, goal, AMNO_NIL);
        last = amno_cells(*last) + 1;
        count--;
    }
    if (goals != AMNO_NIL) machine->frame = amno_new_agenda(&machine->top, machine->frame, goals, AMNO_NOT_NORMALIZED);
    return fits;
}

typedef struct {
    amno_inquiry *inquiry;
    amno_answer_taker taker;
} hearing;

static void hear(void *context, amno_value record) {
    const hearing *self = context;
    amno_inquiry *inquiry = self->inquiry;
    amno_machine *machine = inquiry->machine;
    if (!self->taker.take) return;
    inquiry->unbound.count = inquiry->frozen.count = 0;
    const uint32_t count = amno_child_count(record);
    for (uint32_t i = 0; i < count; i++)
        amno_list_unbound(machine, amno_children(record)[i], INT64_MAX, &inquiry->unbound);
    uint32_t numbered = self->taker.numbered;
    const amno_value header = amno_constructor_header(machine->program, inquiry->frozen_point);
    for (size_t i = 0; i < inquiry->unbound.count; i++) {
        const amno_value point = amno_resolve(inquiry->unbound.items[i]), number = amno_small(numbered);
        if (!amno_is_point(point)) continue;
        amno_bind(machine, point, amno_intern_compound(machine, header, &number));
        numbered++;
    }
    NETFMT_RESERVE(inquiry->frozen, count + 1);
    for (uint32_t i = 0; i < count; i++) inquiry->frozen.items[i] = amno_intern(machine, amno_children(record)[i]);
    inquiry->spent += COST_OF_AN_ANSWER;
    machine->is_parked = inquiry->is_satisfied =
        !self->taker.take(self->taker.context, inquiry->frozen.items, numbered);
}

static void heed(amno_inquiry *inquiry, const amno_event *event) {
    amno_explanation *explanation = inquiry->explanation;
    const bool is_grave = event->kind == AMNO_NO_MEMORY || event->kind == AMNO_ERROR;
    if (!is_grave && !(inquiry->is_reporting && (event->kind == AMNO_WARNING || event->kind == AMNO_UNDECIDED))) return;
    explanation->is_cut_short |= is_grave;
    explanation->has_error |= event->kind == AMNO_ERROR;
    explanation->is_undecided |= event->kind == AMNO_UNDECIDED;
    netfmt_buffer message = {0};
    netfmt_put_format(&message, "%.*s%c", (int)event->bytes.length, (const char *)event->bytes.data, 0);
    netfmt_put_diagnostic(&explanation->diagnostics, inquiry->machine->program->grammar, event->position,
                          is_grave ? "error" : "warning", (const char *)message.items);
    free(message.items);
}

amno_inquiry_end amno_pursue(amno_inquiry *inquiry, uint64_t fuel, amno_answer_taker taker) {
    const amno_question *question = inquiry->question;
    hearing self = {inquiry, taker};
    inquiry->machine->hook = (amno_answer_hook){hear, &self, taker.takes_undecided};
    inquiry->machine->is_parked = inquiry->is_satisfied = false;
    for (uint64_t used = 0; used < fuel && !inquiry->explanation->is_cut_short;) {
        int64_t left = SLICE;
        const amno_event event = amno_run(inquiry->machine, &left);
        used += (uint64_t)(1 + SLICE - left);
        inquiry->spent += (uint64_t)(SLICE - left);
        heed(inquiry, &event);
        inquiry->explanation->is_cut_short |= question->should_stop && question->should_stop(question->context);
        if (inquiry->is_satisfied) return AMNO_SATISFIED;
        if (event.kind == AMNO_IDLE && !inquiry->explanation->is_cut_short) return AMNO_EXHAUSTED;
    }
    return AMNO_TIRED;
}

typedef struct {
    const amno_inquiry *inquiry;
    amno_values *values;
    uint32_t *numbered;
} first_answer;

static bool take_first(void *context, const amno_value *values, uint32_t numbered) {
    const first_answer *self = context;
    const uint32_t count = amno_child_count(amno_frame_slots(self->inquiry->machine->frame)[0]);
    self->values->count = 0;
    NETFMT_RESERVE(*self->values, count + 1);
    for (uint32_t i = 0; i < count; i++) NETFMT_PUSH(*self->values, values[i]);
    *self->numbered = numbered;
    return false;
}

amno_inquiry_end amno_find_first(amno_inquiry *inquiry, uint64_t fuel, amno_values *values, uint32_t *numbered) {
    return amno_pursue(inquiry, fuel,
                       (amno_answer_taker){.take = take_first, &(first_answer){inquiry, values, numbered}});
}
