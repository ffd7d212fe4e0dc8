#pragma once

#include "data/schema.hpp"

namespace mlptrain {

struct Picks {
  std::vector<ColumnSlice> inputs;
  std::vector<ColumnSlice> targets;
  bool by_position = false;
};

/// Finds a schema's variables by name or, if the schema or the file has no header, by shape.
/// It transposes arrays whose samples lie along the last axis.
Picks locate(const Schema& schema, const Sources& sources, bool with_targets);

}  // namespace mlptrain
