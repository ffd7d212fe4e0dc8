#pragma once

#include "formats/hdf5/reader.hpp"
#include "formats/hdf5/writer.hpp"
#include "train/state.hpp"

/// The training state in a checkpoint. Each field is one dataset with an entry for every trial, so
/// the file has few objects however many trials there are.
namespace mlptrain {

/// A plain run needs no roles, which would double the datasets of its checkpoint.
void write_trials(hdf5::Writer& file, std::vector<TrialState> trials, bool has_roles);
std::vector<TrialState> read_trials(hdf5::Reader& file);

/// Format 1 had one layout for a plain run, whose parameters are the file's model,
TrialState read_format_1_run(hdf5::Reader& file, size_t parameter_count);
/// and another for a sweep or an ensemble.
std::vector<TrialState> read_format_1_job(hdf5::Reader& file);

}  // namespace mlptrain
