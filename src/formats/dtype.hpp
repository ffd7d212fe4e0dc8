#pragma once

#include <optional>
#include "base/range.hpp"

namespace mlptrain {

/// How one number is stored.
struct Dtype {
  size_t size;
  double (*read)(const char* bytes);
  bool is_float32;
};

/// `kind` is NumPy's letter: 'f', 'i', 'u' or 'b'. Nothing for a type that we do not know.
std::optional<Dtype> element_type(char kind, size_t size, bool is_big_endian = false);

}  // namespace mlptrain
