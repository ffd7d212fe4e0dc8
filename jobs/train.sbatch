#!/usr/bin/env bash
# Trains one network on a SLURM allocation, with one rank on each core. mlptrain must be on PATH,
# built against the site's MPI.
#
#   sbatch --nodes=4 --ntasks-per-node=64 jobs/train.sbatch configs/net5.toml [--set KEY=VALUE]...
#
# The run goes to runs/<config>/job-<id>. Two minutes before the time limit it saves and stops with
# exit code 75. To carry it on, submit again with that folder in RUN:
#
#   RUN=runs/net5/job-1234 sbatch --nodes=4 --ntasks-per-node=64 jobs/train.sbatch configs/net5.toml
#
# If srun does not start MPI programs by default at your site, export SLURM_MPI_TYPE=pmix.
#
#SBATCH --job-name=mlptrain
#SBATCH --nodes=1
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --output=mlptrain-%j.log
#SBATCH --open-mode=append
set -euo pipefail

config=${1:?name a config: sbatch jobs/train.sbatch configs/net5.toml}
shift
run=${RUN:-runs/$(basename "$config" .toml)/job-$SLURM_JOB_ID}

# Some versions of srun do not inherit --cpus-per-task from the allocation.
exec srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=1 \
  mlptrain "$config" --output "$run" "$@"
