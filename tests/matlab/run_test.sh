#!/usr/bin/env bash
# run_test.sh TEST PROGRAM LAUNCHER: runs one of the scripts here in Octave, in an empty folder.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

if ! command -v octave-cli >/dev/null || ! ldd "$2" | grep matio >/dev/null; then
  echo "Skipped: install the package octave, and build with libmatio-dev."
  exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export TMPDIR="$scratch/it's \$odd" MLPTRAIN_PROGRAM=$2 MLPTRAIN_LAUNCHER=$3
mkdir "$TMPDIR"

# Lets Open MPI 4 and 5 run as root and on too few cores, and keeps them on this machine.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo \
  OMPI_MCA_odls_base_sigkill_timeout=0 ASAN_OPTIONS=detect_leaks=0

octave-cli --quiet --norc --no-history --path "$here/../../matlab" --path "$here" --eval "$1"

if compgen -G "$TMPDIR/mlptrain-*"; then
  echo "These temporary folders were left behind."
  exit 1
fi
