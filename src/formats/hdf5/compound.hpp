#pragma once

#include "data/grid.hpp"
#include "formats/hdf5/reader.hpp"

/// Lists of records, which HDF5 calls compound datasets.
namespace mlptrain::hdf5 {

/// An array for each member that holds numbers or text, named like "table.speed". The names of the
/// others go to `left_out`. There are none if the object is no such list.
std::vector<StoredArray> list_members(const Reader& file, const std::string& path,
                                      std::vector<std::string>& left_out);

/// A hyperslab of a numeric member with this shape, in C order.
void read_member(const Reader& file, const Handle& dataset, const std::string& member,
                 std::span<const size_t> shape, const Hyperslab& box, double* values);

}  // namespace mlptrain::hdf5
