// The shipped configs and job script, and the README's config, at their full size.

#include <cstdlib>

#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using Examples = InScratchFolder;

TEST_F(Examples, EachHasATestHere) {
  EXPECT_THAT(names_in(source_path("configs")),
              ElementsAre("ensemble.toml", "fashion-mnist.toml", "large-batch.toml", "net5.toml",
                          "sweep.toml"));
  EXPECT_THAT(names_in(source_path("jobs")),
              ElementsAre("ten-thousand-ranks.sbatch", "train.sbatch"));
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

TEST_F(Examples, TheReadmesConfigLearnsConcrete) {
  const char* samples = std::getenv("MLPTRAIN_SAMPLE_DATA");
  if (samples == nullptr) {
    GTEST_SKIP() << "set MLPTRAIN_SAMPLE_DATA to a folder that holds concrete.csv";
  }
  const std::string readme = read_file(source_path("README.md"));
  const size_t start = readme.find('\n', readme.find("```toml"));
  write_file("concrete.toml", readme.substr(start, readme.find("```", start) - start));
  fs::copy(fs::path(samples) / "concrete.csv", ".");
  succeed({"concrete.toml"});
  EXPECT_GE(summary_of("runs/concrete/latest")["validation"]["r2"], 0.85);
}

TEST_F(Examples, TheJobScriptTrainsInAFolderOfItsJob) {
  // A stand-in for srun that runs the command as one task. No scheduler is involved.
  write_file("bin/srun",
             "#!/bin/sh\nwhile [ \"${1#-}\" != \"$1\" ]; do shift; done\nexec \"$@\"\n");
  fs::permissions("bin/srun", fs::perms::owner_all);
  const std::string path =
      fs::absolute("bin").string() + ":" + program_path().parent_path().string();
  for (const std::string& script : names_in(source_path("jobs"))) {
    const Exit exit = Process({"PATH=" + path + ":/usr/bin:/bin", "SLURM_JOB_ID=42", "bash",
                               source_path("jobs/" + script), source_path("configs/net5.toml"),
                               "--set", "train.steps=10"},
                              1, "env")
                          .wait();
    EXPECT_EQ(exit.code, 0) << exit.err;
    EXPECT_EQ(summary_of("runs/net5/job-42")["steps"], 10);
    fs::remove_all("runs");
  }
}

}  // namespace
}  // namespace mlptrain::test
