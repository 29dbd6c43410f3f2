#!/bin/bash
# Stopping, killing and resuming lose and repeat no answer. tests/long/checkpoints.sh does the same at full size.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"
# Each answer is found twice, far apart, so a resumed run must remember the first.
cat >twice.flg <<'EOF'
Effort = 200000;
Burn = {n : ? n=0} | {n : ? n>0 & @(n-1)};
Twice = {: x%3000 ? x=1..6000 & Burn(Effort+x%2)};
Spin = {n : ? @(n+1)};
Stuck = {: 7} | {: 9 ? Spin(0)};
EOF
twice=(-q Twice -o out.dump --checkpoint saved --checkpoint-every 0.01)
seq -f '{:%.0f}' 0 2999 | LC_ALL=C sort >distinct
LC_ALL=C sort distinct distinct >all

# leg SIGNAL RANKS ARGUMENTS...: signals the last rank as soon as the dump has grown.
leg() {
    local before
    before=$(size_of out.dump)
    start_job "${@:2}"
    await is_larger out.dump $((before + 600))
    signal_rank "$1" $(($2 > 0 ? $2 - 1 : 0))
    finish_job
}

for kind in distinct all; do
    options=("${twice[@]}")
    [[ $kind == distinct ]] || options+=(--all)
    cp twice.flg source.flg
    leg USR1 4 source.flg "${options[@]}"
    expect_equal 'the status of the first leg' 3 "$status"
    expect_contains stderr 'amno --resume saved'
    rm source.flg
    leg KILL 0 --resume saved
    [[ ! -e saved ]] || leg TERM 2 --resume saved
    [[ ! -e saved ]] || expect_status 0 on_ranks 3 --resume saved
    "$amno" show out.dump --sort | cmp - "$kind"
    [[ ! -e saved ]] || fail 'a finished run left its checkpoint'
    rm out.dump
done

# The count, the limit and the best answer are kept.
leg INT 0 twice.flg "${twice[@]}" -n 2900 --count -j 1
expect_equal 'the status of a limited leg' 3 "$status"
mkdir moved
mv out.dump saved moved
expect_status 2 "$amno" --resume moved/saved -n 5
expect_contains stderr '--limit cannot change'
expect_output 2900 "$amno" --resume moved/saved -n 2900
expect_equal 'a limited dump' 2900 "$("$amno" show moved/out.dump | sort -u | wc -l)"

stuck=(timeout -k 5 100 "$amno" --time-limit 0.5 --stats-json stats.json)
expect_status 3 "${stuck[@]}" twice.flg -q Stuck --maximize 1 --checkpoint best
expect_status 3 "${stuck[@]}" --resume best
expect_equal 'the best answer so far' '{:7} 7 True' "$(cat stdout) $(statistic 's["bound"]') $(statistic 's["advanced"]')"

# An inner search goes on where it was. A long operation starts again in each leg, and must not pass for progress.
expect_status 3 "${stuck[@]}" twice.flg -q '{: ? Not[Spin](0)}' --count --all --checkpoint inner -j 1 --time-limit 0.2
expect_status 3 "${stuck[@]}" --resume inner -j 1 --time-limit 0.2
expect_equal 'a leg of an inner search' True "$(statistic 's["advanced"]')"
power=(-j 1 --time-limit 0.1 --memory-limit 2G)
expect_status 3 "${stuck[@]}" twice.flg -q '{: Pow(3,900000000)%7}' --count --all --checkpoint power "${power[@]}"
expect_status 3 "${stuck[@]}" --resume power "${power[@]}"
expect_status 3 "${stuck[@]}" --resume power "${power[@]}"
expect_equal 'a leg that only started again' False "$(statistic 's["advanced"]')"

# A checkpoint from the first release of format 1. It has counted some of the program's answers.
expect_output 62 "$amno" "$root/tests/fixtures/search.flg" --count --all
for ranks in 1 3; do
    cp "$root/tests/fixtures/search.checkpoint" format1
    expect_output 62 on_ranks $ranks --resume format1
done

# Files that are in the way.
expect_status 1 "$amno" twice.flg -q Twice --count --all --checkpoint best
expect_contains stderr '--force'
echo precious >taken
expect_status 1 "$amno" twice.flg -q Twice -o taken
expect_equal 'a file in the way' precious "$(cat taken)"
expect_output '' "$amno" twice.flg -q '{: 5}' -o taken --force
expect_output '{:5}' "$amno" show taken
expect_status 1 "$amno" twice.flg -q Twice --count --all --checkpoint missing/saved
expect_contains stderr missing/saved

# A save that cannot be written leaves the former checkpoint.
cp best former
no_room() (
    ulimit -f 0
    TMPDIR=missing "$@" 2>&1 # or ThreadSanitizer writes a file of its own before main
)
message=$(no_room "$amno" --resume best --time-limit 0.2) && fail 'a failed save passed'
[[ $message == *'cannot write the checkpoint best'* ]] || fail "a failed save said: $message"
cmp best former
! compgen -G '*.saving' >/dev/null || fail 'a failed save left its draft'

damaged() {
    expect_status 1 "$amno" --resume "$2"
    expect_contains stderr "$1"
}
damaged 'cannot read' missing
damaged 'not an amno checkpoint' moved/out.dump
head -c -1 best >short
damaged 'cut short' short
{ head -c 40 best && printf '\377' && tail -c +42 best; } >flipped
damaged 'is damaged' flipped
{ head -c 8 best && printf '\3' && tail -c +10 best; } >newer
damaged 'newer amno' newer
