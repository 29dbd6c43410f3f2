#!/bin/bash
# --profile names the hot rule; a trace can be filtered; a run that meets a limit says where it was.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
seq 20000 | awk '{ print $1 "," $1 * 7919 % 20011 }' >rows.csv
cat >hot.flg <<'END'
USE Lists, Text;
Cheap = {x : x+1};
Loop = {0,sum : sum};
Loop = {n,sum : @(n-1,(sum*31+n)%1000003) ? n>0};
Arithmetic = {: Total[{: Cheap(Loop(30000,1..500))}]};
Row = CSV "rows.csv" {1:2};
Close = {: x ? Row(a)=b & x=1..400 & (a*b+x)%1000003=0};
Join = {: Count[{: Cheap(Close)}]};
Reach = Memo[{x : (x+1)%900} | {x : (x*x)%900}
           | {x : (@(x)*3+(1..40))%900}];
Recursion = {: Count[{: Reach(0..250)}]};
Huge = {x : Pow(x,60000)%1000003};
Numbers = {: Total[{: Cheap(Huge(3..900))}]};
Last = {[x] : x};
Last = {[_,x|rest] : @([x|rest])};
Walks = {: Total[{: Cheap(Last([1..3000|l]))}] ? l=Set[{: 1..6000}]};
Spin = {n : ? @(n+1)};
Grow = {n,l : Cheap(@(n+1,l))};
END

# hot QUERY RELATION LINE [COMMAND...]
hot() {
    (($# > 3)) || set -- "$@" "$amno"
    expect_status 0 "${@:4}" hot.flg -q "$1" --profile
    expect_equal "the hot relation of $1" "$2," "$(awk '/ relation$/ { getline; print $(NF-1) }' stderr)"
    expect_equal "the hot line of $1" "hot.flg:$3" "$(awk '/ line$/ { getline; print $5 }' stderr)"
}
hot Arithmetic Loop 4
calls=$(awk '/ relation$/ { getline; print $3 }' stderr)
((calls > 12000000 && calls < 18000000)) || fail "$calls calls of Loop, where 15,000,500 are made"
hot Join Close 7
grep -qE ' 20000  Row, hot.flg:6$' stderr || fail "no size of the table in $(<stderr)"
hot Recursion Reach 10
hot Numbers Huge 12
hot Walks Last 15
hot Arithmetic Loop 4 on_ranks 3
calls=$(awk '/ relation$/ { getline; print $3 }' stderr)
((calls > 12000000 && calls < 18000000)) || fail "$calls calls of Loop on ranks"

for _ in 1 2; do expect_status 0 "$amno" hot.flg -q Arithmetic --profile-stacks stacks.txt; done
expect_equal "lines that are no folded stack" "" "$(grep -vE '^amno(;[^;]+)+ [0-9]+$' stacks.txt || true)"
[[ $(sed -E 's/(.*) ([0-9]+)$/\2 \1/' stacks.txt | sort -n | tail -1) == *\;Loop ]] || fail "stacks: $(<stacks.txt)"
echo mine >notes.txt
expect_status 1 "$amno" hot.flg -q Arithmetic --profile-stacks notes.txt
expect_status 2 "$amno" hot.flg -q Arithmetic --profile-stacks rows.csv --force
expect_equal "a file in the way" mine "$(<notes.txt)"

expect_status 0 "$amno" hot.flg -q '{: Cheap(Loop(20,0))}' --trace-only Cheap
expect_contains stderr 'rule 1 of Cheap'
! grep -q 'of Loop' stderr || fail "Loop is traced"
expect_status 0 "$amno" hot.flg -q '{: Loop(20,0)}' --trace-depth 3
expect_contains stderr 'Loop(20,0)'
! grep -q 'Loop(10,' stderr || fail "a deep call is traced"
expect_status 0 "$amno" hot.flg -q '{: y ? y=Cheap(Row((0|1)))}' --trace
expect_contains stderr 'Row(0)=x3 has no row'
expect_contains stderr 'Row(1)=x3 has 1 row'
expect_status 2 "$amno" hot.flg -q Join --trace-only Loop

expect_status 3 "$amno" hot.flg -q '{: Cheap(1) ? Spin(0)}' --time-limit 0.3
grep -qE '^  Spin\([0-9]+\)$' stderr || fail "no chain in $(<stderr)"
[[ -z ${AMNO_SANITIZE-} ]] || exit 0
expect_status 3 "$amno" hot.flg -q '{: Grow(0,Set[{: 1..100000}])}' --memory-limit 80M
expect_contains stderr 'in Grow at hot.flg:18'
(($(wc -c <stderr) < 3000)) || fail "the chain is not cut short"
