#include "model/model.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "dataset/dataset.hpp"
#include "model/score.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

TEST(Initialisation, HasTheVarianceOfHeAndGlorot) {
  const NetworkSpec spec({400, 100, 100});
  for (const auto& [init, variance] : {std::pair{Init::he, 2.0 / 400}, {Init::glorot, 2.0 / 500}}) {
    const std::vector<float> parameters = initialise(spec, init, 1).parameters;
    double sum = 0;
    double squares = 0;
    for (const float weight : std::span(parameters).first(40'000)) {
      sum += weight;
      squares += weight * weight;
    }
    EXPECT_NEAR(sum / 40'000, 0, 0.002);
    EXPECT_NEAR(squares / 40'000, variance, 0.02 * variance);
    EXPECT_EQ(parameters[spec.layers()[0].biases_at()], 0);
    EXPECT_NE(parameters, initialise(spec, init, 2).parameters);
  }
}

class Scalings : public InScratchFolder {
 protected:
  // The columns are the row's number, a timestamp, a constant and a target.
  static Dataset dataset(const std::vector<std::string>& settings) {
    std::string text = "row,time,constant,y\n";
    for (int row = 0; row < 100; ++row) {
      text += fmt::format("{},{:.3f},0.1,{}\n", row, 1.7e9 + 0.001 * row, 2 * row);
    }
    write_file("data.csv", text);
    return load_dataset(parse_config("data.file = 'data.csv'", "c.toml", settings));
  }

  static std::vector<size_t> row_numbers(const Dataset& data, Range rows) {
    std::vector<size_t> numbers;
    for (size_t row = rows.begin; row < rows.end; ++row) {
      numbers.push_back(
          std::lround(data.table.view().row(row)[0] + data.table.storage().origins[0]));
    }
    return numbers;
  }
};

TEST_F(Scalings, SurviveLargeOffsetsAndConstantColumns) {
  const Dataset data = dataset({"validation.fraction=0"});
  for (const Scale method : {Scale::minmax, Scale::standard}) {
    const Scaling scaling = fit_scaling(method, data.table, 100, {0, 3});
    EXPECT_NEAR(scaling.scales[0], method == Scale::minmax ? 99 : std::sqrt(833.25), 1e-9);
    EXPECT_EQ(scaling.scales[2], 1);
    EXPECT_NEAR(scaling.to_network(1, 1.7e9 + 0.042), scaling.to_network(0, 42), 1e-4);
  }
  apply_scaling(fit_scaling(Scale::standard, data.table, 100, {0, 3}), data.table, 0);
  for (size_t row = 0; row < 100; ++row) {
    const float* values = data.table.view().row(row);
    EXPECT_NEAR(values[1], (static_cast<double>(row) - 49.5) / std::sqrt(833.25), 1e-4);
    EXPECT_EQ(values[2], 0);
  }
}

TEST_F(Scalings, AreFittedOnTheTrainingRowsOfASeededSplit) {
  const Dataset data = dataset({"validation.fraction=0.25"});
  ASSERT_EQ(data.training_rows, 75);
  const std::vector<size_t> all = row_numbers(data, {0, 100});
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 100);
  EXPECT_TRUE(std::is_sorted(all.begin(), all.begin() + 75));
  EXPECT_FALSE(std::is_sorted(all.begin(), all.end()));
  EXPECT_EQ(row_numbers(dataset({"validation.fraction=0.25", "seed=9"}), {0, 100}), all);
  EXPECT_NE(row_numbers(dataset({"validation.fraction=0.25", "validation.seed=9"}), {0, 100}), all);

  double sum = 0;
  for (const size_t row : row_numbers(data, {0, 75})) {
    sum += static_cast<double>(row);
  }
  EXPECT_NEAR(fit_scaling(Scale::standard, data.table, 75, {0, 1}).offsets[0], sum / 75, 1e-9);
}

std::vector<double> metrics(const NetworkSpec& spec, Loss loss,
                            const std::vector<std::vector<float>>& rows,
                            const std::vector<float>& outputs, const Scaling& scaling) {
  MetricSums tally(spec, loss, {scaling});
  for (size_t row = 0; row < rows.size(); ++row) {
    tally.add(std::array{rows[row].data()}, &outputs[row * spec.outputs()]);
  }
  std::vector<double> values;
  for (const Metric& metric : tally.score().metrics) {
    values.push_back(metric.value);
  }
  return values;
}

TEST(Score, GivesTheLossScaledAndTheErrorsInTheUsersUnits) {
  // The errors are (1, 0, -1) on a scale of 10, and (0, 2, 0) on a scale of 1.
  const auto found = metrics(NetworkSpec({1, 2}), Loss::mse, {{0, 1, 0}, {0, 2, 4}, {0, 3, 8}},
                             {2, 0, 2, 6, 2, 8}, {{5, 5}, {10, 1}});
  EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(1e-12), {6.0 / 6, std::sqrt(204.0 / 6),
                                                                     22.0 / 6, (0 + 0.875) / 2}));
}

TEST(Score, GivesAClassifiersLossAndAccuracy) {
  const auto found = metrics(NetworkSpec({1, 2}), Loss::cross_entropy, {{0, 1}, {0, 1}},
                             {0, std::log(3.0F), 1000, 0}, {});
  EXPECT_NEAR(found[0], (std::log(4.0 / 3) + 1000) / 2, 1e-6);
  EXPECT_EQ(found[1], 0.5);
}

}  // namespace
}  // namespace mlptrain::test
