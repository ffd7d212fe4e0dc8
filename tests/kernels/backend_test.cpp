#include "kernels/backend.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <random>

#include "kernels/simd/activation.hpp"
#include "kernels/simd/arrays.hpp"
#include "kernels/simd/bf16.hpp"
#include "kernels/vector_unit.hpp"
#include "nn/dropout.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"
#include "targets.hpp"

namespace mlptrain::test {
namespace {

// Collects a whole gradient. What no range covers stays zero, and the rest starts as NaN.
struct Collector final : GradientSink {
  explicit Collector(const Backend& backend)
      : longest_range(backend.longest_range()), packed(backend.packed_floats()) {}

  float* open(Range range) override {
    EXPECT_LE(range.size(), longest_range);
    std::fill_n(packed.data() + range.begin, range.size(), NAN);
    return packed.data() + range.begin;
  }
  void close(Range) override {}

  size_t longest_range;
  Buffer packed;
};

struct Answer {
  double loss = 0;
  std::vector<float> gradient;
  std::vector<float> outputs;
};

// One step on all of a problem's rows, shared by the workers of a pool that is planned for more.
Answer answer(BackendKind kind, const Problem& problem, size_t workers = 1, size_t spare_rows = 0,
              Precision precision = Precision::float32) {
  const NetworkSpec& spec = problem.network.spec;
  const size_t rows = problem.rows.size();
  const auto backend = make_backend(
      kind, {spec, problem.objective, divide_up(rows, workers) + spare_rows, precision});
  const Buffer parameters(backend->packed_floats());
  backend->pack(problem.network.parameters, parameters.data());
  const Buffer pool(workers * backend->pool_floats());

  Answer result{0, std::vector<float>(spec.parameter_count()),
                std::vector<float>(rows * spec.outputs())};
  std::vector<std::uint32_t> keys(rows + spare_rows + line_floats);
  std::generate(keys.begin(), keys.end(), std::mt19937());
  std::vector<std::unique_ptr<Pass>> passes;
  for (size_t worker = 0; worker < workers; ++worker) {
    passes.push_back(backend->make_pass(
        parameters.data(), workers > 1 ? Pool{{worker, workers}, pool.data()} : Pool{}));
    // First a full batch, which must leave no trace in the shorter one.
    passes[worker]->propagate(
        {std::vector(divide_up(rows, workers) + spare_rows, problem.rows[0]), 1, keys.data()});
    const Range mine = share(rows, {worker, workers});
    result.loss += passes[worker]->propagate(
        {Rows(problem.rows).subspan(mine.begin, mine.size()), rows, &keys[mine.begin]});
  }
  Collector collector(*backend);
  for (const std::unique_ptr<Pass>& pass : passes) {
    pass->gradient(collector);
  }
  EXPECT_TRUE(simd::all_finite(collector.packed.span())) << "some padding was not written";
  backend->unpack(collector.packed.data(), result.gradient);
  passes[0]->predict(problem.rows, result.outputs.data());
  result.loss /= static_cast<double>(rows);
  return result;
}

// Sizes gather at the edges of vectors, tiles and panels.
Problem random_problem(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto size = [&](size_t most) -> size_t {
    const size_t edge = std::array<size_t, 6>{1, 8, 16, 32, 64, 128}[random() % 6];
    return random() % 2 == 0 ? 1 + random() % most : std::max<size_t>(1, edge + random() % 3 - 1);
  };
  std::vector<size_t> widths(2 + random() % 4);
  std::generate(widths.begin(), widths.end(), [&] { return size(150); });
  Objective objective(static_cast<Loss>(random() % loss_names.size()), 0.3);
  objective.loss =
      widths.back() == 1 && objective.loss == Loss::cross_entropy ? Loss::mse : objective.loss;
  // Half are plain ReLU networks, which have kernels of their own.
  const bool is_plain = seed % 2 == 0;
  objective.has_row_weights = !is_plain && random() % 2 == 0;
  const double dropout = !is_plain && random() % 2 == 0 ? 0.3 : 0;
  for (size_t i = 0; seed % 4 == 1 && i < widths.back(); ++i) {
    objective.output_weights.push_back(static_cast<float>(1 + random() % 4));
  }
  const auto activation =
      static_cast<Activation>(is_plain ? 0 : random() % activation_names.size());
  return {NetworkSpec(widths, activation, dropout), objective, size(300), seed};
}

std::string describe(const Problem& problem) {
  return fmt::format("widths {}, {} rows, {}, {}, dropout {}", problem.network.spec.widths(),
                     problem.rows.size(), loss_name(problem.objective.loss),
                     activation_name(problem.network.spec.activation()),
                     problem.network.spec.dropout());
}

void expect_close(const Answer& found, const Answer& expected) {
  EXPECT_NEAR(found.loss, expected.loss, 1e-5 * expected.loss);
  EXPECT_LT(relative_error(found.gradient, expected.gradient), 1e-5);
  EXPECT_LT(relative_error(found.outputs, expected.outputs), 1e-5);
}

TEST(Reference, GradientMatchesFiniteDifferences) {
  for (size_t trial = 0; trial < loss_names.size() * activation_names.size(); ++trial) {
    Objective objective(static_cast<Loss>(trial % loss_names.size()), 0.4);
    Problem problem(NetworkSpec({5, 9, 7, 3}, static_cast<Activation>(trial / loss_names.size()),
                                trial % 3 == 2 ? 0.3 : 0),
                    objective, 6, 11);
    SCOPED_TRACE(describe(problem));
    std::vector<float> differences;
    for (float& parameter : problem.network.parameters) {
      const float centre = parameter;
      const float above = parameter = centre + 1e-5F;
      const double loss_above = answer(BackendKind::reference, problem).loss;
      const float below = parameter = centre - 1e-5F;
      const double loss_below = answer(BackendKind::reference, problem).loss;
      parameter = centre;
      differences.push_back(static_cast<float>((loss_above - loss_below) / (above - below)));
    }
    EXPECT_LT(relative_error(answer(BackendKind::reference, problem).gradient, differences), 1e-6);
  }
}

TEST(Dropout, LeavesOutItsShareOfEachUnitIndependently) {
  const Dropout dropout(0.25);
  std::mt19937 random(1);
  std::array<double, 3> sums{};
  constexpr int rows = 100'000;
  for (int row = 0; row < rows; ++row) {
    const auto key = static_cast<std::uint32_t>(random());
    sums[0] += dropout.factor(key, 0);
    sums[1] += dropout.factor(key, 1) == 0 ? 1 : 0;
    sums[2] += dropout.factor(key, 0) * dropout.factor(key, 1);
  }
  EXPECT_NEAR(sums[0] / rows, 1, 0.01);
  EXPECT_NEAR(sums[1] / rows, 0.25, 0.005);
  EXPECT_NEAR(sums[2] / rows, 1, 0.01);
}

class OnEveryTarget : public testing::TestWithParam<std::string> {
 protected:
  OnEveryTarget() { simd::force_target(GetParam()); }
  ~OnEveryTarget() override { simd::force_target(""); }
};

TEST_P(OnEveryTarget, FastBackEndsMatchTheReference) {
  ASSERT_THAT(simd::target_name(), testing::AnyOf(GetParam(), GetParam() + " and SVE"));
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    const Problem problem = random_problem(seed);
    const Answer expected = answer(BackendKind::reference, problem);
    for (const BackendKind kind : {BackendKind::onednn, BackendKind::fused}) {
      SCOPED_TRACE(fmt::format("{}, {}", kind == BackendKind::fused ? "fused" : "onednn",
                               describe(problem)));
      expect_close(answer(kind, problem, 1, seed % 3 == 0 ? seed : 0), expected);
    }
  }
}

// These outgrow the cache, so their sums are cut into k-blocks and their operands prefetched.
TEST_P(OnEveryTarget, Bf16GradientsHaveEightBitsAndPredictionsAll) {
  for (std::uint64_t seed = 1; seed < 80; seed += 2) {
    const Problem problem = random_problem(seed);
    const Activation activation = problem.network.spec.activation();
    if (activation == Activation::relu || activation == Activation::leaky_relu ||
        problem.objective.loss == Loss::mae) {
      continue;  // Rounding would move some rows across a kink.
    }
    SCOPED_TRACE(describe(problem));
    const Answer expected = answer(BackendKind::reference, problem);
    std::vector<Answer> found{
        answer(BackendKind::fused, problem, 1 + seed % 3, seed % 5, Precision::bf16)};
    if (cpu_vector_unit() == VectorUnit::avx512 && GetParam() == "AVX-512") {
      found.push_back(answer(BackendKind::onednn, problem, 1, seed % 5, Precision::bf16));
    }
    for (const Answer& one : found) {
      EXPECT_NEAR(one.loss, expected.loss, 2e-2 * expected.loss);
      EXPECT_LT(relative_error(one.gradient, expected.gradient), 3e-2);
      EXPECT_GT(relative_error(one.gradient, expected.gradient), 1e-5);
      EXPECT_LT(relative_error(one.outputs, expected.outputs), 1e-5);
    }
  }
}

// Whole numbers below 256 have 8 bits, and a little more must be rounded away.
TEST_P(OnEveryTarget, Bf16ProductsOfSmallWholeNumbersAreExact) {
  std::mt19937 random(3);
  constexpr size_t side = 208;
  const Buffer operands(2 * side * side);
  for (float& value : operands.span()) {
    value = (static_cast<float>(random() % 401) - 200) * 1.001F;
  }
  const float* vectors = operands.data() + side * side;
  for (size_t trial = 0; trial < 40; ++trial) {
    const bool is_row_major = trial % 2 == 0;
    const simd::KBlock k_block{operands.data(), side, vectors, random() % 200};
    const Range lines{random() % 3, 3 + random() % 120};
    const size_t columns = simd::lanes() * (1 + random() % (64 / simd::lanes()));
    const Buffer out(lines.size() * 64);
    simd::multiply_bf16(
        {.order = is_row_major ? simd::StorageOrder::row_major : simd::StorageOrder::column_major,
         .k_blocks = {&k_block, 1},
         .lines = lines,
         .columns = columns,
         .stride = 64,
         .out = out.data()});
    for (size_t i = 0; i < lines.size() * columns; ++i) {
      const size_t line = lines.begin + i / columns;
      float exact = 0;
      for (size_t k = 0; k < k_block.length; ++k) {
        exact += std::round(k_block.scalars[is_row_major ? line * side + k : k * side + line]) *
                 std::round(vectors[k * 64 + i % columns]);
      }
      ASSERT_EQ(out.data()[i / columns * 64 + i % columns], exact) << trial;
    }
  }
}

// docs/performance.md states these bounds.
TEST_P(OnEveryTarget, SmoothActivationsStayWithinTheirStatedErrors) {
  std::vector<float> inputs;
  for (int step = -64'000; step < 64'000; ++step) {
    inputs.push_back(static_cast<float>(step % 64 == 0 ? std::sinh(step * 1e-3) : step * 3.3e-4));
  }
  inputs.back() = NAN;
  for (const Activation activation : {Activation::tanh, Activation::gelu, Activation::silu}) {
    std::vector<float> values = inputs;
    std::vector<float> slopes(values.size());
    simd::activate(activation, values, slopes.data());
    double value_error = 0;
    double slope_error = 0;
    for (size_t i = 0; i + 1 < inputs.size(); ++i) {
      const Activated exact = activate(activation, inputs[i]);
      const double size =
          activation == Activation::tanh ? std::abs(exact.value) : std::abs(inputs[i]);
      value_error =
          std::max(value_error, std::abs(values[i] - exact.value) / std::max(size, 1e-30));
      slope_error = std::max(slope_error, std::abs(slopes[i] - exact.slope));
    }
    EXPECT_LT(value_error, 4e-7) << activation_name(activation);
    EXPECT_LT(slope_error, 4e-6) << activation_name(activation);
    EXPECT_TRUE(std::isnan(values.back()));
  }
}

TEST_P(OnEveryTarget, LargeShapesMatchTheReference) {
  for (const Problem& problem :
       {Problem(NetworkSpec({515, 130, 3}), Loss::mse, 70, 1),
        Problem(NetworkSpec({20, 257, 33}), Loss::cross_entropy, 1100, 2)}) {
    SCOPED_TRACE(describe(problem));
    const Answer fused = answer(BackendKind::fused, problem);
    expect_close(fused, answer(BackendKind::reference, problem));
    EXPECT_EQ(answer(BackendKind::fused, problem, 3).gradient, fused.gradient);
  }
}

TEST_P(OnEveryTarget, APoolOfAnySizeGivesTheSameBits) {
  for (std::uint64_t seed = 200; seed < 240; ++seed) {
    const Problem problem = random_problem(seed);
    SCOPED_TRACE(describe(problem));
    EXPECT_EQ(answer(BackendKind::fused, problem, 2 + seed % 6, seed % 5).gradient,
              answer(BackendKind::fused, problem).gradient);
  }
}

// Biases push each layer somewhere between all zeros and none, so that products which skip the
// zeros and products which do not follow each other in every order.
TEST_P(OnEveryTarget, AnyShareOfZerosMatchesTheReference) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<size_t> widths(3 + random() % 3);
    std::generate(widths.begin(), widths.end(), [&] { return 40 + random() % 100; });
    Problem problem(NetworkSpec(widths), Loss::mse, 1 + random() % 140, seed);
    for (const Layer& layer : problem.network.spec.layers()) {
      std::fill_n(&problem.network.parameters[layer.biases_at()], layer.outputs,
                  std::array{-30.0F, -0.5F, -0.2F, 0.1F, 0.5F, 3.0F}[random() % 6]);
    }
    SCOPED_TRACE(describe(problem));
    const Answer fused = answer(BackendKind::fused, problem);
    expect_close(fused, answer(BackendKind::reference, problem));
    EXPECT_EQ(answer(BackendKind::fused, problem, 2 + seed % 4).gradient, fused.gradient);
  }
}

TEST(Fused, ANaNIsNotSkippedAsAZero) {
  Problem problem(NetworkSpec({8, 64, 64, 64, 1}), Loss::mse, 64, 1);
  for (const float poison : {NAN, -NAN}) {
    problem.network.parameters[problem.network.spec.layers()[0].biases_at()] = poison;
    const auto backend = make_backend(BackendKind::fused, {problem.network.spec, Loss::mse, 64});
    const Buffer parameters(backend->packed_floats());
    backend->pack(problem.network.parameters, parameters.data());
    EXPECT_TRUE(
        std::isnan(backend->make_pass(parameters.data(), {})->propagate({problem.rows, 64})));
  }
}

TEST_P(OnEveryTarget, SoftmaxSurvivesHugeLogits) {
  Problem problem(NetworkSpec({3, 4}), Loss::cross_entropy, 20, 1);
  for (float& parameter : problem.network.parameters) {
    parameter *= 3000;
  }
  for (const BackendKind kind : {BackendKind::onednn, BackendKind::fused}) {
    expect_close(answer(kind, problem), answer(BackendKind::reference, problem));
  }
}

TEST_P(OnEveryTarget, AdamFollowsPyTorchsFormula) {
  const OptimizerOptions options{.beta1 = 0.8, .beta2 = 0.99, .epsilon = 1e-3};
  constexpr size_t count = 11 * line_floats;
  std::vector<float> state(3 * count);
  const auto optimizer = std::get<OptimizerType::MakeElementwise>(adam_optimizer.make)(
      {options, state.data(), {&state[count], &state[2 * count]}, state.data()});
  std::vector<std::array<double, 3>> expected(count);
  for (size_t step = 0; step < 20; ++step) {
    std::vector<float> gradient(count);
    const auto t = static_cast<double>(step + 1);
    for (size_t i = 1; i < count; ++i) {
      gradient[i] = static_cast<float>(std::sin(t * static_cast<double>(i)) *
                                       std::pow(10, 3.0 - static_cast<double>(i % 12)));
      auto& [parameter, first, second] = expected[i];
      first = 0.8 * first + 0.2 * gradient[i];
      second = 0.99 * second + 0.01 * gradient[i] * gradient[i];
      parameter -= 0.01 / (1 - std::pow(0.8, t)) * first /
                   (std::sqrt(second) / std::sqrt(1 - std::pow(0.99, t)) + 1e-3);
    }
    optimizer->begin_step({step, 0.01});
    optimizer->update(0, gradient);
  }
  for (size_t i = 0; i < count; ++i) {
    EXPECT_NEAR(state[i], expected[i][0], 1e-7) << i;
  }
}

TEST_P(OnEveryTarget, FindsAValueThatIsNotFiniteAnywhere) {
  std::vector<float> values(3 * line_floats, -3e38F);
  EXPECT_TRUE(simd::all_finite(values));
  for (float& value : values) {
    for (const float poison : {NAN, INFINITY, -INFINITY}) {
      value = poison;
      EXPECT_FALSE(simd::all_finite(values));
    }
    value = 1;
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, OnEveryTarget, testing::ValuesIn(simd::runnable_targets()),
                         name_of_target);

}  // namespace
}  // namespace mlptrain::test
