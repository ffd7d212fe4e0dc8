#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <numeric>
#include "base/text.hpp"
#include "cli/factoring.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::cli {
namespace {

std::string report_qr(const Factoring& job, size_t count, size_t by_cholesky, double seconds) {
  const bool is_mixed = by_cholesky > 0 && by_cholesky < count;
  if (job.json) {
    return nlohmann::ordered_json{{"shape", job.info.shape},
                                  {"precision", job.info.precision()},
                                  {"method", is_mixed          ? "mixed"
                                             : by_cholesky > 0 ? "cholesky"
                                                               : "householder"},
                                  {"compute_seconds", seconds}}
        .dump(2);
  }
  const std::string method =
      is_mixed ? fmt::format("Cholesky QR for {}, and Householder for {}", with_commas(by_cholesky),
                             with_commas(count - by_cholesky))
      : by_cholesky > 0 ? "Cholesky QR"
                        : "Householder";
  return fmt::format("Matrix   {}\nMethod   {}\nTime     {} on {}\nWrote    /Q and /R to {}",
                     job.info.describe(), method, format_seconds(seconds), job.describe_workers(),
                     job.output);
}

template <class T>
std::string factor_qr(Factoring& job) {
  const Factoring::MatrixInfo& info = job.info;
  const std::vector<size_t> stack(info.shape.begin(), info.shape.end() - 2);
  const size_t m = info.shape[stack.size()];
  const size_t n = info.shape.back();
  const size_t k = std::min(m, n);
  const size_t count = std::accumulate(stack.begin(), stack.end(), size_t{1}, std::multiplies());

  // Ranks take whole matrices of a stack, and rows of a lone one.
  const bool is_stack = !stack.empty();
  const bool is_in_place = count > job.workers.threads && k == n;
  const size_t q_columns = is_in_place ? 0 : k;
  job.require_room(static_cast<double>(divide_up(count * m, job.workers.ranks.size())) *
                   static_cast<double>(n + q_columns));
  const linalg::Matrix<T> a = job.scatter_rows<T>(n);
  const size_t mine = is_stack ? a.rows / m : 1;
  const linalg::Matrix<T> apart(a.rows, q_columns);
  const linalg::Matrix<T>& q = is_in_place ? a : apart;
  const linalg::Matrix<T> r(mine * k, n);
  double by_cholesky = 0;
  const double seconds = job.timed([&] {
    if (!is_stack) {
      by_cholesky = linalg::qr(a, q, r, job.workers) == linalg::QrMethod::cholesky ? 1 : 0;
      return;
    }
    together(job.workers.ranks, [&] {
      by_cholesky =
          mine == 0 ? 0 : static_cast<double>(linalg::qr_stack(mine, a, q, r, job.workers.threads));
    });
    job.workers.ranks.sum(std::span(&by_cholesky, 1));
  });

  const auto stacked = [&](size_t rows, size_t columns) {
    std::vector<size_t> shape = stack;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  job.lay_out({{"/Q", stacked(m, k), info.is_float32}, {"/R", stacked(k, n), info.is_float32}});
  job.gather_rows(0, std::as_bytes(q.values()));
  if (is_stack) {
    job.gather_rows(1, std::as_bytes(r.values()));
  } else {
    job.write(1, std::as_bytes(r.values()));
  }
  return report_qr(job, count, static_cast<size_t>(by_cholesky), seconds);
}

}  // namespace

ExitCode run_qr(Arguments& arguments, const Communicator& world) {
  Factoring job("qr", arguments);
  arguments.parse(
      "  mlptrain qr stack.npy -o factors.h5\n"
      "  mpirun -n 8 mlptrain qr tall.h5 --array A -o factors.h5");

  job.open(world);
  job.finish(job.info.is_float32 ? factor_qr<float>(job) : factor_qr<double>(job));
  return done;
}

}  // namespace mlptrain::cli
