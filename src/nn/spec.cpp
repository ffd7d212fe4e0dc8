#include "nn/spec.hpp"

#include <numeric>
#include <utility>

namespace mlptrain {

NetworkSpec::NetworkSpec(std::vector<size_t> widths, Activation activation, double dropout)
    : widths_(std::move(widths)), activation_(activation), dropout_(dropout) {
  size_t at = 0;
  for (size_t i = 0; i + 1 < widths_.size(); ++i) {
    layers_.push_back({widths_[i], widths_[i + 1], at});
    at = layers_.back().end();
  }
}

size_t NetworkSpec::widest() const {
  return *std::max_element(widths_.begin(), widths_.end());
}

size_t NetworkSpec::units() const {
  return std::accumulate(widths_.begin(), widths_.end(), size_t{0});
}

Range NetworkSpec::units_of(size_t layer) const {
  const size_t first = std::accumulate(&widths_[1], &widths_[1 + layer], size_t{0});
  return {first, first + widths_[1 + layer]};
}

std::vector<float> NetworkSpec::ones_for_weights() const {
  std::vector<float> values(parameter_count());
  for (const Layer& layer : layers_) {
    std::fill_n(&values[layer.weights_at], layer.weight_count(), 1.0F);
  }
  return values;
}

double NetworkSpec::flops_per_row() const {
  size_t weights = 0;
  for (const Layer& layer : layers_) {
    weights += layer.weight_count();
  }
  return 2 * static_cast<double>(3 * weights - layers_.front().weight_count());
}

}  // namespace mlptrain
