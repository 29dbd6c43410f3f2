#!/bin/bash
# amno show: its options, its formats, and dumps that are not whole.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
fixtures=$root/tests/fixtures
values=$(cat "$fixtures/values.txt")

# The first format stays readable, and today's writer agrees with its description.
"$amno" "$fixtures/values.flg" -o values.dump
for dump in "$fixtures/format1.dump" values.dump; do
    expect_output "$values" "$amno" show "$dump" --sort
    expect_output "$(python3 "$root/tests/support/read_dump.py" "$dump")" "$amno" show "$dump" --format jsonl
done
for format in flg jsonl csv; do
    expect_output "$("$amno" "$fixtures/values.flg" --sort --format $format)" \
        "$amno" show values.dump --sort --format $format
done

"$amno" "$fixtures/values.flg" -q '{: 12.5,-0.001,Ratio(-1,3),1e-30}' -o numbers.dump
numbers='{"in":[],"out":[12.5,-0.001,-0.33333333333333333,0.000000000000000000000000000001]}'
expect_output "$numbers" python3 "$root/tests/support/read_dump.py" numbers.dump
expect_output "$numbers" "$amno" show numbers.dump --format jsonl

expect_output 6 "$amno" show - --count <values.dump
expect_output 2 "$amno" show values.dump --count -n 2
expect_output "$("$amno" show values.dump | sed -n 1,2p)" "$amno" show values.dump -n 2
expect_output "$(sed -n 1,2p <<<"$values")" "$amno" show values.dump --sort -n 2
expect_status 2 "$amno" show values.dump --info --count
expect_status 2 "$amno" show values.dump --format json

"$amno" "$fixtures/values.flg" -q $'{: "a b"}\n' -o query.dump
expect_status 0 "$amno" show query.dump --info
for line in " -q \$'{: \"a b\"}\\n' -o query.dump" "arity: (0:1)" "answers: 1" "status: finished"; do
    expect_contains stdout "$line"
done

# A module gives the same answers, in any encoding that has its names.
for encoding in UTF-8 cp1251 UTF-16; do
    "$amno" show values.dump --format module --encoding $encoding --crlf >Answers.flg
    expect_output "$values" "$amno" Answers.flg --encoding $encoding --sort
    expect_equal "lines without CR" 0 "$(iconv -f $encoding -t UTF-8 Answers.flg | grep -acv $'\r$')"
done
"$amno" "$fixtures/values.flg" -q '{1 : 2,3 ? 1=2}' -o none.dump
"$amno" show none.dump --format module >Answers.flg
expect_output 0 "$amno" Answers.flg --count -q '{: QUERY(1)}'

# So does one whose values are deeper than source may nest.
cat >deep.flg <<'END'
(2:1) Step;
Deep = {0,x : x} | {n,x : Step("?)\"[\\",[[n]|@(n-1,x)]) ? n>0};
QUERY = {x : Deep(n,x),Deep(n,[]) ? n=(248..251 | 1500)} | {x : y,0 ? x<>Deep(1500,y)};
END
"$amno" deep.flg -o deep.dump
"$amno" show deep.dump --format module >Answers.flg
expect_output "$("$amno" deep.flg --sort)" "$amno" Answers.flg --sort

echo '(1:1) Pair; One = {: Pair(1)};' >Other.flg
echo 'USE Other; (2:1) Pair; QUERY = {: Pair(One,2)};' >clash.flg
"$amno" clash.flg -o clash.dump
expect_status 1 "$amno" show clash.dump --format module
expect_contains stderr "the name Pair would have two meanings"

# No character is lost.
expect_status 1 "$amno" show values.dump --format module --encoding ascii
expect_contains stderr "no character U+0423"
expect_status 1 "$amno" show values.dump --format csv --encoding cp1251
expect_status 2 "$amno" show values.dump --encoding ascii//IGNORE
expect_status 2 "$amno" show values.dump --encoding nonesuch
"$amno" show values.dump --format jsonl --encoding ascii >ascii.jsonl
"$amno" show values.dump --format jsonl >utf8.jsonl
expect_output "$(python3 -m json.tool --json-lines utf8.jsonl)" python3 -m json.tool --json-lines ascii.jsonl
"$amno" "$fixtures/values.flg" -q '{: "a\nb\\",1}' -o cell.dump
expect_output $'"a\nb\\",1\r' "$amno" show cell.dump --format csv --crlf

# Files that are not whole.
size=$(stat -c %s values.dump)
head -c $((size - 1)) values.dump >cut.dump
expect_status 3 "$amno" show cut.dump --sort
expect_equal "a cut dump" "$values" "$(cat stdout)"
expect_contains stderr "cut.dump is incomplete"
{ head -c $((size - 60)) values.dump && printf '\377\376' && tail -c 58 values.dump; } >damaged.dump
expect_status 1 "$amno" show damaged.dump --count
expect_contains stderr "damaged.dump is damaged"
expect_equal "the count of a damaged dump" "" "$(cat stdout)"
{ head -c 8 values.dump && printf '\3' && tail -c +10 values.dump; } >newer.dump
expect_status 1 "$amno" show newer.dump
expect_contains stderr "format 3, from a newer amno"
expect_status 1 "$amno" show clash.flg
expect_contains stderr "is not an amno dump"
expect_status 1 "$amno" show .
expect_contains stderr "Is a directory"
expect_status 3 "$amno" clash.flg -q '{: 1} | {: x ? x+x=4}' -o undecided.dump
expect_status 3 "$amno" show undecided.dump
expect_contains stderr "ended with status 'undecided'"

# Output that cannot be written.
first_line() { "$@" | head -n 1; }
to_full_disk() { "$@" >/dev/full; }
"$amno" clash.flg -q '{: 1..100000}' -j 1 -o many.dump
expect_output "{:1}" first_line "$amno" show many.dump
expect_equal "messages about a closed pipe" "" "$(cat stderr)"
expect_status 1 to_full_disk "$amno" show many.dump
expect_contains stderr "No space left"

# Drawings. Text stays text on its way through Graphviz.
expect_status 1 "$amno" show many.dump --format svg
expect_contains stderr "draw fewer answers with -n"
expect_status 1 env PATH=/nowhere "$amno" show values.dump --format svg
expect_contains stderr "needs Graphviz"
"$amno" show values.dump --format svg >values.svg
python3 -c 'import sys, xml.etree.ElementTree as tree
for text in tree.parse(sys.argv[1]).iterfind(".//{*}text"): print(text.text)' values.svg >labels
for label in '"a\"b\\c\n<&amp;>"' Узел 'out 2' ≠; do
    grep -qxF -- "$label" labels || fail "no label $label in the picture"
done
"$amno" clash.flg -q '{x : Pair(7,x) ? x<>0}' -o net.dump
"$amno" show net.dump --format dot >net.dot
cat >arrows.g <<'END'
BEGIN { string caption(node_t n) { return n.shape == "point" ? "." : n.label; } }
E { printf("%s -%s> %s\n", caption(tail), label, caption(head)); }
END
gvpr -f arrows.g net.dot | LC_ALL=C sort >arrows
expect_output ". -1> Pair
. -> out 1
. -≠> x1
0 -> .
7 -> .
Pair -> .
in 1 -> x1
x1 -2> Pair" cat arrows
