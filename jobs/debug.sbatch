#!/usr/bin/env bash
# A short trial on two ranks of one node, to check a config and the site's MPI before a large job.
# jobs/train.sbatch explains the folder and the requeueing.
#
#   sbatch jobs/debug.sbatch configs/net5.toml --set train.steps=1000
#
#SBATCH --job-name=mlptrain
#SBATCH --nodes=1
#SBATCH --ntasks=2
#SBATCH --time=00:10:00
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append
set -euo pipefail

config=${1:?name a config: sbatch jobs/debug.sbatch configs/net5.toml}
shift
run=${RUN:-runs/$(basename "$config" .toml)/job-$SLURM_JOB_ID}

# Some versions of srun do not inherit --cpus-per-task from the allocation.
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=1 \
  mlptrain "$config" --output "$run" "$@" && exit
status=$?

# 75 is a stop with a checkpoint, and 137 a rank that was killed.
if ((status == 75 || status == 137)) && ((${SLURM_RESTART_COUNT:-0} < ${MAX_REQUEUES:-1})); then
  echo "Requeueing job $SLURM_JOB_ID to carry on $run."
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
