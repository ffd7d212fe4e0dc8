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
#SBATCH --hint=nomultithread
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append

# mlptrain-job is installed beside mlptrain, and also lies beside this script, of which SLURM runs a copy.
PATH=$PATH:$(dirname "$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %o | awk 'NR == 1 { print $1 }')")
# These copy the program and its libraries to each node, so that 10,000 ranks do not load them from
# one file server.
exec mlptrain-job --bcast="${TMPDIR:-/tmp}/mlptrain-$SLURM_JOB_ID" --send-libs=yes \
  --distribution=block:block train "$@"
