// Starts tasks through srun, inside a Slurm allocation, or else through the launcher of the MPI that amno is linked to.
#pragma once

#include "engine/launch/child.h"
#include "engine/launch/hosts.h"

typedef struct {
    engine_TEXTS passed;  // the user's options for the launcher
    uint32_t slurm_nodes; // 0 outside an allocation
    char *launcher, *binary;
} engine_starter;

// False after appending a message. Free it in either case.
bool engine_starter_init(engine_starter *starter, engine_TEXTS passed, netfmt_buffer *error);
void engine_starter_free(engine_starter *starter);

// The nodes of the allocation. False if Slurm does not tell.
bool engine_list_slurm_nodes(engine_hosts *hosts);

typedef struct {
    const engine_host *hosts; // each with its ranks
    size_t host_count;        // 0 for this host, or for the whole allocation
    uint32_t ranks;
    bool is_probe; // one task on each host, and no messages
} engine_layout;

// Runs amno with these arguments. False after appending a message.
bool engine_start_tasks(const engine_starter *starter, engine_layout layout, const engine_words *arguments,
                        engine_child *child, netfmt_buffer *error);
