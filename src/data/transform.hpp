#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace mlptrain {

/// What stands in for the values of a column that spans decades, before it is scaled.
struct Transform {
  /// Model files and exports hold these numbers.
  enum Kind : std::uint8_t { none = 0, log = 1, signed_log = 2 };

  Kind kind = none;
  /// The signed form is asinh(x / width): a line within this of zero, and a logarithm far outside.
  double width = 1;

  /// A missing value stays one.
  [[nodiscard]] bool accepts(double x) const { return kind != log || !(x <= 0); }
  [[nodiscard]] double operator()(double x) const {
    return kind == none ? x : kind == log ? std::log(x) : std::asinh(x / width);
  }
  [[nodiscard]] double inverse(double t) const {
    return kind == none ? t : kind == log ? std::exp(t) : width * std::sinh(t);
  }
  /// The derivative of the inverse, where that gives `x`.
  [[nodiscard]] double stretch(double x) const {
    return kind == none ? 1 : kind == log ? x : std::hypot(width, x);
  }
  bool operator==(const Transform&) const = default;
};

/// One for each column, or empty if no column has any.
struct Transforms {
  std::vector<Transform> columns;

  [[nodiscard]] bool empty() const { return columns.empty(); }
  [[nodiscard]] Transform operator[](std::size_t column) const {
    return empty() ? Transform{} : columns[column];
  }
  /// Turns a row of transformed values back into the user's units.
  void invert(double* row) const {
    for (const Transform& transform : columns) {
      *row = transform.inverse(*row);
      ++row;
    }
  }
  bool operator==(const Transforms&) const = default;
  void serialize(auto& archive) { archive(columns); }
};

}  // namespace mlptrain
