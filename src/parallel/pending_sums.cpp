#include "parallel/pending_sums.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "parallel/mpi_handle.hpp"

namespace mlptrain {

struct PendingSums::Requests : std::array<MPI_Request, 2> {};

PendingSums::PendingSums(Communicator ranks, size_t most, size_t longest)
    : ranks_(std::move(ranks)), arrived_(longest), requests_(std::make_unique<Requests>()) {
  rounds_.reserve(most * 2 * std::bit_width(ranks_.size()));
}

PendingSums::~PendingSums() = default;

// Ranks beyond a power of two hand their values in, and get the result back.
void PendingSums::start(std::span<float> values) {
  if (values.empty()) {
    return;
  }
  const size_t core = std::bit_floor(ranks_.size());
  const size_t partner = ranks_.rank() ^ core;
  if (ranks_.rank() >= core) {
    rounds_.push_back({partner, values, {}, false});
    rounds_.push_back({partner, {}, values, false});
  } else if (partner < ranks_.size()) {
    rounds_.push_back({partner, {}, values, true});
    plan_halving(values, core / 2);
    rounds_.push_back({partner, values, {}, false});
  } else {
    plan_halving(values, core / 2);
  }
  poll();
}

void PendingSums::finish() {
  advance(true);
  rounds_.clear();
  done_ = 0;
}

// Each value is summed on one rank alone, so all get the same bits.
void PendingSums::plan_halving(std::span<float> values, size_t distance) {
  if (distance == 0) {
    return;
  }
  std::span kept = values.first(values.size() / 2);
  std::span given = values.subspan(kept.size());
  if ((ranks_.rank() & distance) != 0) {
    std::swap(kept, given);
  }
  rounds_.push_back({ranks_.rank() ^ distance, given, kept, true});
  plan_halving(kept, distance / 2);
  rounds_.push_back({ranks_.rank() ^ distance, kept, given, false});
}

void PendingSums::post(const Round& round) {
  constexpr int tag = 1;  // Packets have 0.
  const auto partner = static_cast<int>(round.partner);
  MPI_Irecv(round.adds ? arrived_.data() : round.received.data(),
            static_cast<int>(round.received.size()), MPI_FLOAT, partner, tag, ranks_.handle().comm,
            &requests_->front());
  MPI_Isend(round.sent.data(), static_cast<int>(round.sent.size()), MPI_FLOAT, partner, tag,
            ranks_.handle().comm, &requests_->back());
}

void PendingSums::advance(bool waits) {
  for (; done_ < rounds_.size(); ++done_, is_posted_ = false) {
    const Round& round = rounds_[done_];
    if (!std::exchange(is_posted_, true)) {
      post(round);
    }
    int has_ended = 1;
    if (waits) {
      MPI_Waitall(2, requests_->data(), MPI_STATUSES_IGNORE);
    } else {
      MPI_Testall(2, requests_->data(), &has_ended, MPI_STATUSES_IGNORE);
    }
    if (has_ended == 0) {
      return;
    }
    if (round.adds) {
      std::transform(round.received.begin(), round.received.end(), arrived_.begin(),
                     round.received.begin(), std::plus());
    }
  }
}

}  // namespace mlptrain
