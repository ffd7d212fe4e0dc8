#include "kernels/simd/loss.hpp"

#include "kernels/simd/compiled_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/loss.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// Each loss works on the vector of rows that starts at `row`, and returns their losses.

HWY_INLINE Vector squared_error(const Outcome& outcome, size_t row, hn::Mask<Tag> real) {
  const Vector scale = hn::Set(tag, 2 / static_cast<float>(outcome.global_rows * outcome.units));
  Vector squares = hn::Zero(tag);
  for (size_t unit = 0; unit < outcome.units; ++unit) {
    float* output = outcome.outputs.from(unit).data + row;
    const Vector target = hn::Load(tag, outcome.targets.from(unit).data + row);
    const Vector error = hn::IfThenElseZero(real, hn::Load(tag, output) - target);
    squares = hn::MulAdd(error, error, squares);
    hn::Store(error * scale, tag, output);
  }
  return squares * hn::Set(tag, 1 / static_cast<float>(outcome.units));
}

HWY_INLINE Vector cross_entropy(const Outcome& outcome, size_t row, hn::Mask<Tag> real) {
  const auto logit = [&](size_t unit) HWY_ATTR { return outcome.outputs.from(unit).data + row; };
  const Vector label = hn::Load(tag, outcome.targets.data + row);
  Vector largest = hn::Load(tag, logit(0));
  for (size_t unit = 1; unit < outcome.units; ++unit) {
    largest = hn::Max(largest, hn::Load(tag, logit(unit)));
  }

  Vector total = hn::Zero(tag);
  Vector chosen = hn::Zero(tag);
  for (size_t unit = 0; unit < outcome.units; ++unit) {
    const Vector shifted = hn::Load(tag, logit(unit)) - largest;
    const Vector weight = hn::Exp(tag, shifted);
    chosen = hn::IfThenElse(label == hn::Set(tag, static_cast<float>(unit)), shifted, chosen);
    total = total + weight;
    hn::Store(weight, tag, logit(unit));
  }

  const Vector one = hn::Set(tag, 1.0F);
  const Vector scale = hn::Set(tag, 1 / static_cast<float>(outcome.global_rows));
  for (size_t unit = 0; unit < outcome.units; ++unit) {
    const Vector truth = hn::IfThenElseZero(label == hn::Set(tag, static_cast<float>(unit)), one);
    const Vector error = hn::Load(tag, logit(unit)) / total - truth;
    hn::Store(hn::IfThenElseZero(real, error * scale), tag, logit(unit));
  }
  return hn::IfThenElseZero(real, hn::Log(tag, total) - chosen);
}

double differentiate(Loss loss, const Outcome& outcome) {
  Vector losses = hn::Zero(tag);
  for (size_t row = 0; row < outcome.rows; row += width) {
    const auto real = hn::FirstN(tag, std::min(width, outcome.rows - row));
    losses = losses + (loss == Loss::mse ? squared_error(outcome, row, real)
                                         : cross_entropy(outcome, row, real));
  }
  return hn::GetLane(hn::SumOfLanes(tag, losses));
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(differentiate);

double differentiate(Loss loss, const Outcome& outcome) {
  return HWY_DYNAMIC_DISPATCH(differentiate)(loss, outcome);
}

}  // namespace mlptrain::simd
#endif
