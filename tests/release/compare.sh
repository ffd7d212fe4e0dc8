#!/usr/bin/env bash
# Holds a build to an earlier release: the same weights, bit for bit, and its runs, models and
# compiled programs still work. Both folders are builds with their program and their library.
#
#   tests/release/compare.sh OLD_SOURCE OLD_BUILD NEW_BUILD
set -euo pipefail
source=$(realpath "$1") old=$(realpath "$2") new=$(realpath "$3")
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# train BUILD RANKS CONFIG FOLDER SETTING...
train() {
  local launcher=() settings=() setting
  (($2 == 1)) || launcher=(mpirun -n "$2")
  for setting in "${@:5}"; do settings+=(--set "$setting"); done
  "${launcher[@]}" "$1/mlptrain" "$3" --quiet --output "$4" "${settings[@]}" 2>log ||
    { cat log >&2; return 1; }
}

# A run's metrics without their seconds, in an order that no layout changes.
curves() {
  cut -d, -f1,2,4- "$1/metrics.csv" | sort
}

# Each dataset and attribute of the old model is in the new one, to the last digit. That may have an
# annex too.
same_model() {
  local parts folder
  mapfile -t parts < <(h5dump --contents=1 old/model.h5 |
    awk '$1 == "dataset" || $1 == "attribute" { print "--" $1 "=" $2 }')
  ((${#parts[@]} > 0))
  for folder in old new; do
    (cd "$folder" && h5dump --format=%.17g "${parts[@]}" model.h5) >"$folder.txt"
  done
  cmp old.txt new.txt
}

# same_weights RANKS CONFIG SETTING...
same_weights() {
  rm -rf old new
  train "$old" "$1" "$2" old "${@:3}"
  train "$new" "$1" "$2" new "${@:3}"
  same_model
  diff <(curves old) <(curves new)
  echo "same weights: $(basename "$2") on $1 rank(s) ${*:3}"
}

# resumes RANKS SETTING...: the release is cut off at a checkpoint, and the new build takes over.
resumes() {
  local settings=("${@:2}" checkpoint.every_steps=130 checkpoint.keep=1000) later
  rm -rf old new
  train "$old" "$1" small.toml old "${settings[@]}"
  cp -r old new
  rm new/summary.json new/model.h5
  mapfile -t later < <(printf '%s\n' new/checkpoints/* | sort -V)
  rm "${later[@]:${#later[@]}/2}"
  train "$new" "$1" small.toml new "${settings[@]}"
  same_model
  diff <(curves old) <(curves new)
  [[ $(sed -n 2p old/metrics.csv) == $(sed -n 2p new/metrics.csv) ]] # with its seconds, so kept
  echo "resumes: $1 rank(s) ${*:2}"
}

for config in "$source"/configs/*.toml; do
  same_weights 1 "$config"
done

cat >small.toml <<END
data = {builtin = "borehole", rows = 2000}
model.hidden = [70, 33]
train.steps = 600
validation.every_steps = 50
END
for optimizer in adam adamw sgd lamb; do
  for backend in fused onednn reference; do
    same_weights 1 small.toml "optimizer.name=$optimizer" "engine.backend=$backend"
  done
  more=("optimizer.name=$optimizer" optimizer.l2=1e-3 optimizer.clip_norm=0.5 model.dropout=0.1
    optimizer.schedule=plateau optimizer.cut_patience=1 validation.patience=3)
  same_weights 1 small.toml "${more[@]}" engine.threads=2
  same_weights 2 small.toml "${more[@]}"
  same_weights 2 small.toml "${more[@]}" engine.shared_memory=false data.shards=2
  same_weights 2 small.toml "${more[@]}" engine.reproducible=true
  resumes 1 "${more[@]}"
done

for ranks in 1 2; do
  resumes "$ranks" optimizer.schedule=cosine
  resumes "$ranks" data.memory_budget=40kB
  resumes "$ranks" ensemble.members=3 validation.patience=2
  resumes "$ranks" 'sweep.optimizer.learning_rate=[1e-3,1e-2]' 'sweep.data.scale=[standard,minmax]'
done

awk 'BEGIN { print "a,b,y"; for (i = 0; i < 99; ++i) print sin(i) "," i % 7 "," i % 3 }' >table.csv
for loss in mse cross_entropy; do
  train "$old" 1 small.toml "$loss" data.file=table.csv ensemble.members=2 "train.loss=$loss"
  "$old/mlptrain" predict "$loss" table.csv -o old.csv
  "$new/mlptrain" predict "$loss" table.csv -o new.csv
  cmp old.csv new.csv
done
echo "same predictions"

cc "$source/examples/c/fit.c" "-I$source/include" "-L$old" -lmlptrain -lm -o fit
diff <(LD_LIBRARY_PATH=$old ./fit) <(LD_LIBRARY_PATH=$new ./fit)
LD_LIBRARY_PATH=$new ldd fit | grep -F "$new/libmlptrain"
LD_LIBRARY_PATH=$new ./fit | grep 'value 1.2'
