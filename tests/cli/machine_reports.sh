#!/bin/bash
# What `check` and --trace show of the machine.
source "$(dirname "$0")/../support/helpers.sh"

cat >"$scratch/lists.flg" <<'PROGRAM'
Append = {[],y : y};
Append = {[x|t],y : [x|@(t,y)]};
Sign = {n : -1 ? n<0} | {0 : 0} | {n : 1 ? n>0};
QUERY = {: Append([1],[Sign(2)]), ~Append([3])};
PROGRAM
expect_status 0 "$amno" check "$scratch/lists.flg" --directions
expect_contains "$scratch/stdout" 'Append(known,known:hole): determinate'
expect_contains "$scratch/stdout" 'Sign(known:fresh): determinate'
expect_contains "$scratch/stdout" 'Append(hole,hole:known): may leave choices'

# A last call under a constructor is a jump that saves nothing.
expect_status 0 "$amno" check "$scratch/lists.flg" --code -q '{: Append([1],[2])}'
expect_equal 'the loop of Append' 'MATCH_LIST EXTEND_LIST JUMP_0' \
    "$(grep -A3 '^Append' "$scratch/stdout" | awk 'NR > 1 { print $2 }' | paste -sd' ')"

expect_status 0 "$amno" check "$scratch/lists.flg" -q '{: x,y,Append(x,y)}'
expect_contains "$scratch/stderr" 'can only guess'
expect_status 0 "$amno" check "$scratch/lists.flg" -q '{: x ? x*x=4}'
expect_contains "$scratch/stderr" 'can only wait'
expect_status 0 "$amno" check "$scratch/lists.flg"
expect_equal 'warnings about a sound program' 0 "$(grep -c warning "$scratch/stderr" || true)"

expect_output '{:1}' "$amno" "$scratch/lists.flg" --trace -q '{: Sign(2)}'
for line in 'FindNet' 'FindElm   Sign(2)=x1' 'FindRule  rule 3 of Sign' 'Subst     Sign(2)=1 ? 0<2' \
    'Normalize 2<0 fails' 'Normalize 0<2 holds'; do
    expect_contains "$scratch/stderr" "$line"
done
