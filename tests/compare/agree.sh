#!/bin/bash
# A quick share of the generated programs agree with the reference machine, and are worth comparing.
source "$(dirname "$0")/../support/helpers.sh"
compare=$1
seeds=400
[[ ${AMNO_SANITIZE-} != thread ]] || skip "the comparison runs in one thread"
[[ -z ${AMNO_SANITIZE-} ]] || seeds=100

"$compare" tests/cases/numbers/rejected_after_closure.flg >"$scratch/closure" || fail "$(cat "$scratch/closure")"
"$compare" --models --seeds "$seeds" >"$scratch/models" || fail "$(cat "$scratch/models")"
# Rare kinds: an explanation that is given up, endless calls beside domains, a call that waits for groups, a type error
# that a Closure leaves out, a Set that is undecided in vain, a domain in a loop that is unrolled, a part that stops
# inside a Memo, a save after the net of a partitioned Closure has failed, and groups that are wider than any relation.
for seed in 2691 2225 5579 12297 18374 11401 15662 12316 11751 16570 13223; do
    "$compare" --from "$seed" --seeds 1 >"$scratch/rare" || fail "$(cat "$scratch/rare")"
done
"$compare" --seeds "$seeds" | tee "$scratch/summary"

# at_least WHAT PERCENT
at_least() {
    local count
    count=$(sed -n "s|^// $1: ||p" "$scratch/summary")
    ((count * 100 >= seeds * $2)) || fail "$1: only $count of $seeds"
}
at_least programs 100
at_least "with answers" 90
at_least "with open answers" 20
at_least "with difference edges" 3
at_least "with fractions" 10
at_least "with type errors" 2
at_least "with wrong kinds only in nets that fail" 2
at_least undecided 2
at_least "with forks" 10
at_least "with shares" 10
at_least "with partitions" 4
at_least "also composed" 15
at_least "proofs checked" 200
at_least "trees of failures checked" 30
