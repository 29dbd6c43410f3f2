# shellcheck shell=bash disable=SC2034,SC2154
# For tests that stop a run from outside. Source it after helpers.sh.

# start_job RANKS ARGUMENTS...: in the background. With 0 ranks there is no launcher.
start_job() {
    local launcher=()
    (($1 == 0)) || launcher=(env ASAN_OPTIONS=detect_leaks=0 mpirun -q --oversubscribe --stdin none -n "$1")
    rm -f "$scratch"/pid.*
    # shellcheck disable=SC2016
    timeout -k 5 600 "${launcher[@]}" sh -c 'echo $$ >"$0.${OMPI_COMM_WORLD_RANK:-0}"; exec "$@"' "$scratch/pid" \
        "$amno" "${@:2}" >"$scratch/stdout" 2>"$scratch/stderr" &
    job=$!
}

# await COMMAND...: until it succeeds or the job has ended.
await() {
    until "$@" || ! kill -0 "$job" 2>/dev/null; do sleep 0.01; done
}

size_of() {
    stat -c %s "$1" 2>/dev/null || echo 0
}

is_larger() {
    (($(size_of "$1") > $2))
}

# signal_rank SIGNAL RANK: harmless if the job has ended.
signal_rank() {
    await test -s "$scratch/pid.$2"
    kill "-$1" "$(cat "$scratch/pid.$2")" 2>/dev/null || true
}

# Waits, and sets $status.
finish_job() {
    status=0
    wait "$job" 2>/dev/null || status=$?
}

# statistic EXPRESSION: a Python expression over `s`, the contents of $scratch/stats.json.
statistic() {
    python3 -c 'import json, sys; s = json.load(open(sys.argv[1])); print(eval(sys.argv[2]))' "$scratch/stats.json" "$1"
}
