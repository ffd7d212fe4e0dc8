#include "optim/total_gradient.hpp"

#include <bit>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "base/buffer.hpp"

#define HWY_TARGET_INCLUDE "optim/total_gradient.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

float sum_of_squares(std::span<const float> values) {
  Vector sums = hn::Zero(tag);
  for (size_t i = 0; i < values.size(); i += width) {
    const Vector value = hn::LoadU(tag, &values[i]);
    sums = hn::MulAdd(value, value, sums);
  }
  return hn::GetLane(hn::SumOfLanes(tag, sums));
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain {
namespace simd {

HWY_EXPORT(sum_of_squares);

static float sum_of_squares(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(sum_of_squares)(values);
}

}  // namespace simd

double TotalGradient::norm() const {
  for (size_t layer = 0; layer < chunks.size(); ++layer) {
    for_each_own_chunk(layer, [&](size_t chunk, size_t, std::span<float> gradient) {
      chunk_sums[chunk] = simd::sum_of_squares(gradient);
    });
  }
  barrier();
  const double squares = std::accumulate(chunk_sums, chunk_sums + chunks.back().end, 0.0);
  barrier();  // Only now may the sums be written again.
  return std::sqrt(squares);
}

// It unpacks an array whose floats carry their own positions in their bits. The offset keeps them
// normal numbers, which any copy preserves.
std::vector<std::uint32_t> TotalGradient::matrix_positions(size_t layer) const {
  constexpr auto offset = std::bit_cast<std::uint32_t>(FLT_MIN);
  const Buffer packed(backend.packed_floats());
  for (std::uint32_t i = 0; i < packed.size(); ++i) {
    packed.data()[i] = std::bit_cast<float>(offset + i);
  }
  std::vector<float> plain(spec.parameter_count());
  backend.unpack(packed.data(), plain);

  const Layer& matrix = spec.layers()[layer];
  std::vector<std::uint32_t> positions;
  for (size_t o = 0; o < matrix.outputs; ++o) {
    for (size_t i = 0; i <= matrix.inputs; ++i) {
      const size_t at =
          i < matrix.inputs ? matrix.weights_at + o * matrix.inputs + i : matrix.biases_at() + o;
      positions.push_back(std::bit_cast<std::uint32_t>(plain[at]) - offset);
    }
  }
  return positions;
}

std::vector<Range> TotalGradient::cut_layers(const NetworkSpec& spec, const Backend& backend) {
  std::vector<Range> chunks;
  for (size_t layer = 0, first = 0; layer < spec.layers().size(); ++layer) {
    chunks.push_back({first, first + divide_up(backend.layer_range(layer).size(), chunk_floats)});
    first = chunks.back().end;
  }
  return chunks;
}

}  // namespace mlptrain
#endif
