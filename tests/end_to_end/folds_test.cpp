// Cross-validation, ranking and successive halving.

#include <fmt/format.h>

#include <csignal>

#include "base/random.hpp"
#include "formats/model_file.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

class Folds : public InScratchFolder {
 protected:
  // `big` is noise in a large unit, and `small` a smooth function.
  Folds() {
    const Random random(1, Stream::builtin_data);
    std::string text = "a,b,big,small,kind\n";
    for (size_t row = 0; row < 103; ++row) {
      const double a = random.uniform(3 * row, -1, 1);
      const double b = random.uniform(3 * row + 1, -1, 1);
      rows_.push_back(fmt::format("{},{},{},{},{}\n", a, b, random.uniform(3 * row + 2, -1e6, 1e6),
                                  a * b + a,
                                  row % 10 == 0 ? "rare"
                                  : a > 0       ? "up"
                                                : "down"));
      text += rows_.back();
    }
    write_file("d.csv", text);
    write_file("c.toml",
               "data = {file = 'd.csv', inputs = ['a', 'b'], targets = 'small'}\n"
               "model.hidden = [10]\ntrain = {steps = 270, batch_size = 16}\n"
               "optimizer.learning_rate = 0.01\nengine.threads = 1\n");
  }

  void write_rows(const std::string& name, const std::function<bool(size_t)>& keeps) const {
    std::string text = "a,b,big,small,kind\n";
    for (size_t row = 0; row < rows_.size(); ++row) {
      text += keeps(row) ? rows_[row] : "";
    }
    write_file(name, text);
  }

  Words rows_;
  const std::string rates_ =
      "sweep.optimizer.learning_rate=[1e-5,3e-5,1e-4,3e-4,1e-3,3e-3,1e-2,3e-2,1e9]";
};

TEST_F(Folds, EqualRunsOnSeparateFilesAndTheModelIsTheirMean) {
  const Words scaling{"data.scale=robust", "data.bins=3"};
  succeed(training("c.toml", "out",
                   {"validation.folds=3", "validation.split=tail", scaling[0], scaling[1]}),
          2);
  const nlohmann::json summary = summary_of("out");
  succeed({"predict", "out", "d.csv", "-o", "p.h5"});
  const std::vector<double> blended = read_array("p.h5", "/predictions");

  std::vector<double> mean(rows_.size());
  std::vector<double> errors;
  double squares = 0;
  for (const Range held : {Range{69, 103}, Range{34, 69}, Range{0, 34}}) {
    const auto is_held = [&](size_t row) { return row >= held.begin && row < held.end; };
    const std::string folder = std::to_string(errors.size());
    write_rows("held.csv", is_held);
    write_rows("kept.csv", std::not_fn(is_held));
    succeed(training("c.toml", folder,
                     {"data.file=kept.csv", "validation.file=held.csv", scaling[0], scaling[1],
                      fmt::format("seed={}", 1 + errors.size())}));
    const double error = summary_of(folder)["validation"]["rmse"];
    EXPECT_NEAR(summary["members"][errors.size()]["validation"]["rmse"], error, 0.02 * error);
    errors.push_back(summary["members"][errors.size()]["validation"]["rmse"]);
    squares += errors.back() * errors.back() * static_cast<double>(held.size());
    succeed({"predict", folder, "d.csv", "-o", "p.h5"});
    std::ranges::transform(read_array("p.h5", "/predictions"), mean, mean.begin(),
                           [](double own, double sum) { return sum + own / 3; });
  }
  for (size_t row = 0; row < mean.size(); ++row) {
    EXPECT_NEAR(blended.at(2 * row), mean[row], 2e-3);
  }
  EXPECT_EQ(summary["validation"]["rows"], 103);
  EXPECT_NEAR(summary["validation"]["rmse"], std::sqrt(squares / 103), 1e-9);
  const double middle = (errors[0] + errors[1] + errors[2]) / 3;
  EXPECT_NEAR(summary["validation_spread"]["rmse"],
              std::hypot(errors[0] - middle, errors[1] - middle, errors[2] - middle) / std::sqrt(2),
              1e-9);
}

TEST_F(Folds, CombineWithEnsemblesSweepsAndStreamingOnAnyRanks) {
  succeed({"convert", "d.csv", "-o", "d.h5"});
  const Words settings{"validation.folds=3", "ensemble.members=2", "sweep.model.hidden=[[1],[10]]"};
  succeed(training("c.toml", "one", settings));
  succeed(training("c.toml", "three", settings), 3);
  expect_same_run("one", "three");
  EXPECT_EQ(summary_of("one")["members"].size(), 12);
  EXPECT_EQ(read_model_file("one").blend.network_count(), 6);
  succeed(training("one/best.toml", "best"));
  EXPECT_TRUE(read_file("one/model.h5") == read_file("best/model.h5"));

  succeed(
      training("c.toml", "streamed", {"data.file=d.h5", "data.shards=2", settings[0], settings[1]}),
      2);
  EXPECT_EQ(summary_of("streamed")["validation"]["rows"], 103);
  EXPECT_GT(summary_of("streamed")["validation"]["r2"], 0.8);
}

TEST_F(Folds, TooManyAreRefusedAndARareClassIsNamed) {
  const Exit exit = mlptrain(training("c.toml", "out", {"validation.folds=200"}), 2);
  EXPECT_EQ(exit.code, 2);
  EXPECT_THAT(exit.err, HasSubstr("103 rows cannot make 200 folds"));
  EXPECT_FALSE(fs::exists("out"));
  write_rows("d.csv", [](size_t row) { return row % 10 != 0 || row == 0; });
  EXPECT_THAT(
      succeed(training("c.toml", "out",
                       {"validation.folds=4", "data.targets=kind", "train.loss=cross_entropy"}))
          .err,
      HasSubstr("the class 'rare' has only 1 row for 4 folds"));
  EXPECT_GT(summary_of("out")["validation"]["accuracy"], 0.85);
}

TEST_F(Folds, NoUnitDecidesARanking) {
  succeed(training("c.toml", "out",
                   {"data.targets=[big,small]", "validation.folds=4", "train.steps=2000",
                    "sweep.optimizer.learning_rate=[1e-5,1e-2]"}));
  const nlohmann::json ranking = summary_of("out")["ranking"];
  EXPECT_EQ(ranking[0]["settings"]["optimizer.learning_rate"], 1e-2);
  EXPECT_THAT(lines_of(read_file("out/ranking.csv"))[0], testing::EndsWith(",rung,score"));

  // The same runs in other units have the same scores.
  for (std::string& row : rows_) {
    const size_t end = row.rfind(',');
    row.insert(end, row.substr(0, end).find('e', row.rfind(',', end - 1)) == std::string::npos
                        ? "e12"
                        : "");
  }
  write_rows("d.csv", [](size_t) { return true; });
  succeed(training("out/config.toml", "other"));
  EXPECT_NEAR(summary_of("other")["ranking"][0]["score"], ranking[0]["score"], 0.02);
}

TEST_F(Folds, ASeedIsAveragedOverAndNeverChosen) {
  succeed(training("c.toml", "out",
                   {"sweep.seed=[5,6,7,8]", "sweep.optimizer.learning_rate=[3e-3,1e-2]"}));
  const nlohmann::json summary = summary_of("out");
  std::map<double, double> means;
  for (const nlohmann::json& member : summary["members"]) {
    means[member["settings"]["optimizer.learning_rate"]] += member["score"].get<double>() / 4;
  }
  for (size_t place = 0; place < 8; ++place) {
    const nlohmann::json& row = summary["ranking"][place];
    EXPECT_EQ(row["settings"]["seed"], 5 + place % 4);
    EXPECT_NEAR(row["score"], means[row["settings"]["optimizer.learning_rate"]], 1e-12);
  }
  EXPECT_LT(summary["ranking"][0]["score"], summary["ranking"][4]["score"]);
}

TEST_F(Folds, HalvingDropsWeakTrialsAndLeavesTheWinnerAsItWouldBe) {
  succeed(training("c.toml", "full", {rates_}));
  succeed(training("c.toml", "halved", {rates_, "sweep.halving=true"}), 2);
  EXPECT_TRUE(read_file("full/model.h5") == read_file("halved/model.h5"));
  std::vector<size_t> steps;
  const nlohmann::json summary = summary_of("halved");
  for (const nlohmann::json& member : summary["ranking"]) {
    steps.push_back(member["status"] == "failed" ? 0 : member["steps"].get<size_t>());
  }
  EXPECT_THAT(steps, ElementsAre(270, 90, 90, 30, 30, 30, 30, 30, 0));
  EXPECT_THAT(
      mlptrain(training("c.toml", "halved", {rates_, "sweep.halving=true", "train.steps=999"})).err,
      HasSubstr("train.steps was 270"));
}

// So many weights that finished trials keep none, and survivors must start again.
TEST_F(Folds, HalvingResumesFromAnyStepEvenWithoutRoomForStates) {
  const Words settings{rates_,           "sweep.halving=true",       "model.hidden=[700,700]",
                       "train.steps=18", "validation.every_steps=2", "checkpoint.every_steps=5"};
  succeed(training("c.toml", "whole", settings));
  for (const size_t rows : {3, 10}) {
    Process process(training("c.toml", "cut", settings));
    wait_until([&] { return fs::exists("cut/metrics.csv") && curves_of("cut").size() > rows; });
    process.signal(rows == 3 ? SIGKILL : SIGTERM);
    process.wait();
  }
  succeed(training("c.toml", "cut", settings), 2);
  const auto winner = [](const char* folder) { return summary_of(folder)["best_member"]; };
  EXPECT_EQ(winner("whole"), winner("cut"));
  const Words curves = curves_of("cut");
  EXPECT_EQ(curves.size(), curves_of("whole").size());
  succeed(training("whole/best.toml", "best"));
  EXPECT_TRUE(read_file("whole/model.h5") == read_file("best/model.h5"));
}

TEST_F(Folds, SetTakesARange) {
  succeed(training("c.toml", "out",
                   {"sweep.optimizer.learning_rate={log_uniform=[1e-3,1e-2]}", "sweep.samples=3"}));
  const nlohmann::json summary = summary_of("out");
  ASSERT_EQ(summary["members"].size(), 3);
  for (const nlohmann::json& member : summary["members"]) {
    EXPECT_NEAR(member["settings"]["optimizer.learning_rate"], 5.5e-3, 4.5e-3);
  }
}

}  // namespace
}  // namespace mlptrain::test
