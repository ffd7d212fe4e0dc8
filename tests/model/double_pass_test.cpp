#include "nn/double_pass.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace mlptrain::test {
namespace {

using Doubles = std::vector<double>;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

Doubles central_differences(Doubles& variables, const auto& function) {
  constexpr double step = 1e-6;
  Doubles derivatives;
  for (double& variable : variables) {
    const double centre = variable;
    variable = centre + step;
    const double above = function();
    variable = centre - step;
    derivatives.push_back((above - function()) / (2 * step));
    variable = centre;
  }
  return derivatives;
}

TEST(DoublePass, GivesTheActivationsAndDeltasOfAWorkedExample) {
  // The hidden units are relu(x0 + 2 x1 + 1) and relu(-x0 + 0.5), and y = 3 h0 + 4 h1 - 2.
  const std::vector<float> parameters{1, 2, -1, 0, 1, 0.5, 3, 4, -2};
  DoublePass<float> pass(NetworkSpec({2, 2, 1}));
  const auto copy = [](std::span<const double> values) {
    return Doubles(values.begin(), values.end());
  };
  EXPECT_THAT(copy(pass.forward(parameters.data(), Doubles{2, 1}.data())), ElementsAre(13));
  pass.backward(Doubles{10});
  EXPECT_THAT(copy(pass.activations(0)), ElementsAre(2, 1));
  EXPECT_THAT(copy(pass.activations(1)), ElementsAre(5, 0));
  EXPECT_THAT(copy(pass.deltas(0)), ElementsAre(30, 0));
  EXPECT_THAT(copy(pass.deltas(1)), ElementsAre(10));
  EXPECT_THAT(copy(pass.input_gradient()), ElementsAre(30, 60));
}

void expect_finite_differences(const NetworkSpec& spec) {
  std::mt19937_64 random(1);
  const auto draw = [&](size_t count) {
    Doubles values(count);
    std::ranges::generate(values, [&] { return static_cast<double>(random() % 2001) / 1e3 - 1; });
    return values;
  };
  Doubles parameters = draw(spec.parameter_count());
  Doubles inputs = draw(spec.inputs());
  const std::uint32_t key = 7;
  DoublePass<double> pass(spec);
  DoublePass<double> perturbed(spec);
  pass.forward(parameters.data(), inputs.data(), &key);

  // One forward pass serves all the seeds.
  for (const Doubles& seed : {draw(3), Doubles{0, 1, 0}, draw(3)}) {
    const auto scalar = [&] {
      const std::span outputs = perturbed.forward(parameters.data(), inputs.data(), &key);
      return std::inner_product(seed.begin(), seed.end(), outputs.begin(), 0.0);
    };
    pass.backward(seed);
    Doubles gradient(parameters.size());
    pass.add_gradient(0.25, gradient.data());
    pass.add_gradient(0.75, gradient.data());
    EXPECT_THAT(gradient, Pointwise(DoubleNear(1e-8), central_differences(parameters, scalar)));
    const std::span by_inputs = pass.input_gradient();
    EXPECT_NE(by_inputs[0], 0);
    EXPECT_THAT(central_differences(inputs, scalar),
                Pointwise(DoubleNear(1e-8), Doubles(by_inputs.begin(), by_inputs.end())));
  }
}

TEST(DoublePass, DerivativesFromAnySeedMatchFiniteDifferences) {
  for (size_t activation = 0; activation < activation_names.size(); ++activation) {
    for (const double dropout : {0.0, 0.3}) {
      SCOPED_TRACE(testing::Message() << activation_names[activation] << ", dropout " << dropout);
      expect_finite_differences(
          NetworkSpec({5, 9, 11, 3}, static_cast<Activation>(activation), dropout));
    }
  }
  expect_finite_differences(NetworkSpec({4, 3}));
}

}  // namespace
}  // namespace mlptrain::test
