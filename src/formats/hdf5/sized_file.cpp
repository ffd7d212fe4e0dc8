#include "formats/hdf5/sized_file.hpp"

#include "formats/hdf5/reader.hpp"
#include "formats/hdf5/writer.hpp"

namespace mlptrain::hdf5 {
namespace {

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

void PreallocatedFile::lay_out(const std::vector<ArrayLayout>& arrays, const NamedTexts& texts) {
  const ErrorSilencer silence;
  const auto require = [&](bool succeeded) {
    if (!succeeded) {
      check_written(path_, {errno != 0 ? errno : EIO, std::generic_category()});
    }
  };
  errno = 0;
  const Handle access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(*access, false, true);
  H5Pset_libver_bounds(*access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  const Handle file = H5Fcreate(file_.temporary().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access);
  require(static_cast<bool>(file));
  for (const auto& [name, words] : texts) {
    const FixedTexts fixed(words);
    const Handle dataset = create_unfilled(*file, name, *fixed.type, {words.size()});
    require(H5Dwrite(*dataset, *fixed.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, fixed.bytes.data()) >=
            0);
  }
  for (const ArrayLayout& array : arrays) {
    const Handle dataset =
        create_unfilled(*file, array.name, array.is_float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                        {array.shape.begin(), array.shape.end()});
    require(static_cast<bool>(dataset));
    offsets_.push_back(H5Dget_offset(*dataset));
  }
  require(H5Fflush(*file, H5F_SCOPE_LOCAL) >= 0);
}

void PreallocatedFile::append(size_t array, std::span<const std::byte> values) {
  file_.seek(offsets_[array]);
  file_.write({reinterpret_cast<const char*>(values.data()), values.size()});
  offsets_[array] += values.size();
}

void PreallocatedFile::commit() {
  if (Reader(file_.temporary()).numeric_arrays().size() != offsets_.size()) {
    check_written(path_, std::make_error_code(std::errc::io_error));
  }
  file_.commit();
}

}  // namespace mlptrain::hdf5
