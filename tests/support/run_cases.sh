#!/bin/bash
# Usage: tests/support/run_cases.sh AMNO MODE FOLDER...
# Runs `amno test` in one of the ways in which every case must hold.
# MODE is one_worker, four_workers, three_ranks, partitioned, strategies or reference.
source "$(dirname "$0")/helpers.sh"
mode=$2
seconds=60
[[ -z ${AMNO_SANITIZE-} ]] || seconds=600

# A file whose name starts with a capital is a module. Any other is named, so it fails if it states no result.
mapfile -t files < <(LC_ALL=C find "${@:3}" -name '*.flg' ! -name '[A-Z]*' | sort)

# leave_out PATTERN: the cases whose arguments match it.
leave_out() {
    mapfile -t files < <(LC_ALL=C grep -LaP -- "^// args: $1" "${files[@]}")
}

check() {
    "$amno" test "${files[@]}" --time-limit "$seconds" --with "${amno@Q}" "$@"
}

check_strategies() {
    local search select
    leave_out '.*--(search|select)'
    for search in depth breadth best; do
        for select in flow first-fail; do
            [[ $search/$select == depth/flow ]] || check -- -j 1 --search "$search" --select "$select"
        done
    done
}

# It has no option but --all, and some cases are there to be too big for a plain machine. It gives no warnings, so the
# expected ones are printed for it.
check_reference() {
    local big='core/(deep|shared)|domains/(money|wide|endless_in_memo|number_keeps_turn)|memo/knapsack'
    big+='|machine/set_of_long_terms'
    leave_out '(?!--all\r?$)'
    mapfile -t files < <(printf '%s\n' "${files[@]}" | grep -vE "/($big)\.flg$")
    # shellcheck disable=SC2016
    check --with "bash -c 'grep -a \"^// stderr: \" \"\$1\" >&2; exec \"\$0\" \"\$@\"' '${amno%/*}/reference'"
}

# MPI, a sanitizer, or a machine for each tiny part, takes more than this by itself.
if [[ $mode == three_ranks || $mode == partitioned || ${AMNO_SANITIZE-} ]]; then leave_out '.*--memory-limit 24M'; fi
case $mode in
one_worker) check -- -j 1 ;;
four_workers) check -- -j 4 ;;
three_ranks) ASAN_OPTIONS=detect_leaks=0 check --with "$(test_launcher) -n 3 ${amno@Q}" -- -j 1 ;;
partitioned) AMNO_TEST_PARTITION=1 AMNO_TEST_SPLIT_EVERY=40 check -- -j 3 ;;
strategies) check_strategies ;;
reference) check_reference ;;
*) fail "unknown mode $mode" ;;
esac
