#!/bin/bash
# Inner searches and fixpoints go to all workers and ranks, and through any number of legs.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"

counter() {
    python3 -c 'import json, sys; print(json.load(open("stats.json"))[sys.argv[1]])' "$1"
}

# on TEAM ARGUMENTS...: 2 is two workers, and r3 is three ranks.
on() {
    if [[ $1 == r* ]]; then on_ranks "${1#r}" -j 1 "${@:2}"; else timeout 200 "$amno" -j "$@"; fi
}

# expect_shared COUNTER OUTPUT ARGUMENTS...
expect_shared() {
    local team
    for team in 3 r3; do
        expect_output "$2" on "$team" "${@:3}" --stats-json stats.json
        (($(counter "$1") > 0)) || fail "no $1 on $team for ${*:3}"
    done
}

cat - "$root/jobs/queens.flg" >inner.flg <<'END'
USE Lists;
Board = {: Place(Upto(1,N),[])};
First = {: row ? Board=[row|_]};
(1:1) Climb = {list : @([0|list])};
END
inner=(inner.flg -D N=11 -q)
expect_shared shares '{:2680,16080,1,11}' "${inner[@]}" '{: Count[Board],Total[First],Least[First],Greatest[First]}'
expect_shared shares '{:2680,[1,2,3,4,5,6,7,8,9,10,11],2680}' "${inner[@]}" \
    '{: Length(Set[Board]),Set[First],Length(Bag[First])}'
expect_shared shares '{:11}' "${inner[@]}" '{: Any[{: row ? row=First & row>10}] ? Not[{: ? First=12}]}'
expect_shared shares '{:96}' "${inner[@]}" '{: Least[{: Count[{: ? First=row}] ? row=1..2}]}'
# An answer ends the shares that would never end, and one that fills the memory is given up.
expect_shared shares '' "${inner[@]}" '{: ? Not[{: ? Count[Board]>0 | (n=1..Pow(10,17) & n*n=2)}]}'
if [[ -z ${AMNO_SANITIZE-} ]]; then
    expect_shared shares '' "${inner[@]}" '{: ? Not[{: ? Length(Upto(1,Count[Board]))>0 | Climb([])=_}]}' --memory-limit 100M
fi
expect_status 3 on 3 "${inner[@]}" '{: Total[{: IF row=11 THEN "last" ELSE row END ? row=First}]}'
expect_contains stderr '"last"'

cat >graph.flg <<'END'
N = 700;
Edge = {x : y,x%7+1 ? x=0..N-1 & y=((x+1)%N | x*x%N | 5*x%N)};
Path = Memo[{x : y ? Edge(x)=y,_} | {x : z ? Edge(@(x))=z,_}];
Cost = Least[{x,y : km ? Edge(x)=y,km} | {x,z : @(x,y)+km ? Edge(y)=z,km}];
M = 300007;
Step = {x : ((2*x+1)%M | 3*x%M | (x+7)%M)};
Seen = Memo[{: 0} | {: Step(@)}];
Near = Least[{0 : 0} | {y : @(x)+x%3+1 ? Step(x)=y}];
// It is wide at first, and then a chain, which is no work for several.
Tail = {x : IF x<M THEN Step(x) | M ELSE Min(x+1,2*M) END};
END
for query in '{: Count[{: Path(_)}],Count[{: ? x=0..N-1 & Path(x)=x}]}' '{: Total[{: Cost(_,_)}],Cost(3,4)}' \
    '{: Count[Seen],Total[{: Seen%5}]}' '{: Total[{: Near(_)}]}' '{: Total[{: Closure[Step](0)}]}' \
    '{: Total[{: steps ? Distance[Step](0)=_,steps}]}' '{: Count[{: Closure[Tail](0)}]}'; do
    expect_shared partitions "$(on 1 graph.flg -q "$query")" graph.flg -q "$query"
done

# To see that a type error does not count, a worker needs answers that lie in parts.
expect_shared partitions '{:7}' graph.flg -q '{: v ? Count[Seen]>0 & v=(1|"a"|7) & v>5 & Seen=v}'

# A fair search takes in bundles at once, but none that it may then come to wait for.
cat >fair.flg <<'END'
N = 700;
Step = {x : ((x*7+3)%N | (x*x+4)%N | (x+4)%N)};
Cost = Least[{s,s : 0} | {s,y : @(s,x)+1+(x+y)%3 ? y=Step(x)}];
Far = Memo[{x : y ? Cost(x,y)%3<>1}];
Allowed = {x : y ? y=Step(x) & Least[{a,g : z ? z=Far(a) & g=z%4}](x%5,y%4)<=y};
Below = Memo[{x : Closure[Step](x)}];
Next = Memo[{x : y ? y=Allowed(x) & Any[{: ? Below(x%3)=y}]} | {x : (x+1)%N}];
Reach = Memo[Allowed | {x : Next(@(x))}];
QUERY = {: s,Reach(s) ? s=0..3};
END
for search in breadth best; do
    AMNO_TEST_SPLIT_EVERY=300 expect_output "$(on 1 fair.flg --sort)" on 2 fair.flg --sort --search "$search"
done

# in_legs STOP_AFTER ARGUMENTS...: each leg does too little for the run to end if its work were lost.
in_legs() {
    local teams=(r3 1 2 r2 4) legs=1 status=3
    rm -f legs.dump
    AMNO_TEST_STOP_AFTER=$1 expect_status 3 on 2 "${@:2}" -o legs.dump --checkpoint saved
    for (( ; status == 3; legs++)); do
        ((legs < 150)) || fail "${*:2} does not advance"
        status=0
        AMNO_TEST_STOP_AFTER=$1 on "${teams[legs % 5]}" --resume saved 2>stderr || status=$?
    done
    expect_equal "the status after $legs legs: $(<stderr)" 0 "$status"
    ((legs >= 20)) || fail "${*:2} took only $legs legs"
    expect_output "$(on 1 "${@:2}")" "$amno" show legs.dump
}
in_legs 70000 "${inner[@]}" '{: Set[Board]}'
in_legs 50000 graph.flg -q '{: Count[Seen],Total[{: Seen%5}]}'

# The ranks of a host share a large table, its text and its indexes.
seq 200000 | awk '{ print $1 ",name " $1 * 7 % 200000 }' >names.csv
cat >names.flg <<'END'
Name = CSV "names.csv" {1:2};
QUERY = {: Count[Memo[{: Name(id) ? id=1..200000}]],Total[{: id ? n=1..100000 & Name(id)=Name(n)}]};
END
expect_output '{:200000,5000050000}' on r3 names.flg
