#include "train/full_batch.hpp"

#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

constexpr size_t block_residuals = 64;

}  // namespace

FullBatchStepper::FullBatchStepper(const Deployment& deployment, Replica& replica,
                                   ThreadPool& threads)
    : deployment_(deployment), replica_(replica), threads_(threads) {
  const OptimizerOptions& options = deployment.recipe.optimizer;
  optimizer_ = std::get<OptimizerType::MakeFullBatch>(options.type->make)(options);
  declared_ = options.type->state(spec_);
  declared_.push_back({"parameters"});
  for (const StateArray& array : declared_) {
    views_.emplace_back(arrays_[array.name] = std::vector<double>(array.values(spec_)));
  }
  const size_t count = spec_.parameter_count();
  rounded_.resize(count);
  workers_.assign(threads.count(),
                  {DoublePass<double>(spec_), std::vector<double>(spec_.outputs()),
                   std::vector<double>(count + 2), std::vector<double>(block_residuals),
                   std::vector<double>(block_residuals * count)});
}

void FullBatchStepper::restore(const TrainingState& state) {
  const Communicator& world = deployment_.topology.world;
  on_root(world, [&] {
    std::ranges::copy(state.parameters, views_.back().begin());
    for (size_t i = 0; i < declared_.size(); ++i) {
      if (const auto* saved = find_saved(state.optimizer_float64, declared_[i], spec_)) {
        std::ranges::copy(*saved, views_[i].begin());
      }
    }
  });
  for (const std::span<double> array : views_) {
    world.broadcast_bytes(std::as_writable_bytes(array));
  }
}

double FullBatchStepper::take(const Step& step, std::span<const Batch> batches) {
  batches_ = batches;
  const std::span<double> parameters = views_.back();
  evaluate(parameters, {});
  const double loss = workers_[0].sums.back();
  optimizer_->step(step, *this, parameters, std::span(views_).first(views_.size() - 1));

  const Communicator& node = deployment_.topology.node;
  if (node.is_root()) {
    std::ranges::copy(parameters, rounded_.begin());
    deployment_.backend->pack(rounded_, replica_.packed_parameters());
  }
  node.barrier();
  return loss;
}

// The row's share of the mean loss.
double FullBatchStepper::weight_of(const float* row, const Batch& batch) const {
  const size_t last = spec_.inputs() + objective_.columns(spec_.outputs()) - 1;
  return (objective_.has_row_weights ? row[last] : 1.0) / static_cast<double>(batch.global_rows);
}

double FullBatchStepper::evaluate(std::span<const double> parameters, std::span<double> gradient) {
  const size_t count = parameters.size();
  threads_.run([&](size_t thread) {
    auto& [pass, seed, sums, residuals, jacobian] = workers_[thread];
    std::ranges::fill(sums, 0);
    for (const float* row : batches_[thread].rows) {
      const double weight = weight_of(row, batches_[thread]);
      const RowLoss loss = row_loss(objective_, pass.forward(parameters.data(), row),
                                    row + spec_.inputs(), seed.data());
      sums[count] += weight * loss.weighted;
      sums[count + 1] += loss.plain;
      if (!gradient.empty()) {
        pass.backward(seed);
        pass.add_gradient(weight, sums.data());
      }
    }
  });
  std::vector<double>& total = workers_[0].sums;
  for (const Worker& other : std::span(workers_).subspan(1)) {
    std::ranges::transform(total, other.sums, total.begin(), std::plus());
  }
  sum_over_ranks(std::span(total).first(count + 1).last(gradient.size() + 1));
  std::copy_n(total.begin(), gradient.size(), gradient.begin());
  return total[count];
}

void FullBatchStepper::visit_jacobian(std::span<const double> parameters,
                                      const std::function<void(size_t, JacobianBlock)>& visit) {
  const size_t count = parameters.size();
  threads_.run([&](size_t thread) {
    auto& [pass, seed, sums, residuals, jacobian] = workers_[thread];
    const Rows rows = batches_[thread].rows;
    size_t filled = 0;
    for (const float* const& row : rows) {
      const std::span<const double> outputs = pass.forward(parameters.data(), row);
      const double weight = weight_of(row, batches_[thread]) / static_cast<double>(seed.size());
      for (size_t o = 0; o < seed.size(); ++o) {
        std::ranges::fill(seed, 0);
        seed[o] = std::sqrt(weight * objective_.output_weight(o));
        residuals[filled] = seed[o] * (outputs[o] - row[spec_.inputs() + o]);
        pass.backward(seed);
        std::fill_n(&jacobian[filled * count], count, 0);
        pass.add_gradient(1, &jacobian[filled * count]);
        if (++filled == block_residuals || (&row == &rows.back() && o + 1 == seed.size())) {
          visit(thread, {{residuals.data(), filled}, {jacobian.data(), filled * count}});
          filled = 0;
        }
      }
    }
  });
}

}  // namespace mlptrain
