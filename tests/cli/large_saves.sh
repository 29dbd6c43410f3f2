#!/bin/bash
# Large searches are saved and resumed within the memory limit, and a run saves on its way without being told when.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"
cat >large.flg <<'EOF'
USE Lists;
Spin = {n : ? @(n+1)};
Burn = {n : ? n=0} | {n : ? n>0 & @(n-1)};
Stuck = {: 7} | {: 9 ? Spin(0)};
Long = {: Sum(Upto(1,4000000))};
Six = {: n,Sum(l) ? n=1..6 & l=Upto(n,1000000) & Burn(20000000+Last(l))};
EOF

# leg STATUS RANKS MEGABYTES ARGUMENTS...: a sanitizer has memory of its own, so there only the answers count.
leg() {
    local run=("$amno") limit=$3 peak
    (($2 == 1)) || run=(on_ranks "$2")
    [[ -z ${AMNO_SANITIZE-} ]] || limit=4000
    expect_status "$1" "${run[@]}" -j 1 --memory-limit "${limit}M" --stats-json stats.json "${@:4}"
    peak=$(statistic 'max(rank["peak_memory_bytes"] for rank in s["ranks"])')
    ((peak * 10 <= limit * 11 << 20)) || fail "${*:4}: a peak of $peak bytes under a limit of $limit MB"
}

if [[ -z ${AMNO_SANITIZE-} ]]; then
    leg 3 1 48 large.flg -q Long -o long.dump --checkpoint long
    leg 3 1 48 --resume long
    leg 3 1 24 --resume long
    expect_contains stderr 'the saved search needs more memory'
    leg 0 1 400 --resume long
    expect_output '{:8000002000000}' "$amno" show long.dump
fi

# On a busy host, one rank may reach the stop before the others have their lists.
save_six() {
    for _ in {1..20}; do
        AMNO_TEST_STOP_AFTER=10000000 leg 3 3 64 large.flg -q Six -o six.dump --force --checkpoint six
        ! is_larger six 8000000 || return 0
    done
    fail "the ranks saved only $(size_of six) bytes"
}

# Three ranks save more than one could hold, and fewer resume it all.
save_six
mkdir again
cp six six.dump again
leg 0 1 50 --resume six
# MPI has memory of its own, and rank 0 also holds the bundle that it is about to send.
leg 0 2 80 --resume again/six
sums=$(for n in {1..6}; do echo "{:$n,$((500000500000 - n * (n - 1) / 2))}"; done)
expect_output "$sums" "$amno" show six.dump --sort
expect_output "$sums" "$amno" show again/six.dump --sort

# Each rank wrote its own part. Damage there is found, whichever rank reads it, before any file is changed.
save_six
cp six whole
printf 'damage' | dd of=six bs=1 seek=1000000 conv=notrunc status=none
for ranks in 1 3; do
    expect_status 1 on_ranks "$ranks" --resume six
    expect_contains stderr 'the checkpoint six is damaged'
done
leg 3 2 200 --resume whole --checkpoint copy --time-limit 0.01
leg 0 1 200 --resume <(cat copy) --checkpoint piped -o six.dump
expect_output "$sums" "$amno" show six.dump --sort

# The ranks read a long dump back together. With so small a radius, repeats also take two steps to their owners.
twice='{: x%300000 ? x=1..600000}'
AMNO_TEST_STOP_AFTER=200000 leg 3 1 200 large.flg -q "$twice" -o twice.dump --checkpoint twice
is_larger twice.dump 600000 || fail "the first leg wrote only $(size_of twice.dump) bytes"
cp twice.dump whole
printf 'damage' | dd of=twice.dump bs=1 seek=500000 conv=notrunc status=none
expect_status 1 on_ranks 3 --resume twice
expect_contains stderr 'twice.dump is damaged after'
cp whole twice.dump
leg 0 7 200 --resume twice --radius 1
"$amno" show twice.dump --order-by 1 --format csv | cmp - <(seq 0 299999)

start_job 0 large.flg -q Stuck -j 1 --count --all --checkpoint unasked --time-limit 100
await test -e unasked
first=$(stat -c %i unasked)
is_saved_again() { [[ $(stat -c %i unasked) != "$first" ]]; }
await is_saved_again
signal_rank KILL 0
finish_job
expect_equal 'the status of a run that was killed after a save' 137 "$status"
expect_status 3 "$amno" --resume unasked --time-limit 0.1
expect_equal 'its count' 1 "$(cat stdout)"
