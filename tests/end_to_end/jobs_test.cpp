// Sweeps and ensembles.

#include <cmath>
#include <csignal>

#include "formats/model_file.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

class Jobs : public InScratchFolder {
 protected:
  Jobs() {
    write_file(
        "c.toml",
        "data = {builtin = 'borehole', rows = 1000}\nmodel.hidden = [12, 12]\ntrain.steps = 500\n"
        "validation.every_steps = 100\nengine.threads = 1\n");
  }

  const Words sweep_{"sweep.optimizer.learning_rate=[1e-4,1e-2,1e9]",
                     "sweep.data.scale=[standard,minmax]"};
};

TEST_F(Jobs, EachMemberOfASweepEqualsItsRunAloneAndADivergingOneStopsNoOther) {
  EXPECT_THAT(succeed(training("c.toml", "out", sweep_), 4).err,
              AllOf(HasSubstr("member 2 failed"), HasSubstr("Finished 4 of 6")));
  const nlohmann::json summary = summary_of("out");
  ASSERT_EQ(summary["members"].size(), 6);
  for (const nlohmann::json& member : summary["members"]) {
    Words settings;
    for (const auto& setting : member["settings"].items()) {
      settings.push_back(setting.key() + "=" + setting.value().dump());
    }
    const std::string folder = member["member"].dump();
    mlptrain(training("c.toml", folder, settings));
    EXPECT_EQ(member["status"], summary_of(folder)["status"]);
    EXPECT_EQ(member["validation"], summary_of(folder)["validation"]);
    EXPECT_TRUE(member["status"] == "failed" ||
                member["validation"]["rmse"] >= summary["validation"]["rmse"]);
  }
  succeed(training("out/best.toml", "best"));
  EXPECT_TRUE(read_file("out/model.h5") == read_file("best/model.h5"));
  EXPECT_THAT(lines_of(read_file("out/ranking.csv")).at(1),
              testing::StartsWith("1," + summary["best_member"].dump() + ","));
  EXPECT_THAT(succeed(training("c.toml", "out", sweep_)).err, HasSubstr("already finished"));
  EXPECT_THAT(mlptrain(training("c.toml", "out", {sweep_[0]})).err,
              HasSubstr("sweep.data.scale was"));
}

TEST_F(Jobs, RanksBeyondTheMembersFormGroups) {
  succeed(training("c.toml", "out", {"ensemble.members=2", "engine.backend=onednn"}), 5);
  succeed(training("c.toml", "three", {"engine.backend=onednn"}), 3);
  succeed(training("c.toml", "two", {"engine.backend=onednn", "seed=2"}), 2);
  const Model model = read_model_file("out/model.h5").blend.first();
  EXPECT_EQ(model.network.parameters, weights_of("three"));
  EXPECT_THAT(model.other_members, ElementsAre(weights_of("two")));
}

TEST_F(Jobs, AnEnsemblePredictsItsMeanAndSpread) {
  write_file("d.csv", "a,b,y\n1,2,3\n2,1,5\n4,4,1\n0,3,2\n");
  const Words data{"data.file=d.csv", "train.steps=5", "validation.file=d.csv"};
  std::vector<std::vector<double>> alone;
  for (const std::string seed : {"1", "2", "3"}) {
    succeed(training("c.toml", seed, {data[0], data[1], data[2], "seed=" + seed}));
    succeed({"predict", seed + "/model.h5", "d.csv", "-o", "p.h5"});
    alone.push_back(read_array("p.h5", "/predictions"));
  }
  succeed(training("c.toml", "out", {data[0], data[1], data[2], "ensemble.members=3"}), 2);
  succeed({"predict", "out/model.h5", "d.csv", "-o", "p.h5"});
  const std::vector<double> found = read_array("p.h5", "/predictions");
  for (size_t row = 0; row < 4; ++row) {
    const double mean = (alone[0][row] + alone[1][row] + alone[2][row]) / 3;
    EXPECT_NEAR(found.at(2 * row), mean, 1e-5);
    EXPECT_NEAR(
        found.at(2 * row + 1),
        std::hypot(alone[0][row] - mean, alone[1][row] - mean, alone[2][row] - mean) / std::sqrt(2),
        1e-5);
  }
  const Exit exit = succeed({"evaluate", "out/model.h5", "d.csv", "--json"});
  EXPECT_NEAR(summary_of("out")["validation"]["rmse"], nlohmann::json::parse(exit.out)["rmse"],
              1e-5);

  succeed(training("c.toml", "labels",
                   {data[0], data[2], "train.loss=cross_entropy", "ensemble.members=3"}));
  succeed({"predict", "labels/model.h5", "d.csv", "-o", "p.csv", "--probabilities"});
  EXPECT_THAT(
      read_file("p.csv"),
      testing::StartsWith("y,y_std,probability_1,probability_2,probability_3,probability_5\n3,"));
}

TEST_F(Jobs, ResumeAfterAStopOrAKillToTheSameResult) {
  const Words settings{"ensemble.members=5", "train.steps=30000", "validation.every_steps=1000",
                       "checkpoint.every_steps=7001"};
  succeed(training("c.toml", "whole", settings));
  Words brief = settings;
  brief.emplace_back("train.time_limit=1e-6");
  EXPECT_EQ(mlptrain(training("c.toml", "cut", brief), 3).code, 75);
  Process process(training("c.toml", "cut", settings));
  wait_until([] { return curves_of("cut").size() > 20; });
  process.signal(SIGKILL);
  EXPECT_EQ(process.wait().code, 128 + SIGKILL);
  EXPECT_THAT(succeed(training("c.toml", "cut", settings), 2).err, HasSubstr("resuming"));
  expect_same_run("whole", "cut");
}

TEST_F(Jobs, AThousandMembersLeaveAFewFiles) {
  succeed(training("c.toml", "out",
                   {"sweep.optimizer.learning_rate.log_uniform=[1e-4,1e-1]", "sweep.samples=1000",
                    "train.steps=3"}),
          2);
  EXPECT_EQ(lines_of(read_file("out/ranking.csv")).size(), 1001);
  EXPECT_LT(std::distance(fs::recursive_directory_iterator("out"), {}), 12);
}

TEST_F(Jobs, AnErrorInOneGroupEndsAllRanksWithOneMessageAndCanBeResumed) {
  const auto command = [](const std::string& setting) {
    return training("c.toml", "out",
                    {"sweep.model.hidden=[[4],[50000]]", "train.steps=6", "train.batch_size=8",
                     "checkpoint.every_steps=2", setting});
  };
  ASSERT_EQ(mlptrain(command("train.time_limit=1e-6"), 2).code, 75);

  // With this many threads, only the wide member outgrows the limit.
  Words limited = command("engine.threads=64");
  limited.insert(limited.begin(), {"-c", R"(ulimit -v 3000000; exec "$0" "$@")", program_path()});
  const Exit exit = Process(limited, 2, "sh").wait();
  EXPECT_EQ(exit.code, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("error: member 1: model.hidden"),
                              HasSubstr("The same command resumes"), Not(HasSubstr("MPI_ABORT"))));
  EXPECT_EQ(exit.err.find("error:"), exit.err.rfind("error:")) << exit.err;

  EXPECT_THAT(succeed(command("engine.threads=1")).err, HasSubstr("resuming"));
  EXPECT_EQ(summary_of("out")["members"][1]["status"], "finished");
}

TEST_F(Jobs, FailOnlyIfEveryMemberDoes) {
  const Exit exit =
      mlptrain(training("c.toml", "out", {"ensemble.members=2", "optimizer.learning_rate=1e9"}), 2);
  EXPECT_EQ(exit.code, 1);
  EXPECT_THAT(exit.err, HasSubstr("every member failed"));
}

TEST_F(Jobs, AMemberThatCannotStartCostsOnlyItselfAndIfNoneCanNothingIsLeft) {
  EXPECT_THAT(
      succeed(training("c.toml", "out", {"sweep.model.hidden=[[5000000,5000000],[4]]"}), 2).err,
      AllOf(HasSubstr("member 0 failed"), HasSubstr("Finished 1 of 2")));
  const Exit exit = mlptrain(
      training("c.toml", "none", {"ensemble.members=2", "model.hidden=[5000000,5000000]"}), 2);
  EXPECT_EQ(exit.code, 2);
  EXPECT_THAT(exit.err, HasSubstr("--set: model.hidden: training"));
  EXPECT_FALSE(fs::exists("none"));
}

TEST_F(Jobs, ASweepOfEnsemblesRanksEachSettingByItsEnsembleAlone) {
  succeed(training("c.toml", "out",
                   {"ensemble.members=3", "sweep.optimizer.learning_rate=[1e-4,3e-3,2e-2]"}),
          2);
  const nlohmann::json summary = summary_of("out");
  ASSERT_EQ(summary["members"].size(), 9);
  ASSERT_EQ(summary["ranking"].size(), 3);
  EXPECT_EQ(summary["members"][5]["settings"],
            nlohmann::json({{"optimizer.learning_rate", 3e-3}, {"seed", 3}}));
  double rmse = 0;
  for (const nlohmann::json& candidate : summary["ranking"]) {
    const std::string rate = candidate["settings"]["optimizer.learning_rate"].dump();
    succeed(training("c.toml", rate, {"ensemble.members=3", "optimizer.learning_rate=" + rate}));
    EXPECT_EQ(candidate["validation"], summary_of(rate)["validation"]);
    EXPECT_GT(candidate["validation"]["rmse"],
              std::exchange(rmse, candidate["validation"]["rmse"]));
  }
  EXPECT_EQ(summary["validation"], summary["ranking"][0]["validation"]);
  EXPECT_EQ(lines_of(read_file("out/ranking.csv")).size(), 4);
  EXPECT_EQ(read_model_file("out/model.h5").blend.first().member_count(), 3);
  succeed(training("out/best.toml", "best"));
  EXPECT_TRUE(read_file("out/model.h5") == read_file("best/model.h5"));
}

TEST_F(Jobs, ALengthenedSweepGoesOnAsItsMembersWouldAlone) {
  const Words settings{"ensemble.members=2", "sweep.optimizer.name=[sgd,adam]",
                       "sweep.train.batch_size=[8,64]", "optimizer.schedule=cosine",
                       "optimizer.final_learning_rate=1e-4"};
  const auto with = [&](const Words& more) {
    Words all = settings;
    all.insert(all.end(), more.begin(), more.end());
    return all;
  };
  succeed(training("c.toml", "whole", with({"train.steps=800", "optimizer.schedule_steps=500"})));
  succeed(training("c.toml", "out", settings), 2);
  EXPECT_THAT(succeed(training("c.toml", "out", with({"train.steps=800"})), 2).err,
              AllOf(HasSubstr("resuming"), Not(HasSubstr("starts again"))));
  expect_same_run("whole", "out");
  succeed(training("out/config.toml", "again"));
  expect_same_run("whole", "again");
  EXPECT_THAT(mlptrain(training("c.toml", "out", with({"train.steps=799"}))).err,
              HasSubstr("train.steps was 500 and is 799"));
  EXPECT_THAT(succeed(training("c.toml", "out", settings)).err, HasSubstr("already finished"));

  // Members of unlike lengths must never be ranked together.
  EXPECT_EQ(
      mlptrain(training("c.toml", "out", with({"train.steps=900", "train.time_limit=1e-6"}))).code,
      75);
  EXPECT_THAT(mlptrain(training("c.toml", "out", settings)).err,
              HasSubstr("train.steps was 900 and is 500"));
}

TEST_F(Jobs, ASweepTooLargeToKeepItsStatesTrainsAgainWhenLengthened) {
  const auto command = [](const std::string& folder, const std::string& steps) {
    return training("c.toml", folder,
                    {"sweep.seed.uniform=[0,1000000]", "sweep.samples=20", "model.hidden=[500,500]",
                     "train.batch_size=2", "data.rows=20", "validation.every_steps=1", steps});
  };
  succeed(command("out", "train.steps=1"), 2);
  const std::string first_model = read_file("out/model.h5");
  EXPECT_LT(fs::file_size("out/checkpoints/step-20.h5"), 2e6) << "it holds more than one network";
  EXPECT_THAT(succeed(command("out", "train.steps=2"), 2).err,
              HasSubstr("20 finished members, so that training starts again"));
  EXPECT_THAT(names_in("out/checkpoints"), ElementsAre("step-20.h5", "step-60.h5"));
  EXPECT_TRUE(read_file("out/model-20.h5") == first_model);
  succeed(command("whole", "train.steps=2"), 2);
  expect_same_run("whole", "out");
}

}  // namespace
}  // namespace mlptrain::test
