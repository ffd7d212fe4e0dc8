#pragma once

#include "formats/hdf5/reader.hpp"
#include "formats/hdf5/writer.hpp"
#include "train/state.hpp"

/// What models and both kinds of checkpoint have in common.
namespace mlptrain {

struct Heading {
  std::int64_t version;
  std::string kind;
};

void write_heading(hdf5::Writer& file, const std::string& kind);
/// Refuses a version that is newer than ours.
Heading read_heading(hdf5::Reader& file);

/// Adds the checksum of all that was written, and returns the file's bytes.
std::string seal(hdf5::Writer& file);
/// Throws unless all of the file has been read, and is as it was written.
void check_seal(hdf5::Reader& file);

/// Calls `visit(name, pointer to member)` for each counter, in the order of the files.
template <class Visit>
void for_each_counter(const Visit& visit) {
  visit("step", &Counters::step);
  visit("seconds", &Counters::seconds);
  visit("first_loss", &Counters::first_loss);
  visit("reported_loss", &Counters::reported_loss);
  visit("reported_step", &Counters::reported_step);
  visit("loss_sum", &Counters::loss_sum);
  visit("best_loss", &Counters::best_loss);
  visit("best_step", &Counters::best_step);
  visit("stale_reports", &Counters::stale_reports);
  visit("rate_cuts", &Counters::rate_cuts);
}

/// The type that a counter has in a file.
template <class T>
using Stored = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;

}  // namespace mlptrain
