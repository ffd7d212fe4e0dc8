// The shipped configs at their full size, and the scripts that set a machine up.

#include <cstdlib>

#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using Examples = InScratchFolder;

TEST_F(Examples, EachHasATestHere) {
  EXPECT_THAT(names_in(source_path("configs")),
              ElementsAre("ensemble.toml", "fashion-mnist.toml", "large-batch.toml", "net5.toml",
                          "surrogate.toml", "sweep.toml"));
  for (const std::string& script : names_in(source_path("jobs"))) {
    const bool is_shared = script == "mlptrain-job";
    EXPECT_THAT(
        read_file(source_path(is_shared ? "jobs/train.sbatch" : "tests/end_to_end/slurm_test.sh")),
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

TEST_F(Examples, TheSurrogateHasFourDigits) {
  succeed(training(source_path("configs/surrogate.toml"), "out"));
  EXPECT_LT(summary_of("out")["validation"]["loss"], 1e-8);
}

TEST_F(Examples, TheEnsembleAndTheSweepLearn) {
  for (const std::string name : {"ensemble", "sweep"}) {
    succeed(training(source_path("configs/" + name + ".toml"), name), 2);
    EXPECT_GE(summary_of(name)["members"].size(), 8);
    EXPECT_GE(summary_of(name)["validation"]["r2"], 0.999);
  }
}

// Runs the functions of tools/lib/setup.sh with programs in bin/ first on PATH. Installers only
// print.
class Scripts : public InScratchFolder {
 protected:
  static void add_program(const fs::path& path, const std::string& body) {
    fs::create_directories(path.parent_path());
    write_file(path, "#!/bin/sh\n" + body + '\n');
    fs::permissions(path, fs::perms::owner_all);
  }

  static Exit after_setup(const std::string& commands) {
    const std::string script = R"(
      PATH=$PWD/bin:$PATH MLPTRAIN_BUILD=$PWD/build MLPTRAIN_CACHE=$PWD/cache
      source "$0"
      apt_install() { echo "$*"; }
      conda_environment() { echo "$*"; }
    )";
    return Process({"-euc", script + commands, source_path("tools/lib/setup.sh")}, 1, "bash")
        .wait();
  }
};

TEST_F(Scripts, InstallAnMpiUnlessTheOneOnPathBuildsAProgram) {
  add_program("bin/mpiexec", "");
  for (const std::string way : {"apt", "conda"}) {
    add_program("bin/mpicc", "exit 1");
    EXPECT_THAT(after_setup("MLPTRAIN_SETUP=" + way + " set_up").out, HasSubstr("openmpi"));
    add_program("bin/mpicc", "grep -q MPI_Init");
    EXPECT_THAT(after_setup("MLPTRAIN_SETUP=" + way + " set_up").out,
                AllOf(HasSubstr("cmake"), Not(HasSubstr("openmpi"))));
  }
}

TEST_F(Scripts, ConfigureAfreshAfterAConfigureThatFailed) {
  add_program("bin/cmake", "test ! -e build/CMakeCache.txt");
  fs::create_directory("build");
  write_file("build/CMakeCache.txt", "MPI_C_HEADER_DIR:PATH=MPI_C_HEADER_DIR-NOTFOUND\n");
  EXPECT_EQ(after_setup("MLPTRAIN_SETUP=none build mlptrain").code, 0);
}

TEST_F(Scripts, ACheckSaysNoWhereAProgramIsMissing) {
  // Of what the checks look for, only mpirun and unshare are on this PATH, and both succeed.
  add_program("bin/mpirun", "echo 'mpirun (Open MPI) 4.1.4'");
  add_program("bin/unshare", "");
  ASSERT_EQ(after_setup("ln -s $(command -v bash dirname realpath) bin").code, 0);
  for (const std::string script : {"tools/test-slurm", "tools/test-nodes"}) {
    const Exit exit = after_setup("PATH=$PWD/bin \"$ROOT\"/" + script + " check");
    EXPECT_EQ(exit.code, 1) << exit.err;
    EXPECT_THAT(exit.out, testing::StartsWith("no: it needs the program"));
  }
}

}  // namespace
}  // namespace mlptrain::test
