#pragma once

#include <functional>
#include <map>
#include <random>

#include "support/process.hpp"

namespace mlptrain::test {

using Columns = std::map<std::string, std::vector<double>>;

/// Seeded numbers for a table's rows.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  double uniform(double low = -1, double high = 1) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  double normal();

 private:
  std::mt19937_64 engine_;
};

/// A CSV file under this header, with all digits. NaN becomes an empty cell.
void write_rows(const fs::path& path, const std::string& header, std::size_t rows,
                const std::function<std::vector<double>(std::size_t)>& row);
/// Of a CSV file of numbers, whose names hold no comma.
Columns read_columns(const fs::path& path);

/// What `evaluate --json` prints.
nlohmann::json evaluation(const std::string& model, const Words& arguments);
/// The one message of a command that must end with exit code 2.
std::string refusal(const Words& arguments, std::size_t ranks = 1);

inline Words operator+(Words some, const Words& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

}  // namespace mlptrain::test
