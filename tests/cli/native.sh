#!/bin/bash
# Native code is on by default, gives way to the interpreter, and is never writable while it can run.
source "$(dirname "$0")/../support/helpers.sh"
[[ $(uname -m) == x86_64 ]] || skip "there is no native code for this processor"
cd "$scratch"
queens=("$root/jobs/queens.flg" -D N=10 --count --all -j 1)

expect_output 724 "$amno" "${queens[@]}" --stats
grep -Eq '^native code +[1-9][0-9]* KB$' stderr || fail "no native code: $(cat stderr)"
expect_output 724 "$amno" "${queens[@]}" --stats --interpret
expect_contains stderr '0 KB; interpreted: turned off'

if [[ -z ${AMNO_SANITIZE-} ]]; then
    expect_output 724 env LD_PRELOAD="$(dirname "$amno")/../tests/libfault_shim.so" AMNO_FAULT='code 1' \
        AMNO_FAULT_MARK=mark "$amno" "${queens[@]}" --stats
    expect_contains stderr '0 KB; interpreted: the system refuses executable memory'
fi

# Each leg takes up the other's work.
expect_status 3 env AMNO_TEST_STOP_AFTER=200000 "$amno" "${queens[@]}" --checkpoint saved
expect_status 3 env AMNO_TEST_STOP_AFTER=200000 "$amno" --resume saved -j 1 --interpret
expect_output 724 env AMNO_TEST_HOT_AFTER=1 "$amno" --resume saved

"$amno" "$root/jobs/queens.flg" -D N=30 --count --perf-map --time-limit 60 >/dev/null 2>&1 &
running=$!
map=/tmp/perf-$running.map
trap 'kill "$running" || true; rm -rf "$temporary" "$map"' EXIT
for _ in {1..300}; do
    if grep -qs ' Safe' "$map"; then break; fi
    sleep 0.1
done
start=$((16#$(awk '/ Safe/ { print $1; exit }' "$map")))
cp "/proc/$running/maps" maps
while read -r pages rights _; do
    from=${pages%-*} to=${pages#*-}
    [[ $rights != ?wx* ]] || fail "$from-$to can be written and run"
    if ((16#$from <= start && start < 16#$to)); then found=$rights; fi
done <maps
expect_equal "the rights of the code that the map names" r-xp "${found-}"
