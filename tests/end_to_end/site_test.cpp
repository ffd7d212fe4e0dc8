// What a site's settings, a dropped connection and other programs' libraries do to a run.

#include <fmt/format.h>

#include <csignal>

#include "base/clock.hpp"
#include "base/machine.hpp"
#include "parallel/launch.hpp"
#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

class Sites : public InScratchFolder {
 protected:
  Sites() {
    write_file("c.toml",
               "data = {builtin = 'borehole', rows = 200}\nmodel.hidden = [5]\ntrain.steps = 30\n");
  }

  static Exit under(const Words& variables, const Words& arguments, size_t ranks = 1) {
    return Process(variables + Words{program_path()} + arguments, ranks, "env").wait();
  }
  static Words endless(const std::string& folder) {
    return training("c.toml", folder, {"train.steps=1e11", "validation.every_steps=1000"});
  }
  static void wait_for_rows(const std::string& folder, size_t rows) {
    wait_until(
        [&] { return fs::exists(folder + "/metrics.csv") && curves_of(folder).size() > rows; });
  }
};

TEST_F(Sites, RanksShareMemoryWhateverOneSidedComponentIsExported) {
  if (!mpi_version().starts_with("Open MPI")) {
    GTEST_SKIP() << "The setting is Open MPI's.";
  }
  succeed(training("c.toml", "plain"), 2);
  for (const std::string component : {"ucx", "pt2pt"}) {
    const Exit exit = under({"OMPI_MCA_osc=" + component}, training("c.toml", component), 2);
    EXPECT_EQ(exit.code, 0) << exit.err;
    EXPECT_THAT(exit.err, AllOf(HasSubstr("Ranks share memory"), Not(HasSubstr("2 nodes"))));
    expect_same_run("plain", component);
  }
}

TEST_F(Sites, AnEndTimeThatHasPassedStopsNothing) {
  const Exit exit = under({"SLURM_JOB_END_TIME=1000000000"}, training("c.toml", "out"));
  EXPECT_EQ(exit.code, 0);
  EXPECT_THAT(exit.err, HasSubstr("SLURM_JOB_END_TIME has passed"));
}

TEST_F(Sites, AHangUpSavesTheRunUnlessItIsUnderNohup) {
  Process plain(endless("plain"));
  wait_for_rows("plain", 1);
  plain.signal(SIGHUP);
  EXPECT_EQ(plain.wait().code, 75);
  EXPECT_EQ(names_in("plain/checkpoints").size(), 1);

  Process kept(Words{program_path()} + endless("kept"), 1, "nohup");
  wait_for_rows("kept", 1);
  kept.signal(SIGHUP);
  kept.signal(SIGPIPE);
  sleep_seconds(0.3);
  wait_for_rows("kept", curves_of("kept").size());
  EXPECT_FALSE(fs::exists("kept/summary.json"));
}

TEST_F(Sites, AClosedPipeSavesTheRun) {
  const Words script{"-c", R"(exec 3> >(true); wait $!; exec "$0" "$@" 2>&3)", program_path()};
  EXPECT_EQ(Process(script + endless("out"), 1, "bash").wait().code, 75);
  EXPECT_TRUE(fs::exists("out/model.h5"));
}

TEST_F(Sites, TheWatchdogEndsALoadThatStandsStillButNotASlowOne) {
  const auto fed_by = [](const std::string& writer) {
    const Words script{"-c", "mkfifo d.csv; (" + writer + R"() >d.csv 2>&- & exec "$0" "$@")",
                       program_path()};
    fs::remove("d.csv");
    return Process(
               script + training("c.toml", "out", {"data.file=d.csv", "engine.stall_seconds=0.6"}),
               1, "sh")
        .wait();
  };
  const Exit stalled = fed_by("echo x,y; sleep 4");
  EXPECT_EQ(stalled.code, 1);
  EXPECT_THAT(stalled.err, HasSubstr("loading has stood still"));
  const Exit slow = fed_by("echo x,y; for i in $(seq 20); do echo $i,$i; sleep 0.1; done");
  EXPECT_EQ(slow.code, 0) << slow.err;
}

TEST_F(Sites, ABlasWithWideIntegersIsPassedOver) {
  Dice dice(1);
  std::vector<double> values(size_t{200} * 90);
  std::ranges::generate(values, [&] { return dice.normal(); });
  write_arrays("a.h5", {{"a", {200, 90}, values}});
  succeed({"svd", "a.h5", "--rank", "80", "-o", "own.h5"});
  const Exit exit = under({"LD_PRELOAD=" WIDE_BLAS, "ASAN_OPTIONS=verify_asan_link_order=0"},
                          {"svd", "a.h5", "--rank", "80", "-o", "hosted.h5"});
  ASSERT_EQ(exit.code, 0) << exit.err;
  EXPECT_EQ(read_array("hosted.h5", "/S"), read_array("own.h5", "/S"));
}

}  // namespace
}  // namespace mlptrain::test
