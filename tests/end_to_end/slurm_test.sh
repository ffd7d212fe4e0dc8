#!/usr/bin/env bash
# Submits the shipped job scripts to a real SLURM. Usage: slurm_test.sh PROGRAM
set -euo pipefail
# shellcheck source=tests/support/slurm.sh
source "$(dirname "$0")/../support/slurm.sh"

# submit SCRIPT CONFIG SETTING...
submit() {
  sbatch --parsable --nodes=1 --ntasks=2 "$root/jobs/$1.sbatch" "$root/configs/$2.toml" "${@:3}"
}

# signal_and_requeue JOB STARTS
signal_and_requeue() {
  wait_until has_started "$1" "$2"
  scancel --signal=USR1 "$1"
  wait_until is_in "$1" PENDING
  sleep 3 # A start in the second of the requeue gets a credential that has been revoked.
  scontrol update "JobId=$1" StartTime=now # Else it waits for two minutes.
}

for pair in train:net5 sweep:sweep; do
  script=${pair%:*}
  config=${pair#*:}
  whole=$(submit debug "$config" --set train.steps=20000)
  wait_until is_in "$whole" COMPLETED
  cut=$(submit "$script" "$config" --set train.steps=20000 --fresh)
  signal_and_requeue "$cut" 1
  wait_until is_in "$cut" COMPLETED
  grep -q '^Stopped' "mlptrain-$cut.log"
  grep -q 'resuming' "mlptrain-$cut.log"
  cmp "runs/$config/job-$whole/model.h5" "runs/$config/job-$cut/model.h5"
done

job=$(submit tune net5 --trials 3 --set train.steps=90 --set data.rows=500)
wait_until is_in "$job" COMPLETED
test -s "runs/net5/job-$job/best.toml"

# Once its requeues are used up, a job that stops stays stopped.
job=$(MAX_REQUEUES=0 submit ten-thousand-ranks net5 --set train.time_limit=0.1)
wait_until is_in "$job" FAILED
grep -q '^Stopped' "mlptrain-$job.log"

# Tasks that MPI does not join up.
printf '1,2\n3,4\n5,7\n' >a.csv
for command in "$root/configs/net5.toml" "qr a.csv" "svd a.csv --rank 1"; do
  status=0
  # shellcheck disable=SC2086
  srun --mpi=none --ntasks=3 mlptrain $command --output roots.h5 2>roots.log || status=$?
  [[ $status == 2 && $(grep -c 'separate rank 0' roots.log) == 1 && ! -e roots.h5 ]]
done
