// Packing a large heap, in a few bits of memory for each cell, and handing the bytes on as they are made.
//
// A first pass writes nothing, and finds the terms for the block. Frames get no numbers either: a net shares with
// those before it only the older part of the last one's chain, so each group follows the one written before it, and
// AMNO_RECORD_BACK retreats along the chain.
#include "amno/codec/frame_template.h"
#include "amno/codec/term_block.h"
#include "amno/core/cell_set.h"
#include "amno/share/packer.h"

#include <stdlib.h>

enum {
    LARGE_CELLS = 1 << 17,
    PIECE_BYTES = 1 << 16,
    MOST_SCRATCH_CELLS = 1 << 13,
    MOST_RECEIVED = AMNO_MOST_TEMPLATE_WORDS / 10, // each takes two points and an equality
};

// What stands for a frame: the newest of its groups, and how many there are.
typedef struct {
    amno_group group;
    uint64_t count;
} frame_groups;

struct amno_large_packer {
    amno_sink sink;        // with no function in the first pass
    amno_value last_frame; // the newest of the chain
    uint64_t depth, back;  // the groups of the chain, and those beyond it that the reader still has
    // Has the first cell of each frame of the chain, and the second if its group has a template. That says all about a
    // frame with one group that receives no points; the packer's table of frames has the others.
    uint64_t *in_chain;
    NETFMT_VECTOR(frame_groups) others;
    size_t scratch_cells;
    bool is_scratch_needed;
};

bool amno_is_large(const amno_machine *machine) {
    return machine->top - machine->heap.base > LARGE_CELLS || machine->program->options.collect_always;
}

void amno_drain(amno_packer *pack) {
    const amno_sink sink = pack->large->sink;
    if (sink.take) sink.take(sink.context, netfmt_bytes_of(&pack->records), false);
    pack->records.count = 0;
}

static size_t cell_of(const amno_packer *pack, amno_value frame) {
    return (size_t)(amno_frame_cells(frame) - pack->machine->heap.base);
}

static frame_groups groups_of(const amno_packer *pack, amno_value frame) {
    const uint64_t place = amno_hash_get(&pack->frames, frame);
    if (place) return pack->large->others.items[place - 1];
    return (frame_groups){{.is_frame = amno_has_cell(pack->large->in_chain, cell_of(pack, frame) + 1)}, 1};
}

static void add_to_chain(amno_packer *pack, amno_value frame, frame_groups groups) {
    amno_large_packer *large = pack->large;
    amno_add_cell(large->in_chain, cell_of(pack, frame));
    if (groups.group.is_frame) amno_add_cell(large->in_chain, cell_of(pack, frame) + 1);
    large->depth += groups.count;
    large->last_frame = frame;
    if (groups.count == 1 && groups.group.received_count == 0) return;
    NETFMT_PUSH(large->others, groups);
    *amno_hash_slot(&pack->frames, frame) = large->others.count;
}

static void retreat_to(amno_packer *pack, amno_value shared) {
    amno_large_packer *large = pack->large;
    for (; large->last_frame != shared; large->last_frame = amno_frame_parent(large->last_frame)) {
        const uint64_t count = groups_of(pack, large->last_frame).count;
        large->back += count;
        large->depth -= count;
        amno_remove_cell(large->in_chain, cell_of(pack, large->last_frame));
    }
    if (large->back == 0) return;
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_BACK);
    netfmt_put_unsigned(&pack->records, large->back);
    large->back = 0;
}

// A map that makes each result equal to a slot.
static const amno_net *receiving_map(amno_templates *templates, uint32_t count) {
    uint64_t *known = amno_hash_slot(&templates->by_map, amno_small(count) | 1);
    if (*known) return amno_address(*known, 0);
    netfmt_arena *arena = &templates->arena;
    amno_point *points = netfmt_arena_allocate(arena, 2 * (size_t)count, sizeof *points);
    amno_element *elements = netfmt_arena_allocate(arena, count, sizeof *elements);
    uint32_t *numbers = netfmt_arena_allocate(arena, 3 * (size_t)count, sizeof *numbers), *pair = numbers + count;
    for (uint32_t i = 0; i < count; i++, pair += 2) {
        points[i] = (amno_point){.kind = AMNO_FREE};
        points[count + i] = (amno_point){.kind = AMNO_SLOT, .word = i};
        numbers[i] = pair[0] = i;
        pair[1] = count + i;
        elements[i] = (amno_element){AMNO_EQUALITY, 2, pair, 0};
    }
    const amno_net map = {2 * count, count, 0, count, points, elements, .received = numbers};
    *known = amno_tagged(netfmt_arena_duplicate(arena, &map, 1, sizeof map), 0);
    return amno_address(*known, 0);
}

static frame_groups put_frame(amno_packer *pack, amno_value frame, amno_group parent) {
    pack->groups.count = 0;
    NETFMT_PUSH(pack->groups, parent);
    uint64_t number = amno_pack_frame(pack, frame, 1);
    const amno_group group = pack->groups.items[number - 1];
    const amno_site *site = amno_frame_code(frame)->site;
    if (site && !group.is_frame) pack->large->scratch_cells += site->map->words;
    pack->cells += (pack->groups.count - 1) * AMNO_FRAME_SLOTS + amno_frame_code(frame)->count;
    // Only a template can follow a template, so without this a whole recursion would have to go as elements.
    if (group.received_count > 0 && group.received_count <= MOST_RECEIVED) {
        const amno_net *map = receiving_map(&pack->machine->templates, group.received_count);
        number = amno_pack_by_template(pack, map, group.received, number);
    }
    amno_drain_if_full(pack);
    return (frame_groups){pack->groups.items[number - 1], pack->groups.count - 1};
}

// Constants of the program are then written again, so the more there are of those, the rarer this is.
static void forget_scratch(amno_packer *pack) {
    amno_large_packer *large = pack->large;
    if (large->is_scratch_needed || large->scratch_cells < MOST_SCRATCH_CELLS + pack->encoder.compounds.count) return;
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_FORGET);
    amno_clear_encoder(&pack->encoder);
    netfmt_arena_free(&pack->scratch);
    large->scratch_cells = 0;
}

static amno_value relink(amno_value frame, amno_value link) {
    const amno_value old = amno_frame_parent(frame);
    amno_frame_cells(frame)[AMNO_FRAME_PARENT] = link;
    return old;
}

// The new frames are met from the newest and written from the oldest, so their links are turned round meanwhile.
uint64_t amno_pack_large_net(amno_packer *pack, amno_value frame) {
    amno_large_packer *large = pack->large;
    amno_value parent = frame, child = 0;
    while (parent && !amno_has_cell(large->in_chain, cell_of(pack, parent))) {
        const amno_value next = relink(parent, child);
        child = parent;
        parent = next;
    }
    retreat_to(pack, parent);
    frame_groups groups = parent ? groups_of(pack, parent) : (frame_groups){0};
    while (child) {
        const amno_value next = relink(child, parent);
        groups = put_frame(pack, child, groups.group);
        // A choice's own frame is seldom another's parent, and would often need a place in the table.
        if (next)
            add_to_chain(pack, child, groups);
        else
            large->back = groups.count;
        large->is_scratch_needed |= groups.group.received_count > 0;
        forget_scratch(pack);
        parent = child;
        child = next;
    }
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_NET);
    netfmt_put_unsigned(&pack->records, 0);
    return large->depth + large->back;
}

static void begin_pass(amno_packer *pack, amno_machine *machine, amno_block_writer *block, amno_sink sink) {
    amno_begin_packing(pack, machine, SIZE_MAX);
    pack->large = netfmt_allocate(1, sizeof *pack->large);
    *pack->large = (amno_large_packer){.sink = sink, .in_chain = amno_new_cell_set(block->heap_cells)};
    pack->encoder.block = block;
    pack->drain_at = PIECE_BYTES;
}

static void end_pass(amno_packer *pack) {
    free(pack->large->in_chain);
    free(pack->large->others.items);
    free(pack->large);
    amno_end_packing(pack);
}

void amno_pack_large(amno_machine *machine, amno_net_list nets, amno_sink sink) {
    const size_t time = amno_net_at(nets, 0).trail;
    amno_block_writer block = amno_open_block(machine);
    amno_packer pack;
    begin_pass(&pack, machine, &block, (amno_sink){0});
    amno_rewind(machine, time);
    const amno_bundle_summary summary = amno_pack_nets(&pack, nets);
    const uint64_t cells = pack.cells, other_bytes = pack.other_bytes + pack.waiters.count * sizeof(amno_value);
    end_pass(&pack);

    amno_rewind(machine, time);
    amno_close_block(&block);
    begin_pass(&pack, machine, &block, sink);
    amno_put_summary(&pack.records, summary);
    netfmt_put_unsigned(&pack.records, AMNO_RECORD_BLOCK);
    netfmt_put_unsigned(&pack.records, cells + block.count);
    netfmt_put_unsigned(&pack.records, nets.last.trail - time);
    // The block counts a box at each use, and the heap counts those that are dead.
    const size_t all_boxes = machine->heap.old_box_bytes + machine->heap.young_box_bytes;
    netfmt_put_unsigned(&pack.records, other_bytes + (block.box_bytes < all_boxes ? block.box_bytes : all_boxes));
    netfmt_put_unsigned(&pack.records, block.count);
    while (amno_put_cells(machine, &pack.encoder, PIECE_BYTES, &pack.records)) amno_drain(&pack);
    if (nets.memo) {
        netfmt_put_unsigned(&pack.records, AMNO_RECORD_MEMO);
        netfmt_put_unsigned(&pack.records, nets.memo->count);
        amno_drain(&pack);
        for (size_t at = 0; at < nets.memo->count; at += PIECE_BYTES) {
            const size_t left = nets.memo->count - at;
            sink.take(sink.context, (netfmt_bytes){nets.memo->items + at, left < PIECE_BYTES ? left : PIECE_BYTES},
                      false);
        }
    }
    amno_pack_nets(&pack, nets);
    sink.take(sink.context, netfmt_bytes_of(&pack.records), true);
    end_pass(&pack);
    amno_free_block(&block);
}
