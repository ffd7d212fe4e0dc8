#include <fmt/format.h>

#include <csignal>

#include "base/random.hpp"
#include "formats/model_file.hpp"
#include "study/tune/selection.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

class Tune : public InScratchFolder {
 protected:
  Tune() {
    write_table("d.csv", 300, 1);
    write_table("test.csv", 3000, 2);
  }

  // y has noise of deviation 0.173, and `junk` is nothing else.
  static void write_table(const std::string& name, size_t rows, size_t seed) {
    const Random random(seed, Stream::builtin_data);
    std::string text = "a,b,colour,kind,junk,y\n";
    for (size_t row = 0; row < rows; ++row) {
      const auto draw = [&](size_t column) { return random.uniform(4 * row + column, -1, 1); };
      text += fmt::format("{},{},{},{},{},{}\n", draw(0), draw(1), row % 3 == 0 ? "red" : "blue",
                          draw(0) * draw(1) > 0 ? "even" : "odd", draw(2),
                          std::sin(3 * draw(0)) + draw(1) * (row % 3 == 0 ? 1 : 0) + 0.3 * draw(3));
    }
    write_file(name, text);
  }

  static Words tuning(const std::string& folder, const Words& settings = {},
                      const Words& more = {}) {
    Words words{"tune",  "d.csv",          "-o", folder, "--set", "data.inputs=[a,b,colour]",
                "--set", "tune.work=1.5e9"};
    for (const std::string& setting : settings) {
      words.insert(words.end(), {"--set", setting});
    }
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  static nlohmann::json score_of(const std::string& model) {
    return nlohmann::json::parse(succeed({"evaluate", model, "test.csv", "--json"}).out);
  }
};

TEST_F(Tune, FindsAGoodModelAndSaysHowGood) {
  EXPECT_THAT(
      succeed(tuning("out", {}, {"--trials", "16"}), 2).err,
      AllOf(HasSubstr("a search of 16 settings"), HasSubstr("trials done"), HasSubstr("a row")));
  const nlohmann::json summary = summary_of("out");
  const double error = score_of("out")["rmse"];
  EXPECT_LT(error, 1.15 * 0.173);
  EXPECT_NEAR(summary["validation"]["rmse"], error, 0.15 * error);
  EXPECT_EQ(summary["validation"]["rows"], 300);
  EXPECT_EQ(summary["tune"]["model"]["networks"], read_model_file("out").blend.network_count());
  EXPECT_EQ(lines_of(read_file("out/ranking.csv")).size(), 17);

  succeed(training("out/best.toml", "best"));
  EXPECT_EQ(weights_of("best"), read_model_file("out/best.h5").blend.first().network.parameters);
  const std::string report = read_file("out/report.html");
  EXPECT_THAT(report, AllOf(HasSubstr("What mattered"), HasSubstr("Error against time"),
                            HasSubstr("best.h5")));
  succeed({"report", "out", "-o", "again.html"});
  EXPECT_TRUE(read_file("again.html") == report);
  EXPECT_THAT(succeed(tuning("out", {}, {"--trials", "16"})).err, HasSubstr("already finished"));
  EXPECT_THAT(mlptrain(tuning("out", {"model.activation=relu"}, {"--trials", "16"})).err,
              HasSubstr("model.activation was not set"));
}

TEST_F(Tune, HasTheSameBitsOnAnyRanksAndAcrossStopsAndKills) {
  const Words settings{"tune.trials=12", "checkpoint.every_steps=301"};
  succeed(tuning("one", settings));
  succeed(tuning("three", settings), 3);
  expect_same_run("one", "three");

  Words brief = settings;
  brief.emplace_back("train.time_limit=1e-6");
  EXPECT_EQ(mlptrain(tuning("cut", brief), 2).code, 75);
  const size_t rows = curves_of("one").size();
  for (const int signal : {SIGKILL, SIGTERM}) {
    Process process(tuning("cut", settings));
    wait_until([&] { return curves_of("cut").size() > rows / (signal == SIGKILL ? 4 : 2); });
    process.signal(signal);
    process.wait();
  }
  EXPECT_LT(score_of("cut")["rmse"], 0.5);  // A run that was stopped has a model.
  succeed(tuning("cut", settings), 2);
  expect_same_run("one", "cut");
}

TEST_F(Tune, BlendsRestoredTrialsAsItDoesNewOnes) {
  const Words settings{"tune.trials=8"};
  succeed(tuning("whole", settings));
  fs::copy("whole", "cut", fs::copy_options::recursive);
  for (const char* file : {"cut/summary.json", "cut/model.h5", "cut/best.h5"}) {
    fs::remove(file);
  }
  succeed(tuning("cut", settings));
  expect_same_run("whole", "cut");
  EXPECT_EQ(score_of("whole"), score_of("cut"));
  EXPECT_EQ(summary_of("whole")["best_member"], summary_of("cut")["best_member"]);
}

TEST_F(Tune, FindsNothingInNoise) {
  succeed(tuning("out", {"tune.trials=30"}, {"--targets", "junk"}), 2);
  EXPECT_LE(summary_of("out")["validation"]["r2"], 0.05);
}

TEST_F(Tune, Classifies) {
  succeed(tuning("out", {"tune.trials=6"}, {"--targets", "kind"}));
  EXPECT_GT(score_of("out")["accuracy"], 0.93);
  EXPECT_NEAR(summary_of("out")["validation"]["accuracy"], score_of("out")["accuracy"], 0.05);
}

TEST_F(Tune, KeepsAConfigsKeysAndItsSweepReplacesTheSpace) {
  write_file("c.toml",
             "data = {file = 'd.csv', inputs = ['a', 'b']}\nmodel.activation = 'tanh'\n"
             "train.epochs = 30\nvalidation.folds = 3\n");
  succeed({"tune", "c.toml", "--trials", "8", "-o", "free", "--set", "tune.work=1e8"});
  const ModelFile file = read_model_file("free");
  for (const Model& model : file.blend.models) {
    EXPECT_EQ(model.network.spec.activation(), Activation::tanh);
  }
  EXPECT_EQ(summary_of("free")["epochs"], 30);
  EXPECT_EQ(summary_of("free")["tune"]["folds"], 3);

  // One diverges, and one could never be held in memory.
  const Exit exit = succeed({"tune", "c.toml", "-o", "swept", "--set", "optimizer.name=sgd",
                             "--set", "sweep.optimizer.learning_rate=[0.1,1e9]", "--set",
                             "sweep.model.hidden=[[8],[500000,500000]]"},
                            2);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("the others go on"), HasSubstr("memory")));
  const nlohmann::json ranking = summary_of("swept")["ranking"];
  ASSERT_EQ(ranking.size(), 4);
  EXPECT_EQ(ranking[0]["status"], "finished");
  EXPECT_EQ(ranking[1]["status"], "failed");
}

TEST_F(Tune, TurnsATimeIntoASizeThatItsConfigRepeats) {
  succeed({"tune", "d.csv", "--time", "1s", "-o", "timed"}, 2);
  EXPECT_THAT(read_file("timed/config.toml"), AllOf(HasSubstr("trials = "), HasSubstr("work = ")));
  succeed({"tune", "timed/config.toml", "-o", "again"});
  expect_same_run("timed", "again");
}

TEST_F(Tune, AnnouncesASmallerPlanOrRefuses) {
  EXPECT_THAT(succeed({"tune", "d.csv", "--time", "0.001s", "-o", "short"}).err,
              HasSubstr("too short for a search"));
  const auto refusal = [](const Words& words) {
    const Exit exit = mlptrain(words, 2);
    EXPECT_EQ(exit.code, 2);
    EXPECT_EQ(exit.err.find("error:"), exit.err.rfind("error:")) << exit.err;
    EXPECT_FALSE(fs::exists("out"));
    return exit.err;
  };
  EXPECT_THAT(refusal(tuning("out", {"train.steps=1000000000"}, {"--time", "1s"})),
              HasSubstr("fewer steps"));
  EXPECT_THAT(refusal(tuning("out", {}, {"--time", "1s", "--trials", "3"})), HasSubstr("Keep one"));
  EXPECT_THAT(refusal(tuning("out", {}, {"--time", "soon"})), HasSubstr("--time: it is 'soon'"));
  write_table("d.csv", 5, 1);
  EXPECT_THAT(refusal(tuning("out")), HasSubstr("d.csv: 5 rows are too few"));
  write_table("d.csv", 10, 1);
  EXPECT_THAT(succeed(tuning("small", {"tune.trials=2"})).err, HasSubstr("make only 3 folds"));
}

// Errors that are independent are best weighted by the inverse of their variances.
TEST(Selection, ApproachesTheBestWeightsAndTakesSeedsInTheirOrder) {
  for (size_t seed = 0; seed < 50; ++seed) {
    const Random random(seed, Stream::search);
    ErrorProducts products(16);
    std::vector<double> inverses;
    for (size_t i = 0; i < 4; ++i) {
      products[5 * i] = random.uniform(i, 1, 4);
      inverses.push_back(1 / products[5 * i]);
    }
    const double total = inverses[0] + inverses[1] + inverses[2] + inverses[3];
    const std::vector<Range> apart{{0, 1}, {1, 2}, {2, 3}, {3, 4}};
    const std::vector<double> weights = select_ensemble(products, apart, 4);
    for (size_t i = 0; i < 4; ++i) {
      EXPECT_NEAR(weights[i], inverses[i] / total, 0.03);
    }
    EXPECT_THAT(select_ensemble(products, std::vector<Range>{{0, 4}}, 2),
                ElementsAre(testing::DoubleNear(0.5, 1e-9), testing::DoubleNear(0.5, 1e-9), 0, 0));
  }
}

}  // namespace
}  // namespace mlptrain::test
