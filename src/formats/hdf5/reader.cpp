#include "formats/hdf5/reader.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/byte_stream.hpp"
#include "formats/files.hpp"
#include "formats/hdf5/opening.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::hdf5 {
namespace {

constexpr size_t most_text_bytes = size_t{1} << 28;

std::vector<hsize_t> extent(const Handle& space) {
  std::vector<hsize_t> sizes(std::max(0, H5Sget_simple_extent_ndims(*space)));
  H5Sget_simple_extent_dims(*space, sizes.data(), nullptr);
  return sizes;
}

bool is_numeric_array(const Handle& object) {
  if (H5Iget_type(*object) != H5I_DATASET) {
    return false;
  }
  const H5T_class_t kind = H5Tget_class(*Handle(H5Dget_type(*object)));
  // h5py stores booleans as an enumeration.
  return (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM) &&
         !extent(H5Dget_space(*object)).empty();
}

// The index of a dataset's chunks has no checksum in the format of 1.8, and HDF5 reads out of
// bounds if a size in it is wrong. Where Fletcher32 is the only filter, every size is known.
bool has_sound_index(const Handle& dataset) {
  const Handle layout = H5Dget_create_plist(*dataset);
  if (H5Pget_nfilters(*layout) != 1 || H5Pget_filter2(*layout, 0, nullptr, nullptr, nullptr, 0,
                                                      nullptr, nullptr) != H5Z_FILTER_FLETCHER32) {
    return true;
  }
  const std::vector<hsize_t> sizes = extent(H5Dget_space(*dataset));
  std::vector<hsize_t> chunk(sizes.size(), 1);
  H5Pget_chunk(*layout, static_cast<int>(chunk.size()), chunk.data());
  size_t chunks = 1;
  size_t bytes_each = H5Tget_size(*Handle(H5Dget_type(*dataset)));
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    chunks *= divide_up(sizes[axis], chunk[axis]);
    bytes_each *= chunk[axis];
  }
  return H5Tis_variable_str(*Handle(H5Dget_type(*dataset))) > 0 ||
         H5Dget_storage_size(*dataset) == chunks * (bytes_each + sizeof(std::uint32_t));
}

// The length of each text, or 0 unless they are of one fixed length, as we write them.
size_t text_size(const Handle& type) {
  const bool fixed = H5Tget_class(*type) == H5T_STRING && H5Tis_variable_str(*type) == 0;
  return fixed ? H5Tget_size(*type) : 0;
}

std::string up_to_null(std::string_view text) {
  return std::string(text.substr(0, text.find('\0')));
}

std::vector<std::string> split_texts(std::string_view bytes, size_t size) {
  std::vector<std::string> texts;
  for (size_t at = 0; at < bytes.size(); at += size) {
    texts.push_back(up_to_null(bytes.substr(at, size)));
  }
  return texts;
}

}  // namespace

Reader::Reader(const std::filesystem::path& path) : path_(path), name_(shown(path)) {
  require_file(path);
  file_ = open_file(path);
  if (!file_) {
    fail("it cannot be opened as HDF5");
  }
}

Reader::Reader(std::string_view image, std::string name) : name_(std::move(name)) {
  const Handle access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_core(*access, 1, false);
  H5Pset_file_image(*access, const_cast<char*>(image.data()), image.size());
  file_ = H5Fopen(fmt::format("/dev/null/{}", fmt::ptr(this)).c_str(), H5F_ACC_RDONLY, *access);
  if (!file_) {
    fail("it cannot be opened as HDF5");
  }
}

void Reader::fail(const std::string& cause) const {
  if (is_being_written(path_)) {
    throw InputError(name_, cause + ", and another program has it open for writing",
                     "Close it there first.");
  }
  throw InputError(name_, cause,
                   "If it is the right file, it is damaged or incomplete: copy it again.");
}

bool Reader::has(const std::string& path) const {
  return H5Oexists_by_name(*file_, (prefix_ + path).c_str(), H5P_DEFAULT) > 0;
}

bool Reader::has_attribute(const char* name) const {
  return H5Aexists(*file_, (prefix_ + name).c_str()) > 0;
}

bool Reader::holds_records(const std::string& path) const {
  const Handle object = H5Oopen(*file_, path.c_str(), H5P_DEFAULT);
  return H5Iget_type(*object) == H5I_DATASET &&
         H5Tget_class(*Handle(H5Dget_type(*object))) == H5T_COMPOUND;
}

std::vector<std::string> Reader::any_texts(const std::string& path) const {
  const Handle dataset = H5Oopen(*file_, path.c_str(), H5P_DEFAULT);
  const Handle type =
      H5Iget_type(*dataset) == H5I_DATASET ? H5Dget_type(*dataset) : H5I_INVALID_HID;
  if (!type || H5Tget_class(*type) != H5T_STRING) {
    return {};
  }
  const std::vector<hsize_t> sizes = extent(H5Dget_space(*dataset));
  const size_t size = H5Tget_size(*type);
  if (sizes.size() != 1 || size == 0 || sizes[0] > most_text_bytes / (size + sizeof(std::string))) {
    return {};
  }
  return read_strings(type, sizes[0],
                      [&](void* values) { read_whole(path, *type, sizes[0], values); });
}

std::vector<std::string> read_strings(const Handle& type, size_t count,
                                      const std::function<void(void*)>& read) {
  if (const size_t size = text_size(type); size > 0) {
    std::string bytes(count * size, '\0');
    read(bytes.data());
    return split_texts(bytes, size);
  }
  std::vector<std::string> texts(count);
  std::vector<char*> pointers(count);
  read(static_cast<void*>(pointers.data()));
  for (size_t i = 0; i < count; ++i) {
    texts[i] = pointers[i] != nullptr ? pointers[i] : "";
    H5free_memory(pointers[i]);
  }
  return texts;
}

std::vector<std::string> Reader::paths() const {
  std::vector<std::string> paths;
  const auto note = [](hid_t, const char* path, const H5L_info_t*, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(path);
    return 0;
  };
  if (H5Lvisit(*file_, H5_INDEX_NAME, H5_ITER_INC, note, &paths) < 0) {
    fail("its contents cannot be listed");
  }
  return paths;
}

std::vector<std::string> Reader::numeric_arrays() const {
  std::vector<std::string> arrays = paths();
  std::erase_if(arrays, [&](const std::string& path) {
    return !is_numeric_array(H5Oopen(*file_, path.c_str(), H5P_DEFAULT));
  });
  return arrays;
}

Handle Reader::open(const std::string& path) const {
  Handle dataset = H5Dopen2(*file_, (prefix_ + path).c_str(), H5P_DEFAULT);
  if (!dataset) {
    fail(fmt::format("the dataset {} is missing", quote(prefix_ + path)));
  }
  return dataset;
}

std::vector<size_t> Reader::dimensions(const std::string& path) const {
  const std::vector<hsize_t> sizes = extent(H5Dget_space(*open(path)));
  return {sizes.begin(), sizes.end()};
}

void Reader::read_whole(const std::string& path, hid_t type, size_t count, void* values) const {
  const Handle dataset = open(path);
  const hssize_t found = H5Sget_simple_extent_npoints(*Handle(H5Dget_space(*dataset)));
  if (found != static_cast<hssize_t>(count)) {
    fail(fmt::format("{} has {} values in place of {}", quote(path), found, count));
  }
  if (!has_sound_index(dataset) ||
      H5Dread(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0) {
    fail(fmt::format("{} cannot be read", quote(path)));
  }
}

std::vector<double> Reader::read_doubles(const std::string& path) {
  double count = 1;
  for (const size_t size : dimensions(path)) {
    count *= static_cast<double>(size);
  }
  check_room(name_, count * sizeof(double));
  std::vector<double> values(static_cast<size_t>(count));
  read(path, std::span(values));
  return values;
}

std::vector<std::string> Reader::read_texts(const std::string& path) {
  const Handle type = H5Dget_type(*open(path));
  const std::vector<size_t> sizes = dimensions(path);
  const size_t size = text_size(type);
  if (sizes.size() != 1 || size == 0 || sizes.front() > most_text_bytes / size) {
    fail(fmt::format("{} is not a list of texts", quote(path)));
  }
  std::string bytes(sizes.front() * size, '\0');
  read_whole(path, *type, sizes.front(), bytes.data());
  checksum_.add(bytes);
  return split_texts(bytes, size);
}

void Reader::read_attribute(const char* name, hid_t type, void* value) const {
  const Handle attribute = H5Aopen(*file_, (prefix_ + name).c_str(), H5P_DEFAULT);
  if (!attribute || H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*attribute))) != 1 ||
      H5Aread(*attribute, type, value) < 0) {
    fail(fmt::format("the attribute {} cannot be read", quote(name)));
  }
}

std::string Reader::text_attribute(const char* name) {
  const Handle type = H5Aget_type(*Handle(H5Aopen(*file_, (prefix_ + name).c_str(), H5P_DEFAULT)));
  const size_t size = text_size(type);
  if (size == 0 || size > most_text_bytes) {
    fail(fmt::format("the attribute {} is not a text", quote(name)));
  }
  std::string bytes(size, '\0');
  read_attribute(name, *type, bytes.data());
  checksum_.add(bytes);
  return up_to_null(bytes);
}

std::string Reader::text_attribute_of(const std::string& path, const char* name) const {
  const Handle attribute = H5Aopen_by_name(*file_, path.c_str(), name, H5P_DEFAULT, H5P_DEFAULT);
  const Handle type = H5Aget_type(*attribute);
  std::string bytes(text_size(type) <= most_text_bytes ? text_size(type) : 0, '\0');
  const bool is_read = !bytes.empty() &&
                       H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*attribute))) == 1 &&
                       H5Aread(*attribute, *type, bytes.data()) >= 0;
  return is_read ? up_to_null(bytes) : "";
}

bool fits_float32(const Handle& dataset) {
  const Handle type = H5Dget_type(*dataset);
  return H5Tget_size(*type) <= (H5Tget_class(*type) == H5T_FLOAT ? 4 : 2);
}

bool is_float32(const Handle& dataset) {
  return H5Tget_class(*Handle(H5Dget_type(*dataset))) == H5T_FLOAT && fits_float32(dataset);
}

void Reader::read_box_as(hid_t type, const Handle& dataset, const std::string& path,
                         std::span<const Range> box, void* values) const {
  const Handle in_file = H5Dget_space(*dataset);
  std::vector<hsize_t> start;
  std::vector<hsize_t> count;
  for (const Range range : box) {
    start.push_back(range.begin);
    count.push_back(range.size());
  }
  H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  const Handle in_memory = H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr);
  if (H5Dread(*dataset, type, *in_memory, *in_file, H5P_DEFAULT, values) < 0) {
    throw InputError(name_,
                     fmt::format("{} cannot be read from row {} on", quote(path), box[0].begin + 1),
                     "If it is compressed with anything but gzip, save it without that. Otherwise "
                     "it is damaged: copy it again.");
  }
}

}  // namespace mlptrain::hdf5
