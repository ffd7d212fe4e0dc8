#include "formats/hdf5/writer.hpp"

#include <fmt/format.h>

#include <new>

#include "mlptrain/error.hpp"

namespace mlptrain::hdf5 {
namespace {

constexpr size_t growth_bytes = 4096;
constexpr size_t chunk_bytes = size_t{1} << 20;

void check(std::int64_t result, const std::string& what) {
  if (result < 0) {
    throw RunError("HDF5", fmt::format("it could not build {} in memory", what),
                   "Check that there is memory to spare.");
  }
}

// Has the library keep the file in `image`, where it outlives the closing that completes it.
// H5Fget_file_image cannot serve: before 1.14 its copy has a wrong superblock checksum.
H5FD_file_image_callbacks_t keep_in(std::string& image) {
  const auto resize = [](void*, size_t size, H5FD_file_image_op_t, void* owner) -> void* {
    try {
      static_cast<std::string*>(owner)->resize(size);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
    return static_cast<std::string*>(owner)->data();
  };
  return {.image_realloc = resize,
          .image_free = [](void*, H5FD_file_image_op_t, void*) { return 0; },
          .udata_copy = [](void* owner) { return owner; },
          .udata_free = [](void*) { return 0; },
          .udata = &image};
}

// Of a fixed length, because texts of variable length live in a heap that has no checksum.
Handle text_type(size_t size) {
  Handle type = H5Tcopy(H5T_C_S1);
  H5Tset_size(*type, size);
  H5Tset_cset(*type, H5T_CSET_UTF8);
  return type;
}

}  // namespace

Writer::Writer() {
  const Handle access = H5Pcreate(H5P_FILE_ACCESS);
  H5FD_file_image_callbacks_t callbacks = keep_in(image_);
  H5Pset_fapl_core(*access, growth_bytes, false);
  H5Pset_file_image_callbacks(*access, &callbacks);
  H5Pset_libver_bounds(*access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  // Without times, equal contents give equal bytes. So each dataset keeps its index of 2 kB:
  // H5Pset_istore_k would shrink that, but it adds an object whose time cannot be turned off.
  const Handle creation = H5Pcreate(H5P_FILE_CREATE);
  H5Pset_obj_track_times(*creation, false);
  // The library first tries to open a real file of this name, so it is one that cannot exist.
  const std::string name = fmt::format("/dev/null/{}", fmt::ptr(this));
  file_ = H5Fcreate(name.c_str(), H5F_ACC_TRUNC, *creation, *access);
  check(*file_, "a file");
}

void Writer::write_dataset(const std::string& path, hid_t type,
                           const std::vector<size_t>& dimensions, const void* values) {
  const Handle timeless_group = H5Pcreate(H5P_GROUP_CREATE);
  H5Pset_obj_track_times(*timeless_group, false);
  for (size_t slash = path.find('/', 1); slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    const std::string group = path.substr(0, slash);
    if (H5Lexists(*file_, group.c_str(), H5P_DEFAULT) <= 0) {
      check(*Handle(H5Gcreate2(*file_, group.c_str(), H5P_DEFAULT, *timeless_group, H5P_DEFAULT)),
            group);
    }
  }

  const std::vector<hsize_t> sizes(dimensions.begin(), dimensions.end());
  const auto rank = static_cast<int>(sizes.size());
  size_t row_bytes = H5Tget_size(type);
  for (const size_t size : std::span(dimensions).subspan(1)) {
    row_bytes *= size;
  }
  // Equal chunks of whole rows, as the last one is stored at full size.
  std::vector<hsize_t> chunk = sizes;
  chunk.front() = divide_up(sizes.front(), divide_up(sizes.front() * row_bytes, chunk_bytes));

  const Handle creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_obj_track_times(*creation, false);
  H5Pset_chunk(*creation, rank, chunk.data());
  H5Pset_fletcher32(*creation);
  // Without a cache a chunk is stored at once, and a failure shows here. H5Dflush would serve too,
  // but it walks over all that the file holds so far.
  const Handle uncached = H5Pcreate(H5P_DATASET_ACCESS);
  H5Pset_chunk_cache(*uncached, 0, 0, 1);
  const Handle space = H5Screate_simple(rank, sizes.data(), nullptr);
  const Handle dataset =
      H5Dcreate2(*file_, path.c_str(), type, *space, H5P_DEFAULT, *creation, *uncached);
  check(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), path);
}

FixedTexts::FixedTexts(std::span<const std::string> texts) {
  size_t size = 1;
  for (const std::string& text : texts) {
    size = std::max(size, text.size() + 1);
  }
  type = text_type(size);
  bytes.resize(texts.size() * size);
  for (size_t i = 0; i < texts.size(); ++i) {
    texts[i].copy(&bytes[i * size], size);
  }
}

void Writer::write_texts(const std::string& path, std::span<const std::string> texts) {
  const FixedTexts fixed(texts);
  write_dataset(prefix_ + path, *fixed.type, {texts.size()}, fixed.bytes.data());
  checksum_.add(fixed.bytes);
}

void Writer::write_attribute(const char* name, hid_t type, const void* value) {
  const Handle scalar = H5Screate(H5S_SCALAR);
  const Handle attribute =
      H5Acreate2(*file_, (prefix_ + name).c_str(), type, *scalar, H5P_DEFAULT, H5P_DEFAULT);
  check(H5Awrite(*attribute, type, value), name);
}

void Writer::text_attribute(const char* name, const std::string& text) {
  write_attribute(name, *text_type(text.size() + 1), text.c_str());
  checksum_.add(std::string_view(text.c_str(), text.size() + 1));
}

std::string Writer::finish() && {
  check(H5Fflush(*file_, H5F_SCOPE_LOCAL), "a file");
  file_ = {};
  return std::move(image_);
}

}  // namespace mlptrain::hdf5
