#!/bin/bash
# Propagation prunes, and its search goes on across stops and ranks.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"

# expect_below FIELD BOUND: of the last run's statistics.
expect_below() {
    local value
    value=$(sed -n "s/^  \"$1\": \([0-9]*\),\$/\1/p" stats.json)
    ((value < $2)) || fail "$1: $value, where fewer than $2 are expected"
}

# solve FIELD BOUND OUTPUT ARGUMENTS...
solve() {
    expect_output "$3" "$amno" -j 1 --stats-json stats.json --time-limit 60 "${@:4}"
    expect_below "$1" "$2"
}

solve nodes 100000 '{:55}' "$root/jobs/jobshop.flg" --minimize 1 -q 'QUERY >> {end,_ : end}'

cat >models.flg <<'END'
USE Lists;
Cost = {1:7} | {2:3} | {3:9} | {4:3};
Apart = {a,b : ? a+400<=b | b+400<=a};
Factorial = {0 : 1} | {n : n*@(n-1) ? n>0};
END
solve nodes 1 0 models.flg --count -q '{: a,b ? Apart(a,b) & All[{Within(0,399) :}]([a,b])}'
solve nodes 1 '{:3,9}' models.flg -q '{: x,c ? x=Within(1,1000000) & c=Cost(x) & c>7}'
solve nodes 1 '{:2}' models.flg -q '{: i ? i=Within(0,1000) & Nth([5,1,8,2],i)>6}'
solve nodes 1 0 models.flg --count -q '{: l ? l=[_,_,_] & All[{Within(0,2) :}](l) & Cumulative(l,[3,3,3],[1,1,1],2)}'
solve substitutions 1000 '{:5}' models.flg -q '{: n ? Factorial(n)=120 & n=Within(0,10)}'
solve substitutions 1000 '{:7}' models.flg -q '{: x ? x=Within(-1e30,1e30) & 0<x<1e9 & x*x=49}'
solve substitutions 1000 '{:1}' models.flg -q '{: x ? x=Within(1,1) & y=Within(0,1e9) & x<y}'
solve substitutions 100 '{:8}' models.flg -q '{: b ? b=0..800000 & b*900<=7200<(b+1)*900}'
solve substitutions 100 '{:-3}' models.flg -q '{: b ? b= -800000..800000 & 1-2*b=7}'
solve substitutions 100 '{:3}' models.flg -q '{: b ? b=0..800000 & k=2.5 & k<b & 2*b<k+4}'

queens=("$root/tests/bench/domains/queens.flg" -D N=9)
expect_status 3 env AMNO_TEST_STOP_AFTER=20000 "$amno" "${queens[@]}" -j 1 --all -o queens.dump --checkpoint saved
expect_status 0 on_ranks 3 --resume saved -j 1
expect_output "$("$amno" "${queens[@]}" --sort)" "$amno" show queens.dump --sort
expect_output 352 "$amno" show queens.dump --count
