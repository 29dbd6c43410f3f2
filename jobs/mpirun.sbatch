#!/bin/bash
# amno under Open MPI's mpirun, for a Slurm without PMIx. From the top of the source:  sbatch jobs/mpirun.sbatch
# If the time runs out, the search is saved; submit the script again to go on.
#SBATCH --job-name=queens
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=30
# Two minutes before the limit, the signal to save and stop goes to this script (B:), which by then is mpirun.
#SBATCH --signal=B:USR1@120

amno=${AMNO:-build/bin/amno}
checkpoint=queens.checkpoint

if [[ -e $checkpoint ]]; then
    run=(--resume "$checkpoint")
else
    run=(jobs/queens.flg -D N=12 -o queens.dump --checkpoint "$checkpoint" --checkpoint-every 10m)
fi

# Unbound, each rank starts a worker for every core of its node.
exec mpirun --map-by ppr:1:node --bind-to none "$amno" "${run[@]}"
