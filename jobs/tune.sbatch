#!/usr/bin/env bash
# Searches for the best model. Each rank trains one trial at a time, and the ranks may be anywhere,
# since they seldom talk. Give --time a little less than the job has, so that it need not requeue.
# jobs/train.sbatch explains the folder and the requeueing.
#
#   sbatch --ntasks=256 jobs/tune.sbatch data.csv --targets y --time 50m
#
#SBATCH --job-name=mlptrain
#SBATCH --ntasks=64
#SBATCH --hint=nomultithread
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append

# mlptrain-job is installed beside mlptrain, and also lies beside this script, of which SLURM runs a copy.
PATH=$PATH:$(dirname "$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %o | awk 'NR == 1 { print $1 }')")
exec mlptrain-job tune "$@"
