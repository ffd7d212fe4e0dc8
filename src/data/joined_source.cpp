#include "data/joined_source.hpp"

#include <fmt/ranges.h>

#include <cfloat>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "data/classes.hpp"

namespace mlptrain {
namespace {

class JoinedSource final : public Source {
 public:
  explicit JoinedSource(std::vector<std::unique_ptr<Source>> sources)
      : Source(""), sources_(std::move(sources)) {
    std::map<std::string, size_t> known;
    for (size_t source = 0; source < sources_.size(); ++source) {
      name_ += (source > 0 ? " + " : "") + sources_[source]->name();
      const std::vector<Field>& own = sources_[source]->fields();
      for (size_t field = 0; field < own.size(); ++field) {
        const size_t first = known.emplace(own[field].name, fields_.size()).first->second;
        if (first < fields_.size() && homes_[first].source != source) {
          copies_.emplace_back(first, Home{source, field});
        } else {
          fields_.push_back(own[field]);
          homes_.push_back({source, field});
        }
      }
    }
  }

  [[nodiscard]] std::string format() const override { return sources_[0]->format(); }
  [[nodiscard]] bool has_header() const override { return true; }
  [[nodiscard]] bool can_seek() const override {
    return std::ranges::all_of(sources_, &Source::can_seek);
  }
  void seek(size_t row) override {
    std::ranges::for_each(sources_, [&](const auto& source) { source->seek(row); });
  }
  [[nodiscard]] std::string place(size_t row) const override {
    std::vector<std::string> places;
    for (const size_t source : last_read_) {
      places.push_back(sources_[source]->place(row));
    }
    return fmt::to_string(fmt::join(places, " + "));
  }
  [[nodiscard]] std::string word(size_t field, double cell) const override {
    return word_at(homes_[field], cell);
  }
  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> all;
    for (const size_t source : last_read_) {
      std::ranges::copy(sources_[source]->notes(), std::back_inserter(all));
    }
    return all;
  }
  [[nodiscard]] bool can_transpose(size_t field) const override {
    return sources_[homes_[field].source]->can_transpose(homes_[field].field);
  }
  void transpose(size_t field) override {
    sources_[homes_[field].source]->transpose(homes_[field].field);
    fields_[field] = field_at(homes_[field]);
  }

  size_t read(std::span<const ColumnSlice> picks, Block block) override {
    const Plan plan = plan_for(picks, block.width);
    values_.resize(block.rows * plan.width);
    const Block wide{values_.data(), block.rows, plan.width};
    const size_t rows = read_all(plan, wide);
    for (size_t row = 0; row < rows; ++row) {
      for (const Comparison& comparison : plan.comparisons) {
        compare(comparison, wide, row);
      }
      for (const ColumnSlice& pick : picks) {
        std::copy_n(wide.row(row) + pick.slot, pick.columns.size(), block.row(row) + pick.slot);
      }
    }
    return rows;
  }

 private:
  struct Home {
    size_t source;
    size_t field;
  };
  struct Comparison {
    std::array<Home, 2> homes;
    std::array<ColumnSlice, 2> picks;
  };
  struct Plan {
    std::map<size_t, std::vector<ColumnSlice>> picks;  // by source
    std::vector<Comparison> comparisons;
    size_t width;
  };

  [[nodiscard]] const Field& field_at(Home home) const {
    return sources_[home.source]->fields()[home.field];
  }
  [[nodiscard]] std::string word_at(Home home, double cell) const {
    return sources_[home.source]->word(home.field, cell);
  }

  // Shared fields of as many rows are read too, into slots after the caller's.
  Plan plan_for(std::span<const ColumnSlice> picks, size_t width) {
    Plan plan{.width = width};
    for (const ColumnSlice& pick : picks) {
      const auto [source, field] = homes_[pick.field];
      sources_[source]->set_na_is_word(field, fields_[pick.field].na_is_word);
      plan.picks[source].push_back({field, pick.columns, pick.slot, pick.as_word});
    }
    const auto add = [&](Home home) {
      const Field& field = field_at(home);
      std::vector<ColumnSlice>& own = plan.picks[home.source];
      const auto there = std::ranges::find_if(own, [&](const ColumnSlice& pick) {
        return pick.field == home.field && pick.columns.size() == field.width;
      });
      return there != own.end()
                 ? *there
                 : own.emplace_back(ColumnSlice{home.field,
                                                {0, field.width},
                                                std::exchange(plan.width, plan.width + field.width),
                                                field.is_text});
    };
    const std::optional<size_t> rows = fields_[picks.front().field].rows;
    const auto is_as_long = [&](const Field& field) {
      return !field.rows || !rows || field.rows == rows;
    };
    for (const auto& [first, copy] : copies_) {
      if (is_as_long(fields_[first]) && is_as_long(field_at(copy))) {
        if (fields_[first].width != field_at(copy).width) {
          throw InputError(name_,
                           fmt::format("{} has another shape in each", quote(fields_[first].name)),
                           remedy_for_unlike_files);
        }
        plan.comparisons.push_back({{homes_[first], copy}, {add(homes_[first]), add(copy)}});
      }
    }
    return plan;
  }

  size_t read_all(const Plan& plan, Block wide) {
    std::vector<size_t> counts;
    last_read_.clear();
    first_text_ = first_gap_ = std::nullopt;
    for (const auto& [index, picks] : plan.picks) {
      Source& source = *sources_[index];
      counts.push_back(source.read(picks, wide));
      last_read_.push_back(index);
      first_text_ = first_text_ ? first_text_ : source.first_text();
      first_gap_ = first_gap_ ? first_gap_ : source.first_gap();
      if (counts.back() == 0) {
        adopt_warnings(source);
      }
    }
    const auto [least, most] = std::ranges::minmax_element(counts);
    if (*least < *most) {
      throw InputError(sources_[last_read_[least - counts.begin()]]->name(),
                       fmt::format("it has fewer rows than {}",
                                   sources_[last_read_[most - counts.begin()]]->name()),
                       remedy_for_unlike_files);
    }
    return *least;
  }

  void compare(const Comparison& comparison, Block wide, size_t row) const {
    const auto& [homes, picks] = comparison;
    const bool has_float32 = field_at(homes[0]).is_float32 || field_at(homes[1]).is_float32;
    for (size_t i = 0; i < picks[0].columns.size(); ++i) {
      const std::array cells{wide.row(row)[picks[0].slot + i], wide.row(row)[picks[1].slot + i]};
      if (!picks[0].as_word && !picks[1].as_word &&
          is_same_value(cells[0], cells[1], has_float32)) {
        continue;
      }
      const auto spell = [&](size_t side) {
        return comparison.picks[side].as_word && !std::isnan(cells[side])
                   ? word_at(comparison.homes[side], cells[side])
                   : fmt::to_string(cells[side]);
      };
      if (spell(0) != spell(1) &&
          (!label_value(spell(0)) || label_value(spell(0)) != label_value(spell(1)))) {
        throw InputError(
            sources_[homes[1].source]->place(row),
            fmt::format("{} is {} here, but {} in {}", quote(field_at(homes[0]).name),
                        quote(spell(1)), quote(spell(0)), sources_[homes[0].source]->place(row)),
            remedy_for_unlike_files);
      }
    }
  }

  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<Home> homes_;                      // of each field
  std::vector<std::pair<size_t, Home>> copies_;  // each with the field that it repeats
  std::vector<size_t> last_read_;
  std::vector<double> values_;
};

}  // namespace

std::unique_ptr<Source> join_columns(std::vector<std::unique_ptr<Source>> sources) {
  return std::make_unique<JoinedSource>(std::move(sources));
}

bool is_same_value(double one, double other, bool has_float32) {
  return one == other || (std::isnan(one) && std::isnan(other)) ||
         std::abs(one - other) <= (has_float32 ? FLT_EPSILON : 1e-13) * std::abs(one);
}

}  // namespace mlptrain
