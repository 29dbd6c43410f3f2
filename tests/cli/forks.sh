#!/bin/bash
# Forks: the same answers as on one worker, cancelling, and limits, signals and checkpoints while they are away.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"
cat >forks.flg <<'EOF'
N = 32;
Fibonacci = {n : IF n<2 THEN n ELSE @(n-1)+@(n-2) END};
Burn = {n : IF n=0 THEN 0 ELSE @(n-1) END};
Spin = {n : IF n<0 THEN 0 ELSE @(n+1) END};
Grow = {n,list : IF n<0 THEN 0 ELSE @(n+1,[n|list]) END};
Divide = {n : IF n=0 THEN 1/n ELSE @(n-1) END};
Long = 5000000;

QUERY = {: Fibonacci(N)};
Repeated = {: Fibonacci(24+x%2) ? x=1..4};
Loop = {n : IF n=0 THEN [] ELSE [Burn(50000)+n|@(n-1)] END};
Cancelled = {: x ? Burn(Long)=1 & x=Spin(0)} | {: 7};
Stuck = {n : 0 ? Spin(n)=_} | {n : @(n+1) ? 1=2};
Refuted = {: y ? y=Burn(Long)+1 & y=Stuck(0)} | {: 7};
Unneeded = {: x,y ? Burn(Long)=1 & x=Grow(0,[]) & y=Divide(9)} | {: 7,7};
Warns = {: Burn(Long),Divide(9)};
Grows = {: Burn(Long),Grow(0,[])};
Endless = {: Burn(Long),Spin(0),Spin(1),Spin(2)};
Fair = {: Burn(Long)+Spin(0)} | {: Burn(4*Long)};
EOF

alone() {
    timeout -k 5 200 "$amno" "$@"
}

# forked OUTPUT COMMAND...: on a busy host, a short run may end before another worker has asked for work.
forked() {
    for _ in {1..20}; do
        expect_output "$1" "${@:2}" --stats-json stats.json
        [[ $(statistic 's["forks"]') == 0 ]] || return 0
    done
    fail "${*:2} made no fork in 20 runs"
}

expect_output '{:2178309}' alone forks.flg -j 1 --stats-json stats.json
expect_equal 'forks on one worker' 0 "$(statistic 's["forks"]')"
work=$(statistic 's["substitutions"]')
forked '{:2178309}' alone forks.flg -j 4
AMNO_TEST_FORK_EVERY=20000 forked '{:2178309}' on_ranks 3 forks.flg -j 2
AMNO_TEST_FORK_EVERY=500 forked $'{:46368}\n{:46368}\n{:75025}\n{:75025}' alone forks.flg -q Repeated -j 3 --all --sort
forked "{:[$(seq -s, 200 -1 1)]}" alone forks.flg -q '{: Loop(200)}' -j 2
forked '{:1677}' alone "$root/jobs/edit_distance.flg" -j 3 -D Tiles=16 -D Side=300

# hwloc's plugins would take longer to load than a small program takes to run.
LD_DEBUG=files expect_output '{:1}' alone forks.flg -q '{: 1}' -j 2
expect_equal 'plugins loaded' 0 "$(grep -c 'hwloc_[a-z_]*\.so' stderr || true)"

# What one worker never begins neither keeps the run going nor shows.
forked '{:7}' alone forks.flg -q Cancelled -j 2
AMNO_TEST_FORK_EVERY=20000 forked '{:7}' on_ranks 2 forks.flg -q Cancelled -j 1
AMNO_TEST_FORK_EVERY=20000 forked '{:7}' alone forks.flg -q Refuted -j 2
forked '{:7,7}' alone forks.flg -q Unneeded -j 3
expect_equal 'messages of forks that were not needed' '' "$(cat stderr)"
forked '' alone forks.flg -q Warns -j 2
expect_contains stderr 'forks.flg:6:'
expect_status 3 alone forks.flg -q Grows -j 2 --memory-limit 400M
expect_contains stderr 'Grow was growing'
expect_output '{:0}' alone forks.flg -q Fair -j 2 --search breadth -n 1
expect_status 3 alone forks.flg -q Endless -j 3 --time-limit 0.5

# A checkpoint keeps how far each fork got, so no work is done twice.
export AMNO_TEST_FORK_EVERY=2000
start_job 3 forks.flg -j 2 -o out.dump --checkpoint saved --checkpoint-every 0.002 --stats-json stats.json
await test -e saved
signal_rank TERM 1
finish_job
for workers in 2 1 3; do
    [[ -e saved ]] || break
    alone --resume saved -j "$workers" --time-limit 0.1 --stats-json stats.json 2>/dev/null || true
done
[[ ! -e saved ]] || expect_status 0 on_ranks 2 --resume saved --stats-json stats.json
expect_output '{:2178309}' "$amno" show out.dump
expect_equal 'work done once' True "$("$amno" show out.dump --info | awk -v work="$work" '
    $1 == "substitutions:" { print ($2 < 1.05 * work ? "True" : $2) }')"
