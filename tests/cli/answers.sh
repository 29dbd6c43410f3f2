#!/bin/bash
# Answers are the same on any number of workers and ranks, and reach a reader that is slow, gone or out of space.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"
queens=("$root/jobs/queens.flg" -D N=10)
cat >numbers.flg <<'EOF'
From = {n : n} | {n : @(n+1)};
Spin = {n : ? @(n+1)};
Repeats = {: (1..200000)%50000};
Endless = {: From(1)};
OneThenNothing = {: 1} | {: 2 ? Spin(0)};
Broken = {: x ? x=1..100000 & _=1/(x%2)};
Scores = {: (x*7919)%100003,x ? x=1..100000};
EOF

"$amno" "${queens[@]}" -j 1 >found
LC_ALL=C sort found >expected
expect_equal 'ten queens' 724 "$(wc -l <expected)"
"$amno" "${queens[@]}" --sort -j 8 | cmp - expected
on_ranks 7 "${queens[@]}" --sort --radius 1 --stats-json stats.json | cmp - expected
expect_equal 'the summary' "('finished', 724, [0, 0, 3, 3, 3, 6, 6], True, True)" "$(statistic '(
    s["status"], s["answers"], [rank["root"] for rank in s["ranks"]],
    s["substitutions"] == sum(rank["substitutions"] for rank in s["ranks"]) > 0,
    s["nets_sent"] == s["nets_received"])')"
AMNO_TEST_SPLIT_EVERY=50 "$amno" "${queens[@]}" --sort -j 1 --stats-json stats.json | cmp - expected
expect_equal 'forced splits' True "$(statistic 's["splits"] > 1000')"
AMNO_TEST_COLLECT=1 "$amno" "$root/jobs/queens.flg" -D N=5 -j 1 --stats-json stats.json >/dev/null
expect_equal 'forced collections' True "$(statistic 's["collections"] > 100')"
expect_output "$(head -n 5 found)" "$amno" "${queens[@]}" -j 1 -n 5

four_workers() { timeout -k 5 200 "$amno" -j 4 "$@"; }
three_ranks() { on_ranks 3 -j 2 "$@"; }
for run in four_workers three_ranks; do
    expect_output 50000 $run numbers.flg -q Repeats --count
    expect_output 200000 $run numbers.flg -q Repeats --count --all
    expect_status 0 $run numbers.flg -q Repeats
    expect_equal "$run: lines, and distinct lines" '50000 50000' "$(wc -l <stdout) $(sort -u stdout | wc -l)"
    expect_output 123456 $run numbers.flg -q Endless --count --all -n 123456
    expect_status 0 $run numbers.flg -q Endless -n 54321 --stats-json stats.json
    expect_equal "$run: a limit" '54321 limit' "$(sort -u stdout | wc -l) $(statistic 's["status"]')"
    expect_output 50000 $run numbers.flg -q Broken --count
    expect_equal "$run: warnings" 1 "$(grep -c 'numbers.flg:.*warning' stderr)"
    expect_output '{:1,47318}' $run numbers.flg -q Scores --minimize 1 --stats
    expect_contains stderr 'bound          1'
done

# A grammar and answers that travel in several pieces.
cat >long.flg <<'EOF'
Upto = {a,b : IF a>b THEN [] ELSE [a|@(a+1,b)] END};
Burn = {n : ? n=0} | {n : ? n>0 & @(n-1)};
QUERY = {: k,l ? k=1..8 & Burn(3000000+k) & l=Upto(1000000+k,1300000)};
EOF
printf '// %02000000d\n' 0 >>long.flg
expect_equal 'long answers' "$("$amno" long.flg -j 1 --sort | cksum)" \
    "$(on_ranks 3 long.flg -j 1 --sort --stats-json stats.json | cksum)"
expect_equal 'long messages' True "$(statistic 's["bytes_sent"] > 2 << 20')"

# An answer does not wait for the next, and a closed pipe ends even a search that has nothing more to write.
timeout -k 5 100 "$amno" numbers.flg -q OneThenNothing 2>stderr | head -n 1 >stdout
timeout -k 5 100 "$amno" numbers.flg -q Endless 2>>stderr | head -n 1 >/dev/null
expect_equal 'output at a closed pipe' '{:1}' "$(cat stdout stderr)"

full() { timeout -k 5 100 "$@" >/dev/full; }
expect_status 1 full "$amno" numbers.flg -q Endless
expect_contains stderr 'No space left'
expect_status 1 full "$amno" numbers.flg -q Repeats --count
closed() { "$@" >&-; }
expect_status 1 closed "$amno" numbers.flg -q Repeats --count -o out.dump
expect_output 50000 "$amno" show out.dump --count

# A reader that takes nothing holds the search back. The ranks write to the pipe themselves, past the launcher.
mkfifo pipe
timeout 200 sh -c 'exec <pipe; sleep 1.5; exec cat >/dev/null' &
# shellcheck disable=SC2016
ASAN_OPTIONS=detect_leaks=0 expect_status 3 timeout -k 5 200 mpirun -q --oversubscribe --stdin none -n 3 \
    sh -c 'exec "$@" >pipe' - "$amno" numbers.flg -q '{: 1..1000000000000}' --all --time-limit 1.4 --stats-json stats.json
wait
expect_equal 'back-pressure' True "$(statistic 's["answers"] < 1500000')"
