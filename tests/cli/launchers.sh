#!/bin/bash
# When MPI starts, and what happens under a launcher that does not suit it. tests/long/builds.sh repeats this with each
# MPI, and crosses their launchers; tests/cluster/slurm.sh has srun.
# shellcheck disable=SC2016
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
export OMPI_MCA_odls_base_sigkill_timeout=0 ASAN_OPTIONS=detect_leaks=0 TMPDIR=$scratch
echo 'QUERY = {: 1} | {: 2} | {: 3};' >three.flg

# in_tasks N SCRIPT
in_tasks() {
    local launcher
    read -ra launcher <<<"${AMNO_TEST_LAUNCHER:-mpirun -q --oversubscribe --stdin none}"
    timeout -k 5 100 "${launcher[@]}" -n "$1" bash -c "task=\${PMIX_RANK:-\${PMI_RANK:-\$PMI_ID}}; $2" </dev/null
}

# Other commands, and wrong ones, leave MPI to the run, and give each task their result.
expect_output "" in_tasks 2 'set -e
    "$amno" --version >/dev/null; "$amno" --help >/dev/null; "$amno" check three.flg; "$amno" analyze three.flg >/dev/null
    "$amno" --quick 2>/dev/null || true
    "$amno" three.flg -o three.dump --stats-json stats.json
    "$amno" show three.dump --count >"count.$task"'
expect_equal "what each task read" $'3\n3' "$(cat count.0 count.1)"
expect_equal "the ranks of the run" 2 "$(python3 -c 'import json; print(len(json.load(open("stats.json"))["ranks"]))')"

expect_output 3 in_tasks 2 '"$amno" three.flg --count; "$amno" three.flg 2>"again.$task"; echo $? >"status.$task"'
expect_equal "the statuses of a second run" $'2\n2' "$(cat status.0 status.1)"
expect_contains again.0 "may do so only once"
expect_contains again.1 "--no-mpi"

expect_output $'3\n3\n3\n3\n3' in_tasks 2 'for _ in 1 2; do "$amno" three.flg --count --no-mpi; done; "$amno" three.flg --count'

# A launcher's one task needs no MPI. Hydra does not tell their number when it gives a port.
if [[ ${AMNO_TEST_LAUNCHER-} != *-pmi-port* ]]; then
    expect_output $'3\n3' in_tasks 1 '"$amno" three.flg --count; "$amno" three.flg --count'
fi
for variables in 'OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0 SLURM_STEP_NUM_TASKS=3' 'PMI_RANK=0 PMI_SIZE=1' \
    'PMIX_RANK=0 SLURM_STEP_NUM_TASKS=1 SLURM_STEP_ID=0' 'SLURM_NTASKS=4 SLURM_PROCID=0'; do
    read -ra words <<<"$variables"
    expect_output 3 env "${words[@]}" "$amno" three.flg --count
done

# refused VARIABLES...: as the first of several tasks that MPI cannot join.
refused() {
    expect_status 2 env "$@" "$amno" three.flg
    expect_contains stderr "each task would run the whole job"
    expect_contains stderr "--no-mpi"
    expect_equal "the answers under $*" "" "$(cat stdout)"
    expect_output 3 env "$@" "$amno" three.flg --count --no-mpi
}
if [[ $("$amno" --version) == *'Open MPI'* ]]; then
    refused PMI_RANK=0 PMI_SIZE=4
    refused PMI_PORT=127.0.0.1:0 PMI_ID=0 MPI_LOCALNRANKS=2
    refused PMI_PORT=127.0.0.2:0 PMI_ID=0 MPI_LOCALNRANKS=1
    type=pmix
else
    refused OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_RANK=0 PMIX_RANK=0
    type=pmi2
fi
refused SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0
refused SLURM_STEP_NUM_TASKS=4 PMI_RANK=0 PMI_SIZE=1 PMI_JOBID=1.0
expect_status 2 env SLURM_STEP_NUM_TASKS=4 "$amno" three.flg
expect_contains stderr "srun --mpi=$type"
expect_status 0 "$amno" submit three.flg -o new.dump --dry-run
expect_contains stdout "SLURM_MPI_TYPE=$type"

# advised TEXT VARIABLES...: hwloc takes the made-up host for this one, so the process has one of its many cores.
advised() {
    local core
    core=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    expect_status 0 env "${@:2}" HWLOC_SYNTHETIC="core:$((core + 8)) pu:1" HWLOC_THISSYSTEM=1 \
        taskset -c "$core" "$amno" three.flg --stats
    expect_contains <(grep warning stderr) "$1"
    expect_contains <(grep 'limited by' stderr) "$1"
}
advised 'mpirun --bind-to none' OMPI_COMM_WORLD_SIZE=1 SLURM_STEP_NUM_TASKS=1
advised 'mpiexec -bind-to none' PMI_SIZE=1 MPI_LOCALNRANKS=1 SLURM_STEP_NUM_TASKS=1
advised 'srun --cpu-bind=none' PMI_SIZE=1 SLURM_STEP_NUM_TASKS=1
advised 'srun --cpu-bind=none' PMIX_RANK=0 SLURM_STEP_NUM_TASKS=1
advised 'srun --cpu-bind=none' SLURM_STEP_NUM_TASKS=1
