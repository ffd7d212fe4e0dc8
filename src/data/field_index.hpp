#pragma once

#include <map>

#include "data/schema.hpp"

namespace mlptrain {

/// "x[3]".
std::string element_name(const std::string& array, size_t index);

/// Apart from letter case, stray spaces and a leading slash.
bool same_name(std::string_view one, std::string_view other);

/// Of all fields but the auxiliary ones.
size_t count_columns(const Source& source);

/// Finds a source's fields by name. Letter case, stray spaces and a leading slash count only where
/// they tell two fields apart.
class FieldIndex {
 public:
  explicit FieldIndex(const Source& source);

  /// A whole field, or one element of it. Throws if the name fits several.
  [[nodiscard]] std::optional<ColumnSlice> find(const std::string& name) const;
  /// Throws if two fields have this name.
  void require_unique(const std::string& name) const;
  /// The pick as the file spells it.
  [[nodiscard]] Variable variable(const ColumnSlice& pick) const;
  /// What to tell a user who asked for a name that is not there.
  [[nodiscard]] std::string advice(const std::string& name) const;

 private:
  [[nodiscard]] std::optional<size_t> find_field(const std::string& name) const;

  const Source& source_;
  std::multimap<std::string, size_t> by_loose_name_;
};

}  // namespace mlptrain
