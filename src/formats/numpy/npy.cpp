#include "formats/numpy/npy.hpp"

#include <fmt/format.h>
#include <charconv>
#include <cstring>
#include "base/regex.hpp"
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
  std::string_view fields;  // of records: Python's list of them, and whatever follows it
};

// What stands between the parentheses of a Python tuple.
std::optional<std::vector<size_t>> parse_sizes(std::string_view text) {
  std::vector<size_t> sizes;
  for (size_t at = 0; (at = text.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    const auto [end, error] =
        std::from_chars(&text[at], text.data() + text.size(), sizes.emplace_back());
    if (error != std::errc() || sizes.size() > 64) {
      return std::nullopt;
    }
    at = end - text.data();
  }
  return sizes;
}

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
  const std::string_view sizes =
      after(text.find("'shape':") != std::string_view::npos ? "'shape':" : "'shape'");
  const auto shape = parse_sizes(sizes.substr(0, sizes.find(')')));
  if (text.size() < length || type.empty() || !sizes.starts_with('(') || !shape) {
    return std::nullopt;
  }
  const bool is_plain = type.starts_with('\'');
  return NpyHeader{is_plain ? type.substr(1, type.find('\'', 1) - 1) : "records",
                   after("'fortran_order'").starts_with("True"), *shape, 8 + length_size + length,
                   is_plain ? "" : type.substr(1)};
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

[[noreturn]] void refuse_short(const std::string& place) {
  throw InputError(place, "it ends before the data that its header promises",
                   "Copy the file again.");
}

MemoryArray array_in(std::string name, const std::shared_ptr<const std::string>& owner,
                     const NpyHeader& header, const std::string& place) {
  const char kind = header.type[1];
  const bool is_text = kind == 'U' || kind == 'S';
  size_t size = 0;
  std::from_chars(header.type.data() + 2, header.type.data() + header.type.size(), size);
  const bool is_big_endian = header.type[0] == '>';
  const std::optional<Dtype> element = is_text
                                           ? element_type('u', kind == 'U' ? 4 : 1, is_big_endian)
                                           : element_type(kind, size, is_big_endian);
  if (!element || size == 0) {
    throw NpyTypeError(place,
                       fmt::format("its type is {}, which is neither real numbers nor text",
                                   kind == 'O' ? "object" : quote(header.type)),
                       "Save array.astype(float) or array.astype(str), or a table with "
                       "pandas.DataFrame(array).to_csv('data.csv').");
  }

  const double count = product_of(header.shape);
  const double needed =
      count * static_cast<double>(element->size) * static_cast<double>(is_text ? size : 1);
  if (!(needed <= static_cast<double>(owner->size() - header.values_at))) {
    refuse_short(place);
  }
  const char* values = owner->data() + header.values_at;
  StoredArray stored{std::move(name),
                     header.shape.empty() ? std::vector<size_t>{1, 1} : header.shape,
                     element->is_float32};
  if (is_text) {
    stored.texts = npy_texts(values, static_cast<size_t>(count), size * element->size, header.type);
    stored.shape = {stored.texts.size()};
  }
  return in_place(std::move(stored), {{owner, values}, *element, header.is_column_major});
}

struct RecordField {
  std::string name;  // Padding has none.
  std::string type;
  std::vector<size_t> shape;
  size_t bytes;
};

// None if records are nested, or hold Python objects.
std::vector<RecordField> record_fields(std::string_view list) {
  static const Regex field(
      R"( ?\((['"])([^'"]{0,255})\1, '([<>|=]([a-zA-Z])(\d{1,6})(?:\[\w{1,9}\])?)')"
      R"((?:, \(([\d, ]{1,99})\))?\),?)");
  std::vector<RecordField> fields;
  while (!list.starts_with(']')) {
    const Regex::Match found = field.match_start(list);
    if (found.empty()) {
      return {};
    }
    list.remove_prefix(found[0].size());
    const auto shape = parse_sizes(found[6]);
    const double bytes =
        std::stod(found[5]) * (found[4] == "U" ? 4 : 1) * (shape ? product_of(*shape) : HUGE_VAL);
    if (!shape || !(bytes < 1e9)) {
      return {};
    }
    fields.push_back({as_utf8(found[2]), found[3], *shape, static_cast<size_t>(bytes)});
  }
  return fields;
}

NpyContents members_in(const std::string& name, std::string_view values, size_t rows,
                       std::span<const RecordField> fields, const std::string& place) {
  size_t stride = 0;
  std::ranges::for_each(fields, [&](const RecordField& field) { stride += field.bytes; });
  if (stride == 0 || rows > values.size() / stride) {
    refuse_short(place);
  }
  NpyContents contents;
  for (size_t i = 0, offset = 0; i < fields.size(); offset += fields[i++].bytes) {
    const RecordField& field = fields[i];
    if (field.name.empty() || field.bytes == 0) {
      continue;
    }
    const auto gathered = std::make_shared<std::string>();
    for (size_t row = 0; row < rows; ++row) {
      gathered->append(values.substr(row * stride + offset, field.bytes));
    }
    NpyHeader header{field.type, false, field.shape};
    header.shape.insert(header.shape.begin(), rows);
    try {
      StoredArray& stored =
          contents.arrays.emplace_back(array_in(name + '.' + field.name, gathered, header, place))
              .stored;
      stored.is_member = true;
      stored.prefix = name + '.';
    } catch (const NpyTypeError&) {
      contents.left_out.push_back(field.name);
    }
  }
  return contents;
}

}  // namespace

NpyContents parse_npy(const std::string& name, std::string bytes, const std::string& place) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  const std::optional<NpyHeader> header = parse_npy_header(*owner);
  if (!header || header->type.size() < 2) {
    throw InputError(place, "its NumPy header is damaged", "Save the array again.");
  }
  const std::vector<RecordField> fields = record_fields(header->fields);
  if (fields.empty() || header->shape.size() != 1) {
    return {{array_in(name, owner, *header, place)}};
  }
  return members_in(name, std::string_view(*owner).substr(header->values_at), header->shape[0],
                    fields, place);
}

std::unique_ptr<Source> open_npy(ByteStream stream, const ReadOptions& options) {
  NpyContents contents = parse_npy("data", stream.read_all(), stream.name());
  std::unique_ptr<Source> source =
      open_memory_arrays(stream.name(), "NPY", std::move(contents.arrays), options);
  warn_of_unread(*source, contents.left_out, "real numbers and strings");
  return source;
}

std::string npy_header(size_t rows, size_t columns) {
  constexpr char length = 118;  // The values then start at a multiple of 64.
  const std::string text =
      fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", rows, columns);
  return fmt::format("{}{}{:<{}}\n", npy_signature, std::string{1, 0, length, 0}, text, length - 1);
}

}  // namespace mlptrain
