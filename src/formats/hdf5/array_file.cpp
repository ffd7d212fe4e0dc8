#include "formats/hdf5/array_file.hpp"

#include <fcntl.h>

#include <cfloat>
#include <cmath>

#include "formats/hdf5/reader.hpp"
#include "formats/hdf5/writer.hpp"

namespace mlptrain::hdf5 {
namespace {

template <class Values>
std::string_view bytes_of(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])};
}

// Its room in the file is set aside at once, and never written by the library.
Handle create_unfilled(hid_t file, const std::string& name, hid_t type,
                       const std::vector<hsize_t>& sizes) {
  const Handle links = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(*links, 1);
  const Handle creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_alloc_time(*creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(*creation, false);
  const Handle space = H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr);
  return H5Dcreate2(file, name.c_str(), type, *space, *links, *creation, H5P_DEFAULT);
}

}  // namespace

size_t ArrayFile::add_array(const std::string& name, size_t width) {
  const std::filesystem::path spool =
      path_.string() + ".values" + std::string(AtomicFile::temporary_suffix);
  arrays_.push_back(
      {name, width, std::make_unique<Descriptor>(spool, O_RDWR | O_CREAT | O_TRUNC, path_)});
  std::error_code ignored;
  std::filesystem::remove(spool, ignored);
  return arrays_.size() - 1;
}

void ArrayFile::add_texts(const std::string& name, std::vector<std::string> texts) {
  texts_.emplace_back(name, std::move(texts));
}

void ArrayFile::append(size_t array, Block block) {
  Array& target = arrays_[array];
  const std::span<const double> values(block.values, block.rows * block.width);
  const auto is_float = [](double value) {
    return !std::isfinite(value) ||
           (std::abs(value) <= FLT_MAX && static_cast<float>(value) == value);
  };
  target.is_narrow = target.is_narrow && std::all_of(values.begin(), values.end(), is_float);
  target.spool->write(bytes_of(values));
  target.rows += block.rows;
}

std::vector<size_t> ArrayFile::write_structure() const {
  const Silence silence;
  const auto require = [&](bool succeeded) {
    check_written(path_, succeeded
                             ? std::error_code()
                             : std::error_code(errno != 0 ? errno : EIO, std::generic_category()));
  };
  errno = 0;
  const Handle access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(*access, false, true);
  H5Pset_libver_bounds(*access, H5F_LIBVER_V110, H5F_LIBVER_V110);
  const Handle file = H5Fcreate(file_.temporary().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access);
  require(static_cast<bool>(file));
  for (const auto& [name, texts] : texts_) {
    const FixedTexts fixed(texts);
    const Handle dataset = create_unfilled(*file, name, *fixed.type, {texts.size()});
    require(H5Dwrite(*dataset, *fixed.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, fixed.bytes.data()) >=
            0);
  }
  std::vector<size_t> offsets;
  for (const Array& array : arrays_) {
    const Handle dataset =
        create_unfilled(*file, array.name, array.is_narrow ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                        {array.rows, array.width});
    require(static_cast<bool>(dataset));
    offsets.push_back(H5Dget_offset(*dataset));
  }
  require(H5Fflush(*file, H5F_SCOPE_LOCAL) >= 0);
  return offsets;
}

void ArrayFile::write_values(const Array& array, size_t offset) const {
  constexpr size_t piece = size_t{1} << 17;
  const size_t count = array.rows * array.width;
  array.spool->seek(0);
  std::vector<double> values;
  for (size_t done = 0; done < count; done += piece) {
    values.resize(std::min(piece, count - done));
    array.spool->read(std::as_writable_bytes(std::span(values)));
    if (done == 0) {
      file_.seek(offset);
    }
    if (array.is_narrow) {
      file_.write(bytes_of(std::vector<float>(values.begin(), values.end())));
    } else {
      file_.write(bytes_of(values));
    }
  }
}

void ArrayFile::commit() {
  const std::vector<size_t> offsets = write_structure();
  for (size_t i = 0; i < arrays_.size(); ++i) {
    write_values(arrays_[i], offsets[i]);
    arrays_[i].spool.reset();
  }
  if (Reader(file_.temporary()).numeric_arrays().size() != arrays_.size()) {
    check_written(path_, std::make_error_code(std::errc::io_error));
  }
  file_.commit();
}

}  // namespace mlptrain::hdf5
