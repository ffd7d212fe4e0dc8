#include <cmath>

#include "oracle.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using nlohmann::json;
using testing::DoubleNear;
using testing::Pointwise;

class Factoring : public InScratchFolder {
 protected:
  static Array array_of(const char* name, const std::vector<size_t>& shape,
                        const Matrix<double>& a) {
    return {name, shape, {a.values().begin(), a.values().end()}};
  }

  static json run(Words words, size_t ranks = 1) {
    words.insert(words.end(), {"-o", "out.h5", "--json"});
    return json::parse(succeed(words, ranks).out);
  }

  static Matrix<double> result(const char* name, size_t columns) {
    const std::vector<double> values = read_array("out.h5", name);
    return linalg::copy_as<double>(Input<double>{values.data(), values.size() / columns, columns});
  }

  static std::string refusal(Words words, size_t ranks = 1) {
    words.insert(words.end(), {"-o", "out.h5"});
    const Exit exit = mlptrain(words, ranks);
    EXPECT_EQ(exit.code, 2) << exit.err;
    EXPECT_EQ(exit.err.find("error:"), exit.err.rfind("error:"));
    EXPECT_THAT(names_in("."), Not(testing::Contains(HasSubstr("out.h5"))));
    return exit.err;
  }
};

TEST_F(Factoring, QrOfATableMatchesOneWorkedByHand) {
  write_file("a.csv", "u;v\n3,0;-1\n4,0;7\n");
  EXPECT_EQ(run({"qr", "a.csv"})["precision"], "float64");
  EXPECT_THAT(read_array("out.h5", "/Q"), Pointwise(DoubleNear(1e-14), {0.6, -0.8, 0.8, 0.6}));
  EXPECT_THAT(read_array("out.h5", "/R"), Pointwise(DoubleNear(1e-14), {5.0, 5.0, 0.0, 5.0}));
}

TEST_F(Factoring, AStackIsSpreadOverMoreRanksThanItHasMatrices) {
  const Matrix<double> a = with_values(60, 4, falling_to(0.1, 4));
  for (size_t row = 30; row < 60; ++row) {
    a[row][2] = 0;
  }
  write_arrays("a.h5", {array_of("/A", {2, 30, 4}, a)});
  const json report = run({"qr", "a.h5"}, 3);
  EXPECT_EQ(report["method"], "mixed");
  EXPECT_GT(report["compute_seconds"], 0);
  const Matrix<double> q = result("/Q", 4);
  const Matrix<double> r = result("/R", 4);
  for (size_t i = 0; i < 2; ++i) {
    const Range rows{30 * i, 30 * i + 30};
    EXPECT_LE(distance(naive_product(q.row_range(rows), r.row_range({4 * i, 4 * i + 4})),
                       a.row_range(rows)),
              1e-14);
  }
}

TEST_F(Factoring, SvdOnTwoRanksFindsTheKnownValuesOfANamedArray) {
  const Matrix<double> a = with_values(41, 7, {4, 2, 1});
  write_arrays("a.h5", {array_of("/A", {41, 7}, a), array_of("/B", {7, 41}, a)});
  EXPECT_THAT(refusal({"svd", "a.h5", "--rank", "2"}), HasSubstr("--array"));
  const json report = run({"svd", "a.h5", "--rank", "2", "--array", "A"}, 2);
  EXPECT_EQ(report["method"], "gram");
  EXPECT_NEAR(report["explained_variance"], 20.0 / 21, 1e-14);
  const Decomposition svd{result("/U", 2), read_array("out.h5", "/S"), result("/Vt", 7)};
  EXPECT_THAT(svd.s, Pointwise(DoubleNear(1e-14), {4.0, 2.0}));
  EXPECT_LE(true_residual(a, svd), 1e-14);
}

TEST_F(Factoring, SvdTakesALibsvmFileWithoutItsLabels) {
  write_file("a.txt", "1 1:3 900000:4\n-1 2:-2\n1 3:1\n");
  EXPECT_EQ(run({"svd", "a.txt", "--rank", "2"})["shape"], json({3, 900'000}));
  EXPECT_THAT(read_array("out.h5", "/S"), Pointwise(DoubleNear(1e-14), {5.0, 2.0}));
  EXPECT_THAT(read_array("out.h5", "/U"),
              Pointwise(DoubleNear(1e-14), {1.0, 0.0, 0.0, -1.0, 0.0, 0.0}));
}

TEST_F(Factoring, AMatrixIsTransposedOnlyOnRequest) {
  constexpr size_t wide = 1'100'000;
  const Matrix<double> a(2, wide);
  a[0][0] = 3;
  a[1][wide - 1] = 2;
  write_arrays("a.h5", {array_of("/A", {2, wide}, a)});
  EXPECT_EQ(run({"svd", "a.h5", "--rank", "2"})["shape"], json({2, wide}));
  EXPECT_THAT(read_array("out.h5", "/U"), Pointwise(DoubleNear(1e-14), {1.0, 0.0, 0.0, 1.0}));
  write_arrays("b.h5", {array_of("/A", {5, 3, 2}, with_values(5, 6, {1}))});
  EXPECT_EQ(run({"qr", "b.h5", "--set", "data.samples=columns"})["shape"], json({2, 5, 3}));
}

TEST_F(Factoring, BadInputGetsOneClearError) {
  write_file("a.csv", "u,v\n1,2\n3,4\n5,7\n");
  EXPECT_THAT(refusal({"svd", "a.csv", "--rank", "3"}),
              AllOf(HasSubstr("a.csv"), HasSubstr("1 to 2")));
  write_file("a.csv", "u,v\n1,2\n3,4\n5,seven\n");
  EXPECT_THAT(refusal({"qr", "a.csv"}), AllOf(HasSubstr("a.csv:4"), HasSubstr("'v' is 'seven'")));
  std::string sparse;
  for (int row = 0; row < 300'000; ++row) {
    sparse += "1 1000000:1\n";
  }
  write_file("a.txt", sparse);
  EXPECT_THAT(refusal({"qr", "a.txt"}), HasSubstr("TB of memory"));
  write_arrays("a.h5", {{"/A", {0, 3}, {}}});
  EXPECT_THAT(refusal({"qr", "a.h5"}), HasSubstr("empty"));
  write_arrays("b.h5", {{"/A", {3, 2}, {1, 2, 3, 4, 5, NAN}}});
  EXPECT_THAT(refusal({"qr", "b.h5"}, 2),
              AllOf(HasSubstr("b.h5"), HasSubstr("column 2"), HasSubstr("NaN")));
}

TEST_F(Factoring, TheTestsThatNeedSeveralRanksPass) {
  for (const size_t ranks : {2, 3}) {
    const Exit exit = Process({}, ranks, LINALG_RANK_TESTS).wait();
    EXPECT_EQ(exit.code, 0) << exit.out << exit.err;
    EXPECT_THAT(exit.out, HasSubstr("PASSED"));
  }
}

}  // namespace
}  // namespace mlptrain::test
