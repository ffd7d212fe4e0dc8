#include "cli/factoring.hpp"

#include <fmt/format.h>
#include <numeric>
#include "base/machine.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "linalg/library.hpp"
#include "parallel/agreement.hpp"
#include "parallel/topology.hpp"

namespace mlptrain::cli {
namespace {

// A rank's own cores, or fewer if OMP_NUM_THREADS says so.
size_t threads_for_factoring(const Communicator& world) {
  const size_t cores = survey_site(world).share.cores;
  const size_t asked = std::strtoul(environment("OMP_NUM_THREADS").c_str(), nullptr, 10);
  return asked > 0 ? std::min(asked, cores) : cores;
}

}  // namespace

std::string FactoringCommand::MatrixInfo::describe() const {
  std::string sizes;
  for (const size_t size : shape) {
    sizes += (sizes.empty() ? "" : " x ") + with_commas(size);
  }
  return fmt::format("{}, {}{}", sizes, is_sparse ? "sparse " : "", precision());
}

void FactoringCommand::declare(Arguments& arguments) {
  data_.declare(arguments, "Any data file that mlptrain reads");
  arguments.required("-o,--output", "OUT", output_, "A .h5 file");
  arguments.option("--array", "NAME", array_, "Which array, if the file holds several matrices");
  arguments.flag("--json", json_, "Print one JSON object");
}

ExitCode FactoringCommand::run(const Communicator& world) {
  workers_ = {threads_for_factoring(world), world};
  MatrixInfo info;
  on_root(world, [&] { info = open(); });
  world.broadcast(info);
  const std::string report = factor(info);
  on_root(world, [&] {
    file_->commit();
    (json_ ? print_result : print_message)(report + '\n');
  });
  return done;
}

FactoringCommand::MatrixInfo FactoringCommand::open() {
  const std::string extension = lower_case(std::filesystem::path(output_).extension().string());
  if (extension != ".h5" && extension != ".hdf5") {
    throw InputError(output_, fmt::format("{} writes only HDF5", help().name),
                     "End the name with .h5.");
  }
  require_different(output_, data_.path());
  source_ = data_.open();
  file_.emplace(output_);
  reader_.emplace(*source_, array_, data_.options());
  return {reader_->shape(), reader_->is_float32(), reader_->sparse() != nullptr};
}

void FactoringCommand::require_room(const MatrixInfo& info, double numbers) const {
  on_root(workers_.ranks, [&] { reader_->require_memory(numbers * (info.is_float32 ? 4 : 8)); });
}

template <class T>
linalg::Matrix<T> FactoringCommand::scatter_rows(const MatrixInfo& info, size_t columns) {
  const Communicator& world = workers_.ranks;
  const std::vector<size_t>& shape = info.shape;
  const size_t width =
      std::accumulate(shape.begin() + 1, shape.end(), size_t{1}, std::multiplies());
  const auto room_for = [&](size_t rank) {
    return linalg::Matrix<T>(share(shape[0], {rank, world.size()}).size() * width / columns,
                             columns);
  };
  linalg::Matrix<T> mine;
  together(world, [&] { mine = room_for(world.rank()); });
  on_root(world, [&] { reader_->read(mine.values()); });
  for (size_t rank = 1; rank < world.size(); ++rank) {
    linalg::Matrix<T> theirs;
    on_root(world, [&] {
      theirs = room_for(rank);
      reader_->read(theirs.values());
    });
    if (world.is_root()) {
      world.send_bytes(std::as_bytes(theirs.values()), rank);
    } else if (world.rank() == rank) {
      world.receive_bytes(std::as_writable_bytes(mine.values()), 0);
    }
  }
  return mine;
}

double FactoringCommand::timed(const std::function<void()>& work) const {
  together(workers_.ranks, linalg::load_library);
  const Stopwatch watch;
  work();
  workers_.ranks.barrier();
  return watch.seconds();
}

void FactoringCommand::lay_out(const std::vector<hdf5::ArrayLayout>& arrays) {
  on_root(workers_.ranks, [&] { file_->lay_out(arrays); });
}

void FactoringCommand::write(size_t array, std::span<const std::byte> values) {
  on_root(workers_.ranks, [&] { file_->append(array, values); });
}

void FactoringCommand::gather_rows(size_t array, std::span<const std::byte> part) {
  const Communicator& world = workers_.ranks;
  write(array, part);
  for (size_t rank = 1; rank < world.size(); ++rank) {
    size_t size = part.size();
    world.broadcast(size, rank);
    std::vector<std::byte> theirs(world.is_root() ? size : 0);
    if (world.is_root()) {
      world.receive_bytes(theirs, rank);
    } else if (world.rank() == rank) {
      world.send_bytes(part, 0);
    }
    write(array, theirs);
  }
}

std::string FactoringCommand::describe_workers() const {
  const size_t ranks = workers_.ranks.size();
  return (ranks > 1 ? count_of(ranks, "rank") + " x " : "") + count_of(workers_.threads, "thread");
}

template linalg::Matrix<float> FactoringCommand::scatter_rows(const MatrixInfo&, size_t);
template linalg::Matrix<double> FactoringCommand::scatter_rows(const MatrixInfo&, size_t);

}  // namespace mlptrain::cli
