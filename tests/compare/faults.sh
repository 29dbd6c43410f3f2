#!/bin/bash
# A fault put in on purpose is caught, and its program shrinks to one that shows the fault and nothing else.
source "$(dirname "$0")/../support/helpers.sh"
compare=$1

for fault in loose-comparison weak-edge lost-bundle; do
    expect_status 1 "$compare" --fault "$fault" --mode split --no-shrink --seeds 1000
    expect_contains "$scratch/stdout" "mode split: wrong answers"
done

expect_status 1 "$compare" --fault wrong-step --mode why --no-shrink --seeds 20
expect_contains "$scratch/stdout" "at step"

cat >"$scratch/whole.flg" <<'END'
Unused = {x : x+1};
Below = {x,y : ? x<y};
QUERY = {: a,[b,7*b] ? a=1..3 & b=(2|5) & a<>b+9 & Below(a,b)};
END
expect_status 1 "$compare" --fault loose-comparison "$scratch/whole.flg"
grep -v '^//' "$scratch/stdout" >"$scratch/small.flg"
(($(wc -c <"$scratch/small.flg") < $(wc -c <"$scratch/whole.flg") * 2 / 3)) || fail "not shrunk: $(<"$scratch/small.flg")"
expect_status 1 "$compare" --fault loose-comparison --no-shrink "$scratch/small.flg"
expect_status 0 "$compare" "$scratch/small.flg"
