#include "data/classes.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace mlptrain {
namespace {

std::string key_of(const std::string& label) {
  const std::optional<double> value = label_value(label);
  return value ? fmt::format("{}", *value) : label;
}

}  // namespace

std::optional<double> label_value(const std::string& label) {
  const char* last = label.data() + label.size();
  double value = 0;
  const auto [end, error] = std::from_chars(label.data() + label.starts_with('+'), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value + 0.0;  // Minus zero is zero.
}

Classes::Classes(const std::vector<std::string>& labels) : labels_(labels), closed_(true) {
  for (size_t i = 0; i < labels.size(); ++i) {
    indices_.emplace(key_of(labels[i]), i);
  }
}

std::optional<size_t> Classes::index_of(const std::string& label) {
  const std::string key = key_of(label);
  if (const auto known = indices_.find(key); known != indices_.end()) {
    return known->second;
  }
  if (closed_ || labels_.size() == most_) {
    return std::nullopt;
  }
  labels_.push_back(label);
  return indices_[key] = labels_.size() - 1;
}

bool Classes::knows(const std::string& label) const {
  return indices_.contains(key_of(label));
}

std::vector<size_t> Classes::close() {
  std::vector<std::string> sorted = labels_;
  const bool numbers = std::all_of(sorted.begin(), sorted.end(), label_value);
  std::ranges::sort(sorted, [&](const std::string& a, const std::string& b) {
    return numbers ? label_value(a) < label_value(b) : a < b;
  });
  Classes result(sorted);
  std::vector<size_t> moves;
  for (const std::string& label : labels_) {
    moves.push_back(result.indices_.at(key_of(label)));
  }
  *this = std::move(result);
  return moves;
}

}  // namespace mlptrain
