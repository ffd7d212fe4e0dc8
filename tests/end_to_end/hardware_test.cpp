// What a run does with the machine's NUMA domains and number formats.

#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Hardware : public InScratchFolder {
 protected:
  void SetUp() override {
    write_file("c.toml",
               "data.builtin = 'borehole'\ndata.rows = 2000\nmodel.hidden = [520, "
               "520]\nmodel.activation = 'silu'\n"
               "train.steps = 30\ntrain.batch_size = 128\n");
  }
};

TEST_F(Hardware, EachNumaDomainGetsACopyThatChangesNoBit) {
  if (Process({"--exists", "hwloc"}, 1, "pkg-config").wait().code != 0) {
    GTEST_SKIP() << "install the package libhwloc-dev";
  }
  const std::string two_domains = "numa:2 core:1 pu:1";
  for (const Words& settings :
       {Words{"engine.threads=3"}, Words{"engine.threads=2", "engine.backend=onednn"},
        Words{"engine.threads=2", "engine.reproducible=true", "optimizer.ema_decay=0.9"}}) {
    fs::remove_all("one");
    fs::remove_all("two");
    Words command = training("c.toml", "two", settings);
    std::erase(command, "--quiet");
    command.insert(command.begin(), {"HWLOC_SYNTHETIC=" + two_domains, program_path().string()});
    const Exit exit = Process(command, 1, "env").wait();
    ASSERT_EQ(exit.code, 0) << exit.err;
    EXPECT_THAT(exit.out + exit.err, HasSubstr("2 NUMA domains"));
    succeed(training("c.toml", "one", settings));
    EXPECT_TRUE(read_file("one/model.h5") == read_file("two/model.h5"));
    EXPECT_EQ(summary_of("one")["validation"], summary_of("two")["validation"]);
  }
}

TEST_F(Hardware, Bf16LearnsAsFloat32DoesOrSaysThatItIsNotUsed) {
  succeed(training("c.toml", "float32"));
  const Exit exit = Process(training("c.toml", "bf16", {"engine.precision=bf16"})).wait();
  ASSERT_EQ(exit.code, 0) << exit.err;
  const bool is_used = summary_of("bf16")["kernels"].get<std::string>().ends_with("bf16");
  EXPECT_NE(is_used, exit.err.find("uses float32") != std::string::npos) << exit.err;
  EXPECT_NE(is_used, read_file("float32/model.h5") == read_file("bf16/model.h5"));
  const double expected = summary_of("float32")["validation"]["rmse"];
  EXPECT_NEAR(summary_of("bf16")["validation"]["rmse"], expected, 0.05 * expected);
}

TEST_F(Hardware, ASmallNetworkDeclinesBf16) {
  const Exit exit =
      Process(training("c.toml", "out", {"engine.precision=bf16", "model.hidden=[16]"})).wait();
  EXPECT_THAT(exit.err, HasSubstr("uses float32"));
  EXPECT_THAT(summary_of("out")["kernels"], Not(HasSubstr("bf16")));
}

}  // namespace
}  // namespace mlptrain::test
