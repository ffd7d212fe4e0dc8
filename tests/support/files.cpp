#include "support/files.hpp"

#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "formats/hdf5/handle.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::test {

using hdf5::Handle;

InScratchFolder::InScratchFolder() {
  std::string name = fs::temp_directory_path() / "mlptrain-test-XXXXXX";
  folder_ = mkdtemp(name.data());
  fs::current_path(folder_);
}

InScratchFolder::~InScratchFolder() {
  fs::current_path(before_);
  fs::remove_all(folder_);
}

fs::path source_path(const std::string& relative) {
  return fs::path(SOURCE_FOLDER) / relative;
}

void write_file(const fs::path& path, const std::string& bytes) {
  fs::create_directories(fs::absolute(path).parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

void write_gzip(const fs::path& path, const std::string& bytes) {
  gzFile file = gzopen(path.c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw std::runtime_error("cannot read " + path.string());
  }
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::vector<std::string> lines_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  return lines;
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

void write_arrays(const fs::path& path, const std::vector<Array>& arrays) {
  const Handle file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const Handle links = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(*links, 1);
  for (const Array& array : arrays) {
    const std::vector<hsize_t> sizes(array.dimensions.begin(), array.dimensions.end());
    const Handle space = H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr);
    const Handle dataset = H5Dcreate2(*file, array.path.c_str(), H5T_IEEE_F64BE, *space, *links,
                                      H5P_DEFAULT, H5P_DEFAULT);
    if (!array.values.empty()) {
      H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data());
    }
  }
}

std::vector<double> read_array(const fs::path& path, const std::string& dataset) {
  const Handle file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const Handle array = H5Dopen2(*file, dataset.c_str(), H5P_DEFAULT);
  if (!array) {
    throw std::runtime_error(path.string() + " has no " + dataset);
  }
  std::vector<double> values(H5Sget_simple_extent_npoints(*Handle(H5Dget_space(*array))));
  H5Dread(*array, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
  return values;
}

std::string input_error(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace mlptrain::test
