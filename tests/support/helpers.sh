# shellcheck shell=bash
# Sourced first by each shell test, whose first argument is the amno binary:
#
#     source "$(dirname "$0")/../support/helpers.sh"
#
# It gives $amno, $root (the top of the source) and $scratch (an empty folder, removed at exit).
set -euo pipefail

amno=$(realpath "${1:?the path of the amno binary}")
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# Tests run side by side, and an mpirun can fail to start while another starts or ends in the same TMPDIR.
temporary=$(mktemp -d)
trap 'rm -rf "$temporary"' EXIT
chmod 711 "$temporary" # for a test that acts as another user
scratch=$(mktemp -d -p "$temporary")
export amno root scratch TMPDIR=$temporary

# Ranks stay on this host, and start quickly. The product sets none of this: a real cluster has its own transports.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export HWLOC_PLUGINS_BLACKLIST=hwloc_gl OMPI_MCA_odls_base_sigkill_timeout=0

fail() {
    printf 'FAILED: %s\n' "$*" >&2
    exit 1
}

skip() {
    printf 'skipped: %s\n' "$*" >&2
    exit 77
}

test_launcher() {
    echo "${AMNO_TEST_LAUNCHER:-mpirun -q --oversubscribe --stdin none}"
}

# on_ranks N ARGUMENTS...: amno under mpirun. Open MPI leaks, so leaks are checked only in runs without it.
on_ranks() {
    local launcher
    read -ra launcher <<<"$(test_launcher)"
    ASAN_OPTIONS=detect_leaks=0 timeout -k 5 200 "${launcher[@]}" -n "$1" "$amno" "${@:2}"
}

# expect_equal WHAT EXPECTED FOUND
expect_equal() {
    [[ $2 == "$3" ]] || fail "$1: expected"$'\n'"$2"$'\n'"but found"$'\n'"$3"
}

# expect_status STATUS COMMAND...: leaves what the command printed in $scratch/stdout and $scratch/stderr.
expect_status() {
    local status=0
    "${@:2}" >"$scratch/stdout" 2>"$scratch/stderr" || status=$?
    [[ $status == "$1" ]] || fail "${*:2}: status $status, not $1"$'\n'"$(head -c 4000 "$scratch/stderr")"
}

# expect_output TEXT COMMAND...: status 0, and exactly this on standard output.
expect_output() {
    expect_status 0 "${@:2}"
    expect_equal "${*:2}" "$1" "$(cat "$scratch/stdout")"
}

# expect_contains FILE TEXT
expect_contains() {
    grep -qF -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(head -c 4000 "$1")"
}
