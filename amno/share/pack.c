// Packing frames and bindings, and small bundles as a whole.
#include "amno/codec/frame_template.h"
#include "amno/codec/term_block.h"
#include "amno/operations/normalize.h"
#include "amno/operations/subst.h"
#include "amno/search/closure.h"
#include "amno/search/verdict.h"
#include "amno/search/visited_set.h"
#include "amno/share/fork.h"
#include "amno/share/packer.h"
#include "netfmt/token.h"

#include <stdlib.h>

enum {
    USUAL_FRAMES_FOR_A_NET = 2,
    MOST_EXPECTED_NETS = 256,
    FIRST_BYTES = 1000,
    LONG_AGENDA = 32,
    LARGE_MACHINE_BYTES = 1 << 21
};

static uint64_t estimate_size(const amno_machine *machine, uint32_t operation, amno_value span) {
    const amno_relation *relation = &machine->program->relations[operation];
    if (operation == AMNO_EQUALITY) return 0;
    if (relation->kind != AMNO_RULES || !span || amno_span_from(span) >= amno_span_to(span)) return 1;
    const amno_net *rule = relation->rules[amno_span_from(span)];
    return (rule ? rule->element_count : 0) + (uint64_t)(32 - __builtin_clz(amno_span_to(span) - amno_span_from(span)));
}

static void put_fork_messages(amno_packer *pack) {
    for (size_t i = 0; pack->fork_messages.count && i < pack->goals.count; i++) {
        const amno_fork_entry *entry = amno_address(amno_hash_get(&pack->fork_messages, pack->goals.items[i]), 0);
        if (!entry) continue;
        netfmt_put_unsigned(&pack->records, AMNO_RECORD_FORK_MESSAGE);
        netfmt_put_unsigned(&pack->records, i);
        netfmt_put_bytes(&pack->records, netfmt_bytes_of(&entry->fork_message));
        pack->too_long |= pack->records.count > pack->encoder.most_bytes;
    }
}

static void put_visited_set(amno_packer *pack, const amno_visited_set *visited) {
    pack->other_bytes += visited->charged;
    amno_put_visited_set_head(visited, &pack->records);
    for (size_t row = 0; row < visited->row_ends.count; row++) {
        netfmt_put_bytes(&pack->records, amno_row_of(visited, row));
        amno_drain_if_full(pack);
    }
}

void amno_pack_element(amno_packer *pack, amno_value goal) {
    const amno_value *points = amno_goal_points(goal);
    const uint32_t operation = amno_goal_operation(goal), count = amno_goal_count(goal);
    amno_put_element_head(&pack->records,
                          (amno_element_head){operation, amno_goal_position(goal), amno_goal_span(goal)});
    if (operation == AMNO_RESUME_VISITED_SET) put_visited_set(pack, amno_visited_set_in(amno_box_of(points[0])));
    for (uint32_t point = operation == AMNO_RESUME_VISITED_SET; point < count; point++)
        amno_pack_value(pack, points[point]);
    pack->cells += AMNO_GOAL_POINTS + count + 2;
    amno_drain_if_full(pack);
}

// Writes the goals gathered in `pack->goals`, and returns the group's number.
static uint64_t put_group(amno_packer *pack, uint64_t parent, const amno_value *received, uint32_t received_count) {
    uint64_t size = pack->groups.items[parent - 1].size;
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_GROUP);
    amno_pack_parent(pack, parent);
    netfmt_put_unsigned(&pack->records, pack->goals.count);
    for (size_t i = 0; i < pack->goals.count; i++) {
        const amno_value goal = pack->goals.items[i];
        amno_pack_element(pack, goal);
        size += estimate_size(pack->machine, amno_goal_operation(goal), amno_goal_span(goal));
    }
    put_fork_messages(pack);
    pack->goals.count = 0;
    NETFMT_PUSH(pack->groups, (amno_group){.received = received, size, received_count});
    return pack->groups.count;
}

static void gather_goals(amno_packer *pack, amno_value goals) {
    for (; goals != AMNO_NIL; goals = amno_tail(goals)) NETFMT_PUSH(pack->goals, amno_head(goals));
}

static bool is_long(amno_value goals) {
    size_t count = 0;
    for (; goals != AMNO_NIL && count < LONG_AGENDA; goals = amno_tail(goals)) count++;
    return count == LONG_AGENDA;
}

static uint64_t size_of_goal(const amno_packer *pack, amno_value goal) {
    return estimate_size(pack->machine, amno_goal_operation(goal), amno_goal_span(goal));
}

// One binding can wake any number of elements that choose, and each of their choices then has all those that are left.
static uint64_t put_long_agenda(amno_packer *pack, amno_value frame, uint64_t parent) {
    const amno_value goals = amno_frame_slots(frame)[0], last = pack->long_agenda;
    amno_value shared = goals, rest = last ? amno_frame_slots(last)[0] : AMNO_NIL;
    while (shared != AMNO_NIL && shared > last) shared = amno_tail(shared); // what is newer cannot be part of that one
    uint64_t place = 0, count = 0;
    for (; rest != shared && rest != AMNO_NIL; rest = amno_tail(rest), place++)
        pack->long_size -= size_of_goal(pack, amno_head(rest));
    for (amno_value own = goals; own != rest; own = amno_tail(own)) count++;
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_LONG_GROUP);
    amno_pack_parent(pack, parent);
    netfmt_put_unsigned(&pack->records, count);
    for (amno_value own = goals; own != rest && !pack->too_long; own = amno_tail(own)) {
        amno_pack_element(pack, amno_head(own));
        pack->long_size += size_of_goal(pack, amno_head(own));
    }
    netfmt_put_unsigned(&pack->records, rest == AMNO_NIL ? 0 : 1 + place);
    pack->long_agenda = frame;
    const uint64_t size = pack->groups.items[parent - 1].size + pack->long_size;
    NETFMT_PUSH(pack->groups, (amno_group){.size = size});
    return pack->groups.count;
}

// Passes results to the group `parent`, perhaps through goals that it gathers. Returns the group that follows those.
static uint64_t put_results(amno_packer *pack, uint64_t parent, const amno_value *results, uint32_t count) {
    const amno_group taker = pack->groups.items[parent - 1];
    if (taker.is_frame && count) {
        netfmt_put_unsigned(&pack->records, AMNO_RECORD_YIELD);
        amno_pack_parent(pack, parent);
        for (uint32_t i = 0; i < count; i++) amno_pack_value(pack, results[i]);
        NETFMT_PUSH(pack->groups, (amno_group){.size = taker.size});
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

static const amno_known_template *put_template_once(amno_packer *pack, const amno_net *map) {
    amno_templates *templates = &pack->machine->templates;
    const uint32_t number = amno_template_of(pack->machine, map);
    amno_known_template *frame_template = &templates->known.items[number];
    if (frame_template->bundle == templates->bundles) return frame_template;
    frame_template->bundle = templates->bundles;
    frame_template->number = pack->template_count++;
    frame_template->size = 0;
    for (uint32_t i = 0; i < map->element_count; i++)
        frame_template->size += estimate_size(pack->machine, map->elements[i].operation, 0);
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_TEMPLATE);
    netfmt_put_bytes(&pack->records, templates->numbers.keys.items[number]);
    return frame_template;
}

uint64_t amno_pack_by_template(amno_packer *pack, const amno_net *map, const amno_value *slots, uint64_t parent) {
    const amno_known_template *frame_template = put_template_once(pack, map);
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_FRAME);
    amno_pack_parent(pack, parent);
    netfmt_put_unsigned(&pack->records, frame_template->number);
    for (const amno_point *point = map->points; point < map->points + map->point_count; point++) {
        if (!amno_is_given(point)) continue;
        const amno_value value = point->kind == AMNO_SLOT ? slots[point->word] : point->word;
        if (amno_is_small(value))
            netfmt_put_token(&pack->records, NETFMT_TOKEN_SMALL, netfmt_zigzag(amno_number(value)));
        else
            amno_pack_value(pack, value);
    }
    pack->too_long |= pack->records.count > pack->encoder.most_bytes;
    const uint64_t size = pack->groups.items[parent - 1].size + frame_template->size;
    NETFMT_PUSH(pack->groups, (amno_group){.size = size, .is_frame = true});
    return pack->groups.count;
}

static uint64_t put_compiled_frame(amno_packer *pack, amno_value frame, uint64_t parent) {
    const amno_instruction *code = amno_frame_code(frame);
    const amno_net *map = code->site->map;
    const amno_value *slots = amno_frame_slots(frame);
    const amno_value span =
        code->frame_kind == AMNO_FRAME_ROWS ? slots[code->site->callee->parameter_count] : code->site->span;
    if (!span && map->words <= AMNO_MOST_TEMPLATE_WORDS &&
        (!map->head_count || pack->groups.items[parent - 1].is_frame))
        return amno_pack_by_template(pack, map, slots, parent);

    amno_value *top = netfmt_arena_allocate(&pack->scratch, map->words + map->received_count, sizeof(amno_value));
    const amno_value goals = amno_instantiate_map(pack->machine, map, slots, span, &top);
    const amno_value *points = pack->machine->scratch.instance.items;
    for (uint32_t i = 0; i < map->head_count; i++) top[i] = points[map->head[i]];
    parent = put_results(pack, parent, top, map->head_count);
    for (uint32_t i = 0; i < map->received_count; i++) top[i] = points[map->received[i]];
    gather_goals(pack, goals);
    return put_group(pack, parent, top, map->received_count);
}

uint64_t amno_pack_frame(amno_packer *pack, amno_value frame, uint64_t parent) {
    const amno_instruction *code = amno_frame_code(frame);
    if (code->site) return put_compiled_frame(pack, frame, parent);
    if (code->frame_kind >= AMNO_FRAME_BLOCKED) return amno_pack_memo_frame(pack, frame, parent);
    if (code->frame_kind >= AMNO_FRAME_INNER_ANSWER) return amno_pack_search_frame(pack, frame, parent);
    const amno_value contents = amno_frame_slots(frame)[0];
    if (code->frame_kind == AMNO_FRAME_RECEIVE)
        return put_group(pack, parent, amno_children(contents), amno_child_count(contents));
    if (code->frame_kind == AMNO_FRAME_ANSWER || code->frame_kind == AMNO_FRAME_FORK_END) {
        netfmt_put_unsigned(&pack->records,
                            code->frame_kind == AMNO_FRAME_ANSWER ? AMNO_RECORD_QUERY : AMNO_RECORD_FORK);
        if (code->frame_kind == AMNO_FRAME_FORK_END) netfmt_put_unsigned(&pack->records, amno_child_count(contents));
        for (uint32_t i = 0; i < amno_child_count(contents); i++) amno_pack_value(pack, amno_children(contents)[i]);
        NETFMT_PUSH(pack->groups, (amno_group){0});
        return pack->groups.count;
    }
    if (code->frame_kind == AMNO_FRAME_AGENDA) {
        if (pack->fork_messages.count == 0 && is_long(contents)) return put_long_agenda(pack, frame, parent);
        gather_goals(pack, contents);
        return put_group(pack, parent, NULL, 0);
    }
    parent = put_results(pack, parent, amno_children(contents), amno_child_count(contents));
    return pack->goals.count ? put_group(pack, parent, NULL, 0) : parent;
}

uint64_t amno_pack_chain(amno_packer *pack, amno_value frame) {
    uint64_t number = 0;
    for (; frame && !number && !pack->too_long; frame = amno_frame_parent(frame)) {
        number = amno_hash_get(&pack->frames, frame);
        if (!number) NETFMT_PUSH(pack->chain, frame);
        pack->too_long = pack->chain.count > pack->encoder.most_bytes;
    }
    while (pack->chain.count && !pack->too_long) {
        frame = pack->chain.items[--pack->chain.count];
        number = amno_pack_frame(pack, frame, number);
        *amno_hash_slot(&pack->frames, frame) = number;
    }
    return number;
}

// Returns the net's size.
static uint64_t put_net(amno_packer *pack, amno_value frame) {
    const uint64_t number = amno_pack_chain(pack, frame);
    if (pack->too_long) return 0;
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

void amno_rewind(amno_machine *machine, size_t trail) {
    for (size_t at = machine->trail.count; at-- > trail;) exchange(&machine->trail.items[at]);
}

// Before the block is closed, any cell may yet turn out to be in it.
static void put_large_binding(amno_packer *pack, const amno_value *cell) {
    amno_block_writer *block = pack->encoder.block;
    if (block->before && !amno_block_has(block, cell)) return;
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_BIND_CELL);
    if (block->before) amno_put_reference(block, amno_tagged(cell, AMNO_POINT), &pack->records);
    amno_pack_value(pack, *cell);
    amno_drain_if_full(pack);
}

// Brings the heap from one net's time to a later one's, and writes what that does to the points and waiters already
// packed. The values are written once all are bound.
static void put_changes(amno_packer *pack, size_t from, size_t to) {
    amno_values *bound = &pack->chain;
    amno_undo *trail = pack->machine->trail.items;
    for (amno_undo *undo = trail + from; undo < trail + to; undo++) {
        exchange(undo);
        const amno_value point = amno_tagged(undo->cell, AMNO_POINT);
        if (!amno_undoes_binding(*undo)) {
            if (pack->waiting && *undo->cell == AMNO_NIL) amno_pack_retirement(pack, undo->cell);
        } else if (amno_hash_get(&pack->encoder.points, point)) {
            NETFMT_PUSH(*bound, point);
        }
    }
    for (size_t i = 0; i < bound->count; i++) {
        netfmt_put_unsigned(&pack->records, AMNO_RECORD_BIND);
        netfmt_put_unsigned(&pack->records, amno_hash_get(&pack->encoder.points, bound->items[i]) - 1);
        amno_pack_value(pack, bound->items[i]);
    }
    bound->count = 0;
    for (size_t at = from; pack->large && at < to; at++)
        if (amno_undoes_binding(trail[at])) put_large_binding(pack, trail[at].cell);
}

void amno_put_summary(netfmt_buffer *out, amno_bundle_summary summary) {
    netfmt_put_unsigned(out, summary.nets);
    netfmt_put_unsigned(out, summary.turns);
    netfmt_put_unsigned(out, summary.size);
}

static bool has_waiters(const amno_machine *machine) {
    const amno_value blocked = machine->roots[AMNO_ROOT_BLOCKED], edges = machine->roots[AMNO_ROOT_EDGES];
    return amno_next_waiter(blocked) != blocked || amno_next_waiter(edges) != edges;
}

// As of the net that is being written: an older one may share a forked goal, and yet give it other inputs.
static void list_fork_messages(amno_packer *pack) {
    amno_hash_clear(&pack->fork_messages);
    for (amno_value rest = *amno_fork_notes(pack->machine); rest != AMNO_NIL; rest = amno_tail(rest)) {
        const amno_fork_entry *entry = amno_entry_in(pack->machine, amno_head(rest));
        if (entry && entry->fork_message.count)
            *amno_hash_slot(&pack->fork_messages, amno_children(amno_head(rest))[AMNO_NOTE_GOAL]) =
                amno_tagged(entry, 0);
    }
}

// Most bundles are small, and growing these step by step would take longer than filling them.
static void make_room(amno_packer *pack, size_t nets) {
    const size_t frames = USUAL_FRAMES_FOR_A_NET * (2 + (nets < MOST_EXPECTED_NETS ? nets : MOST_EXPECTED_NETS));
    amno_hash_reserve(&pack->frames, frames);
    NETFMT_RESERVE(pack->groups, frames);
    NETFMT_RESERVE(pack->records, FIRST_BYTES);
}

void amno_begin_packing(amno_packer *pack, amno_machine *machine, size_t most_bytes) {
    *pack = (amno_packer){.machine = machine,
                          .encoder = {.shares = true, .most_bytes = most_bytes, .boxes = &pack->boxes},
                          .drain_at = SIZE_MAX};
    machine->templates.bundles++;
}

void amno_end_packing(amno_packer *pack) {
    amno_clear_encoder(&pack->encoder);
    amno_hash_clear(&pack->boxes);
    amno_hash_clear(&pack->frames);
    amno_hash_clear(&pack->fork_messages);
    netfmt_arena_free(&pack->scratch);
    free(pack->records.items);
    free(pack->groups.items);
    free(pack->chain.items);
    free(pack->goals.items);
    free(pack->waiters.items);
    free(pack->waiter_pages.items);
}

amno_bundle_summary amno_pack_nets(amno_packer *pack, amno_net_list nets) {
    amno_machine *machine = pack->machine;
    amno_bundle_summary summary = {.turns = machine->pool.turns};
    pack->searches = nets.searches;
    pack->first_call = nets.first_call;
    size_t length = 0, time = amno_net_at(nets, 0).trail;
    while (summary.nets < nets.count) {
        const amno_choice net = amno_net_at(nets, summary.nets);
        put_changes(pack, time, net.trail);
        if (machine->forks.live) list_fork_messages(pack);
        time = net.trail;
        if (has_waiters(machine)) {
            amno_pack_waiters(pack);
            if (summary.nets + 1 == nets.count && time == machine->trail.count) amno_pack_woken(pack);
        }
        const uint64_t size = pack->large ? amno_pack_large_net(pack, net.frame) : put_net(pack, net.frame);
        if (pack->too_long) break;
        if (pack->searches && amno_is_barrier(net.frame)) amno_pack_search(pack, pack->searches++);
        summary.nets++;
        const bool has_share = nets.searches && pack->searches != nets.searches && amno_is_share(nets.searches);
        summary.size = has_share ? 0 : size + pack->waiting;
        length = pack->records.count;
    }
    for (size_t at = time; at < machine->trail.count; at++) exchange(&machine->trail.items[at]);
    pack->records.count = length;
    return summary;
}

size_t amno_finish_small_bundle(amno_packer *pack, amno_net_list nets, netfmt_buffer *out) {
    make_room(pack, nets.count);
    amno_rewind(pack->machine, amno_net_at(nets, 0).trail);
    const amno_bundle_summary summary = amno_pack_nets(pack, nets);
    if (summary.nets) amno_put_summary(out, summary);
    if (summary.nets && nets.memo) {
        netfmt_put_unsigned(out, AMNO_RECORD_MEMO);
        netfmt_put_bytes(out, netfmt_bytes_of(nets.memo));
    }
    netfmt_put(out, pack->records.items, pack->records.count);
    amno_end_packing(pack);
    return summary.nets;
}

static size_t pack_small(amno_machine *machine, amno_net_list nets, size_t most_bytes, netfmt_buffer *out) {
    amno_packer pack;
    amno_begin_packing(&pack, machine, most_bytes);
    return amno_finish_small_bundle(&pack, nets, out);
}

static void append(void *out, netfmt_bytes piece, bool is_last) {
    (void)is_last;
    netfmt_put(out, piece.data, piece.length);
}

size_t amno_pack(amno_machine *machine, const amno_choice *nets, size_t count, size_t most_bytes, netfmt_buffer *out) {
    const amno_net_list list = {.older = nets, .last = nets[count - 1], .count = count};
    if (most_bytes != SIZE_MAX || !amno_is_large(machine)) return pack_small(machine, list, most_bytes, out);
    amno_pack_large(machine, list, (amno_sink){append, out});
    return count;
}

static amno_net_list all_nets(const amno_machine *machine) {
    amno_net_list nets = {.older = machine->choices + 1};
    nets.count = amno_outer_nets(machine, &nets.last);
    return nets;
}

bool amno_pack_all(amno_machine *machine, size_t most_bytes, netfmt_buffer *out) {
    const amno_net_list nets = all_nets(machine);
    const size_t before = out->count;
    if (nets.count == 0 || pack_small(machine, nets, most_bytes, out) == nets.count) return true;
    out->count = before;
    return false;
}

static void stream(amno_machine *machine, amno_net_list nets, amno_sink sink) {
    // Boxes, visited sets and tables are off the heap.
    const size_t others = machine->heap.young_box_bytes + (nets.memo ? nets.memo->count : 0);
    if (amno_is_large(machine) || machine->taken + (int64_t)others > LARGE_MACHINE_BYTES) {
        amno_pack_large(machine, nets, sink);
        return;
    }
    netfmt_buffer bundle = {0};
    pack_small(machine, nets, SIZE_MAX, &bundle);
    sink.take(sink.context, netfmt_bytes_of(&bundle), true);
    free(bundle.items);
}

void amno_stream_all(amno_machine *machine, amno_sink sink) {
    const bool has_current = machine->next == AMNO_PROCEED;
    amno_net_list nets = {.older = machine->choices + 1,
                          .last = has_current ? (amno_choice){machine->top, machine->trail.count, machine->frame}
                                              : *machine->choice,
                          .count = amno_choice_count(machine) + has_current,
                          .searches = machine->searches.stack.items};
    if (nets.count == 0) return;
    amno_settle_visited_sets(machine);
    netfmt_buffer memo = machine->searches.evaluation ? amno_pack_memo(machine) : (netfmt_buffer){0};
    if (memo.count) nets.memo = &memo;
    stream(machine, nets, sink);
    free(memo.items);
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
    amno_put_summary(out, (amno_bundle_summary){.nets = 1, .size = 1});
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

void amno_pack_goal_apart(amno_machine *machine, amno_value goal, netfmt_buffer *out) {
    amno_packer pack;
    amno_begin_packing(&pack, machine, SIZE_MAX);
    const uint64_t root = amno_pack_root(&pack);
    NETFMT_PUSH(pack.goals, goal);
    put_group(&pack, root, NULL, 0);
    amno_put_summary(out, (amno_bundle_summary){.nets = 1, .size = 1});
    netfmt_put(out, pack.records.items, pack.records.count);
    end_lone_element(out);
    amno_end_packing(&pack);
}

void amno_pack_query(const amno_program *program, netfmt_buffer *out) {
    const amno_relation *query = &program->relations[amno_query_operation(program)];
    amno_put_summary(out, (amno_bundle_summary){.nets = 1, .size = 1});
    netfmt_put_unsigned(out, AMNO_RECORD_QUERY);
    for (uint32_t point = 0; point < query->count; point++) netfmt_put_token(out, NETFMT_TOKEN_POINT, point);
    begin_lone_element(out, amno_query_operation(program), amno_pack_position(query->source->position));
    for (uint32_t point = 0; point < query->count; point++) netfmt_put_token(out, NETFMT_TOKEN_POINT, point);
    end_lone_element(out);
}
