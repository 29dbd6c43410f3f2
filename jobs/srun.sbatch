#!/bin/bash
# amno under srun. From the top of the source:  sbatch jobs/srun.sbatch
# If the time runs out, the search is saved; submit the script again to go on.
#SBATCH --job-name=queens
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=30
# Two minutes before the limit, every rank gets the signal to save and stop.
#SBATCH --signal=USR1@120

amno=${AMNO:-build/bin/amno}
checkpoint=queens.checkpoint

if [[ -e $checkpoint ]]; then
    run=(--resume "$checkpoint")
else
    run=(jobs/queens.flg -D N=12 -o queens.dump --checkpoint "$checkpoint" --checkpoint-every 10m)
fi

# Unbound, each rank starts a worker for every core of its node. MPICH needs pmi2 in place of pmix.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpu-bind=none --kill-on-bad-exit=1 "$amno" "${run[@]}"
