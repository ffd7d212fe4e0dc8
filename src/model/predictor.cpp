#include "model/predictor.hpp"

#include <cfloat>
#include <cmath>

#include "model/score.hpp"

namespace mlptrain {

Predictor::Predictor(const Model& model, size_t threads)
    : model_(model),
      encoder_(model),
      target_transforms_(transforms_of(model.schema.targets)),
      backend_(make_backend(BackendKind::automatic,
                            {model.network.spec, model.loss, prediction_rows(model.network.spec)})),
      parameters_(backend_->packed_floats()),
      threads_(threads) {
  backend_->pack(model.network.parameters, parameters_.data());
  if (!model.other_members.empty()) {
    members_.resize(model.member_count() * parameters_.size());
    for (size_t member = 0; member < model.member_count(); ++member) {
      backend_->pack(model.parameters_of(member), members_.data() + member * parameters_.size());
    }
  }
  for (size_t thread = 0; thread < threads; ++thread) {
    passes_.push_back(backend_->make_pass(parameters_.data(), {}));
  }
}

Predictor::Result Predictor::operator()(Block block) {
  const NetworkSpec& spec = model_.network.spec;
  const size_t raw_inputs = total_width(model_.schema.inputs);
  const size_t targets = std::min(block.width - raw_inputs, model_.target_scaling.size());
  const size_t width = spec.inputs() + targets;
  if (scaled_.size() < block.rows * width) {
    scaled_.resize(block.rows * width);
  }
  rows_.resize(block.rows);
  std::vector<size_t> incomplete;
  for (size_t row = 0; row < block.rows; ++row) {
    float* scaled = scaled_.data() + row * width;
    if (!encoder_(block.row(row), scaled)) {
      incomplete.push_back(row);
    }
    for (size_t i = 0; i < targets; ++i) {
      scaled[spec.inputs() + i] = model_.target_scaling.to_network(
          i, target_transforms_[i](block.row(row)[raw_inputs + i]));
    }
    rows_[row] = scaled;
  }
  const Result result = (*this)(Rows(rows_));
  for (const size_t row : incomplete) {
    std::fill_n(&outputs_[row * spec.outputs()], spec.outputs(), NAN);
  }
  return result;
}

Predictor::Result Predictor::operator()(Rows rows) {
  outputs_.resize(rows.size() * model_.network.spec.outputs());
  if (model_.other_members.empty()) {
    run_networks(rows);
    return {rows, outputs_.data(), nullptr};
  }
  combine_members(rows);
  return {rows, outputs_.data(), spreads_.data()};
}

void Predictor::run_networks(Rows rows) {
  threads_.run([&](size_t thread) {
    const Range mine = share(rows.size(), {thread, threads_.count()}, line_floats);
    passes_[thread]->predict(rows.subspan(mine.begin, mine.size()),
                             outputs_.data() + mine.begin * model_.network.spec.outputs());
  });
}

// Classifiers are averaged as probabilities, whose logarithms then serve as the logits.
void Predictor::combine_members(Rows rows) {
  const size_t outputs = model_.network.spec.outputs();
  std::vector<double> values(outputs_.size());
  std::vector<double> means(outputs_.size());
  std::vector<double> squared_deviations(outputs_.size());
  const size_t members = model_.member_count();
  for (size_t member = 0; member < members; ++member) {
    std::copy_n(members_.data() + member * parameters_.size(), parameters_.size(),
                parameters_.data());
    run_networks(rows);
    std::copy(outputs_.begin(), outputs_.end(), values.begin());
    for (size_t at = 0; model_.is_classifier() && at < values.size(); at += outputs) {
      softmax({&outputs_[at], outputs}, &values[at]);
    }
    for (size_t i = 0; i < values.size(); ++i) {  // Welford's method
      const double distance = values[i] - means[i];
      means[i] += distance / static_cast<double>(member + 1);
      squared_deviations[i] += distance * (values[i] - means[i]);
    }
  }
  spreads_.resize(outputs_.size());
  for (size_t i = 0; i < means.size(); ++i) {
    outputs_[i] = static_cast<float>(model_.is_classifier() ? std::log(std::max(means[i], DBL_MIN))
                                                            : means[i]);
    spreads_[i] =
        static_cast<float>(std::sqrt(squared_deviations[i] / static_cast<double>(members - 1)));
  }
}

}  // namespace mlptrain
