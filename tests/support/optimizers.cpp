#include "support/optimizers.hpp"

#include <cmath>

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

}  // namespace

const OptimizerType row_normalised_optimizer{
    "rows", "Rows",
    [](const NetworkSpec& spec) {
      return std::vector<StateArray>{{"updates", spec.layers().size()}};
    },
    +[](const OptimizerContext& context) -> std::unique_ptr<LayerwiseOptimizer> {
      return std::make_unique<RowNormalised>(context);
    }};

}  // namespace mlptrain::test
