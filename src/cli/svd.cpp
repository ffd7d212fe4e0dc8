#include <fmt/format.h>
#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>
#include "base/text.hpp"
#include "cli/factoring.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::cli {
namespace {

size_t read_rank(const std::string& text, const Factoring& job) {
  const size_t m = job.info.shape[0];
  const size_t n = job.info.shape[1];
  size_t k = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, k).ptr != end || k == 0 || k > std::min(m, n)) {
    throw AgreedError<InputError>(
        job.data.path(),
        fmt::format("--rank is {}, but a {} x {} matrix has {}", quote(text), with_commas(m),
                    with_commas(n), count_of(std::min(m, n), "singular value")),
        fmt::format("Give a whole number from 1 to {}.", std::min(m, n)));
  }
  return k;
}

const char* describe_method(linalg::SvdMethod method) {
  switch (method) {
    case linalg::SvdMethod::gram:
      return "eigenvectors of the Gram matrix";
    case linalg::SvdMethod::qr:
      return "QR then SVD, as the values span too much for the Gram matrix";
    default:
      return "randomised block Lanczos";
  }
}

template <class T>
std::string factor_svd(Factoring& job, size_t k) {
  const Factoring::MatrixInfo& info = job.info;
  const size_t m = info.shape[0];
  const size_t n = info.shape[1];
  const Communicator& world = job.workers.ranks;
  const auto held = static_cast<double>(info.is_sparse ? m : divide_up(m, world.size()));
  job.require_room(held * static_cast<double>(2 * k + (info.is_sparse ? 0 : n)) +
                   2 * static_cast<double>(k * n));
  const linalg::Matrix<T> a = info.is_sparse ? linalg::Matrix<T>() : job.scatter_rows<T>(n);
  const linalg::Matrix<T> u(info.is_sparse && world.is_root() ? m : a.rows, k);
  const linalg::Matrix<T> s(1, k);
  const linalg::Matrix<T> vt(k, n);
  const linalg::Triplets<T> out{u, s.values(), vt};
  linalg::SvdReport found{};
  const double seconds = job.timed([&] {
    if (info.is_sparse) {
      on_root(world, [&] { found = linalg::svd(*job.reader->sparse(), out, job.workers.threads); });
    } else {
      found = linalg::svd(a, out, job.workers);
    }
  });

  const bool narrow = info.is_float32;
  job.lay_out({{"/U", {m, k}, narrow}, {"/S", {k}, narrow}, {"/Vt", {k, n}, narrow}});
  job.gather_rows(0, std::as_bytes(u.values()));
  job.write(1, std::as_bytes(s.values()));
  job.write(2, std::as_bytes(vt.values()));
  if (job.json) {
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
          : job.describe_workers(),
      job.output);
}

}  // namespace

ExitCode run_svd(Arguments& arguments, const Communicator& world) {
  Factoring job("svd", arguments);
  std::string rank;
  arguments.required("--rank", "K", rank, "How many triplets to keep");
  arguments.parse(
      "  mlptrain svd counts.npz --rank 100 -o top.h5\n"
      "  mpirun -n 8 mlptrain svd tall.h5 --rank 20 -o top.h5");

  job.open(world);
  // Each sample of a stack, such as an image, is one row.
  std::vector<size_t>& shape = job.info.shape;
  shape = {shape[0], std::accumulate(shape.begin() + 1, shape.end(), size_t{1}, std::multiplies())};
  const size_t k = read_rank(rank, job);
  job.finish(job.info.is_float32 ? factor_svd<float>(job, k) : factor_svd<double>(job, k));
  return done;
}

}  // namespace mlptrain::cli
