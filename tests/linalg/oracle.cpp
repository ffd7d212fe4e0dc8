#include "oracle.hpp"

#include <cmath>
#include <random>

namespace mlptrain::test {
namespace {

using linalg::copy_as;
using linalg::transposed;

std::vector<double> unit_vector(size_t size, std::mt19937_64& random) {
  std::vector<double> vector(size);
  std::ranges::generate(vector, [&] { return std::normal_distribution()(random); });
  const double length = std::sqrt(linalg::sum_of_squares({vector.data(), 1, size}));
  std::ranges::for_each(vector, [&](double& x) { x /= length; });
  return vector;
}

// Mixes the entries of every row by the same reflections and plane rotations.
void mix_columns(const Matrix<double>& a, std::mt19937_64& random) {
  const size_t n = a.columns;
  const std::vector<double> normal = unit_vector(n, random);
  std::vector<size_t> partners(3 * n);
  std::ranges::generate(partners, [&] { return random() % n; });
  for (size_t row = 0; row < a.rows; ++row) {
    double* x = a[row];
    for (size_t i = 0; i < partners.size(); ++i) {
      if (const size_t j = i % n, k = partners[i]; j != k) {
        std::tie(x[j], x[k]) = std::pair(0.6 * x[j] + 0.8 * x[k], 0.6 * x[k] - 0.8 * x[j]);
      }
    }
    const double along = std::inner_product(x, x + n, normal.begin(), 0.0);
    for (size_t j = 0; j < n; ++j) {
      x[j] -= 2 * along * normal[j];
    }
  }
}

}  // namespace

std::vector<double> falling_to(double last, size_t count) {
  std::vector<double> values(count, 1);
  for (size_t i = 1; i < count; ++i) {
    values[i] = std::pow(last, static_cast<double>(i) / static_cast<double>(count - 1));
  }
  return values;
}

Matrix<double> with_values(size_t rows, size_t columns, const std::vector<double>& values,
                           size_t seed) {
  std::mt19937_64 random(seed);
  const Matrix<double> turned(columns, rows);
  for (size_t i = 0; i < values.size(); ++i) {
    turned[i][i] = values[i];
  }
  mix_columns(turned, random);
  Matrix<double> a = transposed(turned);
  mix_columns(a, random);
  return a;
}

SparseMatrix sparse_with_values(size_t rows, size_t columns, const std::vector<double>& values) {
  // Values i and i + half share a 2 x 2 block, turned on both sides. Each entry comes in two terms.
  const size_t half = values.size() / 2;
  SparseMatrix a{rows, columns};
  for (size_t row = 0; row < rows; ++row) {
    if (row < values.size()) {
      const auto i = static_cast<std::uint32_t>(row / 2);
      const auto j = static_cast<std::uint32_t>(columns - 1 - i);
      const double first = values[i] * (row % 2 == 0 ? 0.6 : -0.8);
      const double second = values[i + half] * (row % 2 == 0 ? 0.8 : 0.6);
      a.indices.insert(a.indices.end(), {j, i, j, i});
      a.values.insert(a.values.end(), {0.28 * first, 0.96 * first, 0.96 * second, -0.28 * second});
    }
    a.starts.push_back(a.values.size());
  }
  return a;
}

Matrix<double> dense_of(const SparseMatrix& a) {
  Matrix<double> dense(a.rows, a.columns);
  for (size_t row = 0; row < a.rows; ++row) {
    for (size_t entry = a.starts[row]; entry < a.starts[row + 1]; ++entry) {
      dense[row][a.indices[entry]] += a.values[entry];
    }
  }
  return dense;
}

Matrix<double> naive_product(Input<double> a, Input<double> b) {
  const Matrix<double> columns = transposed(b);
  Matrix<double> result(a.rows, b.columns);
  for (size_t i = 0; i < a.rows; ++i) {
    for (size_t j = 0; j < b.columns; ++j) {
      result[i][j] =
          static_cast<double>(std::inner_product(a[i], a[i] + a.columns, columns[j], 0.0L));
    }
  }
  return result;
}

double two_norm(Input<double> a) {
  std::mt19937_64 random(1);
  const Matrix<double> turned = transposed(a);
  const std::vector<double> start = unit_vector(a.columns, random);
  Matrix<double> x = copy_as<double>(Input<double>{start.data(), a.columns, 1});
  double norm = 1;
  for (int round = 0; round < 16 && norm > 0; ++round) {
    x = naive_product(round % 2 == 0 ? a : turned, x);
    norm = std::sqrt(linalg::sum_of_squares(x));
    std::ranges::for_each(x.values(), [&](double& value) { value /= norm; });
  }
  return norm;
}

double distance(Input<double> a, Input<double> b) {
  const Matrix<double> difference(a.rows, a.columns);
  for (size_t row = 0; row < a.rows; ++row) {
    std::transform(a[row], a[row] + a.columns, b[row], difference[row], std::minus());
  }
  return two_norm(difference);
}

double loss_of_orthogonality(Input<double> q) {
  const Matrix<double> gram = naive_product(transposed(q), q);
  for (size_t i = 0; i < gram.rows; ++i) {
    gram[i][i] -= 1;
  }
  return two_norm(gram);
}

double true_residual(Input<double> a, const Decomposition& svd) {
  const Matrix<double> s(svd.s.size(), svd.s.size());
  for (size_t i = 0; i < s.rows; ++i) {
    s[i][i] = svd.s[i];
  }
  const Matrix<double> v = transposed(svd.vt);
  return std::max(distance(naive_product(a, v), naive_product(svd.u, s)),
                  distance(naive_product(transposed(a), svd.u), naive_product(v, s)));
}

template <class T>
Factors qr_in(Input<double> a, size_t all_rows, const linalg::Workers& workers) {
  const size_t k = std::min(all_rows, a.columns);
  const Matrix<T> q(a.rows, k);
  const Matrix<T> r(k, a.columns);
  std::ranges::fill(r.values(), NAN);
  const linalg::QrMethod method = linalg::qr(copy_as<T>(a), q, r, workers);
  return {copy_as<double>(q), copy_as<double>(r), method};
}

template <class T>
Decomposition svd_in(Input<double> a, size_t count, const linalg::Workers& workers) {
  const Matrix<T> u(a.rows, count);
  const Matrix<T> vt(count, a.columns);
  std::vector<T> s(count);
  const linalg::SvdReport report = linalg::svd<T>(copy_as<T>(a), {u, s, vt}, workers);
  return {copy_as<double>(u), {s.begin(), s.end()}, copy_as<double>(vt), report};
}

Decomposition svd_of(const SparseMatrix& a, size_t count) {
  Decomposition svd{{a.rows, count}, std::vector<double>(count), {count, a.columns}};
  svd.report = linalg::svd<double>(a, {svd.u, svd.s, svd.vt}, 2);
  return svd;
}

template Factors qr_in<float>(Input<double>, size_t, const linalg::Workers&);
template Factors qr_in<double>(Input<double>, size_t, const linalg::Workers&);
template Decomposition svd_in<float>(Input<double>, size_t, const linalg::Workers&);
template Decomposition svd_in<double>(Input<double>, size_t, const linalg::Workers&);

}  // namespace mlptrain::test
