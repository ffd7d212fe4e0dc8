#pragma once

#include "data/schema.hpp"

namespace mlptrain {

/// Such as "id", "index" or "sample_id".
bool is_named_as_key(const std::string& name);

/// A column that names the rows both in a data file and in its targets file.
struct SharedKey {
  size_t in_data;
  size_t in_targets;
};

/// None unless there is a targets file.
std::vector<SharedKey> shared_keys(const Sources& sources);

/// Reads a data file beside its targets file, and checks that their keys agree row by row.
class KeyCheck {
 public:
  KeyCheck() = default;
  /// Adds to the picks the keys that they lack, in slots from `width` on. A column that the targets
  /// file already has to supply is no key.
  KeyCheck(const Sources& sources, std::vector<ColumnSlice>& data_picks,
           std::vector<ColumnSlice>& target_picks, size_t width);

  [[nodiscard]] bool empty() const { return pairs_.empty(); }
  /// A scratch block with extra columns for the keys. Without keys, `block` itself.
  Block widen(Block block);
  /// Throws an `InputError` unless the scratch block's keys agree. Then copies its rows to `block`.
  void check_and_narrow(const Sources& sources, Block block);

 private:
  std::vector<std::pair<ColumnSlice, ColumnSlice>> pairs_;
  size_t width_ = 0;
  std::vector<double> values_;
};

}  // namespace mlptrain
