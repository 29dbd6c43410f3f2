#!/bin/bash
# amno launch, where no rank dies by chance. tests/cli/recovery.sh kills them, and tests/cluster/ loses hosts.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"
mkdir kept
export ASAN_OPTIONS=detect_leaks=0 TMPDIR=$scratch/kept
unset OMPI_ALLOW_RUN_AS_ROOT OMPI_ALLOW_RUN_AS_ROOT_CONFIRM
cat >some.flg <<'EOF'
Burn = {n : ? n=0} | {n : ? n>0 & @(n-1)};
Slow = {: x ? x=1..3000 & Burn(2000000+x%2)};
Up = {n : n ? Burn(100000)} | {n : @(n+1)};
QUERY = {: x,y ? x=1..4 & y=x%2} | {: x,y ? x=1 & y=1};
EOF
launch() { timeout -k 5 200 "$amno" launch "$@"; }
own_files() { compgen -G 'kept/amno-*' || true; }

# It gives what a plain run gives.
for options in --sort '--count' '--count --all' '--order-by 2:desc,1 -n 3 --format csv --header' '--maximize 1'; do
    read -ra words <<<"$options"
    expect_output "$("$amno" some.flg "${words[@]}")" launch some.flg --ranks 2 "${words[@]}"
done
expect_status 0 launch some.flg --format csv --header --all --ranks 3 --stats-json stats.json
expect_equal 'the lines' $'x,y\n1,1\n1,1\n2,0\n3,1\n4,0' "$(head -n 1 stdout && tail -n +2 stdout | sort)"
expect_equal 'the messages' '' "$(cat stderr)"
expect_equal 'the ranks, and their cores' '3 True' \
    "$(statistic 'len(s["ranks"])') $(statistic 'all(r["bound_cores"] == r["host_cores"] for r in s["ranks"])')"
expect_output '{:7}' launch <(echo 'QUERY = {: 7};') --ranks 2
# Each mpirun has a TMPDIR of its own, where no other can upset its start.
# shellcheck disable=SC2016
for _ in 1 2; do expect_output 4 launch some.flg --count -- sh -c 'echo "$TMPDIR" >>folders; exec "$@"' sh; done
expect_equal 'folders for two launches' 2 "$(sort -u folders | grep -cF "$TMPDIR/amno-")"
expect_equal 'files left by finished runs' '' "$(own_files)"

# Its status is amno's own.
expect_status 1 launch some.flg -q Nonesuch
expect_status 3 launch some.flg -q '{: x ? x>0}' --ranks 2
expect_contains stderr undecided
expect_status 2 launch some.flg --ranks 0
expect_status 2 env OMPI_COMM_WORLD_SIZE=2 "$amno" launch some.flg
expect_status 1 launch some.flg -- --no-such-option
expect_contains stderr 'made no progress'
expect_equal 'files left by runs that got nowhere' '' "$(own_files)"
launch some.flg -q '{: Up(0)}' --ranks 2 | head -n 1 >first
expect_equal 'lines before a closed pipe, and files left' '1 ' "$(wc -l <first) $(own_files)"

# A closed pipe costs no file that the user has named, and no work that Ctrl-C has stopped.
launch some.flg -q '{: x ? x=1..100 & Burn(2000000+x%2)}' -o unread.txt | true
expect_equal 'lines that no pipe was meant for' 100 "$(wc -l <unread.txt)"
status=0
launch some.flg -q '{: Up(0)}' --checkpoint named 2>stderr | true || status=$?
expect_equal 'the status, and the checkpoint' '3 named' "$status $(ls named)"
mkfifo stdout_pipe
"$amno" launch some.flg -q '{: Up(0)}' >stdout_pipe 2>stderr &
job=$!
{ read -r && kill -INT $job; } <stdout_pipe
finish_job
expect_equal 'the status after INT to a pipeline' 3 "$status"
checkpoint=$(sed -n 's/^amno: to go on: amno launch --resume //p' stderr)
rm "$checkpoint" "$checkpoint".answers{,.printed}

# A signal leaves time to save, and a later launch prints the rest.
start_job 0 launch some.flg -q Slow --ranks 2 -j 1
await test -s stdout
signal_rank INT 0
finish_job
expect_equal 'the status after INT' 3 "$status"
mv stdout before
checkpoint=$(sed -n 's/^amno: to go on: amno launch --resume \(.*\) --ranks 2$/\1/p' stderr)
expect_equal 'the mode of a checkpoint that nobody named' 600 "$(stat -c %a "$checkpoint")"
expect_status 2 "$amno" --resume "$checkpoint"
expect_contains stderr 'amno launch --resume'
launch --resume "$checkpoint" --ranks 2 >/dev/full 2>stderr && fail 'a full disk passed'
expect_contains stderr 'cannot write to standard output'
expect_status 0 launch --resume "$checkpoint" --ranks 3
expect_equal 'the answers of three launches' "$(seq -f '{:%.0f}' 3000 | sort)" "$(sort before stdout)"
expect_equal 'files left in the end' '' "$(own_files)"

# A disk that fills in the middle of a line. The file has a hole, so that MPI's own files stay under the limit.
truncate -s $((100 * 1024 * 1024 - 1003)) full
(ulimit -f $((100 * 1024)) && launch some.flg -q '{: 1..1000}' --checkpoint cut -- -q >>full 2>stderr) && fail 'a full disk passed'
expect_contains stderr 'to go on: amno launch --resume cut -- -q'
launch --resume cut >>full
expect_equal 'answers before and after a full disk' "$(seq -f '{:%.0f}' 1000 | sort)" "$(tr -d '\0' <full | sort)"
rm full

# Answers in order wait for the end.
expect_status 3 launch some.flg -q Slow --order-by 1:desc -n 2 --checkpoint ordered --time-limit 0.7 -j 1
expect_equal 'ordered answers at a stop' '' "$(cat stdout)"
expect_output $'{:3000}\n{:2999}' launch --resume ordered

# With a dump, the checkpoint is an ordinary one.
expect_status 3 launch some.flg -q Slow -o slow.dump --time-limit 0.5 -j 1
expect_status 1 launch some.flg -q Slow -o slow.dump
expect_status 0 "$amno" --resume slow.dump.checkpoint
expect_output 3000 "$amno" show slow.dump --count

# Host files, as each MPI's users write them.
ranks_from() {
    printf '%b' "$1" >hosts
    expect_output 4 launch some.flg --count --hostfile hosts --stats-json stats.json "${@:3}"
    expect_equal "the ranks from $1" "$2" "$(statistic 'len(s["ranks"])')"
}
ranks_from '\xef\xbb\xbf# one host\r\n\r\nlocalhost slots=4 max_slots=8\r\n' 1
ranks_from 'localhost:1\nlocalhost' 3 --ranks 3
for text in 'localhost slots=0' '-n' 'n[1-4]' 'a b'; do
    printf 'localhost\n%s\n' "$text" >hosts
    expect_status 1 launch some.flg --hostfile hosts
    expect_contains stderr 'hosts:2: error: cannot read'
done
expect_status 1 launch some.flg --hostfile /dev/null
expect_contains stderr 'names no host'
