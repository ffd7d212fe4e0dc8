#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/setting_error.hpp"
#include "config/value.hpp"
#include "data/order.hpp"
#include "data/read_options.hpp"
#include "data/split.hpp"
#include "model/model.hpp"
#include "train/deployment.hpp"

namespace mlptrain {

enum class Builtin { none, borehole };
enum class Like { none, keras, pytorch, sklearn, matlab, fitnet };
enum class Reduction { mean, half_sum };
enum class BatchScaling { none, sqrt, linear };

using Paths = std::vector<std::filesystem::path>;

/// The values that a sweep gives one key.
struct Axis {
  enum class Kind { list, uniform, log_uniform };

  std::string key;
  Kind kind = Kind::list;
  config::Value::List values;  ///< For a range, its two ends.
};

/// The settings of a run. config/keys.cpp gives each its meaning, default and range. A key that has
/// no default is zero or empty here while it is not set.
struct Config {
  size_t seed = 0;
  Like like{};

  struct DataSection {
    Paths files;
    Paths targets_files;
    Builtin builtin{};
    size_t rows = 0;
    Part in_memory;  ///< What a caller of the library gives, in place of files.
    double sampled_share =
        1;  ///< Of the rows, which `init`'s trial fits keep at random. No key sets it.
    ColumnChoice columns;
    ReadOptions reading;
    Missing missing{};
    Scale scale{};
    size_t bins = 0;
    size_t pca = 0;
    bool whiten = false;
    size_t shards = 0;
    size_t shuffle_window = 0;
    double memory_budget = 0;
  } data;

  struct ValidationSection {
    double fraction = 0;
    size_t folds = 0;
    SplitKind split{};
    Paths files;
    Paths targets_files;
    size_t seed = 0;
    size_t max_rows = 0;
    size_t every_steps = 0;
    size_t patience = 0;
  } validation;

  struct ModelSection {
    std::vector<size_t> hidden;
    Activation activation{};
    double dropout = 0;
    Init init{};
    bool random_biases = false;
    std::filesystem::path init_from;
    /// What a caller of the library gives to start from. `init_from` then only names it.
    std::shared_ptr<const Model> in_memory;
  } model;

  struct TrainSection {
    Loss loss{};
    double huber_delta = 0;
    Reduction reduction{};
    std::vector<double> output_weights;
    double derivative_weight = 0;
    std::vector<double> class_weights;
    bool balances_classes = false;
    size_t steps = 0;
    size_t epochs = 0;
    size_t batch_size = 0;
    size_t min_rows_per_rank = 0;
    size_t tile_rows = 0;
    Shuffle shuffle{};
    bool drop_last = false;
    double time_limit = 0;
  } train;

  OptimizerOptions optimizer;
  BatchScaling batch_scaling{};
  size_t base_batch_size = 0;
  EngineOptions engine;

  struct CheckpointSection {
    double every_seconds = 0;
    size_t every_steps = 0;
    size_t keep = 0;
  } checkpoint;

  size_t ensemble_members = 0;

  struct SweepSection {
    size_t samples = 0;
    size_t sample_seed = 0;
    bool halving = false;
    std::vector<Axis> axes;
  } sweep;

  struct TuneSection {
    size_t trials = 0;
    double time = 0;
    double work = 0;
  } tune;

  std::string file;                           ///< As the user named it.
  std::map<std::string, std::string> places;  ///< Of the keys that were given: "net.toml:12".

  [[nodiscard]] bool tunes() const { return tune.trials > 0 || tune.time > 0; }
  /// Whether it ranks several settings.
  [[nodiscard]] bool searches() const { return tunes() || !sweep.axes.empty(); }
  /// Whether it has several trials, which its files list as members.
  [[nodiscard]] bool has_members() const {
    return searches() || ensemble_members > 1 || validation.folds > 0;
  }

  /// The error's message, behind the place where its key was set.
  [[nodiscard]] std::string locate(const SettingError& error) const;
};

/// Reads the text of `file`, then each "key=value" of `overrides`. Paths become absolute.
/// Passing `folder_of(file)` spares the file system that question. One that `must_tune` and gives
/// no size for that gets the usual one.
Config parse_config(const std::string& text, const std::filesystem::path& file,
                    const std::vector<std::string>& overrides, std::filesystem::path folder = {},
                    bool must_tune = false);

/// Every key at its default, apart from these overrides. Its data is the built-in one.
Config default_config(const std::vector<std::string>& overrides = {});
std::filesystem::path folder_of(const std::filesystem::path& file);

}  // namespace mlptrain
