// Levenberg-Marquardt, L-BFGS and SOAP, through the command line.

#include <fmt/format.h>

#include <csignal>

#include "support/networks.hpp"
#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

class SecondOrder : public InScratchFolder {
 protected:
  SecondOrder() {
    fs::copy(source_path("tests/fixtures/recipes.h5"), ".");
    write_file("c.toml",
               "data = {file = 'recipes.h5', inputs = 'x', targets = 'y', scale = 'none'}\n"
               "validation = {fraction = 0, split = 'tail'}\ntrain.steps = 5\n"
               "model = {hidden = [19, 9], activation = 'tanh', init_from = 'recipes.h5'}\n");
  }

  const Words lm_{"optimizer.name=lm"};
  const Words lbfgs_{"optimizer.name=lbfgs"};
  const Words soap_{"optimizer.name=soap", "optimizer.learning_rate=0.01", "optimizer.beta2=0.95",
                    "train.batch_size=32", "train.shuffle=never"};
  const Words few_rows_{"validation.fraction=0.4"};  // They leave fewer residuals than parameters.
};

// The results are those of tests/fixtures/make_optimizers.py.
TEST_F(SecondOrder, EachMatchesNumPyOrSciPyOnOneAndThreeRanks) {
  const Words weighted{"optimizer.l2=0.001", "train.loss=huber", "train.huber_delta=0.7",
                       "data.weights=w", "train.output_weights=[1,0.25,3]"};
  const std::map<std::string, Words> cases{
      {"lm", lm_},
      {"lm_plain", lm_ + Words{"optimizer.geodesic=false", "optimizer.damping_increase=10",
                               "optimizer.damping_decrease=0.1"}},
      {"lm_weights_huber_l2", lm_ + weighted},
      {"lm_bayesian", lm_ + Words{"optimizer.bayesian=true"}},
      {"lm_few_rows", lm_ + few_rows_},
      {"lm_few_rows_weights_huber_l2", lm_ + few_rows_ + weighted},
      {"lm_few_rows_bayesian", lm_ + few_rows_ + Words{"optimizer.bayesian=true"}},
      {"lbfgs", lbfgs_},
      {"lbfgs_classes_l2", lbfgs_ + Words{"train.loss=cross_entropy", "data.targets=label",
                                          "data.weights=w", "optimizer.l2=0.01"}},
      {"soap", soap_},
      {"soap_longer_averaged", soap_ + Words{"train.steps=25", "optimizer.ema_decay=0.8"}}};
  for (const auto& [name, settings] : cases) {
    const std::vector<double> values =
        read_array(source_path("tests/fixtures/optimizers.h5"), name);
    const std::vector<float> expected(values.begin(), values.end());
    const bool is_float32 = name.starts_with("soap");
    for (const size_t ranks : {1, 3}) {
      if (ranks == 1 || name.ends_with("l2") || is_float32) {
        succeed(training("c.toml", name, settings) + Words{"--fresh"}, ranks);
        const double distance = largest_difference(weights_of(name), expected);
        fmt::print("{} on {}: {:.2g}\n", name, ranks, distance);
        EXPECT_LT(distance, is_float32 ? 1e-4 : 1e-6) << name << " on " << ranks;
      }
    }
  }
}

TEST_F(SecondOrder, ShardsOnSeparateNodesChangeNothing) {
  for (const Words& settings : {lm_, lm_ + few_rows_, lbfgs_}) {
    succeed(training("c.toml", "whole", settings) + Words{"--fresh"});
    succeed(training("c.toml", "shards",
                     settings + Words{"data.shards=4", "engine.shared_memory=false"}) +
                Words{"--fresh"},
            3);
    EXPECT_LT(largest_difference(weights_of("shards"), weights_of("whole")), 1e-4);
  }
}

TEST_F(SecondOrder, EachResumesToTheSameBitsInASweep) {
  const Words sweep{"sweep.optimizer.name=[lm,lbfgs,soap]",
                    "optimizer.ema_decay=0.9",
                    "optimizer.bayesian=true",
                    "validation.fraction=0.2",
                    "train.steps=24",
                    "validation.every_steps=2",
                    "validation.patience=20"};
  succeed(training("c.toml", "whole", sweep));
  EXPECT_EQ(mlptrain(training("c.toml", "parts", sweep + Words{"train.time_limit=1e-9"})).code, 75);
  succeed(training("c.toml", "parts", sweep + Words{"checkpoint.every_steps=7"}));
  expect_same_run("whole", "parts");
  EXPECT_THAT(read_file("whole/ranking.csv"), Not(HasSubstr("failed")));
}

// One step of this would take over an hour, so the test ends only if the step is abandoned.
TEST_F(SecondOrder, ASignalAbandonsALongStep) {
  write_file("long.toml",
             "data = {builtin = 'borehole', rows = 3000000}\noptimizer.name = 'lm'\n"
             "model = {hidden = [70, 70, 70], activation = 'silu'}\nvalidation.max_rows = 100");
  for (const size_t ranks : {1, 2}) {
    const std::string folder = fmt::format("on{}", ranks);
    Process process(training("long.toml", folder), ranks);
    wait_until([&] { return fs::exists(folder + "/metrics.csv"); });
    kill(process.ranks().back(), SIGUSR1);
    const Exit exit = process.wait();
    EXPECT_EQ(exit.code, 75) << exit.err;
    EXPECT_EQ(summary_of(folder)["steps"], 0);
    EXPECT_THAT(exit.err, Not(HasSubstr("nan")));
  }
}

TEST_F(SecondOrder, MemoryBeyondTheDataDoesNotGrowWithTheRows) {
  write_file("rows.toml",
             "data.builtin = 'borehole'\nvalidation.fraction = 0\ntrain.steps = 1\n"
             "model = {hidden = [6], activation = 'silu'}\noptimizer.damping = 1e6");
  const auto peak = [](const Words& settings) {
    return succeed(training("rows.toml", "out", settings) + Words{"--fresh"}).peak_bytes;
  };
  const double growth_of_data = peak({"data.rows=1100000"}) - peak({"data.rows=100000"});
  for (const Words& optimizer : {lm_, lbfgs_}) {
    const double growth =
        peak(optimizer + Words{"data.rows=1100000"}) - peak(optimizer + Words{"data.rows=100000"});
    EXPECT_LT(growth, growth_of_data + 6e6) << optimizer[0];  // less than a pointer for each row
  }
}

TEST_F(SecondOrder, WhatCannotWorkIsRefusedOnceWithARemedy) {
  const Words unloaded{"model.init_from="};
  const std::vector<std::tuple<Words, std::string, std::string>> cases{
      {lm_ + Words{"train.loss=cross_entropy", "data.targets=label"}, "train.loss", "\"lbfgs\""},
      {lm_ + Words{"train.loss=mae"}, "train.loss", "\"huber\""},
      {lm_ + Words{"model.dropout=0.1"}, "model.dropout", "optimizer.l2"},
      {lbfgs_ + Words{"model.dropout=0.1"}, "model.dropout", "optimizer.l2"},
      {lm_ + Words{"engine.reproducible=true"}, "engine.reproducible", "\"lm\""},
      {lbfgs_ + Words{"engine.reproducible=true"}, "engine.reproducible", "\"lbfgs\""},
      {lm_ + Words{"data.builtin=borehole", "data.inputs=", "data.targets=", "data.rows=2000000",
                   "model.hidden=[1500,1500]"},
       " TB of memory", "\"soap\""}};
  for (const auto& [settings, cause, remedy] : cases) {
    const Exit exit =
        mlptrain(training("c.toml", "out", unloaded + settings), settings.size() > 2 ? 2 : 1);
    EXPECT_EQ(exit.code, 2) << exit.err;
    EXPECT_THAT(exit.err, AllOf(HasSubstr(cause), HasSubstr(remedy)));
    EXPECT_EQ(exit.err.find("error:"), exit.err.rfind("error:"));
    EXPECT_FALSE(fs::exists("out"));
  }
  EXPECT_THAT(succeed(training("c.toml", "relu", lm_ + Words{"model.activation=relu"})).err,
              HasSubstr("kinks of a ReLU"));
  EXPECT_THAT(succeed(training("c.toml", "rate", lm_ + Words{"optimizer.learning_rate=1"})).err,
              HasSubstr("optimizer.learning_rate does nothing"));
}

TEST_F(SecondOrder, SoapIsReproducibleOnAnyLayout) {
  const Words settings = soap_ + Words{"engine.reproducible=true", "train.tile_rows=8",
                                       "train.steps=25", "optimizer.ema_decay=0.9"};
  succeed(training("c.toml", "one", settings));
  succeed(training("c.toml", "three", settings), 3);
  EXPECT_EQ(weights_of("three"), weights_of("one"));
}

// The two inputs are equal, so J'J is singular, and the fit is exact after a step or two.
TEST_F(SecondOrder, OneThatCanGoNoFurtherFinishesWithItsModelAndTheReason) {
  write_file("line.csv", "a,b,y\n0,0,1\n1,1,3\n2,2,5\n3,3,7\n5,5,11\n");
  write_file("line.toml", "data.file = 'line.csv'\nvalidation.fraction = 0\nmodel.hidden = []");
  for (const auto& [name, reason] :
       {std::pair{"lm", "no step lowered"}, {"lbfgs", "line search"}}) {
    const Words command = training("line.toml", name, {fmt::format("optimizer.name={}", name)});
    EXPECT_THAT(succeed(command).err, HasSubstr(reason));
    EXPECT_EQ(summary_of(name)["status"], "finished");
    EXPECT_LT(summary_of(name)["steps"], 200);
    const Exit score = succeed({"evaluate", name, "line.csv", "--json"});
    EXPECT_LT(nlohmann::json::parse(score.out)["rmse"], 1e-5);
    EXPECT_THAT(succeed(command).err, HasSubstr("already finished"));
  }
  write_file("huge.csv", "a,b,y\n1e30,1e30,1\n2e30,2e30,3\n4e30,4e30,5\n5e30,5e30,4\n");
  succeed(training("line.toml", "huge", lm_ + Words{"data.file=huge.csv", "data.scale=none"}));
  EXPECT_THAT(summary_of("huge")["reason"].get<std::string>(),
              testing::AnyOf(HasSubstr("singular"), HasSubstr("no step lowered")));
  EXPECT_TRUE(fs::exists("huge/model.h5"));
}

TEST_F(SecondOrder, LikeFitnetIsTenTanhUnitsUnderLevenbergMarquardt) {
  write_file("f.toml", "like = 'fitnet'\ndata = {builtin = 'borehole', rows = 1000}");
  EXPECT_THAT(without_host_warnings(succeed(training("f.toml", "out")).err),
              Not(HasSubstr("warning")));
  EXPECT_THAT(read_file("out/config.toml"),
              AllOf(HasSubstr("hidden = [10]"), HasSubstr("\"tanh\""), HasSubstr("\"lm\""),
                    HasSubstr("patience = 6"), HasSubstr("fraction = 0.15")));
  EXPECT_GT(summary_of("out")["validation"]["r2"], 0.9999);
  const std::vector<double> offsets = read_array("out/model.h5", "/inputs/offset");
  const std::vector<double> scales = read_array("out/model.h5", "/inputs/scale");
  EXPECT_NEAR(offsets[0] - scales[0], 0.05, 1e-3);  // The well's radius is from 0.05 to 0.15.
  EXPECT_NEAR(offsets[0] + scales[0], 0.15, 1e-3);

  succeed(training("f.toml", "sweep", {"sweep.like=[fitnet,none]", "train.steps=60"}));
  const nlohmann::json members = summary_of("sweep")["members"];
  EXPECT_EQ(members[0]["batch_size"], 850);
  EXPECT_EQ(members[1]["batch_size"], 64);
  EXPECT_FALSE(members[1].contains("best_step"));
  succeed(training("f.toml", "all", {"validation.fraction=0", "train.epochs=3"}));
  EXPECT_EQ(summary_of("all")["steps"], 3);
}

TEST_F(SecondOrder, PlanForecastsEach) {
  write_file("p.toml",
             "data = {builtin = 'borehole', rows = 200000}\nmodel = {hidden = [9, 9], activation = "
             "'silu'}");
  for (const std::string name : {"lm", "lbfgs", "soap"}) {
    const nlohmann::json plan =
        nlohmann::json::parse(succeed({"plan", "p.toml", "--set", "optimizer.name=" + name,
                                       "--ranks", "4", "--cores-per-node", "2", "--json"})
                                  .out);
    EXPECT_EQ(plan["batch_size"], name == "soap" ? 64 : 180'000);
    EXPECT_GT(plan["seconds_per_step"], 0);
  }
}

}  // namespace
}  // namespace mlptrain::test
