#include "model/intervals.hpp"

#include "model/decades.hpp"
#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

// Over many small calibration sets, where fitting the sizes could most easily flatter them.
TEST(Intervals, CoverOnAverageWhatTheyPromise) {
  constexpr size_t inputs = 12;
  constexpr size_t sets = 150;
  for (const size_t rows : {19, 60, 450}) {
    Dice dice(rows);
    const auto draw = [&](std::vector<double>& values) {
      std::generate_n(std::back_inserter(values), inputs, [&] { return dice.uniform(); });
      return std::exp(values.back()) * dice.normal() / dice.uniform(0.1, 1);
    };
    double covered = 0;
    for (size_t set = 0; set < sets; ++set) {
      std::vector<double> values;
      Residuals residuals{{}, inputs, std::vector<double>(rows), std::vector<double>(rows)};
      std::generate_n(std::back_inserter(residuals.errors), rows, [&] { return draw(values); });
      residuals.inputs = {values.data(), rows, inputs};
      const Calibration calibration = calibrate(residuals);
      for (size_t row = 0; row < 200; ++row) {
        values.clear();
        const double error = std::abs(draw(values));
        covered += error <= calibration.factors(0.9)[0] *
                                calibration.outputs[0].typical_size(values.data(), 0, 0)
                       ? 1
                       : 0;
      }
    }
    EXPECT_NEAR(covered / (200 * sets), 0.905, 0.015) << rows;
  }
}

TEST(Decades, AreFoundInWhatSpansThemAndNotInAnEvenSpreadThatNearsZero) {
  for (size_t seed = 0; seed < 50; ++seed) {
    Dice dice(seed);
    const auto column = [&](const auto& value) {
      std::vector<double> values(40 + 20 * seed);
      std::ranges::generate(values, value);
      return values;
    };
    const auto rate = [&] { return std::exp(-8000 / dice.uniform(300, 2000)); };
    EXPECT_TRUE(spans_decades(column(rate), Side::targets));
    EXPECT_TRUE(
        spans_decades(column([&] { return std::pow(10, dice.uniform(2, 6)); }), Side::inputs));
    EXPECT_FALSE(spans_decades(column([&] { return dice.uniform(0, 1); }), Side::inputs));
    EXPECT_FALSE(spans_decades(column([&] { return rate() - 1e-3; }), Side::targets));
    EXPECT_GT(suggest_signed_width(column([&] { return rate() * dice.uniform(); })), 0);
    EXPECT_EQ(suggest_signed_width(column([&] { return dice.normal(); })), 0);
  }
}

}  // namespace
}  // namespace mlptrain::test
