#pragma once

#include "formats/hdf5/reader.hpp"
#include "formats/hdf5/writer.hpp"
#include "model/blend.hpp"

/// The parts of a model that change no prediction: its intervals, its derivative columns and its
/// targets' dimensions. They follow the file's checksum and have their own, so that a reader which
/// does not know them still opens the file.
namespace mlptrain {

void write_annex(hdf5::Writer& file, const Schema& schema, const Calibration& calibration);
/// Returns false if the checksum is wrong. A file may have no annex.
bool read_annex(hdf5::Reader& file, Blend& blend);

}  // namespace mlptrain
