#include <fmt/format.h>

#include <array>
#include <numeric>

#include "base/text.hpp"
#include "formats/dtype.hpp"
#include "formats/readers.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

std::optional<Dtype> idx_element(char code) {
  constexpr std::string_view kinds = "ui iiff";  // for the codes from 8 on
  constexpr std::array<size_t, 7> sizes{1, 1, 0, 2, 4, 4, 8};
  const size_t at = static_cast<size_t>(code) - 8;
  return at < kinds.size() ? element_type(kinds[at], sizes.at(at), true) : std::nullopt;
}

void decode(const Dtype& type, const char* bytes, size_t count, double* values) {
  for (size_t i = 0; i < count; ++i) {
    values[i] = type.read(bytes + i * type.size);
  }
}

class Idx final : public ArraySource {
 public:
  explicit Idx(ByteStream stream)
      : ArraySource(stream.name()),
        stream_(std::move(stream)),
        type_(idx_element(stream_.head()[2]).value()) {
    std::vector<double> sizes(static_cast<unsigned char>(stream_.head()[3]));
    decode(element_type('u', 4, true).value(), take(4 + 4 * sizes.size()) + 4, sizes.size(),
           sizes.data());
    const double width = std::accumulate(sizes.begin() + 1, sizes.end(), 1.0, std::multiplies());
    if (!(width >= 1 && width <= most_columns)) {
      throw InputError(name_, fmt::format("its header gives each sample {:.0f} values", width),
                       fmt::format("A sample may have 1 to {}.", with_commas(most_columns)));
    }
    fields_.push_back({sizes.size() == 1 ? "labels" : "images", static_cast<size_t>(width),
                       static_cast<size_t>(sizes.front())});
    fields_.back().is_float32 = type_.is_float32;
    fields_.back().shape.assign(sizes.begin(), sizes.end());
  }

  [[nodiscard]] std::string format() const override { return "IDX"; }

 private:
  void fill(std::span<const ColumnSlice> picks, size_t first, Block block) override {
    const size_t row_bytes = fields_.front().width * type_.size;
    const char* bytes = take(block.rows * row_bytes);
    for (size_t row = 0; row < block.rows; ++row, bytes += row_bytes) {
      for (const ColumnSlice& pick : picks) {
        decode(type_, bytes + pick.columns.begin * type_.size, pick.columns.size(),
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
  Dtype type_;
  std::vector<char> bytes_;
};

}  // namespace

bool is_idx(std::string_view head) {
  return head.size() >= 4 && head[0] == 0 && head[1] == 0 && idx_element(head[2]) && head[3] != 0;
}

std::unique_ptr<Source> open_idx(ByteStream stream) {
  return std::make_unique<Idx>(std::move(stream));
}

}  // namespace mlptrain
