// Processes that are killed, frozen or out of time.

#include <fmt/format.h>

#include <csignal>
#include <random>

#include "base/clock.hpp"
#include "base/machine.hpp"
#include "support/studies.hpp"

namespace mlptrain::test {
namespace {

class LostRanks : public InScratchFolder {
 protected:
  LostRanks() {
    write_file(
        "c.toml",
        "data = {builtin = 'borehole', rows = 1000}\nmodel.hidden = [20, 20]\ntrain.steps = 60000\n"
        "validation.every_steps = 700\ncheckpoint.every_seconds = 0.01\nengine.threads = 1\n");
  }

  static void wait_for_end_of(const std::vector<pid_t>& ids) {
    for (const pid_t id : ids) {
      wait_until([&] { return process_state(id).value_or(ProcessState{'Z', ""}).state == 'Z'; });
    }
  }

  // This many times `each` on 1, 2 and 3 ranks.
  static void expect_kills_to_lose_nothing(const RunKind& kind, int each) {
    SCOPED_TRACE(kind.name);
    std::mt19937_64 random(1);
    for (size_t ranks = 1; ranks <= 3; ++ranks) {
      succeed(kind.command("whole"), ranks);
      for (int kills = 0; kills < each; fs::remove_all("cut")) {
        for (bool finished = false; !finished && kills < each;) {
          Process job(kind.command("cut"), ranks);
          sleep_seconds((ranks > 1 ? 0.25 : 0) + static_cast<double>(random() % 300) / 1000);
          const std::vector<pid_t> ids = job.ranks();
          kill(ids[random() % ids.size()], SIGKILL);
          const Exit exit = job.wait();
          wait_for_end_of(ids);
          ASSERT_THAT(exit.err, Not(HasSubstr("error: cut")));
          finished = exit.code == 0;
          kills += finished ? 0 : 1;
        }
        succeed(kind.command("cut"), ranks);
        expect_same_run("whole", "cut");
      }
      fs::remove_all("whole");
    }
  }

  static Exit with_last_rank_sent(int signal, Words settings) {
    settings.insert(settings.end(), {"train.steps=1e11", "engine.stall_seconds=2"});
    Process job(training("c.toml", "out", settings), 3);
    wait_until([] { return fs::exists("out/metrics.csv") && curves_of("out").size() > 2; });
    const std::vector<pid_t> ranks = job.ranks();
    kill(ranks.at(2), signal);
    Exit exit = job.wait();
    wait_for_end_of(ranks);
    fs::remove_all("out");
    return exit;
  }
};

TEST_F(LostRanks, KillsAtRandomMomentsLoseNoRun) {
  expect_kills_to_lose_nothing({"adam"}, 3);
}

TEST_F(LostRanks, CampaignOfKills) {
  expect_kills_to_lose_nothing({"adam"}, 67);
  for (const RunKind& kind : other_run_kinds(8000, 100)) {
    expect_kills_to_lose_nothing(kind, 12);
  }
}

TEST_F(LostRanks, AKilledOneEndsTheJob) {
  // The first is Open MPI's exit code for it, and the second MPICH's.
  EXPECT_THAT(with_last_rank_sent(SIGKILL, {}).code, testing::AnyOf(128 + SIGKILL, SIGKILL));
}

TEST_F(LostRanks, AFrozenOneIsNamedOnceAndEndsTheJob) {
  for (const std::string members : {"1", "3"}) {
    const Exit exit = with_last_rank_sent(SIGSTOP, {"ensemble.members=" + members});
    EXPECT_THAT(exit.code, testing::AnyOf(1, SIGKILL));  // MPICH tells how it ended the others.
    EXPECT_THAT(exit.err, HasSubstr(fmt::format("rank 2 on host {} is frozen", host_name())));
    EXPECT_EQ(exit.err.find("error:"), exit.err.rfind("error:"));
  }
}

TEST_F(LostRanks, ANaNOnTheLastOneIsNamedAndNeverSaved) {
  // The second batch ends with a target whose square overflows.
  write_file("d.csv", "x,y\n1,1\n2,1\n3,1\n4,1\n5,1\n6,1e37\n");
  const Words settings{"data.file=d.csv",    "data.scale=none",     "validation.fraction=0",
                       "train.batch_size=3", "train.shuffle=never", "checkpoint.every_steps=1"};
  const Exit exit = mlptrain(training("c.toml", "out", settings), 3);
  EXPECT_EQ(exit.code, 1);
  EXPECT_THAT(exit.err, HasSubstr("NaN, first on rank 2, host " + host_name()));
  EXPECT_THAT(names_in("out/checkpoints"), ElementsAre("step-1.h5"));
}

TEST_F(LostRanks, TheSchedulersEndTimeStopsARunOrAJob) {
  for (const std::string members : {"1", "2"}) {
    Words words = training("c.toml", members,
                           {"train.steps=1e11", "validation.every_steps=1e9",
                            "checkpoint.every_seconds=300", "ensemble.members=" + members});
    words.insert(words.begin(),
                 {fmt::format("SLURM_JOB_END_TIME={}", std::time(nullptr) + 2), program_path()});
    EXPECT_EQ(Process(words, 1, "env").wait().code, 75);
    EXPECT_THAT(read_file(members + "/config.toml"), Not(HasSubstr("time_limit")));
  }
}

}  // namespace
}  // namespace mlptrain::test
