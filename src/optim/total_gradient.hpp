#pragma once

#include <functional>

#include "kernels/backend.hpp"

namespace mlptrain {

/// A step's gradient, summed over all rows, as one worker of a node sees it. Each layer is cut into
/// chunks of a fixed length, so that sums over them do not depend on how many workers share them.
struct TotalGradient {
  static constexpr size_t chunk_floats = 256;

  const NetworkSpec& spec;
  const Backend& backend;
  float* values;      ///< In packed order. The optimizer may write over them.
  float* chunk_sums;  ///< Shared scratch memory: two floats for each chunk.
  WorkerId worker;
  std::function<void()> barrier;  ///< Returns when all workers of the node have called it.
  std::vector<Range> chunks = cut_layers(spec, backend);  ///< Of each layer.
  Range own_chunks = share(chunks.back().end, worker);

  /// Calls `visit(chunk, its packed position, its gradient)` for this worker's chunks of a layer.
  template <class Visit>
  void for_each_own_chunk(size_t layer, const Visit& visit) const {
    const Range floats = backend.layer_range(layer);
    const size_t end = std::min(own_chunks.end, chunks[layer].end);
    for (size_t chunk = std::max(own_chunks.begin, chunks[layer].begin); chunk < end; ++chunk) {
      const size_t at = floats.begin + (chunk - chunks[layer].begin) * chunk_floats;
      visit(chunk, at, std::span(values + at, std::min(chunk_floats, floats.end - at)));
    }
  }

  /// Collective over the node's workers: the Euclidean norm.
  [[nodiscard]] double norm() const;

  /// Where each entry of a layer's matrix `[output][input]` lies in the packed arrays. Its last
  /// column is the biases. It allocates, so an optimizer asks when it is made.
  [[nodiscard]] std::vector<std::uint32_t> matrix_positions(size_t layer) const;

  static std::vector<Range> cut_layers(const NetworkSpec& spec, const Backend& backend);
};

}  // namespace mlptrain
