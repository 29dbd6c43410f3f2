// Takes one rank's records in a save. A few go on to rank 0. Many become the rank's *part* of the checkpoint: it writes
// them into the file itself, in extents, and sends rank 0 only the list of those.
//
// Extents get their places in rounds, in which all ranks add up what they have ready. A rank that has no more joins in
// with nothing, until that is true of all. Only then does any send to rank 0.
#pragma once

#include "engine/job/checkpoint.h"

// The caller sets the first five fields, and zeros the rest.
typedef struct {
    const engine_world *world;
    engine_checkpoint_writer *checkpoint; // NULL but at rank 0
    uint64_t memory_limit;
    void (*forward)(void *context, netfmt_bytes record);
    void *context;

    netfmt_buffer path, held, list;
    uint64_t end; // of all extents so far
    uint64_t sum; // of engine_hash_of_saved
    int file, error;
    bool is_open, has_left_rounds;
} engine_part_writer;

// Every rank makes these calls, and no other call together with the others between them.
void engine_part_begin(engine_part_writer *writer);
void engine_part_add(void *context, netfmt_bytes record);
void engine_part_end(engine_part_writer *writer);
