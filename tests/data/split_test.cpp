#include "data/split.hpp"
#include <gtest/gtest.h>
#include <random>

namespace mlptrain::test {
namespace {

TEST(Split, GivesEachClassItsShareButNeverItsLastRow) {
  std::mt19937_64 random(1);
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::vector<float> labels(60 + random() % 300);
    std::generate(labels.begin(), labels.end(),
                  [&] { return static_cast<float>(random() % 6 * (random() % 2)); });
    labels[0] = 6;
    const size_t count = 1 + random() % (labels.size() / 3);
    const TableView table{labels.data(), labels.size(), 1};
    const std::vector<bool> held = stratified_rows(table, 0, count, seed);
    EXPECT_EQ(std::count(held.begin(), held.end(), true), count);
    EXPECT_FALSE(held[0]);
    const std::vector<size_t> sizes = count_classes(table, 0);
    std::vector<double> taken(sizes.size());
    for (size_t row = 0; row < labels.size(); ++row) {
      taken[static_cast<size_t>(labels[row])] += held[row] ? 1 : 0;
    }
    for (size_t label = 0; label < sizes.size(); ++label) {
      EXPECT_NEAR(taken[label],
                  static_cast<double>(count * sizes[label]) / static_cast<double>(labels.size()),
                  2);
    }
  }
}

TEST(Split, FoldsHoldEachRowOnceAndEachClassEvenly) {
  std::mt19937_64 random(2);
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::vector<float> labels(20 + random() % 200);
    std::generate(labels.begin(), labels.end(), [&] { return static_cast<float>(random() % 4); });
    const TableView table{labels.data(), labels.size(), 1};
    const size_t folds = 2 + random() % 9;
    const bool stratifies = seed % 3 == 0;
    std::vector<int> times_held(labels.size());
    for (size_t fold = 0; fold < folds; ++fold) {
      const std::vector<bool> held =
          fold_rows(table, stratifies ? std::optional<size_t>(0) : std::nullopt, seed % 3 == 1,
                    {fold, folds}, seed);
      std::vector<double> taken(4);
      for (size_t row = 0; row < labels.size(); ++row) {
        times_held[row] += held[row] ? 1 : 0;
        taken[static_cast<size_t>(labels[row])] += held[row] ? 1 : 0;
      }
      const auto share = [&](auto rows) {
        return static_cast<double>(rows) / static_cast<double>(folds);
      };
      EXPECT_NEAR(taken[0] + taken[1] + taken[2] + taken[3], share(labels.size()), 1);
      for (size_t label = 0; stratifies && label < 4; ++label) {
        EXPECT_NEAR(taken[label], share(std::ranges::count(labels, label)), 1);
      }
    }
    EXPECT_EQ(times_held, std::vector(labels.size(), 1));
  }
}

}  // namespace

}  // namespace mlptrain::test
