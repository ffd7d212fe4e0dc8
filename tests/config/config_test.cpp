#include "config/config.hpp"

#include "config/describe.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

const std::string minimal = "[data]\nbuiltin = 'borehole'\n";

Config parse(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return parse_config(text, "/project/configs/c.toml", overrides);
}

TEST(Config, HasPyTorchsDefaults) {
  const Config config = parse(minimal);
  EXPECT_EQ(config.optimizer.learning_rate, 1e-3);
  EXPECT_EQ(config.optimizer.beta2, 0.999);
  EXPECT_EQ(config.optimizer.epsilon, 1e-8);
  EXPECT_EQ(config.engine.backend, BackendKind::automatic);
}

TEST(Config, PathsStartFromTheFileOrForOverridesTheWorkingFolder) {
  const Config config = parse("data.file = ['../a.csv', '/b.csv']", {"model.init_from=m.h5"});
  EXPECT_THAT(config.data.files, ElementsAre("/project/a.csv", "/b.csv"));
  EXPECT_EQ(config.model.init_from, fs::current_path() / "m.h5");
}

TEST(Config, OverridesNeedNoQuotesAndReplaceTheirRivals) {
  const Config config = parse(
      minimal + "[train]\nepochs = 3\ntime_limit = 5",
      {"train.steps=5e4", "model.hidden=3,4", "data.file=7",
       "train.time_limit=", "data.inputs=[a, b c]", "data.targets=x[0]", "engine.backend=fused"});
  EXPECT_EQ(config.train.steps, 50'000);
  EXPECT_EQ(config.train.epochs, 0);
  EXPECT_EQ(config.train.time_limit, 0);
  EXPECT_EQ(config.data.builtin, Builtin::none);
  EXPECT_EQ(config.data.files.at(0).filename(), "7");
  EXPECT_THAT(config.model.hidden, ElementsAre(3, 4));
  EXPECT_THAT(config.data.columns.inputs, ElementsAre("a", "b c"));
  EXPECT_THAT(config.data.columns.targets, ElementsAre("x[0]"));
}

TEST(Config, ReadsTimesAsPeopleAndSlurmWriteThem) {
  for (const auto& [text, seconds] : std::map<std::string, double>{
           {"90", 90}, {"0.5s", 0.5}, {"1h30m", 5400}, {"2 days", 172800}, {"1-02:03:04", 93784}}) {
    EXPECT_EQ(parse(minimal, {"train.time_limit=" + text}).train.time_limit, seconds) << text;
  }
  for (const std::string text : {"soon", "-5s", "1:30", "3 weeks", "0s", "1h30", "nan"}) {
    EXPECT_THAT(input_error([&] { parse(minimal, {"train.time_limit=" + text}); }),
                HasSubstr("must be a time"));
  }
}

TEST(Config, ComesBackFromItsOwnText) {
  const Config config = parse("data.file = 'a \"b\"\\.csv'\ndata.inputs = [\"x\\n[evil]\", 'é']",
                              {"optimizer.learning_rate=0.30000000000000004", "model.hidden=[]"});
  const Config again = parse(write_config(config));
  EXPECT_EQ(settings_of(again), settings_of(config));
  EXPECT_THAT(again.data.columns.inputs, ElementsAre("x\n[evil]", "é"));
  EXPECT_EQ(again.optimizer.learning_rate, 0.30000000000000004);
}

TEST(Config, EveryExampleInTheReferenceIsValid) {
  Config config;
  for (const config::Key& key : config::keys_of(config)) {
    EXPECT_TRUE(key.kind.read(config::parse_value(key.sample).value_or(config::Value{}), "/"))
        << key.name;
  }
}

TEST(Config, TheManualHasTheCurrentKeys) {
  EXPECT_EQ(read_file(source_path("docs/keys.md")), describe_keys())
      << "Run: mlptrain keys > docs/keys.md";
}

TEST(Config, NamesTheLineCauseAndRemedyOfEveryFault) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"[train\n", "c.toml:3:7: this is not valid TOML"},
      {"file = \"C:\\data\\x.csv\"", "forward slashes"},
      {"[train]\nstep = 5", "c.toml:4: there is no key 'train.step'. Did you mean 'train.steps'?"},
      {"[train]\nlearning_rate = 1", "Did you mean 'optimizer.learning_rate'?"},
      {"[optimiser]\nname = 'adam'", "Did you mean 'optimizer.name'?"},
      {"[train]\nsteps = 'many'",
       "c.toml:4: train.steps is \"many\", but it must be a whole number"},
      {"[train]\nsteps = 1.5", "must be a whole number of at least 0. For example: steps = 10000"},
      {"[train]\nbatch_size = 0", "must be a whole number from 1 to"},
      {"[model]\nhidden = [64, -1]", "model.hidden is [64, -1]"},
      {"[model]\ninit = 'xavier'", R"(must be "he", "glorot")"},
      {"[optimizer]\nlearning_rate = nan", "must be a number above 0"},
      {"[validation]\nfraction = 1", "from 0 to below 1"},
      {"[train]\nsteps = 1\nepochs = 1",
       "c.toml:5: train.epochs: train.steps and train.epochs are both"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT(input_error([&] { parse(minimal + fault.first); }), HasSubstr(fault.second));
  }
  EXPECT_THAT(input_error([] { parse(""); }), HasSubstr("names no data"));
  EXPECT_THAT(input_error([] { parse(minimal, {"seed"}); }),
              HasSubstr("--set: 'seed' has no value"));
}

}  // namespace
}  // namespace mlptrain::test
