// The program's results against PyTorch's, and across ranks.

#include <fmt/format.h>

#include "relu_gradient.hpp"
#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using Numbers = InScratchFolder;

void expect_pytorchs_weights(const std::string& name, size_t layers, const std::string& settings) {
  const fs::path fixture = source_path(fmt::format("tests/fixtures/pytorch-{}.h5", name));
  write_file("c.toml",
             fmt::format("data = {{file = '{0}', inputs = 'x', targets = 'y', scale = 'none'}}\n"
                         "validation.file = '{0}'\nmodel.init_from = '{0}'\n"
                         "train.steps = 50\ntrain.batch_size = 32\ntrain.shuffle = 'never'\n{1}",
                         fixture.string(), settings));
  std::vector<float> expected;
  for (size_t layer = 0; layer < layers; ++layer) {
    for (const char* part : {"weight", "bias"}) {
      for (const double value : read_array(fixture, fmt::format("/trained/{}/{}", layer, part))) {
        expected.push_back(static_cast<float>(value));
      }
    }
  }
  for (const std::string backend : {"onednn", "fused", "reference"}) {
    succeed(training("c.toml", backend, {"engine.backend=" + backend}));
    const double difference = largest_difference(weights_of(backend), expected);
    fmt::print("{} on {}: {:.2g} from PyTorch\n", name, backend, difference);
    EXPECT_LT(difference, 1e-5) << backend;
    EXPECT_NEAR(summary_of(backend)["validation"]["loss"], read_array(fixture, "/trained/loss")[0],
                1e-5);
  }
}

TEST_F(Numbers, Net5MatchesPyTorch) {
  expect_pytorchs_weights("net5", 5, "");
}

TEST_F(Numbers, OddWidthsWithWarmUpAndCosineMatchPyTorch) {
  expect_pytorchs_weights(
      "odd", 3, "model.hidden = [17, 67]\noptimizer = {schedule = 'cosine', warmup_steps = 5}");
}

TEST_F(Numbers, AClassifierMatchesPyTorch) {
  expect_pytorchs_weights("classifier", 3, "model.hidden = [19, 13]\ntrain.loss = 'cross_entropy'");
}

void expect_ranks_to_agree(const Words& settings) {
  const auto run = [&](size_t ranks) {
    // On some CPUs a ReLU of this run is within rounding of zero, and falls either way.
    Words all{"model.activation=tanh", "train.steps=50", "train.min_rows_per_rank=0",
              "data.rows=1003"};
    all.insert(all.end(), settings.begin(), settings.end());
    std::string folder = std::to_string(ranks);
    succeed(training(source_path("configs/net5.toml"), folder, all), ranks);
    return folder;
  };
  const std::string one = run(1);
  const ReluGradient relu(settings);
  for (const size_t ranks : {2, 3, 7}) {
    const std::string many = run(ranks);
    const double difference = largest_difference(weights_of(many), weights_of(one));
    fmt::print("{} ranks: {:.2g} from one\n", ranks, difference);
    EXPECT_LT(difference, 1e-5) << ranks << " ranks";
    const nlohmann::json summary = summary_of(many);
    EXPECT_EQ(summary["ranks"], ranks);
    EXPECT_EQ(summary["validation"]["rows"], 100);
    EXPECT_NEAR(summary["validation"]["loss"], summary_of(one)["validation"]["loss"], 1e-5);
    EXPECT_NEAR(summary["train_loss"], summary_of(one)["train_loss"], 1e-5);

    succeed(relu.one_step("relu-" + many), ranks);
    relu.check("relu-" + many);
  }
}

TEST_F(Numbers, RanksAgree) {
  expect_ranks_to_agree({});
}

TEST_F(Numbers, RanksAgreeWithFewerRowsThanRanks) {
  expect_ranks_to_agree({"train.batch_size=2"});
}

TEST_F(Numbers, RanksAgreeThroughAllreduceAlone) {
  expect_ranks_to_agree({"engine.shared_memory=false", "train.batch_size=5"});
}

TEST_F(Numbers, RanksAgreeOnTheFusedBackEnd) {
  expect_ranks_to_agree({"engine.backend=fused", "train.batch_size=5"});
}

TEST_F(Numbers, TheTestsThatNeedSeveralRanksPass) {
  const Exit exit = Process({}, 5, RANK_TESTS).wait();
  EXPECT_EQ(exit.code, 0) << exit.out << exit.err;
  EXPECT_THAT(exit.out, HasSubstr("PASSED"));
}

}  // namespace
}  // namespace mlptrain::test
