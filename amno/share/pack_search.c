// Inner searches in a bundle: all of a machine's that is saved, or the one that a share is of.
//
// AMNO_RECORD_SEARCH follows the net of each barrier. It holds 0, or 1 and a scope with its mail; and a partial result,
// which for a generator is only its cause, as the rest is in AMNO_RECORD_MEMO.
#include "amno/errors/type_error.h"
#include "amno/memo/fixpoint.h"
#include "amno/operations/normalize.h"
#include "amno/search/closure.h"
#include "amno/search/kinds.h"
#include "amno/search/verdict.h"
#include "amno/share/packer.h"
#include "amno/share/unpacker.h"

enum { PIECE_BYTES = 1 << 16 };

// A copy in which the points before `first_kept` are the empty list.
static void put_without_inputs(amno_packer *pack, amno_value goal, uint32_t first_kept) {
    amno_value *const cells = netfmt_allocate(AMNO_GOAL_POINTS + amno_goal_count(goal), sizeof *cells), *top = cells;
    const amno_value copy = amno_with_span(&top, goal, 0);
    for (uint32_t i = 0; i < first_kept; i++) amno_goal_points(copy)[i] = AMNO_NIL;
    amno_pack_element(pack, copy);
    free(cells);
}

static uint64_t add_group(amno_packer *pack, uint64_t parent) {
    const uint64_t size = parent ? pack->groups.items[parent - 1].size : 0;
    NETFMT_PUSH(pack->groups, (amno_group){.size = size});
    return pack->groups.count;
}

uint64_t amno_pack_root(amno_packer *pack) {
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_ROOT);
    return add_group(pack, 0);
}

uint64_t amno_pack_search_frame(amno_packer *pack, amno_value frame, uint64_t parent) {
    const amno_frame_kind kind = amno_kind_of_frame(frame);
    if (kind == AMNO_FRAME_ROOT) return amno_pack_root(pack);
    if (!pack->searches) return parent;
    netfmt_put_unsigned(&pack->records,
                        kind == AMNO_FRAME_INNER_END ? AMNO_RECORD_INNER_END : AMNO_RECORD_INNER_ANSWER);
    amno_pack_parent(pack, parent);
    if (kind == AMNO_FRAME_INNER_ANSWER) {
        const amno_value searched = amno_frame_slots(frame)[0];
        put_without_inputs(pack, searched, amno_relation_of(pack->machine, searched)->inputs);
    }
    return add_group(pack, parent);
}

static void put_in_pieces(amno_packer *pack, netfmt_bytes bytes) {
    pack->other_bytes += bytes.length;
    for (size_t at = 0; at < bytes.length; at += PIECE_BYTES) {
        netfmt_put(&pack->records, bytes.data + at, bytes.length - at < PIECE_BYTES ? bytes.length - at : PIECE_BYTES);
        amno_drain_if_full(pack);
    }
}

void amno_pack_search(amno_packer *pack, const amno_search_state *search) {
    pack->other_bytes += sizeof *search;
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_SEARCH);
    netfmt_put_unsigned(&pack->records, search->scope != NULL);
    if (search->scope) {
        amno_put_scope(search->scope, &pack->records);
        amno_put_mail(&search->scope->listener.mail, &pack->records);
    }
    amno_put_cause(pack->machine, search->undecided, &pack->records);
    if (search->kind != &amno_set_search && search->kind != &amno_bag_search) return;
    netfmt_put_unsigned(&pack->records, search->result_count);
    netfmt_put_unsigned(&pack->records, search->results.count);
    put_in_pieces(pack, netfmt_bytes_of(&search->results));
}

// What lies under the barrier stays behind, but for the kind of the search.
static void put_stand_in(amno_packer *pack, amno_choice barrier) {
    const amno_value again = amno_frame_parent(barrier.frame);
    uint64_t group = amno_pack_root(pack);
    if (amno_kind_of_frame(barrier.frame) == AMNO_FRAME_INNER_END) {
        const amno_value goal = amno_first_goal_of(again);
        const uint64_t numbers[] = {AMNO_RECORD_GROUP, group, 1};
        for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(&pack->records, numbers[i]);
        put_without_inputs(pack, goal, amno_goal_count(goal));
        group = add_group(pack, group);
    }
    *amno_hash_slot(&pack->frames, again) = group;
    pack->last_waiter = amno_tagged(barrier.top, 0);
}

size_t amno_pack_apart(amno_machine *machine, amno_net_list nets, size_t most_bytes, netfmt_buffer *out) {
    amno_packer pack;
    amno_begin_packing(&pack, machine, most_bytes);
    put_stand_in(&pack, amno_net_at(nets, 0));
    return amno_finish_small_bundle(&pack, nets, out);
}

amno_value amno_unpack_search_frame(amno_unpacker *unpack, amno_record record) {
    amno_machine *machine = unpack->machine;
    netfmt_reader *reader = &unpack->decoder.reader;
    if (unpack->joined || machine->fork_task.is_on) netfmt_reader_fail(reader);
    if (record == AMNO_RECORD_ROOT) return amno_new_frame(&machine->top, &amno_descriptors[AMNO_FRAME_ROOT], 0);
    const amno_value parent = amno_unpack_parent(unpack);
    if (record == AMNO_RECORD_INNER_END) {
        const amno_value goal = reader->failed ? AMNO_ABSENT : amno_first_goal_of(parent);
        if (goal == AMNO_ABSENT || !amno_kind_of_search(machine, goal)) netfmt_reader_fail(reader);
        return amno_new_frame(&machine->top, &amno_descriptors[AMNO_FRAME_INNER_END], parent);
    }
    const amno_value searched = amno_unpack_goal(unpack);
    if (reader->failed || amno_goal_operation(searched) != unpack->searched) netfmt_reader_fail(reader);
    const amno_value frame = amno_new_frame(&machine->top, &amno_descriptors[AMNO_FRAME_INNER_ANSWER], unpack->again);
    amno_frame_slots(frame)[0] = searched;
    amno_frame_slots(frame)[1] = unpack->newest_blocked;
    return frame;
}

static amno_search_state search_under(amno_unpacker *unpack, amno_value barrier) {
    amno_machine *machine = unpack->machine;
    amno_search_state search = {.kind = &amno_generator_search,
                                .barrier = amno_choice_count(machine),
                                .began = machine->statistics.substitutions,
                                .undecided = AMNO_ABSENT};
    unpack->searched = 0;
    if (amno_kind_of_frame(barrier) == AMNO_FRAME_FIXPOINT) {
        search.generator = unpack->generators++;
        return search;
    }
    unpack->again = amno_frame_parent(barrier);
    unpack->newest_blocked = amno_newest_blocked(machine);
    const amno_value goal = amno_first_goal_of(unpack->again);
    search.kind = amno_kind_of_search(machine, goal);
    uint32_t operation = amno_goal_operation(goal);
    if (operation == AMNO_RESUME_VISITED_SET) operation = amno_resume_step(machine, goal, &search);
    unpack->searched = AMNO_FIRST_RELATION + machine->program->relations[operation].source->searched;
    return search;
}

// The results may be most of the memory, so the bundle gives its copy back piece by piece.
static void get_results(amno_unpacker *unpack, amno_search_state *search) {
    netfmt_reader *reader = &unpack->decoder.reader;
    search->undecided = amno_get_cause(unpack->machine, reader);
    search->result_count = netfmt_get_below(reader, netfmt_remaining(reader));
    const size_t length = netfmt_get_below(reader, netfmt_remaining(reader) + 1);
    if (length > netfmt_remaining(reader)) netfmt_reader_fail(reader);
    if (reader->failed || length == 0) return;
    search->results = (netfmt_buffer){netfmt_reallocate_unwatched(NULL, length, 1), 0, length};
    while (search->results.count < length) {
        const size_t left = length - search->results.count, piece = left < PIECE_BYTES ? left : PIECE_BYTES;
        netfmt_put(&search->results, reader->at, piece);
        reader->at += piece;
        amno_release_read_bytes(unpack);
    }
    search->charged = search->sifted = length;
    amno_charge(unpack->machine, (int64_t)length);
}

void amno_unpack_search(amno_unpacker *unpack) {
    amno_machine *machine = unpack->machine;
    netfmt_reader *reader = &unpack->decoder.reader;
    const size_t generators = unpack->has_memo ? machine->searches.evaluation->generators.count : 0;
    if (!unpack->owes_search ||
        (amno_kind_of_frame(machine->choice->frame) == AMNO_FRAME_FIXPOINT && unpack->generators == generators)) {
        netfmt_reader_fail(reader);
        return;
    }
    unpack->owes_search = false;
    amno_push_search(machine, search_under(unpack, machine->choice->frame));
    amno_search_state *search = amno_innermost(&machine->searches);
    if (netfmt_get_below(reader, search->visited ? 1 : 2)) search->scope = amno_get_scope(machine, reader);
    if (search->scope) amno_get_mail(reader, &search->scope->listener.mail);
    machine->has_mail |= search->scope != NULL;
    if (search->kind == &amno_generator_search)
        search->undecided = amno_get_cause(machine, reader);
    else if (search->kind == &amno_set_search || search->kind == &amno_bag_search)
        get_results(unpack, search);
    else
        amno_merge_partial_result(machine, reader);
}
