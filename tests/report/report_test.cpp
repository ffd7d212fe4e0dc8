#include "report/report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/buffer.hpp"
#include "base/random.hpp"
#include "formats/model_file.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using Json = nlohmann::json;
using testing::Contains;

const std::string odd_text = "<img src=x onerror=alert(1)></td></svg>{title}&lt é";

class Reports : public InScratchFolder {
 protected:
  static constexpr size_t row_count = 300;

  Reports() {
    const Random random(1, Stream::weights);
    std::string table = fmt::format("a,b,{},kind\n", odd_text);
    for (size_t row = 0; row < row_count; ++row) {
      const double a = random.uniform(2 * row, -1, 1);
      const double b = random.uniform(2 * row + 1, -1, 1);
      samples_.push_back({a, b, 1e9 + 20 * a * b + 5 * a, a + b / 2 < 0.3 ? 0.0 : 1.0});
      table += fmt::format("{},{},{},{}\n", a, b, samples_[row][2],
                           samples_[row][3] == 0 ? odd_text : "plain");
    }
    write_file("data.csv", table);
    const std::string common =
        "model.hidden = [16, 16]\ndata.file = 'data.csv'\n"
        "data.inputs = ['a', 'b']\nvalidation.every_steps = 10\n";
    write_file("fit.toml",
               common + fmt::format("train.steps = 300\ndata.targets = '{}'\n", odd_text));
    write_file("sort.toml", common + "train.steps = 30\ntrain.loss = 'cross_entropy'\n");
  }

  // Writes the folder's report from all the rows, and returns its diagnostics.
  Json report_on_all_rows(const fs::path& folder, const Model& model) const {
    const Buffer values(3 * row_count);
    std::vector<const float*> rows;
    for (const std::vector<double>& sample : samples_) {
      float* row = values.data() + 3 * rows.size();
      row[0] = model.input_scaling.to_network(0, sample[0]);
      row[1] = model.input_scaling.to_network(1, sample[1]);
      row[2] = model.target_scaling.to_network(0, sample[model.is_classifier() ? 3 : 2]);
      rows.push_back(row);
    }
    const ReportSubject subject{model, model, rows, true, {}, {}, {}, {}};
    report_run(folder, read_record(folder / "run.json").value(),
               read_summary(folder / "summary.json").value(), &subject);
    return Json::parse(read_file(folder / "diagnostics.json"));
  }

  static Model trained(const std::string& config, const std::string& folder) {
    succeed(training(config, folder));
    return read_model_file(fs::path(folder) / "model.h5").blend.first();
  }

  static std::string page_of(const fs::path& folder) {
    succeed({"report", folder});
    return read_file(folder / "report.html");
  }

  // Replaces a run's curves with these losses, as functions of how far it has come from 0 to 1.
  static void write_curves(const fs::path& folder, size_t steps, double (*train)(double),
                           double (*validation)(double)) {
    std::string text = "step,epoch,seconds,learning_rate,train_loss,validation_loss\n";
    for (size_t step = 1; step <= steps; ++step) {
      const double part = static_cast<double>(step) / static_cast<double>(steps);
      text += fmt::format("{},0,0,0.001,{},{}\n", step, train(part), validation(part));
    }
    write_file(folder / "metrics.csv", text);
    change_summary(folder, {{"steps", steps}, {"best_step", nullptr}});
  }

  static void change_summary(const fs::path& folder, const Json& changes) {
    Json summary = summary_of(folder);
    summary.merge_patch(changes);
    write_file(folder / "summary.json", summary.dump());
  }

  std::vector<std::vector<double>> samples_;
};

class ReportsInChromium : public Reports {
 protected:
  void SetUp() override {
    if (Process({"-c", "command -v chromium"}, 1, "sh").wait().code != 0) {
      GTEST_SKIP() << "install the package chromium";
    }
  }

  // What probe.html finds in the folder's report, having checked what holds for every page.
  static Json probe(const fs::path& folder) {
    fs::copy(source_path("tests/report/probe.html"), folder);
    const Exit exit =
        Process({"--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                 "--disable-component-update", "--no-proxy-server",
                 "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
                 "--user-data-dir=profile", "--dump-dom", fs::absolute(folder / "probe.html")},
                1, "chromium")
            .wait();
    const size_t start = exit.out.find("<pre>") + 5;
    Json facts = Json::parse(exit.out.substr(start, exit.out.find("</pre>") - start));
    EXPECT_THAT(facts["tags"].get<Words>(), AllOf(Contains("svg"), Not(Contains("img"))));
    EXPECT_EQ(facts["requests"], 0);
    EXPECT_EQ(facts["scrolls_sideways"], false);
    EXPECT_EQ(facts["cut_off"], 0);
    return facts;
  }
};

TEST_F(ReportsInChromium, ARegressionShowsWhatPredictAndEvaluateGive) {
  const Json fit = report_on_all_rows("out", trained("fit.toml", "out"))["targets"][0];
  succeed({"predict", "out/model.h5", "data.csv", "-o", "predicted.h5"});
  const std::vector<double> predicted = read_array("predicted.h5", "predictions");
  for (size_t row = 0; row < row_count; ++row) {
    EXPECT_NEAR(fit["predicted"].at(row), predicted.at(row), 1e-4);
    EXPECT_NEAR(fit["actual"].at(row), samples_[row][2], 1e-4);
  }
  const Json score = Json::parse(succeed({"evaluate", "out/model.h5", "data.csv", "--json"}).out);
  EXPECT_NEAR(fit["rmse"], score["rmse"], 1e-4);

  const std::string first_page = read_file("out/report.html");
  fs::remove("data.csv");
  fs::remove("out/model.h5");
  EXPECT_EQ(page_of("out"), first_page);

  const Json facts = probe("out");
  EXPECT_THAT(facts["captions"].get<Words>(),
              ElementsAre("Loss", "Validation RMSE", "Learning rate", "Predicted " + odd_text,
                          HasSubstr("Residual"), HasSubstr("Rows by residual")));
  EXPECT_EQ(facts["drawn"], 7);
}

TEST_F(ReportsInChromium, TheConfusionMatrixCountsWhatPredictGives) {
  const std::string folder = "<img src=x>";
  report_on_all_rows(folder, trained("sort.toml", folder));
  succeed({"predict", folder + "/model.h5", "data.csv", "-o", "predicted.h5"});
  const std::vector<double> predicted = read_array("predicted.h5", "predictions");
  std::array<int, 4> counts{};
  for (size_t row = 0; row < row_count; ++row) {
    ++counts.at(static_cast<size_t>(2 * samples_[row][3] + predicted.at(row)));
  }
  const auto count = [&](size_t at) { return std::to_string(counts.at(at)); };

  const Json facts = probe(folder);
  EXPECT_EQ(facts["title"], folder + " · mlptrain");
  EXPECT_EQ(facts["rows"][1], Json({odd_text, count(0), count(1)}));
  EXPECT_EQ(facts["rows"][2], Json({"plain", count(2), count(3)}));
}

TEST_F(ReportsInChromium, RunsAreComparedByTheKeysThatDiffer) {
  succeed(training("fit.toml", "slow", {"optimizer.learning_rate=1e-5"}));
  succeed(training("fit.toml", "fast", {"optimizer.learning_rate=0.01", "model.hidden=[32]"}));
  fs::create_directory_symlink("fast", "latest");
  succeed({"report", "slow", "fast", "latest"});

  const Json rows = probe(".")["rows"];
  ASSERT_EQ(rows.size(), 3);
  const auto start_of = [&](size_t row) { return Words(rows[row].begin(), rows[row].begin() + 4); };
  const auto rmse_of = [](const char* run) {
    return fmt::format("{:.4g}", summary_of(run)["validation"]["rmse"].get<double>());
  };
  EXPECT_THAT(start_of(0), ElementsAre("run", "model.hidden", "optimizer.learning_rate", "RMSE"));
  EXPECT_THAT(start_of(1), ElementsAre("fast", "[32]", "0.01", rmse_of("fast")));
  EXPECT_THAT(start_of(2), ElementsAre("slow", "[16, 16]", "1e-05", rmse_of("slow")));
  EXPECT_THAT(read_file("report.html"), Not(HasSubstr("Different validation rows")));

  succeed(training("fit.toml", "other", {"validation.seed=5"}));
  succeed({"report", "slow", "other", "-o", "two.html"});
  EXPECT_THAT(read_file("two.html"), HasSubstr("Different validation rows"));
}

TEST_F(ReportsInChromium, ManyOutputsGetTheirErrorsAndCurvesOnASmallPage) {
  constexpr size_t outputs = 128;
  std::vector<double> x;
  std::vector<double> y;
  for (const std::vector<double>& sample : samples_) {
    const double c = std::fmod(100 * (sample[0] + 1), 1);
    x.insert(x.end(), {sample[0], sample[1], std::pow(1e6, c)});
    for (size_t o = 0; o < outputs; ++o) {
      y.push_back(
          std::exp(5 * (sample[0] + c + sample[1] * (1 + static_cast<double>(o) / outputs))));
    }
  }
  write_arrays("many.h5", {{"x", {row_count, 3}, x}, {"y", {row_count, outputs}, y}});
  succeed(training("fit.toml", "out",
                   {"data.file=many.h5", "data.inputs=x", "data.targets=y", "data.log=['y','x[2]']",
                    "optimizer.learning_rate=0.01", "validation.fraction=0.5"}));
  const std::string page = read_file("out/report.html");
  EXPECT_LT(page.size(), 2'000'000);
  EXPECT_EQ(page_of("out"), page);
  for (const char* part : {">1000</text>", "in % of actual", "y[127]: x[1] "}) {
    EXPECT_TRUE(page.find(part) != std::string::npos) << part;
  }

  const Json facts = probe("out");
  EXPECT_THAT(facts["captions"].get<Words>(),
              AllOf(Contains("y[0] by x[2]"), Contains("y[127] by x[0]")));
  const Json last = summary_of("out")["outputs"][outputs - 1];
  EXPECT_THAT(facts["rows"].get<std::vector<Words>>(),
              Contains(AllOf(Contains("y[127]"),
                             Contains(fmt::format("{:.4g}", last["rmse"].get<double>())))));
}

TEST_F(Reports, ASweepIsRankedAsInItsTable) {
  write_file("sweep.toml", read_file("sort.toml") +
                               "[sweep]\nsamples = 60\n"
                               "'optimizer.learning_rate' = {log_uniform = [1e-4, 0.1]}\n");
  succeed(training("sweep.toml", "out"));
  const std::string page = page_of("out");
  EXPECT_THAT(page, AllOf(HasSubstr("50 of 60 members"), HasSubstr("Training of the first 8")));
  const Words ranking = lines_of(read_file("out/ranking.csv"));
  size_t at = 0;
  for (size_t rank = 1; rank <= 50; ++rank) {
    const int member = std::stoi(ranking[rank].substr(ranking[rank].find(',') + 1));
    at = page.find(fmt::format("<td>member {}</td>", member), at);
    ASSERT_NE(at, std::string::npos) << rank;
  }
}

TEST_F(Reports, WhatIsCloseToOneIsNotRoundedToIt) {
  succeed(training("sort.toml", "out", {"sweep.optimizer.beta2=[0.99999,0.9999999]"}));
  change_summary("out", {{"validation", {{"accuracy", 0.9996}}}});
  EXPECT_THAT(page_of("out"), AllOf(HasSubstr("<td>0.99999</td>"), HasSubstr("<td>0.9999999</td>"),
                                    HasSubstr("99.96%")));
}

TEST_F(Reports, ARunLeavesItsOwnAndKeepsItSmallForManyClassesOrTargets) {
  std::string table = "a,t1,t2,t3,t4,t5,t6,label\n";
  for (size_t row = 0; row < row_count; ++row) {
    table += fmt::format("{0},{0},{0},{0},{0},{0},{1},c{2}\n", row, samples_[row][0], row % 100);
  }
  write_file("data.csv", table);
  succeed(training("sort.toml", "classes", {"data.inputs=a", "validation.fraction=0"}));
  EXPECT_THAT(
      read_file("classes/report.html"),
      AllOf(HasSubstr("81 others"), HasSubstr("On 300 training rows"), HasSubstr("No validation")));

  succeed(training("fit.toml", "targets",
                   {"data.inputs=a", "data.targets=['t1','t2','t3','t4','t5','t6']"}));
  EXPECT_THAT(read_file("targets/report.html"),
              AllOf(HasSubstr("Of 6 targets, these 4"), HasSubstr("Predicted t6")));
}

TEST_F(Reports, ALongRunGivesASmallPageThatKeepsASpike) {
  trained("fit.toml", "out");
  const auto spiky = [](double part) { return part == 0.54321 ? 1e6 : 1.0; };
  write_curves("out", 100'000, spiky, [](double) { return 1.0; });
  const std::string page = page_of("out");
  EXPECT_LT(page.size(), 60'000);
  EXPECT_THAT(page, HasSubstr(">1e+06</text>"));
  EXPECT_THAT(page, testing::ContainsRegex("c0 line\" d=\"[^\"]* 13\\.[0-9]L"));
}

TEST_F(Reports, EachWarningComesOnlyWithItsCause) {
  Model model = trained("fit.toml", "out");
  report_on_all_rows("out", model);
  EXPECT_THAT(page_of("out"), Not(HasSubstr("Warnings")));

  const Layer layer = model.network.spec.layers()[1];
  std::fill_n(&model.network.parameters[layer.biases_at()], 16, 1e3F);
  std::fill_n(&model.network.parameters[layer.biases_at()], 9, -1e3F);
  EXPECT_EQ(report_on_all_rows("out", model)["dead_units"][1], 9);
  EXPECT_THAT(page_of("out"), HasSubstr("9 of 16 in hidden layer 2"));

  const auto falling = [](double part) { return 1.1 - part; };
  write_curves("out", 100, falling, [](double part) { return 1 + std::abs(part - 0.33); });
  EXPECT_THAT(page_of("out"),
              HasSubstr("Overfitting. </b>The validation loss was lowest near step 33"));
  change_summary("out", {{"best_step", 33}});
  EXPECT_THAT(page_of("out"), Not(HasSubstr("Overfitting")));

  change_summary("out",
                 {{"ranks", 4},
                  {"communication_share", 0.5},
                  {"validation", {{"r2", 0.01}}},
                  {"time", {{"loading", 1}, {"steps", 8}, {"validation", 1}, {"checkpoints", 0}}}});
  EXPECT_THAT(page_of("out"), AllOf(HasSubstr("50.0% of each step"), HasSubstr("Little was learnt"),
                                    testing::ContainsRegex("other ranks: 4[.0]* s \\(40.0%")));
}

TEST_F(Reports, RunsThatFailedOrAreUnfinishedSaySo) {
  report_on_all_rows("out", trained("fit.toml", "out"));
  change_summary("out", {{"steps", 100}, {"status", "stopped"}});  // As if resumed from there.
  EXPECT_THAT(page_of("out"), AllOf(HasSubstr("still running"), Not(HasSubstr("Predicted"))));
  fs::remove("out/summary.json");
  EXPECT_THAT(page_of("out"), AllOf(HasSubstr("still running"), HasSubstr("Learning rate")));

  ASSERT_EQ(mlptrain(training("fit.toml", "wild", {"optimizer.learning_rate=1e20"})).code, 1);
  EXPECT_THAT(read_file("wild/report.html"), HasSubstr("The run failed"));
}

TEST_F(Reports, WhatIsNoRunIsRefusedByName) {
  succeed({"fit.toml"});
  const auto refusal = [](const Words& arguments) {
    const Exit exit = mlptrain(arguments);
    return exit.code == 2 ? exit.err : "no refusal";
  };
  EXPECT_THAT(refusal({"report"}), HasSubstr("DIR is required"));
  EXPECT_THAT(refusal({"report", "nowhere"}), HasSubstr("nowhere: there is no such folder"));
  EXPECT_THAT(refusal({"report", "runs/fit"}), HasSubstr("Name runs/fit/latest"));
  EXPECT_THAT(refusal({"report", "runs/fit/001", "-o", "data.csv"}), HasSubstr("in .html"));
  write_file("runs/fit/001/summary.json", "{\"status\": 3");
  EXPECT_THAT(refusal({"report", "runs/fit/001"}), HasSubstr("summary.json: it is damaged"));
}

}  // namespace
}  // namespace mlptrain::test
