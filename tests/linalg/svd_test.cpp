#include <cmath>
#include <random>

#include "oracle.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

using linalg::SvdMethod;

void expect_values(const Decomposition& svd, const std::vector<double>& values, double floor) {
  for (size_t i = 0; i < svd.s.size(); ++i) {
    const double expected = i < values.size() ? values[i] : 0;
    EXPECT_NEAR(svd.s[i], expected, 1e-7 * expected + floor) << "value " << i;
  }
}

SvdMethod expect_sound_svd(Input<double> a, const Decomposition& svd,
                           const std::vector<double>& values) {
  expect_values(svd, values, 5e-15);
  EXPECT_LE(loss_of_orthogonality(svd.u), 1e-10);
  EXPECT_LE(loss_of_orthogonality(transposed(svd.vt)), 1e-10);
  const double residual = true_residual(a, svd);
  EXPECT_LE(residual, svd.report.method == SvdMethod::randomised ? 1e-7 : 1e-11);
  EXPECT_NEAR(std::log10(svd.report.residual + 1e-14), std::log10(residual + 1e-14), 1);
  if (!values.empty()) {
    const double kept = linalg::sum_of_squares({svd.s.data(), 1, svd.s.size()});
    EXPECT_NEAR(svd.report.explained_variance, kept / linalg::sum_of_squares(a), 1e-12);
  }
  for (size_t i = 0; i < svd.vt.rows; ++i) {
    const auto [low, high] = std::minmax_element(svd.vt[i], svd.vt[i + 1]);
    EXPECT_GE(*high, -*low * (1 - 1e-5));
  }
  return svd.report.method;
}

TEST(Svd, LeavesTheGramMatrixWhenTheKeptValuesSpanTooMuch) {
  for (const int decades : {1, 3, 5, 8}) {
    std::vector<double> values = falling_to(std::pow(10, -decades), 40);
    values.resize(90, values.back() / 2);
    const Matrix<double> a = with_values(400, 90, values);
    EXPECT_EQ(expect_sound_svd(a, svd_in<double>(a, 40), values),
              decades < 4 ? SvdMethod::gram : SvdMethod::qr);
  }
}

TEST(Svd, IsAccurateForAnyShapeRankAndCount) {
  std::mt19937_64 random(3);
  for (size_t seed = 0; seed < 120; ++seed) {
    const size_t m = 1 + random() % (seed % 20 == 0 ? 3000 : 60);
    const size_t n = 1 + random() % 60;
    const size_t rank = seed % 3 == 0 ? random() % std::min(m, n) : std::min(m, n);
    const size_t count = 1 + random() % std::min(m, n);
    const std::vector<double> values = falling_to(std::pow(0.1, random() % 10), rank);
    SCOPED_TRACE(testing::Message() << m << " x " << n << ", seed " << seed);
    const Matrix<double> a = with_values(m, n, values, seed);
    expect_sound_svd(a, svd_in<double>(a, count, {1 + seed % 2}), values);
    expect_values(svd_in<float>(a, count), values, 2e-7);
  }
}

TEST(Svd, SeparatesCloseAndEqualValuesOfALargeGramMatrix) {
  for (const double gap : {1e-3, 1e-10, 0.0}) {
    std::vector<double> values = falling_to(0.5, 520);
    values[5] = values[4] - gap;
    const Matrix<double> a = with_values(540, 520, values);
    EXPECT_EQ(expect_sound_svd(a, svd_in<double>(a, 30, {3}), values), SvdMethod::gram);
  }
}

TEST(Svd, TakesFewValuesOfALargeMatrixByTheRandomisedMethod) {
  for (const std::vector<double>& values :
       {falling_to(1e-12, 900), falling_to(1e-100, 100), falling_to(1, 3)}) {
    const Matrix<double> a = with_values(1100, 1000, values);
    EXPECT_EQ(expect_sound_svd(a, svd_in<double>(a, 8), values), SvdMethod::randomised);
  }
}

TEST(Svd, SparseInputGivesTheKnownValuesByEachMethod) {
  const auto method_for = [](size_t m, size_t n, const std::vector<double>& values, size_t count) {
    const SparseMatrix a = sparse_with_values(m, n, values);
    return expect_sound_svd(dense_of(a), svd_of(a, count), values);
  };
  EXPECT_EQ(method_for(300, 100, falling_to(0.01, 100), 30), SvdMethod::gram);
  EXPECT_EQ(method_for(100, 300, falling_to(1e-8, 100), 100), SvdMethod::qr);
  EXPECT_EQ(method_for(6, 4, falling_to(0.1, 4), 4), SvdMethod::gram);
  EXPECT_EQ(method_for(1000, 1100, falling_to(1e-3, 1000), 5), SvdMethod::randomised);
  EXPECT_EQ(method_for(5, 4, {}, 2), SvdMethod::qr);
}

TEST(Svd, FindsEveryCopyOfARepeatedValueInAMatrixTooLargeToMakeDense) {
  std::vector<double> values = falling_to(1e-20, 400);
  std::fill_n(values.begin(), 20, 1);
  const Decomposition svd = svd_of(sparse_with_values(24'000, 24'000, values), 22);
  EXPECT_EQ(svd.report.method, SvdMethod::randomised);
  expect_values(svd, values, 0);
}

TEST(Svd, SeparatesTheCloseAndEqualValuesOfASparseMatrixBelowAnOutlier) {
  for (const double first : {1.0, 3.0, 100.0}) {
    std::vector<double> values = falling_to(0.3, 2000);
    values[0] = first;
    values[4] = values[3] = values[2];
    const SparseMatrix a = sparse_with_values(2100, 2000, values);
    const Decomposition svd = svd_of(a, 8);
    EXPECT_EQ(svd.report.method, SvdMethod::randomised);
    EXPECT_LE(svd.report.residual, 1e-7);
    EXPECT_LE(loss_of_orthogonality(svd.u), 1e-10);
    for (size_t i = 0; i < svd.s.size(); ++i) {
      EXPECT_NEAR(svd.s[i], values[i], 1e-11) << first << ", value " << i;
    }
  }
}

TEST(Svd, CopesWithSquaresThatOverflowOrVanish) {
  for (const double scale : {1e-300, 1e-160, 1e160, 1e300}) {
    const std::vector<double> values{scale, scale / 2, scale / 4};
    expect_values(svd_in<double>(with_values(20, 5, values), 3), values, 0);
  }
}

TEST(Svd, RefusesBadInput) {
  const Matrix<double> a = with_values(3, 9, {1, 1, 1});
  EXPECT_THAT(input_error([&] { svd_in<double>(a, 4); }), HasSubstr("Ask for 1 to 3"));
  EXPECT_THAT(input_error([&] { svd_in<double>(a.row_range({}), 1); }), HasSubstr("empty"));
  a[2][7] = INFINITY;
  EXPECT_THAT(input_error([&] { svd_in<float>(a, 1); }), HasSubstr("row 3, column 8"));
  SparseMatrix sparse = sparse_with_values(4, 4, {1, NAN});
  EXPECT_THAT(input_error([&] { svd_of(sparse, 1); }), HasSubstr("NaN"));
  sparse.indices[0] = 4;
  EXPECT_THAT(input_error([&] { svd_of(sparse, 1); }), HasSubstr("out of range"));
}

}  // namespace
}  // namespace mlptrain::test
