// Every test here runs on all ranks at once. A test of the commands launches this program.

#include <cmath>

#include "oracle.hpp"
#include "support/files.hpp"
#include "support/ranks.hpp"

namespace mlptrain::test {
namespace {

// Unequal parts. Among three ranks or more, the second has no rows.
Range my_rows(size_t rows) {
  const auto cut = [&](size_t rank) {
    const size_t place = rank == 2 && world.size() > 2 ? 1 : rank;
    return rows * place * place / (world.size() * world.size());
  };
  return {cut(world.rank()), cut(world.rank() + 1)};
}

TEST(Ranks, AgreeWithOneOnAQr) {
  struct Case {
    size_t m, n;
    double last, scale;
  };
  // The scale sends a well-conditioned matrix, whose Q is sharply defined, to Householder.
  for (const auto [m, n, last, scale] : {Case{900, 20, 0.9, 1},
                                         {900, 20, 0.01, 1},
                                         {5000, 9, 0.1, 1e-150},
                                         {25, 20, 0.1, 1},
                                         {7, 20, 0.5, 1},
                                         {1, 1, 1, 1}}) {
    std::vector<double> values = falling_to(last, std::min(m, n));
    std::ranges::for_each(values, [factor = scale](double& x) { x *= factor; });
    const Matrix<double> a = with_values(m, n, values);
    const Factors alone = qr_in<double>(a, m, {});
    const Factors shared = qr_in<double>(a.row_range(my_rows(m)), m, {1, world});
    EXPECT_EQ(shared.method, alone.method);
    EXPECT_LE(distance(shared.q, alone.q.row_range(my_rows(m))), 1e-12) << m << " x " << n;
    EXPECT_LE(distance(shared.r, alone.r), 1e-13 * scale) << m << " x " << n;
  }
}

TEST(Ranks, AgreeWithOneOnAnSvd) {
  struct Case {
    size_t m, n;
    double last;
    size_t count;
    linalg::SvdMethod method;
  };
  using enum linalg::SvdMethod;
  for (const auto [m, n, last, count, method] : {Case{200, 30, 0.1, 10, gram},
                                                 {30, 200, 1e-3, 30, gram},
                                                 {40, 30, 1e-5, 30, qr},
                                                 {2, 3, 0.5, 2, gram},
                                                 {1100, 1000, 1e-30, 4, randomised}}) {
    const Matrix<double> a = with_values(m, n, falling_to(last, std::min(m, n)));
    const Decomposition alone = svd_in<double>(a, count, {});
    const Decomposition shared = svd_in<double>(a.row_range(my_rows(m)), count, {1, world});
    EXPECT_EQ(shared.report.method, method);
    EXPECT_THAT(shared.s, testing::Pointwise(testing::DoubleNear(1e-14), alone.s));
    EXPECT_LE(distance(shared.u, alone.u.row_range(my_rows(m))), 1e-9) << m << " x " << n;
    EXPECT_LE(distance(shared.vt, alone.vt), 1e-9) << m << " x " << n;
  }
}

TEST(Ranks, AllHearOfOneRanksBadValue) {
  const Matrix<double> a = with_values(50, 4, falling_to(0.5, 4));
  a[49][2] = NAN;
  const Input<double> mine = a.row_range(my_rows(50));
  EXPECT_THAT(input_error([&] { qr_in<double>(mine, 50, {1, world}); }), HasSubstr("row 50"));
  EXPECT_THAT(input_error([&] { svd_in<double>(mine, 2, {1, world}); }), HasSubstr("row 50"));
  EXPECT_THAT(input_error([&] {
                svd_in<double>(mine, 1 + world.rank(), {1, world});
              }),
              HasSubstr("the ranks give from 1 to"));
}

}  // namespace
}  // namespace mlptrain::test
