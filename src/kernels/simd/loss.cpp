#include "kernels/simd/loss.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/loss.cpp"
#include "kernels/simd/each_target-inl.hpp"

// Must follow the header above.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// Adds the loss of an error to `losses`, and returns its slope.
template <Loss Kind>
HWY_INLINE Vector accumulate_loss(Vector error, Vector delta, Vector& losses) {
  if constexpr (Kind == Loss::mae) {
    losses = losses + hn::Abs(error);
    return hn::IfThenZeroElse(error == hn::Zero(tag), hn::CopySignToAbs(hn::Set(tag, 1.0F), error));
  } else if constexpr (Kind == Loss::huber) {
    const Vector slope = hn::Clamp(error, hn::Neg(delta), delta);
    losses = hn::MulAdd(slope, hn::NegMulAdd(slope, hn::Set(tag, 0.5F), error), losses);
    return slope;
  } else {
    losses = hn::MulAdd(error, error, losses);
    return error + error;
  }
}

// What the derivatives of these rows are multiplied by, in a mean over `count` losses.
HWY_INLINE Vector row_scales(const Objective& objective, const LossOperands& operands, size_t row,
                             size_t count) {
  const Vector scale = hn::Set(tag, 1 / static_cast<float>(count));
  const float* weights =
      operands.targets.from(objective.partials_at(operands.units) - 1).data + row;
  return objective.has_row_weights ? scale * hn::Load(tag, weights) : scale;
}

// `regression` and `cross_entropy` return the losses of the vector of rows that starts at `row`.
template <Loss Kind>
HWY_INLINE Vector regression(const Objective& objective, const LossOperands& operands, size_t row,
                             hn::Mask<Tag> valid) {
  const Vector scale = row_scales(objective, operands, row, operands.global_rows * operands.units);
  const Vector delta = hn::Set(tag, static_cast<float>(objective.huber_delta));
  Vector losses = hn::Zero(tag);
  for (size_t unit = 0; unit < operands.units; ++unit) {
    float* output = operands.outputs.from(unit).data + row;
    const Vector target = hn::Load(tag, operands.targets.from(unit).data + row);
    const Vector error = hn::IfThenElseZero(valid, hn::Load(tag, output) - target);
    const Vector weight = scale * hn::Set(tag, objective.output_weight(unit));
    hn::Store(accumulate_loss<Kind>(error, delta, losses) * weight, tag, output);
  }
  return losses * hn::Set(tag, 1 / static_cast<float>(operands.units));
}

HWY_INLINE Vector cross_entropy(const Objective& objective, const LossOperands& operands,
                                size_t row, hn::Mask<Tag> valid) {
  const auto logit = [&](size_t unit) HWY_ATTR { return operands.outputs.from(unit).data + row; };
  const Vector label = hn::Load(tag, operands.targets.data + row);
  Vector largest = hn::Load(tag, logit(0));
  for (size_t unit = 1; unit < operands.units; ++unit) {
    largest = hn::Max(largest, hn::Load(tag, logit(unit)));
  }

  Vector total = hn::Zero(tag);
  Vector chosen = hn::Zero(tag);
  for (size_t unit = 0; unit < operands.units; ++unit) {
    const Vector shifted = hn::Load(tag, logit(unit)) - largest;
    const Vector weight = hn::Exp(tag, shifted);
    chosen = hn::IfThenElse(label == hn::Set(tag, static_cast<float>(unit)), shifted, chosen);
    total = total + weight;
    hn::Store(weight, tag, logit(unit));
  }

  const Vector one = hn::Set(tag, 1.0F);
  const Vector unweighted = row_scales(objective, operands, row, operands.global_rows);
  Vector scale = unweighted;
  for (size_t unit = 0; unit < objective.output_weights.size(); ++unit) {
    scale = hn::IfThenElse(label == hn::Set(tag, static_cast<float>(unit)),
                           unweighted * hn::Set(tag, objective.output_weights[unit]), scale);
  }
  for (size_t unit = 0; unit < operands.units; ++unit) {
    const Vector truth = hn::IfThenElseZero(label == hn::Set(tag, static_cast<float>(unit)), one);
    const Vector error = hn::Load(tag, logit(unit)) / total - truth;
    hn::Store(hn::IfThenElseZero(valid, error * scale), tag, logit(unit));
  }
  return hn::IfThenElseZero(valid, hn::Log(tag, total) - chosen);
}

double loss_gradient(const Objective& objective, const LossOperands& operands) {
  Vector losses = hn::Zero(tag);
  for (size_t row = 0; row < operands.rows; row += width) {
    const auto valid = hn::FirstN(tag, std::min(width, operands.rows - row));
    switch (objective.loss) {
      case Loss::mse:
        losses = losses + regression<Loss::mse>(objective, operands, row, valid);
        break;
      case Loss::mae:
        losses = losses + regression<Loss::mae>(objective, operands, row, valid);
        break;
      case Loss::huber:
        losses = losses + regression<Loss::huber>(objective, operands, row, valid);
        break;
      case Loss::cross_entropy:
        losses = losses + cross_entropy(objective, operands, row, valid);
    }
  }
  return hn::GetLane(hn::SumOfLanes(tag, losses));
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(loss_gradient);

double loss_gradient(const Objective& objective, const LossOperands& operands) {
  return HWY_DYNAMIC_DISPATCH(loss_gradient)(objective, operands);
}

}  // namespace mlptrain::simd
#endif
