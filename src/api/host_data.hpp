#pragma once

#include <deque>

#include "data/source.hpp"
#include "mlptrain/mlptrain.hpp"
#include "parallel/remote_bytes.hpp"

namespace mlptrain {

/// An `Array` of either precision.
struct AnyArray {
  template <class T>
  AnyArray(Array<T> array)
      : values(array.values), rows(array.rows), columns(array.columns), value_bytes(sizeof(T)) {}

  const void* values;
  size_t rows;
  size_t columns;
  size_t value_bytes;
};

/// The caller's arrays on all ranks, as a data set. Making and destroying it are collective.
class HostData {
 public:
  /// Throws on every rank if the arrays do not fit each other, or rank 0's columns.
  HostData(const Communicator& ranks, AnyArray x, AnyArray y, const FitOptions& options);

  [[nodiscard]] bool has_weights() const { return matrices_.size() > 2; }
  /// Of the column that `FitOptions::weights` becomes. No other column has it.
  [[nodiscard]] const std::string& weights_name() const { return matrices_.back().name; }
  [[nodiscard]] bool stays_with_owners() const;
  [[nodiscard]] size_t rows() const;
  /// Only if it `seeks` may nodes read their own shards. This object must outlive what it opens.
  [[nodiscard]] Part part(bool seeks) const;

  struct Matrix {
    Matrix(const Communicator& ranks, std::string own_name, AnyArray array,
           std::vector<Column> described);

    std::string name;
    size_t width;
    size_t value_bytes;
    std::vector<Column> columns;  ///< Without them it is one array.
    RemoteBytes bytes;
  };

 private:
  std::deque<Matrix> matrices_;  // x, y and any weights
};

}  // namespace mlptrain
