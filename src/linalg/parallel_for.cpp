#include "linalg/parallel_for.hpp"

#include <exception>
#include "linalg/library.hpp"

namespace mlptrain::linalg {

void parallel_for(size_t count, size_t threads, const std::function<void(Range, size_t)>& work) {
  const size_t shares = std::min(count, threads);
  if (shares <= 1) {
    work({0, count}, 0);
    return;
  }
  // OpenMP, because OpenBLAS's idle threads would spin on the cores that other threads need.
  const BlasThreads one_each(1);
  std::vector<std::exception_ptr> errors(shares);
#pragma omp parallel for num_threads(shares) schedule(static, 1)
  for (size_t thread = 0; thread < shares; ++thread) {
    try {
      work(share(count, {thread, shares}), thread);
    } catch (...) {
      errors[thread] = std::current_exception();
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) {
      std::rethrow_exception(error);
    }
  }
}

void parallel_blocks(size_t rows, size_t most, size_t threads,
                     const std::function<void(Range, size_t)>& work) {
  const size_t fewest = divide_up(rows, most);
  const size_t blocks = fewest < threads ? fewest : std::min(rows, round_up(fewest, threads));
  parallel_for(blocks, threads, [&](Range mine, size_t thread) {
    for (size_t block = mine.begin; block < mine.end; ++block) {
      work(share(rows, {block, blocks}), thread);
    }
  });
}

Workers limit_workers(double operations, const Workers& workers) {
  constexpr double repays_waking = 4e6;  // A tenth of a millisecond.
  const double most =
      std::clamp(operations / repays_waking, 1.0, static_cast<double>(workers.threads));
  return {static_cast<size_t>(most), workers.ranks};
}

RowDistribution distribute_rows(size_t rows, const Communicator& ranks) {
  const size_t first = ranks.sum_below(rows);
  return {first, ranks.max(first + rows)};
}

Matrix<double> sum_over_blocks(size_t rows, size_t most, const Workers& workers, size_t height,
                               size_t width,
                               const std::function<void(Range, size_t, View<double>)>& add) {
  std::vector<Matrix<double>> sums(workers.threads);
  std::ranges::generate(sums, [&] { return Matrix<double>(height, width); });
  parallel_blocks(rows, most, workers.threads,
                  [&](Range block, size_t thread) { add(block, thread, sums[thread]); });
  const std::span total = sums.front().values();
  for (const Matrix<double>& part : std::span(sums).subspan(1)) {
    std::transform(total.begin(), total.end(), part.data, total.begin(), std::plus());
  }
  workers.ranks.sum(total);
  return std::move(sums.front());
}

}  // namespace mlptrain::linalg
