#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "data/borehole.hpp"
#include "data/row_ranges.hpp"
#include "data/sampler.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

std::vector<size_t> in_order(size_t count) {
  std::vector<size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<size_t> shuffled(size_t count, std::uint64_t seed) {
  std::vector<size_t> indices = in_order(count);
  std::transform(indices.begin(), indices.end(), indices.begin(),
                 Permutation(count, Random(seed, Stream::order)));
  return indices;
}

std::vector<size_t> sorted(std::vector<size_t> indices) {
  std::sort(indices.begin(), indices.end());
  return indices;
}

// The rows of some steps, with the shares of all workers put back together.
std::vector<size_t> rows_of(const Order& order, Range steps, size_t workers = 1) {
  const Buffer values(order.rows);
  std::vector<Sampler> samplers;
  for (size_t worker = 0; worker < workers; ++worker) {
    samplers.emplace_back(ResidentRows{{values.data(), order.rows, 1}, {0, order.shards}}, order,
                          share(order.batch_size, {worker, workers}), 0);
  }
  std::vector<size_t> rows;
  for (size_t step = steps.begin; step < steps.end; ++step) {
    for (Sampler& sampler : samplers) {
      const Batch batch = sampler.tiles(step).front();
      EXPECT_EQ(batch.global_rows, order.rows_before(step + 1) - order.rows_before(step));
      for (const float* row : batch.rows) {
        rows.push_back(row - values.data());
      }
    }
  }
  return rows;
}

TEST(Permutation, IsOneToOneAtEverySize) {
  for (size_t count = 1; count < 70'000; count += count < 300 ? 1 : count / 3) {
    ASSERT_EQ(sorted(shuffled(count, count)), in_order(count));
  }
}

TEST(Permutation, MixesNeighboursApart) {
  // A chi-squared test of where consecutive positions land, on a 16 x 16 grid.
  for (const size_t count : {5'000, 90'000}) {
    const std::vector<size_t> indices = shuffled(count, 3);
    std::array<double, 256> cells{};
    for (size_t i = 1; i < count; ++i) {
      ++cells[indices[i - 1] * 16 / count * 16 + indices[i] * 16 / count];
    }
    const double expected = static_cast<double>(count) / 256;
    double statistic = 0;
    for (const double cell : cells) {
      statistic += std::pow(cell - expected, 2) / expected;
    }
    EXPECT_NEAR(statistic, 225, 5 * std::sqrt(2 * 225));
  }
}

TEST(Permutation, NeverChanges) {
  // A checkpoint holds no random state, so a resume after an upgrade depends on this order.
  EXPECT_THAT(shuffled(10, 1), ElementsAre(6, 3, 0, 9, 7, 1, 4, 8, 2, 5));
  EXPECT_EQ(Permutation(1'000'000'000'000, Random(1, Stream::order))(5), 170991423949);
}

TEST(Sampler, TakesEveryRowOnceAnEpochInANewOrder) {
  const Order order{103, 10, Shuffle::epoch, false, 5};
  EXPECT_EQ(sorted(rows_of(order, {0, 11})), in_order(103));
  EXPECT_EQ(sorted(rows_of(order, {11, 22})), in_order(103));
  EXPECT_NE(rows_of(order, {0, 11}), rows_of(order, {11, 22}));
}

TEST(Sampler, CanShuffleOnceOrNeverAndDropTheShortBatch) {
  const Order once{103, 10, Shuffle::once, true, 5};
  EXPECT_EQ(rows_of(once, {0, 10}), rows_of(once, {10, 20}));
  EXPECT_NE(rows_of(once, {0, 10}), in_order(100));
  EXPECT_EQ(rows_of({103, 10, Shuffle::never, true, 5}, {10, 20}), in_order(100));
}

TEST(Sampler, GivesTheSameBatchesOnAnyWorkersFromAnyStep) {
  const Order order{53, 5, Shuffle::epoch, false, 9};
  const std::vector<size_t> all = rows_of(order, {0, 40});
  const auto skipped = static_cast<std::ptrdiff_t>(order.rows_before(17));
  for (const size_t workers : {1, 2, 3, 7}) {
    EXPECT_EQ(rows_of(order, {17, 40}, workers), std::vector(all.begin() + skipped, all.end()));
  }
}

TEST(Sampler, TakesEveryRowOnceWithAnyShardsAndWindows) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const size_t shards = 1 + random() % 5;
    const size_t batch = shards * (1 + random() % 4);
    const Order order{
        batch + random() % 3000, batch, static_cast<Shuffle>(random() % 3), false, random(), shards,
        random() % 700};
    const Range second_epoch{order.steps_per_epoch(), 2 * order.steps_per_epoch()};
    const std::vector<size_t> rows = rows_of(order, second_epoch);
    ASSERT_EQ(sorted(rows), in_order(order.rows)) << trial;
    ASSERT_EQ(rows_of(order, second_epoch, 3), rows) << trial;
    for (size_t slot = 0; slot < batch; ++slot) {
      ASSERT_EQ(owner_of(rows[slot], order.rows, shards), slot / (batch / shards)) << trial;
    }
  }
}

TEST(Sampler, DrawsAWindowFromBlocksAllOverItsShard) {
  const Order order{64'000, 10, Shuffle::epoch, false, 1, 1, 6400};
  std::set<size_t> blocks;
  for (const size_t row : rows_of(order, {0, 640})) {
    blocks.insert(row / 100);
  }
  EXPECT_EQ(blocks.size(), 64);
  EXPECT_GT(*blocks.rbegin() - *blocks.begin(), 500);
}

TEST(RowRanges, SplitsEveryRowToOneSide) {
  for (const size_t held : {0, 1, 77, 2500, 4999, 5000}) {
    const Split split = hold_out_runs({0, 5000}, held, 3);
    std::vector<size_t> rows;
    for (const RowRanges& side : {split.kept, split.held}) {
      for (size_t part = 0; part < 7; ++part) {
        side.for_each_run(share(side.size(), {part, 7}), [&](size_t, Range run) {
          for (size_t row = run.begin; row < run.end; ++row) {
            rows.push_back(row);
          }
        });
      }
    }
    EXPECT_EQ(split.held.size(), held);
    EXPECT_EQ(sorted(rows), in_order(5000));
  }
}

TEST(Sampler, NeverChanges) {
  EXPECT_THAT(rows_of({20, 4, Shuffle::epoch, false, 1}, {5, 6}), ElementsAre(1, 12, 11, 14));
  EXPECT_THAT(rows_of({2000, 4, Shuffle::epoch, false, 1, 2, 300}, {700, 701}),
              ElementsAre(893, 610, 1835, 1482));
}

TEST(Borehole, GivesTheKnownFlowAtTheCentreOfItsRanges) {
  EXPECT_NEAR(borehole_flow({0.1, 25050, 89335, 1050, 89.55, 760, 1400, 10950}), 70.8729, 1e-4);
}

}  // namespace
}  // namespace mlptrain::test
