#include "data/survey.hpp"

#include <map>

namespace mlptrain {
namespace {

void count(FieldSurvey& survey, std::span<const double> values) {
  for (const double value : values) {
    if (std::isfinite(value)) {
      ++survey.numbers;
      survey.least = std::min(survey.least, value);
      survey.most = std::max(survey.most, value);
      survey.sum += value;
    } else {
      ++survey.others;
    }
  }
}

}  // namespace

std::vector<FieldSurvey> survey(Source& source) {
  // Arrays may differ in length, and those of each length are read together.
  std::vector<FieldSurvey> surveys;
  std::map<std::optional<size_t>, std::vector<Pick>> by_length;
  for (const Field& field : source.fields()) {
    std::vector<Pick>& picks = by_length[field.rows];
    const size_t slot = picks.empty() ? 0 : picks.back().slot + picks.back().columns.size();
    picks.push_back({surveys.size(), {0, field.width}, slot});
    surveys.push_back({field});
  }

  for (const auto& [length, picks] : by_length) {
    const size_t width = picks.back().slot + picks.back().columns.size();
    std::vector<double> values(block_rows(width) * width);
    const Block block{values.data(), block_rows(width), width};
    while (const size_t rows = source.read(picks, block)) {
      for (size_t row = 0; row < rows; ++row) {
        for (const Pick& pick : picks) {
          count(surveys[pick.field], {block.row(row) + pick.slot, pick.columns.size()});
        }
      }
    }
  }
  for (FieldSurvey& result : surveys) {
    result.field.rows = (result.numbers + result.others) / result.field.width;
  }
  return surveys;
}

}  // namespace mlptrain
