// The ranks of the job, and what they do together before and after the search. With one rank nothing here needs MPI,
// and it is started only where a launcher may have started several. For the main thread alone.
#pragma once

#include "engine/base/status.h"
#include "netfmt/bytes.h"

typedef struct {
    uint32_t rank, size;
    bool is_launched, has_mpi;
} engine_world;

// One rank, whatever started it.
#define ENGINE_WORLD_ALONE ((engine_world){.size = 1})

// Joins the launcher's other tasks. Prints what prevents it. Close the world in either case.
engine_status engine_world_open(engine_world *world);
void engine_world_close(const engine_world *world);

// The library's own description of itself, on one line.
void engine_put_mpi_version(netfmt_buffer *out);
// The value of srun's --mpi that suits the library.
const char *engine_slurm_mpi_type(void);
// Through netfmt_put_bytes.
void engine_put_host_name(const engine_world *world, netfmt_buffer *out);

// For a mistake that all tasks meet before they are joined. The first prints the message; all free it, and get
// ENGINE_USAGE.
engine_status engine_refuse_tasks(netfmt_buffer *message);

// Every rank must make each of these calls, in the same order. Ranks that wait for rank 0 sleep.

// Replaces every rank's buffer by that of rank 0, of any length.
void engine_broadcast(const engine_world *world, netfmt_buffer *buffer);
// Returns rank 0's status.
engine_status engine_agree(const engine_world *world, engine_status status);
uint64_t engine_add_up(const engine_world *world, uint64_t number);
// Replaces rank 0's buffer by those of all ranks, end to end. For short ones.
void engine_gather(const engine_world *world, netfmt_buffer *buffer);

// How long to leave between polls, given how long nothing has been heard.
double engine_rest_after(double quiet_seconds);
// The same for a rank whose one thread polls between slices of work, which costs far less than waking a thread.
double engine_turn_after(double quiet_seconds, bool is_working);
