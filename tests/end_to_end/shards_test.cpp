// Data that is sharded, streamed or converted.

#include <fmt/format.h>

#include <cmath>

#include "formats/model_file.hpp"
#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

class Shards : public InScratchFolder {
 protected:
  static constexpr size_t files = 12;
  static constexpr size_t inputs = 30;

  Shards() {
    for (size_t file = 0; file < files; ++file) {
      write_part(file, 0);
    }
    write_file("c.toml",
               "data = {file = 'part-*.h5', shards = 4}\nmodel.hidden = [12]\ntrain = {steps = "
               "600, batch_size = 32, tile_rows = 4}\n"
               "engine = {reproducible = true, threads = 1}\n");
  }

  // Column 0 counts the rows, column 1 is constant, and the label is 3, 5 or 7.
  static void write_part(size_t file, double last_value) {
    const size_t rows = 700 + 13 * file;
    Array x{"x", {rows, inputs}, {}};
    Array y{"y", {rows}, {}};
    for (size_t row = 0; row < rows; ++row) {
      x.values.insert(x.values.end(), {static_cast<double>(1000 * file + row), 4});
      for (size_t i = 2; i < inputs; ++i) {
        x.values.push_back(std::round(64 * std::sin(static_cast<double>((file + 1) * row * i))) /
                           64);
      }
      y.values.push_back(file == 9 && row % 2 == 0 ? 7 : x.values[row * inputs + 2] > 0 ? 5 : 3);
    }
    x.values.back() = last_value;
    write_arrays(fmt::format("part-{:02}.h5", file), {x, y});
  }

  static void expect_same_model(const fs::path& a, const fs::path& b) {
    EXPECT_TRUE(read_file(a / "model.h5") == read_file(b / "model.h5"))
        << a << " and " << b << " differ";
  }
};

TEST_F(Shards, GiveOneModelWhoeverHoldsThemAndHowever) {
  for (const std::string loss : {"mse", "cross_entropy"}) {
    const auto run = [&](const std::string& folder, size_t ranks, Words settings) {
      settings.insert(settings.end(),
                      {"data.shuffle_window=300", "validation.max_rows=200", "train.loss=" + loss});
      return mlptrain(training("c.toml", loss + folder, settings), ranks).code;
    };
    EXPECT_EQ(run("whole", 1, {}), 0);
    EXPECT_EQ(run("apart", 3, {"engine.shared_memory=false"}), 0);
    EXPECT_EQ(run("streamed", 2, {"data.memory_budget=400kB"}), 0);
    EXPECT_EQ(
        run("cut", 4,
            {"engine.shared_memory=false", "data.memory_budget=100kB", "train.time_limit=1e-6"}),
        75);
    EXPECT_EQ(run("cut", 1, {"data.memory_budget=400kB"}), 0);
    for (const char* folder : {"apart", "streamed", "cut"}) {
      expect_same_model(loss + "whole", loss + folder);
      EXPECT_NEAR(summary_of(loss + folder)["validation"]["loss"],
                  summary_of(loss + "whole")["validation"]["loss"], 1e-6);
    }
    EXPECT_EQ(summary_of(loss + "cut")["validation"]["rows"], 200);
  }
  EXPECT_THAT(read_model_file("cross_entropywhole/model.h5").blend.first().schema.classes,
              ElementsAre("3", "5", "7"));
}

TEST_F(Shards, AreScaledAndValidatedAsOneTableIs) {
  for (const std::string scale : {"standard", "minmax"}) {
    const Words settings{"data.scale=" + scale, "validation.file=part-03.h5", "train.steps=50"};
    succeed(training("c.toml", "sharded", settings), 2);
    succeed(training("c.toml", "plain", {settings[0], settings[1], settings[2], "data.shards=1"}));
    const Scaling found = read_model_file("sharded/model.h5").blend.first().input_scaling;
    const Scaling expected = read_model_file("plain/model.h5").blend.first().input_scaling;
    EXPECT_THAT(found.offsets, testing::Pointwise(testing::DoubleNear(1e-7), expected.offsets));
    EXPECT_THAT(found.scales, testing::Pointwise(testing::DoubleNear(1e-7), expected.scales));
    const Exit exit = succeed({"evaluate", "sharded/model.h5", "part-03.h5", "--json"});
    EXPECT_NEAR(summary_of("sharded")["validation"]["rmse"],
                nlohmann::json::parse(exit.out)["rmse"], 1e-5);
    fs::remove_all("sharded");
    fs::remove_all("plain");
  }
}

TEST_F(Shards, ABudgetChoosesAWindowThatTheResolvedConfigKeeps) {
  EXPECT_THAT(succeed(training("c.toml", "out", {"data.memory_budget=500kB"})).err,
              HasSubstr("in windows of"));
  succeed(training("out/config.toml", "again", {"data.memory_budget="}));
  expect_same_model("out", "again");
  EXPECT_THAT(
      mlptrain(training("c.toml", "tight", {"data.memory_budget=50kB", "data.shuffle_window=500"}))
          .err,
      HasSubstr("lower data.shuffle_window"));
}

TEST_F(Shards, ASweepOfEnsemblesStreamsToTheModelOfItsBestSettingAlone) {
  const Words settings{"data.memory_budget=500kB", "data.shards=1", "train.steps=300",
                       "ensemble.members=2", "sweep.data.scale=[minmax,standard]"};
  EXPECT_THAT(succeed(training("c.toml", "out", settings), 2).err,
              AllOf(HasSubstr("in windows of"), HasSubstr("2 ranks in 1 group")));
  succeed(training("out/best.toml", "best"));
  expect_same_model("out", "best");

  // Each rank is now a node, and after a stop the root has not seen every fold's rows.
  Words apart = settings;
  apart.insert(apart.end(), {"engine.shared_memory=false", "train.time_limit=1e-6"});
  EXPECT_EQ(mlptrain(training("c.toml", "apart", apart), 4).code, 75);
  apart.pop_back();
  EXPECT_THAT(succeed(training("c.toml", "apart", apart), 4).err, HasSubstr("in 4 groups"));
  expect_same_model("out", "apart");
  EXPECT_EQ(summary_of("out")["validation"], summary_of("apart")["validation"]);
}

TEST_F(Shards, AnEnsemblesScoreIsThatOfItsModel) {
  succeed(training("c.toml", "out",
                   {"ensemble.members=3", "validation.file=part-03.h5", "train.steps=50"}),
          2);
  const Exit exit = succeed({"evaluate", "out/model.h5", "part-03.h5", "--json"});
  EXPECT_NEAR(summary_of("out")["validation"]["rmse"], nlohmann::json::parse(exit.out)["rmse"],
              1e-5);
}

TEST_F(Shards, AFaultOnAnotherNodeIsReportedOnceAndLeavesNothing) {
  write_part(11, NAN);
  for (const std::string members : {"1", "3"}) {
    const Exit exit = mlptrain(training("c.toml", "out",
                                        {"engine.shared_memory=false", "validation.fraction=0",
                                         "ensemble.members=" + members}),
                               4);
    EXPECT_EQ(exit.code, 2);
    EXPECT_THAT(exit.err, AllOf(HasSubstr("part-11.h5, row 843"), HasSubstr("rank 3")));
    EXPECT_EQ(exit.err.find("error:"), exit.err.rfind("error:"));
    EXPECT_FALSE(fs::exists("out"));
  }
}

TEST_F(Shards, ConvertedFilesTrainToTheSameBits) {
  std::string text = "z,kg/m3,a\n";
  for (int row = 0; row < 9000; ++row) {
    text += fmt::format("{},{},{}\n", row % 17, row % 5 + 0.25, row % 3);
  }
  write_file("t.csv", text);
  succeed({"convert", "t.csv", "-o", "t.h5"});
  succeed(training("c.toml", "text", {"data.file=t.csv", "data.shards=1"}));
  succeed(training("c.toml", "converted", {"data.file=t.h5", "data.shards=1"}));
  expect_same_model("text", "converted");
  EXPECT_THAT(
      mlptrain(training("c.toml", "tight", {"data.file=t.csv", "data.memory_budget=20kB"})).err,
      HasSubstr("mlptrain convert"));

  // These values fit float32, so the copies are read the quick way and the originals the slow one.
  for (size_t file = 0; file < files; ++file) {
    succeed(
        {"convert", fmt::format("part-{:02}.h5", file), "-o", fmt::format("copy-{:02}.h5", file)});
  }
  succeed(training("c.toml", "doubles", {"train.loss=cross_entropy"}));
  succeed(training("c.toml", "floats", {"train.loss=cross_entropy", "data.file=copy-*.h5"}));
  expect_same_model("doubles", "floats");

  write_file("words.csv", "x,y\n1,2\n3,cat\n");
  EXPECT_THAT(mlptrain({"convert", "words.csv", "-o", "words.h5"}).err,
              HasSubstr("words.csv:3: 'cat'"));
  EXPECT_FALSE(fs::exists("words.h5"));
}

}  // namespace
}  // namespace mlptrain::test
