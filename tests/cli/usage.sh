#!/bin/bash
# The command line: what is accepted, what is refused, and that a job says so once.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
echo 'N = 3; QUERY = {: 1..N};' >three.flg

expect_output 4 "$amno" --count three.flg -D N=4
expect_output 2 "$amno" -n2 --count -j1 --memory-limit=1.5GiB --time-limit 1.5h -- three.flg
expect_output 3 "$amno" three.flg --limit 0 --count
expect_status 0 "$amno" --version
expect_contains stdout 'checkpoint format 2'

expect_status 0 "$amno" --help
while read -r option; do
    expect_contains "$root/docs/command-line.md" "$option"
done < <(grep -oE -- '--[a-z][a-z-]+ ' stdout | tr -d ' ' | sort -u)

refused() {
    expect_status 2 "$amno" "${@:2}"
    expect_contains stderr "$1"
    expect_equal "the output of ${*:2}" "" "$(cat stdout)"
}
refused 'no program is given'
refused "unknown option '--quick'" three.flg --quick
refused "unknown option '-x'" -x three.flg
refused '--limit needs a value' three.flg -n
refused '--count takes no value' three.flg --count=1
refused "not '-1'" three.flg -n -1
refused "not '99999999999999999999'" three.flg -n 99999999999999999999
refused 'from 1 to 4096' three.flg -j 0
refused 'a time such as' three.flg --time-limit 1:30
refused 'a time such as' three.flg --time-limit nan
refused 'a size such as' three.flg --memory-limit 512
refused 'depth|breadth|best' three.flg --search deep
refused 'NAME=REL' three.flg -D N
refused "'N=4' and --define 'N=5' contradict" three.flg -D N=4 -D N=5
refused contradict check three.flg -D N=4 --define ' N =5'
refused contradict three.flg -D $'Z\xC3\xA9=4' -D $'Ze\xCC\x81=5'
refused contradict three.flg --data T=a.csv --data T=b.csv
refused contradict three.flg --data T=a.csv -D T=1
for option in -q --encoding --minimize --maximize -o --checkpoint --resume; do
    refused contradict three.flg "$option" 1 "$option" 2
done
expect_output 4 "$amno" three.flg --count --all -D N=4 -D N=4 -q QUERY -q QUERY
expect_output 2 "$amno" three.flg --count -n 1 -n 2 -j 1 -j 2
refused 'one file is expected' three.flg three.flg
refused 'exclude each other' three.flg --minimize 1 --maximize 1
refused 'the query has 1' three.flg --minimize 2
refused 'for show' three.flg --format dot
refused '--count does not go with check' check three.flg --count
refused '--define does not go with --resume' --resume saved -D N=1
refused '--checkpoint needs -o' three.flg --checkpoint saved
refused 'needs --checkpoint' three.flg --checkpoint-every 5
refused 'is an input' three.flg -o ./three.flg --force
refused 'is an input' three.flg --stats-json three.flg
refused 'two of the run' three.flg -o out --checkpoint ./out
SLURM_STEP_NUM_TASKS=4 refused 'srun --mpi=pmix' three.flg
SLURM_NTASKS=4 SLURM_PROCID=0 expect_output 3 "$amno" three.flg --count

expect_status 1 "$amno" three.flg --stats-json missing/stats.json
expect_equal 'the output of a run that cannot write its summary' "" "$(cat stdout)"

expect_output "" "$amno" check three.flg
expect_status 0 "$amno" check --directions "$root/jobs/queens.flg"
expect_contains stdout Safe
expect_status 0 "$amno" check --code "$root/jobs/queens.flg"
expect_contains stdout Safe
expect_status 1 "$amno" check missing.flg

expect_status 0 "$amno" three.flg --trace
expect_contains stderr FindElm
expect_equal 'the answers of a traced run' $'{:1}\n{:2}\n{:3}' "$(cat stdout)"

# No command takes a closed pipe for an error.
into_closed_pipe() {
    python3 -c 'import os, subprocess, sys; r, w = os.pipe(); os.close(r); exit(subprocess.call(sys.argv[1:], stdout=w))' "$@"
}
for command in three.flg --help 'check --plan three.flg' 'analyze three.flg' 'why three.flg' prompt; do
    # shellcheck disable=SC2086
    expect_status 0 into_closed_pipe "$amno" $command <<<1..1000000
    expect_equal "the messages of $command" '' "$(cat stderr)"
done

once() {
    expect_status "$1" on_ranks 3 "${@:3}"
    expect_equal "messages of ${*:3}" 1 "$(grep -cF -- "$2" stderr)"
}
once 2 'unknown option' --quick
once 2 'on one rank' three.flg --trace
once 1 missing.flg missing.flg
