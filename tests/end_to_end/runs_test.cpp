// Which run a command means, and how a run stops and carries on.

#include <csignal>

#include "support/process.hpp"

namespace mlptrain::test {
namespace {

class Runs : public InScratchFolder {
 protected:
  Runs() {
    write_file("c.toml",
               "data = {builtin = 'borehole', rows = 1000}\nmodel.hidden = [20, 20]\n"
               "train.steps = 3000\noptimizer.schedule = 'cosine'\nvalidation.every_steps = 100\n");
  }

  // The limit has passed at the first look, so each such start takes exactly one step.
  static constexpr const char* one_step = "train.time_limit=1e-6";

  static void expect_signal_to_change_nothing(int signal, size_t ranks, const Words& settings) {
    succeed(training("c.toml", "whole", settings), ranks);
    Process process(training("c.toml", "cut", settings), ranks);
    wait_until([] { return fs::exists("cut/metrics.csv") && curves_of("cut").size() > 2; });
    process.signal(signal);
    EXPECT_EQ(process.wait().code, signal == SIGKILL ? 128 + SIGKILL : 75);
    succeed(training("c.toml", "cut", settings), ranks);
    expect_same_run("whole", "cut");
  }
};

TEST_F(Runs, StoppedMidEpochAndResumedEndWithTheSameBits) {
  for (const std::string backend : {"onednn", "fused"}) {
    for (const size_t ranks : {1, 2}) {
      const Words engine{"engine.backend=" + backend, "engine.threads=1"};
      succeed(training("c.toml", "whole", engine), ranks);
      for (size_t step = 1; step <= 2; ++step) {
        EXPECT_EQ(mlptrain(training("c.toml", "cut", {engine[0], engine[1], one_step}), ranks).code,
                  75);
        EXPECT_EQ(summary_of("cut")["status"], "stopped");
        EXPECT_EQ(summary_of("cut")["steps"], step);
        EXPECT_TRUE(fs::exists("cut/model.h5"));
      }
      EXPECT_THAT(succeed(training("c.toml", "cut", engine), ranks).err,
                  HasSubstr("resuming from step 2"));
      expect_same_run("whole", "cut");
      fs::remove_all("whole");
      fs::remove_all("cut");
    }
  }
}

TEST_F(Runs, CtrlCChangesNothing) {
  expect_signal_to_change_nothing(SIGINT, 1, {"train.steps=200000", "validation.every_steps=1001"});
}

TEST_F(Runs, ASignalThroughTheLauncherChangesNothing) {
  expect_signal_to_change_nothing(SIGUSR1, 2,
                                  {"train.steps=200000", "validation.every_steps=1001"});
}

TEST_F(Runs, AKillChangesNothing) {
  expect_signal_to_change_nothing(
      SIGKILL, 1,
      {"train.steps=200000", "validation.every_steps=1001", "checkpoint.every_steps=1777"});
}

TEST_F(Runs, AreNumberedResumedOrStartedAnew) {
  EXPECT_EQ(mlptrain({"c.toml", "--set", one_step}).code, 75);
  succeed({"train", "c.toml"});
  EXPECT_THAT(names_in("runs/c"), ElementsAre("001", "latest"));
  EXPECT_THAT(names_in("runs/c/001"),
              ElementsAre("checkpoints", "config.toml", "diagnostics.json", "metrics.csv",
                          "model.h5", "report.html", "run.json", "summary.json"));
  EXPECT_THAT(succeed({"c.toml"}).err, HasSubstr("runs/c/001 has finished"));
  EXPECT_THAT(mlptrain({"c.toml", "--set", "seed=2", "--set", one_step}).err,
              HasSubstr("seed was 1 and is 2"));
  succeed({"c.toml", "--set", "seed=2", "--fresh"});
  EXPECT_EQ(fs::read_symlink("runs/c/latest"), "004");
  EXPECT_EQ(summary_of("runs/c/003")["status"], "stopped");
  expect_same_run("runs/c/001", "runs/c/002");
}

TEST_F(Runs, AGivenFolderIsOneRun) {
  succeed(training("c.toml", "out"));
  const std::string model = read_file("out/model.h5");
  EXPECT_THAT(succeed(training("c.toml", "out"), 2).err, HasSubstr("already finished"));
  for (const std::string change :
       {"optimizer.learning_rate=0.01", "train.steps=2999", "data.rows=999"}) {
    const Exit exit = mlptrain(training("c.toml", "out", {change}));
    EXPECT_EQ(exit.code, 2);
    EXPECT_THAT(exit.err, HasSubstr(change.substr(0, change.find('=')) + " was "));
  }
  succeed({"c.toml", "--output", "out/", "--fresh", "--set", "seed=2"});
  EXPECT_TRUE(read_file("out.old-1/model.h5") == model);
  EXPECT_FALSE(read_file("out/model.h5") == model);
}

TEST_F(Runs, NeverWriteOverFilesThatAreNotTheirs) {
  write_file("out/model.h5", "someone's work");
  EXPECT_EQ(mlptrain(training("c.toml", "out")).code, 2);
  EXPECT_EQ(read_file("out/model.h5"), "someone's work");
}

TEST_F(Runs, FollowTheirDataNotItsName) {
  write_file("a.csv", "x,y\n1,2\n2,4\n3,6\n");
  EXPECT_EQ(mlptrain(training("c.toml", "out", {"data.file=a.csv", one_step})).code, 75);
  fs::rename("a.csv", "b.csv");
  write_file("a.csv", "x,y\n1,2\n2,4\n3,7\n");
  EXPECT_THAT(mlptrain(training("c.toml", "out", {"data.file=a.csv"})).err,
              HasSubstr("the data was"));
  EXPECT_THAT(succeed(training("c.toml", "out", {"data.file=b.csv"})).err, HasSubstr("resuming"));
}

TEST_F(Runs, KeepTheirBatchAndScheduleWhenRanksAndStepsChange) {
  const Words first{"train.min_rows_per_rank=50", "train.steps=100",
                    "optimizer.final_learning_rate=1e-4"};
  succeed(training("c.toml", "out", first), 3);
  succeed(
      training("c.toml", "out", {first[0], "train.steps=200", first[2], "engine.backend=onednn"}));
  EXPECT_EQ(summary_of("out")["batch_size"], 150);
  EXPECT_EQ(summary_of("out")["steps"], 200);
  EXPECT_THAT(lines_of(read_file("out/metrics.csv")).back(), HasSubstr(",0.0001,"));
  EXPECT_THAT(read_file("out/config.toml"), HasSubstr("schedule_steps = 100\n"));
}

TEST_F(Runs, AreRepeatedByTheirResolvedConfig) {
  succeed(training("c.toml", "first", {"train.min_rows_per_rank=100", "validation.every_steps="}));
  succeed(training("first/config.toml", "second"));
  expect_same_run("first", "second");
  EXPECT_THAT(succeed(training("first/config.toml", "first")).err, HasSubstr("already finished"));
}

TEST_F(Runs, FallBackOnAnOlderCheckpointButNeverStartOver) {
  const Words often{"checkpoint.every_steps=700"};
  succeed(training("c.toml", "whole", often));
  EXPECT_THAT(names_in("whole/checkpoints"), ElementsAre("step-2800.h5", "step-3000.h5"));
  fs::copy("whole", "cut", fs::copy_options::recursive);
  fs::remove("cut/summary.json");
  fs::resize_file("cut/checkpoints/step-3000.h5", 5000);
  EXPECT_THAT(succeed(training("c.toml", "cut", often)).err,
              AllOf(HasSubstr("step-3000.h5"), HasSubstr("from step 2,800")));
  expect_same_run("whole", "cut");

  fs::remove("cut/summary.json");
  fs::resize_file("cut/checkpoints/step-3000.h5", 5000);
  fs::resize_file("cut/checkpoints/step-2800.h5", 0);
  const Exit exit = mlptrain(training("c.toml", "cut", often));
  EXPECT_EQ(exit.code, 2);
  EXPECT_THAT(exit.err, HasSubstr("no checkpoint here can be used"));
}

TEST_F(Runs, HaveOneWriterAtATime) {
  const Words endless = training("c.toml", "out", {"train.steps=1e11"});
  Process first(endless);
  wait_until([] { return fs::exists("out/metrics.csv"); });
  EXPECT_THAT(mlptrain(endless).err, HasSubstr("another mlptrain is writing"));
  first.signal(SIGTERM);
  EXPECT_EQ(first.wait().code, 75);
}

}  // namespace
}  // namespace mlptrain::test
