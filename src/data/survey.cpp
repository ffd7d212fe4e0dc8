#include "data/survey.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include "data/classes.hpp"

namespace mlptrain {
namespace {

// Over all columns, so that a file with very many takes little memory.
constexpr size_t most_remembered = 1'000'000;

void count(FieldSurvey& survey, std::span<const double> values, bool are_words,
           size_t most_distinct) {
  for (const double value : values) {
    if (std::isfinite(value) && values.size() == 1 && survey.distinct.size() <= most_distinct) {
      survey.distinct.insert(value);
    }
    survey.blocks += std::exchange(survey.last, value) != value ? 1 : 0;
    if (std::isnan(value)) {
      ++survey.missing;
    } else if (are_words || std::isinf(value)) {
      ++survey.texts;
    } else {
      survey.is_whole = survey.is_whole && value == std::floor(value);
      survey.counts_up = survey.counts_up && (survey.numbers == 0 || value == survey.most + 1);
      ++survey.numbers;
      survey.least = std::min(survey.least, value);
      survey.most = std::max(survey.most, value);
      survey.sum += value;
      survey.extremes.add(value);
    }
  }
}

size_t width_of(const std::vector<ColumnSlice>& picks) {
  return picks.empty() ? 0 : picks.back().slot + picks.back().columns.size();
}

}  // namespace

std::vector<FieldSurvey> survey(Source& source) {
  // Arrays may differ in length. Those of each length are read together, as far as a row has room.
  std::vector<FieldSurvey> surveys;
  std::map<std::optional<size_t>, std::vector<std::vector<ColumnSlice>>> by_length;
  for (const Field& field : source.fields()) {
    std::vector<std::vector<ColumnSlice>>& groups = by_length[field.rows];
    if (groups.empty() || width_of(groups.back()) + field.width > most_columns) {
      groups.emplace_back();
    }
    groups.back().push_back({surveys.size(),
                             {0, field.width},
                             width_of(groups.back()),
                             field.is_text && !field.is_identifier});
    surveys.push_back({field});
  }
  const size_t most_distinct =
      std::clamp<size_t>(most_remembered / surveys.size(), 30, Classes::category_limit);
  for (const auto& [length, groups] : by_length) {
    for (const std::vector<ColumnSlice>& picks : groups) {
      const size_t width = width_of(picks);
      std::vector<double> values(block_rows(width) * width);
      const Block block{values.data(), block_rows(width), width};
      while (const size_t rows = source.read(picks, block)) {
        for (size_t row = 0; row < rows; ++row) {
          for (const ColumnSlice& pick : picks) {
            count(surveys[pick.field], {block.row(row) + pick.slot, pick.columns.size()},
                  pick.as_word, most_distinct);
          }
        }
      }
    }
  }
  for (FieldSurvey& result : surveys) {
    result.field.rows = (result.numbers + result.missing + result.texts) / result.field.width;
  }
  return surveys;
}

}  // namespace mlptrain
