#include "study/column_advice.hpp"

#include "base/regex.hpp"
#include "base/text.hpp"
#include "data/field_index.hpp"
#include "dataset/dataset.hpp"
#include "model/decades.hpp"

namespace mlptrain {
namespace {

// A sample of the training rows, and each column's least value in any file.
struct Scan {
  Schema schema;
  RowSample sample;
  std::vector<double> least;
  std::set<size_t> word_columns;
};

Scan scan_rows(const Config& config) {
  const std::vector<Part> parts = all_parts(config);
  Sources sources(parts.front());
  const ColumnRoles chosen = choose_columns(sources, config.data.columns);
  const size_t width = total_width(chosen.schema.inputs) + total_width(chosen.schema.targets);
  Scan scan{chosen.schema, RowSample(width, std::clamp<size_t>(2'000'000 / width, 20, 2000)),
            std::vector(width, HUGE_VAL)};
  if (sources.data->first_index() >= 0) {  // A sparse file is mostly zeros.
    return scan;
  }
  Vocabulary vocabulary =
      vocabulary_of(scan.schema, chosen.text_inputs, config.train.loss == Loss::cross_entropy);
  for (const auto& [column, words] : vocabulary) {
    scan.word_columns.insert(column);
  }
  Schema any_size = scan.schema;  // Under a transform, the reader takes what float32 cannot hold.
  for (Variables* side : {&any_size.inputs, &any_size.targets}) {
    for (Variable& variable : *side) {
      variable.transforms.columns.assign(variable.width, {Transform::signed_log});
    }
  }
  RowReader reader(parts, std::move(sources), any_size,
                   {.missing = Missing::mean, .keeps_user_units = true}, &vocabulary);
  for (Block block = reader.next(); block.rows > 0; block = reader.next()) {
    for (size_t row = 0; row < block.rows; ++row) {
      scan.sample.add(block.row(row), 0);
      std::transform(scan.least.begin(), scan.least.end(), block.row(row), scan.least.begin(),
                     [](double least, double value) { return std::min(least, value); });
    }
  }
  return scan;
}

// An array is named whole if all of its columns qualify.
void advise_on(const Variable& variable, size_t first, Side side, const Scan& scan,
               LogAdvice& advice) {
  const Block rows = scan.sample.block();
  const std::vector<std::string> names = column_names({variable});
  std::vector<std::string> positive;
  std::map<std::string, double> widths;
  std::vector<double> values(rows.rows);
  for (size_t i = 0; i < variable.width && !scan.word_columns.contains(first); ++i) {
    for (size_t row = 0; row < rows.rows; ++row) {
      values[row] = rows.row(row)[first + i];
    }
    if (variable.transforms[i].kind != Transform::none) {
      continue;
    }
    if (scan.least[first + i] > 0 && spans_decades(values, side)) {
      positive.push_back(names[i]);
    } else if (const double width = scan.least[first + i] > 0 ? 0 : suggest_signed_width(values);
               width > 0) {
      widths[names[i]] = width;
    }
  }
  if (positive.size() == variable.width) {
    positive = {variable.name};
  } else if (widths.size() == variable.width) {
    widths = {
        {variable.name,
         std::ranges::min_element(widths, {}, &decltype(widths)::value_type::second)->second}};
  }
  advice.log.insert(advice.log.end(), positive.begin(), positive.end());
  advice.signed_log.merge(widths);
}

bool is_named_like_group(const std::string& name) {
  static const Regex named(
      "(.*[^a-z])?(site|station|run|case|batch|lot|specimen|subject|patient|well|group|experiment|"
      "test|trial|flight|unit|device|simulation|sim|id)([^a-z]?(id|no|nr|number|name))?");
  return name.size() < 100 && named.matches_all_of(lower_case(name));
}

}  // namespace

LogAdvice advise_logarithms(const Config& config) {
  Scan scan = scan_rows(config);
  choose_transforms(scan.schema, config.data.columns, {});
  LogAdvice advice;
  size_t first = 0;
  for (const Side side : {Side::inputs, Side::targets}) {
    for (const Variable& variable :
         side == Side::inputs ? scan.schema.inputs : scan.schema.targets) {
      advise_on(variable, std::exchange(first, first + variable.width), side, scan, advice);
    }
  }
  return advice;
}

decltype(ColumnChoice::derivatives) find_derivative_columns(
    const Source& source, const std::vector<std::string>& targets) {
  std::map<std::string_view, const Field*> numeric;
  for (const Field& field : source.fields()) {
    if (!field.is_text) {
      numeric.emplace(field.name, &field);
    }
  }
  const auto is_target = [&](std::string_view name) {
    return std::ranges::any_of(targets,
                               [&](const std::string& own) { return same_name(own, name); });
  };
  decltype(ColumnChoice::derivatives) found;
  for (const auto& [name, field] : numeric) {
    for (const auto& [open, middle, close] : {std::array<std::string_view, 3>{"d(", ")/d(", ")"},
                                              {"d", "_d", ""},
                                              {"d", "/d", ""},
                                              {"d", "d", ""}}) {
      if (!name.starts_with(open) || !name.substr(open.size()).ends_with(close) ||
          is_target(name)) {
        continue;
      }
      const std::string_view both =
          name.substr(open.size(), name.size() - open.size() - close.size());
      for (size_t at = both.find(middle); at != std::string_view::npos;
           at = both.find(middle, at + 1)) {
        const auto target = numeric.find(both.substr(0, at));
        const auto input = numeric.find(both.substr(at + middle.size()));
        if (target != numeric.end() && input != numeric.end() && target != input &&
            field->width == target->second->width * input->second->width &&
            (targets.empty() || (is_target(target->first) && !is_target(input->first)))) {
          found[std::string(target->first)][std::string(input->first)] = name;
        }
      }
    }
  }
  return found;
}

// Its name says so, or its rows come in blocks. A few blocks are more likely the levels of a
// design.
bool looks_like_groups(const FieldSurvey& column) {
  const Field& field = column.field;
  const size_t groups = column.distinct.size();
  const bool is_in_blocks =
      column.blocks == groups &&
      (field.is_text || column.most - column.least < static_cast<double>(groups));
  return field.width == 1 && (field.is_text || column.is_whole) && !field.is_identifier &&
         2 * groups <= field.rows.value_or(0) &&
         (is_named_like_group(field.name) ? groups >= 3 : is_in_blocks && groups >= 8);
}

std::string dimension_like_groups(const Field& field) {
  const auto found = std::ranges::find_if(field.row_dims, [&](const Dimension& dim) {
    return dim.size >= 3 && dim.size < field.rows && is_named_like_group(dim.name);
  });
  return found == field.row_dims.end() ? "" : found->name;
}

}  // namespace mlptrain
