#include "data/storage.hpp"

#include <algorithm>
#include <cmath>

namespace mlptrain {

// The median of the first rows, so that one wild value cannot cost a column its precision.
Storage::Storage(Block block, size_t centred) : origins(block.width), units(block.width, 1) {
  std::vector<double> sample;
  for (size_t column = 0; column < centred; ++column) {
    sample.clear();
    for (size_t row = 0; row < block.rows && sample.size() < 15; ++row) {
      if (!std::isnan(block.row(row)[column])) {
        sample.push_back(block.row(row)[column]);
      }
    }
    std::ranges::sort(sample);
    origins[column] = sample.empty() ? 0 : sample[sample.size() / 2];
  }
}

bool Storage::has_units() const {
  return std::ranges::any_of(units, [](double unit) { return unit != 1; });
}

double Storage::reach(Block block, size_t column) const {
  double farthest = 0;
  for (size_t row = 0; row < block.rows; ++row) {  // NaN loses every comparison.
    farthest = std::max(farthest, std::abs(block.row(row)[column] - origins[column]));
  }
  return farthest;
}

// It moves a column no further than into float32's range, which leaves room for larger values.
double Storage::unit_for(double reach) {
  const int exponent = reach > 0 ? std::ilogb(reach) : 0;
  return std::exp2(exponent < -100 ? exponent + 100 : exponent > 127 ? exponent - 100 : 0);
}

}  // namespace mlptrain
