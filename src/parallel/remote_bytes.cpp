#include "parallel/remote_bytes.hpp"

#include <algorithm>

#include "parallel/agreement.hpp"
#include "parallel/mpi_handle.hpp"

namespace mlptrain {

struct RemoteBytes::Window {
  MPI_Win handle = MPI_WIN_NULL;
};

RemoteBytes::RemoteBytes(Communicator ranks, std::span<const std::byte> own)
    : ranks_(std::move(ranks)), own_(own) {
  for (const std::string& packet : ranks_.gather_all(to_packet(own.size()))) {
    starts_.push_back(size() + from_packet<size_t>(packet));
  }
  if (ranks_.size() > 1) {
    open_window();
  }
  if (ranks_.size() > 1 && !window_) {
    gather();
  }
}

RemoteBytes::~RemoteBytes() {
  if (window_) {
    MPI_Win_free(&window_->handle);
  }
}

void RemoteBytes::open_window() {
  ranks_ = ranks_.split(0);
  MPI_Comm_set_errhandler(ranks_.handle().comm, MPI_ERRORS_RETURN);
  Window window;
  const int status =
      MPI_Win_create(const_cast<std::byte*>(own_.data()), static_cast<MPI_Aint>(own_.size()), 1,
                     MPI_INFO_NULL, ranks_.handle().comm, &window.handle);
  MPI_Comm_set_errhandler(ranks_.handle().comm, MPI_ERRORS_ARE_FATAL);
  if (ranks_.min(status == MPI_SUCCESS ? 1 : 0) == 1) {
    window_ = std::make_unique<Window>(window);
  }
}

void RemoteBytes::gather() {
  on_root(ranks_, [&] { gathered_.resize(size()); });
  if (!ranks_.is_root()) {
    ranks_.send_bytes(own_, 0);
    return;
  }
  std::ranges::copy(own_, gathered_.begin());
  for (size_t rank = 1; rank < ranks_.size(); ++rank) {
    ranks_.receive_bytes(std::span(gathered_).first(starts_[rank + 1]).subspan(starts_[rank]),
                         rank);
  }
  own_ = gathered_;
}

std::span<const std::byte> RemoteBytes::read(Range range, std::vector<std::byte>& room) const {
  if (const size_t first = starts_[ranks_.rank()];
      range.begin >= first && range.end <= first + own_.size()) {
    return own_.subspan(range.begin - first, range.size());
  }
  room.resize(range.size());
  for (size_t at = range.begin; at < range.end;) {
    const auto owner =
        static_cast<int>(std::ranges::upper_bound(starts_, at) - starts_.begin() - 1);
    const auto count =
        static_cast<int>(std::min({range.end - at, starts_[owner + 1] - at, size_t{1} << 30}));
    MPI_Win_lock(MPI_LOCK_SHARED, owner, MPI_MODE_NOCHECK, window_->handle);
    MPI_Get(&room[at - range.begin], count, MPI_BYTE, owner,
            static_cast<MPI_Aint>(at - starts_[owner]), count, MPI_BYTE, window_->handle);
    MPI_Win_unlock(owner, window_->handle);
    at += count;
  }
  return room;
}

}  // namespace mlptrain
