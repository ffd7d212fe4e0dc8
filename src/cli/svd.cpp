#include <fmt/format.h>
#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>
#include "base/text.hpp"
#include "cli/factoring.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::cli {
namespace {

class SvdCommand final : public FactoringCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"svd", "Find the top singular triplets of a matrix: /U, /S and /Vt",
            "  mlptrain svd counts.npz --rank 100 -o top.h5\n"
            "  mpirun -n 8 mlptrain svd tall.h5 --rank 20 -o top.h5"};
  }

  void declare(Arguments& arguments) override {
    FactoringCommand::declare(arguments);
    arguments.required("--rank", "K", rank_, "How many triplets to keep");
  }

 private:
  std::string factor(const MatrixInfo& info) override {
    // Each sample of a stack, such as an image, is one row.
    MatrixInfo flat = info;
    flat.shape = {info.shape[0], std::accumulate(info.shape.begin() + 1, info.shape.end(),
                                                 size_t{1}, std::multiplies())};
    const size_t k = read_rank(flat.shape[0], flat.shape[1]);
    return flat.is_float32 ? factor_in<float>(flat, k) : factor_in<double>(flat, k);
  }

  [[nodiscard]] size_t read_rank(size_t m, size_t n) const {
    size_t k = 0;
    const char* end = rank_.data() + rank_.size();
    if (std::from_chars(rank_.data(), end, k).ptr != end || k == 0 || k > std::min(m, n)) {
      throw AgreedError<InputError>(
          data_.path(),
          fmt::format("--rank is {}, but a {} x {} matrix has {}", quote(rank_), with_commas(m),
                      with_commas(n), count_of(std::min(m, n), "singular value")),
          fmt::format("Give a whole number from 1 to {}.", std::min(m, n)));
    }
    return k;
  }

  template <class T>
  std::string factor_in(const MatrixInfo& info, size_t k) {
    const size_t m = info.shape[0];
    const size_t n = info.shape[1];
    const Communicator& world = workers_.ranks;
    const auto held = static_cast<double>(info.is_sparse ? m : divide_up(m, world.size()));
    require_room(info, held * static_cast<double>(2 * k + (info.is_sparse ? 0 : n)) +
                           2 * static_cast<double>(k * n));
    const linalg::Matrix<T> a = info.is_sparse ? linalg::Matrix<T>() : scatter_rows<T>(info, n);
    const linalg::Matrix<T> u(info.is_sparse && world.is_root() ? m : a.rows, k);
    const linalg::Matrix<T> s(1, k);
    const linalg::Matrix<T> vt(k, n);
    const linalg::Triplets<T> out{u, s.values(), vt};
    linalg::SvdReport found{};
    const double seconds = timed([&] {
      if (info.is_sparse) {
        on_root(world, [&] { found = linalg::svd(*reader_->sparse(), out, workers_.threads); });
      } else {
        found = linalg::svd(a, out, workers_);
      }
    });

    const bool narrow = info.is_float32;
    lay_out({{"/U", {m, k}, narrow}, {"/S", {k}, narrow}, {"/Vt", {k, n}, narrow}});
    gather_rows(0, std::as_bytes(u.values()));
    write(1, std::as_bytes(s.values()));
    write(2, std::as_bytes(vt.values()));
    if (json_) {
      return nlohmann::ordered_json{{"shape", info.shape},
                                    {"precision", info.precision()},
                                    {"method", name_of(found.method)},
                                    {"explained_variance", found.explained_variance},
                                    {"residual", found.residual},
                                    {"compute_seconds", seconds}}
          .dump(2);
    }
    return fmt::format(
        "Matrix    {}\nMethod    {}\nKept      {} from {:.6g} to {:.6g}, with {:.2f}% of the "
        "variance about zero\nResidual  {:.1e}\nTime      {} on {}\nWrote     /U, /S and /Vt to {}",
        info.describe(), describe_method(found.method), count_of(k, "value"), s[0][0], s[0][k - 1],
        100 * found.explained_variance, found.residual, format_seconds(seconds),
        info.is_sparse && world.size() > 1
            ? "the first rank alone. For sparse input, leave out mpirun"
            : describe_workers(),
        output_);
  }

  static const char* describe_method(linalg::SvdMethod method) {
    switch (method) {
      case linalg::SvdMethod::gram:
        return "eigenvectors of the Gram matrix";
      case linalg::SvdMethod::qr:
        return "QR then SVD, as the values span too much for the Gram matrix";
      default:
        return "randomised block Lanczos";
    }
  }

  std::string rank_;
};

}  // namespace

std::unique_ptr<Command> make_svd_command() {
  return std::make_unique<SvdCommand>();
}

}  // namespace mlptrain::cli
