#include "train/updater.hpp"

#include <cmath>
#include <numeric>

namespace mlptrain {
namespace {

// Norms are summed in chunks of a fixed length, so that their bits do not depend on how many
// workers share them.
constexpr size_t norm_chunk_floats = 256;

}  // namespace

Updater::Updater(const ExchangeSetting& setting)
    : options_(setting.deployment.demand.optimizer),
      state_(setting.replica.state()),
      total_(setting.replica.gradient(0)),
      norms_(setting.replica.norms()),
      slice_(setting.slice_of(setting.everything())) {
  const Deployment& deployment = setting.deployment;
  size_t chunks = 0;
  for (size_t l = 0; deployment.demand.needs_norms() && l < deployment.demand.spec.layers().size();
       ++l) {
    const Range floats = deployment.backend->layer_range(l);
    layers_.push_back({floats, {chunks, chunks + divide_up(floats.size(), norm_chunk_floats)}});
    chunks = layers_.back().chunks.end;
  }
  own_chunks_ = share(chunks, deployment.worker_in_node(setting.thread));
}

// Calls `visit(chunk, its position, its gradient)`.
template <class Visit>
void Updater::for_each_own_chunk(const LayerChunks& layer, const Visit& visit) const {
  const size_t end = std::min(own_chunks_.end, layer.chunks.end);
  for (size_t chunk = std::max(own_chunks_.begin, layer.chunks.begin); chunk < end; ++chunk) {
    const size_t at = layer.floats.begin + (chunk - layer.chunks.begin) * norm_chunk_floats;
    visit(chunk, at, std::span(total_ + at, std::min(norm_chunk_floats, layer.floats.end - at)));
  }
}

void Updater::apply_with_norms(simd::UpdateStep step, Exchange& exchange) {
  exchange.meet();
  if (options_.clip_norm > 0) {
    step.clipping = clipping(exchange);
  }
  if (options_.name == OptimizerName::lamb) {
    apply_lamb(step, exchange);
    return;
  }
  for (const LayerChunks& layer : layers_) {
    for_each_own_chunk(layer, [&](size_t, size_t at, std::span<float> gradient) {
      simd::update(step, gradient, state_.from(at));
    });
  }
}

// The factor that brings the whole gradient's norm within the limit.
float Updater::clipping(Exchange& exchange) {
  for (const LayerChunks& layer : layers_) {
    for_each_own_chunk(layer, [&](size_t chunk, size_t, std::span<float> gradient) {
      norms_[chunk] = simd::sum_of_squares(gradient);
    });
  }
  exchange.meet();
  const double norm = std::sqrt(std::accumulate(norms_, norms_ + layers_.back().chunks.end, 0.0));
  exchange.meet();  // LAMB writes over them.
  return norm > options_.clip_norm ? static_cast<float>(options_.clip_norm / norm) : 1;
}

// Each layer moves in Adam's direction, by the learning rate times its own norm.
void Updater::apply_lamb(const simd::UpdateStep& step, Exchange& exchange) {
  for (const LayerChunks& layer : layers_) {
    for_each_own_chunk(layer, [&](size_t chunk, size_t at, std::span<float> gradient) {
      const simd::Squares squares = simd::adam_direction(step, gradient, state_.from(at));
      norms_[2 * chunk] = squares.parameters;
      norms_[2 * chunk + 1] = squares.direction;
    });
  }
  exchange.meet();
  for (const LayerChunks& layer : layers_) {
    if (layer.chunks.end <= own_chunks_.begin || layer.chunks.begin >= own_chunks_.end) {
      continue;
    }
    double parameters = 0;
    double direction = 0;
    for (size_t chunk = layer.chunks.begin; chunk < layer.chunks.end; ++chunk) {
      parameters += norms_[2 * chunk];
      direction += norms_[2 * chunk + 1];
    }
    const float length = parameters > 0 && direction > 0
                             ? step.rate * static_cast<float>(std::sqrt(parameters / direction))
                             : step.step_size;
    for_each_own_chunk(layer, [&](size_t, size_t at, std::span<float> towards) {
      simd::descend(length, towards, state_.parameters + at);
    });
  }
}

}  // namespace mlptrain
