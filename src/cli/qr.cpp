#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <numeric>
#include "base/text.hpp"
#include "cli/factoring.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::cli {
namespace {

class QrCommand final : public FactoringCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"qr", "Factor a matrix, or each of a stack, into /Q and /R",
            "  mlptrain qr stack.npy -o factors.h5\n"
            "  mpirun -n 8 mlptrain qr tall.h5 --array A -o factors.h5"};
  }

 private:
  std::string factor(const MatrixInfo& info) override {
    return info.is_float32 ? factor_in<float>(info) : factor_in<double>(info);
  }

  template <class T>
  std::string factor_in(const MatrixInfo& info) {
    const std::vector<size_t> stack(info.shape.begin(), info.shape.end() - 2);
    const size_t m = info.shape[stack.size()];
    const size_t n = info.shape.back();
    const size_t k = std::min(m, n);
    const size_t count = std::accumulate(stack.begin(), stack.end(), size_t{1}, std::multiplies());

    // Ranks take whole matrices of a stack, and rows of a lone one.
    const bool is_stack = !stack.empty();
    const bool is_in_place = count > workers_.threads && k == n;
    const size_t q_columns = is_in_place ? 0 : k;
    require_room(info, static_cast<double>(divide_up(count * m, workers_.ranks.size())) *
                           static_cast<double>(n + q_columns));
    const linalg::Matrix<T> a = scatter_rows<T>(info, n);
    const size_t mine = is_stack ? a.rows / m : 1;
    const linalg::Matrix<T> apart(a.rows, q_columns);
    const linalg::Matrix<T>& q = is_in_place ? a : apart;
    const linalg::Matrix<T> r(mine * k, n);
    double by_cholesky = 0;
    const double seconds = timed([&] {
      if (!is_stack) {
        by_cholesky = linalg::qr(a, q, r, workers_) == linalg::QrMethod::cholesky ? 1 : 0;
        return;
      }
      together(workers_.ranks, [&] {
        by_cholesky =
            mine == 0 ? 0 : static_cast<double>(linalg::qr_stack(mine, a, q, r, workers_.threads));
      });
      workers_.ranks.sum(std::span(&by_cholesky, 1));
    });

    const auto stacked = [&](size_t rows, size_t columns) {
      std::vector<size_t> shape = stack;
      shape.insert(shape.end(), {rows, columns});
      return shape;
    };
    lay_out({{"/Q", stacked(m, k), info.is_float32}, {"/R", stacked(k, n), info.is_float32}});
    gather_rows(0, std::as_bytes(q.values()));
    if (is_stack) {
      gather_rows(1, std::as_bytes(r.values()));
    } else {
      write(1, std::as_bytes(r.values()));
    }
    return report(info, count, static_cast<size_t>(by_cholesky), seconds);
  }

  [[nodiscard]] std::string report(const MatrixInfo& info, size_t count, size_t by_cholesky,
                                   double seconds) const {
    const bool is_mixed = by_cholesky > 0 && by_cholesky < count;
    if (json_) {
      return nlohmann::ordered_json{{"shape", info.shape},
                                    {"precision", info.precision()},
                                    {"method", is_mixed          ? "mixed"
                                               : by_cholesky > 0 ? "cholesky"
                                                                 : "householder"},
                                    {"compute_seconds", seconds}}
          .dump(2);
    }
    const std::string method =
        is_mixed          ? fmt::format("Cholesky QR for {}, and Householder for {}",
                                        with_commas(by_cholesky), with_commas(count - by_cholesky))
        : by_cholesky > 0 ? "Cholesky QR"
                          : "Householder";
    return fmt::format("Matrix   {}\nMethod   {}\nTime     {} on {}\nWrote    /Q and /R to {}",
                       info.describe(), method, format_seconds(seconds), describe_workers(),
                       output_);
  }
};

}  // namespace

std::unique_ptr<Command> make_qr_command() {
  return std::make_unique<QrCommand>();
}

}  // namespace mlptrain::cli
