#!/bin/bash
# amno submit and the scripts in jobs/, on a private Slurm of four nodes.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/slurm.sh"
enter_slurm LIMIT=220

has_left() { [[ -z $(squeue --noheader --jobs="$1" --states=PD,CF,R,CG,RQ) ]]; }
job_has() { grep -qwF -- "$2" < <(scontrol show job "$1"); }
answers() { "$amno" show "$1" --count 2>/dev/null || true; }
has_more_than() { (($(answers "$1")+0 > $2)); }
expect_job() { job_has "$1" "$2" || fail "no $2 in job $1"$'\n'"$(scontrol show job "$1" && cat "slurm-$1.out")"; }

mkdir "$scratch/a b'\$x %j"
cd "$scratch/a b'\$x %j"
cp "$root/jobs/queens.flg" $'queens "%j"\n.flg'
dump=$'$out \'%j\'\n.dump'

# Each signal is sent when the dump has grown, so it meets a leg that is under way. The first goes to the script, as
# Slurm's warning does; the second goes to the ranks.
job=$("$amno" submit queens*.flg -D N=14 -o "$dump" --nodes 4 --time 10m -j 1 -- --parsable --comment 'a "#b')
count=0 restarts=0
for target in --batch --quiet; do
    await has_more_than "$dump" "$count"
    scancel "$target" --signal=USR1 "$job"
    await job_has "$job" "Restarts=$((++restarts))"
    await job_has "$job" JobState=PENDING
    count=$(answers "$dump")
    echo "leg $restarts ended with $count answers"
    ((count < 365596)) || fail "the search ended before the signal"
done

# A cancelled job stays cancelled, and can be taken up on other nodes.
await has_more_than "$dump" "$count"
scancel "$job"
await has_left "$job"
expect_job "$job" JobState=CANCELLED
expect_job "$job" Restarts=2
job=$("$amno" submit --resume "$dump.checkpoint" --nodes 2 -j 1 -- --parsable)
await has_left "$job"
expect_job "$job" JobState=COMPLETED
expect_output 365596 "$amno" show "$dump" --count
expect_equal "distinct answers" 365596 "$("$amno" show "$dump" --sort | uniq | wc -l)"
[[ ! -e $dump.checkpoint ]] || fail "the checkpoint is left"

# sbatch reads the script's own directives as they were meant.
job=$("$amno" submit queens*.flg -o held.dump --nodes 3 --time 2h --dry-run -- --hold --comment 'a "#b\c' |
    sbatch --parsable)
expect_output '3 2:00:00 a "#b\c' squeue --noheader --jobs="$job" --format='%D %l %k'
scancel "$job"

for time in 30 30:01 02:30:00 1-00:00:00 2-12 1-2:3 0-0:0:1 100:00:00 0 UNLIMITED infinite -1; do
    ours=$("$amno" submit queens*.flg -o held.dump --time "$time" -- --hold --parsable)
    job=$(sbatch --time="$time" --hold --parsable --wrap true)
    expect_output "$(squeue --noheader --jobs="$job" --format=%l)" squeue --noheader --jobs="$ours" --format=%l
    scancel "$job" "$ours"
done

# A task may use other commands around its one run, and can submit a job of another shape.
cp "$root/jobs/queens.flg" small.flg
# shellcheck disable=SC2016
expect_output 92 srun --mpi=pmix --nodes=2 bash -c '"$amno" --version >/dev/null && "$amno" check small.flg &&
    "$amno" small.flg --count && ! "$amno" small.flg'
expect_contains "$scratch/stderr" "may do so only once"
expect_status 2 srun --mpi=none --nodes=2 "$amno" small.flg
expect_output $'92\n92' srun --mpi=none --nodes=2 "$amno" small.flg --count --no-mpi
for launcher in 'srun --mpi=pmi2' mpirun; do
    read -ra words <<<"$launcher"
    expect_output 92 salloc --nodes=2 "${words[@]}" -n 1 env -u SLURM_MPI_TYPE \
        srun --overlap --mpi=pmix --nodes=2 --ntasks=2 --nodelist=n1,n2 "$amno" small.flg --count
done
for launcher in 'srun --mpi=pmix' 'salloc --mem=1 mpirun'; do
    read -ra words <<<"$launcher"
    job=$(SLURM_MEM_PER_NODE=1 "${words[@]}" -n 1 "$amno" submit small.flg -o inner.dump --force --nodes 2 \
        --memory-limit 1G -- --parsable --mem-per-cpu=1)
    await has_left "$job"
    expect_job "$job" JobState=COMPLETED
    expect_output 92 "$amno" show inner.dump --count
done

cd "$scratch"
mkdir jobs
cp "$root/jobs/queens.flg" jobs
for launcher in srun mpirun; do
    rm -f queens.dump
    job=$(AMNO=$amno sbatch --parsable "$root/jobs/$launcher.sbatch")
    await has_left "$job"
    expect_job "$job" JobState=COMPLETED
    expect_output 14200 "$amno" show queens.dump --count
done
