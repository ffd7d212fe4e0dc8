#include "model/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mlptrain {

Encoder::Encoder(const Model& model)
    : model_(model),
      has_text_(model.schema.has_text()),
      transforms_(transforms_of(model.schema.inputs)),
      transformed_(transforms_.columns.size()),
      encoded_(model.input_scaling.size()),
      features_(model.projection.empty() && model.ramps.empty() ? 0 : model.network.spec.inputs()),
      least_(encoded_.size(), -HUGE_VAL),
      most_(encoded_.size(), HUGE_VAL) {
  const InputStatistics& statistics = model.input_statistics;
  for (size_t i = 0; i < statistics.least.size(); ++i) {
    // The ranges were measured in float32, so allow for its rounding.
    const double slack = 1e-6 * std::max(statistics.most[i] - statistics.least[i],
                                         0.1 * std::abs(statistics.most[i]));
    least_[i] = statistics.least[i] - slack;
    most_[i] = statistics.most[i] + slack;
  }
}

bool Encoder::operator()(const double* raw, float* inputs) {
  const std::span<const double> values = encode(raw);
  std::ranges::copy(values, inputs);
  std::fill(inputs + values.size(), inputs + model_.network.spec.inputs(), 0.0F);
  return !values.empty();
}

std::span<const double> Encoder::encode(const double* raw) {
  for (size_t i = 0; i < transformed_.size(); ++i) {
    if (!transforms_[i].accepts(raw[i])) {
      return {};
    }
    transformed_[i] = transforms_[i](raw[i]);
  }
  const double* values = transforms_.empty() ? raw : transformed_.data();
  if (has_text_) {
    one_hot_encode(values);
    values = encoded_.data();
  }
  int nan_or_out_of_range = 0;
  for (size_t i = 0; i < encoded_.size(); ++i) {
    nan_or_out_of_range |=
        static_cast<int>(!(values[i] >= least_[i])) | static_cast<int>(values[i] > most_[i]);
    encoded_[i] = values[i];
  }
  if (nan_or_out_of_range != 0 && !fill_missing()) {
    return {};
  }
  for (size_t i = 0; i < model_.ramps.size(); ++i) {
    features_[encoded_.size() + i] = model_.ramps[i].value(encoded_[model_.ramps[i].column]);
  }
  const Scaling& scaling = model_.input_scaling;
  for (size_t i = 0; i < encoded_.size(); ++i) {
    encoded_[i] = (encoded_[i] - scaling.offsets[i]) / scaling.scales[i];
  }
  for (size_t i = 0; scaling.clip > 0 && i < encoded_.size(); ++i) {
    encoded_[i] = scaling.clipped(encoded_[i]);
  }
  if (!model_.projection.empty()) {
    project(model_.projection, encoded_, features_.data());
  } else if (!model_.ramps.empty()) {
    std::ranges::copy(encoded_, features_.begin());
  }
  return features_.empty() ? encoded_ : features_;
}

void Encoder::one_hot_encode(const double* raw) {
  auto next = encoded_.begin();
  for (const Variable& input : model_.schema.inputs) {
    for (size_t i = 0; i < input.categories.size(); ++i) {
      *next++ = std::isnan(*raw) ? *raw : *raw == static_cast<double>(i) ? 1 : 0;
    }
    next = std::copy_n(raw, input.categories.empty() ? input.width : 0, next);
    raw += input.width;
  }
}

// Returns false if the model does not fill missing values. Also counts rows that are out of range.
bool Encoder::fill_missing() {
  bool is_out_of_range = false;
  for (size_t i = 0; i < encoded_.size(); ++i) {
    if (std::isnan(encoded_[i])) {
      if (model_.missing != Missing::mean) {
        return false;
      }
      encoded_[i] = model_.input_statistics.means[i];
    } else if (!is_out_of_range && (encoded_[i] < least_[i] || encoded_[i] > most_[i])) {
      is_out_of_range = true;
      first_out_of_range_ =
          out_of_range_rows_++ == 0 ? std::pair(i, encoded_[i]) : first_out_of_range_;
    }
  }
  return true;
}

void project(const Projection& projection, std::span<double> scaled, double* components) {
  std::transform(scaled.begin(), scaled.end(), projection.centre.begin(), scaled.begin(),
                 std::minus());
  for (auto row = projection.matrix.begin(); row != projection.matrix.end(); row += scaled.size()) {
    *components++ = std::transform_reduce(scaled.begin(), scaled.end(), row, 0.0);
  }
}

}  // namespace mlptrain
