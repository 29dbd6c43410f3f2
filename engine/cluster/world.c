#include "engine/cluster/world.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/cluster/launcher.h"

#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef OPEN_MPI
static const bool IS_OPEN_MPI = true;
#else
static const bool IS_OPEN_MPI = false;
#endif

static const double TIME_TO_SPEAK = 1; // seconds

// In seconds, but for the last.
static const double SHORTEST_REST = 50e-6, SHORTEST_WAIT = 1e-6, SHORTEST_TURN = 5e-6, LONGEST_REST = 10e-3,
                    POLL_COST = 1e-6, REST_FRACTION = 1.0 / 64;

static double rest_at_least(double shortest, double quiet_seconds) {
    return fmin(fmax(shortest, quiet_seconds * REST_FRACTION), LONGEST_REST);
}

double engine_rest_after(double quiet_seconds) {
    return rest_at_least(SHORTEST_REST, quiet_seconds);
}

// If messages come as far apart as the present silence, this square root makes polls cost what senders wait. A trade
// quickens the polls of two ranks, and only one of them waits.
double engine_turn_after(double quiet_seconds, bool is_working) {
    const double turn = fmax(SHORTEST_TURN, sqrt(4 * POLL_COST * quiet_seconds));
    return rest_at_least(is_working ? turn : SHORTEST_WAIT, quiet_seconds);
}

engine_status engine_refuse_tasks(netfmt_buffer *message) {
    if (engine_find_launcher().task == 0) return engine_fail_with(ENGINE_USAGE, message);
    free(message->items);
    *message = (netfmt_buffer){0};
    engine_nap(TIME_TO_SPEAK); // a launcher may kill all tasks when one fails
    return ENGINE_USAGE;
}

bool engine_is_open_mpi(void) {
    return IS_OPEN_MPI;
}

char *engine_mpi_library_path(void) {
    Dl_info found;
    const void *function = dlsym(RTLD_DEFAULT, "PMPI_Init"); // a profiler may have its own MPI_Init
    return function && dladdr(function, &found) ? realpath(found.dli_fname, NULL) : NULL;
}

const char *engine_slurm_mpi_type(void) {
    return IS_OPEN_MPI ? "pmix" : "pmi2";
}

static engine_status refuse_copies(const engine_launcher *launcher) {
    netfmt_buffer message = {0};
    netfmt_put_text(&message, "each task would run the whole job by itself. This amno is built with ");
    engine_put_mpi_version(&message);
    netfmt_put_text(&message, ": start it with ");
    if (launcher->kind == ENGINE_SLURM_LAUNCHER)
        netfmt_put_format(&message, "srun --mpi=%s or ", engine_slurm_mpi_type());
    netfmt_put_text(&message, "that MPI's own mpirun. For independent copies, give --no-mpi");
    return engine_refuse_tasks(&message);
}

// Under a launcher that it does not know, MPI starts each task as a job of one rank.
static bool is_cut_off(const engine_world *world, const engine_launcher *launcher) {
    return world->size == 1 && (launcher->least_tasks > 1 || (IS_OPEN_MPI && launcher->kind == ENGINE_MPICH_LAUNCHER));
}

engine_status engine_world_open(engine_world *world) {
    const engine_launcher launcher = engine_find_launcher();
    *world = (engine_world){.size = 1, .is_launched = launcher.kind != ENGINE_NO_LAUNCHER};
    if (launcher.is_count_known && launcher.least_tasks == 1) return ENGINE_SUCCESS;
    if (launcher.protocol == ENGINE_NO_PMI) return refuse_copies(&launcher);
    if (!engine_claim_mpi_start(&launcher)) {
        return engine_fail(ENGINE_USAGE, "this task has started MPI before, and may do so only once. Give each run its "
                                         "own mpirun or srun, or run it in this task alone with --no-mpi");
    }
    int provided = 0, rank = 0, size = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    *world = (engine_world){(uint32_t)rank, (uint32_t)size, true, true};
    if (is_cut_off(world, &launcher)) return refuse_copies(&launcher);
    if (provided >= MPI_THREAD_FUNNELED || !engine_has_threads()) return ENGINE_SUCCESS;
    return rank == 0 ? engine_fail(ENGINE_FAILURE, "this MPI library lacks MPI_THREAD_FUNNELED") : ENGINE_FAILURE;
}

void engine_world_close(const engine_world *world) {
    if (world->has_mpi) MPI_Finalize();
}

void engine_put_mpi_version(netfmt_buffer *out) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING + 1] = "";
    int length = 0;
    MPI_Get_library_version(version, &length); // one of the few calls that need no MPI_Init
    netfmt_put(out, version, strcspn(version, ",\n"));
}

void engine_put_host_name(const engine_world *world, netfmt_buffer *out) {
    char name[MPI_MAX_PROCESSOR_NAME + 1] = "";
    int length = 0;
    if (world->has_mpi) {
        MPI_Get_processor_name(name, &length);
    } else {
        gethostname(name, MPI_MAX_PROCESSOR_NAME);
    }
    netfmt_put_bytes(out, (netfmt_bytes){(const uint8_t *)name, strlen(name)});
}
