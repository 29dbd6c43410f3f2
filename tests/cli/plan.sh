#!/bin/bash
# amno plan: its input, its two formats, and impossible batches.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"

cat >tasks.csv <<'END'
name,seconds,nodes,priority,command
wide,2.5,2,,
"say ""hi""",1,,1,"echo a,b"
слон,0.25,1,-1,
END
table='node       load    seconds  task      command
   1        3.5          1  say "hi"  echo a,b
                       2.5  wide
   2       2.75        2.5  wide
                      0.25  слон
largest load 3.5, lower bound 3.5: proved optimal'
expect_output "$table" "$amno" plan tasks.csv --nodes 2

# As a spreadsheet with a decimal comma saves it.
printf '\xEF\xBB\xBFBatch;;\r\n\r\nPriority; NAME ;Seconds;Nodes;Command;Note\r\n;wide;2,5;2\r\n;;;\r\n' >saved.csv
printf '1;"say ""hi""";1;;echo a,b;x\r\n-1;слон;2,5E-1;1,0;' >>saved.csv
expect_output "$table" "$amno" plan saved.csv --nodes 2

field() { "${@:2}" --format json | python3 -c "import json, sys; plan = json.load(sys.stdin); print($1)"; }
expect_output "3.5 3.5 True [['say \"hi\"', 'wide'], ['wide', 'слон']] echo a,b" field \
    'plan["largest_load"], plan["lower_bound"], plan["optimal"],
     [[task["name"] for task in node["tasks"]] for node in plan["nodes"]], plan["nodes"][0]["tasks"][0]["command"]' \
    "$amno" plan tasks.csv --nodes 2

# refused MESSAGE ROWS OPTIONS...
refused() {
    printf 'name,seconds,nodes\n%b' "$2" >wrong.csv
    expect_status 1 "$amno" plan wrong.csv --nodes 2 "${@:3}"
    expect_contains stderr "$1"
}
refused "wrong.csv:3:1: error: this task needs 3 nodes, but --nodes gives 2" 'a,1\nb,1,3'
refused "need 3 slots, but --nodes 2 with --slots 1 gives 2" 'a,1\nb,1,2' --slots 1
refused "line 2 has this name too" 'a,1\na,2'
refused "more cells than the header" 'a,1,5,1'
refused "quote is left open" '"a,1'
refused "'name' must hold a name" ',1'
for seconds in '' -1 nan 0x10 1e10 10m '"1,000"'; do refused "'seconds' must hold a number" "a,$seconds"; done
for nodes in 0 1.5; do refused "'nodes' must hold a whole number" "a,1,$nodes"; done
printf 'name,seconds\na,1\nb,2\nTotal,3' >summed.csv
expect_status 0 "$amno" plan summed.csv --nodes 2
expect_equal "a row of totals" "" "$(grep Total stdout || true)"
refused "wrong.csv:5:1: error: this row is labelled as a total" 'a,1\nname,seconds\nb,2\nTotal,4'
printf 'name;seconds\na;0.125\nb;1.240' >grouped.csv
expect_status 1 "$amno" plan grouped.csv --nodes 2
expect_contains stderr "grouped.csv:3:1: error: the column 'seconds' must hold a number that has one reading"
echo a,1 >bare.csv
expect_status 1 "$amno" plan bare.csv --nodes 2
expect_contains stderr "no row is a header"
expect_status 2 "$amno" plan tasks.csv
expect_status 2 "$amno" plan tasks.csv --nodes 2 --format csv

batch() {
    echo name,seconds
    for ((i = 1; i <= $#; i++)); do echo "t$i,${!i}"; done
}
batch 5 5 4 4 3 3 3 >nine.csv
if ! "$amno" plan nine.csv --nodes 3 --exact >/dev/null 2>stderr; then
    expect_contains stderr "built without it"
    skip "--exact needs GLPK"
fi
expect_output "9 True" field 'plan["largest_load"], plan["optimal"]' "$amno" plan nine.csv --nodes 3 --exact
# With three tasks to a node the bound is weak, and a proof is far out of reach.
mapfile -t times < <(for ((i = 1; i <= 45; i++)); do echo $((1000 + i * i * 7919 % 9001)); done)
batch "${times[@]}" >hard.csv
expect_status 3 "$amno" plan hard.csv --nodes 15 --exact --time-limit 0.05
expect_contains stdout "not proved optimal"
expect_contains stderr "the time ran out"
