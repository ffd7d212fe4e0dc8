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
                                 "model.h5", "ranking.csv", "best.toml", "run.json"}) {
    write_file("work/" + name, "mine");
    EXPECT_THAT(refusal(fresh_), HasSubstr("write over its " + name));
    refusal(training("work/c.toml", "work"));
    EXPECT_EQ(read_file("work/" + name), "mine");
    fs::remove("work/" + name);
  }
  EXPECT_FALSE(fs::exists("work.old-1"));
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
