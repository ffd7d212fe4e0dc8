#!/usr/bin/env bash
# Searches for the best model. Each rank trains one trial at a time, and the ranks may be anywhere,
# since they seldom talk. Give --time a little less than the job has, so that it need not requeue.
# jobs/train.sbatch explains the folder and the requeueing.
#
#   sbatch --ntasks=256 jobs/tune.sbatch data.csv --targets y --time 50m
#
#SBATCH --job-name=mlptrain
#SBATCH --ntasks=64
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append
set -euo pipefail

source=${1:?name a data file or a config: sbatch jobs/tune.sbatch data.csv --time 50m}
shift
run=${RUN:-runs/$(basename "${source%.*}")/job-$SLURM_JOB_ID}

# Some versions of srun do not inherit --cpus-per-task from the allocation.
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=1 \
  mlptrain tune "$source" --output "$run" "$@" && exit
status=$?

# 75 is a stop with a checkpoint, and 137 a rank that was killed.
if ((status == 75 || status == 137)) && ((${SLURM_RESTART_COUNT:-0} < ${MAX_REQUEUES:-10})); then
  echo "Requeueing job $SLURM_JOB_ID to carry on $run."
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
