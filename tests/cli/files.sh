#!/bin/bash
# A run destroys no file without --force, and refuses at the start what it could not save or resume.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"
cat >p.flg <<'EOF'
Burn = {n : ? n=0} | {n : ? n>0 & @(n-1)};
Spin = {n : ? @(n+1)};
Stuck = {: 7} | {: 9 ? Spin(0)};
QUERY = {: x ? x=1..1000 & Burn(1000+x%2)};
EOF
seq -f '{:%.0f}' 1000 | LC_ALL=C sort >expected

short_leg() { AMNO_TEST_STOP_AFTER=20000 expect_status 3 "$amno" -j 1 "$@"; }
expect_whole() { "$amno" show "$1" --sort | cmp - expected; }

# kept FILE STATUS MESSAGE COMMAND...
kept() {
    cp "$1" before
    expect_status "$2" "${@:4}"
    expect_contains stderr "$3"
    cmp "$1" before
}

# Statistics replace only statistics.
"$amno" p.flg -o whole.dump
cp p.flg other.flg
echo '{"status": "finished", "answers": 1}' >other.json
for file in other.flg whole.dump other.json; do
    kept $file 1 --force "$amno" p.flg --stats-json $file
    expect_equal 'the output of a refused run' '' "$(cat stdout)"
done
: >stats.json
for limit in 1 2; do
    expect_output $limit "$amno" p.flg --count -n $limit --stats-json stats.json
    expect_equal 'the newest statistics' $limit "$(statistic 's["answers"]')"
done
expect_status 0 "$amno" p.flg --stats-json other.json --force
expect_contains other.json limited_by
expect_status 0 "$amno" p.flg -j 1 --stats-json /dev/stdout
expect_equal 'answers before the statistics' $'{:1}\n}' "$(sed -n '1p;$p' stdout)"
echo earlier >log
"$amno" p.flg --count --stats-json /dev/stderr >/dev/null 2>>log
expect_equal 'a log before the statistics' $'earlier\n}' "$(sed -n '1p;$p' log)"

# Tables, whether or not the query reaches them.
mkdir lib
for table in used unused given lib/far; do printf 'a,b\n1,2\n' >$table.csv; done
echo 'MODULE Far = T = CSV "far.csv" {a : b}; END' >lib/Far.flg
echo 'USE Far; Used = CSV "used.csv" {a : b}; Unused = CSV "unused.csv" {a : b}; QUERY = Used;' >tables.flg
for table in used unused given lib/far; do
    for option in -o --stats-json '--count --all --checkpoint'; do
        # shellcheck disable=SC2086
        kept $table.csv 2 'is an input' "$amno" tables.flg -I lib --data Unused=given.csv $option $table.csv --force
    done
done
# A resumed run knows them too, from any folder.
echo 'Used = CSV "used.csv" {a : b}; Spin = {n : ? @(n+1)}; QUERY = {: Used(1) ? Spin(0)};' >stuck.flg
short_leg stuck.flg --count --all --checkpoint stuck
short_leg --resume stuck
for file in used.csv stuck.flg; do
    kept $file 2 'is an input' env -C lib "$amno" --resume ../stuck --stats-json ../$file --force --time-limit 1
done

# A run that is refused has not emptied its text file.
short_leg p.flg -o text.csv --checkpoint early
kept text.csv.dump 2 'writes text' "$amno" --resume early -o text.csv.dump --force
expect_status 0 "$amno" --resume early --checkpoint later
kept text.csv 1 'cannot open the dump' "$amno" --resume early --force
ln -s missing/dump text.csv.dump
for command in '' launch; do
    kept text.csv 1 text.csv.dump "$amno" $command p.flg -o text.csv --checkpoint other --force
done
rm text.csv.dump
expect_output '' "$amno" p.flg -q '{: 1}' -o text.csv --force
expect_equal 'a text file that is replaced' 1 "$(cat text.csv)"

expect_status 1 "$amno" tables.flg -I lib --data T=used.csv --data Far.T=given.csv
expect_contains stderr 'another --data'
ln -s not_yet dangling
expect_status 2 "$amno" p.flg -o not_yet --checkpoint dangling
expect_contains stderr 'two of the run'

# A checkpoint that is out of date.
short_leg p.flg -o q.dump --checkpoint c1
kept p.flg 2 'is an input' "$amno" --resume c1 --checkpoint p.flg --force
short_leg --resume c1 --checkpoint c2
kept q.dump 1 'saved a later one' "$amno" --resume c1
truncate -s -1 q.dump # as if the run had been killed after its save
kept q.dump 1 'saved a later one' "$amno" --resume c1
expect_status 0 "$amno" --resume c2
kept q.dump 1 'come to its end' "$amno" --resume c1
expect_whole q.dump
expect_status 0 "$amno" --resume c1 --force
expect_whole q.dump

# A save keeps other files, the mode, the owner and a link. The dump is found beside the link's target.
mkdir store
echo precious | tee y.saving >store/y.saving
ln -s store/y y
short_leg p.flg -o store/y.dump --checkpoint y
chmod 640 store/y
((EUID != 0)) || chown 12345:12345 store/y || true
access=$(stat -c '%a %u %g' store/y)
cp store/y before
short_leg --resume y
! cmp -s store/y before || fail 'the save did not reach the target of its link'
expect_equal 'the link, mode and owner' "store/y $access" "$(readlink y) $(stat -c '%a %u %g' store/y)"
expect_status 0 "$amno" --resume y
expect_whole store/y.dump
expect_equal 'what a finished run leaves' $'store/y.dump\nstore/y.saving\nprecious\nprecious' \
    "$(printf '%s\n' store/* && cat y.saving store/y.saving)"

# What could never be saved or resumed.
mkfifo pipe
for dump in /dev/null pipe; do
    expect_status 2 timeout 20 "$amno" p.flg -o $dump --checkpoint never
    expect_contains stderr 'not a plain file'
done
kept whole.dump 1 missing/c "$amno" p.flg -o whole.dump --force --checkpoint missing/c
mkdir fixed
short_leg p.flg -o fixed/d --checkpoint fixed/c
plain_user=()
((EUID != 0)) || plain_user=(setpriv --bounding-set -dac_override --inh-caps -dac_override)
chmod 555 fixed
kept fixed/d 1 '--checkpoint FILE saves it elsewhere' "${plain_user[@]}" "$amno" --resume fixed/c
expect_status 0 "${plain_user[@]}" "$amno" --resume fixed/c --checkpoint elsewhere
chmod 755 fixed
expect_whole fixed/d

# A lock that outlives its run, as on NFS.
short_leg p.flg -o locked.dump --checkpoint locked
exec {lock}<locked.dump
flock $lock
AMNO_TEST_LOCK_WAIT=1 kept locked.dump 1 'move the copy over it' "$amno" --resume locked
: >stderr
start_job 0 --resume locked
await grep -q waiting stderr
flock -u $lock
finish_job
expect_equal 'a resume that waited for the lock' 0 "$status"
expect_whole locked.dump

# hang_up DISPOSITION SECONDS
hang_up() {
    rm -f hung
    env "--$1-signal=HUP" "$amno" p.flg -q Stuck --maximize 1 --checkpoint hung --time-limit "$2" \
        --stats-json stats.json >stdout 2>stderr &
    job=$!
    await test -e hung
    kill -HUP $job
    finish_job
}
hang_up default 100
expect_equal 'after HUP' '3 signal' "$status $(statistic 's["status"]')"
expect_contains stderr 'amno --resume hung'
hang_up ignore 1.5
expect_equal 'after HUP under nohup' '3 time' "$status $(statistic 's["status"]')"

# A run that is refused leaves nothing in the way of the next.
echo taken >refused.csv.dump
expect_status 1 "$amno" "$root/jobs/queens.flg" -D N=6 -o refused.csv --checkpoint refused
[[ ! -e refused.csv ]] || fail 'a refused run left its output'
