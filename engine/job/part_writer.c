#include "engine/job/part_writer.h"

#include "engine/cluster/collective.h"
#include "engine/job/saver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    FORWARDED_BYTES = 1 << 22, // what all ranks together may send to rank 0
    LEAST_PART = 1 << 12,
    SHARE_OF_MEMORY = 128,
    LARGEST_EXTENT = 1 << 26,
};

void engine_part_begin(engine_part_writer *writer) {
    writer->has_left_rounds = writer->world->size == 1;
    if (writer->has_left_rounds) return;
    if (writer->checkpoint) engine_checkpoint_offer_room(writer->checkpoint, &writer->path, &writer->end);
    engine_broadcast(writer->world, &writer->path);
    writer->end = engine_add_up(writer->world, writer->end);
}

static size_t extent_bytes(const engine_part_writer *writer) {
    const uint64_t share = writer->memory_limit / SHARE_OF_MEMORY;
    return share < LARGEST_EXTENT ? share : LARGEST_EXTENT;
}

static bool deserves_a_part(const engine_part_writer *writer) {
    const size_t held = writer->held.count;
    return held >= LEAST_PART && (held >= FORWARDED_BYTES / writer->world->size || held >= extent_bytes(writer));
}

// False if no rank had anything.
static bool find_place(engine_part_writer *writer, uint64_t length, uint64_t *place) {
    const uint64_t room = engine_align_extent(length), total = engine_add_up(writer->world, room);
    if (total == 0) return false;
    *place = writer->end + engine_add_up_before(writer->world, room);
    writer->end += total;
    return true;
}

static void write_extent(engine_part_writer *writer) {
    const netfmt_bytes held = netfmt_bytes_of(&writer->held);
    uint64_t place = 0;
    find_place(writer, held.length, &place);
    for (size_t done = 0; done < held.length && !writer->error;) {
        const ssize_t written = pwrite(writer->file, held.data + done, held.length - done, (off_t)(place + done));
        if (written < 0)
            writer->error = errno;
        else
            done += (size_t)written;
    }
    engine_put_extent(&writer->list, (engine_extent){place, held.length, XXH3_64bits(held.data, held.length)});
    writer->sum += engine_hash_of_records(held);
    writer->held.count = 0;
}

static void leave_rounds(engine_part_writer *writer) {
    for (uint64_t place = 0; find_place(writer, 0, &place);) continue;
    if (writer->checkpoint) engine_checkpoint_skip_to(writer->checkpoint, writer->end);
    writer->has_left_rounds = true;
    if (writer->held.count > 0) writer->forward(writer->context, netfmt_bytes_of(&writer->held));
}

// The file's name is new and random, so a host that has it shares it with rank 0.
static void open_file(engine_part_writer *writer) {
    writer->file = writer->path.count ? open((const char *)writer->path.items, O_WRONLY | O_CLOEXEC) : -1;
    writer->is_open = writer->file >= 0;
    if (!writer->is_open) leave_rounds(writer);
}

void engine_part_add(void *context, netfmt_bytes record) {
    engine_part_writer *writer = context;
    if (writer->has_left_rounds) {
        writer->forward(writer->context, record);
        return;
    }
    netfmt_put(&writer->held, record.data, record.length);
    if (!writer->is_open && deserves_a_part(writer)) open_file(writer);
    if (writer->is_open && writer->held.count >= extent_bytes(writer)) write_extent(writer);
}

static void close_part(engine_part_writer *writer) {
    if (fsync(writer->file) != 0 && !writer->error) writer->error = errno;
    if (close(writer->file) != 0 && !writer->error) writer->error = errno;
    netfmt_buffer content = {0}, record = {0};
    netfmt_put_unsigned(&content, writer->error ? (uint64_t)writer->error : writer->sum);
    netfmt_put(&content, writer->list.items, writer->list.count);
    netfmt_put_unsigned(&record, writer->error ? ENGINE_RECORD_FAILURE : ENGINE_RECORD_PART);
    netfmt_put_bytes(&record, netfmt_bytes_of(&content));
    writer->forward(writer->context, netfmt_bytes_of(&record));
    free(content.items);
    free(record.items);
}

void engine_part_end(engine_part_writer *writer) {
    if (writer->is_open && writer->held.count > 0) write_extent(writer);
    if (!writer->has_left_rounds) leave_rounds(writer);
    if (writer->is_open) close_part(writer);
    free(writer->path.items);
    free(writer->held.items);
    free(writer->list.items);
}
