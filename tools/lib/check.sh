# shellcheck shell=bash
# For a script's `check`, which decides whether a test is skipped. It prints "yes" and exits with 0,
# or prints "no" with the reason and exits with 1.

# require WHAT COMMAND...: answers no unless the command succeeds.
require() {
  "${@:2}" &>/dev/null && return
  echo "no: it needs $1"
  exit 1
}

require_programs() {
  local program
  for program; do
    require "the program $program" command -v "$program"
  done
}
