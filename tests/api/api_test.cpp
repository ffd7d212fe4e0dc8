#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cfenv>
#include <csignal>
#include <random>
#include <thread>
#include "mlptrain/mlptrain.h"
#include "mlptrain/mlptrain.hpp"
#include "parallel/launch.hpp"
#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

class Api : public InScratchFolder {
 protected:
  static constexpr size_t rows = 200;

  Api() {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    std::generate(x_.begin(), x_.end(), [&] { return 10 + 3 * normal(random); });
    for (size_t row = 0; row < rows; ++row) {
      y_[2 * row] = x_[3 * row] * x_[3 * row + 1];
      y_[2 * row + 1] = std::sin(x_[3 * row + 2]);
    }
    write_arrays("d.h5", {{"x", {rows, 3}, x_}, {"y", {rows, 2}, y_}});
  }

  FitResult fitted(const FitOptions& options) {
    return fit({x_.data(), rows, 3}, {y_.data(), rows, 2}, options);
  }

  std::vector<double> x_ = std::vector<double>(3 * rows);
  std::vector<double> y_ = std::vector<double>(2 * rows);
};

TEST_F(Api, TrainsWithEachSecondOrderOptimizerOnBinnedInputs) {
  for (const std::string name : {"lm", "lbfgs", "soap"}) {
    const std::string config =
        "model = {hidden = [8], activation = 'silu'}\ntrain.steps = 30\n"
        "data.scale = 'robust'\ndata.bins = 3\noptimizer.name = '" +
        name + "'\n";
    write_file("c.toml", config + "data.file = 'd.h5'");
    succeed(training("c.toml", name));
    FitOptions options;
    options.config = config;
    const Net net = fitted(options).net;
    net.save(name + "/fitted.h5");
    EXPECT_EQ(read_array(name + "/fitted.h5", "/layers/0/weight"),
              read_array(name + "/model.h5", "/layers/0/weight"));

    const std::array x{9.0, 11.0, 30.0};
    std::array<double, 2> y{};
    std::array<double, 6> slopes{};
    net.jacobian(x.data(), 1, y.data(), slopes.data());
    for (size_t i = 0; i < 3; ++i) {
      std::array moved = x;
      moved[i] += 1e-6;
      std::array<double, 2> near{};
      std::array<double, 6> unused{};
      net.jacobian(moved.data(), 1, near.data(), unused.data());
      EXPECT_NEAR((near[0] - y[0]) / 1e-6, slopes[i], 1e-4);
    }
  }
}

TEST_F(Api, TunesAsTheCommandDoesAndDifferentiatesTheBlend) {
  const std::string config = "tune = {trials = 6, work = 3e8}\nmodel.activation = 'silu'\n";
  write_file("c.toml", config + "data.file = 'd.h5'");
  succeed({"tune", "c.toml", "-o", "program"});
  succeed({"predict", "program", "d.h5", "-o", "p.h5"});
  const std::vector<double> expected = read_array("p.h5", "/predictions");

  const Net net = tune({x_.data(), rows, 3}, {y_.data(), rows, 2}, {config}).net;
  net.save("tuned.h5");
  EXPECT_EQ(read_array("tuned.h5", "/blend/weights"),
            read_array("program/model.h5", "/blend/weights"));
  std::vector<double> together(2 * rows);
  net.predict(x_.data(), rows, together.data());
  for (size_t row = 0; row < 5; ++row) {
    std::array<double, 2> alone{};
    std::array<double, 2> exact{};
    std::array<double, 6> slopes{};
    net.predict(&x_[3 * row], 1, alone.data());
    net.jacobian(&x_[3 * row], 1, exact.data(), slopes.data());
    for (const double value : {together[2 * row], alone[0], exact[0]}) {
      EXPECT_NEAR(value, expected.at(4 * row), 1e-3);
    }
    std::array moved{x_[3 * row], x_[3 * row + 1] + 1e-6, x_[3 * row + 2]};
    std::array<double, 6> unused{};
    net.jacobian(moved.data(), 1, alone.data(), unused.data());
    EXPECT_NEAR((alone[0] - exact[0]) / 1e-6, slopes[1], 1e-3);
  }
}

TEST_F(Api, TrainsToTheBitsOfTheCommandLineAndLeavesNoTrace) {
  write_file("c.toml", "data.file = 'd.h5'\ntrain.steps = 300");
  succeed(training("c.toml", "program"));
  fs::create_directory("library");
  const std::vector<std::string> before = names_in(".");

  MlptrainOptions options = MLPTRAIN_OPTIONS;
  options.config = "train.steps = 300";
  MlptrainNet* net = nullptr;
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  const int status = mlptrain_fit({x_.data(), rows, 3}, {y_.data(), rows, 2}, &options, &net);
  std::array<double, 3> gap{NAN, 0, 0};
  std::array<double, 2> outputs{};
  mlptrain_predict(net, gap.data(), 1, outputs.data());
  EXPECT_EQ(fedisableexcept(FE_ALL_EXCEPT), FE_INVALID | FE_DIVBYZERO);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  ASSERT_EQ(status, MLPTRAIN_OK) << mlptrain_error();
  EXPECT_TRUE(std::isnan(outputs[0]));
  EXPECT_EQ(std::signal(SIGTERM, SIG_DFL), SIG_DFL);
  EXPECT_EQ(names_in("."), before);

  EXPECT_EQ(mlptrain_save(net, "library/model.h5"), MLPTRAIN_OK);
  EXPECT_EQ(weights_of("library"), weights_of("program"));
  EXPECT_EQ(nlohmann::json::parse(mlptrain_summary(net))["validation"],
            summary_of("program")["validation"]);
  EXPECT_STREQ(mlptrain_input_name(net, 2), "x[2]");
  mlptrain_free(net);
}

TEST_F(Api, ACallbackStopsARunThatItsFolderResumes) {
  const std::string config = "train.steps = 500\nvalidation.every_steps = 50";
  fs::create_directory("whole");
  fitted({config}).net.save("whole/model.h5");
  const auto until_halfway = [](const FitProgress& progress) {
    return !(progress.step >= 250 && progress.validation_loss > 0);
  };
  const FitResult stopped = fitted({.config = config, .folder = "run", .progress = until_halfway});
  EXPECT_TRUE(stopped.was_stopped);
  EXPECT_LE(summary_of("run")["steps"], 300);
  EXPECT_FALSE(fitted({config, "run"}).was_stopped);
  EXPECT_EQ(weights_of("run"), weights_of("whole"));
  EXPECT_THROW(
      fitted({.progress = [](const FitProgress&) -> bool { throw std::domain_error(""); }}),
      std::domain_error);
}

TEST_F(Api, ASweepOfEnsemblesIsTheSameWithOrWithoutAFolder) {
  const std::string config =
      "train.steps = 50\nensemble.members = 2\nsweep.optimizer.learning_rate = [1e-3, 1e-2]";
  const std::vector<std::string> before = names_in(".");
  const FitResult result = fitted({config});
  EXPECT_EQ(names_in("."), before);
  result.net.save("alone.h5");
  EXPECT_FALSE(fitted({config, "run"}).was_stopped);
  EXPECT_TRUE(read_file("alone.h5") == read_file("run/model.h5"));
  EXPECT_EQ(nlohmann::json::parse(result.summary)["members"].size(), 4);
  EXPECT_EQ(nlohmann::json::parse(fitted({config, "run"}).summary), summary_of("run"));
}

TEST_F(Api, FailuresComeBackWithTheirWords) {
  MlptrainNet* net = nullptr;
  MlptrainOptions options = MLPTRAIN_OPTIONS;
  const auto error_of = [&](const char* config, int status) {
    options.config = config;
    EXPECT_EQ(mlptrain_fit({x_.data(), rows, 3}, {y_.data(), rows, 2}, &options, &net), status);
    EXPECT_EQ(net, nullptr);
    return std::string(mlptrain_error());
  };
  EXPECT_THAT(error_of("\ntrain.stpes = 1", MLPTRAIN_BAD_INPUT),
              HasSubstr("config:2: there is no key"));
  EXPECT_THAT(error_of("data.file = 'd.h5'", MLPTRAIN_BAD_INPUT), HasSubstr("the arrays x and y"));
  EXPECT_THAT(error_of("optimizer.learning_rate = 1e30", MLPTRAIN_FAILED), HasSubstr("diverged"));
  x_[4] = NAN;
  EXPECT_THAT(error_of("", MLPTRAIN_BAD_INPUT), HasSubstr("x, row 2: column 'x[1]' is NaN"));
  EXPECT_THAT(fitted({"data.missing = 'drop'\ntrain.steps = 1"}).summary,
              HasSubstr("dropped 1 row"));
  options.communicator = &options;
  EXPECT_THAT(error_of("", MLPTRAIN_BAD_INPUT), HasSubstr("MPI is not running"));
  EXPECT_EQ(mlptrain_load("d.h5", &net), MLPTRAIN_BAD_INPUT);
  EXPECT_EQ(mlptrain_predict(net, x_.data(), 1, y_.data()), MLPTRAIN_BAD_INPUT);
}

// The first input is text, and the others numbers.
void expect_as_the_program(const std::string& model, const std::vector<double>& numbers,
                           size_t count) {
  const Net net = Net::load(model);
  const size_t outputs = net.output_names().size();
  std::vector<double> x;
  for (size_t row = 0; row < count; ++row) {
    x.insert(x.end(), {net.category(0, row % 3 == 0 ? "wet" : "dry"), numbers[3 * row],
                       numbers[3 * row + 1]});
  }
  Words words{"predict", model, "t.csv", "-o", "out.h5"};
  if (outputs > 1) {
    words.push_back("--probabilities");
  }
  succeed(words);
  const std::vector<double> table = read_array("out.h5", "/predictions");
  const size_t width = table.size() / count;

  std::vector<double> at_once(count * outputs);
  std::vector<double> one_by_one(at_once.size());
  std::vector<double> exact(at_once.size());
  std::vector<double> jacobian(3 * at_once.size());
  net.predict(x.data(), count, at_once.data());
  net.jacobian(x.data(), count, exact.data(), jacobian.data());
  std::vector<std::jthread> threads;
  for (size_t first = 0; first < 4; ++first) {
    threads.emplace_back([&, first] {
      for (size_t row = first; row < count; row += 4) {
        net.predict(&x[3 * row], 1, &one_by_one[row * outputs]);
      }
    });
  }
  threads.clear();
  for (size_t i = 0; i < at_once.size(); ++i) {
    const double expected =
        table[i / outputs * width + (outputs > 1 ? width - outputs + i % outputs : 0)];
    for (const double found : {at_once[i], one_by_one[i], exact[i]}) {
      EXPECT_NEAR(found, expected, 1e-5 * std::max(1.0, std::abs(expected))) << model;
    }
  }

  constexpr double step = 1e-7;
  std::vector<double> moved(exact.size());
  std::vector<double> unused(jacobian.size());
  for (size_t input = 1; input < 3; ++input) {
    std::vector<double> beside = x;
    for (size_t row = 0; row < count; ++row) {
      beside[3 * row + input] += step;
    }
    net.jacobian(beside.data(), count, moved.data(), unused.data());
    for (size_t i = 0; i < exact.size(); ++i) {
      EXPECT_NEAR(jacobian[3 * i + input], (moved[i] - exact[i]) / step, 1e-4) << model;
    }
  }
}

TEST_F(Api, PredictsAsTheProgramDoesWithTheRightJacobian) {
  std::string text = "soil,a,b,y,kind\n";
  for (size_t row = 0; row < rows; ++row) {
    text += fmt::format("{},{},{},{},k{}\n", row % 3 == 0 ? "wet" : "dry", x_[3 * row],
                        x_[3 * row + 1], y_[2 * row] / 50, row % 4);
  }
  write_file("t.csv", text);
  write_file("c.toml",
             "data = {file = 't.csv', inputs = ['soil', 'a', 'b'], targets = 'y'}\nmodel.hidden = "
             "[70, 9]\ntrain.steps = 50");
  const std::map<std::string, Words> models{
      {"plain", {}},
      {"projected", {"data.pca=3", "model.activation=gelu", "ensemble.members=2"}},
      {"classes",
       {"data.targets=kind", "train.loss=cross_entropy", "model.activation=silu",
        "ensemble.members=3"}}};
  for (const auto& [name, settings] : models) {
    succeed(training("c.toml", name, settings));
    expect_as_the_program(name + "/model.h5", x_, rows);
  }
}

TEST_F(Api, FactorsMatrices) {
  const std::array<double, 12> a{3, 0, 4, 5, 0, 0, 0, 2, 0, 0, -7, 0};
  std::array<double, 12> q{};
  std::array<double, 8> r{};
  ASSERT_EQ(mlptrain_qr(a.data(), 2, 3, 2, q.data(), r.data(), 0), MLPTRAIN_OK) << mlptrain_error();
  EXPECT_THAT(
      r, testing::Pointwise(testing::DoubleNear(1e-14), {5.0, 4.0, 0.0, 3.0, 7.0, 0.0, 0.0, 2.0}));

  const std::array<float, 6> b{0, 2, 0, 0, -7, 0};
  std::array<float, 3> u{};
  float s = 0;
  std::array<float, 2> vt{};
  ASSERT_EQ(mlptrain_svd_float(b.data(), 3, 2, 1, u.data(), &s, vt.data(), 1), MLPTRAIN_OK);
  EXPECT_FLOAT_EQ(s * u[2] * vt[0], -7);
  EXPECT_EQ(mlptrain_svd_float(b.data(), 3, 2, 3, u.data(), &s, vt.data(), 1), MLPTRAIN_BAD_INPUT);
}

TEST_F(Api, CTrainsOnNamedFloatsAndGoesOnFromBytes) {
  const std::vector<float> x(x_.begin(), x_.end());
  const std::vector<float> y(y_.begin(), y_.end());
  const std::array inputs{"a", "b", "c"};
  MlptrainOptions options = MLPTRAIN_OPTIONS;
  options.config = "model.hidden = [5]\ntrain.steps = 30\ndata.log = ['b']";
  options.input_names = inputs.data();
  MlptrainNet* first = nullptr;
  ASSERT_EQ(mlptrain_fit_float({x.data(), rows, 3}, {y.data(), rows, 2}, &options, &first),
            MLPTRAIN_OK)
      << mlptrain_error();
  EXPECT_STREQ(mlptrain_input_name(first, 1), "b");

  size_t size = 0;
  ASSERT_EQ(mlptrain_to_bytes(first, nullptr, &size), MLPTRAIN_OK);
  std::string bytes(size--, '\0');
  EXPECT_EQ(mlptrain_to_bytes(first, bytes.data(), &size), MLPTRAIN_BAD_INPUT);
  ASSERT_EQ(mlptrain_to_bytes(first, bytes.data(), &size), MLPTRAIN_OK);
  MlptrainNet* copy = nullptr;
  EXPECT_EQ(mlptrain_from_bytes(bytes.data(), size / 2, &copy), MLPTRAIN_BAD_INPUT);
  ASSERT_EQ(mlptrain_from_bytes(bytes.data(), size, &copy), MLPTRAIN_OK);

  options.config = "train.steps = 0";
  options.input_names = nullptr;
  options.start = copy;
  MlptrainNet* second = nullptr;
  ASSERT_EQ(mlptrain_fit({x_.data(), rows / 2, 3}, {y_.data(), rows / 2, 2}, &options, &second),
            MLPTRAIN_OK)
      << mlptrain_error();
  std::vector<float> before(y.size());
  std::vector<float> after(y.size());
  mlptrain_predict_float(first, x.data(), rows, before.data());
  mlptrain_predict_float(second, x.data(), rows, after.data());
  EXPECT_EQ(before, after);
  EXPECT_NE(before[0], 0);
  std::ranges::for_each(std::array{first, copy, second}, mlptrain_free);
}

// Without shared memory, each rank is a node.
TEST_F(Api, NodesTrainOnTheirOwnRowsAsOnShardsOfAFile) {
  const std::string config = "model.hidden = [4]\ntrain.steps = 50\nengine.shared_memory = false\n";
  const auto host = [](const Words& arguments) {
    const Exit exit = Process(arguments, 3, MPI_HOST).wait();
    EXPECT_EQ(exit.code, 0) << exit.err;
    return nlohmann::json::parse(exit.out);
  };
  host({"1500", config, "kept"});
  std::vector<double> x(size_t{4500} * 15);
  std::vector<double> y(4500);
  for (size_t at = 0; at < x.size(); ++at) {
    y[at / 15] = x[at] = static_cast<double>(at % 101);
  }
  write_arrays("d.h5", {{"x", {4500, 15}, x}, {"y", {4500, 1}, y}});
  write_file("c.toml", config + "data = {file = 'd.h5', shards = 3}");
  succeed(training("c.toml", "program"), 3);
  EXPECT_EQ(weights_of("."), weights_of("program"));
  EXPECT_EQ(host({"1500", config, "kept"})["status"], "finished");

  constexpr double all_rows_in_float32 = 3 * 1e6 * 16 * 4;
  EXPECT_LT(host({"1000000", config})["growth"], 0.7 * all_rows_in_float32);
}

TEST_F(Api, RanksFallBackWhereTheHostsMpiHasNoSharedWindows) {
  const Exit exit = Process({"OMPI_MCA_osc=pt2pt", MPI_EXAMPLE}, 3, "env").wait();
  ASSERT_EQ(exit.code, 0) << exit.err;
  if (mpi_version().starts_with("Open MPI v4")) {
    EXPECT_THAT(exit.out, HasSubstr("each rank keeps its own copy"));
  }
}

TEST_F(Api, TheMpiExampleGivesTheBitsOfTheCommandLine) {
  const Exit exit = Process({}, 3, MPI_EXAMPLE).wait();
  ASSERT_EQ(exit.code, 0) << exit.err;
  EXPECT_EQ(nlohmann::json::parse(exit.out)["ranks"], 2);
  std::string text = "x,y\n";
  for (int row = 0; row < 512; ++row) {
    text += fmt::format("{},{}\n", row / 256.0, row * row / 65536.0);
  }
  write_file("t.csv", text);
  write_file("c.toml", "data.file = 't.csv'\ntrain.steps = 2000\noptimizer.schedule = 'cosine'");
  succeed(training("c.toml", "program"), 2);
  EXPECT_EQ(weights_of("."), weights_of("program"));
}

}  // namespace

}  // namespace mlptrain::test
