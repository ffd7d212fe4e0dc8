#include "support/tables.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numbers>
#include <sstream>

namespace mlptrain::test {

double Dice::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform(0, 1)));
  return radius * std::cos(std::numbers::pi * uniform());
}

void write_rows(const fs::path& path, const std::string& header, size_t rows,
                const std::function<std::vector<double>(size_t)>& row) {
  std::string text = header + '\n';
  for (size_t i = 0; i < rows; ++i) {
    for (const double value : row(i)) {
      text += std::isnan(value) ? "," : fmt::format("{},", value);
    }
    text.back() = '\n';
  }
  write_file(path, text);
}

Columns read_columns(const fs::path& path) {
  Columns columns;
  Words names;
  for (const std::string& line : lines_of(read_file(path))) {
    std::istringstream cells(line);
    const bool is_header = names.empty();
    size_t column = 0;
    for (std::string cell; std::getline(cells, cell, ',');) {
      is_header ? names.push_back(cell)
                : columns[names.at(column++)].push_back(cell.empty() ? NAN : std::stod(cell));
    }
  }
  return columns;
}

nlohmann::json evaluation(const std::string& model, const Words& arguments) {
  return nlohmann::json::parse(succeed(Words{"evaluate", model} + arguments + Words{"--json"}).out);
}

std::string refusal(const Words& arguments, size_t ranks) {
  const Exit exit = mlptrain(arguments, ranks);
  Words errors = lines_of(exit.err);
  std::erase_if(errors, [](const std::string& line) { return !line.starts_with("error: "); });
  EXPECT_EQ(exit.code, 2) << exit.err;
  EXPECT_EQ(errors.size(), 1) << exit.err;
  return errors.empty() ? "" : errors[0];
}

}  // namespace mlptrain::test
