#include "engine/cluster/host_memory.h"

#include "engine/cluster/collective.h"

#include <mpi.h>
#include <stdlib.h>
#include <sys/statvfs.h>

// A smaller copy is not worth the communicators. MPI's counts are ints.
enum { LEAST_SHARED_BYTES = 1 << 20, PIECE = 1 << 24 };

struct engine_window {
    MPI_Win window;
};

// Open MPI and MPICH keep windows there. A container's is often small, and they hang or crash if it runs out.
static bool has_room_for_window(size_t bytes) {
    struct statvfs folder;
    return statvfs("/dev/shm", &folder) == 0 && folder.f_bavail * folder.f_frsize / 2 > bytes;
}

// False if the host's ranks are to have copies of their own.
static bool open_window(engine_host_memory *memory, MPI_Comm host, size_t bytes) {
    int place = 0, count = 0, unit = 0;
    MPI_Comm_rank(host, &place);
    MPI_Comm_size(host, &count);
    int shares = count > 1 && has_room_for_window(bytes);
    MPI_Bcast(&shares, 1, MPI_INT, 0, host);
    if (!shares) return false;
    memory->window = netfmt_allocate(1, sizeof *memory->window);
    MPI_Aint size = 0;
    MPI_Win_allocate_shared(place == 0 ? (MPI_Aint)bytes : 0, 1, MPI_INFO_NULL, host, (void *)&memory->bytes,
                            &memory->window->window);
    MPI_Win_shared_query(memory->window->window, 0, &size, &unit, (void *)&memory->bytes);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, memory->window->window);
    memory->size = bytes;
    return true;
}

engine_host_memory engine_spread_bytes(const engine_world *world, size_t used, size_t room,
                                       void (*fill)(void *context, void *bytes), void *context) {
    engine_host_memory memory = {.size = used};
    MPI_Comm host = MPI_COMM_NULL, receivers = MPI_COMM_WORLD;
    if (used >= LEAST_SHARED_BYTES) {
        int place = 0;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
        MPI_Comm_rank(host, &place);
        memory.is_shared = open_window(&memory, host, used + room);
        MPI_Comm_split(MPI_COMM_WORLD, memory.is_shared && place > 0 ? MPI_UNDEFINED : 0, 0, &receivers);
    }
    if (!memory.is_shared) memory.bytes = netfmt_reallocate(NULL, used, 1);
    if (world->rank == 0) fill(context, memory.bytes);
    engine_agree(world, ENGINE_SUCCESS); // so the others sleep meanwhile
    for (size_t at = 0; receivers != MPI_COMM_NULL && at < used; at += PIECE)
        MPI_Bcast((uint8_t *)memory.bytes + at, (int)(used - at < PIECE ? used - at : PIECE), MPI_BYTE, 0, receivers);
    if (memory.is_shared) {
        MPI_Win_sync(memory.window->window);
        MPI_Barrier(host);
        MPI_Win_sync(memory.window->window);
    }
    if (host != MPI_COMM_NULL) MPI_Comm_free(&host);
    if (receivers != MPI_COMM_NULL && receivers != MPI_COMM_WORLD) MPI_Comm_free(&receivers);
    return memory;
}

void engine_free_host_memory(engine_host_memory *memory) {
    if (memory->is_shared) {
        MPI_Win_unlock_all(memory->window->window);
        MPI_Win_free(&memory->window->window);
    } else {
        free(memory->bytes);
    }
    free(memory->window);
    *memory = (engine_host_memory){0};
}
