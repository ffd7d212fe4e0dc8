#include "formats/text/runs.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "base/regex.hpp"
#include "formats/text/cells.hpp"

namespace mlptrain {
namespace {

constexpr size_t convincing_rows = 100;

std::vector<size_t> edges_of(std::string_view record, Cells cells) {
  std::vector<size_t> edges;
  for (const std::string_view cell : cells) {
    edges.push_back(cell.data() + cell.size() - record.data());
  }
  return edges;
}

class RunBuilder {
 public:
  explicit RunBuilder(char delimiter) { run_.delimiter = delimiter; }

  [[nodiscard]] bool takes(const Pattern& row) const {
    if (rows_ == 0) {
      return true;
    }
    std::ptrdiff_t lead = 0;
    for (size_t i = 0; i < std::min(row.kinds.size(), columns_.kinds.size()); ++i) {
      const auto [low, high] = std::minmax(row.kinds[i], columns_.kinds[i]);
      lead += low != CellKind::number    ? 0
              : high == CellKind::number ? 1
              : high == CellKind::word   ? -1
                                         : 0;
    }
    return lead >= 0 && row.is_prose == columns_.is_prose &&
           (row.full_count == columns_.full_count || row.kinds.size() == columns_.kinds.size());
  }

  void add(Pattern row, size_t record, const std::vector<size_t>& edges) {
    if (rows_++ == 0) {
      columns_ = row;
      run_.records.begin = record;
      run_.edges = edges;
    }
    columns_.kinds.resize(std::max(columns_.kinds.size(), row.kinds.size()));
    for (size_t i = 0; i < row.kinds.size(); ++i) {
      const bool is_open = columns_.kinds[i] == CellKind::gap || row.kinds[i] == CellKind::number;
      columns_.kinds[i] = is_open ? row.kinds[i] : columns_.kinds[i];
    }
    if (edges != run_.edges) {
      run_.edges.clear();
    }
    run_.records.end = record + 1;
    ++widths_[row.kinds.size()];
    // A name and a number may as well be a setting, of which a preamble has many.
    if (!row.is_prose && (row.numbers > 1 || (row.numbers == 1 && row.words == 0))) {
      numbers_ += row.numbers;
    } else {
      ++poor_rows_;
    }
    if (run_.sample.size() < sampled_rows) {
      run_.sample.push_back(std::move(row));
    }
  }

  [[nodiscard]] bool has_numbers() const { return numbers_ > 0; }

  LineRun finish() && {
    for (size_t most = 0; const auto& [width, count] : widths_) {
      run_.width = count >= most ? width : run_.width;
      most = std::max(most, count);
    }
    const bool has_number = std::ranges::count(columns_.kinds, CellKind::number) > 0;
    const bool is_cut = run_.width > 1 && run_.delimiter != ' ';
    const double weight = columns_.is_prose ? 0.01 : has_number ? 1 : is_cut ? 0.5 : 0.05;
    run_.score = static_cast<double>(numbers_) + weight * std::sqrt(poor_rows_);
    run_.is_prose = columns_.is_prose;
    run_.is_convincing = !run_.is_prose &&
                         (rows_ >= convincing_rows || numbers_ >= 100 * convincing_rows) &&
                         (numbers_ >= rows_ || (is_cut && run_.width > 2));
    return std::move(run_);
  }

 private:
  LineRun run_;
  Pattern columns_;  // Each is a number if any row had one there.
  std::map<size_t, size_t> widths_;
  size_t rows_ = 0;
  size_t numbers_ = 0;
  size_t poor_rows_ = 0;
};

// `is_loose` goes with a space.
LineRun best_run(Records records, Range searched, char delimiter, bool is_loose, bool takes_first,
                 const MissingCodes& codes) {
  CellSplitter splitter(delimiter);
  LineRun best{.delimiter = delimiter};
  RunBuilder builder(delimiter);
  const auto close = [&] {
    const bool is_chosen = takes_first && builder.has_numbers();
    LineRun run = std::exchange(builder, RunBuilder(delimiter)).finish();
    if (is_chosen || run.score >= best.score) {
      best = std::move(run);
    }
    return is_chosen;
  };
  for (size_t i = searched.begin; i < searched.end; ++i) {
    const std::string& text = records[i].text;
    const std::vector<std::string_view> cells =
        is_loose ? split_loosely(text) : splitter.split(text);
    if (cells.empty() || is_comment(text)) {
      continue;
    }
    Pattern row(cells, is_loose ? cells.size() : splitter.full_count(), codes);
    row.is_prose = row.is_prose || is_rule(text);
    if (!builder.takes(row) && close()) {
      return best;
    }
    builder.add(std::move(row), i, is_loose ? edges_of(text, cells) : std::vector<size_t>());
  }
  close();
  return best;
}

// Splitting is most of the cost of opening a file. A space also stands for tabs.
bool may_cut(char delimiter, Records records) {
  return delimiter == ' ' || std::ranges::any_of(records, [&](const TextRecord& record) {
           return record.text.find(delimiter) != std::string::npos;
         });
}

// The first delimiter that cuts most of the later rows. A comma comes after the tab and the
// semicolon because, beside either, it is a decimal mark.
char choose_delimiter(Records records, char decimal) {
  records = records.first(std::min(records.size(), sampled_rows));
  const Records later = records.subspan(records.size() / 2);
  struct Cuts {
    size_t rows = 0;
    size_t cut = 0;
    bool has_numbers = false;
  };
  const auto try_out = [](Records some, char delimiter) {
    Cuts cuts;
    CellSplitter splitter(delimiter);
    for (const TextRecord& record : some) {
      if (const Cells cells = splitter.split(record.text);
          !cells.empty() && !is_comment(record.text)) {
        const bool has_number = std::ranges::any_of(cells, looks_like_number);
        ++cuts.rows;
        cuts.cut += cells.size() > 1 && (delimiter != ' ' || has_number) ? 1 : 0;
        cuts.has_numbers = cuts.has_numbers || has_number;
      }
    }
    return cuts;
  };
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    if (!may_cut(delimiter, records)) {
      continue;
    }
    const Cuts cuts = try_out(later, delimiter);
    // In comma-separated cells, this delimiter is an ordinary character.
    const bool is_letter =
        !cuts.has_numbers && try_out(records, ',').has_numbers &&
        records.back().text.find_first_not_of("0123456789.,;\t -") != std::string::npos;
    if (2 * cuts.cut >= std::max<size_t>(1, cuts.rows) && !is_letter &&
        (delimiter != decimal || records.back().text.find('"') != std::string::npos)) {
      return delimiter;
    }
  }
  return decimal == ',' ? ';' : ',';
}

// Whether the line above the run is as wide as it, and so vouches for the way it is cut.
bool is_confirmed(const LineRun& run, Records records) {
  return run.records.begin > 0 && run.width > 1 &&
         CellSplitter(run.delimiter).split(records[run.records.begin - 1].text).size() == run.width;
}

}  // namespace

LineRun find_run(Records records, size_t from, bool takes_first, const ReadOptions& options) {
  const MissingCodes codes(options.missing_values);
  const Range all{from, records.size()};
  std::map<char, LineRun> runs;
  const auto run_for = [&](char delimiter) -> const LineRun& {
    if (!runs.contains(delimiter)) {
      runs[delimiter] = best_run(records, all, delimiter, delimiter == ' ', takes_first, codes);
    }
    return runs[delimiter];
  };
  char delimiter = options.delimiter;
  if (delimiter == 0) {
    const LineRun* best = nullptr;
    for (const char tried : {'\t', ';', ',', '|', ' '}) {
      // Nothing is left to find beside a run of nearly all the records.
      const bool is_settled =
          best != nullptr && best->is_convincing && best->records.size() + 2 > all.size();
      if (!is_settled && may_cut(tried, records.subspan(from)) &&
          (best == nullptr || run_for(tried).score > best->score)) {
        best = &run_for(tried);
      }
    }
    if (best == nullptr || best->score == 0) {
      return {};
    }
    delimiter = choose_delimiter(records.subspan(best->records.begin, best->records.size()),
                                 options.decimal);
    // Numbers that all touch, or that all stand in parentheses, show only when cut loosely.
    if (best->delimiter == ' ' && best->sample[0].numbers > 1 && run_for(delimiter).width == 1 &&
        records[best->records.begin].text.find_first_of("() \t") != std::string::npos) {
      delimiter = ' ';
    }
  }
  if (delimiter != ' ' && (delimiter != '\t' || options.delimiter != 0)) {
    return run_for(delimiter);
  }
  // Cut loosely, the rows may give more numbers. That wins unless the header says otherwise.
  const LineRun& loose = run_for(' ');
  const LineRun strict = delimiter == ' ' ? best_run(records, all, ' ', false, takes_first, codes)
                                          : run_for(delimiter);
  if (loose.width == strict.width || loose.score <= strict.score) {
    return loose.width == strict.width && (delimiter == ' ' || loose.score > strict.score) ? loose
                                                                                           : strict;
  }
  // If all rows are alike uncut, "0.5-1.0" is a range, unless a header or many digits show
  // otherwise.
  static const Regex touching(R"(\.\d{3,30}([eEdD][-+]\d{1,3})?-\d{0,30}\.\d{3})");
  const std::string first = records[loose.records.begin].text.substr(0, 1000);
  const bool is_loose =
      loose.sample[0].numbers == loose.width &&
      (strict.records.size() < loose.records.size() || first.find('(') != std::string::npos ||
       (!is_confirmed(strict, records) &&
        (is_confirmed(loose, records) || !touching.find_all(first).empty())));
  return is_loose ? loose : strict;
}

}  // namespace mlptrain
