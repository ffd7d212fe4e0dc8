#include "kernels/simd/sparse.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/buffer.hpp"
#include "kernels/simd/target.hpp"

namespace mlptrain::test {
namespace {

using simd::Mask;
using simd::StorageOrder;

TEST(Sparse, SkippingZerosKeepsEveryBit) {
  if (simd::lanes() < simd::least_sparse_lanes) {
    GTEST_SKIP() << "this CPU's vectors are too short to skip zeros";
  }
  constexpr size_t side = simd::mask_bits;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (size_t trial = 0; trial < 200; ++trial) {
    const size_t units = 1 + random() % side;
    const size_t rows = 1 + random() % side;
    const size_t columns = round_up(1 + random() % side, simd::lanes());
    const float threshold = uniform(random);
    const Buffer panel(side * side);
    const Buffer vectors(side * side);
    std::ranges::generate(panel.span(),
                          [&] { return std::max(0.0F, uniform(random) - threshold); });
    std::ranges::generate(vectors.span(), [&] { return uniform(random); });

    std::array<Mask, side> by_unit{};
    std::array<Mask, side> by_row{};
    size_t count =
        simd::find_nonzeros({panel.data(), side}, units, rows, by_unit.data(), by_row.data());
    for (size_t i = 0; i < units * rows; ++i) {
      count -= panel.data()[i / rows * side + i % rows] != 0 ? 1 : 0;
    }
    EXPECT_EQ(count, 0);

    for (const StorageOrder order : {StorageOrder::row_major, StorageOrder::column_major}) {
      const bool row_major = order == StorageOrder::row_major;
      const simd::KBlock k_block{panel.data(), side, vectors.data(), row_major ? rows : units,
                                 row_major ? by_unit.data() : by_row.data()};
      const Buffer dense(side * side);
      const Buffer sparse(side * side);
      simd::Product product{.order = order,
                            .k_blocks = {&k_block, 1},
                            .lines = {0, row_major ? units : rows},
                            .columns = columns,
                            .stride = columns,
                            .out = dense.data()};
      simd::multiply(product);
      product.out = sparse.data();
      simd::multiply_sparse(product);
      EXPECT_TRUE(std::ranges::equal(sparse.span(), dense.span())) << trial;
    }
  }
}

}  // namespace
}  // namespace mlptrain::test
