// Very many members, classes or columns.

#include <fmt/format.h>

#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

using Size = InScratchFolder;

TEST_F(Size, TheTimeLimitStopsAnEnsembleOfTrialsTooShortToNoticeIt) {
  write_file("c.toml",
             "data = {builtin = 'borehole', rows = 50}\nmodel.hidden = [2]\ntrain.steps = 1");
  const Exit exit =
      mlptrain(training("c.toml", "out", {"ensemble.members=3000", "train.time_limit=1e-6"}));
  EXPECT_EQ(exit.code, 75);
  EXPECT_THAT(exit.err, HasSubstr("Stopped with 1 of 3,000"));
}

TEST_F(Size, PredictingTenThousandClassesTakesLittleMemory) {
  write_rows("d.csv", "x,y", 20'000, [](size_t row) {
    return std::vector{static_cast<double>(row), static_cast<double>(row % 10'000)};
  });
  write_file(
      "c.toml",
      "data.file = 'd.csv'\nmodel.hidden = [2]\ntrain = {steps = 1, loss = 'cross_entropy'}");
  succeed(training("c.toml", "out"));
  const double idle = succeed({"--version"}).peak_bytes;
  EXPECT_LT(succeed({"predict", "out", "d.csv", "-o", "p.csv"}).peak_bytes, idle + 200e6);
}

TEST_F(Size, AWideSparseFileTakesLittleMoreThanItsRowsOrIsRefusedFirst) {
  std::string text;
  for (size_t row = 0; row < 200; ++row) {
    text += fmt::format("{} {}:1 200000:1\n", row % 2, 1 + row);
  }
  write_file("d.svm", text);
  write_file("c.toml",
             "data.file = 'd.svm'\nmodel.hidden = [2]\ntrain = {steps = 1, batch_size = 8}");
  const double idle = succeed({"--version"}).peak_bytes;
  constexpr double table_bytes = 200 * 200'000 * 4;
  EXPECT_LT(succeed(training("c.toml", "out")).peak_bytes, idle + table_bytes + 500e6);
  const Exit exit = mlptrain(training("c.toml", "huge", {"model.hidden=[5000000]"}));
  EXPECT_THAT(exit.err, HasSubstr("needs over 24 TB"));
  EXPECT_LT(exit.peak_bytes, idle + table_bytes / 2);
}

}  // namespace
}  // namespace mlptrain::test
