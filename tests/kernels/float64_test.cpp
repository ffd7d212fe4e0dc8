// The float64 kernels on every target, against plain loops, on random shapes.

#include <random>

#include "kernels/panel_pass.hpp"
#include "linalg/shared_cholesky.hpp"
#include "nn/double_pass.hpp"
#include "optim/full_batch.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"
#include "targets.hpp"

namespace mlptrain::test {
namespace {

class Float64 : public testing::TestWithParam<std::string> {
 protected:
  Float64() { simd::force_target(GetParam()); }
  ~Float64() override { simd::force_target(""); }

  std::vector<double> drawn(size_t count) {
    std::vector<double> values(count);
    std::ranges::generate(values, [&] { return std::normal_distribution<double>()(random_); });
    return values;
  }

  std::mt19937_64 random_{1};
};

TEST_P(Float64, APanelPassAgreesWithTheDoublePass) {
  for (size_t seed = 0; seed < 20; ++seed) {
    std::vector<size_t> widths(2 + seed % 3);
    std::ranges::generate(widths, [&] { return 1 + random_() % 19; });
    const NetworkSpec spec(widths, static_cast<Activation>(seed % activation_names.size()));
    const Problem problem(spec, Loss::mse, 1 + random_() % PanelPass::most_rows, seed);
    const std::vector<double> parameters = drawn(spec.parameter_count());
    const std::vector<double> direction = drawn(spec.parameter_count());
    PanelPass panel(spec);
    panel.forward(parameters.data(), problem.table.values, problem.table.rows, problem.table.width);

    DoublePass<double> pass(spec);
    std::vector<double> expected(parameters.size());
    std::vector<std::vector<double>> seeds;
    for (size_t row = 0; row < problem.table.rows; ++row) {
      const std::span<const double> outputs = pass.forward(parameters.data(), problem.rows[row]);
      pass.backward(seeds.emplace_back(drawn(spec.outputs())));
      pass.add_gradient(1, expected.data());
      for (size_t o = 0; o < spec.outputs(); ++o) {
        ASSERT_NEAR(panel.outputs()[o][row], outputs[o], 1e-11);
        panel.seeds()[o][row] = seeds[row][o];
      }
    }
    std::vector<double> gradient(parameters.size());
    panel.backward();
    panel.add_gradient(gradient.data());
    EXPECT_THAT(gradient, testing::Pointwise(testing::DoubleNear(1e-9), expected)) << seed;

    // seed . (J direction) = (J' seed) . direction
    const PanelPass::Lines slopes = panel.differentiate_along(direction.data());
    double along = 0;
    for (size_t i = 0; i < seeds.size() * spec.outputs(); ++i) {
      along += seeds[i / spec.outputs()][i % spec.outputs()] *
               slopes[i % spec.outputs()][i / spec.outputs()];
    }
    EXPECT_NEAR(along, dot(expected, direction), 1e-8) << seed;
  }
}

TEST_P(Float64, ActivationsHoldTheirAccuracyFarOut) {
  for (const Activation activation : {Activation::tanh, Activation::silu}) {
    std::vector<double> inputs = drawn(10 * simd::line_grain);
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] *= std::pow(10.0, static_cast<double>(i % 12) - 5);
    }
    std::vector<double> values = inputs;
    std::vector<double> slopes(values.size());
    simd::activate(activation, values, slopes.data());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Activated exact = activate(activation, inputs[i]);
      EXPECT_NEAR(values[i], exact.value, 2e-14 * std::max(1.0, std::abs(exact.value)))
          << inputs[i];
      EXPECT_NEAR(slopes[i], exact.slope, 2e-14) << inputs[i];
    }
  }
}

// B'B, for a B with two rows fewer than columns, so that it is singular.
struct Gram : linalg::StripSource {
  Gram(size_t side, const std::vector<double>& b) : size(side), values(side * side) {
    for (size_t i = 0; i < values.size(); ++i) {
      for (size_t k = 0; k + 2 < size; ++k) {
        values[i] += b[k * size + i / size] * b[k * size + i % size];
      }
    }
  }
  void fill(Range columns, double* strip) const override {
    for (size_t row = 0; row < columns.end; ++row) {
      std::copy_n(&values[row * size + columns.begin], columns.size(),
                  strip + row * simd::line_grain);
    }
  }

  size_t size;
  std::vector<double> values;
};

TEST_P(Float64, ASharedCholeskySolvesAndHasTheSameBitsOnAnyTeam) {
  for (const size_t size : {1, 23, 24, 25, 130}) {
    const Gram gram(size, drawn(size * size));
    const std::vector<double> right = drawn(size);
    std::vector<std::vector<double>> solutions;
    for (const size_t count : {1, 3}) {
      const Topology topology;
      ThreadPool threads(count);
      Team team(topology, threads, true, {});
      linalg::SharedCholesky cholesky(team, size);
      EXPECT_FALSE(cholesky.factor(gram, -0.01));
      ASSERT_TRUE(cholesky.factor(gram, 0.5));
      cholesky.solve(solutions.emplace_back(right));
      double trace = 0;
      for (size_t i = 0; i < size; ++i) {
        const double product = dot({&gram.values[i * size], size}, solutions[0]);
        EXPECT_NEAR(product + 0.5 * solutions[0][i], right[i], 1e-10);
        std::vector<double> unit(size);
        unit[i] = 1;
        cholesky.solve(unit);
        trace += unit[i];
      }
      EXPECT_NEAR(cholesky.trace_of_inverse(), trace, 1e-10);
    }
    EXPECT_EQ(solutions[0], solutions[1]);
  }
}

INSTANTIATE_TEST_SUITE_P(On, Float64, testing::ValuesIn(simd::runnable_targets()), name_of_target);

}  // namespace
}  // namespace mlptrain::test
