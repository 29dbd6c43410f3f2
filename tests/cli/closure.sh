#!/bin/bash
# Distance over a table that is large enough to be fetched ahead, against a plain breadth-first search. Its points are
# short and long numbers and words, and some have more edges than one batch of offers.
source "$(dirname "$0")/../support/helpers.sh"

cd "$scratch"
python3 - <<'PYTHON'
import random

chance = random.Random(1)
points = [[str(i), str(i << 50), f'"p{i}"', f'"{"long" * 20}{i}"'][i % 4] for i in range(2000)]
edges = [(point, chance.choice(points)) for i, point in enumerate(points) for _ in range(40 if i % 100 == 0 else 2)]
edges += [(point, "0") for point in points[1:6]]
chance.shuffle(edges)
open("edges.csv", "w").writelines(f"{a},{b}\n" for a, b in edges)
for name, pairs in ("forward", edges), ("backward", [(b, a) for a, b in edges]):
    steps, tier, count = {}, {"0"}, 0
    while tier:
        tier, count = {b for a, b in pairs if a in tier} - steps.keys(), count + 1
        steps.update(dict.fromkeys(tier, count))
    assert len(steps) > 1000
    open(name, "w").writelines(sorted(f"{{:{point},{count}}}\n" for point, count in steps.items()))
PYTHON
echo 'Edge = CSV "edges.csv" {NUMBER 1 : NUMBER 2};' >graph.flg

for search in depth breadth; do
    expect_output "$(cat forward)" "$amno" graph.flg --all --sort --search $search -q '{: Distance[Edge](0)}'
    expect_output "$(cat backward)" "$amno" graph.flg --all --sort --search $search -q '{: Distance[~Edge](0)}'
done
AMNO_TEST_COLLECT=1 expect_output "$(cat forward)" "$amno" graph.flg --all --sort -q '{: Distance[Edge](0)}'
for line in "$(head -1 forward)" "$(tail -1 forward)"; do
    point=${line:2}
    expect_output "$line" "$amno" graph.flg --all -q "{: x,n ? x=${point%,*} & Distance[Edge](0)=x,n}"
done
