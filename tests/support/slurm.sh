# shellcheck shell=bash
# Sourced after helpers.sh by a test that needs the private Slurm.

# enter_slurm SETTING...: runs this test again inside the sandbox, and returns only there.
enter_slurm() {
    if [[ ! ${SANDBOX-} ]]; then
        ((EUID == 0)) || skip "Slurm needs root"
        command -v slurmctld >/dev/null || skip "Slurm is not installed"
        unshare --net --pid --fork --mount-proc true || skip "namespaces are not allowed here"
        env ASAN_OPTIONS=detect_leaks=0 CPUS=1 "$@" "${root:?}/tests/cluster/slurm-sandbox" bash "$0" "${amno:?}"
        exit
    fi
    # The nodes have different host names, so their ranks share no memory.
    export OMPI_MCA_btl=self,tcp
}

await() {
    for _ in {1..1500}; do
        "$@" && return
        sleep 0.1
    done
    fail "gave up waiting for: $*"$'\n'"$(squeue && sinfo && cat slurm-*.out)"
}
