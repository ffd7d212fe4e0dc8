// What tells a user how far to trust a model: groups, intervals, errors, importances and warnings.

#include <numeric>

#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

class Trust : public InScratchFolder {
 protected:
  Trust() {
    write_file("c.toml",
               "data.file = 'data.csv'\nmodel.hidden = [32, 32]\ntrain.steps = 1500\n"
               "optimizer = {learning_rate = 0.01, schedule = 'cosine'}\n");
  }

  // The target is a site's own, and unrelated to what describes the site.
  static void write_sites() {
    write_rows("data.csv", "site,height,slope,rain,hour,y", 1200, [](size_t row) {
      const size_t number = row / 20;
      Dice site(number);
      return std::vector{
          static_cast<double>(number), site.uniform(), site.uniform(), site.uniform(),
          Dice(1000 + row).uniform(),  site.normal()};
    });
  }

  // Student's t with three degrees of freedom, which grows twentyfold along b.
  static void write_noisy(const char* file, size_t rows, std::uint64_t seed) {
    Dice dice(seed);
    write_rows(file, "a,b,c,y", rows, [&](size_t) {
      const std::vector x{dice.uniform(), dice.uniform(0, 1), dice.uniform()};
      const double spread = std::hypot(dice.normal(), dice.normal(), dice.normal()) / std::sqrt(3);
      return std::vector{x[0], x[1], x[2],
                         std::sin(3 * x[0]) + (0.02 + 0.38 * x[1]) * dice.normal() / spread};
    });
  }
};

TEST_F(Trust, AGroupedSplitShowsThatOnlyTheGroupsWereLearnt) {
  write_sites();
  const Exit random = succeed(training("c.toml", "random"));
  EXPECT_GT(summary_of("random")["validation"]["r2"], 0.9);
  EXPECT_THAT(read_file("random/report.html"), HasSubstr("Near copies"));
  EXPECT_THAT(random.err, Not(HasSubstr("no better")));

  succeed({"convert", "data.csv", "-o", "data.h5"});
  for (const Words& settings :
       {Words{"validation.fraction=0.2"}, Words{"validation.folds=4"},
        Words{"validation.folds=3", "data.file=data.h5", "data.shards=2"}}) {
    const Exit exit =
        succeed(training("c.toml", "groups", settings + Words{"validation.groups=site"}) +
                Words{"--fresh"});
    const auto score = summary_of("groups")["validation"];
    EXPECT_LT(score["r2"], 0.3);
    EXPECT_EQ(score["rows"], settings[0].ends_with("0.2") ? 240 : 1200);
    EXPECT_THAT(exit.err, AllOf(HasSubstr("no better than the mean"), HasSubstr("by heart")));
    EXPECT_THAT(read_file("groups/report.html"), Not(HasSubstr("Near copies")));
    EXPECT_THAT(succeed({"inspect", "groups/model.h5"}).out, Not(HasSubstr("'site'")));
  }
}

TEST_F(Trust, GroupsArePointedOutAndMustSuffice) {
  write_file("data.csv", "site,x,y\nA,1,2\nA,2,3\nB,,4\nB,4,5\nC,5,6\nC,6,7\n");
  const Exit init = succeed({"init", "data.csv"});
  EXPECT_THAT(init.err, HasSubstr("'site' looks like a group"));
  EXPECT_THAT(init.out, HasSubstr("# groups = \"site\""));
  const Words settings{"validation.groups=site", "data.missing=drop", "train.steps=1"};
  succeed(training("c.toml", "last", settings + Words{"validation.split=tail"}));
  const auto worst = summary_of("last")["outputs"][0]["worst_rows"];
  ASSERT_EQ(worst.size(), 2);
  for (const auto& row : worst) {
    EXPECT_THAT(row["row"].get<double>(), AllOf(testing::Ge(5), row["actual"].get<double>() - 1));
  }
  EXPECT_THAT(
      refusal(training("c.toml", "run", settings + Words{"validation.folds=4"}), 2),
      HasSubstr("'site' has 3 groups, which cannot make 4 folds. Set validation.folds = 3"));
  EXPECT_THAT(refusal(training("c.toml", "run", settings + Words{"validation.groups=sit"})),
              HasSubstr("Did you mean 'site'?"));
  write_file("data.csv", read_file("data.csv") + ",7,8\n");
  EXPECT_THAT(refusal(training("c.toml", "run", settings)),
              HasSubstr("data.csv:8: the row has no group in 'site'"));
}

TEST_F(Trust, IntervalsCoverNewRowsAndAreNarrowWhereTheNoiseIsSmall) {
  write_noisy("data.csv", 5000, 1);
  write_noisy("new.csv", 10'000, 2);
  Columns known = read_columns("new.csv");
  for (const char* setting :
       {"validation.fraction=0.2", "ensemble.members=3", "validation.folds=3"}) {
    succeed(training("c.toml", "run", {setting}) + Words{"--fresh"});
    succeed({"predict", "run", "new.csv", "-o", "out.csv", "--interval", "0.9"});
    Columns found = read_columns("out.csv");
    std::array<double, 3> rows{};
    std::array<double, 3> covered{};
    std::array<double, 3> widths{};
    for (size_t row = 0; row < known["y"].size(); ++row) {
      const auto third = static_cast<size_t>(3 * known["b"][row]);
      const double low = found["y_low"][row];
      const double high = found["y_high"][row];
      ++rows.at(third);
      covered.at(third) += low <= known["y"][row] && known["y"][row] <= high ? 1 : 0;
      widths.at(third) += high - low;
    }
    EXPECT_NEAR((covered[0] + covered[1] + covered[2]) / 10'000, 0.9, 0.03) << setting;
    EXPECT_NEAR(covered[2] / rows[2], 0.9, 0.05) << setting;
    EXPECT_LT(widths[0] / rows[0], 0.45 * widths[2] / rows[2]) << setting;
  }
  EXPECT_THAT(read_file("run/report.html"), Not(HasSubstr("Near copies")));
}

TEST_F(Trust, AnIntervalThatCannotBeVouchedForIsRefused) {
  write_noisy("data.csv", 100, 1);
  succeed(training("c.toml", "some", {"train.steps=5"}));
  succeed(training("c.toml", "none", {"train.steps=5", "validation.fraction=0"}));
  const auto message = [](const std::string& model, const char* level) {
    return refusal({"predict", model, "data.csv", "-o", "out.csv", "--interval", level});
  };
  EXPECT_THAT(message("none", "0.9"), HasSubstr("Train with validation.fraction"));
  EXPECT_THAT(message("some/checkpoints/step-5.h5", "0.9"), HasSubstr("A checkpoint lacks them"));
  EXPECT_THAT(message(source_path("tests/fixtures/formats/1/run"), "0.9"),
              HasSubstr("Use --probabilities"));
  EXPECT_THAT(message("some", "0.95"),
              HasSubstr("rest on 10 held-out rows, and 0.95 takes at least 19"));
  EXPECT_THAT(message("some", "90"), HasSubstr("between 0 and 1"));
  succeed({"predict", "some", "data.csv", "-o", "out.csv", "--interval", ".9"});
  write_file("data.csv", "a,b,y_low,y\n" + read_file("data.csv").substr(8));
  succeed(training("c.toml", "twins", {"train.steps=5", "data.targets=[y,y_low]"}));
  EXPECT_THAT(message("twins", "0.9"), HasSubstr("'y_low' has the name of a bound of 'y'"));
}

TEST_F(Trust, TheReportsImportancesDoNotRestOnAFewValidationRows) {
  Dice dice(1);
  write_rows("data.csv", "a,b,y", 300, [&](size_t) {
    const std::vector x{dice.uniform(), dice.uniform()};
    return std::vector{x[0], x[1], 2 * x[0] + x[1]};
  });
  succeed(training("c.toml", "run", {"model.hidden=[]", "validation.fraction=0.01"}));
  const auto leaders =
      nlohmann::json::parse(read_file("run/diagnostics.json"))["dependences"][0]["leaders"];
  EXPECT_NEAR(leaders.at(0)["importance"], 0.8, 0.1);
  EXPECT_NEAR(leaders.at(1)["importance"], 0.2, 0.05);
}

TEST_F(Trust, EachOutputGetsItsErrorsAndEachInputItsShare) {
  Dice dice(1);
  write_rows("data.csv", "a,b,c,u,v", 3001, [&](size_t row) {
    const std::vector x{dice.uniform(), dice.uniform(), dice.uniform()};
    return std::vector{row == 2 ? NAN : x[0], x[1], x[2], 2 * x[0] + x[1] + (row == 76 ? 1 : 0),
                       row == 5 ? 0 : 9 + x[2]};
  });
  succeed(
      training("c.toml", "run", {"data.targets=[u,v]", "data.missing=drop", "model.hidden=[]"}));
  succeed({"predict", "run", "data.csv", "-o", "out.csv"});
  const auto score = evaluation("run", {"data.csv", "--importance"});
  for (const auto& output : score["outputs"]) {
    const std::vector<double> actual = read_columns("data.csv")[output["name"]];
    const std::vector<double> predicted = read_columns("out.csv")[output["name"]];
    std::vector<double> errors;
    std::vector<double> relatives;
    for (size_t row = 0; row < actual.size(); ++row) {
      errors.insert(errors.end(), row == 2 ? 0 : 1, std::abs(predicted[row] - actual[row]));
      relatives.insert(relatives.end(), row == 2 || actual[row] == 0 ? 0 : 1,
                       errors.back() / std::abs(actual[row]));
    }
    std::ranges::sort(relatives);
    const double median =
        (relatives[relatives.size() / 2] + relatives[(relatives.size() - 1) / 2]) / 2;
    EXPECT_NEAR(output["mae"], std::reduce(errors.begin(), errors.end()) / 3000, 1e-8);
    EXPECT_NEAR(
        output["rmse"],
        std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) / 3000),
        1e-8);
    EXPECT_NEAR(output["max_error"], std::ranges::max(errors), 1e-7);
    EXPECT_NEAR(output["median_relative_error"], median, 1e-8);
    EXPECT_NEAR(output["max_relative_error"].get<double>() / relatives.back(), 1, 1e-4);
    EXPECT_EQ(output["worst_rows"][0]["row"], output["name"] == "u" ? 77 : 6);
  }
  EXPECT_NEAR(score["importance"]["u"]["a"], 0.8, 0.04);
  EXPECT_NEAR(score["importance"]["u"]["b"], 0.2, 0.02);
  EXPECT_NEAR(score["importance"]["u"]["c"], 0, 1e-3);
  EXPECT_NEAR(score["importance"]["v"]["c"], 1, 0.01);
  EXPECT_THAT(succeed({"evaluate", "run", "data.csv", "--importance"}).out,
              HasSubstr("\n'v': 'c' "));
}

TEST_F(Trust, AModelThatIsNoBetterThanAConstantSaysSo) {
  Dice dice(1);
  write_rows("data.csv", "a,b,sum,label,noise", 2000, [&](size_t) {
    const std::vector x{dice.uniform(), dice.uniform()};
    return std::vector{x[0], x[1], x[0] + x[1], dice.uniform() < 0.5 ? 0.0 : 1.0, dice.normal()};
  });
  const Words settings{"data.inputs=[a,b]", "train.steps=200"};
  EXPECT_THAT(succeed(training("c.toml", "mean", settings)).err,
              AllOf(HasSubstr("warning: the model is no better than the mean"),
                    HasSubstr("check data.targets")));
  EXPECT_THAT(succeed(training("c.toml", "class",
                               settings + Words{"data.targets=label", "train.loss=cross_entropy"}))
                  .err,
              HasSubstr("warning: the model is no better than the commonest class"));
  EXPECT_THAT(
      succeed(training("c.toml", "one",
                       {"data.inputs=[a,b]", "data.targets=[sum,noise]", "train.steps=200"}))
          .err,
      HasSubstr("warning: for 'noise', the model is no better than the mean"));
}

}  // namespace
}  // namespace mlptrain::test
