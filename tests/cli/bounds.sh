#!/bin/bash
# Peak memory keeps to the limit, and no long step holds up a stop. tests/long/limits.sh runs the whole corpus.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
[[ -z ${AMNO_SANITIZE-} ]] || skip "a sanitizer's own memory would be measured"
corpus=$root/tests/limits/exploding.flg

# The memory limit stops these, so the time limit is only a backstop.
holds() {
    python3 "$root/tests/limits/measure.py" "$amno" --megabytes 48 --seconds 30 --late 20 --strategies depth \
        --layouts 1 --outputs text "$@" >report || fail "$(cat report)"
    expect_equal 'runs that did not stop at the memory limit' '' "$(grep ' status ' report | grep -v 'status  3 memory')"
}
holds --queries Heap MarkStack SmallBoxes HugeIntegers Negations LargeSet LargeBag WideRows OpenPoints LongNames Digits
holds --queries Pool WidePool HeavyPool --strategies breadth
holds --queries Heap SmallBoxes LongNames --layouts 4
holds --queries Heap OpenScans KnownScans OpenPoints Negations LargeSet LargeBag BigIntegers HugeIntegers Strings \
    --outputs checkpoint
holds --queries HeavyPool --strategies best --outputs checkpoint

# The default limit leaves room under what the job was given.
SLURM_MEM_PER_NODE=64 python3 "$root/tests/limits/observe.py" 60 "$amno" "$corpus" -q Heap -j 1 2>stderr
read -r status kilobytes _ < <(cat ./*.observed && echo)
expect_equal 'the status under the default limit' 3 "$status"
((kilobytes < 64 * 1024)) || fail "a job of 64 MB took $kilobytes KB"

# An answer that cannot be printed leaves the run incomplete, on whichever rank it is printed. Earlier ones are kept.
expect_status 3 "$amno" "$corpus" -j 1 -q '{: 1} | {: 2} | LongNames' --memory-limit 64M
expect_equal 'the answers' $'{:1}\n{:2}' "$(cat stdout)"
expect_contains stderr 'too big to print'
expect_status 3 on_ranks 3 "$corpus" -q '{: Shared(20,Long)}' --memory-limit 100M
expect_contains stderr 'too big to print'

# The collector's stack overflows on this list, and must lose none of it.
cat >wide.flg <<'EOF'
(2:1) Build = {n,l : IF n=0 THEN l ELSE @(n-1,[l|[n]]) END};
(2:1) Add = {[],s : s} | {[l,n],s : @(l,s+n)};
(2:1) Mirror = {n,l : IF n=0 THEN l ELSE @(n-1,[[n]|l]) END};
(2:1) Sum = {[],s : s} | {[[n]|l],s : @(l,s+n)};
QUERY = {: Add(Build(2000000,[]),0), Sum(Mirror(2000000,[]),0)};
EOF
expect_output '{:2000001000000,2000001000000}' "$amno" wide.flg -j 1

# Each of these would take minutes to reach the end of a slice.
for query in '{: ? Gcd(ShiftLeft(1,800000000)/Pow(3,99)+1,ShiftLeft(1,800000000)/1000003+Pow(7,30000000))=2}' \
    '{: ShiftLeft(1,1500000000)}' Wakings; do
    expect_status 3 timeout -s KILL 20 "$amno" "$corpus" -j 1 -q "$query" --time-limit 1.5 --memory-limit 4G
    expect_contains stderr 'stopped at the time limit'
done

# An operation that a stop has left is saved, and done again by the next leg.
expect_status 3 "$amno" "$corpus" -j 1 -q '{: Pow(3,200000000)%1000003}' --time-limit 0.1 --memory-limit 1G \
    -o power.dump --checkpoint power.checkpoint
expect_status 0 "$amno" --resume power.checkpoint
expect_output "{:$(python3 -c 'print(pow(3, 200000000, 1000003))')}" "$amno" show power.dump
