#include "data/groups.hpp"

#include <numeric>

#include "data/row_reader.hpp"
#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

TEST(GroupSplits, FoldsHoldEveryGroupOnceAndAHoldOutLeavesBothSidesSome) {
  for (size_t seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    const size_t count = 2 + seed % 40;
    Groups groups;
    std::vector<size_t> sizes;
    for (size_t group = 0; group < count; ++group) {
      sizes.push_back(static_cast<size_t>(std::pow(200, dice.uniform(0, 1))));
      for (size_t row = 0; row < sizes.back(); ++row) {
        groups.add(group);
      }
    }
    const auto rows_in = [&](const std::vector<bool>& held) {
      return std::inner_product(held.begin(), held.end(), sizes.begin(), 0.0);
    };
    const double rows = rows_in(std::vector(count, true));
    const auto largest = static_cast<double>(std::ranges::max(sizes));
    const std::optional<std::uint64_t> order = seed % 3 > 0 ? std::optional(seed) : std::nullopt;
    const size_t folds = std::min(count, 2 + seed % 7);
    std::vector<size_t> times(count);
    for (size_t fold = 0; fold < folds; ++fold) {
      const std::vector<bool> held = groups.hold_out_fold({fold, folds}, order, SIZE_MAX);
      EXPECT_GT(rows_in(held), 0);
      EXPECT_NEAR(rows_in(held), rows / static_cast<double>(folds), 1.5 * largest);
      std::ranges::transform(times, held, times.begin(), std::plus());
    }
    EXPECT_THAT(times, testing::Each(1));

    const double wanted = std::ceil(rows * dice.uniform(0, 1));
    const std::vector<bool> held = groups.hold_out(static_cast<size_t>(wanted), order);
    EXPECT_THAT(rows_in(held),
                AllOf(testing::Gt(0), testing::Lt(rows), testing::DoubleNear(wanted, largest)));
    EXPECT_TRUE(order || held.back());
  }
}

TEST(RowNumbers, CountTheRowsThatWereDropped) {
  const std::vector<size_t> dropped{0, 1, 4, 7};
  std::vector<size_t> numbers(5);
  std::ranges::generate(numbers,
                        [&, kept = size_t{0}]() mutable { return row_number(kept++, dropped); });
  EXPECT_THAT(numbers, ElementsAre(3, 4, 6, 7, 9));
}

}  // namespace
}  // namespace mlptrain::test
