#include <array>
#include <bit>
#include "formats/files.hpp"
#include "formats/mat/handles.hpp"
#include "formats/mat/mat.hpp"
#include "formats/output_file.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// The text is valid UTF-8.
std::u16string as_utf16(const std::string& text) {
  std::u16string units;
  for (size_t at = 0; at < text.size();) {
    const int ones = std::countl_one(static_cast<unsigned char>(text[at]));
    char32_t code = static_cast<unsigned char>(text[at++]) & (0x7FU >> ones);
    for (int i = 1; i < ones && at < text.size(); ++i) {
      code = code << 6 | (text[at++] & 0x3F);
    }
    if (code >= 0x10000) {
      units += static_cast<char16_t>(0xD800 + ((code - 0x10000) >> 10));
    }
    units += static_cast<char16_t>(code >= 0x10000 ? 0xDC00 + (code & 0x3FF) : code);
  }
  return units;
}

MatVariable cell_array(const TextList& list) {
  std::array<size_t, 2> sizes{1, list.texts.size()};
  MatVariable cells =
      own(Mat_VarCreate(list.name.c_str(), MAT_C_CELL, MAT_T_CELL, 2, sizes.data(), nullptr, 0));
  for (size_t i = 0; cells && i < list.texts.size(); ++i) {
    std::u16string text = as_utf16(list.texts[i]);
    sizes[1] = text.size();
    Mat_VarSetCell(
        cells.get(), static_cast<int>(i),
        Mat_VarCreate(nullptr, MAT_C_CHAR, MAT_T_UTF16, 2, sizes.data(), text.data(), 0));
  }
  return cells;
}

}  // namespace

void write_mat(const std::filesystem::path& path, const std::string& name, Block matrix,
               const std::vector<TextList>& lists) {
  const size_t bytes = matrix.rows * matrix.width * sizeof(double);
  if (bytes > 2'000'000'000) {
    throw InputError(shown(path), "a MAT 5 file holds at most 2 GB",
                     "End the name with .h5, and use h5read.");
  }
  std::vector<double> by_column(matrix.rows * matrix.width);
  for (size_t i = 0; i < by_column.size(); ++i) {
    by_column[i] = matrix.row(i % matrix.rows)[i / matrix.rows];
  }
  AtomicFile result(path);
  errno = 0;
  MatFile file = own(Mat_CreateVer(result.temporary().c_str(),
                                   "MATLAB 5.0 MAT-file, written by mlptrain", MAT_FT_MAT5));
  const auto write = [&](const MatVariable& variable) {
    return file && variable && Mat_VarWrite(file.get(), variable.get(), MAT_COMPRESSION_NONE) == 0;
  };
  std::array<size_t, 2> sizes{matrix.rows, matrix.width};
  bool is_written = write(own(Mat_VarCreate(name.c_str(), MAT_C_DOUBLE, MAT_T_DOUBLE, 2,
                                            sizes.data(), by_column.data(), MAT_F_DONT_COPY_DATA)));
  for (const TextList& list : lists) {
    is_written = is_written && write(cell_array(list));
  }
  file.reset();
  // matio does not report a failed write, but leaves its cause behind.
  const int cause = errno;
  if (!is_written || cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO) {
    check_written(path, {cause != 0 ? cause : EIO, std::generic_category()});
  }
  result.commit();
}

}  // namespace mlptrain
