#include "engine/cluster/launcher.h"

#include "netfmt/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t number_in(const char *variable) {
    const char *text = getenv(variable);
    const int64_t number = text ? strtoll(text, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

static bool matches(const char *name, const char *pattern) {
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

// `count` is 0 if the launcher does not tell it.
static engine_launcher launcher_of(engine_launcher_kind kind, const char *task_variable, uint64_t count) {
    const bool is_pmi = matches(task_variable, "PMI_*");
    const uint64_t task = number_in(task_variable);
    return (engine_launcher){kind, is_pmi ? ENGINE_PMI : ENGINE_PMIX, task, count ? count : task + 1, count > 0};
}

static engine_launcher find_pmi_launcher(void) {
    const uint64_t local_tasks = number_in("MPI_LOCALNRANKS");
    const engine_launcher_kind kind = local_tasks                         ? ENGINE_MPICH_LAUNCHER
                                      : number_in("SLURM_STEP_NUM_TASKS") ? ENGINE_SLURM_LAUNCHER
                                                                          : ENGINE_OTHER_LAUNCHER;
    engine_launcher launcher = launcher_of(kind, getenv("PMI_RANK") ? "PMI_RANK" : "PMI_ID", number_in("PMI_SIZE"));
    if (launcher.least_tasks < local_tasks) launcher.least_tasks = local_tasks;
    return launcher;
}

// Launchers nest, and the inner one's tasks inherit the outer one's variables. Under Slurm, mpirun starts its daemons
// as a step, so Slurm comes last; but a shell that is a launcher's one task may start a step of several. SLURM_NTASKS
// and SLURM_PROCID prove nothing, as a batch script has them too.
engine_launcher engine_find_launcher(void) {
    const uint64_t open_mpi_tasks = number_in("OMPI_COMM_WORLD_SIZE"), step_tasks = number_in("SLURM_STEP_NUM_TASKS"),
                   pmi_tasks = number_in("PMI_SIZE");
    const char *pmix_job = getenv("PMIX_NAMESPACE");
    const bool is_pmix_step = pmix_job && matches(pmix_job, "slurm.*");
    if (open_mpi_tasks && !is_pmix_step && (open_mpi_tasks > 1 || pmi_tasks <= 1))
        return launcher_of(ENGINE_OPEN_MPI_LAUNCHER, "OMPI_COMM_WORLD_RANK", open_mpi_tasks);
    const bool is_outer_step = pmi_tasks == 1 && step_tasks > 1 && getenv("PMI_JOBID") && !getenv("MPI_LOCALNRANKS");
    if (!is_outer_step && (pmi_tasks || getenv("PMI_RANK") || getenv("PMI_PORT"))) return find_pmi_launcher();
    if (getenv("PMIX_RANK")) {
        const bool is_step = step_tasks && (is_pmix_step || !pmix_job);
        return launcher_of(is_step ? ENGINE_SLURM_LAUNCHER : ENGINE_OTHER_LAUNCHER, "PMIX_RANK",
                           is_step ? step_tasks : 0);
    }
    if (step_tasks)
        return (engine_launcher){ENGINE_SLURM_LAUNCHER, ENGINE_NO_PMI, number_in("SLURM_PROCID"), step_tasks, true};
    return (engine_launcher){.least_tasks = 1, .is_count_known = true};
}

// Where no mark can be made, MPI is left to speak for itself.
static bool leave_mark(const char *folder, const char *job, uint64_t task) {
    netfmt_buffer path = {0};
    netfmt_put_format(&path, "%s/amno-started.%s.%" PRIu64 "%c", folder, job, task, 0);
    const int descriptor = open((const char *)path.items, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool is_first = descriptor >= 0 || errno != EEXIST;
    if (descriptor >= 0) close(descriptor);
    free(path.items);
    return is_first;
}

bool engine_claim_mpi_start(const engine_launcher *launcher) {
    const bool is_pmi = launcher->protocol == ENGINE_PMI;
    // The task's processes share this socket, which is shut when MPI ends.
    if (is_pmi && getenv("PMI_FD")) {
        struct pollfd server = {(int)number_in("PMI_FD"), POLLRDHUP, 0};
        return poll(&server, 1, 0) <= 0 || !(server.revents & (POLLRDHUP | POLLHUP));
    }
    // Hydra makes each task a session. Nothing removes this mark, so a run that is the whole task leaves none.
    if (is_pmi && getenv("PMI_PORT")) {
        if (launcher->kind != ENGINE_MPICH_LAUNCHER || getsid(0) == getpid()) return true;
        return leave_mark(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", getenv("PMI_PORT"), (uint64_t)getsid(0));
    }
    // The launcher removes this folder with the job.
    const char *folder = getenv("PMIX_SERVER_TMPDIR"), *job = getenv("PMIX_NAMESPACE");
    return !folder || !job || leave_mark(folder, job, launcher->task);
}

const char *engine_binding_advice(void) {
    static const char *const advice[] = {
        [ENGINE_NO_LAUNCHER] = "start amno with a wider CPU set",
        [ENGINE_OPEN_MPI_LAUNCHER] = "try mpirun --bind-to none",
        [ENGINE_MPICH_LAUNCHER] = "try mpiexec -bind-to none",
        [ENGINE_SLURM_LAUNCHER] = "try srun --cpu-bind=none, or more --cpus-per-task",
        [ENGINE_OTHER_LAUNCHER] = "turn off the launcher's binding",
    };
    return advice[engine_find_launcher().kind];
}

// srun reads as options many of the variables that Slurm sets in a job, and Slurm adds more with each release. So it is
// the user's settings that are listed.
static bool describes_job(const char *name) {
    return matches(name, "@(SLURM_|SLURMD_|SRUN_|SBATCH_MEM_BIND)*") &&
           !matches(name,
                    "SLURM_@(CONF|CONF_SERVER|CLUSTERS|JWT|MPI_TYPE|PMIX_*|EXIT_*|TIME_FORMAT|DEBUG_FLAGS|UMASK)");
}

static bool describes_task(const char *name) {
    return matches(name, "@(PMI_@(RANK|SIZE|FD|PORT|ID|JOBID)|PMIX_!(MCA_*)|MPI_LOCAL*|HYDI_*|PRTE_LAUNCHED)") ||
           matches(name,
                   "OMPI_@(COMM_WORLD_*|UNIVERSE_SIZE|APP_CTX_NUM_PROCS|FIRST_RANKS|NUM_APP_CTX|FILE_LOCATION)") ||
           matches(name, "OMPI_MCA_@(ess|ess_*|orte_*|pmix|initial_wdir)");
}

void engine_forget_launch(void) {
    const bool is_in_job = getenv("SLURM_JOB_ID"), is_in_task = engine_find_launcher().protocol != ENGINE_NO_PMI;
    NETFMT_VECTOR(char *) names = {0};
    for (char **entry = environ; *entry; entry++) {
        char *name = strndup(*entry, strcspn(*entry, "="));
        if (!name) netfmt_out_of_memory();
        NETFMT_PUSH(names, name);
    }
    for (size_t i = 0; i < names.count; i++) {
        char *name = names.items[i];
        if ((is_in_job && describes_job(name)) || (is_in_task && describes_task(name))) unsetenv(name);
        free(name);
    }
    free(names.items);
}
