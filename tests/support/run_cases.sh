#!/bin/bash
# Usage: tests/support/run_cases.sh AMNO MODE FILE_OR_FOLDER...
# Checks programs against the results in their own comments; docs/testing.md has the format.
# MODE is one_worker, four_workers, three_ranks, partitioned or strategies; or reference, with the reference machine for AMNO.
source "$(dirname "$0")/helpers.sh"
mode=$2
seconds=60
[[ -z ${AMNO_SANITIZE-} ]] || seconds=600
# After a status other than 0, mpirun would wait for ranks to die that have ended already.
export OMPI_MCA_odls_base_sigkill_timeout=0

# field NAME FILE. Some cases are not UTF-8, and some have Windows line ends.
field() {
    LC_ALL=C sed -n "s/\r\$//; s|^// $1: ||p" "$2"
}

# check FILE COMMAND...
check() {
    local file=$1 arguments text status
    mapfile -t arguments < <(field args "$file" | xargs -r printf '%s\n')
    status=$(field status "$file")
    expect_status "${status:-0}" "${@:2}" "$file" "${arguments[@]}"
    expect_equal "${*:2} $file" "$(field expect "$file" | LC_ALL=C sort)" "$(LC_ALL=C sort "$scratch/stdout")"
    [[ $mode != reference ]] || return 0 # it gives no warnings
    while IFS= read -r text; do expect_contains "$scratch/stderr" "$text"; done < <(field stderr "$file")
}

alone() {
    timeout -k 5 "$seconds" "$amno" "$@"
}

check_strategies() {
    local search select
    if field args "$1" | grep -qE -- '--(search|select)'; then return; fi
    for search in depth breadth best; do
        for select in flow first-fail; do
            [[ $search/$select != depth/flow ]] || continue
            check "$1" alone -j 1 --search "$search" --select "$select"
        done
    done
}

# It has no option but --all, and these cases are there to be too big for a plain machine.
check_reference() {
    if field args "$1" | grep -qvx -- --all; then return; fi
    [[ ! $1 =~ /(core/(deep|shared)|domains/(money|wide)|memo/knapsack)\.flg$ ]] || return 0
    check "$1" alone
}

check_case() {
    # MPI, a sanitizer, or a machine for each tiny part, takes more than this by itself.
    if [[ $mode == three_ranks || $mode == partitioned || ${AMNO_SANITIZE-} ]] && field args "$1" | grep -q -- '--memory-limit 24M'; then return; fi
    case $mode in
    one_worker) check "$1" alone -j 1 ;;
    four_workers) check "$1" alone -j 4 ;;
    three_ranks) check "$1" on_ranks 3 -j 1 ;;
    partitioned) AMNO_TEST_PARTITION=1 AMNO_TEST_SPLIT_EVERY=40 check "$1" alone -j 3 ;;
    strategies) check_strategies "$1" ;;
    reference) check_reference "$1" ;;
    *) fail "unknown mode $mode" ;;
    esac
}

# A file whose name starts with a capital is a module.
mapfile -t files < <(LC_ALL=C find "${@:3}" -name '*.flg' ! -name '[A-Z]*' | sort)
((${#files[@]})) || fail "no case in ${*:3}"
failures=0
for file in "${files[@]}"; do
    (check_case "$file") || ((++failures))
done
((failures == 0)) || fail "$failures of ${#files[@]} cases"
echo "${#files[@]} cases hold"
