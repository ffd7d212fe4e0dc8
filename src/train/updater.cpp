#include "train/updater.hpp"

#include <cmath>

namespace mlptrain {
namespace {

// LAMB's norms are summed in chunks of a fixed length, so that their bits do not depend on how many
// workers share them.
constexpr size_t norm_chunk_floats = 256;

}  // namespace

Updater::Updater(const ExchangeSetting& setting)
    : state_(setting.replica.adam_state()),
      total_(setting.replica.gradient(0)),
      norms_(setting.replica.norms()),
      slice_(setting.slice_of(setting.everything())) {
  const Deployment& deployment = setting.deployment;
  size_t chunks = 0;
  for (size_t l = 0; deployment.demand.needs_norms && l < deployment.demand.shape.layers().size();
       ++l) {
    const Range floats = deployment.backend->layer_range(l);
    layers_.push_back({floats, {chunks, chunks + divide_up(floats.size(), norm_chunk_floats)}});
    chunks = layers_.back().chunks.end;
  }
  own_chunks_ = share(chunks, deployment.seat_in_node(setting.thread));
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

// Each layer moves in Adam's direction, by the learning rate times its own norm.
void Updater::apply_lamb(const simd::AdamStep& step, Exchange& exchange) {
  exchange.meet();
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
