// One model on many ranks and nodes.

#include "relu_gradient.hpp"
#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

class ManyRanks : public InScratchFolder {
 protected:
  static Words net5(const std::string& folder, Words settings) {
    // A smooth activation, because on some CPUs a ReLU of this run falls either way.
    settings.insert(settings.begin(), {"model.activation=tanh", "train.steps=50",
                                       "train.min_rows_per_rank=0", "data.rows=1003"});
    return training(source_path("configs/net5.toml"), folder, settings);
  }
};

TEST_F(ManyRanks, SixtyFourMatchOne) {
  succeed(net5("one", {}));
  succeed(net5("many", {}), 64);
  EXPECT_LT(largest_difference(weights_of("many"), weights_of("one")), 1e-5);
}

TEST_F(ManyRanks, SixtyFourGiveTheGradientOfAReluNetwork) {
  const ReluGradient relu({});
  succeed(relu.one_step("many"), 64);
  relu.check("many");
}

TEST_F(ManyRanks, FourNodesOverTcpMatchOneRank) {
  if (Process({"check"}, 1, source_path("tools/test-nodes")).wait().code != 0) {
    GTEST_SKIP() << "it takes root, network namespaces and Open MPI 4";
  }
  const auto run_on_nodes = [](Words words) {
    words.insert(words.begin(), {"4", "2", program_path()});
    const Exit exit = Process(words, 1, source_path("tools/test-nodes")).wait();
    ASSERT_THAT(exit.err, HasSubstr("8 ranks x 1 thread on 4 nodes"));
  };
  const ReluGradient relu({"data.shards=8", "train.tile_rows=4"});
  for (const std::string reproducible : {"false", "true"}) {
    const Words settings{"data.shards=8", "train.tile_rows=4",
                         "engine.reproducible=" + reproducible};
    succeed(net5("one-" + reproducible, settings));
    ASSERT_NO_FATAL_FAILURE(run_on_nodes(net5(reproducible, settings)));
    EXPECT_LE(largest_difference(weights_of(reproducible), weights_of("one-" + reproducible)),
              reproducible == "true" ? 0 : 1e-5);
    ASSERT_NO_FATAL_FAILURE(run_on_nodes(relu.one_step("relu-" + reproducible, settings)));
    relu.check("relu-" + reproducible);
  }
}

TEST_F(ManyRanks, ReproducibleRunsHaveTheSameBitsOnAnyLayoutAndAcrossResumes) {
  for (const std::string backend : {"onednn", "fused"}) {
    const auto arguments = [&](const std::string& folder, const std::string& setting) {
      return net5(backend + folder, {"engine.backend=" + backend, "engine.reproducible=true",
                                     "train.tile_rows=6", setting});
    };
    succeed(arguments("1", "engine.threads=1"));
    const std::vector<float> expected = weights_of(backend + "1");
    for (const auto& [ranks, threads] : {std::pair{1, 2}, {2, 1}, {3, 2}, {4, 1}, {7, 1}}) {
      const std::string folder = std::to_string(10 * ranks + threads);
      succeed(arguments(folder, "engine.threads=" + std::to_string(threads)), ranks);
      EXPECT_EQ(weights_of(backend + folder), expected) << backend << folder;
    }
    EXPECT_EQ(mlptrain(arguments("cut", "train.time_limit=1e-6"), 4).code, 75);
    EXPECT_EQ(mlptrain(arguments("cut", "train.time_limit=1e-6"), 3).code, 75);
    succeed(arguments("cut", "engine.threads=1"));
    EXPECT_EQ(weights_of(backend + "cut"), expected) << backend;
  }
}

TEST_F(ManyRanks, ReproducibleReluRunsHaveTheSameBitsOnOneAndThreeRanks) {
  for (const std::string backend : {"onednn", "fused"}) {
    const Words settings{"model.activation=relu", "engine.backend=" + backend,
                         "engine.reproducible=true", "train.tile_rows=6"};
    succeed(net5(backend + "1", settings));
    succeed(net5(backend + "3", settings), 3);
    EXPECT_EQ(weights_of(backend + "3"), weights_of(backend + "1")) << backend;
  }
}

TEST_F(ManyRanks, TheRateFollowsABatchThatGrew) {
  const Words settings{"train.min_rows_per_rank=128", "optimizer.batch_scaling=sqrt",
                       "optimizer.schedule=constant"};
  EXPECT_THAT(succeed(net5("out", settings), 2).err,
              AllOf(HasSubstr("of 256 rows"), HasSubstr("Adam at 0.002")));
  EXPECT_THAT(succeed(training("out/config.toml", "again")).err, HasSubstr("Adam at 0.002"));
}

TEST_F(ManyRanks, IdleOnesAreReported) {
  EXPECT_THAT(succeed(net5("out", {"train.batch_size=2"}), 3).err,
              AllOf(HasSubstr("2 ranks would serve"), HasSubstr("min_rows_per_rank")));
}

TEST_F(ManyRanks, APlanCountsNodesAndRowsAndWritesNothing) {
  const Words words{"plan",
                    source_path("configs/net5.toml"),
                    "--ranks",
                    "100",
                    "--cores-per-node",
                    "16",
                    "--time",
                    "4h",
                    "--json"};
  const nlohmann::json plan = nlohmann::json::parse(succeed(words).out);
  EXPECT_EQ(plan["nodes"], 7);
  EXPECT_EQ(plan["batch_size"], 800);
  EXPECT_NEAR(plan["steps_that_fit"].get<double>(),
              4 * 3600 / plan["seconds_per_step"].get<double>(), 1);
  EXPECT_EQ(plan["assumed"]["bytes_per_second"], 12.5e9);
  EXPECT_THAT(names_in("."), testing::IsEmpty());
  EXPECT_THAT(mlptrain({"plan", words[1], "--ranks", "many"}).err,
              HasSubstr("--ranks: it is 'many'"));
}

TEST_F(ManyRanks, APlanSendsSpareRanksToTuneAndCallsAnEnsembleModelled) {
  const std::string config = source_path("configs/net5.toml");
  const auto advice = [&](const char* ranks) {
    return nlohmann::json::parse(
        succeed({"plan", config, "--ranks", ranks, "--json", "--set", "train.min_rows_per_rank=0"})
            .out)["spend_ranks_on"];
  };
  EXPECT_EQ(advice("1"), "train");
  EXPECT_EQ(advice("10000"), "tune");
  const Words rows =
      lines_of(succeed({"plan", config, "--ranks", "2", "--set", "ensemble.members=4"}).out);
  EXPECT_THAT(rows, testing::Contains(testing::ContainsRegex("^ *2 .*modelled")));
}

}  // namespace
}  // namespace mlptrain::test
