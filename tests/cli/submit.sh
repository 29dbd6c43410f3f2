#!/bin/bash
# amno submit, with stand-ins for Slurm's commands. tests/cluster/slurm.sh uses the real ones.
source "$(dirname "$0")/../helpers.sh"

mkdir "$scratch/bin"
stand_in() {
    printf '#!/bin/bash\n%s\n' "$(cat)" >"$scratch/bin/$1"
    chmod +x "$scratch/bin/$1"
}
stand_in sbatch <<'END'
printf '[%s]' "$@" >"$scratch/sbatch"
cat >"$scratch/job"
END
stand_in srun <<'END'
while [[ $1 == -* ]]; do shift; done
exec "$@"
END
stand_in squeue <<<"echo \${JOB_STATE:-RUNNING}"
stand_in scontrol <<<"echo \"\$*\" >>\"\$scratch/requeued\""
export PATH=$scratch/bin:$PATH SLURM_JOB_ID=7

# leg STATUS REQUEUED: runs the job from another folder.
leg() {
    : >"$scratch/requeued"
    expect_status "$1" env -C / bash "$scratch/job"
    expect_equal "calls of scontrol" "$2" "$(cat "$scratch/requeued")"
}

# Every text reaches amno unchanged.
odd=$'a b\'"$(touch run)`touch run`%j\\\n#SBATCH -x\r;*\377'
mkdir "$scratch/$odd"
cd "$scratch/$odd"
cp "$root/jobs/queens.flg" "$odd.flg"
"$amno" submit "$odd.flg" -q $'{: "$HOME \'%j\' `id`",\nN}' -D N=5 -o "$odd.dump" --stats-json "$odd.json" \
    --nodes 4 --time 601 --partition 'a b' -- --comment "$odd" --qos '#1'
expect_equal "sbatch's arguments" "[--nodes=4][--time=11][--partition=a b][--comment][$odd][--qos][#1]" \
    "$(cat "$scratch/sbatch")"
expect_equal "the last directives" '#SBATCH --signal=B:USR1@66
#SBATCH --nodes=4
#SBATCH --time=11
#SBATCH "--partition=a b"
#SBATCH --qos "#1"' "$(grep '^#SBATCH' "$scratch/job" | tail -n 5)"
leg 0 ""
expect_output $'{:"$HOME \'%j\' `id`",5}' "$amno" show "$odd.dump"
expect_contains "$odd.json" '"finished"'
files=(*)
expect_equal "files in the folder" 3 "${#files[@]}"

cd "$scratch"
cp "$root/jobs/queens.flg" show
echo 'Up = {n : n} | {n : @(n+1)}; Grow = {n : [n|@(n+1)]}; Never = {n : ? @(n+1)};' >endless.flg

# Mistakes show before anything is submitted.
rm job
touch old.dump old.checkpoint
expect_status 2 "$amno" submit show
expect_contains stderr "submit needs -o"
expect_status 2 "$amno" submit show -o new.dump -- --qos high other
expect_status 2 "$amno" submit --resume old.checkpoint -D N=4
expect_status 1 "$amno" submit show -o old.dump
expect_status 1 "$amno" submit show -o new.dump --checkpoint old.checkpoint
expect_contains stderr "--resume"
expect_status 2 "$amno" submit show -o new.dump --stats-json new.dump
expect_status 1 "$amno" submit show -o missing/new.dump
expect_status 1 "$amno" submit --resume missing
expect_status 1 "$amno" submit show -o new.dump -q Nonesuch
expect_status 1 env PATH=/nowhere "$amno" submit show -o new.dump
expect_contains stderr "cannot run sbatch"
expect_status 0 "$amno" submit show -o new.dump --dry-run
[[ ! -e job ]] || fail "a job was submitted"
"$amno" submit show -o new.dump
cmp stdout job

"$amno" submit show -o old.dump --checkpoint old.checkpoint --force
leg 0 ""
expect_output 92 "$amno" show old.dump --count

# Legs follow each other until the job is cancelled, and it can be taken up again.
"$amno" submit endless.flg -q '{: x ? x=Up(0) & x%10000=0}' -o up.dump --time-limit 0.3 -j 1
leg 3 "requeue 7"
leg 3 "requeue 7"
JOB_STATE=COMPLETING leg 3 ""
expect_contains stderr "amno submit --resume up.dump.checkpoint"
"$amno" submit --resume up.dump.checkpoint --time-limit 0.3 -j 1
leg 3 "requeue 7"
expect_status 3 "$amno" show up.dump --format csv
expect_equal "the answers of four legs" "$(seq 0 10000 "$(tail -n 1 stdout)")" "$(cat stdout)"

"$amno" submit endless.flg -q '{: Grow(0)}' -o grow.dump --memory-limit 64M
leg 3 ""
expect_contains stderr "more time would not help"

# An inner search starts again in each leg, so it could be requeued for ever.
"$amno" submit endless.flg -q '{: ? Not[Never](0)}' -o never.dump --time-limit 0.3 -j 1
leg 3 "requeue 7"
leg 3 ""
expect_contains stderr "no progress"
