#include <omp.h>
#include <cmath>
#include <random>

#include "oracle.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

using linalg::QrMethod;

template <class T>
QrMethod expect_sound_qr(Input<double> a, size_t threads = 2) {
  const auto [q, r, method] = qr_in<T>(a, a.rows, {threads});
  EXPECT_LE(loss_of_orthogonality(q), 100 * epsilon_of<T>);
  EXPECT_LE(distance(naive_product(q, r), a), 100 * epsilon_of<T> * two_norm(a));
  for (size_t i = 0; i < r.rows; ++i) {
    EXPECT_GE(r[i][i], 0);
    EXPECT_EQ(static_cast<size_t>(std::count(r[i], r[i] + i, 0.0)), i);
  }
  return method;
}

TEST(Qr, IsAccurateAtEveryCondition) {
  for (const int decades : {0, 1, 2, 3, 4, 6, 7, 8, 9, 12, 15}) {
    SCOPED_TRACE(decades);
    const Matrix<double> a = with_values(3000, 60, falling_to(std::pow(10, -decades), 60));
    const QrMethod in_double = expect_sound_qr<double>(a);
    const QrMethod in_float = expect_sound_qr<float>(a);
    EXPECT_TRUE(decades > 6 || in_double == QrMethod::cholesky);
    EXPECT_TRUE(decades > 2 || in_float == QrMethod::cholesky);
    EXPECT_TRUE(decades < 12 || in_double == QrMethod::householder);
  }
}

TEST(Qr, IsAccurateForAnyShapeRankAndSpectrum) {
  std::mt19937_64 random(7);
  for (size_t seed = 0; seed < 200; ++seed) {
    const size_t m = 1 + random() % (seed % 10 == 0 ? 5000 : 90);
    const size_t n = 1 + random() % 40;
    std::vector<double> values(seed % 3 == 0 ? random() % std::min(m, n) : std::min(m, n), 1);
    for (size_t small = random() % 4; small > 0 && !values.empty(); --small) {
      values[random() % values.size()] = std::pow(0.5, random() % 30);
    }
    SCOPED_TRACE(testing::Message() << m << " x " << n << ", seed " << seed);
    const Matrix<double> a = with_values(m, n, values, seed);
    expect_sound_qr<double>(a, 1 + seed % 2);
    expect_sound_qr<float>(a, 1 + seed % 2);
  }
}

TEST(Qr, CopesWithSquaresThatOverflowOrVanish) {
  const Matrix<double> a = with_values(50, 5, falling_to(0.1, 5));
  const Factors plain = qr_in<double>(a, 50, {});
  for (const double scale : {1e-300, 1e-160, 1e160, 1e300}) {
    const Matrix<double> scaled = linalg::copy_as<double>(a);
    std::ranges::for_each(scaled.values(), [&](double& x) { x *= scale; });
    EXPECT_LE(distance(qr_in<double>(scaled, 50, {}).q, plain.q), 1e-13) << scale;
  }
}

TEST(Qr, AStackGivesEachMatrixTheBitsThatItGetsAlone) {
  const Matrix<double> a(5 * 40, 6);
  for (size_t i = 0; i < 5; ++i) {
    copy(with_values(40, 6, falling_to(0.1, i == 3 ? 2 : 6), i), a.row_range({i * 40, a.rows}));
  }
  const Matrix<double> q(5 * 40, 6);
  const Matrix<double> r(5 * 6, 6);
  EXPECT_EQ(linalg::qr_stack(5, a, q, r, 2), 4);
  for (size_t i = 0; i < 5; ++i) {
    const Factors alone = qr_in<double>(a.row_range({i * 40, i * 40 + 40}), 40, {});
    EXPECT_EQ(distance(alone.q, q.row_range({i * 40, i * 40 + 40})), 0);
    EXPECT_EQ(distance(alone.r, r.row_range({i * 6, i * 6 + 6})), 0);
  }
  linalg::qr_stack(5, a, a, r, 2);
  EXPECT_EQ(distance(a, q), 0);
}

TEST(Qr, RepeatsItsBitsAndLeavesTheThreadCountAlone) {
  const Matrix<double> a = with_values(300, 200, falling_to(0.01, 200));
  const int before = omp_get_max_threads();
  omp_set_num_threads(5);
  EXPECT_EQ(distance(qr_in<float>(a, 300, {2}).q, qr_in<float>(a, 300, {2}).q), 0);
  EXPECT_EQ(omp_get_max_threads(), 5);
  omp_set_num_threads(before);
}

TEST(Qr, RefusesBadInput) {
  const Matrix<double> a = with_values(9, 3, {1, 1, 1});
  EXPECT_THAT(input_error([&] { qr_in<double>(a, 2, {}); }), HasSubstr("Make it 9 x 3"));
  EXPECT_THAT(input_error([&] { qr_in<double>(a.row_range({}), 0, {}); }), HasSubstr("empty"));
  a[0][0] = a[1][0] = 3e38;
  EXPECT_THAT(input_error([&] { qr_in<float>(a, 9, {}); }), HasSubstr("overflow float32"));
  a[4][1] = NAN;
  EXPECT_THAT(input_error([&] { qr_in<double>(a, 9, {}); }),
              HasSubstr("row 5, column 2: the value is NaN"));
}

}  // namespace
}  // namespace mlptrain::test
