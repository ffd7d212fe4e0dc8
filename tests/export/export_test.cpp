// Each export is run by its own language's tools, and compared with `mlptrain predict`.
//
// The drivers beside this file read cells.txt: a line with the counts of rows, inputs and outputs,
// and then a line for each cell, "n" and a number or "w" and a word. For each row they print a line
// of the outputs, any Jacobian row by row, and for a classifier "|" and the label.

#include <fmt/ranges.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <sstream>

#include "base/random.hpp"
#include "formats/model_file.hpp"
#include "formats/table_writer.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using Row = std::map<std::string, std::string>;

// What would end a comment or a string, continue a line, or be a placeholder in some language.
const std::string odd_name = "a */ /* b' %{ ! &@name@ é?\?/\\";
const Words colours{"red", "it's \"blue\" ?\?/ \\", "grün & 青 %d " + std::string(70, 'x')};

const std::string c_compiler = "gcc -std=c99 -O2 -Wall -Wextra -Wpedantic -Wshadow -Werror";
const std::string fortran_compiler = "gfortran -std=f2008 -O1 -Wall -Wextra -Wpedantic -Werror";

bool is_text(const std::string& column) {
  return column == "colour" || column == "side";
}

Exit shell(const std::string& command) {
  return Process({"-c", command}, 1, "sh").wait();
}

Row make_row(size_t index) {
  const Random random = Random(7, Stream::weights).fork(index);
  const double a = random.uniform(0, -1, 1);
  const double b = random.uniform(1, -1, 1);
  const double c = random.uniform(2, -1, 1);
  return {{odd_name, fmt::to_string(a)},
          {"colour", colours[index % 3]},
          {"time", fmt::to_string(1.7e9 + 100 * b)},  // Too fine for float32.
          {"side", index % 2 == 0 ? "left" : "right"},
          {"tiny", fmt::to_string(1e-6 * (c + a))},
          {"u", fmt::to_string(5e6 + a * b + c + static_cast<double>(index % 3))},
          {"v", fmt::to_string(1e-3 * std::sin(a + b) * static_cast<double>(1 + index % 2))},
          {"pressure", fmt::to_string(std::exp(3 * b - a))},
          {"rate", fmt::to_string(1e-50 * std::exp(a + c))},
          {"kind", colours[(index + (a > b ? 1 : 0)) % 3]},
          {"grade", a + c > 0 ? "-1" : "2.5"}};
}

void write_table(const fs::path& path, const Words& columns, const std::vector<Row>& rows) {
  std::string text;
  for (size_t line = 0; line <= rows.size(); ++line) {
    for (const std::string& column : columns) {
      text += csv_cell(line == 0 ? column : rows[line - 1].at(column));
      text += &column == &columns.back() ? '\n' : ',';
    }
  }
  write_file(path, text);
}

struct Case {
  std::string name;
  Words inputs;
  Words settings;
  bool has_gaps = false;
};

std::ostream& operator<<(std::ostream& stream, const Case& test) {
  return stream << test.name;
}

const Words numbers{odd_name, "time", "tiny"};
const Words mixed{odd_name, "colour", "time", "side", "tiny"};
const std::string classify = "train.loss=cross_entropy";

const std::vector<Case> cases{
    {"Regression", numbers, {}},
    {"ClassifierWithText",
     mixed,
     {classify, "data.targets=kind", "model.activation=tanh", "data.missing=mean"},
     true},
    {"Pca", mixed, {"data.pca=4", "model.activation=gelu", "data.missing=mean"}, true},
    {"Ensemble", mixed, {"ensemble.members=3", "model.activation=silu", "data.missing=drop"}, true},
    {"EnsembleOfClassifiers",
     numbers,
     {classify, "data.targets=grade", "ensemble.members=2", "model.activation=leaky_relu"}},
    {"RobustScaling",
     mixed,
     {"data.scale=robust", "optimizer.name=soap", "optimizer.ema_decay=0.9",
      "model.activation=silu", "data.missing=mean"},
     true},
    {"Bins",
     mixed,
     {"data.bins=4", "data.scale=robust", "model.activation=silu", "data.missing=mean",
      "ensemble.members=2"},
     true},
    {"RobustScalingAndPca", mixed, {"data.scale=robust", "data.pca=4", "model.activation=tanh"}},
    {"FoldsWithPca", mixed, {"validation.folds=3", "data.pca=4", "ensemble.members=2"}},
    {"TunedBlend",
     mixed,
     {"tune.trials=18", "validation.folds=2", "data.missing=mean", "optimizer.name=adamw",
      "tune.work=1e8", "sweep.model.hidden=[[9],[7,5,6]]", "sweep.model.activation=[tanh,silu]",
      "sweep.data.bins=[2,3]", "sweep.data.scale=[standard,robust]"},
     true},
    {"Logarithms",
     {odd_name, "colour", "time", "side", "tiny", "pressure"},
     {"data.targets=[rate,v]", "data.log=[rate,pressure]", "data.signed_log={tiny=2e-7,v=1e-4}",
      "validation.folds=2", "ensemble.members=2", "data.bins=3", "data.missing=mean",
      "model.activation=tanh"},
     true},
    {"LinearOnWordsAlone", {"side", "colour"}, {"model.hidden=[]"}}};

struct Answer {
  std::vector<double> values;
  std::string label;
};

class Exports : public InScratchFolder, public testing::WithParamInterface<Case> {
 protected:
  static constexpr size_t sample_count = 12;

  void SetUp() override {
    std::vector<Row> rows;
    for (size_t i = 0; i < 200; ++i) {
      rows.push_back(make_row(i));
    }
    Words columns = inputs_;
    columns.insert(columns.end(), {"u", "v", "rate", "kind", "grade"});
    write_table("data.csv", columns, rows);
    write_file("net.toml", fmt::format("data.file = 'data.csv'\ndata.inputs = {}\n"
                                       "data.targets = ['u', 'v']\nmodel.hidden = [9, 20, 7]\n"
                                       "train.steps = 200\noptimizer.learning_rate = 0.01\n",
                                       inputs_));
    succeed(training("net.toml", "run", GetParam().settings));
    model_ = read_model_file("run/model.h5").blend.first();
    outputs_ = model_.network.spec.outputs();

    rows.resize(sample_count);
    if (GetParam().has_gaps) {
      rows[1]["time"] = "nan";
      rows[2]["colour"] = "";
      rows[3]["colour"] = "unseen";
    }
    if (std::ranges::count(inputs_, "pressure") > 0) {
      rows[4]["pressure"] = "nan";
    }
    write_table("samples.csv", inputs_, rows);
    write_cells(rows);
  }

  // Then, for each sample and input, the sample with that input lowered and raised.
  void write_cells(std::vector<Row> rows) {
    for (size_t sample = 0; sample < sample_count; ++sample) {
      for (const std::string& input : inputs_) {
        const double value = is_text(input) ? NAN : std::stod(rows[sample][input]);
        const double step = input == "time" ? 1e-4 : input == "tiny" ? 1e-12 : 1e-6;
        spans_.push_back((value + step) - (value - step));
        for (const double moved : {value - step, value + step}) {
          rows.push_back(Row(rows[sample]));
          rows.back()[input] = is_text(input) ? rows[sample][input] : fmt::to_string(moved);
        }
      }
    }
    std::string text = fmt::format("{} {} {}\n", rows.size(), inputs_.size(), outputs_);
    for (const Row& row : rows) {
      for (const std::string& input : inputs_) {
        text += (is_text(input) ? 'w' : 'n') + row.at(input) + '\n';
      }
    }
    write_file("cells.txt", text);
  }

  // The command finds the drivers' folder in $here, and their compiler's definitions in $kind.
  [[nodiscard]] std::vector<Answer> answers_of(const Words& files,
                                               const std::string& command) const {
    for (const std::string& file : files) {
      succeed({"export", "run/model.h5", "-o", file});
    }
    const Exit exit = shell(fmt::format(
        "here='{}' kind='{} {}'; {}", source_path("tests/export").string(),
        inputs_ != numbers ? "-DWORDS" : "", model_.is_classifier() ? "-DCLASSES" : "", command));
    EXPECT_EQ(exit.code, 0) << exit.err;
    std::vector<Answer> answers;
    for (const std::string& line : lines_of(exit.out)) {
      const size_t bar = line.find('|');
      answers.push_back({{}, bar == std::string::npos ? "" : line.substr(bar + 1)});
      std::istringstream values(line.substr(0, bar));
      for (std::string value; values >> value;) {
        answers.back().values.push_back(std::strtod(value.c_str(), nullptr));
      }
    }
    return answers;
  }

  void expect_predictions(const std::vector<Answer>& answers) const {
    Words command{"predict", "run/model.h5", "samples.csv", "-o", "predicted.h5"};
    if (model_.is_classifier()) {
      command.emplace_back("--probabilities");
    }
    succeed(command);
    const std::vector<double> table = read_array("predicted.h5", "predictions");
    const size_t width = table.size() / sample_count;
    double worst = 0;
    for (size_t output = 0; output < outputs_; ++output) {
      const size_t column = model_.is_classifier() ? width - outputs_ + output : output;
      double least = HUGE_VAL;
      double most = -HUGE_VAL;
      double error = 0;
      for (size_t row = 0; row < sample_count; ++row) {
        const double expected = table[row * width + column];
        const double found = answers.at(row).values.at(output);
        ASSERT_EQ(std::isnan(found), std::isnan(expected)) << "row " << row;
        least = std::fmin(least, expected);
        most = std::fmax(most, expected);
        error = std::fmax(error, std::abs(found - expected));
      }
      ASSERT_GT(most, least);
      worst = std::max(worst, error / (most - least));
    }
    EXPECT_LT(worst, 1e-5);
    RecordProperty("error", fmt::format("{:.1e}", worst));

    for (size_t row = 0; model_.is_classifier() && row < sample_count; ++row) {
      const double choice = table[row * width];
      EXPECT_EQ(answers[row].label, inputs_ == numbers
                                        ? fmt::to_string(choice)
                                        : model_.schema.classes.at(std::lround(choice)));
    }
  }

  // The driver has been built. Its rows fill several panels, and part of one more.
  void expect_batch_like(const std::vector<Answer>& singles) const {
    const std::vector<Answer> batch = answers_of({}, "./driver batch");
    expect_predictions(batch);
    ASSERT_EQ(batch.size(), singles.size());
    for (size_t i = 0; i < batch.size() * outputs_; ++i) {
      const double found = batch[i / outputs_].values[i % outputs_];
      const double expected = singles[i / outputs_].values[i % outputs_];
      const double scale =
          model_.is_classifier()
              ? 1
              : model_.target_scaling.scales[i % outputs_] *
                    transforms_of(model_.schema.targets)[i % outputs_].stretch(expected);
      EXPECT_THAT(found, testing::NanSensitiveDoubleNear(expected, 1e-5 * scale)) << i;
    }
  }

  void expect_jacobians(const std::vector<Answer>& answers) const {
    const size_t inputs = inputs_.size();
    double worst = 0;
    for (size_t entry = 0; entry < outputs_ * inputs; ++entry) {
      const size_t output = entry / inputs;
      double largest = 1e-300;
      double error = 0;
      for (size_t row = 0; row < sample_count; ++row) {
        const size_t moved = row * inputs + entry % inputs;
        const double high = answers.at(sample_count + 2 * moved + 1).values.at(output);
        const double rise = high - answers[sample_count + 2 * moved].values.at(output);
        const double found = answers[row].values.at(outputs_ + entry);
        ASSERT_EQ(std::isnan(found), std::isnan(rise)) << "row " << row;
        // A word or a missing number does not move, and its derivative must be zero.
        const double expected = std::isnan(spans_[moved]) ? 0 : rise / spans_[moved];
        const double rounding = std::fmax(0, 1e-15 * std::abs(high) / spans_[moved]);
        largest = std::fmax(largest, std::abs(expected));
        error = std::fmax(error, std::abs(found - expected) - rounding);
      }
      worst = std::max(worst, error / largest);
    }
    EXPECT_LT(worst, 1e-6);
    RecordProperty("jacobian_error", fmt::format("{:.1e}", worst));
  }

  const Words& inputs_ = GetParam().inputs;
  Model model_;
  size_t outputs_ = 0;
  std::vector<double> spans_;  // `[sample][input]`
};

bool lacks(const std::string& program) {
  return shell("command -v " + program).code != 0;
}

bool is_left_out(const std::string& file) {
  return mlptrain({"export", "run/model.h5", "-o", file}).err.find("built without") !=
         std::string::npos;
}

TEST_P(Exports, C) {
  if (lacks("gcc")) {
    GTEST_SKIP() << "install the package gcc";
  }
  const std::vector<Answer> answers = answers_of(
      {"net.c"}, c_compiler + " $kind net.c \"$here/driver.c\" -lm -o driver && ./driver");
  expect_predictions(answers);
  expect_batch_like(answers);
  expect_jacobians(answers);
}

TEST_P(Exports, Fortran) {
  if (lacks("gfortran")) {
    GTEST_SKIP() << "install the package gfortran";
  }
  const std::vector<Answer> answers =
      answers_of({"net.f90"}, fortran_compiler +
                                  " -fcheck=all -cpp $kind net.f90 \"$here/driver.F90\""
                                  " -o driver && ./driver");
  expect_predictions(answers);
  expect_batch_like(answers);
  expect_jacobians(answers);
}

TEST_P(Exports, Octave) {
  if (lacks("octave-cli") || is_left_out("net.mat")) {
    GTEST_SKIP() << "install the packages octave and libmatio-dev";
  }
  const std::vector<Answer> answers = answers_of(
      {"net.m", "net.mat"}, R"(octave-cli -q -f -H --path "$here/../../matlab" "$here/driver.m")");
  expect_predictions(answers);
  expect_jacobians(answers);
}

TEST_P(Exports, OnnxRuntime) {
  if (std::getenv("MLPTRAIN_ONNXRUNTIME") == nullptr || lacks("gcc") || is_left_out("net.onnx")) {
    GTEST_SKIP() << "build with ONNX, and set MLPTRAIN_ONNXRUNTIME to a prefix with ONNX Runtime";
  }
  expect_predictions(answers_of({"net.onnx"}, R"(at=$MLPTRAIN_ONNXRUNTIME
      header=$(find "$at/include" -name onnxruntime_c_api.h)
      gcc "$here/onnx_driver.c" -I"${header%/*}" "$at/lib/libonnxruntime.so" -o driver \
        -Wl,-rpath,"$at/lib" && ./driver)"));
}

INSTANTIATE_TEST_SUITE_P(Of, Exports, testing::ValuesIn(cases),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace mlptrain::test
