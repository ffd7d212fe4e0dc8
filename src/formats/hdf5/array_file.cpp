#include "formats/hdf5/array_file.hpp"

#include <fcntl.h>

#include <cfloat>
#include <cmath>

namespace mlptrain::hdf5 {

size_t ArrayFile::add_array(const std::string& name, size_t width) {
  const std::filesystem::path spool =
      path_.string() + ".values" + std::string(AtomicFile::temporary_suffix);
  arrays_.push_back(
      {name, width, std::make_unique<FileDescriptor>(spool, O_RDWR | O_CREAT | O_TRUNC, path_)});
  std::error_code ignored;
  std::filesystem::remove(spool, ignored);
  return arrays_.size() - 1;
}

void ArrayFile::append(size_t array, Block block) {
  Array& target = arrays_[array];
  const std::span<const double> values(block.values, block.rows * block.width);
  const auto is_float = [](double value) {
    return !std::isfinite(value) ||
           (std::abs(value) <= FLT_MAX && static_cast<float>(value) == value);
  };
  target.is_narrow = target.is_narrow && std::ranges::all_of(values, is_float);
  target.spool->write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  target.rows += block.rows;
}

void ArrayFile::write_values(size_t index) {
  constexpr size_t piece = size_t{1} << 17;
  const Array& array = arrays_[index];
  const size_t count = array.rows * array.width;
  array.spool->seek(0);
  std::vector<double> values;
  for (size_t done = 0; done < count; done += piece) {
    values.resize(std::min(piece, count - done));
    array.spool->read(std::as_writable_bytes(std::span(values)));
    if (array.is_narrow) {
      const std::vector<float> narrow(values.begin(), values.end());
      file_.append(index, std::as_bytes(std::span(narrow)));
    } else {
      file_.append(index, std::as_bytes(std::span(values)));
    }
  }
}

void ArrayFile::commit(const NamedTexts& texts) {
  std::vector<ArrayLayout> layouts;
  for (const Array& array : arrays_) {
    layouts.push_back({array.name, {array.rows, array.width}, array.is_narrow});
  }
  file_.lay_out(layouts, texts);
  for (size_t i = 0; i < arrays_.size(); ++i) {
    write_values(i);
    arrays_[i].spool.reset();
  }
  file_.commit();
}

}  // namespace mlptrain::hdf5
