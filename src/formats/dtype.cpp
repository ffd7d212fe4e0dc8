#include "formats/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace mlptrain {
namespace {

struct Float16 {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                        : exponent == 0 ? std::ldexp(fraction, -24)
                                        : std::ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 == 0 ? size : -size;
  }
};

template <class T, bool IsBigEndian>
double read_element(const char* bytes) {
  std::array<char, sizeof(T)> little_endian{};
  if constexpr (IsBigEndian) {
    std::reverse_copy(bytes, bytes + sizeof(T), little_endian.begin());
  } else {
    std::copy_n(bytes, sizeof(T), little_endian.begin());
  }
  return static_cast<double>(std::bit_cast<T>(little_endian));
}

template <class T, class... Others>
std::optional<Dtype> element_among(size_t size, bool is_big_endian) {
  if (size == sizeof(T)) {
    return Dtype{size, is_big_endian ? read_element<T, true> : read_element<T, false>,
                 std::is_same_v<T, float>};
  }
  if constexpr (sizeof...(Others) > 0) {
    return element_among<Others...>(size, is_big_endian);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Dtype> element_type(char kind, size_t size, bool is_big_endian) {
  switch (kind) {
    case 'f':
      return element_among<Float16, float, double>(size, is_big_endian);
    case 'i':
      return element_among<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(size,
                                                                                  is_big_endian);
    case 'u':
    case 'b':
      return element_among<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(
          size, is_big_endian);
    default:
      return std::nullopt;
  }
}

}  // namespace mlptrain
