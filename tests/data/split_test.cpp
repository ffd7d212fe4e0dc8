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

}  // namespace

}  // namespace mlptrain::test
