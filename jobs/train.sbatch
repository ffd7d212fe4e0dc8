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
# If srun does not start MPI programs by default at your site, export SLURM_MPI_TYPE=pmix.
#
#SBATCH --job-name=mlptrain
#SBATCH --nodes=2
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append
set -euo pipefail

config=${1:?name a config: sbatch jobs/train.sbatch configs/net5.toml}
shift
run=${RUN:-runs/$(basename "$config" .toml)/job-$SLURM_JOB_ID}

# Some versions of srun do not inherit --cpus-per-task from the allocation.
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=1 \
  mlptrain "$config" --output "$run" "$@" && exit
status=$?

# 75 is a stop with a checkpoint, and 137 a rank that was killed.
if ((status == 75 || status == 137)) && ((${SLURM_RESTART_COUNT:-0} < ${MAX_REQUEUES:-10})); then
  echo "Requeueing job $SLURM_JOB_ID to carry on $run."
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
