// Columns that span decades, that are tiny, or that are constant.

#include <fmt/format.h>

#include "support/networks.hpp"
#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

using testing::DoubleNear;

class Logarithms : public InScratchFolder {
 protected:
  Logarithms() {
    write_rates("rates.csv", 400, 1);
    write_rates("new.csv", 300, 2);
    write_file("c.toml",
               "data = {file = 'rates.csv', log = ['rate', 'pressure']}\noptimizer.name = 'lm'\n"
               "model = {hidden = [8], activation = 'tanh'}\ntrain.steps = 30\n");
  }

  static double rate_at(double temperature, double pressure) {
    return 1e45 * std::exp(-8200 / temperature) * std::sqrt(pressure);  // Too large for float32.
  }
  static void write_rates(const char* file, size_t rows, std::uint64_t seed) {
    Dice dice(seed);
    write_rows(file, "T,pressure,rate", rows, [&](size_t) {
      const double temperature = dice.uniform(300, 2000);
      const double pressure = std::pow(10, dice.uniform(3, 7));
      return std::vector{temperature, pressure, rate_at(temperature, pressure)};
    });
  }
};

TEST_F(Logarithms, InitTakesThemAndOneRunFitsAnArrheniusRate) {
  succeed({"init", "rates.csv", "-o", "init.toml"});
  EXPECT_THAT(read_file("init.toml"), HasSubstr("\nlog = [\"pressure\", \"rate\"]"));
  succeed(training("init.toml", "run", {"ensemble.members=2"}));
  EXPECT_LT(evaluation("run", {"new.csv"})["outputs"][0]["median_relative_error"], 1e-4);

  succeed({"predict", "run", "new.csv", "-o", "out.csv", "--jacobian", "--interval", "0.9"});
  Columns known = read_columns("new.csv");
  Columns found = read_columns("out.csv");
  for (size_t row = 0; row < 50; ++row) {
    const double rate = known["rate"][row];
    EXPECT_NEAR(found["rate"][row] / rate, 1, 5e-3);
    EXPECT_NEAR(found["d(rate)/d(T)"][row] / (rate * 8200 / std::pow(known["T"][row], 2)), 1, 0.02);
    EXPECT_NEAR(found["d(rate)/d(pressure)"][row] / (rate / 2 / known["pressure"][row]), 1, 0.02);
    EXPECT_THAT(found["rate_low"][row] / found["rate"][row],
                AllOf(testing::Lt(1), testing::Gt(0.99)));
    EXPECT_LT(found["rate_std"][row], 0.01 * rate);
  }
}

TEST_F(Logarithms, TuneTakesThemUnlessTheKeyIsGiven) {
  const Words tune{"tune",  "rates.csv",     "--trials", "2",
                   "--set", "tune.work=1e7", "--set",    "validation.folds=2"};
  succeed(tune + Words{"--output", "free"});
  EXPECT_THAT(succeed({"inspect", "free/model.h5"}).out, HasSubstr("Log      'pressure', 'rate'"));
  EXPECT_THAT(read_file("free/best.toml"), HasSubstr("log = [\"pressure\", \"rate\"]"));
  succeed(tune + Words{"--output", "given", "--set", "data.log=rate"});
  EXPECT_THAT(succeed({"inspect", "given/model.h5"}).out, HasSubstr("Log      'rate'\n"));
}

TEST_F(Logarithms, ScoresAreInTheUsersUnitsOnAnyRanksAndWhenStreamed) {
  succeed({"convert", "rates.csv", "-o", "rates.h5"});
  succeed({"convert", "new.csv", "-o", "new.h5"});
  const Words files{"data.file=rates.h5", "validation.file=new.h5", "train.steps=8"};
  succeed(training("c.toml", "whole", files));
  succeed(training("c.toml", "shards", files + Words{"data.shards=2"}), 3);
  succeed({"predict", "whole", "new.csv", "-o", "out.csv"});
  const std::vector<double> actual = read_columns("new.csv")["rate"];
  const std::vector<double> predicted = read_columns("out.csv")["rate"];
  double squares = 0;
  for (size_t row = 0; row < actual.size(); ++row) {
    squares += std::pow(predicted[row] - actual[row], 2) / static_cast<double>(actual.size());
  }
  for (const auto& found :
       {summary_of("whole"), summary_of("shards"), evaluation("whole", {"new.csv"})}) {
    EXPECT_NEAR(found.value("validation", found)["rmse"].get<double>() / std::sqrt(squares), 1,
                0.01);
    EXPECT_NEAR(found["outputs"][0]["rmse"].get<double>() / std::sqrt(squares), 1, 0.01);
  }
}

TEST_F(Logarithms, WhatHasNoneIsRefusedWithItsColumnAndLine) {
  write_file("zero.csv", read_file("rates.csv") + "500,0,1\n");
  EXPECT_THAT(
      refusal(training("c.toml", "run", {"data.file=zero.csv"}), 2),
      AllOf(HasSubstr("zero.csv:402: column 'pressure' is 0"), HasSubstr("data.signed_log")));
  EXPECT_THAT(refusal(training("c.toml", "run", {"data.log=rat"})),
              HasSubstr("Did you mean 'rate'?"));
  EXPECT_THAT(refusal(training("c.toml", "run", {"data.signed_log.rate=1"})),
              HasSubstr("in data.log too"));
  succeed(training("c.toml", "run"));
  EXPECT_THAT(refusal({"predict", "run", "zero.csv", "-o", "out.csv"}),
              HasSubstr("zero.csv:402: column 'pressure'"));
  EXPECT_FALSE(fs::exists("out.csv"));

  succeed(training("c.toml", "child",
                   {"model.init_from=run/model.h5", "data.log=[]", "train.steps=1"}));
  EXPECT_LE(summary_of("child")["train_loss"],
            summary_of("run")["train_loss"].get<double>() * 1.01);
  EXPECT_THAT(refusal(training("c.toml", "other", {"model.init_from=run/model.h5", "data.log=T"})),
              HasSubstr("trained without these logarithms"));
}

TEST_F(Logarithms, WithoutThemARunWarnsAndInitOffersTheSignedForm) {
  Dice dice(3);
  write_rows("flux.csv", "x,side,rate,flux", 300, [&](size_t) {
    const double x = dice.uniform();
    const double side = dice.uniform() < 0 ? -1 : 1;
    return std::vector{x, side, std::exp(10 * x), side * std::exp(10 * x)};
  });
  const Words plain{"data.file=flux.csv", "data.log=[]", "data.inputs=[x,side]",
                    "data.targets=[rate,flux]"};
  EXPECT_THAT(
      succeed(training("c.toml", "plain", plain)).err,
      AllOf(HasSubstr("warning: the values of 'rate' span decades"), HasSubstr("data.log")));
  succeed(training("c.toml", "signed",
                   plain + Words{"data.signed_log.flux=1e-6", "data.log=rate", "train.steps=100"}));
  EXPECT_LT(evaluation("signed", {"flux.csv"})["outputs"][1]["median_relative_error"], 0.02);
  EXPECT_THAT(succeed({"init", "flux.csv", "--set", "data.derivatives.flux.x=rate"}).out,
              HasSubstr("# signed_log = {flux = 0.0001}"));
}

TEST_F(Logarithms, ValuesOf1e50SurviveAndAConstantIsExact) {
  for (const double unit : {1.0, 0x1p-166}) {
    Dice dice(4);
    write_rows(unit == 1 ? "one.csv" : "tiny.csv", "x,y,c", 500, [&](size_t row) {
      const double x = row < 20 ? 0 : dice.uniform();
      return std::vector{unit * x, unit * std::sin(2 * x), 0.1};
    });
  }
  succeed({"convert", "one.csv", "-o", "one.h5"});
  succeed({"convert", "tiny.csv", "-o", "tiny.h5"});
  for (const Words& more :
       {Words{"validation.folds=3"}, Words{"data.shuffle_window=100", "optimizer.name=adam"}}) {
    for (const std::string name : {"one", "tiny"}) {
      const Words settings{"data.log=[]", "data.targets=[y,c]",
                           fmt::format("data.file={}.h5", name)};
      succeed(training("c.toml", name, settings + more) + Words{"--fresh"});
    }
    EXPECT_LT(largest_difference(weights_of("one"), weights_of("tiny")), 1e-6);
    const auto score = evaluation("tiny", {"tiny.csv"});
    EXPECT_THAT(score["outputs"][0]["rmse"].get<double>() / 0x1p-166 /
                    evaluation("one", {"one.csv"})["outputs"][0]["rmse"].get<double>(),
                DoubleNear(1, 1e-3));
    EXPECT_EQ(score["outputs"][1]["max_error"], 0);
    EXPECT_NEAR(score["r2"], score["outputs"][0]["r2"], 1e-12);
    const auto summary = summary_of("tiny");
    EXPECT_NEAR(summary["validation"]["r2"], summary["outputs"][0]["r2"], 1e-5);
  }
}

}  // namespace
}  // namespace mlptrain::test
