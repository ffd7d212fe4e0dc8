#!/usr/bin/env bash
# One config on 10,000 ranks, a core each. First see what they would gain:
#
#   mlptrain plan configs/net5.toml --ranks 10000
#   sbatch jobs/ten-thousand-ranks.sbatch configs/net5.toml [--set KEY=VALUE]...
#
# For one model, set train.min_rows_per_rank, so that the batch grows to feed them all. For a sweep
# or an ensemble, they split into a group for each member. jobs/train.sbatch explains the folder and
# the requeueing.
#
#SBATCH --job-name=mlptrain
#SBATCH --ntasks=10000
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append
set -euo pipefail

config=${1:?name a config: sbatch jobs/ten-thousand-ranks.sbatch configs/net5.toml}
shift
run=${RUN:-runs/$(basename "$config" .toml)/job-$SLURM_JOB_ID}

# --bcast copies the program to each node, so that 10,000 ranks do not load it from one file server.
srun --cpu-bind=cores --distribution=block:block --kill-on-bad-exit=1 --bcast="/tmp/mlptrain-$SLURM_JOB_ID" \
  "$(command -v mlptrain)" "$config" --output "$run" "$@" && exit
status=$?

# 75 is a stop with a checkpoint, and 137 a rank that was killed.
if ((status == 75 || status == 137)) && ((${SLURM_RESTART_COUNT:-0} < ${MAX_REQUEUES:-10})); then
  echo "Requeueing job $SLURM_JOB_ID to carry on $run."
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
