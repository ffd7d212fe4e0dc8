#include "formats/onnx/chain.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace mlptrain::onnx_import {
namespace {

// An identity matrix is written out in full.
constexpr size_t widest_identity = 4096;

double logistic(double x) {
  return 1 / (1 + std::exp(-x));
}

Constant identity_matrix(size_t width) {
  if (width == 0 || width > widest_identity) {
    throw Unsupported{"follows no dense layer"};
  }
  Constant matrix{{width, width}, std::vector<double>(width * width)};
  for (size_t i = 0; i < width; ++i) {
    matrix.values[i * width + i] = 1;
  }
  return matrix;
}

// left[row][k] times right[k][column].
std::vector<double> matrix_product(const Constant& left, std::span<const double> right) {
  const size_t inner = left.shape[1];
  const size_t columns = right.size() / inner;
  std::vector<double> result(left.shape[0] * columns);
  for (size_t at = 0; at < left.values.size(); ++at) {
    for (size_t column = 0; column < columns; ++column) {
      result[at / inner * columns + column] +=
          left.values[at] * right[at % inner * columns + column];
    }
  }
  return result;
}

}  // namespace

void Chain::require_width(size_t width) {
  if (width_ > 0 && width != width_) {
    throw Unsupported{fmt::format("takes {} columns, and is given {}", width, width_)};
  }
  width_ = width;
}

void Chain::begin_step() {
  if (is_closed_) {
    throw Unsupported{"works on probabilities, or on rows that have been flattened"};
  }
  resolve_activation();
  base_ = std::make_shared<char>();
}

bool Chain::matches_curve(const std::function<double(double)>& function) const {
  const auto agrees = [&](double probe, double value) {  // Constants such as 0.01 are float32.
    return std::abs(function(probe) - value) <= 1e-6 * (1 + std::abs(value));
  };
  return std::ranges::equal(probes, curve_.value_or(probes), agrees);
}

void Chain::append_scaling(std::span<const double> scales, std::span<const double> shifts) {
  if (width_ == 0) {
    throw Unsupported{"scales an input of unknown width"};
  }
  diagonal_.scales.resize(width_, 1);
  diagonal_.shifts.resize(width_, 0);
  for (size_t i = 0; i < width_; ++i) {
    diagonal_.scales[i] *= scales[i % scales.size()];
    diagonal_.shifts[i] =
        diagonal_.shifts[i] * scales[i % scales.size()] + shifts[i % shifts.size()];
  }
}

// Afterwards the last layer exists, has biases, and stands for the diagonal too.
void Chain::fold_diagonal() {
  Constant weights = last_ ? *last_->weights : identity_matrix(width_);
  std::vector<double> biases = last_ ? last_->biases : std::vector<double>();
  biases.resize(width_);
  for (size_t i = 0; i < diagonal_.scales.size(); ++i) {
    biases[i] = biases[i] * diagonal_.scales[i] + diagonal_.shifts[i];
    for (double& weight :
         std::span(weights.values).subspan(i * weights.shape[1], weights.shape[1])) {
      weight *= diagonal_.scales[i];
    }
  }
  last_ = {std::make_shared<const Constant>(std::move(weights)), biases};
  diagonal_ = {};
}

// The curve is `height * activation(stretch * x) + level`, or else a line.
void Chain::resolve_activation() {
  if (!curve_) {
    return;
  }
  const double level = (*curve_)[0];
  const double rise = (*curve_)[1] - level;
  if (matches_curve([&](double x) { return level + rise * x / probes[1]; })) {
    curve_.reset();
    append_scaling(std::array{rise / probes[1]}, std::array{level});
    return;
  }
  for (size_t index = 0; index < activation_names.size(); ++index) {
    const auto activation = static_cast<Activation>(index);
    for (const double stretch : {1.0, 0.5}) {
      const double height = rise / activate(activation, stretch * probes[1]).value;
      if (!matches_curve(
              [&](double x) { return level + height * activate(activation, stretch * x).value; })) {
        continue;
      }
      if (const Activation earlier = activation_.value_or(activation); earlier != activation) {
        throw BadCurve{{fmt::format("is another activation than the {} before it",
                                    activation_titles.at(static_cast<size_t>(earlier)))},
                       curve_node_};
      }
      activation_ = activation;
      curve_.reset();
      append_scaling(std::array{stretch}, std::array{0.0});
      fold_diagonal();
      hidden_.push_back(std::exchange(last_, std::nullopt).value_or(Dense()));
      append_scaling(std::array{height}, std::array{level});
      return;
    }
  }
  throw BadCurve{{"ends an activation that is none of ReLU, leaky ReLU with a slope of 0.01, tanh, "
                  "the sigmoid, exact GELU and SiLU"},
                 curve_node_};
}

void Chain::multiply(const Constant& weights) {
  begin_step();
  require_width(weights.shape[1]);
  Dense dense;
  Constant matrix = weights;
  if (last_) {  // Two layers without an activation are one.
    fold_diagonal();
    const Dense before = last_.value_or(Dense());
    matrix = {{weights.shape[0], before.weights->shape[1]},
              matrix_product(weights, before.weights->values)};
    dense.biases = matrix_product(weights, before.biases);
  } else if (hidden_.empty() && std::ranges::count(diagonal_.scales, 0.0) == 0) {
    input_ = diagonal_;  // In double precision, it survives a large offset.
  } else if (!diagonal_.scales.empty()) {
    for (size_t at = 0; at < matrix.values.size(); ++at) {
      matrix.values[at] *= diagonal_.scales[at % width_];
    }
    dense.biases = matrix_product(weights, diagonal_.shifts);
  }
  dense.weights = std::make_shared<const Constant>(std::move(matrix));
  last_ = std::move(dense);
  diagonal_ = {};
  width_ = weights.shape[0];
}

void Chain::rescale(std::span<const double> scales, std::span<const double> shifts) {
  begin_step();
  for (const size_t size : {scales.size(), shifts.size()}) {
    if (size != 1) {
      require_width(size > 0 ? size : SIZE_MAX);
    }
  }
  const bool is_bias = last_ && diagonal_.scales.empty() && scales.size() == 1 && scales[0] == 1;
  append_scaling(scales, shifts);
  if (is_bias) {
    fold_diagonal();
  }
}

void Chain::map(const std::function<double(double)>& function, const std::string& node) {
  combine(
      *this, [&](double value, double) { return function(value); }, node);
}

void Chain::combine(const Chain& other, const std::function<double(double, double)>& function,
                    const std::string& node) {
  if (base_ != other.base_ || is_closed_ || other.is_closed_) {
    throw Unsupported{is_closed_ ? "works on probabilities, or on rows that have been flattened"
                                 : "joins two branches, as a skip connection does"};
  }
  Curve curve{};
  std::ranges::transform(curve_.value_or(probes), other.curve_.value_or(probes), curve.begin(),
                         function);
  curve_ = curve;
  curve_node_ = node;
}

void Chain::softmax() {
  begin_step();
  if (width_ < 2) {
    throw Unsupported{"has only one class"};
  }
  is_classifier_ = is_closed_ = true;
}

// The sigmoid of z is the second part of the softmax of 0 and z.
void Chain::join_complement(const Chain& complement) {
  if (width_ != 1 || base_ != complement.base_ || !matches_curve(logistic) ||
      !complement.matches_curve([](double x) { return logistic(-x); })) {
    throw Unsupported{"joins two branches"};
  }
  curve_.reset();
  is_closed_ = false;
  multiply({{2, 1}, {0, 1}});
  softmax();
}

Model Chain::finish() && {
  if (width_ == 1 && matches_curve(logistic)) {
    Chain complement = *this;
    complement.is_closed_ = false;
    complement.map([](double p) { return 1 - p; }, "");
    join_complement(complement);
  }
  resolve_activation();
  Model model{.loss = is_classifier_ ? Loss::cross_entropy : Loss::mse};
  const size_t targets = is_classifier_ ? 1 : width_;
  model.target_scaling = {std::vector(targets, 0.0), std::vector(targets, 1.0)};
  if (last_ && !is_classifier_ && !diagonal_.scales.empty() &&
      std::ranges::min(diagonal_.scales) >= 0) {
    model.target_scaling = {diagonal_.shifts, diagonal_.scales};
    diagonal_ = {};
  }
  fold_diagonal();
  hidden_.push_back(last_.value_or(Dense()));

  std::vector widths{hidden_.front().weights->shape[1]};
  for (const Dense& layer : hidden_) {
    widths.push_back(layer.biases.size());
    for (const std::vector<double>* part : {&layer.weights->values, &layer.biases}) {
      std::ranges::transform(*part, std::back_inserter(model.network.parameters),
                             [](double value) { return static_cast<float>(value); });
    }
  }
  model.network.spec = NetworkSpec(widths, activation_.value_or(Activation::relu));
  input_.scales.resize(widths[0], 1);
  input_.shifts.resize(widths[0], 0);
  for (size_t i = 0; i < widths[0]; ++i) {
    model.input_scaling.offsets.push_back(0 - input_.shifts[i] / input_.scales[i]);
    model.input_scaling.scales.push_back(1 / input_.scales[i]);
  }
  return model;
}

}  // namespace mlptrain::onnx_import
