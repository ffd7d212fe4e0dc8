# shellcheck shell=bash
# Installs what is missing and builds. The scripts in tools/ source this.
#
#   MLPTRAIN_SETUP   apt, conda or none; by default the first of these that is possible
#   MLPTRAIN_BUILD   the build folder; by default build/

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export MLPTRAIN_BUILD=${MLPTRAIN_BUILD:-$ROOT/build}
# shellcheck source=tools/lib/conda.sh
source "$ROOT/tools/lib/conda.sh"

APT_PACKAGES=(g++ cmake ninja-build pkg-config libdnnl-dev libhwy-dev libopenblas-openmp-dev
  libhdf5-dev libcli11-dev libgtest-dev libgmock-dev libtomlplusplus-dev libfmt-dev
  nlohmann-json3-dev zlib1g-dev libmatio-dev libnetcdf-dev libonnx-dev
  libprotobuf-dev libcereal-dev libzip-dev libhwloc-dev libutf8proc-dev libexpat1-dev)
CONDA_PACKAGES=(c-compiler cxx-compiler binutils cmake ninja pkg-config 'onednn=*=*omp*' libhwy
  'openblas=*=*openmp*' 'hdf5=*=nompi*' cli11 gtest gmock tomlplusplus fmt nlohmann_json zlib
  libmatio 'libnetcdf=*=nompi*' libonnx libprotobuf cereal libzip libhwloc libutf8proc expat)

# Prints those of the packages that are not installed.
apt_missing() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      echo "$package"
  done
}

# Fails, having changed nothing, without apt, root or a release that is new enough.
apt_install() {
  have apt-get || return
  local missing as_root=()
  mapfile -t missing < <(apt_missing "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    have sudo || return
    # Only someone in a group that may use sudo is asked for a password.
    sudo -n true 2>/dev/null || [[ -t 0 && " $(id -nG) " =~ \ (sudo|admin|wheel)\  ]] || return
    as_root=(sudo)
  fi
  say "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "Going on with the package lists as they are."
  local highway
  highway=$(apt-cache policy libhwy-dev | awk '$1 == "Candidate:" { print $2 }')
  [[ $highway == [0-9]* ]] && dpkg --compare-versions "$highway" ge 1.0.3 || return
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# Whether the mpicc on PATH builds a program. Having one proves nothing: Debian's comes in
# openmpi-bin, which Octave installs, and the headers come in another package.
mpi_works() {
  have mpicc && have mpiexec &&
    mpicc -x c - -o /dev/null &>/dev/null <<<'#include <mpi.h>
int main(void) { return MPI_Init(0, 0); }'
}

set_up_with_apt() {
  apt_install "${APT_PACKAGES[@]}" || return # First, because mpicc needs a compiler.
  # An MPI that is already there is the one that knows the site's network.
  mpi_works && return
  apt_install libopenmpi-dev openmpi-bin || return
  mpi_works && return
  say "$(command -v mpicc) cannot build a program, so the system's Open MPI is used."
  CMAKE_OPTIONS+=(-DMPI_C_COMPILER=/usr/bin/mpicc.openmpi -DMPIEXEC_EXECUTABLE=/usr/bin/mpiexec.openmpi)
}

# Whether the MPI on PATH is a site's. One that is installed under /usr brings the system's C headers
# along, which do not go with conda-forge's compiler.
have_site_mpi() {
  have mpicc && [[ $(realpath "$(command -v mpicc)") != /usr/bin/* ]] &&
    [[ $(command -v mpicc) != "$MLPTRAIN_CACHE"/build/* ]]
}

set_up_with_conda() {
  if have_site_mpi; then
    conda_environment build-with-site-mpi "${CONDA_PACKAGES[@]}" || return
    CONDA_TOOLS=$MLPTRAIN_CACHE/build-with-site-mpi
    local cc=$CONDA_TOOLS/bin/cc
    if ! OMPI_CC=$cc MPICH_CC=$cc I_MPI_CC=$cc mpi_works; then
      say "$(command -v mpicc) cannot build a program, so conda-forge's Open MPI is used."
      CONDA_TOOLS=
    fi
  fi
  if [[ -z $CONDA_TOOLS ]]; then
    conda_environment build "${CONDA_PACKAGES[@]}" openmpi || return
    CONDA_TOOLS=$MLPTRAIN_CACHE/build
  fi
  export PATH=$CONDA_TOOLS/bin:$PATH
  CMAKE_OPTIONS+=("-DCMAKE_PREFIX_PATH=$CONDA_TOOLS" "-DCMAKE_BUILD_RPATH=$CONDA_TOOLS/lib"
    "-DCMAKE_C_COMPILER=$CONDA_TOOLS/bin/cc" "-DCMAKE_CXX_COMPILER=$CONDA_TOOLS/bin/c++")
}

# Debian has no libparquet, and conda-forge's needs other libraries than the rest. It serves only a
# helper program, so it gets an environment of its own.
provide_parquet() {
  if pkg-config --exists parquet 2>/dev/null; then
    return
  elif conda_environment parquet libparquet; then
    CMAKE_OPTIONS+=("-DMLPTRAIN_PARQUET_ROOT=$MLPTRAIN_CACHE/parquet")
  else
    say "Going on without Parquet."
  fi
}

is_configured() {
  [[ -f $MLPTRAIN_BUILD/build.ninja || -f $MLPTRAIN_BUILD/Makefile ]]
}

set_up() {
  CMAKE_OPTIONS=()
  CONDA_TOOLS=
  local way=${MLPTRAIN_SETUP:-} marker=$MLPTRAIN_BUILD/setup.txt
  # A build folder stays with the libraries that it was configured for, by us or by hand.
  if [[ -z $way && -f $marker ]] && is_configured; then
    way=$(<"$marker")
  elif [[ -z $way && -x $MLPTRAIN_BUILD/mlptrain ]]; then
    way=none
  fi
  case $way in
    none) ;;
    apt) set_up_with_apt ;;
    conda) set_up_with_conda ;;
    "") way=apt && set_up_with_apt || { way=conda && set_up_with_conda; } ;;
    *) say "MLPTRAIN_SETUP is '$way', but it must be apt, conda or none."; false ;;
  esac || {
    say "The libraries could not be installed. docs/install.md shows how to build with your own."
    return 1
  }
  [[ $way == none ]] || { is_configured && [[ ! -x $MLPTRAIN_BUILD/mlptrain-parquet ]]; } || provide_parquet
  mkdir -p "$MLPTRAIN_BUILD"
  echo "$way" >"$marker"
}

# A compiler can take a gigabyte, and a login node has many cores for its memory.
build_jobs() {
  local cores
  cores=$(env -u OMP_NUM_THREADS nproc)
  awk -v most="$((cores < 16 ? cores : 16))" '$1 == "MemAvailable:" {
    jobs = int($2 / 1e6); print (jobs < 1 ? 1 : jobs < most ? jobs : most) }' /proc/meminfo
}

# build TARGET...: all output goes to standard error.
build() {
  set_up || return
  if ! is_configured; then
    # A configure that failed leaves its findings in the cache, and CMake would not look again.
    rm -rf "$MLPTRAIN_BUILD/CMakeCache.txt" "$MLPTRAIN_BUILD/CMakeFiles"
    have ninja && CMAKE_OPTIONS+=(-G Ninja)
    cmake -S "$ROOT" -B "$MLPTRAIN_BUILD" --preset "${MLPTRAIN_PRESET:-release}" \
      --log-level=WARNING "-DMLPTRAIN_WERROR=${MLPTRAIN_WERROR:-OFF}" "${CMAKE_OPTIONS[@]}" >&2 ||
      return
  fi
  cmake --build "$MLPTRAIN_BUILD" --parallel "$(build_jobs)" --target "$@" >&2
}

# What the Python package and its tests need.
python_environment() {
  conda_environment python python=3.12 pybind11 scikit-build-core pip scikit-learn pandas pyarrow openpyxl \
    skl2onnx pytest mpi4py openmpi=4
  export MLPTRAIN_PYTHON=$MLPTRAIN_CACHE/python/bin/python
}

# Adds that package to a configured build, and keeps what is built.
configure_python() {
  cmake -S "$ROOT" -B "$MLPTRAIN_BUILD" --log-level=WARNING -DMLPTRAIN_PYTHON=ON \
    "-DPython_EXECUTABLE=$MLPTRAIN_PYTHON" ${MLPTRAIN_WERROR:+"-DMLPTRAIN_WERROR=$MLPTRAIN_WERROR"} >&2
}

show_path() {
  [[ $(command -v mlptrain) == "$MLPTRAIN_BUILD/mlptrain" ]] && return
  say "To run mlptrain from anywhere:  export PATH=\"$MLPTRAIN_BUILD:${CONDA_TOOLS:+$CONDA_TOOLS/bin:}\$PATH\""
}
