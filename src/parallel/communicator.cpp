#include "parallel/communicator.hpp"

#include <cstdint>
#include <utility>

#include "parallel/mpi_handle.hpp"

namespace mlptrain {
namespace {

// MPI counts are `int`, so long arrays travel in pieces.
template <class T, class Send>
void in_pieces(std::span<T> values, const Send& send) {
  constexpr size_t piece = (size_t{1} << 30) / sizeof(T);
  for (size_t at = 0; at < values.size(); at += piece) {
    send(values.data() + at, static_cast<int>(std::min(piece, values.size() - at)));
  }
}

template <class T>
void reduce(const Communicator& ranks, std::span<T> values, MPI_Datatype type, MPI_Op operation) {
  if (ranks.size() > 1) {
    in_pieces(values, [&](T* piece, int count) {
      MPI_Allreduce(MPI_IN_PLACE, piece, count, type, operation, ranks.handle().comm);
    });
  }
}

size_t reduce(const Communicator& ranks, size_t value, MPI_Op operation) {
  // Signed, because some MPI libraries compare unsigned values as if they were.
  auto number = static_cast<std::int64_t>(value);
  reduce(ranks, std::span(&number, 1), MPI_INT64_T, operation);
  return static_cast<size_t>(number);
}

Communicator adopt(MPI_Comm comm) {
  const auto release = [](Communicator::Handle* handle) {
    MPI_Comm_free(&handle->comm);
    delete handle;
  };
  return Communicator({new Communicator::Handle{comm}, release});
}

}  // namespace

Communicator borrow(MPI_Comm comm) {
  return Communicator(std::make_shared<Communicator::Handle>(Communicator::Handle{comm}));
}

Communicator::Communicator(std::shared_ptr<const Handle> handle) : handle_(std::move(handle)) {
  int index = 0;
  int count = 0;
  MPI_Comm_rank(handle_->comm, &index);
  MPI_Comm_size(handle_->comm, &count);
  seat_ = {static_cast<size_t>(index), static_cast<size_t>(count)};
}

Communicator Communicator::split(size_t colour) const {
  if (size() == 1) {
    return {};
  }
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(handle_->comm, static_cast<int>(colour), 0, &part);
  return adopt(part);
}

Communicator Communicator::split_by_node() const {
  if (size() == 1) {
    return {};
  }
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(handle_->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  return adopt(node);
}

void Communicator::barrier() const {
  if (size() > 1) {
    MPI_Barrier(handle_->comm);
  }
}

void Communicator::sum(std::span<float> values) const {
  reduce(*this, values, MPI_FLOAT, MPI_SUM);
}

void Communicator::sum(std::span<double> values) const {
  reduce(*this, values, MPI_DOUBLE, MPI_SUM);
}

size_t Communicator::min(size_t value) const {
  return reduce(*this, value, MPI_MIN);
}

size_t Communicator::max(size_t value) const {
  return reduce(*this, value, MPI_MAX);
}

void Communicator::broadcast_bytes(std::span<std::byte> bytes, size_t root) const {
  if (size() > 1) {
    in_pieces(bytes, [&](std::byte* piece, int count) {
      MPI_Bcast(piece, count, MPI_BYTE, static_cast<int>(root), handle_->comm);
    });
  }
}

}  // namespace mlptrain
