#!/bin/bash
# Checkpoints and dumps that the first release wrote resume to the answers that it gave, also through a new checkpoint.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"

in_two_legs() {
    AMNO_TEST_STOP_AFTER=2 "$amno" "$@" -j 1 || (($? == 3))
    [[ ! -e $2 ]] || "$amno" "$@" -j 2
}

for stored in "$root"/tests/fixtures/format1/*.checkpoint; do
    name=$(basename "$stored" .checkpoint)
    runners=("$amno" in_two_legs)
    [[ $name != forks14 && $name != waiting ]] || runners+=(on_three_ranks)
    on_three_ranks() { on_ranks 3 "$@"; }
    for runner in "${runners[@]}"; do
        cp "$stored" "${stored%.*}.dump" .
        expect_status 0 "$runner" --resume "$name.checkpoint"
        "$amno" show "$name.dump" | LC_ALL=C sort | cmp - "${stored%.*}.answers"
    done
done
