#include "kernels/simd/row.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/row.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

template <size_t Vectors>
HWY_INLINE void apply_to_columns(const RowLayer& layer, size_t first, const float* inputs,
                                 float* outputs) {
  Vector sums[Vectors];
  const float* line = layer.matrix + first;
  MLPTRAIN_UNROLL
  for (size_t j = 0; j < Vectors; ++j) {
    sums[j] = hn::Load(tag, line + layer.inputs * layer.columns + j * width);
  }
  for (size_t i = 0; i < layer.inputs; ++i, line += layer.columns) {
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      sums[j] = hn::MulAdd(hn::Set(tag, inputs[i]), hn::Load(tag, line + j * width), sums[j]);
    }
  }
  MLPTRAIN_UNROLL
  for (size_t j = 0; j < Vectors; ++j) {
    hn::Store(layer.rectify ? rectified(sums[j]) : sums[j], tag, outputs + first + j * width);
  }
}

// The weights stream from the L2 cache, so tiles are as wide as the columns allow.
void apply_to_row(const RowLayer& layer, const float* inputs, float* outputs) {
  constexpr size_t wide = width >= 16 ? 4 : 8;
  constexpr size_t narrow = width >= 16 ? 1 : 2;
  size_t first = 0;
  for (; first + wide * width <= layer.columns; first += wide * width) {
    apply_to_columns<wide>(layer, first, inputs, outputs);
  }
  for (; first < layer.columns; first += narrow * width) {
    apply_to_columns<narrow>(layer, first, inputs, outputs);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(apply_to_row);

void apply_to_row(const RowLayer& layer, const float* inputs, float* outputs) {
  HWY_DYNAMIC_DISPATCH(apply_to_row)(layer, inputs, outputs);
}

}  // namespace mlptrain::simd
#endif
