#!/usr/bin/env bash
# Installs a build, moves it, and uses the program and the library from an empty folder.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$1
export CC=$2
command -v ninja >/dev/null && export CMAKE_GENERATOR=Ninja
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cmake --install "$build" --prefix first >/dev/null
mv first prefix
shared=$scratch/prefix/share/mlptrain
prefix/bin/mlptrain "$shared/configs/net5.toml" --set train.steps=200 --quiet
test -s runs/net5/latest/report.html

expected='value 1.2, slopes 0.9 and 0.8' # of sin(a) * b, where sin(a) is 0.8 and b is 1.5
cmake -S "$shared/examples/c" -B outside "-DCMAKE_PREFIX_PATH=$scratch/prefix" >/dev/null
cmake --build outside >/dev/null
diff <(outside/fit) - <<<"$expected"

PKG_CONFIG_PATH=$(dirname "$(find "$scratch/prefix" -name mlptrain.pc)")
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs mlptrain)
"$CC" -std=c99 -Wall -Wextra -Wpedantic -Werror "$shared/examples/c/fit.c" "${flags[@]}" -lm -o fit
diff <(./fit) - <<<"$expected"

if command -v gfortran >/dev/null; then
  read -ra flags < <(pkg-config --libs mlptrain)
  gfortran -std=f2008 -Wall -Wextra -Werror -fcheck=all "$(pkg-config --variable=fortran_module mlptrain)" \
    "$here/module_test.f90" "${flags[@]}" -o module_test
  ./module_test
  cmake -S "$shared/examples/fortran" -B solver "-DCMAKE_PREFIX_PATH=$scratch/prefix" >/dev/null
  cmake --build solver >/dev/null
  diff <(solver/train_in_solver) - <<<'learnt rate, within 1e-3: T'
fi
