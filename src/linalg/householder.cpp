#include "linalg/linalg.hpp"

#include <cmath>
#include "linalg/fortran.hpp"
#include "linalg/parallel_for.hpp"

namespace mlptrain::linalg {
namespace {

// The Householder QR of one block of any shape, with Q kept as its reflectors.
template <class T>
class HouseholderQr {
 public:
  HouseholderQr() = default;

  // Unlike geqrf, geqrt does even a narrow matrix with matrix products.
  explicit HouseholderQr(Input<T> a) : factors_(transposed(a)) {
    static const FortranRoutine<T> geqrt("geqrt");
    if (count() > 0) {
      const size_t panel = std::min(count(), std::clamp<size_t>(count() / 16, 16, 128));
      panels_ = Matrix<T>(count(), panel);
      const Matrix<T> work(a.columns, panel);
      geqrt.checked(a.rows, a.columns, panel, factors_.data, a.rows, panels_.data, panel,
                    work.data);
    }
  }

  // Its diagonal may have any signs.
  [[nodiscard]] Matrix<T> r() const {
    Matrix<T> triangle = transposed(factors_.column_range({0, count()}));
    for (size_t row = 0; row < count(); ++row) {
      std::fill_n(triangle[row], row, 0);
    }
    return triangle;
  }

  // out = Q c.
  void multiply(Input<T> c, View<T> out) const {
    static const FortranRoutine<T> gemqrt("gemqrt");
    if (count() == 0 || c.columns == 0) {
      return;
    }
    const size_t rows = factors_.columns;
    const size_t panel = panels_.columns;
    const Matrix<T> result(c.columns, rows);
    const Matrix<T> work(c.columns, panel);
    copy_transposed(c, result);
    gemqrt.checked('L', 'N', rows, c.columns, count(), panel, factors_.data, rows, panels_.data,
                   panel, result.data, rows, work.data);
    copy_transposed(result, out);
  }

 private:
  // The rows of R, and the columns of Q.
  [[nodiscard]] size_t count() const { return std::min(factors_.rows, factors_.columns); }

  Matrix<T> factors_;  // Column-major, as LAPACK leaves them.
  Matrix<T> panels_;   // The triangles that combine each panel's reflectors.
};

template <class T>
void send_matrix(const Matrix<T>& matrix, size_t to, const Communicator& ranks) {
  ranks.send(to_packet(matrix.rows), to);
  ranks.send_bytes(std::as_bytes(matrix.values()), to);
}

template <class T>
Matrix<T> receive_matrix(size_t columns, size_t from, const Communicator& ranks) {
  Matrix<T> matrix(from_packet<size_t>(ranks.receive(from)), columns);
  ranks.receive_bytes(std::as_writable_bytes(matrix.values()), from);
  return matrix;
}

// The top of the tree. Writes `r` with a non-negative diagonal, and returns the signs for Q.
template <class T>
Matrix<T> take_signs(const Matrix<T>& top, size_t q_columns, View<T> r) {
  Matrix<T> signs(top.rows, q_columns);
  for (size_t i = 0; i < top.rows; ++i) {
    const T sign = std::signbit(top[i][i]) ? -1 : 1;
    for (size_t j = 0; j < top.columns; ++j) {
      r[i][j] = j < i ? 0 : sign * top[i][j];
    }
    if (i < q_columns) {
      signs[i][i] = sign;
    }
  }
  return signs;
}

// Merges the triangles of ranks `step` apart, and so on up, until the root has `r`. Returns the C
// with triangle = C r.
template <class T>
Matrix<T> merge_ranks(const Matrix<T>& triangle, size_t step, size_t q_columns, View<T> r,
                      const Communicator& ranks) {
  if (step >= ranks.size()) {
    return take_signs(triangle, q_columns, r);
  }
  if (ranks.rank() % (2 * step) != 0) {
    send_matrix(triangle, ranks.rank() - step, ranks);
    return receive_matrix<T>(q_columns, ranks.rank() - step, ranks);
  }
  const size_t partner = ranks.rank() + step;
  if (partner >= ranks.size()) {
    return merge_ranks(triangle, 2 * step, q_columns, r, ranks);
  }

  const Matrix<T> received = receive_matrix<T>(triangle.columns, partner, ranks);
  const Range theirs{triangle.rows, triangle.rows + received.rows};
  const Matrix<T> both(theirs.end, triangle.columns);
  copy(triangle, both);
  copy(received, both.row_range(theirs));
  const HouseholderQr<T> reflectors(both);
  const Matrix<T> c(both.rows, q_columns);
  reflectors.multiply(merge_ranks(reflectors.r(), 2 * step, q_columns, r, ranks), c);
  send_matrix(copy_as<T>(c.row_range(theirs)), partner, ranks);
  return copy_as<T>(c.row_range({0, triangle.rows}));
}

template <class T>
void merge_blocks(Input<T> a, View<T> q, View<T> r, const Workers& workers) {
  // A block should stay in the cache, yet be so tall that merging the triangles costs little.
  const size_t n = a.columns;
  const size_t count = a.rows / std::max<size_t>(1024, 8 * n);
  if (count < 2) {
    const HouseholderQr<T> reflectors(a);
    reflectors.multiply(merge_ranks(reflectors.r(), 1, q.columns, r, workers.ranks), q);
    return;
  }

  std::vector<HouseholderQr<T>> blocks(count);
  const Matrix<T> triangles(count * n, n);
  const Matrix<T> c(count * n, q.columns);
  parallel_for(count, workers.threads, [&](Range mine, size_t) {
    for (size_t i = mine.begin; i < mine.end; ++i) {
      blocks[i] = HouseholderQr<T>(a.row_range(share(a.rows, {i, count})));
      copy(blocks[i].r(), triangles.row_range({i * n, (i + 1) * n}));
    }
  });
  merge_blocks<T>(triangles, c, r, workers);
  parallel_for(count, workers.threads, [&](Range mine, size_t) {
    for (size_t i = mine.begin; i < mine.end; ++i) {
      blocks[i].multiply(c.row_range({i * n, (i + 1) * n}), q.row_range(share(a.rows, {i, count})));
    }
  });
}

}  // namespace

template <class T>
void householder_qr(Input<T> a, View<T> q, View<T> r, const Workers& workers) {
  const Matrix<T> result(r.rows, r.columns);
  merge_blocks<T>(a, q, result, workers);
  broadcast(result, workers.ranks);
  copy(result, r);
}

template void householder_qr(Input<float>, View<float>, View<float>, const Workers&);
template void householder_qr(Input<double>, View<double>, View<double>, const Workers&);

}  // namespace mlptrain::linalg
