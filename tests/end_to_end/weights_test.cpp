// Early stopping and ranking follow training's weights, and reported scores do not.

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

// Rows with a weight of 1 have y = x, and the many with a weight of 0 have y = -x.
// The better a model fits what training asks for, the worse is its plain score.
class Weights : public InScratchFolder {
 protected:
  static constexpr size_t rows = 400;

  Weights() {
    std::mt19937 random(1);
    std::string text = "x,y,other,same,side,w\n";
    for (size_t row = 0; row < rows; ++row) {
      const double x = static_cast<double>(random() % 2001) / 1000 - 1;
      const bool counts = row % 5 == 0;
      const double y = counts ? x : -x;
      text += fmt::format("{},{},{},{},{},{}\n", x, y, 100 * std::sin(40 * x), x, y > 0 ? 1 : 0,
                          counts ? 1 : 0);
    }
    write_file("d.csv", text);
    write_file("c.toml",
               "data = {file = 'd.csv', inputs = 'x', targets = 'y'}\nmodel.hidden = [8]\n"
               "validation = {file = 'd.csv', every_steps = 20}\ntrain.steps = 600\n"
               "optimizer.learning_rate = 0.01\n");
  }

  // The mean squared error of the first prediction against x.
  static double error_on_weighted_rows(const std::string& folder, size_t outputs = 1) {
    succeed({"predict", folder + "/model.h5", "d.csv", "-o", "p.h5"});
    const std::vector<double> found = read_array("p.h5", "/predictions");
    const std::vector<double> x = load("d.csv", {"x"}, {"y"}).values;
    double sum = 0;
    for (size_t row = 0; row < rows; ++row) {
      sum += std::pow(found[row * outputs] - x[2 * row], 2) / rows;
    }
    return sum;
  }

  const std::string rates_ = "sweep.optimizer.learning_rate=[1e-9,0.01]";
};

TEST_F(Weights, OfRowsDecideEarlyStoppingWhileTheReportedLossStaysPlain) {
  succeed(training("c.toml", "out", {"data.weights=w", "validation.patience=3"}));
  EXPECT_LT(error_on_weighted_rows("out"), 1e-3);
  const Exit exit = succeed({"evaluate", "out/model.h5", "d.csv", "--json"});
  const double plain = nlohmann::json::parse(exit.out)["loss"];
  EXPECT_GT(plain, 2);
  EXPECT_NEAR(summary_of("out")["validation"]["loss"], plain, 1e-5);
}

TEST_F(Weights, OfRowsDecideARanking) {
  for (const std::string members : {"1", "2"}) {
    succeed(
        training("c.toml", members,
                 {"data.weights=w", rates_, "model.init=fan_in", "ensemble.members=" + members}),
        2);
    const nlohmann::json ranking = summary_of(members)["ranking"];
    EXPECT_EQ(ranking[0]["settings"]["optimizer.learning_rate"], 0.01);
    EXPECT_GT(ranking[0]["validation"]["rmse"], ranking[1]["validation"]["rmse"]);
    EXPECT_THAT(read_file(members + "/ranking.csv"),
                HasSubstr(",weighted_error,weighted_loss\n1,"));
  }
  succeed(training("c.toml", "classes",
                   {"data.weights=w", "data.targets=side", "train.loss=cross_entropy", rates_}));
  EXPECT_EQ(summary_of("classes")["best_member"], 1);
  EXPECT_LT(summary_of("classes")["validation"]["accuracy"], 0.25);
}

TEST_F(Weights, OfOutputsDecideARanking) {
  succeed(training("c.toml", "out",
                   {"data.targets=[same,other]", "train.output_weights=[1,0]", "train.steps=60",
                    "sweep.train.batch_size=[5,6,7,8,9,10]"}));
  for (const std::string size : {"5", "6", "7", "8", "9", "10"}) {
    succeed(training("c.toml", size,
                     {"data.targets=[same,other]", "train.output_weights=[1,0]", "train.steps=60",
                      "train.batch_size=" + size}));
    EXPECT_LE(error_on_weighted_rows("out", 2), error_on_weighted_rows(size, 2)) << size;
  }
}

TEST_F(Weights, OfClassesDecideARanking) {
  // Nothing in x tells the rare class, 1, so the weights decide what is best to answer.
  succeed(training("c.toml", "out",
                   {"data.targets=w", "train.loss=cross_entropy", "train.class_weights=[1,100]",
                    "model.hidden=[]", rates_}));
  EXPECT_EQ(summary_of("out")["best_member"], 1);
  EXPECT_EQ(summary_of("out")["validation"]["accuracy"], 0.2);
}

}  // namespace
}  // namespace mlptrain::test
