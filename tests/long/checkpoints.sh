#!/bin/bash
# Usage: tests/long/checkpoints.sh AMNO [legs] [closure] [kills] [full_disk]
# Checkpoints at full size, which takes minutes. With no names it runs every trial. The last needs namespaces.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"

# stop_and_resume COUNT ARGUMENTS...: on 4 ranks, then 1, then 3. A leg ends when it has added COUNT bytes.
stop_and_resume() {
    local size before_last
    rm -f out.dump
    start_job 4 "${@:2}" -o out.dump --checkpoint saved
    await is_larger out.dump "$1"
    signal_rank USR1 2
    finish_job
    expect_equal 'the first status' 3 "$status"
    size=$(size_of out.dump)
    start_job 1 --resume saved
    await is_larger out.dump $((size + $1))
    signal_rank TERM 0
    finish_job
    expect_equal 'the second status' 3 "$status"
    before_last=$("$amno" show out.dump --count 2>/dev/null || true)
    expect_status 0 on_ranks 3 --resume saved
    expect_equal 'answers' "$1" "$("$amno" show out.dump --count)"
    expect_equal 'distinct answers' "$1" "$("$amno" show out.dump --sort | uniq | wc -l)"
    echo "${*:2}: $1 answers, each once; $before_last before the last leg"
}

legs() {
    stop_and_resume 365596 "$root/jobs/queens.flg" -D N=14
    stop_and_resume 365596 "$root/jobs/queens.flg" -D N=14 --all
}

closure() {
    echo 'Next = {x : (2*x+(0..1))%10000000}; QUERY = {: Closure[Next](1)};' >closure.flg
    stop_and_resume 10000000 closure.flg
    stop_and_resume 10000000 closure.flg --all
}

# Saves follow each other so closely that many of the kills fall in one.
kills() {
    local trial=0 in_a_save=0 runs=0 ranks options
    RANDOM=1
    "$amno" "$root/jobs/queens.flg" -D N=13 --sort >expected
    while ((trial < 50)) || [[ -e saved ]]; do
        ranks=$((1 + RANDOM % 4))
        options=(--resume saved)
        if [[ ! -e saved ]]; then
            options=("$root/jobs/queens.flg" -D N=13 -o out.dump --force --checkpoint saved --checkpoint-every 0.005)
            ((runs++ % 2 == 0)) || options+=(--all)
        fi
        rm -f ./*.saving
        touch started
        start_job "$ranks" "${options[@]}"
        if ((trial < 50)); then
            # Open MPI 4's mpirun may never end if a rank dies while it connects.
            await test saved -nt started
            sleep "0.$((200 + RANDOM % 400))"
            signal_rank KILL $((RANDOM % ranks))
        fi
        finish_job
        if [[ -e saved ]]; then
            expect_equal 'the status of a killed job' 137 "$status"
            ((++trial))
            ! compgen -G '*.saving' >/dev/null || ((++in_a_save))
        else
            "$amno" show out.dump --sort | cmp - expected
        fi
    done
    echo "$trial kills, $in_a_save of them with a draft on the disk, in $runs runs: nothing lost or repeated"
}

has_changed() { ! cmp -s "$1" "$2"; }

# The checkpoint has a small disk to itself, which fills up between two saves.
fill_disk() {
    mkdir disk
    mount -t tmpfs -o size=1m tmpfs disk
    start_job 3 "$root/jobs/queens.flg" -D N=14 -o out.dump --checkpoint disk/saved --checkpoint-every 0.3
    await test -e disk/saved
    cp disk/saved first
    await has_changed disk/saved first
    while kill -0 "$job" 2>/dev/null; do cat /dev/zero >>disk/filler 2>/dev/null || sleep 0.01; done
    finish_job
    expect_equal 'the status on a full disk' 1 "$status"
    expect_contains stderr 'cannot write the checkpoint disk/saved: No space left'
    rm disk/filler
    expect_status 0 on_ranks 2 --resume disk/saved
    umount disk
    expect_equal 'answers, and distinct answers' '365596 365596' \
        "$("$amno" show out.dump --count) $("$amno" show out.dump --sort | uniq | wc -l)"
    echo 'a save on a full disk failed, and the former checkpoint gave each answer once'
}

full_disk() {
    unshare --map-root-user --mount bash "$root/tests/long/checkpoints.sh" "$amno" fill_disk
}

trials=("${@:2}")
((${#trials[@]})) || trials=(legs closure kills full_disk)
for name in "${trials[@]}"; do "$name"; done
