#include "formats/model_file.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using BadInput = InScratchFolder;

std::vector<std::string> errors_in(const Exit& exit) {
  std::vector<std::string> lines = lines_of(exit.err);
  std::erase_if(lines, [](const std::string& line) { return !line.starts_with("error: "); });
  return lines;
}

TEST_F(BadInput, GetsOneMessageAndLeavesNothingOnAnyRanks) {
  write_file("good.csv", "a,y\n1,2\n3,4\n5,6\n");
  write_file("ragged.csv", "a,y\n1,2\n3\n5,6\n");
  write_file("text.csv", "a,y\n1,2\nx,4\n5,6\n");
  write_file("nan.csv", "a,y\n1,2\n3,nan\n5,6\n");
  write_file("other.csv", "b,y\n1,2\n");
  write_arrays("net.h5", {{"layers/0/weight", {1, 1}, {1}}, {"layers/0/bias", {1}, {1}}});
  const std::string good = "data.file = 'good.csv'\n";
  const std::vector<std::pair<std::string, std::string>> faults{
      {good + "[train", "c.toml:2:"},
      {good + "train.stpes = 1",
       "c.toml:2: there is no key 'train.stpes'. Did you mean 'train.steps'?"},
      {good + "train.steps = true", "c.toml:2: train.steps is true, but it must be"},
      {good + "validation.fraction = 1.5", "c.toml:2: validation.fraction is 1.5"},
      {good + "validation.fraction = 0.9",
       "c.toml:2: validation.fraction: holding out 3 of 3 rows"},
      {"\ndata.file = 'goood.csv'",
       "c.toml:2: data.file: goood.csv: there is no such file. Did you"},
      {"data.file = 'ragged.csv'", "ragged.csv:3: this row has 1 column"},
      {"data.file = 'text.csv'", "text.csv:3: column 'a' holds 'x'"},
      {"data.file = 'nan.csv'", "nan.csv:3: column 'y' holds 'nan'"},
      {good + "data.targets = 'z'",
       "c.toml:2: data.targets: good.csv has no 'z'. The file has 'a', 'y'."},
      {good + "validation.file = 'other.csv'", "other.csv: the input 'a' is missing"},
      {good + "model.init_from = 'net.h5'",
       "c.toml:2: model.init_from: net.h5 has the widths [1, 1]"},
      {good + "model.hidden = [5000000, 5000000]",
       "c.toml:2: model.hidden: training 25,000,020,000,001"},
  };
  for (const auto& [config, message] : faults) {
    write_file("c.toml", config);
    for (const size_t ranks : {1, 3}) {
      const Exit exit = mlptrain({"c.toml"}, ranks);
      EXPECT_EQ(exit.code, 2) << config;
      EXPECT_THAT(errors_in(exit), ElementsAre(HasSubstr(message))) << exit.err;
      EXPECT_FALSE(fs::exists("runs")) << config;
    }
  }
}

TEST_F(BadInput, OnTheCommandLineGetsOneMessage) {
  const std::vector<std::pair<Words, std::string>> faults{
      {{"predcit"}, "Did you mean 'predict'?"},
      {{"missing.toml"}, "missing.toml: there is no such file"},
      {{"c.toml", "--bogus"}, "See mlptrain train --help"},
      {{"c.toml", "--output", ""}, "it is empty"},
      {{"predict", "m.h5", "d.csv"}, "--output is required"},
      {{"evaluate", source_path("README.md"), "d.csv"}, "it is no model"},
  };
  for (const auto& [words, message] : faults) {
    const Exit exit = mlptrain(words, 2);
    EXPECT_EQ(exit.code, 2);
    EXPECT_THAT(errors_in(exit), ElementsAre(HasSubstr(message))) << exit.err;
  }
}

TEST_F(BadInput, AFarTooHighRateStopsEveryRankWithAdvice) {
  for (const std::string rate : {"10", "1e30"}) {
    const Exit exit = mlptrain(
        training(source_path("configs/net5.toml"), rate, {"optimizer.learning_rate=" + rate}), 3);
    EXPECT_EQ(exit.code, 1);
    EXPECT_THAT(errors_in(exit),
                ElementsAre(AllOf(HasSubstr("diverged"), HasSubstr("Lower optimizer"))));
    EXPECT_EQ(summary_of(rate)["status"], "failed");
    EXPECT_FALSE(fs::exists(rate + "/model.h5"));
  }
}

TEST_F(BadInput, ADivergingRunKeepsItsLastGoodCheckpoint) {
  // The row that overflows comes in step 26, and on the last rank.
  std::string rows = "a,y\n";
  for (int row = 1; row <= 90; ++row) {
    rows += row == 78 ? "1e37,1\n" : "1,1\n";
  }
  write_file("d.csv", rows);
  write_file("c.toml",
             "data = {file = 'd.csv', scale = 'none'}\nvalidation.fraction = 0\n"
             "train = {batch_size = 3, shuffle = 'never'}\ncheckpoint.every_steps = 10\n");
  const Exit exit = mlptrain(training("c.toml", "out"), 3);
  EXPECT_EQ(exit.code, 1);
  EXPECT_THAT(errors_in(exit),
              ElementsAre(HasSubstr("last good checkpoint is out/checkpoints/step-20.h5")));
  EXPECT_THAT(names_in("out/checkpoints"), ElementsAre("step-10.h5", "step-20.h5"));
  EXPECT_NO_THROW(read_network("out/checkpoints/step-20.h5"));
}

}  // namespace
}  // namespace mlptrain::test
