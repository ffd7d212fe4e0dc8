#!/usr/bin/env bash
# A sweep or an ensemble. One rank for each member serves best, and the ranks may be anywhere, since
# they seldom talk. jobs/train.sbatch explains the folder and the requeueing.
#
#   sbatch --ntasks=12 jobs/sweep.sbatch configs/sweep.toml
#
#SBATCH --job-name=mlptrain
#SBATCH --ntasks=12
#SBATCH --hint=nomultithread
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append

# mlptrain-job is installed beside mlptrain, and also lies beside this script, of which SLURM runs a copy.
PATH=$PATH:$(dirname "$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %o | awk 'NR == 1 { print $1 }')")
exec mlptrain-job train "$@"
