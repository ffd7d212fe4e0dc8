#!/usr/bin/env bash
# A short trial on two ranks of one node, to check a config and the site's MPI before a large job.
# jobs/train.sbatch explains the folder and the requeueing.
#
#   sbatch jobs/debug.sbatch configs/net5.toml --set train.steps=1000
#
#SBATCH --job-name=mlptrain
#SBATCH --nodes=1
#SBATCH --ntasks=2
#SBATCH --hint=nomultithread
#SBATCH --time=00:10:00
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append

# mlptrain-job is installed beside mlptrain, and also lies beside this script, of which SLURM runs a copy.
PATH=$PATH:$(dirname "$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %o | awk 'NR == 1 { print $1 }')")
MAX_REQUEUES=${MAX_REQUEUES:-1} exec mlptrain-job train "$@"
