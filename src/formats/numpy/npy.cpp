#include "formats/numpy/npy.hpp"

#include <fmt/format.h>
#include <charconv>
#include <cstring>
#include "base/text.hpp"
#include "formats/readers.hpp"
#include "formats/text/encoding.hpp"

namespace mlptrain {
namespace {

struct NpyHeader {
  std::string_view type;  // such as "<f8"
  bool is_column_major = false;
  std::vector<size_t> shape;
  size_t values_at = 0;
};

// It is a Python dictionary with three keys.
std::optional<NpyHeader> parse_npy_header(std::string_view bytes) {
  if (bytes.size() < 12 || !bytes.starts_with(npy_signature)) {
    return std::nullopt;
  }
  const size_t length_size = bytes[6] == 1 ? 2 : 4;
  size_t length = 0;
  std::memcpy(&length, &bytes[8], length_size);
  const std::string_view text = bytes.substr(8 + length_size, length);
  const auto after = [&](std::string_view key) {
    const size_t colon = text.find(':', text.find(key));
    return colon == std::string_view::npos ? "" : trim(text.substr(colon + 1));
  };
  const std::string_view type = after("'descr'");
  std::string_view sizes = after("'shape'");
  if (text.size() < length || type.empty() || !sizes.starts_with('(')) {
    return std::nullopt;
  }
  NpyHeader header{type.starts_with('\'') ? type.substr(1, type.find('\'', 1) - 1) : "records",
                   after("'fortran_order'").starts_with("True"),
                   {},
                   8 + length_size + length};
  sizes = sizes.substr(0, sizes.find(')'));
  for (size_t at = 0; (at = sizes.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    const auto [end, error] =
        std::from_chars(&sizes[at], sizes.data() + sizes.size(), header.shape.emplace_back());
    if (error != std::errc() || header.shape.size() > 64) {
      return std::nullopt;
    }
    at = end - sizes.data();
  }
  return header;
}

// Each string takes `width` bytes, padded with zeros. Type 'U' is UTF-32, and type 'S' is bytes.
std::vector<std::string> npy_texts(const char* bytes, size_t count, size_t width,
                                   std::string_view type) {
  const Decoder utf32(type[0] == '>' ? "UTF-32BE" : "UTF-32LE");
  std::vector<std::string> texts(count);
  for (size_t i = 0; i < count; ++i) {
    const std::string_view padded(bytes + i * width, width);
    texts[i] = type[1] == 'U' ? utf32(padded) : as_utf8(padded);
    std::erase(texts[i], '\0');
  }
  return texts;
}

}  // namespace

MemoryArray parse_npy(std::string name, std::string bytes, const std::string& place) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  const std::optional<NpyHeader> header = parse_npy_header(*owner);
  if (!header || header->type.size() < 2) {
    throw InputError(place, "its NumPy header is damaged", "Save the array again.");
  }
  const char kind = header->type[1];
  const bool is_text = kind == 'U' || kind == 'S';
  size_t size = 0;
  std::from_chars(header->type.data() + 2, header->type.data() + header->type.size(), size);
  const bool is_big_endian = header->type[0] == '>';
  const std::optional<Dtype> element = is_text
                                           ? element_type('u', kind == 'U' ? 4 : 1, is_big_endian)
                                           : element_type(kind, size, is_big_endian);
  if (!element || size == 0) {
    throw NpyTypeError(place,
                       fmt::format("its type is {}, which is neither real numbers nor text",
                                   kind == 'O' ? "object" : quote(header->type)),
                       "Save array.astype(float) or array.astype(str), or a table with "
                       "pandas.DataFrame(array).to_csv('data.csv').");
  }

  const double count = product_of(header->shape);
  const double needed =
      count * static_cast<double>(element->size) * static_cast<double>(is_text ? size : 1);
  if (!(needed <= static_cast<double>(owner->size() - header->values_at))) {
    throw InputError(place, "it ends before the data that its header promises",
                     "Copy the file again.");
  }
  const char* values = owner->data() + header->values_at;
  StoredArray stored{std::move(name),
                     header->shape.empty() ? std::vector<size_t>{1, 1} : header->shape,
                     element->is_float32};
  if (is_text) {
    stored.texts =
        npy_texts(values, static_cast<size_t>(count), size * element->size, header->type);
    stored.shape = {stored.texts.size()};
  }
  return in_place(std::move(stored), {{owner, values}, *element, header->is_column_major});
}

std::unique_ptr<Source> open_npy(ByteStream stream, const ReadOptions& options) {
  return open_memory_arrays(stream.name(), "NPY",
                            {parse_npy("data", stream.read_all(), stream.name())}, options);
}

std::string npy_header(size_t rows, size_t columns) {
  constexpr char length = 118;  // The values then start at a multiple of 64.
  const std::string text =
      fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", rows, columns);
  return fmt::format("{}{}{:<{}}\n", npy_signature, std::string{1, 0, length, 0}, text, length - 1);
}

}  // namespace mlptrain
