#include "parallel/pending_sums.hpp"

#include "parallel/mpi_handle.hpp"

namespace mlptrain {

struct PendingSums::Requests : std::vector<MPI_Request> {};

PendingSums::PendingSums(Communicator ranks, size_t most)
    : ranks_(std::move(ranks)), requests_(std::make_unique<Requests>()) {
  requests_->reserve(most);
}

PendingSums::~PendingSums() = default;

void PendingSums::start(std::span<float> values) {
  if (!values.empty()) {
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM,
                   ranks_.handle().comm, &requests_->emplace_back());
  }
}

void PendingSums::poll() {
  if (!requests_->empty()) {
    int done = 0;
    MPI_Testall(static_cast<int>(requests_->size()), requests_->data(), &done, MPI_STATUSES_IGNORE);
    requests_->resize(done != 0 ? 0 : requests_->size());
  }
}

void PendingSums::finish() {
  if (!requests_->empty()) {
    MPI_Waitall(static_cast<int>(requests_->size()), requests_->data(), MPI_STATUSES_IGNORE);
    requests_->clear();
  }
}

}  // namespace mlptrain
