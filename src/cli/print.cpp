#include "cli/print.hpp"

#include <fmt/ranges.h>

#include <cerrno>
#include <cstdio>

#include "base/text.hpp"
#include "formats/output_file.hpp"

namespace mlptrain::cli {
namespace {

std::string describe_variables(const Variables& variables) {
  const size_t width = encoded_width(variables);
  const std::string list = quote_list(names_of(variables));
  return width == variables.size() ? list : fmt::format("{} ({} values)", list, with_commas(width));
}

}  // namespace

void print_message(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void print_result(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() || std::fflush(stdout) != 0) {
    check_written("standard output", {errno, std::generic_category()});
  }
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    print_message(fmt::format("warning: {}\n", warning));
  }
}

std::string as_columns(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += fmt::format("{}{:>{}}", i > 0 ? "  " : "", row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string describe_score(const Score& score) {
  std::vector<std::string> parts;
  for (const Metric& metric : score.metrics) {
    // A good R2 is mostly nines, and its news comes after them.
    parts.push_back(
        fmt::format("{} {:.{}g}", metric.name, metric.value, metric.name == "r2" ? 7 : 4));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_errors(const Score& score, size_t most) {
  std::vector<OutputErrors> listed = score.errors;
  listed.insert(listed.end(), score.derivative_errors.begin(), score.derivative_errors.end());
  std::string note;
  if (listed.size() > most) {
    note = fmt::format("These are the worst of {}, which summary.json has.\n",
                       with_commas(listed.size()));
    std::ranges::stable_sort(
        listed, {}, [](const OutputErrors& one) { return std::isnan(one.r2) ? 2 : one.r2; });
    listed.resize(most);
  }
  const auto figure = [](double value, int digits) {
    return std::isnan(value) ? "-" : fmt::format("{:.{}g}", value, digits);
  };
  const auto share = [](double value) { return std::isnan(value) ? "-" : format_share(value); };
  std::vector<std::vector<std::string>> rows{
      {"", "rmse", "mae", "r2", "max error", "median rel.", "max rel.", "worst row"}};
  for (const OutputErrors& one : listed) {
    rows.push_back({quote(one.name), figure(one.rmse, 4), figure(one.mae, 4), figure(one.r2, 7),
                    figure(one.max_error, 4), share(one.median_relative_error),
                    share(one.max_relative_error),
                    one.worst_rows.empty() ? "-" : std::to_string(one.worst_rows[0].row)});
  }
  return listed.empty() ? "" : '\n' + as_columns(rows) + note;
}

std::string describe_network(const NetworkSpec& spec) {
  return fmt::format("{}, {}, {}", fmt::join(spec.widths(), "-"),
                     spec.layers().size() > 1
                         ? activation_titles.at(static_cast<size_t>(spec.activation()))
                         : "linear",
                     count_of(spec.parameter_count(), "parameter"));
}

std::string describe_schema(const Schema& schema) {
  const std::string classes =
      schema.classes.empty() ? "" : fmt::format(" ({})", count_of(schema.classes.size(), "class"));
  return fmt::format("{} -> {}{}", describe_variables(schema.inputs),
                     describe_variables(schema.targets), classes);
}

void tell_of_data(const Applied& applied, const Schema& schema) {
  for (const std::string& note : applied.notes) {
    print_message(note + '\n');
  }
  print_warnings(applied.warnings);
  if (applied.matched_by_position) {
    print_message(
        fmt::format("The file does not have the model's names, so its columns were taken "
                    "by position, as {}.\n",
                    describe_schema(schema)));
  }
}

}  // namespace mlptrain::cli
