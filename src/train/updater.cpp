#include "train/updater.hpp"

namespace mlptrain {

Updater::Updater(const Deployment& deployment, const Replica& replica, WorkerId worker,
                 std::function<void()> barrier)
    : clip_norm_(deployment.recipe.optimizer.clip_norm),
      slice_(share(deployment.backend->packed_floats(), worker, line_floats)) {
  OptimizerContext context = replica.optimizer_context();
  if (deployment.recipe.needs_total_gradient()) {
    context.gradient = &total_.emplace(TotalGradient{deployment.recipe.spec, *deployment.backend,
                                                     replica.gradient(0), replica.chunk_sums(),
                                                     worker, std::move(barrier)});
  }
  const auto& make = context.options.type->make;
  if (const auto* layerwise = std::get_if<OptimizerType::MakeLayerwise>(&make)) {
    layerwise_ = (*layerwise)(context);
  } else if (const auto* elementwise = std::get_if<OptimizerType::MakeElementwise>(&make)) {
    elementwise_ = (*elementwise)(context);
  }
}

void Updater::apply_total(Step step, const TotalGradient& total) {
  total.barrier();
  if (const double norm = clip_norm_ > 0 ? total.norm() : 0; norm > clip_norm_) {
    step.clipping = static_cast<float>(clip_norm_ / norm);
  }
  if (layerwise_) {
    layerwise_->update(step);
    return;
  }
  elementwise_->begin_step(step);
  for (size_t layer = 0; layer < total.chunks.size(); ++layer) {
    total.for_each_own_chunk(layer, [&](size_t, size_t at, std::span<float> gradient) {
      elementwise_->update(at, gradient);
    });
  }
}

}  // namespace mlptrain
