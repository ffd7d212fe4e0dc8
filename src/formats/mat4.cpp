#include "formats/mat4.hpp"

#include <array>

#include "formats/dtype.hpp"

namespace mlptrain {

// Five integers come first: a type, the rows, the columns, whether it is complex, and the length of
// the name. The type's decimal digits are the byte order, 0, the precision, and the kind of matrix.
std::optional<double> mat4_variable_size(std::string_view bytes) {
  constexpr size_t header_size = 20;
  constexpr std::array value_sizes{8.0, 4.0, 4.0, 2.0, 2.0, 1.0};
  if (bytes.size() < header_size) {
    return std::nullopt;
  }
  const bool is_big_endian = bytes[2] != 0;
  const auto number = [&](size_t index) {
    return element_type('u', 4, is_big_endian).value().read(&bytes[4 * index]);
  };
  const auto type = static_cast<size_t>(number(0)) - (is_big_endian ? 1000 : 0);
  const auto length = static_cast<size_t>(number(4));
  const std::string_view name = bytes.substr(header_size, length);
  if (type / 10 >= value_sizes.size() || type % 10 > 2 || number(3) > 1 || length < 2 ||
      name.size() != length || name.front() < 'A' || name.back() != '\0') {
    return std::nullopt;
  }
  return static_cast<double>(header_size + length) +
         number(1) * number(2) * (1 + number(3)) * value_sizes.at(type / 10);
}

}  // namespace mlptrain
