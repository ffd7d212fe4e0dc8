#include "data/classes.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <memory>

#ifdef MLPTRAIN_UTF8PROC
#include <utf8proc.h>
#endif

namespace mlptrain {
namespace {

// Unicode's form NFC, in which a letter and its accent are one character however they were typed.
std::string composed(const std::string& label) {
#ifdef MLPTRAIN_UTF8PROC
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> text(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(label.c_str())), std::free);
  return text ? reinterpret_cast<const char*>(text.get()) : label;
#else
  return label;
#endif
}

// Beyond 2^53, a whole number may be rounded to its neighbour.
bool is_rounded(std::string_view label, double value) {
  label.remove_prefix(std::min(label.find_first_not_of("+-0"), label.size()));
  return std::abs(value) >= 0x1p53 && label.find_first_not_of("0123456789") == std::string::npos &&
         label != fmt::format("{:.0f}", std::abs(value));
}

std::string key_of(const std::string& label) {
  const std::optional<double> value = label_value(label);
  return value ? fmt::format("{}", *value) : composed(label);
}

}  // namespace

std::optional<double> label_value(const std::string& label) {
  const char* last = label.data() + label.size();
  double value = 0;
  const auto [end, error] = std::from_chars(label.data() + label.starts_with('+'), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value) || is_rounded(label, value)) {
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
