#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/range.hpp"

namespace mlptrain {

/// The labels of a classifier, or the categories of a text column, and their indices. "1", "1.0"
/// and "+1" are one label, spelled as it first came, and so are Unicode's two spellings of "é".
class Classes {
 public:
  /// Far more than a dense output layer serves well. More means that the target is no class.
  static constexpr size_t limit = 10'000;

  /// The most categories of an input. A column with more is taken for an identifier.
  static constexpr size_t category_limit = 1000;

  /// Accepts up to `most` new labels until `close()`.
  explicit Classes(size_t most = limit) : most_(most) {}
  /// Knows these labels and no others.
  explicit Classes(const std::vector<std::string>& labels);

  /// Nothing if the label is new and there is no room for it.
  std::optional<size_t> index_of(const std::string& label);

  /// Sorts the labels, by value if all are numbers, and returns the new index for each old one.
  std::vector<size_t> close();

  [[nodiscard]] bool knows(const std::string& label) const;
  [[nodiscard]] size_t most() const { return most_; }
  [[nodiscard]] bool is_closed() const { return closed_; }
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }

 private:
  std::vector<std::string> labels_;
  std::map<std::string, size_t> indices_;
  size_t most_ = limit;
  bool closed_ = false;
};

/// The label's value, if all of it is a finite number, and no whole one that a double would round.
std::optional<double> label_value(const std::string& label);

}  // namespace mlptrain
