#!/usr/bin/env bash
# Arrays, interactive shells, PMI-2 and extended jobs, under a real SLURM. Usage: site_test.sh PROGRAM
set -euo pipefail
# shellcheck source=tests/support/slurm.sh
source "$(dirname "$0")/../support/slurm.sh"

cat >c.toml <<END
data = {builtin = "borehole", rows = 200}
model.hidden = [4]
train.steps = 10
validation.every_steps = 1e9
END
endless=(c.toml --set train.steps=1e11)

# Of an array, only the task that stopped is requeued. The last one has the array's own id.
array=$(sbatch --parsable --array=1-2 --nodes=1 --ntasks=1 --output=mlptrain-%a.log \
  "$root/jobs/train.sbatch" "${endless[@]}")
wait_until has_started 1 1
wait_until has_started 2 1
scancel --signal=USR1 "${array}_2"
wait_until is_in "${array}_2" PENDING
is_in "${array}_1" RUNNING
test -s "runs/c/job-$array/task-2/model.h5"
scancel "$array"

# An error on one rank of two: the other is killed, and under PMI-2 srun ends with 137.
mkdir failing
cat >failing/mlptrain <<END
#!/usr/bin/env bash
# As under PMI-2, which this Open MPI lacks: the program has its say, and then the step is killed.
"$2" "\$@"
kill -KILL \$\$
END
chmod +x failing/mlptrain
job=$(PATH=$PWD/failing:$PATH sbatch --parsable --nodes=1 --ntasks=1 "$root/jobs/train.sbatch" c.toml \
  --set optimizer.learning_rate=1e30)
wait_until is_in "$job" FAILED
scontrol show job "$job" | grep -q 'Restarts=0 .*ExitCode=1:0'

# A rank that is really killed earns a requeue.
job=$(sbatch --parsable --nodes=1 --ntasks=1 "$root/jobs/train.sbatch" "${endless[@]}")
wait_until has_started "$job" 1
read -r _ process _ <"runs/c/job-$job/.mlptrain-lock"
kill -KILL "$process"
wait_until is_in "$job" PENDING
scancel "$job"

# In an interactive shell of two tasks, a program is alone, and a step from it is not.
cat >shell.sh <<END
if [[ \$SLURM_PROCID == 0 ]]; then
  mlptrain c.toml --output alone
  srun --overlap --mpi=pmix --ntasks=2 mlptrain c.toml --output both </dev/null
fi
END
for mpi in none pmix; do
  timeout 60 script --quiet --command "srun --mpi=$mpi --ntasks=2 --pty bash shell.sh" pty.log </dev/null >/dev/null
  grep -q '"ranks": 1' alone/summary.json
  grep -q '"ranks": 2' both/summary.json
  rm -r alone both
done

timeout 60 script --quiet --command "srun --ntasks=2 --pty timeout 30 mlptrain c.toml --output wrapped" \
  pty.log </dev/null >/dev/null
grep -q '"ranks": 2' wrapped/summary.json

# An end that SLURM has since put off stops nothing, whether it has passed or not.
for offset in -100 2; do
  srun --mpi=none --time=60 env "SLURM_JOB_END_TIME=$((EPOCHSECONDS + offset))" \
    mlptrain "${endless[@]}" --set train.time_limit=2.5 --output "end$offset" 2>end.log || true
  awk '$1 == "\"seconds\":" && $2 + 0 > 2 { found = 1 } END { exit !found }' "end$offset/summary.json"
done
grep -q 'so the run goes on' end.log

# The shipped script sends the libraries along with the program, and asks for whole cores.
job=$(sbatch --parsable --ntasks=2 "$root/jobs/ten-thousand-ranks.sbatch" "${endless[@]}")
wait_until has_started "$job" 1
test -d "mlptrain-${job}_libs"
scontrol show job "$job" | grep -q 'ReqB:S:C:T=0:0:\*:1'
scancel "$job"
