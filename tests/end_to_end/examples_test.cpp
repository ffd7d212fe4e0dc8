// The shipped configs, at their full size.

#include <cstdlib>

#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using Examples = InScratchFolder;

TEST_F(Examples, EachHasATestHere) {
  EXPECT_THAT(names_in(source_path("configs")),
              ElementsAre("ensemble.toml", "fashion-mnist.toml", "large-batch.toml", "net5.toml",
                          "sweep.toml"));
  for (const std::string& script : names_in(source_path("jobs"))) {
    EXPECT_THAT(read_file(source_path("tests/end_to_end/slurm_test.sh")),
                HasSubstr(" " + fs::path(script).stem().string()));
  }
}

TEST_F(Examples, Net5LearnsTheBoreholeInLittleMemory) {
  [[maybe_unused]] const Exit exit = succeed({source_path("configs/net5.toml")});
  const nlohmann::json summary = summary_of("runs/net5/latest");
  EXPECT_EQ(summary["backend"], "onednn");
  EXPECT_EQ(summary["steps"], 50'000);
  EXPECT_GE(summary["validation"]["r2"], 0.99997);
#ifndef __SANITIZE_ADDRESS__
  EXPECT_LT(exit.peak_bytes, 100e6);
#endif
}

TEST_F(Examples, FashionMnistReachesItsAccuracyOnTwoRanks) {
  const fs::path data = "/usr/share/datasets/fashion-mnist";
  if (!fs::exists(data)) {
    GTEST_SKIP() << "install the package dataset-fashion-mnist";
  }
  succeed(training(source_path("configs/fashion-mnist.toml"), "out"), 2);
  const Exit exit = succeed({"evaluate", "out/model.h5", data / "t10k-images-idx3-ubyte.gz",
                             "--json", "--targets-file", data / "t10k-labels-idx1-ubyte.gz"});
  EXPECT_EQ(summary_of("out")["epochs"], 10);
  EXPECT_GE(nlohmann::json::parse(exit.out)["accuracy"], 0.89);
}

TEST_F(Examples, TheLargeBatchConfigLearns) {
  if (!fs::exists("/usr/share/datasets/fashion-mnist")) {
    GTEST_SKIP() << "install the package dataset-fashion-mnist";
  }
  succeed(training(source_path("configs/large-batch.toml"), "out"), 2);
  EXPECT_EQ(summary_of("out")["batch_size"], 4096);
  EXPECT_GE(summary_of("out")["validation"]["accuracy"], 0.885);
}

TEST_F(Examples, TheEnsembleAndTheSweepLearn) {
  for (const std::string name : {"ensemble", "sweep"}) {
    succeed(training(source_path("configs/" + name + ".toml"), name), 2);
    EXPECT_GE(summary_of(name)["members"].size(), 8);
    EXPECT_GE(summary_of(name)["validation"]["r2"], 0.999);
  }
}

}  // namespace
}  // namespace mlptrain::test
