#include "amno/pack.h"

#include "amno/fork.h"
#include "amno/image.h"
#include "amno/normalize.h"
#include "amno/pattern.h"
#include "amno/subst.h"
#include "netfmt/token.h"

#include <stdlib.h>

enum { USUAL_FRAMES_FOR_A_NET = 2, MOST_EXPECTED_NETS = 256, FIRST_BYTES = 1000 };

typedef struct {
    const amno_value *received; // the points that stand for what the group before it returns
    uint64_t size;              // its elements, and those of the groups after it
    bool is_frame;              // it has a pattern, and no such points: the values are yielded to it
} group;

typedef struct {
    amno_machine *machine;
    amno_encoder encoder;
    netfmt_buffer records;
    netfmt_arena scratch;  // instances of maps
    amno_hash_map frames;  // to the number of the group
    amno_hash_map parcels; // from a goal whose fork is back, to its entry
    uint64_t pattern_count;
    NETFMT_VECTOR(group) groups;
    amno_values chain, goals;
    bool too_long;
} packer;

static void put_value(packer *pack, amno_value value) {
    if (!pack->too_long)
        pack->too_long = amno_encode(pack->machine, &pack->encoder, value, &pack->records) != AMNO_ENCODED;
}

void amno_put_element_head(netfmt_buffer *out, amno_element_head head) {
    const uint32_t operation = head.operation;
    const netfmt_position position = amno_unpack_position(head.position);
    if (operation >= AMNO_FIRST_RELATION) {
        netfmt_put_unsigned(out, AMNO_PACKED_RELATION);
        netfmt_put_unsigned(out, operation - AMNO_FIRST_RELATION);
    } else if (operation < NETFMT_SYSTEM_COUNT) {
        netfmt_put_unsigned(out, AMNO_PACKED_SYSTEM);
        netfmt_put_unsigned(out, operation);
    } else {
        netfmt_put_unsigned(out, AMNO_PACKED_DIFFERENCE + (operation - AMNO_DIFFERENCE));
    }
    const uint32_t numbers[] = {position.source, position.line, position.column, amno_span_from(head.span),
                                amno_span_to(head.span)};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(out, numbers[i]);
}

static uint64_t estimate_size(const amno_machine *machine, uint32_t operation, amno_value span) {
    const amno_relation *relation = &machine->program->relations[operation];
    if (operation == AMNO_EQUALITY) return 0;
    if (relation->kind != AMNO_RULES || !span || amno_span_from(span) >= amno_span_to(span)) return 1;
    const amno_net *rule = relation->rules[amno_span_from(span)];
    return (rule ? rule->element_count : 0) + (uint64_t)(32 - __builtin_clz(amno_span_to(span) - amno_span_from(span)));
}

static void put_parcels(packer *pack) {
    for (size_t i = 0; pack->parcels.count && i < pack->goals.count; i++) {
        const amno_fork_entry *entry = amno_address(amno_hash_get(&pack->parcels, pack->goals.items[i]), 0);
        if (!entry) continue;
        netfmt_put_unsigned(&pack->records, AMNO_RECORD_PARCEL);
        netfmt_put_unsigned(&pack->records, i);
        netfmt_put_bytes(&pack->records, netfmt_bytes_of(&entry->parcel));
        pack->too_long |= pack->records.count > pack->encoder.most_bytes;
    }
}

// Writes the goals gathered in `pack->goals`, and returns the group's number.
static uint64_t put_group(packer *pack, uint64_t parent, const amno_value *received) {
    uint64_t size = pack->groups.items[parent - 1].size;
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_GROUP);
    netfmt_put_unsigned(&pack->records, parent);
    netfmt_put_unsigned(&pack->records, pack->goals.count);
    for (size_t i = 0; i < pack->goals.count; i++) {
        const amno_value goal = pack->goals.items[i], *points = amno_goal_points(goal);
        const uint32_t operation = amno_goal_operation(goal);
        amno_put_element_head(&pack->records,
                              (amno_element_head){operation, amno_goal_position(goal), amno_goal_span(goal)});
        if (operation == AMNO_RESUME_IMAGE) amno_put_image(amno_image_in(amno_box_of(points[0])), &pack->records);
        for (uint32_t point = operation == AMNO_RESUME_IMAGE; point < amno_goal_count(goal); point++)
            put_value(pack, points[point]);
        size += estimate_size(pack->machine, operation, amno_goal_span(goal));
    }
    put_parcels(pack);
    pack->goals.count = 0;
    NETFMT_PUSH(pack->groups, (group){.received = received, size});
    return pack->groups.count;
}

static void gather_goals(packer *pack, amno_value goals) {
    for (; goals != AMNO_NIL; goals = amno_tail(goals)) NETFMT_PUSH(pack->goals, amno_head(goals));
}

// Passes results to the group `parent`, perhaps through goals that it gathers. Returns the group that follows those.
static uint64_t put_results(packer *pack, uint64_t parent, const amno_value *results, uint32_t count) {
    const group taker = pack->groups.items[parent - 1];
    if (taker.is_frame && count) {
        netfmt_put_unsigned(&pack->records, AMNO_RECORD_YIELD);
        netfmt_put_unsigned(&pack->records, parent);
        for (uint32_t i = 0; i < count; i++) put_value(pack, results[i]);
        NETFMT_PUSH(pack->groups, (group){.size = taker.size});
        return pack->groups.count;
    }
    for (uint32_t i = 0; i < count; i++) {
        amno_value *top = netfmt_arena_allocate(&pack->scratch, AMNO_GOAL_POINTS + 2, sizeof(amno_value));
        const amno_value goal = amno_new_goal(&top, AMNO_EQUALITY, 2, 0);
        amno_goal_points(goal)[0] = taker.received[i];
        amno_goal_points(goal)[1] = results[i];
        NETFMT_PUSH(pack->goals, goal);
    }
    return parent;
}

static const amno_known_pattern *put_pattern_once(packer *pack, const amno_net *map) {
    amno_patterns *patterns = &pack->machine->patterns;
    const uint32_t number = amno_pattern_of(pack->machine, map);
    amno_known_pattern *pattern = &patterns->known.items[number];
    if (pattern->bundle == patterns->bundles) return pattern;
    pattern->bundle = patterns->bundles;
    pattern->number = pack->pattern_count++;
    pattern->size = 0;
    for (uint32_t i = 0; i < map->element_count; i++)
        pattern->size += estimate_size(pack->machine, map->elements[i].operation, 0);
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_PATTERN);
    netfmt_put_bytes(&pack->records, patterns->numbers.keys.items[number]);
    return pattern;
}

static uint64_t put_by_pattern(packer *pack, const amno_net *map, const amno_value *slots, uint64_t parent) {
    const amno_known_pattern *pattern = put_pattern_once(pack, map);
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_FRAME);
    netfmt_put_unsigned(&pack->records, parent);
    netfmt_put_unsigned(&pack->records, pattern->number);
    for (const amno_point *point = map->points; point < map->points + map->point_count; point++) {
        if (!amno_is_given(point)) continue;
        const amno_value value = point->kind == AMNO_SLOT ? slots[point->word] : point->word;
        if (amno_is_small(value))
            netfmt_put_token(&pack->records, NETFMT_TOKEN_SMALL, netfmt_zigzag(amno_number(value)));
        else
            put_value(pack, value);
    }
    pack->too_long |= pack->records.count > pack->encoder.most_bytes;
    const uint64_t size = pack->groups.items[parent - 1].size + pattern->size;
    NETFMT_PUSH(pack->groups, (group){.size = size, .is_frame = true});
    return pack->groups.count;
}

static uint64_t put_compiled_frame(packer *pack, amno_value frame, uint64_t parent) {
    const amno_instruction *code = amno_frame_code(frame);
    const amno_net *map = code->site->map;
    const amno_value *slots = amno_frame_slots(frame);
    const amno_value span =
        code[1].opcode == AMNO_OP_NEXT_ROW ? slots[code->site->callee->parameter_count] : code->site->span;
    if (!span && map->words <= AMNO_MOST_PATTERN_WORDS && (!map->head_count || pack->groups.items[parent - 1].is_frame))
        return put_by_pattern(pack, map, slots, parent);

    amno_value *top = netfmt_arena_allocate(&pack->scratch, map->words + map->received_count, sizeof(amno_value));
    const amno_value goals = amno_instantiate_map(pack->machine, map, slots, span, &top);
    const amno_value *points = pack->machine->instance.items;
    for (uint32_t i = 0; i < map->head_count; i++) top[i] = points[map->head[i]];
    parent = put_results(pack, parent, top, map->head_count);
    for (uint32_t i = 0; i < map->received_count; i++) top[i] = points[map->received[i]];
    gather_goals(pack, goals);
    return put_group(pack, parent, top);
}

static uint64_t put_frame(packer *pack, amno_value frame, uint64_t parent) {
    const amno_instruction *code = amno_frame_code(frame);
    if (code->site) return put_compiled_frame(pack, frame, parent);
    if (code == &amno_inner_end_code) return parent;
    const amno_value contents = amno_frame_slots(frame)[0];
    if (code == &amno_receive_code) return put_group(pack, parent, amno_children(contents));
    if (code == &amno_answer_code || code == &amno_fork_end_code) {
        netfmt_put_unsigned(&pack->records, code == &amno_answer_code ? AMNO_RECORD_QUERY : AMNO_RECORD_FORK);
        if (code == &amno_fork_end_code) netfmt_put_unsigned(&pack->records, amno_child_count(contents));
        for (uint32_t i = 0; i < amno_child_count(contents); i++) put_value(pack, amno_children(contents)[i]);
        NETFMT_PUSH(pack->groups, (group){0});
        return pack->groups.count;
    }
    if (code == &amno_agenda_code) {
        gather_goals(pack, contents);
        return put_group(pack, parent, NULL);
    }
    parent = put_results(pack, parent, amno_children(contents), amno_child_count(contents));
    return pack->goals.count ? put_group(pack, parent, NULL) : parent;
}

static void gather_waiting(packer *pack) {
    for (amno_root root = AMNO_ROOT_BLOCKED; root <= AMNO_ROOT_EDGES; root++) {
        const amno_value ring = pack->machine->roots[root];
        for (amno_value waiter = amno_children(ring)[AMNO_WAITER_PREVIOUS]; waiter != ring;
             waiter = amno_children(waiter)[AMNO_WAITER_PREVIOUS])
            NETFMT_PUSH(pack->goals, amno_waiter_goal(waiter));
    }
}

// Returns the net's size.
static uint64_t put_net(packer *pack, amno_value frame) {
    uint64_t number = 0;
    for (; frame && !number && !pack->too_long; frame = amno_frame_parent(frame)) {
        number = amno_hash_get(&pack->frames, frame);
        if (!number) NETFMT_PUSH(pack->chain, frame);
        pack->too_long = pack->chain.count > pack->encoder.most_bytes;
    }
    while (pack->chain.count && !pack->too_long) {
        frame = pack->chain.items[--pack->chain.count];
        number = put_frame(pack, frame, number);
        *amno_hash_slot(&pack->frames, frame) = number;
    }
    if (pack->too_long) return 0;
    gather_waiting(pack);
    if (pack->goals.count) number = put_group(pack, number, NULL);
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_NET);
    netfmt_put_unsigned(&pack->records, number);
    return pack->groups.items[number - 1].size;
}

// Undoes a change, keeping it on the trail; or does it again.
static void exchange(amno_undo *undo) {
    const amno_value value = *undo->cell;
    *undo->cell = undo->old;
    undo->old = value;
}

// Brings the heap from one net's time to a later one's, and writes what that binds of the points already packed.
static void put_bindings(packer *pack, size_t from, size_t to) {
    amno_values *bound = &pack->chain;
    for (size_t at = from; at < to; at++) {
        amno_undo *undo = &pack->machine->trail.items[at];
        exchange(undo);
        const amno_value point = amno_tagged(undo->cell, AMNO_POINT);
        if (amno_undoes_binding(*undo) && amno_hash_get(&pack->encoder.points, point)) NETFMT_PUSH(*bound, point);
    }
    for (size_t i = 0; i < bound->count; i++) {
        netfmt_put_unsigned(&pack->records, AMNO_RECORD_BIND);
        netfmt_put_unsigned(&pack->records, amno_hash_get(&pack->encoder.points, bound->items[i]) - 1);
        put_value(pack, bound->items[i]);
    }
    bound->count = 0;
}

static void put_summary(netfmt_buffer *out, amno_bundle_summary summary) {
    netfmt_put_unsigned(out, summary.nets);
    netfmt_put_unsigned(out, summary.turns);
    netfmt_put_unsigned(out, summary.size);
}

// As of the net that is being written: an older one may share a forked goal, and yet give it other inputs.
static void list_parcels(packer *pack) {
    amno_hash_clear(&pack->parcels);
    for (amno_value rest = *amno_fork_notes(pack->machine); rest != AMNO_NIL; rest = amno_tail(rest)) {
        const amno_fork_entry *entry = amno_entry_in(pack->machine, amno_head(rest));
        if (entry && entry->parcel.count)
            *amno_hash_slot(&pack->parcels, amno_children(amno_head(rest))[AMNO_NOTE_GOAL]) = amno_tagged(entry, 0);
    }
}

// Most bundles are small, and growing these step by step would take longer than filling them.
static void make_room(packer *pack, size_t nets) {
    const size_t frames = USUAL_FRAMES_FOR_A_NET * (2 + (nets < MOST_EXPECTED_NETS ? nets : MOST_EXPECTED_NETS));
    amno_hash_reserve(&pack->frames, frames);
    NETFMT_RESERVE(pack->groups, frames);
    NETFMT_RESERVE(pack->records, FIRST_BYTES);
}

size_t amno_pack(amno_machine *machine, const amno_choice *nets, size_t count, size_t most_bytes, netfmt_buffer *out) {
    packer pack = {.machine = machine, .encoder = {.shares = true, .most_bytes = most_bytes}};
    amno_bundle_summary summary = {.turns = machine->turns};
    size_t length = 0, time = nets[0].trail;
    machine->patterns.bundles++;
    make_room(&pack, count);
    for (size_t at = machine->trail.count; at-- > time;) exchange(&machine->trail.items[at]);
    while (summary.nets < count) {
        put_bindings(&pack, time, nets[summary.nets].trail);
        if (machine->forks.live) list_parcels(&pack);
        time = nets[summary.nets].trail;
        const uint64_t size = put_net(&pack, nets[summary.nets].frame);
        if (pack.too_long) break;
        summary.nets++;
        summary.size = size;
        length = pack.records.count;
    }
    for (size_t at = time; at < machine->trail.count; at++) exchange(&machine->trail.items[at]);

    if (summary.nets) put_summary(out, summary);
    netfmt_put(out, pack.records.items, length);
    amno_clear_encoder(&pack.encoder);
    amno_hash_clear(&pack.frames);
    amno_hash_clear(&pack.parcels);
    netfmt_arena_free(&pack.scratch);
    free(pack.records.items);
    free(pack.groups.items);
    free(pack.chain.items);
    free(pack.goals.items);
    return summary.nets;
}

bool amno_pack_all(amno_machine *machine, size_t most_bytes, netfmt_buffer *out) {
    amno_choice newest;
    const size_t count = amno_outer_nets(machine, &newest), before = out->count;
    if (count == 0) return true;
    amno_choice *nets = netfmt_allocate(count, sizeof *nets);
    memcpy(nets, machine->choices + 1, (count - 1) * sizeof *nets);
    nets[count - 1] = newest;
    const bool fits = amno_pack(machine, nets, count, most_bytes, out) == count;
    if (!fits) out->count = before;
    free(nets);
    return fits;
}

// These two frame a bundle of one element, whose first group has been written.
static void begin_lone_element(netfmt_buffer *out, uint32_t operation, amno_value position) {
    netfmt_put_unsigned(out, AMNO_RECORD_GROUP);
    netfmt_put_unsigned(out, 1); // the first group follows it
    netfmt_put_unsigned(out, 1); // one element
    amno_put_element_head(out, (amno_element_head){operation, position, 0});
}

static void end_lone_element(netfmt_buffer *out) {
    netfmt_put_unsigned(out, AMNO_RECORD_NET);
    netfmt_put_unsigned(out, 2);
}

amno_encoding amno_pack_fork(amno_machine *machine, amno_value goal, size_t most_bytes, netfmt_buffer *out) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    const amno_value *points = amno_goal_points(goal);
    amno_encoder encoder = {.shares = true, .most_bytes = most_bytes};
    amno_encoding outcome = AMNO_ENCODED;
    put_summary(out, (amno_bundle_summary){.nets = 1, .size = 1});
    netfmt_put_unsigned(out, AMNO_RECORD_FORK);
    netfmt_put_unsigned(out, relation->count - relation->inputs);
    for (uint32_t i = relation->inputs; i < relation->count && outcome == AMNO_ENCODED; i++)
        outcome = amno_encode(machine, &encoder, points[i], out);
    begin_lone_element(out, amno_goal_operation(goal), amno_goal_position(goal));
    encoder.known_only = true;
    for (uint32_t i = 0; i < relation->count && outcome == AMNO_ENCODED; i++)
        outcome = amno_encode(machine, &encoder, points[i], out);
    end_lone_element(out);
    amno_clear_encoder(&encoder);
    return outcome;
}

void amno_pack_query(const amno_program *program, netfmt_buffer *out) {
    const amno_relation *query = &program->relations[amno_query_operation(program)];
    put_summary(out, (amno_bundle_summary){.nets = 1, .size = 1});
    netfmt_put_unsigned(out, AMNO_RECORD_QUERY);
    for (uint32_t point = 0; point < query->count; point++) netfmt_put_token(out, NETFMT_TOKEN_POINT, point);
    begin_lone_element(out, amno_query_operation(program), amno_pack_position(query->source->position));
    for (uint32_t point = 0; point < query->count; point++) netfmt_put_token(out, NETFMT_TOKEN_POINT, point);
    end_lone_element(out);
}
