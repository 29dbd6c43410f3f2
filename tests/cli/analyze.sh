#!/bin/bash
# `amno analyze`: its graphs, what it says of forks, its formats and its errors.
source "$(dirname "$0")/../support/helpers.sh"

python3 "$root/tests/cli/analyze_rules.py" "$amno" "$root" "$scratch"

program=$scratch/forks.flg
cat >"$program" <<'PROGRAM'
(2:1) Pair;
Sum = {0 : 0} | {n : n+@(n-1) ? n>0};
Upto = {n : n} | {n : @(n-1) ? n>0};
Both = {n : Pair(Sum(n),n)};
Swap = {a,b : b,a};
Price = {1 : 5} | {2 : 7};
Total = {0 : 0} | {n : Price(n)+@(n-1) ? n>0};
Keep = {0,x : x} | {n,x : @(n-1,x) ? n>0};
Apart = {0 : x ? x<>0} | {n : @(n-1) ? n>0};
Twice[F] = {n : F(n)+F(n+1)};
Unused = {n : Sum(n)*Sum(n)};
Roads = CSV "roads.csv" {from : to};
Road = {0 : 0} | {n : Roads(n)+@(n-1) ? n>0};
QUERY = {: Twice[Sum](3)};
PROGRAM
printf 'from,to\n1,5\n2,5\n' >"$scratch/roads.csv"
printf 'from,to\n1,5\n1,6\n' >"$scratch/branching.csv"

# expect_forks QUERY REASONS [OPTIONS...]: of the query's calls. Its code is marked exactly if one of them forks.
expect_forks() {
    expect_status 0 "$amno" analyze "$program" -q "$1" --format json "${@:3}"
    expect_equal "forks of $1" "$2" "$(python3 -c 'import json, sys
operators = json.load(sys.stdin)["rules"][0]["operators"]
print(*(each.get("reason", "forks") for each in operators if each["name"][0].isupper()))' <"$scratch/stdout")"
    expect_status 0 "$amno" check "$program" -q "$1" --code "${@:3}"
    expect_equal "marks of $1" "$(grep -c forks <<<"$2" || true)" "$(grep -c -m1 'may fork' "$scratch/stdout" || true)"
}
expect_forks '{: Sum(1),Sum(2)}' 'first forks'
expect_forks '{: Sum(Sum(1))}' 'alone alone'
expect_forks '{: Sum(1),Sum(Sum(2))}' 'first forks forks'
expect_forks '{: Sum(1),Sum(Sum(2)+1)}' 'first forks alone'
expect_forks '{: ? Sum(1)=1 & Sum(2)=3}' 'first forks'
expect_forks '{: ? Sum(1)=x & Sum(2)=x}' 'alone bound-output'
expect_forks '{: ? Sum(1)=_ & Both(2)=Pair(_,_)}' 'alone bound-output'
expect_forks '{: Sum(1),Keep(2,[_])}' 'alone unknown-input'
expect_forks '{: Sum(1),Upto(2)}' 'alone not-determinate'
expect_forks '{: Sum(1),Apart(2)}' 'alone not-determinate'
expect_forks '{: Sum(1),Price(2)}' 'alone short'
expect_forks '{: Sum(1),Set[Sum](2)}' 'alone search'
expect_forks '{: Total(1),Total(2)}' 'first forks'
expect_forks '{: Road(1),Road(2)}' 'first forks'
expect_forks '{: Road(1),Road(2)}' 'not-determinate not-determinate' --data "Roads=$scratch/branching.csv"
# Inlining frees the second call from the first.
expect_forks '{: Sum(a),b ? a,b=Swap(Sum(1),2)}' 'first short forks'
expect_status 0 "$amno" analyze "$program" -q '{: Set[Twice[Sum]](2)}' Twice
expect_equal 'elements in a search' 2 "$(grep -c 'inside an inner search' "$scratch/stdout")"

# Arcs follow the direction.
expect_status 0 "$amno" analyze "$program" -q '{: x ? (x+1)+2=9}'
grep -qE '^  2  x\+1=_1 +\S+ +1 ' "$scratch/stdout" || fail "$(cat "$scratch/stdout")"

# The manual's example is what the command prints.
(cd "$root" && "$amno" analyze jobs/fibonacci.flg Fibonacci) >"$scratch/example"
[[ $(cat "$root/docs/analyze.md") == *"$(sed '/Images, tier/,$d' "$scratch/example")"* ]] || fail 'the example differs'

# A name may stand for instances, or for a relation that the query does not use; no query is needed.
expect_status 0 "$amno" analyze "$program" Twice
expect_equal 'headings' 'Twice[Sum](known:fresh)' "$(grep -o '^[A-Z][^ ]*)' "$scratch/stdout")"
grep -v QUERY "$program" >"$scratch/library.flg"
for file in "$program" "$scratch/library.flg"; do
    expect_status 0 "$amno" analyze "$file" Unused
    expect_equal 'headings' 'Unused(known:fresh)' "$(grep -o '^[A-Z][^ ]*)' "$scratch/stdout")"
done

# Many facts among rules, or as alternatives, are a table and stay one operator.
expect_status 0 "$amno" analyze "$root/tests/cases/front/facts_among_rules.flg"
expect_status 0 "$amno" analyze "$program" -q "{: ($(seq -s'|' 3000))}"
expect_equal 'lines for a table' 3 "$(wc -l <"$scratch/stdout")"

# A user's text stays text.
query='{: Keep(1,"<b>&amp;\\N\"]; x [\n"),Keep(1,"\u{FFFF}")}'
expect_status 0 "$amno" analyze "$program" -q "$query" --format json
python3 -c 'import json, sys
assert json.load(sys.stdin)["rules"][0]["operators"][0]["text"] == sys.argv[1]' \
    'Keep(1,"<b>&amp;\\N\"]; x [\n")=_1' <"$scratch/stdout"
expect_status 0 "$amno" analyze "$root/jobs/fibonacci.flg" Fibonacci --format dot
expect_equal 'tiers, logical arcs and forks drawn' '4 4 1' \
    "$(for mark in rank=same dashed filled; do grep -c "$mark" "$scratch/stdout"; done | paste -sd' ')"
if command -v dot >/dev/null; then
    expect_status 0 "$amno" analyze "$program" -q "$query" --format svg
    python3 -c 'import sys, xml.etree.ElementTree as tree
assert sys.argv[1] in tree.parse(sys.stdin).getroot().itertext()' \
        '1: Keep(1,"<b>&amp;\\N\"]; x [\n")=_1' <"$scratch/stdout"
fi

# expect_error STATUS TEXT ARGUMENTS...
expect_error() {
    expect_status "$1" "$amno" analyze "${@:3}"
    expect_contains "$scratch/stderr" "$2"
    [[ ! -s $scratch/stdout ]] || fail "analyze ${*:3} printed a report"
}
expect_error 2 'no program is given'
expect_error 2 'one name is expected' "$program" Sum Upto
expect_error 2 'text, json, dot and svg' "$program" --format flg
expect_error 2 'does not go with analyze' "$program" -j 2
expect_error 1 'missing.flg' "$scratch/missing.flg"
expect_error 1 'Absent' "$program" Absent
expect_error 1 'QUERY' "$scratch/library.flg"
expect_error 1 'has no rules' "$program" Roads
expect_error 1 'a picture may have' "$root/jobs/gauss_seidel.flg" -D Tiles=30 --format svg
expect_error 1 'more than 20000 operators' "$program" -q '1 >> (>> I=1..20001) Abs'
expect_status 0 "$amno" analyze "$program" -q '1 >> (>> I=1..20000) Abs'
expect_contains "$scratch/stdout" 'Critical path, of length 20000'
PATH=/nowhere expect_status 1 "$amno" analyze "$program" --format svg
expect_contains "$scratch/stderr" 'needs Graphviz'
if "$amno" analyze "$program" >/dev/full 2>"$scratch/stderr"; then fail 'a full disk went unnoticed'; fi
