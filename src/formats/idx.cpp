#include "formats/idx.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstdint>

#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

template <class T>
void decode(const char* bytes, size_t count, double* values) {
  for (size_t i = 0; i < count; ++i, bytes += sizeof(T)) {
    std::array<char, sizeof(T)> little_endian{};
    std::reverse_copy(bytes, bytes + sizeof(T), little_endian.begin());
    values[i] = static_cast<double>(std::bit_cast<T>(little_endian));
  }
}

struct ElementType {
  char code;
  size_t size;
  void (*decode)(const char*, size_t, double*);
};

constexpr std::array<ElementType, 6> element_types{{{0x08, 1, decode<std::uint8_t>},
                                                    {0x09, 1, decode<std::int8_t>},
                                                    {0x0B, 2, decode<std::int16_t>},
                                                    {0x0C, 4, decode<std::int32_t>},
                                                    {0x0D, 4, decode<float>},
                                                    {0x0E, 8, decode<double>}}};

const ElementType* element_type(char code) {
  const auto* type = std::find_if(element_types.begin(), element_types.end(),
                                  [&](const ElementType& entry) { return entry.code == code; });
  return type == element_types.end() ? nullptr : type;
}

class Idx final : public ArraySource {
 public:
  explicit Idx(ByteStream stream)
      : ArraySource(stream.name()),
        stream_(std::move(stream)),
        type_(*element_type(stream_.head()[2])) {
    std::vector<double> sizes(static_cast<unsigned char>(stream_.head()[3]));
    decode<std::uint32_t>(take(4 + 4 * sizes.size()) + 4, sizes.size(), sizes.data());
    double width = 1;
    for (const double size : std::span(sizes).subspan(1)) {
      width *= size;
    }
    if (!(width >= 1 && width <= most_columns)) {
      throw InputError(name_, fmt::format("its header gives each sample {:.0f} values", width),
                       fmt::format("A sample may have 1 to {}.", with_commas(most_columns)));
    }
    fields_.push_back({sizes.size() == 1 ? "labels" : "images", static_cast<size_t>(width),
                       static_cast<size_t>(sizes.front())});
  }

  [[nodiscard]] std::string format() const override { return "IDX"; }

 private:
  void fill(std::span<const Pick> picks, size_t first, Block block) override {
    const size_t row_bytes = fields_.front().width * type_.size;
    const char* bytes = take(block.rows * row_bytes);
    for (size_t row = 0; row < block.rows; ++row, bytes += row_bytes) {
      for (const Pick& pick : picks) {
        type_.decode(bytes + pick.columns.begin * type_.size, pick.columns.size(),
                     block.row(row) + pick.slot);
      }
    }
    // Reading on is also what makes zlib check the file's CRC.
    if (first + block.rows == fields_.front().rows &&
        stream_.read(std::span(bytes_).first(1)) > 0) {
      throw InputError(name_, "it holds more than its header says", "Copy the file again.");
    }
  }

  const char* take(size_t count) {
    bytes_.resize(count);
    if (stream_.read(bytes_) < count) {
      throw InputError(name_, "it ends before the data that its header promises",
                       "Copy the file again.");
    }
    return bytes_.data();
  }

  ByteStream stream_;
  ElementType type_;
  std::vector<char> bytes_;
};

}  // namespace

bool is_idx(std::string_view head) {
  return head.size() >= 4 && head[0] == 0 && head[1] == 0 && element_type(head[2]) != nullptr &&
         head[3] != 0;
}

std::unique_ptr<Source> open_idx(ByteStream stream) {
  return std::make_unique<Idx>(std::move(stream));
}

}  // namespace mlptrain
