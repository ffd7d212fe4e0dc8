# shellcheck shell=bash
# Environments from conda-forge, kept in the user's cache. They need no root.

MLPTRAIN_CACHE=${MLPTRAIN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mlptrain}

say() {
  printf '%s\n' "$*" >&2
}

have() {
  command -v "$1" >/dev/null 2>&1
}

conda_program() {
  local program
  for program in micromamba mamba conda; do
    have "$program" && echo "$program" && return
  done
  say "Installing from conda-forge takes micromamba, mamba or conda, and none is on PATH."
  say "Try 'module load conda', or get micromamba, which is one file and needs no root:"
  say "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  return 1
}

# conda_environment NAME PACKAGE...: makes $MLPTRAIN_CACHE/NAME unless it has these packages.
conda_environment() {
  local prefix=$MLPTRAIN_CACHE/$1 program
  shift
  [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return
  program=$(conda_program) || return
  say "Installing from conda-forge into $prefix: $*"
  MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$MLPTRAIN_CACHE/micromamba} \
    "$program" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "$@" >&2 || return
  echo "$*" >"$prefix/.packages"
}
