# shellcheck shell=bash
# Provides what some tests would otherwise skip for, and moves to the top of the checkout.

# shellcheck source=tools/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../tools/lib/setup.sh"
cd "$ROOT" || exit

apt_install dataset-fashion-mnist libsimgrid-dev iproute2 slurmctld slurmd slurm-client munge \
  libblas3 gfortran octave chromium
conda_environment onnxruntime 'onnxruntime-cpp=*=*cpu*'
export MLPTRAIN_ONNXRUNTIME=$MLPTRAIN_CACHE/onnxruntime
python_environment
if [[ -z ${MLPTRAIN_SAMPLE_DATA:-} && -d $ROOT/../shared/data ]]; then
  export MLPTRAIN_SAMPLE_DATA=$ROOT/../shared/data
fi
