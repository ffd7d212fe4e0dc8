#include <fmt/format.h>
#include "formats/model_file.hpp"
#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

// Losses, activations and optimizers against the results in tests/fixtures/make_recipes.py.
class Recipes : public InScratchFolder {
 protected:
  Recipes() {
    fs::copy(source_path("tests/fixtures/recipes.h5"), ".");
    write_file("c.toml",
               "like = 'pytorch'\ndata = {file = 'recipes.h5', inputs = 'x', targets = 'y'}\n"
               "model = {hidden = [19, 9], init_from = 'recipes.h5'}\n"
               "train = {steps = 50, batch_size = 32, shuffle = 'never'}\n");
  }

  static Words plus(Words some, const Words& more) {
    some.insert(some.end(), more.begin(), more.end());
    return some;
  }

  const std::map<std::string, Words> recipes_{
      {"pytorch", {}},
      {"keras", {"like=keras"}},
      {"sklearn", {"like=sklearn"}},
      {"leaky_relu", {"model.activation=leaky_relu"}},
      {"tanh", {"model.activation=tanh"}},
      {"gelu", {"model.activation=gelu"}},
      {"silu", {"model.activation=silu"}},
      {"mae", {"train.loss=mae", "optimizer.name=sgd", "optimizer.learning_rate=0.01"}},
      {"huber", {"train.loss=huber", "train.huber_delta=0.7"}},
      {"weights", {"data.weights=w", "train.output_weights=[1,0.25,3]"}},
      {"class_weights",
       {"train.loss=cross_entropy", "data.targets=label", "data.weights=w",
        "train.class_weights=[2,1,0.5]"}},
      {"balanced",
       {"train.loss=cross_entropy", "data.targets=label", "train.class_weights=balanced"}},
      {"adamw", {"optimizer.name=adamw", "optimizer.weight_decay=0.1"}},
      {"sgd", {"optimizer.name=sgd", "optimizer.learning_rate=0.01", "optimizer.momentum=0.8"}},
      {"l2", {"optimizer.l2=0.01"}},
      {"clip",
       {"optimizer.name=sgd", "optimizer.learning_rate=0.01", "optimizer.l2=0.01",
        "optimizer.clip_norm=0.6"}},
      {"step",
       {"optimizer.schedule=step", "optimizer.cut_every_steps=15", "optimizer.cut_factor=0.5"}},
  };

  static double distance_from_peer(const std::string& folder, const std::string& recipe) {
    const std::vector<double> expected = read_array("recipes.h5", "/trained/" + recipe);
    return largest_difference(weights_of(folder),
                              std::vector<float>(expected.begin(), expected.end()));
  }
};

TEST_F(Recipes, EachMatchesItsPeerOnEveryBackEnd) {
  for (const auto& [name, settings] : recipes_) {
    double worst = 0;
    for (const std::string backend : {"fused", "onednn", "reference"}) {
      succeed(training("c.toml", name + backend, plus(settings, {"engine.backend=" + backend})));
      worst = std::max(worst, distance_from_peer(name + backend, name));
    }
    fmt::print("{}: {:.2g} from its peer\n", name, worst);
    EXPECT_LT(worst, 1e-5) << name;
  }
}

TEST_F(Recipes, EachMatchesItsPeerWhenResumedOnOtherRanks) {
  size_t turn = 0;
  for (const auto& [name, settings] : recipes_) {
    succeed(training("c.toml", name, plus(settings, {"train.steps=22"})));
    succeed(training("c.toml", name,
                     plus(settings, {turn++ % 2 == 0 ? "engine.shared_memory=false"
                                                     : "engine.overlap=false"})),
            2);
    EXPECT_LT(distance_from_peer(name, name), 1e-5) << name;
  }
}

TEST_F(Recipes, DropoutAndClippingGiveTheSameBitsOnAnyLayout) {
  const Words settings{"model.dropout=0.3", "optimizer.clip_norm=0.5",  "train.shuffle=epoch",
                       "data.shards=2",     "engine.reproducible=true", "train.tile_rows=5"};
  succeed(training("c.toml", "one", settings));
  succeed(training("c.toml", "three", plus(settings, {"train.steps=13", "engine.threads=2"})));
  succeed(training("c.toml", "three", settings), 3);
  EXPECT_EQ(weights_of("three"), weights_of("one"));
  succeed(training("c.toml", "untiled",
                   plus(settings, {"engine.reproducible=false", "engine.backend=onednn"})),
          2);
  EXPECT_LT(largest_difference(weights_of("untiled"), weights_of("one")), 1e-5);
  succeed(training("c.toml", "without", plus(settings, {"model.dropout=0"})));
  EXPECT_GT(largest_difference(weights_of("without"), weights_of("one")), 1e-3);
}

const Words overfitting{"validation.fraction=0.3",      "validation.every_steps=20",
                        "validation.patience=6",        "train.steps=100000",
                        "optimizer.learning_rate=0.03", "optimizer.schedule=plateau",
                        "optimizer.cut_patience=2",     "optimizer.cut_factor=0.5"};

TEST_F(Recipes, EarlyStoppingLeavesTheBestWeightsAndSurvivesAResume) {
  succeed(training("c.toml", "whole", overfitting));
  const nlohmann::json summary = summary_of("whole");
  const size_t best = summary["best_step"];
  EXPECT_EQ(summary["status"], "finished");
  EXPECT_EQ(summary["steps"], best + 6 * 20);

  // The rate is halved after every second validation in a row that is no better.
  double lowest = HUGE_VAL;
  double rate = 0.03;
  size_t stale = 0;
  const std::vector<double> rows =
      load("whole/metrics.csv", {"learning_rate"}, {"validation_loss"}).values;
  for (size_t at = 0; at < rows.size(); at += 2) {
    EXPECT_NEAR(rows[at], rate, 1e-6 * rate);
    stale = rows[at + 1] < lowest ? 0 : stale + 1;
    lowest = std::min(lowest, rows[at + 1]);
    rate /= stale > 0 && stale % 2 == 0 ? 2 : 1;
  }
  EXPECT_NEAR(summary["validation"]["loss"], lowest, 1e-8);

  succeed(training("c.toml", "parts", plus(overfitting, {fmt::format("train.steps={}", best)})));
  EXPECT_EQ(weights_of("parts"), weights_of("whole"));
  succeed(
      training("c.toml", "parts", plus(overfitting, {fmt::format("train.steps={}", best + 60)})));
  EXPECT_EQ(weights_of("parts"), weights_of("whole"));
  succeed(training("c.toml", "parts", overfitting));
  EXPECT_EQ(weights_of("parts"), weights_of("whole"));
  EXPECT_EQ(summary_of("parts")["steps"], summary["steps"]);
  EXPECT_THAT(succeed(training("c.toml", "parts", overfitting)).err, HasSubstr("already finished"));

  succeed(training("c.toml", "job",
                   plus(overfitting, {"sweep.seed=[1]", "checkpoint.every_steps=50"})));
  EXPECT_EQ(weights_of("job"), weights_of("whole"));
  EXPECT_EQ(summary_of("job")["best_step"], best);
}

TEST_F(Recipes, LikeSaysWhatItChangesAndCanBeSwept) {
  write_file("d.toml",
             "data = {file = 'recipes.h5', inputs = 'x', targets = 'y'}\ntrain.steps = 20\n");
  EXPECT_THAT(succeed(training("d.toml", "matlab", {"like=matlab", "optimizer.l2=0"})).err,
              AllOf(HasSubstr("train.batch_size = 128"), Not(HasSubstr("optimizer.l2")),
                    HasSubstr("22 of 150 rows are never trained on")));
  succeed(
      training("d.toml", "sweep", {"sweep.like=[matlab,none,keras]", "validation.fraction=0.2"}));
  succeed(training("sweep/config.toml", "again"));
  succeed(training("d.toml", "keras", {"like=keras", "validation.fraction=0.2"}));
  for (const char* folder : {"sweep", "again"}) {
    const nlohmann::json members = summary_of(folder)["members"];
    EXPECT_EQ(members[0]["batch_size"], 120);
    EXPECT_EQ(members[1]["batch_size"], 64);
    EXPECT_EQ(members[2]["validation"], summary_of("keras")["validation"]);
  }
}

TEST_F(Recipes, OrthogonalWeightsAreOrthogonal) {
  const NetworkSpec spec({5, 19, 9, 3});
  const std::vector<float> values = initialise(spec, Init::orthogonal, 1).parameters;
  for (const Layer& layer : spec.layers()) {
    const bool by_rows = layer.outputs <= layer.inputs;
    const auto at = [&](size_t vector, size_t i) {
      return values[layer.weights_at +
                    (by_rows ? vector * layer.inputs + i : i * layer.inputs + vector)];
    };
    for (size_t a = 0; a < std::min(layer.inputs, layer.outputs); ++a) {
      for (size_t b = 0; b <= a; ++b) {
        double product = 0;
        for (size_t i = 0; i < std::max(layer.inputs, layer.outputs); ++i) {
          product += at(a, i) * at(b, i);
        }
        EXPECT_NEAR(product, a != b ? 0 : layer.outputs == 3 ? 1 : 2, 1e-6);
      }
    }
  }
}

}  // namespace

}  // namespace mlptrain::test
