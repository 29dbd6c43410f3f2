// The ranks of the job. With one rank nothing here needs MPI,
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
// Otherwise it is taken to be made from MPICH.
bool engine_is_open_mpi(void);
// The caller frees it. NULL if it is not known.
char *engine_mpi_library_path(void);
// The value of srun's --mpi that suits the library.
const char *engine_slurm_mpi_type(void);
// Through netfmt_put_bytes.
void engine_put_host_name(const engine_world *world, netfmt_buffer *out);

// For a mistake that all tasks meet before they are joined. The first prints the message; all free it, and get
// ENGINE_USAGE.
engine_status engine_refuse_tasks(netfmt_buffer *message);

// How long to leave between polls, given how long nothing has been heard.
double engine_rest_after(double quiet_seconds);
// The same for a rank whose one thread polls between slices of work, which costs far less than waking a thread.
double engine_turn_after(double quiet_seconds, bool is_working);
