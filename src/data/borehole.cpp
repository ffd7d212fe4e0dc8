#include "data/borehole.hpp"

#include <cmath>
#include <numbers>

#include "base/random.hpp"

namespace mlptrain {
namespace {

struct Input {
  const char* name;
  double low;
  double high;
};

constexpr std::array<Input, 8> ranges{{
    {"rw", 0.05, 0.15},     // radius of the borehole, m
    {"r", 100, 50000},      // radius of influence, m
    {"Tu", 63070, 115600},  // transmissivity of the upper aquifer, m^2/year
    {"Hu", 990, 1110},      // its potentiometric head, m
    {"Tl", 63.1, 116},      // transmissivity of the lower aquifer, m^2/year
    {"Hl", 700, 820},       // its potentiometric head, m
    {"L", 1120, 1680},      // length of the borehole, m
    {"Kw", 9855, 12045},    // its hydraulic conductivity, m/year
}};

class Borehole final : public ArraySource {
 public:
  explicit Borehole(size_t rows) : ArraySource("borehole") {
    for (const Input& input : ranges) {
      fields_.push_back({input.name, 1, rows});
    }
    fields_.push_back({"flow", 1, rows});
  }

  [[nodiscard]] std::string format() const override { return "built in"; }
  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] bool has_header() const override { return true; }

 private:
  void fill(std::span<const ColumnSlice> picks, size_t first, Block block) override {
    constexpr Random random(0, Stream::builtin_data);
    for (size_t row = 0; row < block.rows; ++row) {
      std::array<double, 8> inputs{};
      for (size_t i = 0; i < inputs.size(); ++i) {
        inputs[i] =
            random.uniform((first + row) * inputs.size() + i, ranges[i].low, ranges[i].high);
      }
      for (const ColumnSlice& pick : picks) {
        block.row(row)[pick.slot] =
            pick.field < inputs.size() ? inputs[pick.field] : borehole_flow(inputs);
      }
    }
  }
};

}  // namespace

double borehole_flow(const std::array<double, 8>& inputs) {
  const auto [rw, r, tu, hu, tl, hl, length, kw] = inputs;
  const double log_ratio = std::log(r / rw);
  const double resistance = 1 + 2 * length * tu / (log_ratio * rw * rw * kw) + tu / tl;
  return 2 * std::numbers::pi * tu * (hu - hl) / (log_ratio * resistance);
}

std::unique_ptr<Source> open_borehole(size_t rows) {
  return std::make_unique<Borehole>(rows);
}

}  // namespace mlptrain
