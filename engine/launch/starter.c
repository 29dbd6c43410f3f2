#include "engine/launch/starter.h"

#include "engine/base/resources.h"
#include "engine/cluster/world.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *program_in(const char *folder, size_t length, const char *name) {
    netfmt_buffer path = {0};
    netfmt_put_format(&path, "%.*s/%s%c", (int)length, folder, name, 0);
    if (access((const char *)path.items, X_OK) == 0) return (char *)path.items;
    free(path.items);
    return NULL;
}

// The first `mpirun` on the PATH may be another MPI's. A module or a conda environment has its own beside its library,
// and Debian gives each a name of its own.
static char *find_mpirun(void) {
    char *library = engine_mpi_library_path();
    const char *folder = library ? dirname(library) : NULL;
    char *found = folder ? program_in(folder, strlen(folder), "../bin/mpirun") : NULL;
    free(library);
    if (!found)
        found = program_in("/usr/bin", strlen("/usr/bin"), engine_is_open_mpi() ? "mpirun.openmpi" : "mpirun.mpich");
    return found ? found : netfmt_duplicate("mpirun", sizeof "mpirun", 1);
}

bool engine_starter_init(engine_starter *starter, engine_TEXTS passed, netfmt_buffer *error) {
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    const int64_t count = nodes ? strtoll(nodes, NULL, 10) : 0;
    *starter = (engine_starter){.passed = passed, .binary = realpath("/proc/self/exe", NULL)};
    if (!starter->binary) netfmt_put_format(error, "cannot find amno itself: %s", strerror(errno));
    if (getenv("SLURM_JOB_ID")) starter->slurm_nodes = count > 0 ? (uint32_t)count : 1;
    starter->launcher = starter->slurm_nodes ? netfmt_duplicate("srun", sizeof "srun", 1) : find_mpirun();
    return starter->binary;
}

void engine_starter_free(engine_starter *starter) {
    free(starter->launcher);
    free(starter->binary);
}

bool engine_list_slurm_nodes(engine_hosts *hosts) {
    engine_words command = {0};
    engine_add_words(&command, (const char *const[]){"scontrol", "show", "hostnames", NULL});
    engine_child child = {0};
    netfmt_buffer text = {0}, problem = {0};
    bool is_listed = engine_child_start(&child, &command, false, &problem);
    if (is_listed) {
        while (engine_child_read(&child, 1, &text)) continue;
        is_listed = engine_child_reap(&child) == 0 && engine_parse_hosts(&text, "scontrol", hosts, &problem);
    }
    free(command.items);
    free(text.items);
    free(problem.items);
    return is_listed;
}

static bool is_passed(const engine_starter *starter, const char *option) {
    option += strspn(option, "-");
    for (size_t i = 0; i < starter->passed.count; i++) {
        const char *word = starter->passed.items[i] + strspn(starter->passed.items[i], "-");
        if (strcspn(word, "=") == strlen(option) && strncmp(word, option, strlen(option)) == 0) return true;
    }
    return false;
}

// srun takes the last of two values, and the user's options come last. A step that is stuck on a dead node keeps its
// cores, so the next must be allowed to overlap it.
static void add_srun_options(const engine_starter *starter, engine_layout layout, const char *list, engine_words *out) {
    const char *chosen = getenv("SLURM_MPI_TYPE");
    uint64_t nodes = layout.host_count ? layout.host_count : starter->slurm_nodes;
    if (nodes > layout.ranks) nodes = layout.ranks;
    engine_add_word(out, "--mpi=%s", chosen && *chosen ? chosen : engine_slurm_mpi_type());
    engine_add_word(out, "--nodes=%" PRIu64, nodes);
    engine_add_word(out, "--ntasks=%" PRIu32, layout.ranks);
    engine_add_word(out, "--ntasks-per-node=%" PRIu64, nodes ? (layout.ranks + nodes - 1) / nodes : 1);
    if (list) engine_add_word(out, "--nodelist=%s", list);
    engine_add_words(
        out, (const char *const[]){"--cpu-bind=none", "--kill-on-bad-exit=1", "--overlap", "--overcommit", NULL});
}

static void add_mpirun_options(const engine_starter *starter, engine_layout layout, const char *list,
                               engine_words *out) {
    const bool is_open_mpi = engine_is_open_mpi();
    if (is_open_mpi) engine_add_words(out, (const char *const[]){"--allow-run-as-root", NULL});
    if (is_open_mpi && !list) engine_add_words(out, (const char *const[]){"--oversubscribe", NULL});
    if (!is_passed(starter, "bind-to")) engine_add_words(out, (const char *const[]){"--bind-to", "none", NULL});
    if (list) engine_add_words(out, (const char *const[]){is_open_mpi ? "--hostfile" : "-f", list, NULL});
    engine_add_word(out, "-n");
    engine_add_word(out, "%" PRIu32, layout.ranks);
}

// Open MPI 4 keeps the sessions of a user's mpiruns in one folder of TMPDIR, and one fails to start if another makes or
// removes that at the same moment. So each gets its own. srun would pass it on to nodes that lack it.
static bool make_scratch(const engine_starter *starter, engine_child *child) {
    engine_words path = {0};
    engine_add_word(&path, "%s/amno-XXXXXX", engine_temporary_folder());
    *child = (engine_child){.scratch = mkdtemp((char *)path.items), .is_scratch_temporary = !starter->slurm_nodes};
    if (!child->scratch) free(path.items);
    return child->scratch;
}

// Leaves out the hosts that get no rank.
static bool write_list(const engine_starter *starter, engine_layout *layout, const char *path) {
    FILE *file = fopen(path, "we");
    if (!file) return false;
    size_t used = 0;
    for (const engine_host *host = layout->hosts; host < layout->hosts + layout->host_count; host++) {
        const uint32_t ranks = layout->is_probe ? 1 : host->ranks;
        used += ranks > 0;
        if (ranks > 0 && starter->slurm_nodes) fprintf(file, "%s\n", host->name);
        if (ranks > 0 && !starter->slurm_nodes)
            fprintf(file, "%s%s%" PRIu32 "\n", host->name, engine_is_open_mpi() ? " slots=" : ":", ranks);
    }
    layout->host_count = used;
    const bool is_written = !ferror(file);
    return fclose(file) == 0 && is_written;
}

bool engine_start_tasks(const engine_starter *starter, engine_layout layout, const engine_words *arguments,
                        engine_child *child, netfmt_buffer *error) {
    engine_words list = {0};
    const bool is_made = make_scratch(starter, child);
    if (is_made && layout.host_count > 0) engine_add_word(&list, "%s/hosts", child->scratch);
    if (!is_made || (list.items && !write_list(starter, &layout, (const char *)list.items))) {
        netfmt_put_format(error, "cannot write in %s (TMPDIR): %s", engine_temporary_folder(), strerror(errno));
        free(list.items);
        engine_child_reap(child);
        return false;
    }
    engine_words command = {0};
    engine_add_word(&command, "%s", starter->launcher);
    (starter->slurm_nodes ? add_srun_options : add_mpirun_options)(starter, layout, (const char *)list.items, &command);
    for (size_t i = 0; i < starter->passed.count; i++) engine_add_word(&command, "%s", starter->passed.items[i]);
    engine_add_word(&command, "%s", starter->binary);
    netfmt_put(&command, arguments->items, arguments->count);
    const bool is_started = engine_child_start(child, &command, layout.is_probe, error);
    free(command.items);
    free(list.items);
    return is_started;
}
