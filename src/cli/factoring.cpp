#include "cli/factoring.hpp"

#include <fmt/format.h>
#include <numeric>
#include "base/clock.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "cli/launch_check.hpp"
#include "cli/print.hpp"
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

std::string Factoring::MatrixInfo::describe() const {
  std::string sizes;
  for (const size_t size : shape) {
    sizes += (sizes.empty() ? "" : " x ") + with_commas(size);
  }
  return fmt::format("{}, {}{}", sizes, is_sparse ? "sparse " : "", precision());
}

Factoring::Factoring(const char* command, Arguments& arguments)
    : data(arguments, "Any data file that mlptrain reads"), command_(command) {
  arguments.required("-o,--output", "OUT", output, "A .h5 file");
  arguments.option("--array", "NAME", array_, "Which array, if the file holds several matrices");
  arguments.flag("--json", json, "Print one JSON object");
}

void Factoring::open(const Communicator& world) {
  require_joined(world);
  workers = {threads_for_factoring(world), world};
  on_root(world, [&] {
    check_hdf5_output(command_, output, data);
    source_ = data.open();
    file_.emplace(output);
    reader.emplace(*source_, array_, data.options());
    info = {reader->shape(), reader->is_float32(), reader->sparse() != nullptr};
  });
  world.broadcast(info);
}

void Factoring::finish(const std::string& report) {
  on_root(workers.ranks, [&] {
    file_->commit();
    (json ? print_result : print_message)(report + '\n');
  });
}

void Factoring::require_room(double numbers) const {
  on_root(workers.ranks, [&] { reader->require_memory(numbers * (info.is_float32 ? 4 : 8)); });
}

template <class T>
linalg::Matrix<T> Factoring::scatter_rows(size_t columns) {
  const Communicator& world = workers.ranks;
  const std::vector<size_t>& shape = info.shape;
  const size_t width =
      std::accumulate(shape.begin() + 1, shape.end(), size_t{1}, std::multiplies());
  const auto room_for = [&](size_t rank) {
    return linalg::Matrix<T>(share(shape[0], {rank, world.size()}).size() * width / columns,
                             columns);
  };
  linalg::Matrix<T> mine;
  together(world, [&] { mine = room_for(world.rank()); });
  on_root(world, [&] { reader->read(mine.values()); });
  for (size_t rank = 1; rank < world.size(); ++rank) {
    linalg::Matrix<T> theirs;
    on_root(world, [&] {
      theirs = room_for(rank);
      reader->read(theirs.values());
    });
    if (world.is_root()) {
      world.send_bytes(std::as_bytes(theirs.values()), rank);
    } else if (world.rank() == rank) {
      world.receive_bytes(std::as_writable_bytes(mine.values()), 0);
    }
  }
  return mine;
}

double Factoring::timed(const std::function<void()>& work) const {
  together(workers.ranks, linalg::load_library);
  const Stopwatch watch;
  work();
  workers.ranks.barrier();
  return watch.seconds();
}

void Factoring::lay_out(const std::vector<hdf5::ArrayLayout>& arrays) {
  on_root(workers.ranks, [&] { file_->lay_out(arrays); });
}

void Factoring::write(size_t array, std::span<const std::byte> values) {
  on_root(workers.ranks, [&] { file_->append(array, values); });
}

void Factoring::gather_rows(size_t array, std::span<const std::byte> part) {
  const Communicator& world = workers.ranks;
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

std::string Factoring::describe_workers() const {
  const size_t ranks = workers.ranks.size();
  return (ranks > 1 ? count_of(ranks, "rank") + " x " : "") + count_of(workers.threads, "thread");
}

template linalg::Matrix<float> Factoring::scatter_rows(size_t);
template linalg::Matrix<double> Factoring::scatter_rows(size_t);

}  // namespace mlptrain::cli
