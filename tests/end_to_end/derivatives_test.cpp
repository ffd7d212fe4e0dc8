// Training on known slopes, and scoring them.

#include <fmt/format.h>

#include "support/networks.hpp"
#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

class Derivatives : public InScratchFolder {
 protected:
  Derivatives() {
    write_table("few.csv", 60, 1, 0);
    write_table("gaps.csv", 200, 2, 0.3);
    write_table("new.csv", 1000, 3, 0);
    write_file("plain.toml",
               "[data]\nfile = 'few.csv'\ninputs = ['a', 'b', 'c', 'd', 'e.mm']\ntargets = 'y'\n"
               "[model]\nhidden = [12, 12]\nactivation = 'tanh'\ninit = 'fan_in'\n"
               "[train]\nsteps = 150\n[optimizer]\nname = 'lm'\ndamping = "
               "10\n[validation]\nfraction = 0\n");
    write_file("slopes.toml", read_file("plain.toml") +
                                  "[data.derivatives.y]\na = 'dy_da'\nb = 'dy_db'\nc = 'dy_dc'\n"
                                  "d = 'dy_dd'\n'e.mm' = 'dy_de.mm'\n");
  }

  // The columns have very different units.
  static void write_table(const char* file, size_t rows, std::uint64_t seed, double gaps) {
    Dice dice(seed);
    write_rows(file, "a,b,c,d,e.mm,y,dy_da,dy_db,dy_dc,dy_dd,dy_de.mm", rows, [&](size_t) {
      const double a = dice.uniform();
      const double b = dice.uniform();
      const double c = dice.uniform();
      const double d = dice.uniform();
      const double e = dice.uniform(1, 3);
      const double wave = std::cos(2 * a + b);
      const double y = 100 * (3 + std::sin(2 * a + b) + c * d * e / 2 + 1 / e);
      std::vector row{a, 50 + 1e3 * b, 1e-4 * c, d, e, y};
      for (const double slope :
           {2 * wave, wave / 1e3, d * e / 2e-4, c * e / 2, c * d / 2 - 1 / (e * e)}) {
        row.push_back(dice.uniform(0, 1) < gaps ? NAN : 100 * slope);
      }
      return row;
    });
  }

  static double test_error(const std::string& folder) {
    return evaluation(folder, {"new.csv"})["rmse"];
  }
};

TEST_F(Derivatives, CutTheErrorOfLevenbergMarquardtOnSixtyRows) {
  succeed(training("plain.toml", "plain"));
  succeed(training("slopes.toml", "slopes"));
  EXPECT_GT(test_error("plain") / test_error("slopes"), 5);
  succeed(training("slopes.toml", "idle", {"train.derivative_weight=0"}));
  EXPECT_GT(test_error("idle") / test_error("slopes"), 5);

  succeed({"predict", "slopes", "new.csv", "-o", "out.csv", "--jacobian"});
  const std::vector<double> actual = read_columns("new.csv")["dy_dc"];
  const std::vector<double> found = read_columns("out.csv")["d(y)/d(c)"];
  double largest = 0;
  for (size_t row = 0; row < actual.size(); ++row) {
    largest = std::max(largest, std::abs(found.at(row) - actual[row]));
  }
  const auto slope = evaluation("slopes", {"new.csv"})["derivatives"][2];
  EXPECT_EQ(slope["name"], "d(y)/d(c)");
  EXPECT_NEAR(slope["max_error"].get<double>() / largest, 1, 1e-4);
  EXPECT_GT(slope["r2"], 0.999);

  EXPECT_FALSE(evaluation("plain", {"new.csv"}).contains("derivatives"));
  EXPECT_LT(evaluation("plain",
                       {"new.csv", "--set", "data.derivatives.y.c=dy_dc"})["derivatives"][0]["r2"],
            slope["r2"]);
}

TEST_F(Derivatives, AreFittedThroughLogarithmsAndRobustScaling) {
  succeed(training("slopes.toml", "run",
                   {"data.log=[y,e.mm]", "data.signed_log.d=1", "data.scale=robust",
                    "data.file=gaps.csv", "validation.fraction=0.1", "train.steps=60"}));
  for (const auto& score : {evaluation("run", {"new.csv"}), summary_of("run")}) {
    ASSERT_EQ(score["derivatives"].size(), 5);
    for (const auto& slope : score["derivatives"]) {
      EXPECT_GT(slope["r2"], 0.99) << slope;
    }
  }
}

TEST_F(Derivatives, GiveTheSameWeightsOnAnyRanksAndInShards) {
  succeed({"convert", "gaps.csv", "-o", "gaps.h5"});
  for (const std::string name : {"lm", "lbfgs", "adam"}) {
    const Words settings{"data.file=gaps.h5", "optimizer.name=" + name, "train.steps=6",
                         "data.log=y",        "train.batch_size=200",   "data.derivatives.y.b="};
    succeed(training("slopes.toml", "one", settings) + Words{"--fresh"});
    succeed(training("slopes.toml", "three",
                     settings + Words{"data.shards=2", "engine.shared_memory=false"}) +
                Words{"--fresh"},
            3);
    EXPECT_LT(largest_difference(weights_of("one"), weights_of("three")), 1e-4) << name;
  }
}

TEST_F(Derivatives, HelpAdamAndLbfgsAndSurviveAResume) {
  for (const Words& settings :
       {Words{"optimizer.name=lbfgs", "train.steps=1000"},
        Words{"optimizer.name=adam", "optimizer.learning_rate=0.01", "train.steps=3000"}}) {
    succeed(training("plain.toml", "plain", settings) + Words{"--fresh"});
    succeed(training("slopes.toml", "whole", settings) + Words{"--fresh"});
    EXPECT_GT(test_error("plain") / test_error("whole"), 3) << settings[0];
    succeed(training("slopes.toml", "parts", settings + Words{"train.steps=300"}) +
            Words{"--fresh"});
    succeed(training("parts/config.toml", "parts", {settings.back()}));
    EXPECT_EQ(weights_of("parts"), weights_of("whole"));
  }
  EXPECT_THAT(refusal(training("whole/config.toml", "whole", {"data.derivatives.y.a=dy_db"})),
              HasSubstr("data.derivatives was {y = {a = \"dy_da\""));
}

TEST_F(Derivatives, InitAndTuneFindThemByTheirNames) {
  succeed({"init", "few.csv", "-o", "init.toml"});
  EXPECT_THAT(read_file("init.toml"),
              AllOf(HasSubstr("targets = [\"y\"]"), HasSubstr("\"e.mm\" = \"dy_de.mm\"")));
  succeed(training("init.toml", "init", {"train.steps=2"}));
  succeed({"tune", "few.csv", "--output", "tune", "--trials", "3", "--set", "tune.work=1e7",
           "--set", "validation.folds=2"});
  for (const char* folder : {"init", "tune"}) {
    EXPECT_EQ(summary_of(folder)["derivatives"].size(), 5);
  }
}

TEST_F(Derivatives, AnArrayHoldsEachTargetsByAllInputs) {
  Dice dice(5);
  std::vector<double> x(80);
  std::ranges::generate(x, [&] { return dice.uniform(); });
  std::vector<double> y;
  std::vector<double> jacobian;
  for (size_t i = 0; i < x.size(); i += 2) {
    y.insert(y.end(), {x[i] * x[i + 1], 3 * x[i] - x[i + 1] * x[i + 1], x[i] * x[i]});
    jacobian.insert(jacobian.end(), {x[i + 1], x[i], 3, -2 * x[i + 1], 2 * x[i], 0});
  }
  write_arrays("arrays.h5", {{"x", {40, 2}, x}, {"y", {40, 3}, y}, {"J", {40, 3, 2}, jacobian}});
  succeed(training(
      "plain.toml", "run",
      {"data.file=arrays.h5", "data.inputs=", "data.derivatives.y.x=J", "train.steps=40"}));
  const auto slopes = evaluation("run", {"arrays.h5"})["derivatives"];
  ASSERT_EQ(slopes.size(), 6);
  EXPECT_EQ(slopes[3]["name"], "d(y[1])/d(x[1])");
  for (const auto& slope : slopes) {
    EXPECT_LT(slope["rmse"], 0.01) << slope;
  }
  write_arrays("turned.h5", {{"x", {40, 2}, x}, {"y", {40, 3}, y}, {"J", {40, 2, 3}, jacobian}});
  EXPECT_THAT(refusal(training("run/config.toml", "turned", {"data.file=turned.h5"})),
              HasSubstr("has the shape [2, 3], but 'y' by 'x' has [3, 2]"));
}

TEST_F(Derivatives, ThatAreEmptyOrContradictTheValuesGetAWarning) {
  Dice dice(1);
  write_rows("odd.csv", "a,y,right,turned,milli,empty", 100, [&](size_t) {
    const double a = dice.uniform();
    const double slope = 2 * std::cos(2 * a);
    return std::vector<double>{a, std::sin(2 * a), slope, -slope, 1000 * slope, NAN};
  });
  const auto warnings = [](const std::string& column, const std::string& weight = "1") {
    const Words settings{"data.file=odd.csv", "data.inputs=a", "train.steps=20",
                         "data.derivatives.y.a=" + column, "train.derivative_weight=" + weight};
    return succeed(training("plain.toml", "run", settings) + Words{"--fresh"}).err;
  };
  EXPECT_THAT(warnings("right"), Not(HasSubstr("warning")));
  EXPECT_THAT(warnings("empty"), HasSubstr("odd.csv: column 'empty' is empty"));
  EXPECT_THAT(warnings("milli"), HasSubstr("Check that data.derivatives pairs the right"));
  EXPECT_THAT(warnings("turned", "1e-6"), HasSubstr("over 50% off in most rows of 'd(y)/d(a)'"));
}

TEST_F(Derivatives, WhatCannotBeFittedIsRefusedWithARemedy) {
  write_file("text.csv", read_file("few.csv") + "0,0,0,0,1,1,1,steep,1,1,1\n");
  const std::vector<std::pair<std::string, std::string>> faults{
      {"data.derivatives.z.a=dy_da", "data.derivatives: 'z' is no target."},
      {"data.derivatives.y.e.m=dy_da", "'e.m' is no input. Did you mean 'e.mm'?"},
      {"data.derivatives.y.a=dy_dq", "few.csv has no single column 'dy_dq'. Did you mean"},
      {"data.derivatives.y=dy_da", "but it must be a table for each target"},
      {"data.categorical=a", "'a' holds categories"},
      {"data.bins=4", "slopes cannot be fitted with data.bins"},
      {"model.dropout=0.1", "slopes cannot be fitted with model.dropout"},
      {"engine.backend=onednn", "only the fused back end"},
      {"data.file=text.csv", "text.csv:62: column 'dy_db' holds 'steep'"}};
  for (const auto& [setting, message] : faults) {
    EXPECT_THAT(refusal(training("slopes.toml", "run", {setting, "optimizer.name=adam"}),
                        setting.ends_with("dq") ? 2 : 1),
                HasSubstr(message));
  }
  EXPECT_FALSE(fs::exists("run"));
}

}  // namespace
}  // namespace mlptrain::test
