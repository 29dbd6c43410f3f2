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
