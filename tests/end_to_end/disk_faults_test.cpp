// Power cuts, failing disks, and locks on file systems that have none.

#include <fmt/format.h>

#include <csignal>

#include "base/machine.hpp"
#include "support/studies.hpp"

namespace mlptrain::test {
namespace {

class DiskFaults : public InScratchFolder {
 protected:
  DiskFaults() {
    write_file("c.toml",
               "data = {builtin = 'borehole', rows = 200}\nmodel.hidden = [5]\ntrain.steps = 30\n"
               "validation.every_steps = 7\ncheckpoint.every_steps = 10\noptimizer.learning_rate = "
               "0.03\n");
  }

  // The words for `env` that train into "out" on a faulty file system.
  static Words with_faults(Words words, const RunKind& kind) {
    words.insert(words.end(),
                 {"LD_PRELOAD=" FAULTS, "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
                  program_path()});
    return words + kind.command("out");
  }

  static Exit strike(const std::string& fault, int at, const RunKind& kind) {
    const Words words{"FAULT=" + fault, fmt::format("FAULT_AT={}", at),
                      "FAULT_FOLDER=" + fs::absolute("out").string()};
    return Process(with_faults(words, kind), 1, "env").wait();
  }

  // Strikes at each operation in turn, until a run has too few. `check` sees each exit.
  template <class Check>
  static void expect_every_fault_to_be_survived(const std::string& fault, const RunKind& kind,
                                                const Check& check) {
    const bool deserves_warning =
        without_host_warnings(succeed(kind.command("whole")).err).find("warning") !=
        std::string::npos;
    int at = 1;
    for (Exit exit = strike(fault, at, kind); exit.code != 0; exit = strike(fault, ++at, kind)) {
      SCOPED_TRACE(fmt::format("{} at operation {} of {}", fault, at, kind.name));
      check(exit);
      const std::string said = without_host_warnings(succeed(kind.command("out")).err);
      EXPECT_THAT(said, Not(HasSubstr(deserves_warning ? "cannot be read" : "warning")));
      expect_same_run("whole", "out");
      fs::remove_all("out");
    }
    EXPECT_GT(at, 30);
    fs::remove_all("out");
    fs::remove_all("whole");
  }
};

TEST_F(DiskFaults, APowerCutAtAnyMomentLosesNothing) {
  for (const char* fault : {"cut", "cut-names"}) {
    expect_every_fault_to_be_survived(fault, {},
                                      [](const Exit& exit) { EXPECT_EQ(exit.code, 99); });
  }
}

TEST_F(DiskFaults, APowerCutAtAnyMomentOfASweepLosesNothing) {
  expect_every_fault_to_be_survived("cut-names", {"sweep", {"sweep.seed=[1,2]", "train.steps=15"}},
                                    [](const Exit& exit) { EXPECT_EQ(exit.code, 99); });
}

TEST_F(DiskFaults, CampaignOfPowerCutsInLmSoapAndTune) {
  for (const RunKind& kind : other_run_kinds(30, 30)) {
    for (const char* fault : {"cut", "cut-names"}) {
      expect_every_fault_to_be_survived(fault, kind,
                                        [](const Exit& exit) { EXPECT_EQ(exit.code, 99); });
    }
  }
}

TEST_F(DiskFaults, AFullDiskAtAnyMomentIsExplainedAndLosesNothing) {
  expect_every_fault_to_be_survived(std::to_string(ENOSPC), {}, [](const Exit& exit) {
    EXPECT_EQ(exit.code, 1);
    EXPECT_THAT(exit.err,
                HasSubstr("cannot be written (No space left on device). Free some space"));
  });
}

TEST_F(DiskFaults, ABrokenOrReadOnlyDiskLeavesTheLastCheckpointAsItWas) {
  EXPECT_EQ(mlptrain(training("c.toml", "out", {"train.time_limit=1e-6"})).code, 75);
  const std::string checkpoint = read_file("out/checkpoints/step-1.h5");
  for (const auto& [error, remedy] :
       {std::pair{EIO, "Check the disk"}, {EROFS, "a folder that you may write to"}}) {
    const Exit exit = strike(std::to_string(error), 15, {});
    EXPECT_EQ(exit.code, 1);
    EXPECT_THAT(exit.err, HasSubstr(remedy));
    EXPECT_THAT(names_in("out/checkpoints"), ElementsAre("step-1.h5"));
    EXPECT_TRUE(read_file("out/checkpoints/step-1.h5") == checkpoint);
  }
}

TEST_F(DiskFaults, WithoutFlockASecondJobIsRefusedAndADeadOneIsNot) {
  const Words endless{"train.steps=1e11", "validation.every_steps=1e9", "checkpoint.every_steps="};
  const auto attempt = [&](Words variables) {
    variables.emplace_back("NO_FLOCK=1");
    return Process(
               with_faults(variables, {"brief", {endless[0], endless[1], "train.time_limit=1e-6"}}),
               1, "env")
        .wait();
  };
  Process first(with_faults({"NO_FLOCK=1"}, {"endless", endless}), 1, "env");
  wait_until([] { return fs::exists("out/metrics.csv"); });
  EXPECT_THAT(attempt({}).err, HasSubstr("another mlptrain is writing"));

  // The same holder, as if on another host. Only its pulse then shows that it lives.
  std::string lock = read_file("out/.mlptrain-lock");
  write_file("out/.mlptrain-lock", lock.replace(0, host_name().size(), host_name().size(), '@'));
  EXPECT_THAT(attempt({}).err, AllOf(HasSubstr("another mlptrain is writing"), HasSubstr("@")));
  first.signal(SIGTERM);
  EXPECT_THAT(first.wait().err, HasSubstr("has taken over"));
  EXPECT_EQ(attempt({}).code, 75);

  write_file("out/.mlptrain-lock", host_name() + " 1 0123 none 0\n");
  EXPECT_EQ(attempt({}).code, 75);
  write_file("out/.mlptrain-lock", "elsewhere 1 1 42 0\n");
  EXPECT_EQ(attempt({"SLURM_JOB_ID=42", "SLURM_RESTART_COUNT=1"}).code, 75);
  EXPECT_FALSE(fs::exists("out/.mlptrain-lock"));
}

}  // namespace
}  // namespace mlptrain::test
