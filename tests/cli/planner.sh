#!/bin/bash
# The order of writing does not decide the work, by counts of substitutions; and `check` shows the plan.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"

PYTHONPATH=$root/tests/bench python3 -B - <<'END'
import json, os, subprocess
from pathlib import Path
from joins import cliff_pair, orders_of_a_join
from suite import Suite

suite = Suite(os.environ["amno"], None, Path.cwd(), [], 1, False)

def work(command):
    printed = subprocess.run([*command.arguments, "--stats-json", "work.json"], check=True, capture_output=True, text=True)
    assert printed.stdout.strip() == command.expected, (command.arguments, printed.stdout)
    return json.load(open("work.json"))["substitutions"]

for name in "backwards", "constant", "exists", "join", "tests_first":
    slow, fast = map(work, cliff_pair(suite, name))
    assert slow <= 2 * fast + 5000, (name, slow, fast)
for seed in range(8):
    counts = [work(command) for command in orders_of_a_join(suite, seed, 3000, 5)]
    assert max(counts) <= 2 * min(counts), (seed, counts)
END

# field NAME ARGUMENTS...
field() {
    expect_status 0 "$amno" "${@:2}" --stats-json stats.json
    python3 -c 'import json, sys; print(json.load(open("stats.json"))[sys.argv[1]])' "$1"
}

# Work that was handed over leaves no test waiting under a range, which would cost fuel.
cat >handed.flg <<'END'
QUERY = {: a,b ? a=1..8 & b=0..100000 & b*900<=7200*a<(b+1)*900} | {: 0,b ? b=0..400000 & b*b=49};
END
alone=$(field fuel handed.flg -j 1)
shared=$(AMNO_TEST_SPLIT_EVERY=20000 field fuel handed.flg -j 2)
((10 * shared <= 13 * alone)) || fail "$shared of fuel on two workers, and $alone on one"

# The rest of a list is unrolled once, and then goes by halves: far fewer bytes than a copy of it at each split.
cat >items.flg <<'END'
USE Lists;
Spin = {0 :} | {n : ? n>0 & @(n-1)};
QUERY = {: k ? k=Member(Upto(1,20000)) & Spin(100)};
END
bytes=$(AMNO_TEST_SPLIT_EVERY=20000 field bytes_packed items.flg -j 2 --count)
expect_equal "items" 20000 "$(<stdout)"
((bytes < 2500000)) || fail "$bytes bytes were packed"

seq 1 1000 | awk '{print $1 "," $1 % 10}' >t.csv
cat >plan.flg <<'END'
T = CSV "t.csv" {1:2};
QUERY = {: a ? T(a)=k & T(7)=k & a>990};
Product = {: a,b ? T(a)=_ & T(b)=_};
END
expect_status 0 "$amno" check --plan plan.flg
expect_contains stdout "2:25 T: index on 1 of 1000 rows"
expect_contains stdout "2:16 T: index on 2, ordered by 1 of 1000 rows"
expect_equal "warnings" "" "$(<stderr)"
expect_status 0 "$amno" check plan.flg -q Product
expect_contains stderr "cross product"

# Aggregates and Member take part in a join, a test goes down its list first, and a left recursion keeps its table.
seq 0 1999 | awk '{print $1 "," $1 + 1}' >chain.csv
cat >orders.flg <<'END'
USE Lists;
T = CSV "t.csv" {1:2};
Next = CSV "chain.csv" {1:2};
Last = Greatest[{k : a ? T(a)=k}];
Path = Next | {a : Next(@(a))};
Aggregate = {: b ? Next(a)=b & T(7)=k & Last(k)=a};
In = {: b ? Next(a)=b & a=Member([5,6,7])};
Small = {: l ? l=[_,_,_] & All[{1..100 :}](l) & All[{x : ? x<3}](l)};
Apart = {: l ? Length(l)=7 & All[{1..7 :}](l) & Distinct(l)};
Unreached = {: x ? Next(x)=_ & Not[{: ? Path(0)=x}]};
END
for query in Aggregate:1:1000 In:3:100 Small:8:2000 Apart:5040:200000 Unreached:1:50000; do
    IFS=: read -r name answers most <<<"$query"
    work=$(field substitutions orders.flg -q "$name" -j 1 --count)
    expect_equal "the answers of $name" "$answers" "$(<stdout)"
    ((work < most)) || fail "$name takes $work substitutions"
done

# A Least with a rank for nearly each answer would take as many rounds.
python3 -c '
import random
draw = random.Random(1)
for _ in range(160000):
    print(draw.randrange(60000), draw.randrange(60000), sep=",")' >graph.csv
echo 'G = CSV "graph.csv" {1:2}; QUERY = Least[{x : x ? G(x)=_} | {x : @(~G(x))}];' >components.flg
alone=$(field substitutions components.flg -j 1 --count)
shared=$(field substitutions components.flg -j 2 --count)
((10 * shared <= 13 * alone)) || fail "components take $shared substitutions on two workers, and $alone on one"
