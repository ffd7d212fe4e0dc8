#include "config/keys.hpp"

#include <cfloat>

#include "config/like.hpp"
#include "config/sweep.hpp"
#include "optim/registry.hpp"

namespace mlptrain::config {
namespace {

constexpr size_t most_lines = 1'000'000'000'000;

constexpr bool by_default = true;
constexpr bool for_example = false;

constexpr size_t any_seed = INT64_MAX;
constexpr size_t any_count = 1'000'000'000'000;
constexpr size_t widest_layer = size_t{1} << 24;

constexpr double below_one = 1 - DBL_EPSILON / 2;
constexpr Interval fraction{0, below_one, "from 0 to below 1"};
constexpr Interval positive{DBL_MIN, DBL_MAX, "above 0"};
constexpr Interval not_negative{0, DBL_MAX, "of at least 0"};

std::vector<Key> data_keys(Config::DataSection& data) {
  return {
      {"data.file", paths(data.files), R"("data.csv")", for_example,
       "The samples, in any format that mlptrain reads.", OnResume::by_content},
      {"data.combine", choice(data.reading.combine, std::array{"rows", "columns"}), R"("rows")",
       by_default,
       "Whether several files are read one after another, or hold different variables of the same "
       "rows. What those share, such as a coordinate, must agree.",
       OnResume::by_content},
      {"data.targets_file", paths(data.targets_files), R"("labels.csv")", for_example,
       "Targets that are kept apart, one file for each in `file`.", OnResume::by_content},
      {"data.builtin", choice(data.builtin, {{"borehole", Builtin::borehole}}), R"("borehole")",
       for_example, "A built-in function, in place of `file`."},
      {"data.rows", whole(data.rows, 1, any_count), "100000", by_default,
       "How many samples to draw from `builtin`."},
      {"data.inputs", names(data.columns.inputs), R"(["cement", "age"])", for_example,
       "Columns or arrays. `x[3]` is one column of the array `x`. Without it, all but the targets, "
       "the weights, the groups, the derivatives and identifiers."},
      {"data.targets", names(data.columns.targets), R"(["strength"])", for_example,
       "Without it, the last column or array, or all of `targets_file`."},
      {"data.weights", name(data.columns.weights), R"("w")", for_example,
       "A column that multiplies each row's part in the gradient."},
      {"data.categorical", names(data.columns.categorical), R"(["zone"])", for_example,
       "Inputs that are categories though they look like numbers or identifiers. Other text "
       "columns are found without it."},
      {"data.log", names_or_none(data.columns.log), "[]", by_default,
       "Positive inputs or targets that the network sees as logarithms. The model takes and gives "
       "the values themselves."},
      {"data.signed_log", sizes_by_name(data.columns.signed_log), "{flux = 1e-6}", for_example,
       "The same for columns that reach or cross zero: asinh(x / size), which is a line within "
       "that "
       "size of zero, and a logarithm far outside."},
      {"data.derivatives", names_by_two_names(data.columns.derivatives),
       R"({thrust = {mach = "dthrust_dmach"}})", for_example,
       "Columns that hold known slopes, which training then fits too. A cell may be empty. It can "
       "also be written as sections, such as `[data.derivatives.thrust]`."},
      {"data.missing", choice(data.missing, missing_names), R"("error")", by_default,
       "What becomes of a row that lacks a value. `mean` fills in inputs, and drops a row that "
       "lacks a target."},
      {"data.delimiter",
       choice(data.reading.delimiter,
              {{"auto", 0}, {",", ','}, {";", ';'}, {"|", '|'}, {"tab", '\t'}, {"space", ' '}}),
       R"("auto")", by_default, "Between the columns of a text file.", OnResume::by_content},
      {"data.decimal", choice(data.reading.decimal, {{"auto", 0}, {".", '.'}, {",", ','}}),
       R"("auto")", by_default,
       "A text file's decimal mark. Once it is named, numbers may have thousands separators.",
       OnResume::by_content},
      {"data.header", flag_or_auto(data.reading.header), R"("auto")", by_default,
       "Whether the first row of a text file names the columns.", OnResume::by_content},
      {"data.header_line", whole_or_auto(data.reading.header_line, most_lines), R"("auto")",
       by_default, "The line of a text file that names the columns, from 1.", OnResume::by_content},
      {"data.first_line", whole_or_auto(data.reading.first_line, most_lines), R"("auto")",
       by_default, "The line of the table's first row.", OnResume::by_content},
      {"data.last_line", whole_or_auto(data.reading.last_line, most_lines), R"("auto")", by_default,
       "The line of its last row.", OnResume::by_content},
      {"data.sheet", name(data.reading.sheet), R"("Run 2")", for_example,
       "Of an `.xlsx` file. Without it, the first visible one that holds a table.",
       OnResume::by_content},
      {"data.encoding", name(data.reading.encoding), R"("auto")", by_default,
       "That of a text file, by any name that iconv knows.", OnResume::by_content},
      {"data.missing_values", numbers_or_words(data.reading.missing_values), R"([-999, "n.m."])",
       for_example, "Numbers and words that stand for a missing value, in any column.",
       OnResume::by_content},
      {"data.samples", choice(data.reading.samples, std::array{"auto", "rows", "columns"}),
       R"("auto")", by_default,
       "Whether arrays have their samples along the first axis, or the last.",
       OnResume::by_content},
      {"data.sample_dims", names(data.reading.sample_dims), R"(["time", "column"])", for_example,
       "For NetCDF: each point of these dimensions is a row. Without it, each variable's first."},
      {"data.scale",
       choice(data.scale, {{"standard", Scale::standard},
                           {"minmax", Scale::minmax},
                           {"none", Scale::none},
                           {"robust", Scale::robust},
                           {"symmetric", Scale::symmetric}}),
       R"("standard")", by_default,
       "Brings inputs and regression targets to mean 0 and deviation 1, or into 0 to 1. "
       "`symmetric` "
       "is into -1 to 1. `robust` takes the median and the interquartile range, and then clips "
       "inputs softly at 3. It is fitted on the training rows and stored in the model."},
      {"data.bins", whole(data.bins, 2, 1000), "16", for_example,
       "Gives each numeric input up to this many more, each a smooth step across one bin between "
       "its quantiles. It suits noisy tables with thresholds."},
      {"data.pca", whole(data.pca, 1, widest_layer), "32", for_example,
       "Projects the scaled inputs on this many principal components. The model keeps the "
       "projection."},
      {"data.whiten", flag(data.whiten), "false", by_default,
       "Gives each of those components a deviation of 1."},
      {"data.shards", whole(data.shards, 1, 100'000), "1", by_default,
       "Cuts the rows into parts that each supply an equal share of every batch. A node reads and "
       "holds only its own."},
      {"data.shuffle_window", whole(data.shuffle_window, 1, any_count), "100000", for_example,
       "Shuffles each shard as blocks, and its rows only within windows of about this many. "
       "Without "
       "it, data that outgrows `memory_budget` gets a window that fits."},
      {"data.memory_budget", byte_count(data.memory_budget), R"("8GB")", for_example,
       "The memory for data on each node. HDF5, NetCDF and Parquet files that need more are "
       "streamed.",
       OnResume::free},
  };
}

std::vector<Key> validation_keys(Config::ValidationSection& validation, std::string& groups) {
  return {
      {"validation.fraction", real(validation.fraction, fraction), "0.1", by_default,
       "The share of rows held out. 0 turns validation off."},
      {"validation.folds", whole(validation.folds, 2, 1000), "5", for_example,
       "Cross-validation, in place of `fraction`: each fold is held out from a network of its own. "
       "The "
       "scores are out of fold, and the model is the mean of those networks."},
      {"validation.split",
       choice(validation.split, std::array{"auto", "random", "stratified", "tail"}), R"("auto")",
       by_default,
       "Which rows those are. `tail` suits a time series. `auto` is stratified for a classifier, "
       "unless its data is sharded or streamed, and else random."},
      {"validation.groups", name(groups), R"("site")", for_example,
       "A column, or a dimension in `data.sample_dims`, whose rows of one value stay on one side "
       "of "
       "the split. It is no input, unless `data.inputs` names it."},
      {"validation.file", paths(validation.files), R"("test.csv")", for_example,
       "Validation samples, in place of `fraction`.", OnResume::by_content},
      {"validation.targets_file", paths(validation.targets_files), R"("test-labels.csv")",
       for_example, "Their targets, if those are kept apart.", OnResume::by_content},
      {"validation.seed", whole(validation.seed, 0, any_seed), "0", by_default,
       "Chooses the held-out rows, which stay put when `seed` changes."},
      {"validation.max_rows", whole(validation.max_rows, 1, any_count), "100000", for_example,
       "Caps the validation rows. Without it, those of data that outgrows `data.memory_budget` "
       "take "
       "an eighth of that at most."},
      {"validation.every_steps", whole(validation.every_steps, 1, any_count), "1000", for_example,
       "Steps between rows of `metrics.csv`. Without it, at most 100 rows: at the ends of epochs "
       "if `epochs` is set, and else far enough apart to cost about 2% of the time."},
      {"validation.patience", whole(validation.patience, 1, any_count), "10", for_example,
       "Finishes after this many validations without a lower loss, weighted as in training. The "
       "model has the best weights, however the run ends."},
  };
}

std::vector<Key> model_keys(Config::ModelSection& model) {
  return {
      {"model.hidden", widths(model.hidden, widest_layer), "[64, 64, 64, 64]", by_default,
       "The hidden layers; `[]` is a linear model. The data gives the other two widths."},
      {"model.activation", choice(model.activation, activation_names), R"("relu")", by_default,
       "Follows every hidden layer. The leaky slope is 0.01, and GELU is the exact one."},
      {"model.dropout", real(model.dropout, fraction), "0", by_default,
       "The share of hidden units that each row leaves out in training."},
      {"model.init", choice(model.init, std::array{"he", "glorot", "fan_in", "orthogonal"}),
       R"("he")", by_default,
       "Uniform weights within sqrt(6 / inputs), sqrt(6 / (inputs + outputs)) or sqrt(1 / inputs); "
       "or orthonormal ones, times sqrt(2) in hidden layers."},
      {"model.random_biases", flag(model.random_biases), "false", by_default,
       "Biases start like uniform weights, in place of at 0."},
      {"model.init_from", path(model.init_from), R"("model.h5")", for_example,
       "Starts from the `/layers` of an HDF5 file, or from an `.onnx` file, which also gives "
       "`hidden` and `activation`. A model of the same columns brings its scaling, categories, "
       "bins and projection."},
  };
}

// Where `epochs` gives the length, the steps are 0 without being set.
Kind steps(Config::TrainSection& train) {
  Kind kind = whole(train.steps, 0, any_count);
  kind.write = [&train, write = kind.write] {
    return train.epochs > 0 && train.steps == 0 ? std::nullopt : write();
  };
  return kind;
}

std::vector<Key> train_keys(Config::TrainSection& train) {
  return {
      {"train.loss", choice(train.loss, loss_names), R"("mse")", by_default,
       "A mean over rows and outputs or, for `cross_entropy`, a softmax over the labels in one "
       "column."},
      {"train.huber_delta", real(train.huber_delta, positive), "1", by_default,
       "The scaled error at which Huber's loss turns from a square to a line."},
      {"train.reduction", choice(train.reduction, std::array{"mean", "half_sum"}), R"("mean")",
       by_default,
       "`half_sum` differentiates half the sum of a row's squared errors, in place of their mean. "
       "It leaves other losses alone."},
      {"train.output_weights", weights(train.output_weights), "[1, 0.1]", for_example,
       "Multiplies each target's part in the gradient."},
      {"train.derivative_weight", real(train.derivative_weight, {0, 1e20, "of at least 0"}), "1",
       by_default,
       "What the error of each known slope counts for, beside that of a value. Both are those of "
       "the scaled columns."},
      {"train.class_weights", weights(train.class_weights, &train.balances_classes),
       R"("balanced")", for_example,
       "The same for each class, in sorted order. `balanced` gives all classes the same total."},
      {"train.steps", steps(train), "10000", by_default,
       "How many updates to make. 0 writes the model as it starts.", OnResume::may_grow},
      {"train.epochs", whole(train.epochs, 1, 1'000'000), "10", for_example,
       "How many passes over the training rows, in place of `steps`.", OnResume::may_grow},
      {"train.batch_size", whole(train.batch_size, 1, 1'000'000'000), "64", by_default,
       "Rows in a step, over all ranks. It never exceeds the training rows."},
      {"train.min_rows_per_rank", whole(train.min_rows_per_rank, 0, 1'000'000), "0", by_default,
       "The batch grows until every rank has this many rows. A resume keeps the first size."},
      {"train.tile_rows", whole(train.tile_rows, 1, 1'000'000'000), "32", for_example,
       "With `engine.reproducible`, the rows that are always computed together. Without it, an "
       "eighth "
       "of the batch and at least 32, or `min_rows_per_rank` if that has made the batch grow."},
      {"train.shuffle",
       choice(train.shuffle,
              {{"epoch", Shuffle::epoch}, {"once", Shuffle::once}, {"never", Shuffle::never}}),
       R"("epoch")", by_default, "When the rows get a new order."},
      {"train.drop_last", flag(train.drop_last), "false", by_default,
       "Leaves out an epoch's last batch if it is short."},
      {"train.time_limit", duration(train.time_limit), R"("2h")", for_example,
       "Each start saves and stops after this long, with exit code 75.", OnResume::free},
  };
}

std::vector<Key> optimizer_keys(Config& config) {
  OptimizerOptions& optimizer = config.optimizer;
  std::vector<std::pair<std::string, const OptimizerType*>> types;
  types.reserve(optimizer_types.size());
  for (const OptimizerType* type : optimizer_types) {
    types.emplace_back(type->name, type);
  }
  return {
      {"optimizer.name", choice(optimizer.type, types), R"("adam")", by_default,
       "The first three are PyTorch's. LAMB, for large batches, moves each layer in Adam's "
       "direction by the rate times the norm of its weights and biases. SOAP is AdamW in each "
       "layer's eigenbases. For L-BFGS and Levenberg-Marquardt, a step is one iteration on all "
       "rows, and there is no rate."},
      {"optimizer.learning_rate", real(optimizer.learning_rate, positive), "0.001", by_default,
       "The rate after warm-up."},
      {"optimizer.batch_scaling",
       choice(config.batch_scaling, {{"none", BatchScaling::none},
                                     {"sqrt", BatchScaling::sqrt},
                                     {"linear", BatchScaling::linear}}),
       R"("none")", by_default,
       "How the rates grow with the ratio of the batch to `base_batch_size`."},
      {"optimizer.base_batch_size", whole(config.base_batch_size, 1, any_count), "64", for_example,
       "The batch that the rates were chosen for. Without it, `train.batch_size`."},
      {"optimizer.beta1", real(optimizer.beta1, fraction), "0.9", by_default,
       "The decay of the mean gradient."},
      {"optimizer.beta2", real(optimizer.beta2, fraction), "0.999", by_default,
       "The decay of the mean squared gradient."},
      {"optimizer.epsilon", real(optimizer.epsilon, {1e-25, 1e25, "from 1e-25 to 1e25"}), "1e-8",
       by_default, "Added to the root of the mean squared gradient."},
      {"optimizer.formula", choice(optimizer.formula, std::array{"pytorch", "keras"}),
       R"("pytorch")", by_default,
       "Whether epsilon is added after that root's bias correction, or before."},
      {"optimizer.momentum", real(optimizer.momentum, fraction), "0.9", by_default, "For SGD."},
      {"optimizer.weight_decay", real(optimizer.weight_decay, not_negative), "0.01", by_default,
       "For AdamW and SOAP: each step takes this much of every parameter, times the rate."},
      {"optimizer.l2", real(optimizer.l2, not_negative), "0", by_default,
       "Adds this much of each weight, but no bias, to its gradient."},
      {"optimizer.l2_per_row", flag(optimizer.l2_per_row), "false", by_default,
       "Divides `l2` by the rows of each batch."},
      {"optimizer.clip_norm", real(optimizer.clip_norm, not_negative), "0", by_default,
       "Shortens a whole gradient to this norm, before `l2` is added. 0 turns this off."},
      {"optimizer.ema_decay", real(optimizer.ema_decay, fraction), "0", by_default,
       "Validates and saves a moving average of the weights, which keeps this much of itself in "
       "each step. 0 turns this off."},
      {"optimizer.damping", real(optimizer.damping, {1e-20, 1e10, "from 1e-20 to 1e10"}), "0.001",
       by_default,
       "For `lm`: what the first step adds to the diagonal of J'J, summed over rows and outputs."},
      {"optimizer.damping_decrease", real(optimizer.damping_decrease, {1e-6, 1, "from 1e-6 to 1"}),
       "0.33", by_default, "What a step that lowers the loss multiplies the damping by."},
      {"optimizer.damping_increase",
       real(optimizer.damping_increase, {1.1, 1e6, "from 1.1 to 1e6"}), "4", by_default,
       "What a step that does not multiplies it by, before it is tried again."},
      {"optimizer.geodesic", flag(optimizer.geodesic), "true", by_default,
       "For `lm`: bends each step along the curvature of the network's outputs, by geodesic "
       "acceleration and further corrections of that kind."},
      {"optimizer.bayesian", flag(optimizer.bayesian), "false", by_default,
       "For `lm`: penalises the squares of all parameters, by as much as makes the training rows "
       "most probable. It suits small noisy tables, and needs no validation rows."},
      {"optimizer.schedule",
       choice(optimizer.schedule, std::array{"constant", "cosine", "step", "plateau"}),
       R"("constant")", by_default,
       "Cosine falls from the end of warm-up to `schedule_steps`. The last two cut the rate."},
      {"optimizer.cut_factor", real(optimizer.cut_factor, {DBL_MIN, 1, "above 0 and up to 1"}),
       "0.1", by_default, "What each cut multiplies the rate by."},
      {"optimizer.cut_every_steps", whole(optimizer.cut_every_steps, 1, any_count), "10000",
       for_example,
       "For `step`, counted from the end of warm-up. Without it, a third of `schedule_steps`."},
      {"optimizer.cut_patience", whole(optimizer.cut_patience, 1, any_count), "5", by_default,
       "For `plateau`: the validations without a lower loss before each cut. Without validation "
       "rows, the training loss counts."},
      {"optimizer.warmup_steps", whole(optimizer.warmup_steps, 0, any_count), "0", by_default,
       "The rate rises in a straight line over this many steps."},
      {"optimizer.schedule_steps", whole(optimizer.schedule_steps, 1, any_count), "50000",
       for_example, "Where the schedule ends. Without it, the run's length at its first start."},
      {"optimizer.final_learning_rate", real(optimizer.final_learning_rate, not_negative), "0",
       by_default, "The rate at the end of a cosine schedule, and after it. No cut goes below it."},
  };
}

std::vector<Key> engine_keys(EngineOptions& engine) {
  return {
      {"engine.backend",
       choice(engine.backend, {{"auto", BackendKind::automatic},
                               {"onednn", BackendKind::onednn},
                               {"fused", BackendKind::fused},
                               {"reference", BackendKind::reference}}),
       R"("auto")", by_default,
       "The kernels. `reference` is slow double precision, for checking the others.",
       OnResume::free},
      {"engine.precision",
       choice(engine.precision, {{"float32", Precision::float32}, {"bf16", Precision::bf16}}),
       R"("float32")", by_default,
       "`bf16` rounds what training multiplies to 8 significant bits, where that is faster. It "
       "suits large "
       "classifiers and noisy data, and not precise surrogates.",
       OnResume::free},
      {"engine.threads", whole_or_auto(engine.threads, 1024), R"("auto")", by_default,
       "For each rank. `auto` takes as many of the rank's cores as the work can use.",
       OnResume::free},
      {"engine.shared_memory", flag(engine.shared_memory), "true", by_default,
       "Ranks on a node share one copy of the network and the data. `false` gives each its own, "
       "and sums by `MPI_Allreduce` alone.",
       OnResume::free},
      {"engine.overlap", flag(engine.overlap), "false", by_default,
       "Sums a large gradient between nodes in parts, while the rest is still being computed.",
       OnResume::free},
      {"engine.stall_seconds", real(engine.stall_seconds, not_negative), "600", by_default,
       "Ends a job in which no step has finished, or loading has stood still, for this long. "
       "Saving gets ten times as long. 0 turns this off.",
       OnResume::free},
      {"engine.reproducible", flag(engine.reproducible), "false", by_default,
       "The same bits on any number of ranks and threads, for one build, back end and CPU family.",
       OnResume::free},
  };
}

std::vector<Key> checkpoint_keys(Config::CheckpointSection& checkpoint) {
  return {
      {"checkpoint.every_seconds", real(checkpoint.every_seconds, not_negative), "300", by_default,
       "0 turns this off. A run also saves when it stops or finishes.", OnResume::free},
      {"checkpoint.every_steps", whole(checkpoint.every_steps, 1, any_count), "10000", for_example,
       "Saves at the multiples of this step count as well.", OnResume::free},
      {"checkpoint.keep", whole(checkpoint.keep, 2, 1'000'000), "2", by_default,
       "How many of the newest checkpoints stay.", OnResume::free},
  };
}

std::vector<Key> study_keys(Config& config) {
  std::vector<Key> keys{
      {"ensemble.members", whole(config.ensemble_members, 1, most_members), "1", by_default,
       "Trains this many networks, from `seed`, `seed` + 1 and so on, into one model. In a sweep, "
       "each combination gets as many."},
      {"sweep.samples", whole(config.sweep.samples, 1, most_members), "20", for_example,
       "Draws this many combinations at random, in place of the whole grid. Any other key under "
       "`[sweep]` names a setting, with a list of values, `{uniform = [a, b]}` or `{log_uniform = "
       "[a, b]}`."},
      {"sweep.sample_seed", whole(config.sweep.sample_seed, 0, any_seed), "0", by_default,
       "Decides that draw."},
      {"sweep.halving", flag(config.sweep.halving), "false", by_default,
       "Successive halving: trains all combinations for a small share of their steps, and at each "
       "rung "
       "gives the best third three times as many."},
  };
  for (const Axis& axis : config.sweep.axes) {
    keys.push_back({axis_name(axis), {.write = [&axis] { return Value{axis.values}; }}});
  }
  keys.insert(keys.end(),
              {{"tune.trials", whole(config.tune.trials, 1, most_tuned), "20", for_example,
                "Searches this many settings, as `mlptrain tune --trials` does. The keys that the "
                "config gives "
                "stay fixed."},
               {"tune.time", duration(config.tune.time), R"("10m")", for_example,
                "The same for a time. A timing at the first start turns it into whichever of "
                "`trials` and `work` "
                "are not set."},
               {"tune.work", operation_count(config.tune.work), "2e11", for_example,
                "The operations of one full-length trial. Without it or `time`, those of the "
                "recipe that `init` "
                "chooses."}});
  return keys;
}

}  // namespace

std::vector<Key> keys_of(Config& config) {
  std::vector<Key> keys{
      {"seed", whole(config.seed, 0, any_seed), "1", by_default,
       "Decides the first weights and the order of the rows."},
      {"like", choice(config.like, like_names), R"("none")", by_default,
       "Gives the keys that the config leaves out the defaults of another tool."}};
  for (const std::vector<Key>& section :
       {data_keys(config.data), validation_keys(config.validation, config.data.columns.groups),
        model_keys(config.model), train_keys(config.train), optimizer_keys(config),
        engine_keys(config.engine), checkpoint_keys(config.checkpoint), study_keys(config)}) {
    keys.insert(keys.end(), section.begin(), section.end());
  }
  return keys;
}

}  // namespace mlptrain::config
