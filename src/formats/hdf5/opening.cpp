#include "formats/hdf5/opening.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

namespace mlptrain::hdf5 {
namespace {

// Blocks of rows cut across a file's chunks, so the cache must hold a whole band of them.
constexpr size_t chunk_cache_bytes = size_t{64} << 20;
constexpr size_t chunk_cache_slots = 10007;

// By its descriptor where it has one, because the host may have changed its folder since.
std::filesystem::path path_of(const Handle& file) {
  void* descriptor = nullptr;
  if (H5Pget_driver(*Handle(H5Fget_access_plist(*file))) == H5FD_SEC2 &&
      H5Fget_vfd_handle(*file, H5P_DEFAULT, &descriptor) >= 0) {
    return "/proc/self/fd/" + std::to_string(*static_cast<int*>(descriptor));
  }
  return {};
}

// HDF5 refuses to open a file a second time with other settings for locking or closing. Any open
// object keeps its file open, even once the file's own identifier is closed.
Handle share_with_host(const std::filesystem::path& path) {
  std::vector<hid_t> objects(std::max<ssize_t>(0, H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL)));
  H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_ALL, objects.size(), objects.data());
  for (const hid_t object : objects) {
    const Handle file = H5Iget_file_id(object);
    if (std::error_code error; file && std::filesystem::equivalent(path_of(file), path, error)) {
      return H5Freopen(*file);
    }
  }
  return {};
}

}  // namespace

Handle open_file(const std::filesystem::path& path) {
  const Handle access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(*access, false, true);  // It fails on many cluster file systems.
  H5Pset_cache(*access, 0, chunk_cache_slots, chunk_cache_bytes, 1);
  Handle file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access);
  return file ? std::move(file) : share_with_host(path);
}

bool is_being_written(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return is_locked;
}

}  // namespace mlptrain::hdf5
