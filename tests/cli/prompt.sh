#!/bin/bash
# amno prompt, from a pipe and on a pseudo-terminal.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
printf 'from,to\n1,2\n2,3\n' >edges.csv
cat >paths.flg <<'END'
USE Lists;
Edge = CSV "edges.csv" {from : to};
Path = Edge | {x : Edge(@(x))};
END

# typed STATUS INPUT OUTPUT
typed() {
    expect_status "$1" "$amno" prompt paths.flg -j 1 < <(printf '%b' "$2")
    expect_equal "$2" "$3" "$(<stdout)"
}
typed 0 'Path(1)=x\nAppend(a,[2])=[1,2]\n1<2\n2<1\nx=y & x=2 & x,x+1\nx<>1\nEdge(1)' \
    $'x=2\nx=3\na=[1]\nyes\nx=2 & y=2 & 2,3\n{x1:?x1<>1}\n2'
expect_equal "the messages" "No answers." "$(<stderr)"
typed 0 '\xEF\xBB\xBFUse = {x :\r\n\r\n  Later(x)} // ; (\r\n | {_ : "};"};\r\nLater = Edge; /* a\r\n ( */\r\nUse(1)\r\n' $'2\n"};"'
typed 0 'IF 1<2\nTHEN 3\nELSE 4 END +\n1;\nCount[{: y ? Edge(x)=y}],x=n,1\n' $'4\nx=1 & n=1'
typed 0 'USE Text;\n(0:1) Z;\nПусто = Z;\nUpper("я"),Пусто\n' '"Я",Z'
typed 0 'x=1..\n2\nset time-limit 9 // s\n5..5\nwhy // how' $'x=1\nx=2\n5\nQUERY = 5  (query:1)\n  5..5 = 5  (query:1)'
echo 'Path = 7;' >other.flg
typed 0 'forget Path\nload other.flg\nPath' '{:7}'
typed 1 'load none.flg\nreload\nEdge(1)' 2
expect_equal 'errors after a load that failed' 1 "$(grep -c error: stderr)"
typed 0 'N = 1;\nN = 2;\nSet[N]\nforget N\nN = {5:6};\nN\n' $'{:[1,2]}\n{5:6}'
typed 0 'Path\nwhy {1:2}\n:why Edge(3)=_\nquit\n1\n' '{1:2}
{2:3}
{1:3}
Path(1) = 2  (paths.flg:3)
  Edge(1) = 2  (edges.csv:2)
QUERY fails  (query:1)
  rule 1 gets this far:  (query:1)
    Edge(3) has no row  (query:1)'
typed 1 'Paht(1)\nEdge = {1,2:3};\nEdge(2)\nset dump x\n' 3
expect_contains stderr "did you mean 'Path'"
typed 3 'set time-limit 0.1\nSpin = {n : ? @(n+1)};\nSpin(0)\nunset time-limit\nset maximize 1\nPath(1)\n' 3
typed 1 '1\n2\0\n3\n' 1
expect_status 1 "$amno" prompt missing.flg <<<1
onto_full_disk() { "$@" >/dev/full; }
expect_status 1 onto_full_disk "$amno" prompt <<<1

# libedit never frees the name of a function that is added to it.
ASAN_OPTIONS=detect_leaks=0 HOME=$scratch python3 "$root/tests/prompt/terminal.py" "$amno"
