// The user's own files are never moved or written over, and weights that train nothing are refused.

#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

class UsersFiles : public InScratchFolder {
 protected:
  UsersFiles() {
    write_file("work/c.toml", "data.file = 'd.csv'\nmodel.hidden = [2]\ntrain.steps = 5\n");
    write_file("work/d.csv", "x,w,y\n1,0,1\n2,0,0\n3,0,1\n4,0,0\n");
  }

  const Words fresh_ = training("work/c.toml", "work") + Words{"--fresh"};
};

TEST_F(UsersFiles, FreshMovesOnlyTheRun) {
  succeed(training("work/c.toml", "work"));
  const std::string model = read_file("work/model.h5");
  write_file("work/checkpoints/notes.txt", "mine");
  succeed(fresh_ + Words{"--set", "seed=2"});
  EXPECT_THAT(names_in("work.old-1"),
              ElementsAre("checkpoints", "config.toml", "diagnostics.json", "metrics.csv",
                          "model.h5", "report.html", "run.json", "summary.json"));
  EXPECT_TRUE(read_file("work.old-1/model.h5") == model);
  EXPECT_EQ(read_file("work/checkpoints/notes.txt"), "mine");
  EXPECT_THAT(succeed(training("work/c.toml", "work.old-1")).err, HasSubstr("already finished"));
}

TEST_F(UsersFiles, OnesThatHaveARunsNamesAreRefused) {
  for (const std::string name : {"config.toml", "report.html", "metrics.csv", "summary.json",
                                 "model.h5", "checkpoints/step-9.h5", "run.json"}) {
    write_file("work/" + name, "mine");
    EXPECT_THAT(refusal(fresh_), HasSubstr("write over its " + name));
    refusal(training("work/c.toml", "work"));
    EXPECT_EQ(read_file("work/" + name), "mine");
    fs::remove("work/" + name);
  }
  EXPECT_FALSE(fs::exists("work.old-1"));
}

TEST_F(UsersFiles, WhatTheCommandReadsAndWhatNoRunWroteStay) {
  const Words sweep = training("work/c.toml", "work", {"sweep.seed=[1,2]"});
  succeed(sweep);
  write_file("work/best.h5", "mine");
  write_file("work/checkpoints/step-1.h5.keep", "mine");
  EXPECT_THAT(refusal(fresh_ + Words{"--set", "model.init_from=work/model.h5"}),
              HasSubstr("which it reads"));
  succeed(training("work/best.toml", "work") + Words{"--fresh"});
  for (const char* name : {"best.h5", "best.toml", "checkpoints/step-1.h5.keep"}) {
    EXPECT_TRUE(fs::exists(fs::path("work") / name)) << name;
  }

  // As version 1.0.0 began that file.
  write_file("work/best.toml", "# The settings of the sweep's best member.\n");
  succeed(sweep + Words{"--fresh"});
  EXPECT_TRUE(fs::exists("work.old-2/best.toml"));
}

TEST_F(UsersFiles, FreshMovesALinkToTheCheckpointsAndNotWhatIsBehindIt) {
  fs::create_directory("scratch");
  fs::create_directory_symlink(fs::absolute("scratch"), "work/checkpoints");
  succeed(training("work/c.toml", "work"));
  succeed(fresh_);
  EXPECT_TRUE(fs::is_symlink("work.old-1/checkpoints"));
  EXPECT_THAT(names_in("scratch"), ElementsAre("step-5.h5"));
}

TEST_F(UsersFiles, AConfigThatReplacedTheRunsOwnSurvivesAResume) {
  succeed(training("work/c.toml", "work"));
  fs::rename("work/c.toml", "work/config.toml");
  const std::string config = read_file("work/config.toml");
  succeed(training("work/config.toml", "work", {"train.steps=9"}));
  EXPECT_EQ(read_file("work/config.toml"), config);
}

TEST_F(UsersFiles, WeightsThatAreAllZeroAreRefused) {
  succeed({"convert", "work/d.csv", "-o", "d.h5"});
  write_arrays("zeros.h5", {{"/layers/0/weight", {2, 2}, {0, 0, 0, 0}},
                            {"/layers/0/bias", {2}, {0, 0}},
                            {"/layers/1/weight", {1, 2}, {0, 0}},
                            {"/layers/1/bias", {1}, {0}}});
  for (const Words& settings :
       {Words{"data.weights=w"},
        Words{"data.weights=w", "data.file=d.h5", "data.shards=2", "data.targets=y"},
        Words{"train.output_weights=[0]"},
        Words{"data.weights=y", "data.targets=y", "train.loss=cross_entropy",
              "train.class_weights=[1,0]"},
        Words{"train.class_weights=[0,0]", "train.loss=cross_entropy"},
        Words{"model.init_from=zeros.h5"}}) {
    const std::string key = settings[0].substr(0, settings[0].find('='));
    EXPECT_THAT(refusal(training("work/c.toml", "out", settings), 2),
                AllOf(HasSubstr(key), HasSubstr(" is 0")));
    EXPECT_FALSE(fs::exists("out"));
  }
}

}  // namespace
}  // namespace mlptrain::test
