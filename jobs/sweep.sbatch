#!/usr/bin/env bash
# A sweep or an ensemble. One rank for each member serves best, and the ranks may be anywhere, since
# they seldom talk. jobs/train.sbatch explains the folder and the requeueing.
#
#   sbatch --ntasks=12 jobs/sweep.sbatch configs/sweep.toml
#
#SBATCH --job-name=mlptrain
#SBATCH --ntasks=12
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append
set -euo pipefail

config=${1:?name a config: sbatch jobs/sweep.sbatch configs/sweep.toml}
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
