// predict, evaluate, inspect and the help.

#include <fmt/format.h>

#include "kernels/vector_unit.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using nlohmann::json;

class Commands : public InScratchFolder {
 protected:
  // y is a line in two inputs, far from zero. "=kind" says which input is the larger.
  Commands() {
    std::string text = "a,b,y,=kind\n";
    for (int row = 0; row < 200; ++row) {
      const int a = row % 20;
      const int b = row / 20 * 2;
      text += fmt::format("{},{},{},{}\n", a, b, 1'000'000'000 + 3 * a - b,
                          a > b ? "\"a, mostly\"" : "b");
    }
    write_file("d.csv", text);
    write_file(
        "c.toml",
        "data = {file = 'd.csv', inputs = ['a', 'b'], targets = 'y'}\nvalidation.file = 'd.csv'\n"
        "model.hidden = []\noptimizer = {learning_rate = 0.1, schedule = 'cosine'}\ntrain.steps = "
        "2000\n");
  }
};

TEST_F(Commands, PredictGivesTheUsersUnitsAndMatchesColumnsByName) {
  succeed(training("c.toml", "out"));
  write_file("new.csv", "note;B;A\nfirst;1;10\nsecond;4,5;0\n");
  succeed({"predict", "out/model.h5", "new.csv", "-o", "p.csv"});
  const std::vector<std::string> lines = lines_of(read_file("p.csv"));
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[0], "y");
  EXPECT_NEAR(std::stod(lines[1]), 1e9 + 29, 0.01);
  EXPECT_NEAR(std::stod(lines[2]), 1e9 - 4.5, 0.01);

  write_arrays("new.h5", {{"x", {2, 2}, {10, 1, 0, 4.5}}});
  EXPECT_THAT(succeed({"predict", "out/model.h5", "new.h5", "-o", "p.h5"}, 2).err,
              HasSubstr("by position"));
  EXPECT_THAT(read_array("p.h5", "/predictions"),
              ElementsAre(std::stod(lines[1]), std::stod(lines[2])));
}

TEST_F(Commands, PredictLeavesNoHalfFileAndSparesItsInput) {
  succeed(training("c.toml", "out"));
  write_file("bad.csv", "a,b\n1,2\n3,x\n");
  write_file("renamed.csv", "a,c\n1,2\n");
  EXPECT_EQ(mlptrain({"predict", "out/model.h5", "bad.csv", "-o", "p.csv"}).code, 2);
  EXPECT_EQ(mlptrain({"predict", "out/model.h5", "renamed.csv", "-o", "p.csv"}).code, 2);
  EXPECT_EQ(mlptrain({"predict", "out/model.h5", "d.csv", "-o", "./d.csv"}).code, 2);
  EXPECT_EQ(mlptrain({"predict", "out/model.h5", "d.csv", "-o", "p.xyz"}).code, 2);
  EXPECT_THAT(names_in("."), ElementsAre("bad.csv", "c.toml", "d.csv", "out", "renamed.csv"));
}

TEST_F(Commands, AClassifierPredictsItsLabels) {
  succeed(training("c.toml", "out", {"data.targets==kind", "train.loss=cross_entropy"}));
  write_file("new.csv", "a,b\n15,2\n2,15\n");
  succeed({"predict", "out/model.h5", "new.csv", "-o", "p.csv"});
  EXPECT_EQ(read_file("p.csv"), "\"'=kind\"\n\"a, mostly\"\nb\n");
  succeed({"predict", "out/model.h5", "new.csv", "-o", "p.h5", "--probabilities"});
  EXPECT_THAT(read_array("p.h5", "/predictions"),
              testing::Pointwise(testing::DoubleNear(1e-3), {0.0, 1.0, 0.0, 1.0, 0.0, 1.0}));
  EXPECT_EQ(json::parse(succeed({"evaluate", "out/model.h5", "d.csv", "--json"}).out)["accuracy"],
            1);

  write_file("odd.csv", "a,b,=kind\n1,2,c\n");
  EXPECT_THAT(mlptrain({"evaluate", "out/model.h5", "odd.csv"}).err,
              HasSubstr("odd.csv:2: the class 'c'"));
}

TEST_F(Commands, EvaluateRepeatsTheSummary) {
  succeed(training("c.toml", "out", {"train.steps=5", "model.hidden=[9]"}));
  const json score = json::parse(succeed({"evaluate", "out/model.h5", "d.csv", "--json"}).out);
  for (const char* metric : {"loss", "rmse", "mae", "r2", "rows"}) {
    const double expected = summary_of("out")["validation"][metric];
    EXPECT_NEAR(score[metric], expected, 1e-5 * std::abs(expected)) << metric;
  }
}

TEST_F(Commands, FineTuningKeepsTheModelsScaling) {
  succeed(training("c.toml", "out"));
  write_file("few.csv", "a,b,y\n1,2,1000000001\n2,2,1000000004\n");
  succeed(training("c.toml", "tuned",
                   {"data.file=few.csv", "model.init_from=out/model.h5", "train.steps=1",
                    "optimizer.learning_rate=1e-9"}));
  EXPECT_LT(summary_of("tuned")["validation"]["rmse"], 0.01);
}

TEST_F(Commands, InspectTellsModelsCheckpointsAndDataApart) {
  succeed(training("c.toml", "out"));
  const auto inspect = [](const std::string& file) {
    return json::parse(succeed({"inspect", file, "--json"}).out);
  };
  EXPECT_EQ(inspect("out/model.h5")["widths"], json({2, 1}));
  EXPECT_EQ(inspect("out/checkpoints/step-2000.h5")["step"], 2000);
  const json data = inspect("d.csv");
  EXPECT_EQ(data["rows"], 200);
  EXPECT_EQ(data["columns"][0]["mean"], 9.5);
  EXPECT_EQ(data["columns"][3]["not_numbers"], 200);
  write_arrays("d.h5", {{"x", {3, 2}, {1, 2, 3, 4, 5, 6}}, {"z", {1}, {7}}});
  EXPECT_EQ(inspect("d.h5")["columns"][0]["max"], 6);
  EXPECT_EQ(inspect("d.h5")["columns"][1]["rows"], 1);
}

TEST_F(Commands, ARunSaysWhatItDoesInPlainLinesOrNothing) {
  const Exit exit = succeed(training("c.toml", "out"));
  EXPECT_EQ(exit.out, "");
  EXPECT_THAT(exit.err, AllOf(HasSubstr("d.csv: 200 rows"), HasSubstr("1 rank x 1 thread"),
                              HasSubstr("step 1000/2000"), HasSubstr("rmse"),
                              HasSubstr("out/model.h5"), Not(HasSubstr("\r"))));
  EXPECT_EQ(without_host_warnings(succeed({"c.toml", "--quiet"}).err), "");
}

TEST_F(Commands, ARunWarnsOfASlowBlasOnlyIfItUsesIt) {
  if (cpu_vector_unit() < VectorUnit::avx2) {
    GTEST_SKIP() << "it needs an x86-64 CPU with AVX2";
  }
  const auto messages = [](const std::string& setting) {
    const Exit exit =
        Process({"OPENBLAS_CORETYPE=Prescott", program_path(), "c.toml", "--set", setting}, 1,
                "env")
            .wait();
    EXPECT_EQ(exit.code, 0) << exit.err;
    return exit.err;
  };
  EXPECT_THAT(messages("data.pca=2"), HasSubstr("warning: OpenBLAS runs its generic"));
  EXPECT_THAT(messages("seed=2"), Not(HasSubstr("BLAS")));
}

TEST_F(Commands, InitRefusesABadSettingBesideTargets) {
  for (const std::string setting : {"data.missing=zero", "train.steps=1"}) {
    const Exit exit = mlptrain({"init", "d.csv", "--targets", "y", "--set", setting});
    EXPECT_EQ(exit.code, 2);
    EXPECT_THAT(exit.err, HasSubstr(setting.substr(0, setting.find('='))));
  }
}

TEST_F(Commands, HelpHasExamplesAndTheVersionNamesTheLibraries) {
  EXPECT_THAT(succeed({"--help"}).out, HasSubstr("mpirun -n"));
  for (const std::string command :
       {"train", "predict", "evaluate", "inspect", "convert", "plan", "keys"}) {
    EXPECT_THAT(succeed({command, "--help"}).out,
                AllOf(HasSubstr("Examples:"), HasSubstr("mlptrain " + command)));
  }
  EXPECT_THAT(lines_of(succeed({"--version"}, 2).out),
              ElementsAre(HasSubstr("mlptrain 1."), HasSubstr("oneDNN")));
}

}  // namespace
}  // namespace mlptrain::test
