#include "config/sweep.hpp"

#include <set>

#include "config/describe.hpp"
#include "store/record.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

Config parse_sweep(const std::string& lines, const std::vector<std::string>& overrides = {}) {
  return parse_config("data.builtin = 'borehole'\ntrain.epochs = 2\n[sweep]\n" + lines,
                      "/project/c.toml", overrides);
}

TEST(Sweep, IsTheOnlyChangeThatItsKeysMake) {
  const auto changes = [](const std::string& before, const std::string& now) {
    const Settings settings = settings_of(parse_sweep(before));
    std::vector<std::string> phrases;
    for (const ChangedKey& key :
         changed_keys({settings, settings}, parse_sweep(now), true, false)) {
      phrases.push_back(key.name + " was " + (key.before ? to_toml(*key.before) : "not set") +
                        " and is " + (key.now ? to_toml(*key.now) : "not set"));
    }
    return phrases;
  };
  using testing::StartsWith;
  EXPECT_THAT(changes("", "seed = [4, 5]"), ElementsAre("sweep.seed was not set and is [4, 5]"));
  EXPECT_THAT(changes("seed = [4, 5]", ""), ElementsAre("sweep.seed was [4, 5] and is not set"));
  EXPECT_THAT(changes("seed = [4, 5]", "seed = [6, 5]"), ElementsAre(StartsWith("sweep.seed")));
  EXPECT_THAT(changes("", "like = ['keras', 'matlab']"), ElementsAre(StartsWith("sweep.like")));
  EXPECT_THAT(changes("like = ['keras', 'matlab']", ""), ElementsAre(StartsWith("sweep.like")));
}

std::set<std::string> all_members(const Config& config) {
  std::set<std::string> members;
  for (size_t member = 0; member < count_candidates(config); ++member) {
    members.insert(write_config(candidate_config(config, member)));
  }
  return members;
}

TEST(Sweep, CoversItsGridWithAnyKindOfKey) {
  const Config config = parse_sweep(
      "'model.hidden' = [[4], [8, 8]]\nseed = [1, 2, 3]\ntrain.steps = [5, 6]\ndata.file = "
      "['a.csv']");
  EXPECT_EQ(all_members(config).size(), 12);
  const Config last = candidate_config(config, 11);
  EXPECT_THAT(last.model.hidden, ElementsAre(8, 8));
  EXPECT_THAT(last.data.files, ElementsAre("/project/a.csv"));
  EXPECT_EQ(last.seed, 3);
  EXPECT_EQ(last.train.steps, 6);
  EXPECT_EQ(last.train.epochs, 0);
  EXPECT_FALSE(last.has_members());
  EXPECT_EQ(all_members(parse_config(write_config(config), "/elsewhere/c.toml", {})),
            all_members(config));
}

TEST(Sweep, DrawsDistinctCombinationsFromItsSeed) {
  const std::string lines = "seed = [1, 2, 3, 4, 5]\ntrain.batch_size = [1, 2, 3, 4]\nsamples = 15";
  EXPECT_EQ(all_members(parse_sweep(lines)).size(), 15);
  EXPECT_NE(all_members(parse_sweep(lines)),
            all_members(parse_sweep(lines, {"sweep.sample_seed=1"})));
  EXPECT_EQ(count_candidates(parse_sweep(lines, {"seed=9"})), 4);
}

TEST(Sweep, DrawsFromRanges) {
  const Config config = parse_sweep(
      "'optimizer.learning_rate' = {log_uniform = [1e-6, 1]}\ntrain.batch_size.uniform = [2, "
      "4]\nsamples = 400");
  std::set<size_t> batches;
  double below_the_middle = 0;
  for (size_t member = 0; member < 400; ++member) {
    const Config alone = candidate_config(config, member);
    batches.insert(alone.train.batch_size);
    below_the_middle += alone.optimizer.learning_rate < 1e-3 ? 1 : 0;
  }
  EXPECT_THAT(batches, ElementsAre(2, 3, 4));
  EXPECT_NEAR(below_the_middle, 200, 40);
}

TEST(Sweep, NamesTheLineOfEachFault) {
  for (const auto& fault : std::vector<std::pair<std::string, std::string>>{
           {"'optimizer.learning_rat' = [1]", "Did you mean 'optimizer.learning_rate'"},
           {"seed = 3", "must be a list"},
           {"seed = []", "must be a list"},
           {"train.batch_size = [8, 0]", "train.batch_size is 0"},
           {"checkpoint.keep = [2, 3]", "all members share"},
           {"samples = 3", "no key to vary"},
           {"seed.uniform = [1, 9]", "add samples"},
           {"seed.log_uniform = [0, 9]\nsamples = 2", "above 0"}}) {
    EXPECT_THAT(input_error([&] { parse_sweep(fault.first); }),
                AllOf(HasSubstr("c.toml:4"), HasSubstr(fault.second)));
  }
  EXPECT_THAT(input_error([] { parse_sweep("seed = [1, 2]", {"ensemble.members=60000"}); }),
              HasSubstr("it makes 120,000 members"));
}

}  // namespace
}  // namespace mlptrain::test
