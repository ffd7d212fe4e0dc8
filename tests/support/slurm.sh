# shellcheck shell=bash
# Starts the script that sources it again, beside a private SLURM. Its argument is the program.
root=$(cd "$(dirname "$0")/../.." && pwd)
if [[ $1 != inside ]]; then
  "$root/tools/test-slurm" check || exit 77 # Reported as a skip.
  exec "$root/tools/test-slurm" "$(realpath "$0")" inside "$(realpath "$1")"
fi
cd "$SLURM_HOME" || exit
mkdir bin
ln -s "$2" bin/mlptrain
PATH=$PWD/bin:$PATH
export TMPDIR=$PWD
trap 'echo "Failed on line $LINENO."; squeue; tail -n 20 ./*.log' ERR
set -E

wait_until() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline))
    sleep 0.1
  done
}

is_in() {
  [[ $(squeue --noheader --states=all --jobs "$1" --format %T) == "$2" ]]
}

has_started() {
  [[ $(grep -cs '^Run ' "mlptrain-$1.log") == "$2" ]]
}
