#!/usr/bin/env bash
# Trains one network on several nodes, with one rank on each core. mlptrain must be on PATH, built
# against the site's MPI.
#
#   sbatch --nodes=4 --ntasks-per-node=64 jobs/train.sbatch configs/net5.toml [--set KEY=VALUE]...
#
# The run goes to runs/<config>/job-<id>, or to the folder in RUN. Two minutes before the time limit
# it saves, and the job requeues itself, up to MAX_REQUEUES times. To go on after that:
#
#   RUN=runs/net5/job-1234 sbatch --nodes=4 --ntasks-per-node=64 jobs/train.sbatch configs/net5.toml
#
# With --array, each task has a folder task-<index> in that one, and is requeued on its own.
# If srun does not start MPI programs by default at your site, export SLURM_MPI_TYPE=pmix.
#
#SBATCH --job-name=mlptrain
#SBATCH --nodes=2
#SBATCH --hint=nomultithread
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append

# mlptrain-job is installed beside mlptrain, and also lies beside this script, of which SLURM runs a copy.
PATH=$PATH:$(dirname "$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %o | awk 'NR == 1 { print $1 }')")
exec mlptrain-job train "$@"
