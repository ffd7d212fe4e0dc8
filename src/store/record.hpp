#pragma once

#include <set>

#include "config/describe.hpp"
#include "dataset/plan.hpp"

namespace mlptrain {

/// What `tune` settles at its first start.
struct Search {
  size_t trials = 0;  ///< It sizes the rungs. There may be fewer candidates, if no more differ.
  size_t folds = 1;   ///< 1 for a single split.
  double work = 0;    ///< Of a trial of full length.
  bool is_smooth = false;
  Settings shared;  ///< By all candidates, beyond what the config gives.
  std::vector<Settings> candidates;
};

/// What makes a run the run that it is, for a resume to compare. It is kept as `run.json`.
struct Record {
  Settings requested;  ///< By the first start.
  Settings resolved;   ///< By the last start, as in `config.toml`.
  std::set<Fingerprint> data;
  size_t ranks = 0;  ///< That one trial had at the first start.
  /// Of each candidate. A sweep or an ensemble of format 1 has none: they follow from `ranks`.
  /// Nor has `tune`, whose follow from each trial's settings.
  std::vector<PinnedSettings> pins;
  std::optional<Search> search;
};

/// A config's settings as a record holds them.
Settings recorded_settings(const Config& config);

std::string encode_record(const Record& record);
/// Of any format version up to ours. Nothing if there is no such file.
std::optional<Record> read_record(const std::filesystem::path& path);

/// A key whose value makes a config another run. A value is missing where the key is not set.
struct ChangedKey {
  std::string name;
  std::optional<config::Value> before;
  std::optional<config::Value> now;

  bool operator==(const ChangedKey&) const = default;
};

/// `is_shorter` says that some trial would take fewer steps than the record's.
std::vector<ChangedKey> changed_keys(const Record& record, Config config, bool has_same_data,
                                     bool is_shorter);

}  // namespace mlptrain
