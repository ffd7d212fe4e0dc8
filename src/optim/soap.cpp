// SOAP (Vyas et al., 2024): Adam in the eigenbases of each layer's two Shampoo factors.
//
// A layer's gradient is a matrix G [output][input and bias]. The factors are running sums of G G'
// and G'G, and their eigenvectors are the lines of A and B. Adam sees A G B', and its direction N
// goes back as A'N B. Every product is shared out by lines, so the workers change no bit of it.

#include "base/buffer.hpp"
#include "kernels/simd/product.hpp"
#include "optim/eigenbasis.hpp"
#include "optim/registry.hpp"

#define HWY_TARGET_INCLUDE "optim/soap.cpp"
#include "kernels/simd/each_target-inl.hpp"

#include "optim/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// Replaces a rotated gradient by Adam's direction.
void soap_direction(const AdamStep& adam, const OptimizerContext& context, size_t at,
                    std::span<float> gradient) {
  for_each_adam_direction<false>(adam, context, at, gradient,
                                 [&](size_t i, Vector direction)
                                     HWY_ATTR { hn::StoreU(direction, tag, &gradient[i]); });
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain {
namespace simd {
namespace {

HWY_EXPORT(soap_direction);

// A longer side is not rotated: a refresh costs its cube.
constexpr size_t longest_side = 1024;
// The bases start as the identity, so they are also refreshed in each of the first steps.
constexpr size_t refresh_interval = 10;
// Of a factor's trace: well above its float32 rounding. In the first steps a factor has low rank,
// and only a larger shift keeps rounding from turning the vectors of its null space.
constexpr double first_shift = 1e-4;
constexpr double later_shift = 1e-6;

using Matrix = Lines<float>;
enum Array { first_moments, second_moments, factors, bases, scratch, array_count };

// The outputs or the inputs of a layer. Its matrices are empty if it is not rotated.
struct Side {
  Matrix factor;
  Matrix basis;
  Matrix transposed_basis;
};

struct LayerMatrices {
  Matrix moments;  // the first; the second lie at the same offset in their array
  Side left;
  Side right;
  Matrix gradient;
  Matrix transposed_gradient;
  Matrix between;  // what one stage hands to the next
};

// Cuts the arrays into matrices whose lines are whole cache lines. Checkpoints hold this layout.
struct SoapLayout {
  SoapLayout(const NetworkSpec& spec, std::span<float* const> arrays) {
    const auto take = [&](Array array, size_t rows, size_t columns) {
      const size_t stride = round_up(columns, line_floats);
      const size_t at = std::exchange(sizes[array], sizes[array] + rows * stride);
      return Matrix{arrays.empty() ? nullptr : arrays[array] + at, rows, stride};
    };
    const auto side = [&](size_t length, bool with_transpose) {
      const size_t size = length > 1 && length <= longest_side ? length : 0;
      return Side{take(factors, size, size), take(bases, size, size),
                  take(bases, with_transpose ? size : 0, size)};
    };
    for (const Layer& layer : spec.layers()) {
      const size_t rows = layer.outputs;
      const size_t columns = layer.inputs + 1;
      layers.push_back({take(first_moments, rows, columns), side(rows, false), side(columns, true),
                        take(scratch, rows, columns), take(scratch, columns, rows),
                        take(scratch, rows, columns)});
    }
  }

  std::array<size_t, array_count> sizes{};
  std::vector<LayerMatrices> layers;
};

// out = those lines of `a`, or of its transpose, times `b`. With `adds`, it is added to `out`.
void multiply_lines(StorageOrder order, Matrix a, Range lines, Matrix b, float* out,
                    bool adds = false) {
  const KBlock block{a.data, a.stride, b.data, b.count};
  multiply({.order = order,
            .accumulate = adds,
            .k_blocks = {&block, 1},
            .lines = lines,
            .columns = b.stride,
            .stride = b.stride,
            .out = out});
}

// In these two, an empty basis stands for the identity.
void multiply_left(StorageOrder order, Matrix basis, Range lines, Matrix b, float* out) {
  basis.count > 0 ? multiply_lines(order, basis, lines, b, out)
                  : static_cast<void>(std::copy(b[lines.begin], b[lines.end], out));
}

void multiply_right(Matrix a, Matrix basis, float* out) {
  basis.count > 0 ? multiply_lines(StorageOrder::row_major, a, {0, a.count}, basis, out)
                  : static_cast<void>(std::copy(a.data, a[a.count], out));
}

class Soap final : public LayerwiseOptimizer {
 public:
  explicit Soap(const OptimizerContext& context)
      : context_(context),
        total_(*context.gradient),
        adam_(context.options),
        layers_(SoapLayout(total_.spec, context.state).layers),
        own_sides_(deal_sides()),
        refresher_(own_sides_.empty() ? 0 : own_sides_.front()->factor.count) {
    size_t floats = 0;
    for (size_t l = 0; l < layers_.size(); ++l) {
      const Range own = own_lines(layers_[l].gradient);
      const size_t columns = layers_[l].transposed_gradient.count;
      const std::vector<std::uint32_t> all = total_.matrix_positions(l);
      positions_.emplace_back(all.begin() + own.begin * columns, all.begin() + own.end * columns);
      floats = std::max(floats, own.size() * layers_[l].gradient.stride);
    }
    half_rotated_.resize(floats);
    rotated_.resize(floats);
  }

  void update(const Step& step) override {
    adam_.set(step);
    for (size_t i = 0; step.index == 0 && i < own_sides_.size(); ++i) {
      start_as_identity(*own_sides_[i]);
    }
    for (size_t l = 0; l < layers_.size(); ++l) {
      gather(l, step);
    }
    total_.barrier();
    for (const LayerMatrices& layer : layers_) {
      find_direction(layer);
      update_factors(layer);
    }
    total_.barrier();
    for (size_t l = 0; l < layers_.size(); ++l) {
      move(l, step);
    }
    if (step.index < refresh_interval || (step.index + 1) % refresh_interval == 0) {
      refresh(step.index);
    }
  }

 private:
  // Whole cache lines of a transposed matrix, too.
  [[nodiscard]] Range own_lines(Matrix matrix) const {
    return share(matrix.count, total_.worker, line_floats);
  }

  // The longest first, to the workers in turn.
  [[nodiscard]] std::vector<const Side*> deal_sides() const {
    std::vector<const Side*> all;
    for (const LayerMatrices& layer : layers_) {
      all.insert(all.end(), {&layer.left, &layer.right});
    }
    std::ranges::stable_sort(all, std::greater(),
                             [](const Side* side) { return side->factor.count; });
    std::vector<const Side*> own;
    for (size_t i = total_.worker.index; i < all.size(); i += total_.worker.count) {
      own.push_back(all[i]);
    }
    return own;
  }

  static void transpose_basis(const Side& side) {
    for (size_t i = 0; i < side.transposed_basis.count; ++i) {
      for (size_t j = 0; j < side.basis.count; ++j) {
        side.transposed_basis[i][j] = side.basis[j][i];
      }
    }
  }

  static void start_as_identity(const Side& side) {
    for (size_t i = 0; i < side.basis.count; ++i) {
      std::fill_n(side.basis[i], side.basis.stride, 0.0F);
      side.basis[i][i] = 1;
    }
    transpose_basis(side);
  }

  void gather(size_t l, const Step& step) const {
    const LayerMatrices& layer = layers_[l];
    const Range own = own_lines(layer.gradient);
    const std::uint32_t* at = positions_[l].data();
    for (size_t o = own.begin; o < own.end; ++o) {
      for (size_t i = 0; i < layer.transposed_gradient.count; ++i, ++at) {
        float slope = step.clipping * total_.values[*at];
        if (step.l2 > 0) {
          slope += step.l2 * context_.is_weight[*at] * context_.parameters[*at];
        }
        layer.gradient[o][i] = layer.transposed_gradient[i][o] = slope;
      }
    }
  }

  // This worker's lines of A `from` B'.
  void rotate(const LayerMatrices& layer, Matrix from, float* out) const {
    const Range own = own_lines(from);
    multiply_left(StorageOrder::row_major, layer.left.basis, own, from, half_rotated_.data());
    multiply_right({half_rotated_.data(), own.size(), from.stride}, layer.right.transposed_basis,
                   out);
  }

  // Leaves this worker's lines of N B in `between`.
  void find_direction(const LayerMatrices& layer) const {
    const Range own = own_lines(layer.gradient);
    const Matrix direction{rotated_.data(), own.size(), layer.gradient.stride};
    rotate(layer, layer.gradient, direction.data);
    HWY_DYNAMIC_DISPATCH(soap_direction)
    (adam_, context_, layer.moments[own.begin] - context_.state[first_moments],
     {direction.data, direction[direction.count]});
    multiply_right(direction, layer.right.basis, layer.between[own.begin]);
  }

  void update_factors(const LayerMatrices& layer) const {
    const auto decay = static_cast<float>(context_.options.beta2);
    const auto add = [&](const Side& side, StorageOrder order, Matrix b) {
      const Range own = own_lines(side.factor);
      std::for_each(side.factor[own.begin], side.factor[own.end], [&](float& x) { x *= decay; });
      multiply_lines(order, layer.gradient, own, b, side.factor[own.begin], true);
    };
    add(layer.left, StorageOrder::row_major, layer.transposed_gradient);
    add(layer.right, StorageOrder::column_major, layer.gradient);
  }

  void move(size_t l, const Step& step) const {
    const LayerMatrices& layer = layers_[l];
    const Range own = own_lines(layer.gradient);
    const Matrix direction{rotated_.data(), own.size(), layer.gradient.stride};
    multiply_left(StorageOrder::column_major, layer.left.basis, own, layer.between, direction.data);
    const auto kept = static_cast<float>(1 - step.rate * context_.options.weight_decay);
    const std::uint32_t* at = positions_[l].data();
    for (size_t o = 0; o < own.size(); ++o) {
      for (size_t i = 0; i < layer.transposed_gradient.count; ++i, ++at) {
        context_.parameters[*at] =
            kept * context_.parameters[*at] - adam_.step_size * direction[o][i];
      }
    }
  }

  // The first moments are turned back out of the old bases, and into the new ones. The second
  // moments stay with their vectors, which move little.
  void refresh(size_t step) {
    for (const LayerMatrices& layer : layers_) {
      const Range own = own_lines(layer.moments);
      multiply_right(layer.moments.slice(own), layer.right.basis, layer.gradient[own.begin]);
    }
    total_.barrier();
    for (const LayerMatrices& layer : layers_) {
      const Range own = own_lines(layer.moments);
      multiply_left(StorageOrder::column_major, layer.left.basis, own, layer.gradient,
                    layer.between[own.begin]);
    }
    total_.barrier();
    for (const Side* side : own_sides_) {
      refresher_.refresh(side->factor, step < refresh_interval ? first_shift : later_shift,
                         side->basis);
      transpose_basis(*side);
    }
    total_.barrier();
    for (const LayerMatrices& layer : layers_) {
      const Matrix own = layer.moments.slice(own_lines(layer.moments));
      rotate(layer, layer.between, own.data);
      cover_first_moments({own.data, own[own.count]}, step);
    }
  }

  // A mean's square cannot exceed the mean of the squares. A first moment that has been turned onto
  // a vector with a small second one would otherwise make a wild step.
  void cover_first_moments(std::span<const float> first, size_t step) const {
    const auto factor =
        static_cast<float>((1 - std::pow(context_.options.beta2, step + 1)) /
                           std::pow(1 - std::pow(context_.options.beta1, step + 1), 2));
    float* second = context_.state[second_moments] + (first.data() - context_.state[first_moments]);
    for (size_t i = 0; i < first.size(); ++i) {
      second[i] = std::max(second[i], factor * first[i] * first[i]);
    }
  }

  OptimizerContext context_;
  const TotalGradient& total_;
  AdamStep adam_;
  std::vector<LayerMatrices> layers_;
  std::vector<const Side*> own_sides_;
  EigenbasisRefresher refresher_;
  std::vector<std::vector<std::uint32_t>> positions_;  // of its own lines of each layer
  Buffer half_rotated_;
  Buffer rotated_;
};

std::vector<StateArray> soap_state(const NetworkSpec& spec) {
  const auto sizes = SoapLayout(spec, {}).sizes;
  return {{"rotated_first_moments", sizes[first_moments]},
          {"rotated_second_moments", sizes[first_moments]},
          {"shampoo_factors", std::max<size_t>(1, sizes[factors])},
          {"eigenbases", std::max<size_t>(1, sizes[bases])},
          {.name = "scratch", .size = sizes[scratch], .is_saved = false}};
}

// Three products on each side in a step, and two more and a refresh in float64 in every tenth.
double soap_flops(const NetworkSpec& spec) {
  double flops = 0;
  for (const LayerMatrices& layer : SoapLayout(spec, {}).layers) {
    const auto entries = static_cast<double>(layer.gradient.count * layer.gradient.stride);
    for (const Side& side : {layer.left, layer.right}) {
      const auto size = static_cast<double>(side.factor.count);
      flops +=
          6 * size * entries + (4 * size * entries + 12 * size * size * size) / refresh_interval;
    }
  }
  return flops;
}

std::unique_ptr<LayerwiseOptimizer> make_soap(const OptimizerContext& context) {
  return std::make_unique<Soap>(context);
}

}  // namespace
}  // namespace simd

const OptimizerType soap_optimizer{"soap", "SOAP", simd::soap_state, simd::make_soap,
                                   simd::soap_flops};

}  // namespace mlptrain
#endif
