#!/bin/bash
# Time, memory and signals stop the whole job with status 3, and keep the answers found.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"
cat >endless.flg <<'EOF'
Spin = {n : ? @(n+1)};
(1:1) Deeper = {n : 1+@(n+1)};
QUERY = {: 1} | {: 2 ? Spin(0)};
EOF

stopped() {
    expect_equal 'the outcome' "$1" "$(statistic 's["status"]')"
    expect_equal 'the answers' "$2" "$(cat stdout)"
    expect_equal 'the explanations' 1 "$(grep -c 'amno: stopped' stderr)"
}

expect_status 3 timeout -k 5 100 "$amno" endless.flg --time-limit 0.8 --progress --stats-json stats.json
stopped time '{:1}'
expect_contains stderr '1 answers'
expect_status 3 on_ranks 3 endless.flg --time-limit 2 --maximize 1 --stats-json stats.json
stopped time '{:1}'

# Each substitution of these loops takes long, so a slice of a fixed number of them would outlast the limit by far.
cat >slow.flg <<'EOF'
(1:1) Open = {n : IF n=0 THEN _ ELSE [n|@(n-1)] END};
(1:1) Known = {n : IF n=0 THEN [] ELSE [n|@(n-1)] END};
Equal = {a,b : ? Compare(a,b)=0 & @(a,b)};
Differ = {a,b : ? [a|1]<>[b|2] & @(a,b)};
Grow = {n : ? @(n*n%(Pow(7,3000000)+2))};
Comparing = {: ? Equal(Known(500000),Known(500000))};
Differing = {: ? Differ(Open(500000),Open(500000))};
Multiplying = {: ? Grow(3)};
Ordered = {a,b : ? a<b & @(a,b)};
Same = {a,b : ? Not[{x,y : ? x<>y}](a,b) & @(a,b)};
Inside = {a,b : ? a=(a..b) & @(a,b)};
Cancel = {a,b : ? Gcd(a,b)=1 & @(a,b)};
Huge = {n : ShiftLeft(1,160000000)+n};
(2:1) Copies = {n,x : IF n=0 THEN [] ELSE [x|@(n-1,x)] END};
Texts = {n : Copies(n,s) ? Chars(s)=Copies(1000000,128512)};
Ordering = {: ? Ordered(Huge(1),Huge(2))};
Collating = {: ? Equal(Texts(100),Texts(100))};
Equating = {: ? Same(Huge(1),Huge(1))};
Ranging = {: ? Inside(Huge(1),Huge(2))};
Cancelling = {: ? Cancel(7,Huge(1))};
EOF
# Without --all, some of these cycles would be remembered, and end.
for query in Comparing Differing Multiplying Ordering Collating Equating Ranging Cancelling; do
    expect_status 3 timeout -s KILL 60 "$amno" slow.flg -j 1 -q "$query" --all --time-limit 0.3
    expect_contains stderr 'stopped at the time limit'
done

# The last rank need not have any work, and a second signal changes nothing.
for trial in '0 INT' '0 TERM' '3 USR1'; do
    read -r ranks signal <<<"$trial"
    rm stdout
    start_job "$ranks" endless.flg --stats-json stats.json
    await test -s stdout
    signal_rank "$signal" $((ranks > 0 ? ranks - 1 : 0))
    signal_rank "$signal" $((ranks > 0 ? ranks - 1 : 0))
    finish_job
    expect_equal "the status after $signal" 3 "$status"
    stopped signal '{:1}'
done

# A rank that dies ends the job, whether it keeps the answers or is idle. No other rank is left running.
ranks_left() {
    ps -o stat= -p "$(cat pid.* | paste -sd,)" | grep -vc Z
}
for victim in 0 2; do
    rm stdout
    start_job 3 endless.flg
    await test -s stdout
    signal_rank KILL $victim
    finish_job
    expect_equal "the status after rank $victim died" 137 "$status"
    # mpirun does not wait for the ranks that it kills.
    for _ in {1..100}; do
        (($(ranks_left) > 0)) || break
        sleep 0.1
    done
    expect_equal 'ranks left' 0 "$(ranks_left)"
done

mkfifo never.flg
expect_status 3 timeout -k 5 100 "$amno" never.flg --time-limit 0.1
expect_contains stderr 'while loading'

# A sanitizer's own memory counts towards the limit.
limit=60M
[[ -z ${AMNO_SANITIZE-} ]] || limit=120M
expect_status 3 on_ranks 2 endless.flg -q '{: Deeper(0)}' --memory-limit $limit --stats-json stats.json
stopped memory ''
expect_contains stderr Deeper
expect_status 3 timeout -k 5 100 "$amno" endless.flg -q '{: Deeper(0)}' --memory-limit 1K
expect_contains stderr 'memory limit'
many=(timeout -k 5 200 "$amno" endless.flg -q '{: 1..1000000000000}' --memory-limit "$limit")
expect_status 3 "${many[@]}" --count
expect_contains stderr '--all needs none'
TMPDIR=missing expect_status 3 "${many[@]}" --all --sort
expect_contains stderr 'the answers that are to be sorted, and missing (TMPDIR) cannot take them'
LC_ALL=C sort -c stdout

# A match that is quadratic gives way to a stop, and is given up in the end.
cat >scan.flg <<'END'
USE Lists, Text;
QUERY = {: Matches(Join(Repeat("abcdefgh",50000),""),"(\\w+)[=:]")};
END
expect_status 3 timeout -s KILL 20 "$amno" scan.flg -j 1 --time-limit 0.2 -o scan.dump --checkpoint scan
expect_contains stderr 'at the time limit'
expect_status 3 timeout -s KILL 60 "$amno" --resume scan
expect_contains stderr 'was given up'
