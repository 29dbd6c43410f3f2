#!/bin/bash
# A submitted job goes on when a rank or a node dies, on a private Slurm of four nodes.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/slurm.sh"
enter_slurm SLURMD_TIMEOUT=45 LIMIT=230
cd "$scratch"

has_left() { [[ -z $(squeue --noheader --jobs="$job" --states=PD,CF,R,RQ) && ! -e out.dump.checkpoint ]]; }
has_answers() { (($("$amno" show out.dump --count 2>/dev/null || true) + 0 > 0)); }

# processes_on NODE: each node has a host name of its own, in this sandbox's process table.
processes_on() {
    local process
    for process in /proc/[0-9]*; do
        [[ $(nsenter --uts="$process/ns/uts" hostname 2>/dev/null) != "$1" ]] || echo "${process#/proc/}"
    done
}
kill_rank() {
    local process
    for process in $(processes_on "$1"); do
        ! grep -qa -- --leg= "/proc/$process/cmdline" || [[ $(<"/proc/$process/comm") != amno ]] || kill -KILL "$process"
    done 2>/dev/null
}
kill_node() {
    processes_on "$1" | xargs kill -KILL 2>/dev/null || true
}

# survive NODES HOW NODE TEXT: the job's log must have the text.
survive() {
    job=$("$amno" submit "$root/tests/recovery/jobs.flg" -q Search -D Size=8 --all -o out.dump --nodes "$1" -j 1 \
        --hang-timeout 4 -- --parsable)
    await has_answers
    "$2" "$3"
    await has_left
    expect_contains <(cat "slurm-$job.out" && scontrol show job "$job") "$4"
    expect_status 0 "$amno" show out.dump --sort
    seq -f '{:%.0f}' 0 15999 | sed p | LC_ALL=C sort | cmp - stdout
    rm out.dump
}
survive 4 kill_rank n2 'resuming on 4 ranks'
survive 4 kill_node n4 'resuming on 3 ranks'
# The batch script dies with its node, and Slurm requeues the job.
survive 2 kill_node n1 Restarts=1
