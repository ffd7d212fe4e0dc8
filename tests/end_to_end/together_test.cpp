#include <fmt/format.h>
#include <fmt/ranges.h>
#include <random>
#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using Together = InScratchFolder;

// One random combination of features.
struct Combination {
  explicit Combination(std::uint64_t seed) : random(seed) {
    file = "data/" + one_of({"clean.csv", "by-column.mat", "plain.npz", "types.h5", "from-one.svm",
                             "grid-nc4.nc", "long.h5", "long.h5", "messy.csv"});
    settings = {"data.file=" + file, "model.hidden=[17,9]", "train.batch_size=8",
                "validation.every_steps=10"};
    add("train.loss", {"mse", "mae", "huber", "cross_entropy"});
    add("model.activation", {"relu", "leaky_relu", "tanh", "gelu", "silu"});
    add("model.init", {"he", "orthogonal"});
    add("optimizer.name", {"adam", "adamw", "sgd", "lamb"});
    add("optimizer.schedule", {"constant", "step", "plateau"});
    settings.emplace_back("optimizer.cut_every_steps=15");
    add("engine.backend", {"auto", "onednn", "fused", "reference"});
    add("engine.threads", {"1", "2"});
    for (const char* setting :
         {"model.dropout=0.2", "optimizer.clip_norm=0.5", "optimizer.l2=0.01",
          "validation.patience=9", "validation.split=tail", "data.pca=3", "data.shards=2"}) {
      maybe(setting, 4);
    }
    streams = file == "data/long.h5" && maybe("data.memory_budget=20kB", 1);
    is_reproducible = maybe("engine.reproducible=true", 2);
    maybe("ensemble.members=2", 4);
    maybe("data.sample_dims=[time,column]", file.ends_with(".nc") ? 1 : SIZE_MAX);
    maybe("data.missing=mean", file == "data/messy.csv" ? 1 : 8);
    ranks = 1 + random() % 5 / 2;
    exported = one_of({"net.c", "net.f90", "net.m", "net.mat", "net.onnx"});
    maybe("sweep.optimizer.learning_rate=[1e-3,2e-3]", 3);
    is_stopped = random() % 3 == 0;
    maybe("optimizer.name=" + one_of({"soap", "lbfgs", "lm"}), 2);
    for (const char* setting : {"optimizer.ema_decay=0.9", "data.scale=robust", "data.bins=3"}) {
      maybe(setting, 5);
    }
  }

  std::string one_of(const Words& words) { return words[random() % words.size()]; }
  void add(const std::string& key, const Words& values) {
    settings.push_back(key + '=' + one_of(values));
  }
  bool maybe(const std::string& setting, size_t one_in) {
    const bool is_chosen = random() % one_in == 0;
    settings.insert(settings.end(), is_chosen ? 1 : 0, setting);
    return is_chosen;
  }
  [[nodiscard]] Words command(const std::string& folder, const std::string& more = "seed=1") const {
    Words all = settings;
    all.push_back(more);
    return training("c.toml", folder, all);
  }

  // What the refusal must say, or nothing if the combination must work. Only a table in memory can
  // be filled in, projected or taken as one batch, and this file's does not fit the budget.
  [[nodiscard]] std::string refusal() const {
    const auto has = [&](const char* setting) { return std::ranges::count(settings, setting) > 0; };
    const bool is_full_batch = has("optimizer.name=lm") || has("optimizer.name=lbfgs");
    const bool needs_table = has("data.pca=3") || has("data.missing=mean") ||
                             has("data.scale=robust") || has("data.bins=3");
    const bool has_squares = has("train.loss=mse") || has("train.loss=huber");
    return has("data.bins=3") && has("data.pca=3")     ? "data.bins"
           : streams && needs_table                    ? "data.memory_budget"
           : is_full_batch && has("model.dropout=0.2") ? "model.dropout"
           : is_full_batch && is_reproducible          ? "engine.reproducible"
           : has("optimizer.name=lm") && !has_squares  ? "train.loss"
           : is_full_batch && streams                  ? "data.memory_budget"
                                                       : "";
  }

  std::mt19937_64 random;
  std::string file;
  Words settings;
  bool streams;
  bool is_reproducible;
  bool is_stopped;
  size_t ranks;
  std::string exported;
};

void write_data() {
  fs::copy(source_path("tests/fixtures/data"), "data");
  std::vector<double> x(4 * 2000);
  std::vector<double> y(2000);
  std::string text = "soil;a;b;y\n";
  for (size_t i = 0; i < x.size(); ++i) {
    x[i] = std::sin(static_cast<double>(i * i));
    y[i / 4] = x[i] > 0 ? 1 : 2;
    text += i < 60 ? fmt::format("{};{};{};{}\n", i % 3 == 0 ? "wet" : "dry",
                                 i % 9 == 4 ? "NA" : std::to_string(i), x[i], i % 2)
                   : "";
  }
  write_arrays("data/long.h5", {{"x", {2000, 4}, x}, {"y", {2000}, y}});
  write_file("data/messy.csv", text);
  write_file("c.toml", "train.steps = 40");
}

// Returns false if it was refused.
bool try_out(const Combination& combination, const std::string& name) {
  const Exit whole = mlptrain(combination.command(name), combination.ranks);
  const std::string cause =
      whole.err.find("built without") != std::string::npos &&
              (combination.file.ends_with(".mat") || combination.file.ends_with(".nc"))
          ? "built without"
          : combination.refusal();
  EXPECT_EQ(whole.code, cause.empty() ? 0 : 2) << whole.err;
  if (whole.code != 0) {
    EXPECT_THAT(whole.err, HasSubstr(cause));
    EXPECT_FALSE(fs::exists(name));
    return false;
  }
  // Stopped after one step, or finished after 17 and then lengthened.
  const std::string resumed = name + "-resumed";
  const size_t ranks = combination.is_reproducible ? 1 : combination.ranks;
  const Exit first =
      mlptrain(combination.command(
                   resumed, combination.is_stopped ? "train.time_limit=1e-9" : "train.steps=17"),
               ranks);
  EXPECT_EQ(first.code, combination.is_stopped ? 75 : 0) << first.err;
  succeed(combination.command(resumed), ranks);
  EXPECT_EQ(weights_of(resumed), weights_of(name));

  succeed({"predict", name + "/model.h5", combination.file, "-o", "out.h5"});
  EXPECT_THAT(read_array("out.h5", "/predictions"), testing::Each(testing::Lt(1e3)));
  const Exit exported = mlptrain({"export", name + "/model.h5", "-o", combination.exported});
  EXPECT_TRUE(exported.code == 0 || exported.err.find("built without") != std::string::npos)
      << exported.err;
  EXPECT_TRUE(fs::exists(name + "/report.html"));
  return true;
}

TEST_F(Together, EveryCombinationWorksOrIsRefusedUpFront) {
  const char* asked = std::getenv("MLPTRAIN_COMBINATIONS");
  const size_t count = asked != nullptr ? std::stoul(asked) : 14;
  write_data();
  size_t worked = 0;
  for (size_t seed = 0; seed < count; ++seed) {
    const Combination combination(seed);
    SCOPED_TRACE(fmt::format("seed {}, {} ranks: {}", seed, combination.ranks,
                             fmt::join(combination.settings, " ")));
    worked += try_out(combination, std::to_string(seed)) ? 1 : 0;
  }
  fmt::print("{} of {} worked, and the others were refused\n", worked, count);
  EXPECT_GT(2 * worked, count);
}

}  // namespace

}  // namespace mlptrain::test
