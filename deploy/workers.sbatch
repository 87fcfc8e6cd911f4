#!/bin/sh
# One worker on each node of a Slurm allocation. It ends when the pool has been idle for two minutes.
# See docs/guides/cluster.md.
#SBATCH --job-name=taskbag
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=4:00:00
# This leaves the workers their --grace, and time for their last commits, before the allocation ends.
#SBATCH --signal=TERM@120
set -eu
: "${TASKBAG_STORE:?set it to the URL of the store}"

# Not every version of srun inherits --cpus-per-task.
exec srun --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    taskbag worker --slots "$SLURM_CPUS_PER_TASK" --grace 100 --exit-when-idle 120
