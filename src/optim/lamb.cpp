// LAMB: each layer moves in Adam's direction, by the learning rate times the layer's own norm.

#include <optional>

#include "optim/registry.hpp"

#define HWY_TARGET_INCLUDE "optim/lamb.cpp"
#include "kernels/simd/each_target-inl.hpp"

#include "optim/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// Replaces the gradient by Adam's direction. `squares` gets the sum of the squared parameters, and
// then that of the squared direction.
void lamb_direction(const AdamStep& adam, const OptimizerContext& context, size_t at,
                    std::span<float> gradient, float* squares) {
  Vector parameters = hn::Zero(tag);
  Vector directions = hn::Zero(tag);
  const auto keep = [&](size_t i, Vector direction) HWY_ATTR {
    const Vector parameter = hn::LoadU(tag, context.parameters + at + i);
    parameters = hn::MulAdd(parameter, parameter, parameters);
    directions = hn::MulAdd(direction, direction, directions);
    hn::StoreU(direction, tag, &gradient[i]);
  };
  for_each_adam_direction<true>(adam, context, at, gradient, keep);
  squares[0] = hn::GetLane(hn::SumOfLanes(tag, parameters));
  squares[1] = hn::GetLane(hn::SumOfLanes(tag, directions));
}

void lamb_move(float length, std::span<const float> direction, float* parameters) {
  for (size_t i = 0; i < direction.size(); i += width) {
    descend(hn::Set(tag, length), hn::LoadU(tag, &direction[i]), parameters + i);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain {
namespace simd {
namespace {

HWY_EXPORT(lamb_direction);
HWY_EXPORT(lamb_move);

class Lamb final : public LayerwiseOptimizer {
 public:
  explicit Lamb(const OptimizerContext& context)
      : context_(context), total_(*context.gradient), adam_(context.options) {}

  void update(const Step& step) override {
    adam_.set(step);
    for (size_t layer = 0; layer < total_.chunks.size(); ++layer) {
      total_.for_each_own_chunk(layer, [&](size_t chunk, size_t at, std::span<float> gradient) {
        float* squares = total_.chunk_sums + 2 * chunk;
        HWY_DYNAMIC_DISPATCH(lamb_direction)(adam_, context_, at, gradient, squares);
      });
    }
    total_.barrier();
    for (size_t layer = 0; layer < total_.chunks.size(); ++layer) {
      std::optional<float> length;  // Only a worker with a part of the layer adds up its norms.
      total_.for_each_own_chunk(layer, [&](size_t, size_t at, std::span<float> direction) {
        length = length ? *length : step_length(layer);
        HWY_DYNAMIC_DISPATCH(lamb_move)(*length, direction, context_.parameters + at);
      });
    }
  }

 private:
  [[nodiscard]] float step_length(size_t layer) const {
    double parameters = 0;
    double direction = 0;
    for (size_t chunk = total_.chunks[layer].begin; chunk < total_.chunks[layer].end; ++chunk) {
      parameters += total_.chunk_sums[2 * chunk];
      direction += total_.chunk_sums[2 * chunk + 1];
    }
    const auto trust_ratio = static_cast<float>(std::sqrt(parameters / direction));
    return parameters > 0 && direction > 0 ? static_cast<float>(adam_.step.rate) * trust_ratio
                                           : adam_.step_size;
  }

  OptimizerContext context_;
  const TotalGradient& total_;
  AdamStep adam_;
};

std::unique_ptr<LayerwiseOptimizer> make_lamb(const OptimizerContext& context) {
  return std::make_unique<Lamb>(context);
}

}  // namespace
}  // namespace simd

const OptimizerType lamb_optimizer{"lamb", "LAMB", adam_moments, simd::make_lamb};

}  // namespace mlptrain
#endif
