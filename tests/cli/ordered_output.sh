#!/bin/bash
# --order-by, --header, --format text, text files, and runs that seek several objectives or all best answers.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"

# The keys of --order-by agree with the machine's own standard order, which Set follows.
cat >mixed.flg <<'FLG'
USE Lists, Maps;
(0:1) Leaf; (1:1) Box;
Whole = {: (1|-1)*(Pow(2,(0|7|8|59|60|64|1100))+(-1..1))};
Atom = Whole | {: Ratio(Whole,(3|8|1000|Pow(7,30)))} | "" | "a" | "a\u{0}" | "ab" | "ж" | Leaf | Nil;
Value = Atom | {: ([x] | [x,1] | [x|1] | Box(x) | Put(Empty,x,0)) ? x=Member([-1,0.5,"a",[]])};
QUERY = Value;
FLG
"$amno" mixed.flg -j 1 -q '{: Member(Set[Value])}' >expected
(($(wc -l <expected) > 150)) || fail "too few values"
expect_output "$(<expected)" "$amno" mixed.flg -j 3 --order-by 1
expect_output "$(tac expected)" on_ranks 3 -j 1 mixed.flg --order-by 1:desc
expect_output "$(tac expected | head -n 7)" on_ranks 2 -j 2 mixed.flg --order-by 1:desc -n 7
"$amno" mixed.flg -o mixed.dump
expect_output "$(tac expected | head -n 7)" "$amno" show mixed.dump --order-by 1:desc -n 7

cat >towns.csv <<'CSV'
town,=people
Ash,20
Birch,100
"Cedar, Upper",20
CSV
echo 'Town = CSV "towns.csv" {town : "=people"}; QUERY = {name : size,size*2 ? Town(name)=size};' >towns.flg
expect_output $'name,size,out2\n"Birch",100,200\n"Ash",20,40\n"Cedar, Upper",20,40' \
    "$amno" towns.flg --order-by 2:desc --format csv --header
expect_output $'town,"\'=people"\n"Ash",20' "$amno" towns.flg -q Town --order-by 1 -n 1 --format csv --header
expect_output '{"name":"Ash","size":20,"out2":40}' "$amno" towns.flg --order-by 2,1 -n 1 --format jsonl --header
expect_output '{"x":{"var":"x1"},"x_2":{"var":"x1"},"differ":[{"left":[{"var":"x1"}],"right":[1]}]}' \
    "$amno" towns.flg -q '{: x,x ? x<>1}' --format jsonl --header
expect_output $'Cedar, Upper\t["a"]' "$amno" towns.flg -q '{: t,["a"] ? Town(t)=_}' --order-by 1:desc -n 1 --format text
expect_output x "$amno" towns.flg -q '{: x ? x=1..0}' --format csv --header
"$amno" towns.flg -o towns.dump
expect_output $'name\tsize\tout2\nAsh\t20\t40' "$amno" show towns.dump --order-by 1 -n 1 --format text --header
for wrong in "--order-by 4" "--order-by 0" "--order-by 1:up" "--order-by 1," "--order-by 1 --sort" "--header" \
    "--minimize 1:desc" "--minimize 1,3" "--improvements" "-o x.dump --order-by 1"; do
    read -ra words <<<"$wrong"
    expect_status 2 "$amno" towns.flg "${words[@]}"
done
expect_status 2 "$amno" show towns.dump --order-by 4

# Text files.
expect_output 3 on_ranks 2 towns.flg -o out.CSV --header --order-by 1 --count
expect_equal out.CSV $'name,size,out2\n"Ash",20,40\n"Birch",100,200\n"Cedar, Upper",20,40' "$(<out.CSV)"
expect_status 1 "$amno" towns.flg -o out.CSV
expect_contains stderr "exists already"
expect_status 2 "$amno" towns.flg -o towns.csv --force
expect_output "" "$amno" towns.flg -q '{: "a"}' -o out.txt
expect_output "" "$amno" towns.flg -q '{: "a"}' -o out.jsonl
expect_equal "by their endings" $'a\n{"in":[],"out":["a"]}' "$(cat out.txt out.jsonl)"
ln -s /dev/full full.txt
expect_status 1 on_ranks 2 towns.flg -o full.txt
expect_contains stderr "cannot write full.txt: No space left on device"

# in_legs ARGUMENTS...: a run that stops again and again.
in_legs() {
    local status=0 legs=0
    AMNO_TEST_STOP_AFTER=3000 "$amno" -j 2 "$@" --checkpoint saved >stdout 2>stderr || status=$?
    while ((status == 3 && ++legs < 200)); do
        status=0
        AMNO_TEST_STOP_AFTER=3000 "$amno" -j 2 --resume saved >stdout 2>stderr || status=$?
    done
    ((status == 0 && legs > 1)) || fail "$*: status $status after $legs legs: $(<stderr)"
}

echo 'QUERY = {: x%1000,x%7 ? x=1..20000};' >many.flg
in_legs many.flg -o legs.csv --header
expect_equal "text across legs" "$("$amno" many.flg --format csv --header | sort)" "$(sort legs.csv)"
[[ ! -e legs.csv.dump && ! -e saved ]] || fail "the dump or the checkpoint was left"
in_legs many.flg -o top.txt --order-by 1:desc,2 -n 2
expect_equal "the top across legs" $'999\t0\n999\t1' "$(<top.txt)"

# The top N of many takes memory for N.
[[ ${AMNO_SANITIZE-} ]] || expect_output $'{:3000000}\n{:2999999}' \
    "$amno" many.flg -q '{: 1..3000000}' --order-by 1:desc -n 2 --memory-limit 30M -j 2

ties=$("$amno" many.flg -q '{: 999,0..6}' --sort)
expect_output "$ties" on_ranks 3 -j 1 many.flg --maximize 1 --all --sort
expect_output 7 "$amno" many.flg -j 3 --maximize 1 --all --count
expect_output $'{:999,6}\n{:999,5}' "$amno" many.flg --maximize 1 --all --order-by 2:desc -n 2
expect_output '{:999,6}' on_ranks 3 -j 1 many.flg --maximize 1,2 --all
in_legs many.flg --maximize 1 --all -o ties.dump
expect_output "$ties" "$amno" show ties.dump --sort
in_legs many.flg --maximize 2,1
expect_equal "objectives across legs" '{:999,6}' "$(<stdout)"

expect_output '{:1}' "$amno" many.flg -j 1 -q '{: (5|7|3|3|1)}' --minimize 1 --improvements
expect_equal "improvements" $'{:5}\n{:3}\n{:1}' "$(awk '{ print $2 }' stderr)"
expect_status 3 "$amno" many.flg -q '{: 4,2,x ? x=1..Pow(9,19) & x*x%1000000007=1}' --minimize 1,2 --progress --time-limit 1
expect_contains stderr "  best 4,2  "
