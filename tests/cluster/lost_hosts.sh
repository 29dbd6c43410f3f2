#!/bin/bash
# amno launch goes on when a whole host is lost, that of rank 0 too.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
if [[ ! ${HOSTFILE-} ]]; then
    ((EUID == 0)) || skip 'network namespaces need root'
    ASAN_OPTIONS=detect_leaks=0 LIMIT=220 "$root/tests/cluster/mpi-hosts" --run bash "$0" "$amno"
    exit
fi
export OMPI_MCA_btl=self,tcp OMPI_MCA_oob_tcp_if_include=${OMPI_MCA_btl_tcp_if_include:?}
cd "$scratch"

# A host that crashes loses its processes. One that is cut off keeps them, and its lock on the dump.
crash() {
    local processes
    processes=$(ip netns pids "$1")
    ip link set "v${1#h}" down
    xargs kill -KILL <<<"$processes" || true
}
cut_off() {
    ip link set "v${1#h}" down
}

# lose HOW HOST
lose() {
    start_job 0 launch "$root/tests/recovery/jobs.flg" -q Search -D Size=4 --all --hostfile "$HOSTFILE" -j 1 \
        --hang-timeout 3 --stats-json stats.json
    await test -s stdout
    "$1" "$2"
    finish_job
    expect_equal "the status after $*: $(cat stderr)" 0 "$status"
    expect_contains stderr "started there: $2"
    expect_contains stderr 'resuming on 3 ranks'
    expect_equal "the hosts after $*" "$(printf '%s\n' h{1..4} | grep -vx "$2" | xargs)" \
        "$(statistic '" ".join(rank["host"] for rank in s["ranks"])')"
    seq -f '{:%.0f}' 0 7999 | sed p | sort | cmp - <(sort stdout)
    ip link set "v${2#h}" up
}
lose crash h3
lose crash h1
lose cut_off h1
