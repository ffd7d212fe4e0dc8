#include "support/optimizers.hpp"

#include <cmath>
#include <numeric>

namespace mlptrain::test {
namespace {

class RowNormalised final : public LayerwiseOptimizer {
 public:
  explicit RowNormalised(const OptimizerContext& context)
      : context_(context), total_(*context.gradient) {
    for (size_t layer = 0; layer < total_.spec.layers().size(); ++layer) {
      positions_.push_back(total_.matrix_positions(layer));
    }
  }

  void update(const Step& step) override {
    for (size_t layer = total_.worker.index; layer < positions_.size();
         layer += total_.worker.count) {
      const size_t columns = total_.spec.layers()[layer].inputs + 1;
      for (size_t first = 0; first < positions_[layer].size(); first += columns) {
        const std::span row(&positions_[layer][first], columns);
        double squares = 1e-30;
        for (const size_t at : row) {
          squares += std::pow(total_.values[at], 2);
        }
        for (const size_t at : row) {
          context_.parameters[at] -=
              static_cast<float>(step.rate * total_.values[at] / std::sqrt(squares));
        }
      }
      ++context_.state[0][layer];
    }
  }

 private:
  OptimizerContext context_;
  const TotalGradient& total_;
  std::vector<std::vector<std::uint32_t>> positions_;
};

class SteepestDescent final : public FullBatchOptimizer {
 public:
  void step(const Step&, FullBatchLoss& loss, std::span<double> parameters,
            std::span<const std::span<double>> state) override {
    std::vector<double> gradient(parameters.size());
    state[0][0] = loss.evaluate(parameters, gradient);
    std::vector<double> sums(3 * loss.threads());
    loss.visit_jacobian(parameters, [&](size_t thread, JacobianBlock block) {
      for (size_t i = 0; i < block.residuals.size(); ++i) {
        const double slope = std::inner_product(gradient.begin(), gradient.end(),
                                                &block.jacobian[i * gradient.size()], 0.0);
        sums[3 * thread] += slope * block.residuals[i];
        sums[3 * thread + 1] += slope * slope;
        sums[3 * thread + 2] += block.residuals[i] * block.residuals[i];
      }
    });
    for (size_t i = 3; i < sums.size(); ++i) {
      sums[i % 3] += sums[i];
    }
    loss.sum_over_ranks({sums.data(), 3});
    for (size_t i = 0; i < parameters.size(); ++i) {
      parameters[i] -= sums[0] / sums[1] * gradient[i];
    }
    state[0][1] = loss.evaluate(parameters, {});
    state[0][2] = sums[2];
  }
};

}  // namespace

const OptimizerType row_normalised_optimizer{
    "rows", "Rows",
    [](const NetworkSpec& spec) {
      return std::vector<StateArray>{{"updates", spec.layers().size()}};
    },
    +[](const OptimizerContext& context) -> std::unique_ptr<LayerwiseOptimizer> {
      return std::make_unique<RowNormalised>(context);
    }};

const OptimizerType steepest_descent_optimizer{
    "steepest", "Steepest",
    [](const NetworkSpec&) {
      return std::vector<StateArray>{{"losses", 3}};
    },
    +[](const OptimizerOptions&) -> std::unique_ptr<FullBatchOptimizer> {
      return std::make_unique<SteepestDescent>();
    }};

}  // namespace mlptrain::test
