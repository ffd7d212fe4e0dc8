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

Communicator adopt(MPI_Comm comm, const Communicator::Handle& parent) {
  const auto release = [](Communicator::Handle* handle) {
    MPI_Comm_free(&handle->comm);
    delete handle;
  };
  return Communicator({new Communicator::Handle{comm, parent.abandoned}, release});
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
  id_ = {static_cast<size_t>(index), static_cast<size_t>(count)};
}

Communicator Communicator::split(size_t colour, size_t key) const {
  if (size() == 1) {
    return {};
  }
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(handle_->comm, static_cast<int>(colour), static_cast<int>(key), &part);
  return adopt(part, *handle_);
}

Communicator Communicator::split_by_node() const {
  if (size() == 1) {
    return {};
  }
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(handle_->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  return adopt(node, *handle_);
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

size_t Communicator::sum_below(size_t value) const {
  const auto mine = static_cast<std::int64_t>(value);
  std::int64_t through_mine = mine;
  if (size() > 1) {
    MPI_Scan(&mine, &through_mine, 1, MPI_INT64_T, MPI_SUM, handle_->comm);
  }
  return static_cast<size_t>(through_mine - mine);
}

std::vector<std::string> Communicator::gather_all(const std::string& bytes) const {
  if (size() == 1) {
    return {bytes};
  }
  std::string mine = to_packet(bytes);
  mine.resize(max(mine.size()));
  std::string all(size() * mine.size(), '\0');
  const auto count = static_cast<int>(mine.size());
  MPI_Allgather(mine.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, handle_->comm);
  std::vector<std::string> parts;
  for (size_t at = 0; at < all.size(); at += mine.size()) {
    parts.push_back(from_packet<std::string>(all.substr(at, mine.size())));
  }
  return parts;
}

void Communicator::send_bytes(std::span<const std::byte> bytes, size_t to) const {
  in_pieces(bytes, [&](const std::byte* piece, int count) {
    MPI_Send(piece, count, MPI_BYTE, static_cast<int>(to), 0, handle_->comm);
  });
}

void Communicator::receive_bytes(std::span<std::byte> bytes, size_t from) const {
  in_pieces(bytes, [&](std::byte* piece, int count) {
    MPI_Recv(piece, count, MPI_BYTE, static_cast<int>(from), 0, handle_->comm, MPI_STATUS_IGNORE);
  });
}

void Communicator::send(const std::string& packet, size_t to) const {
  const size_t length = packet.size();
  send_bytes(std::as_bytes(std::span(&length, 1)), to);
  send_bytes(std::as_bytes(std::span(packet)), to);
}

std::string Communicator::receive(size_t from) const {
  size_t length = 0;
  receive_bytes(std::as_writable_bytes(std::span(&length, 1)), from);
  std::string packet(length, '\0');
  receive_bytes(std::as_writable_bytes(std::span(packet)), from);
  return packet;
}

std::optional<size_t> Communicator::next_sender(bool waits) const {
  int is_there = waits && size() > 1 ? 1 : 0;
  MPI_Status status{};
  if (is_there != 0) {
    MPI_Probe(MPI_ANY_SOURCE, 0, handle_->comm, &status);
  } else if (size() > 1) {
    MPI_Iprobe(MPI_ANY_SOURCE, 0, handle_->comm, &is_there, &status);
  }
  return is_there != 0 ? std::optional<size_t>(status.MPI_SOURCE) : std::nullopt;
}

void Communicator::broadcast_bytes(std::span<std::byte> bytes, size_t root) const {
  if (size() > 1) {
    in_pieces(bytes, [&](std::byte* piece, int count) {
      MPI_Bcast(piece, count, MPI_BYTE, static_cast<int>(root), handle_->comm);
    });
  }
}

}  // namespace mlptrain
