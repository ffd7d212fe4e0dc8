# shellcheck shell=sh
# run_command.sh FOLDER VERBOSE: runs FOLDER/command.sh, and leaves `log` and `status` beside it.

# MATLAB's own library path would give the program MATLAB's HDF5, MPI and C++ libraries.
unset LD_LIBRARY_PATH LD_PRELOAD
if [ -n "${MLPTRAIN_LIBRARY_PATH:-}" ]; then
  export LD_LIBRARY_PATH="$MLPTRAIN_LIBRARY_PATH"
fi

# If a launcher started MATLAB, the program must not take itself for a rank of that job.
unset OMPI_COMM_WORLD_SIZE OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK PMI_SIZE MV2_COMM_WORLD_SIZE \
  PALS_RANKID ALPS_APP_PE SLURM_STEP_NUM_TASKS

run() {
  sh "$1/command.sh" 2>&1
  echo $? >"$1/status"
}

echo 1 >"$1/status"
if [ "$2" = 1 ]; then
  run "$1" | tee "$1/log"
else
  run "$1" >"$1/log"
fi
