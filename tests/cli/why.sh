#!/bin/bash
# amno why: what it says, in each form. tests/compare/why.c checks that its trees are sound.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
printf 'from,to\n1,2\n2,3\n3,4\n4,2\n1,3\n7,8\n' >edges.csv
cat >paths.flg <<'END'
Edge = CSV "edges.csv" {from : to};
Path = Edge;
Path = {x : Edge(@(x))};
Far = {x : y ? y=Path(x) & y>3 & Not[Edge](y+3)};
Deep = {n : IF n=0 THEN 0 ELSE @(n-1)+1 END};
Cost = Least[{x,y : 1 ? Edge(x)=y} | {x,z : @(x,y)+1 ? Edge(y)=z}];
Spin = {n : ? @(n+1)};
QUERY = Path;
END

# The shorter of two ways, through a remembered relation.
expect_output 'QUERY(1) = 4  (paths.flg:8)
  Path(1) = 4  (paths.flg:3)
    Path(1) = 3  (paths.flg:2)
      Edge(1) = 3  (edges.csv:6)
    Edge(3) = 4  (edges.csv:4)' "$amno" why paths.flg '{1:4}'
expect_output 'Path(1) = 4  (paths.flg:3)
  Path(1) = 3  (paths.flg:2) [+]
  Edge(3) = 4  (edges.csv:4)' "$amno" why paths.flg -q Path '{1:4}' --depth 1

says() {
    expect_status 0 "$amno" why paths.flg "${@:2}"
    expect_contains stdout "$1"
}
says 'Edge(8) has no row' '{8:1}'
says 'Edge(8) has no row' -q '{: Path(8)}'
says '3<3 fails  (paths.flg:4)' -q Far '{1:3}'
says 'Not[Edge](7) fails' -q Far '{1:4}'
expect_contains stdout 'Edge(7) = 8  (edges.csv:7)'
says 'Cost(1,4) = 3 fails' -q Cost '{1,4:3}'
expect_contains stdout 'Cost(1,4) = 2'

expect_status 0 "$amno" why paths.flg -q Deep '{50000:_}' --depth 0
(($(wc -l <stdout) > 150000 && $(wc -c <stdout) < 30000000)) || fail "a deep tree has $(wc <stdout)"
expect_status 0 "$amno" why paths.flg -q Deep '{1000000:_}'
(($(wc -l <stdout) < 30)) || fail "a deep tree is not folded"

expect_status 0 "$amno" why paths.flg '{1:4}' --format json
python3 - <<'END'
import json
found = json.load(open("stdout"))
assert found["holds"] and found["smallest"], found
first, row = found["tree"]["children"][0]["children"]
assert (row["relation"], row["inputs"], row["outputs"], row["file"], row["line"]) == ("Edge", [3], [4], "edges.csv", 4)
assert first["children"][0]["children"] == []
END
expect_status 0 "$amno" why paths.flg '{8:1}' --format json
python3 -c 'import json; assert json.load(open("stdout"))["holds"] is False'
expect_status 0 "$amno" why paths.flg -q '{: "<script>&\"\\N"}' --format svg
python3 - <<'END'
from xml.etree import ElementTree
texts = [node.text for node in ElementTree.parse("stdout").iter() if node.tag.endswith("text")]
assert 'QUERY = "<script>&\\"\\\\N"' in texts, texts
END

expect_status 1 "$amno" why paths.flg '{1,2:3}'
expect_contains stderr 'the query has (1:1)'
expect_status 2 "$amno" why paths.flg '{1' ':3}'
expect_status 3 "$amno" why paths.flg -q '{: x ? x>1}'
expect_contains stderr undecided
expect_status 3 "$amno" why paths.flg -q '{: ? Spin(0)}' --time-limit 0.1
expect_status 3 "$amno" why paths.flg -q '{: Deep(-1)}' --memory-limit 50M
expect_contains stderr memory

# A large tree is cut short at a limit too.
echo 'USE Lists; QUERY = {: Length(Upto(1,5000))};' >long.flg
expect_status 3 "$amno" why long.flg --depth 0 --format json --memory-limit 50M
expect_contains stderr 'before the explanation was whole'
python3 -m json.tool stdout >/dev/null

# A query that is one choice has one root, and a graph in a Memo has that one's name.
expect_status 0 "$amno" why paths.flg -q '{: x ? x=1 | x=2..3 & x>2}' '{:3}' --format json
expect_equal 'the root of a choice' 'QUERY = 3' "$(python3 -c 'import json; print(json.load(open("stdout"))["tree"]["text"])')"
echo 'Down = Memo[{0 : 0} | {n : @(n-1) ? n>0}]; QUERY = {: Down(3)};' >down.flg
expect_status 0 "$amno" why down.flg
expect_contains stdout 'Down(2) = 0'

# A trace counts the levels of remembered calls.
expect_status 0 "$amno" down.flg --trace-depth 2
expect_contains stderr 'Down(3)'
! grep -q '(1)' stderr || fail "a call below the depth is traced: $(cat stderr)"

# An answer is taken as it is printed, whichever module made it.
echo 'USE Maps; (1:1) Box; V = {: Box(Put(Empty,1,2))};' >Far.flg
echo 'USE Far; W = V;' >Near.flg
echo 'USE Near; QUERY = W;' >near.flg
expect_status 0 "$amno" why near.flg "$("$amno" near.flg)"
expect_contains stdout 'V = Box(Maps.Of([[1,2]]))'
expect_status 1 "$amno" why near.flg -q '{: Box(1)}' '{:1}'
