#include "parallel/node_memory.hpp"

#include <exception>
#include <filesystem>
#include <utility>

#include "parallel/mpi_handle.hpp"

namespace mlptrain {

struct NodeMemory::Window {
  std::shared_ptr<std::vector<MPI_Win>> abandoned;
  MPI_Win handle = MPI_WIN_NULL;
  int exceptions = std::uncaught_exceptions();  // A host may call us from a destructor.
};

NodeMemory::NodeMemory(const Communicator& node, size_t size) : NodeMemory(node, size, Buffer()) {}

NodeMemory::NodeMemory(const Communicator& node, size_t size, Untouched) {
  if (node.size() == 1) {
    own_ = Buffer(size);
    floats_ = own_.span();
  } else {
    open_window(node, size);
  }
}

NodeMemory::NodeMemory(const Communicator& node, size_t size, Buffer contents) {
  if (node.size() == 1) {
    own_ = contents.size() == size && size > 0 ? std::move(contents) : Buffer(size);
    floats_ = own_.span();
    return;
  }
  open_window(node, size);
  // From the back, shrinking the source, so that a large table is never held twice.
  constexpr size_t piece_floats = size_t{1} << 22;
  for (size_t end = size; end > 0;) {
    const Range piece{end - std::min(end, piece_floats), end};
    const Range mine = share(piece, {node.rank(), node.size()}, line_floats);
    std::fill(data() + mine.begin, data() + mine.end, 0.0F);
    node.barrier();
    if (contents.size() > piece.begin) {
      std::copy(contents.data() + piece.begin, contents.data() + contents.size(),
                data() + piece.begin);
      contents.resize(piece.begin);
    }
    end = piece.begin;
  }
  node.barrier();
}

void NodeMemory::open_window(const Communicator& node, size_t size) {
  // One line to align the start, and one that may be read past the end.
  const size_t padded = size + 2 * line_floats;
  auto bytes = static_cast<MPI_Aint>(node.is_root() ? padded * sizeof(float) : 0);
  void* start = nullptr;
  int unit = 1;
  window_ = std::make_unique<Window>(Window{node.handle().abandoned});
  MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, node.handle().comm, &start, &window_->handle);
  MPI_Win_shared_query(window_->handle, 0, &bytes, &unit, &start);
  auto space = static_cast<size_t>(bytes);
  std::align(line_floats * sizeof(float), size * sizeof(float), start, space);
  floats_ = {static_cast<float*>(start), size};
  if (node.is_root()) {
    std::fill_n(data() + size, line_floats, 0.0F);
  }
}

NodeMemory::~NodeMemory() {
  // Freeing waits for the other ranks, and only whoever catches an exception knows whether they are
  // unwinding too.
  if (window_ && std::uncaught_exceptions() > window_->exceptions) {
    window_->abandoned->push_back(window_->handle);
  } else if (window_) {
    MPI_Win_free(&window_->handle);
  }
}

void free_abandoned_windows(const Communicator& ranks) {
  if (ranks.size() > 1) {
    for (MPI_Win& window : std::exchange(*ranks.handle().abandoned, {})) {
      MPI_Win_free(&window);
    }
  }
}

bool has_shared_windows(const Communicator& world, const Communicator& node) {
  bool works = true;
  if (node.size() > 1) {
    const Communicator trial = node.split(0);
    MPI_Comm_set_errhandler(trial.handle().comm, MPI_ERRORS_RETURN);
    MPI_Aint bytes = 1;
    int unit = 1;
    void* start = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    works = MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, trial.handle().comm, &start,
                                    &window) == MPI_SUCCESS;
    if (node.min(works ? 1 : 0) == 1) {
      MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
      works = MPI_Win_shared_query(window, 0, &bytes, &unit, &start) == MPI_SUCCESS;
      MPI_Win_free(&window);
    }
  }
  return world.min(works ? 1 : 0) == 1;
}

bool fits_in_shared_memory(const Communicator& world, const Communicator& node, double bytes) {
  bool fits = true;
  if (node.size() > 1 && node.is_root()) {
    constexpr double room_for_mpi = 0.8;  // Its own messages pass through the same file system.
    std::error_code error;
    const std::filesystem::space_info space = std::filesystem::space("/dev/shm", error);
    fits = !error && bytes < room_for_mpi * static_cast<double>(space.available);
  }
  return world.min(fits ? 1 : 0) == 1;
}

}  // namespace mlptrain
