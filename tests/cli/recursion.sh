#!/bin/bash
# What a run says of recursions that do not end, and of its tables; and fixpoints across stops.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"

cat >cycles.flg <<'END'
Edge = {1:2} | {2:3} | {3:1};
Left = {x : Edge(y),n+1 ? @(x)=y,n} | {x : Edge(x),1};
Walk = {x : y,n+1 ? @(Edge(x))=y,n};
Up = {x : 1+@(x+1)};
Deep = Memo[{x : 1+@(x+1)}];
Wide = Memo[{: 0} | {: @+1}];
Down = {0 : 0} | {n : @(n-1)+Same(1) ? n>0};
Same = {x : IF x>0 THEN @(x-1) ELSE 0 END};
END

# runs_out CALL TEXT...
runs_out() {
    expect_status 3 "$amno" cycles.flg -j 1 -q "{: $1}" --memory-limit 150M
    for text in "${@:2}"; do expect_contains stderr "$text"; done
}

if [[ -z ${AMNO_SANITIZE-} ]]; then
    runs_out 'Left(1)' 'the call Left(1) leads to itself' 'Left was growing, at the call Left(1)' 'Left = Memo['
    runs_out 'Walk(1)' 'leads to itself' 'Walk = Memo['
    runs_out 'Up(1)' 'Up was growing, at the call Up('
    ! grep -q 'leads to itself' stderr || fail "Up never repeats a call"
    runs_out 'Deep(1)' 'Deep was growing, at the call Deep(' 'calls under way'
    runs_out 'Wide' 'Wide was growing' 'answers so far'
fi
expect_output '{:0}' "$amno" cycles.flg -j 1 -q '{: Down(2000000)}'
expect_equal "a call that is only made again" "" "$(<stderr)"

echo 'USE Lists; Sale = {"a":1} | {"a":2} | {"b":5};' >sales.flg
expect_output $'{:"a",2,[2,1]}\n{:"b",1,[5]}' "$amno" sales.flg --sort --time-limit 20 \
    -q '{: shop,Length(sales),Reverse(Append(sales,[])) ? sales=Bag[Sale](shop)}'

cat >paths.flg <<'END'
N = 300;
Edge = {x : y,x%7+1 ? x=0..N-1 & y=((x+1)%N | x*x%N)};
Path = Memo[{x : y ? Edge(x)=y,_} | {x : z ? Edge(@(x))=z,_}];
Cost = Least[{x,y : km ? Edge(x)=y,km} | {x,z : @(x,y)+km ? Edge(y)=z,km}];
QUERY = {: Count[{: Path(_)}],Total[{: Cost(_,_)}]};
END
expect_status 0 "$amno" paths.flg -j 1 --stats --stats-json whole.json
whole=$(<stdout)
expect_contains stdout '{:90000,'
grep -qE '^ +1 +90000 +[0-9]+  Path, paths.flg:3$' stderr || fail "no row for Path in $(<stderr)"
expect_contains whole.json '"relation": "Cost"'

# Each leg does a small part of the work, so the run ends only if none is lost.
legs=1
export AMNO_TEST_STOP_AFTER=60000
expect_status 3 "$amno" paths.flg -j 1 -o paths.dump --checkpoint saved
while ! "$amno" --resume saved -j $((legs % 2 + 1)) 2>stderr; do
    ((++legs < 40)) || fail "the fixpoint does not advance: $(<stderr)"
done
((legs > 2)) || fail "the run was stopped only $legs times"
expect_output "$whole" "$amno" show paths.dump
