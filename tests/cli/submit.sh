#!/bin/bash
# amno submit, with stand-ins for Slurm's commands. tests/cluster/slurm.sh uses the real ones.
source "$(dirname "$0")/../support/helpers.sh"

mkdir "$scratch/bin"
stand_in() {
    printf '#!/bin/bash\n%s\n' "$(cat)" >"$scratch/bin/$1"
    chmod +x "$scratch/bin/$1"
}
stand_in sbatch <<'END'
printf '[%s]' "$@" >"$scratch/sbatch"
env >"$scratch/environment"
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
    --nodes 4 --time 601s --partition 'a b' -- --comment "$odd" --qos '#1'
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
echo 'Up = {n : n} | {n : @(n+1)}; Grow = {n : [n|@(n+1)]};' >endless.flg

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

# sbatch's own forms of a time, and ours. tests/cluster/slurm.sh asks sbatch.
for pair in 30=30 30:01=31 02:30:00=150 1-00:00:00=1440 2-12=3600 1-2:3=1563 0-0:0:1=1 100:00:00=6000 0=0 UNLIMITED=0 \
    infinite=0 -1=0 90s=2 30m=30 1.5h=90 2d=2880; do
    "$amno" submit show -o new.dump --time "${pair%=*}"
    expect_equal "--time ${pair%=*}" "[--time=${pair#*=}]" "$(cat sbatch)"
done
for time in 1.5 1: :1 1:2:3:4 1-2-3 1:2-3 1-2:3:4:5 -5 '1 ' 2w 0m 99999999999999999999 30000-0; do
    expect_status 2 "$amno" submit show -o new.dump --time "$time"
    expect_contains stderr "--time takes"
done

SLURM_MPI_TYPE=pmix_v4 "$amno" submit show -o new.dump
expect_contains job SLURM_MPI_TYPE=pmix_v4

# A job inherits the user's settings, and nothing of the job or task that submits it.
outer=(SLURM_MEM_PER_NODE=100 SLURM_NTASKS=8 SLURM_RESTART_COUNT=1 SLURM_CPU_BIND=mask_cpu:1 SRUN_CPUS_PER_TASK=9
    OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0 PMI_SIZE=1 OMPI_MCA_ess=pmi)
settings=(SLURM_CONF=/a SLURM_MPI_TYPE=pmix SBATCH_QOS=long PMIX_MCA_gds=hash OMPI_MCA_pml=ob1)
env "${outer[@]}" "${settings[@]}" "$amno" submit show -o new.dump
expect_equal "inherited variables" "$(printf '%s\n' "${settings[@]}" | sort)" \
    "$(printf '%s\n' "${outer[@]}" "${settings[@]}" | grep -xFf environment | sort)"
env -u SLURM_JOB_ID SLURM_HINT=nomultithread "$amno" submit show -o new.dump
expect_contains environment SLURM_HINT=

# Of two jobs with the same files, neither goes on with the other's search.
# two_jobs OPTIONS...: both wait in the queue, and then the first has a leg.
two_jobs() {
    rm -f same.*
    "$amno" submit endless.flg -q '{: x ? x=Up(0) & x%10000=0}' --time-limit 0.3 -j 1 "$@"
    cp job first
    "$amno" submit endless.flg -q '{: x ? x=Up(1) & x%10000=1}' --time-limit 0.3 -j 1 "$@"
    cp job second
    cp first job
    leg 3 "requeue 7"
}
# refused_leg SCRIPT
refused_leg() {
    local before
    before=$(cksum same.*)
    cp "$1" job
    leg 2 ""
    expect_contains stderr "belongs to another run"
    expect_equal "the other job's files" "$before" "$(cksum same.*)"
}
two_jobs -o same.dump
refused_leg second
SLURM_JOB_ID=8 SLURM_RESTART_COUNT=1 refused_leg second
SLURM_JOB_ID=8 refused_leg first
two_jobs --count --all --checkpoint same.checkpoint
refused_leg second
two_jobs -o same.dump --force
"$amno" submit --resume same.dump.checkpoint
cp job resumed
cp second job
SLURM_JOB_ID=8 leg 3 "requeue 8"
SLURM_RESTART_COUNT=1 refused_leg first
refused_leg resumed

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

# A long operation starts again in each leg, so it could be requeued for ever.
"$amno" submit endless.flg -q '{: Pow(3,900000000)%7}' -o never.dump --time-limit 0.1 -j 1 --memory-limit 2G
leg 3 "requeue 7"
leg 3 ""
expect_contains stderr "no progress"
