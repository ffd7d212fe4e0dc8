// The logarithms and the derivatives of a schema's columns.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "data/field_index.hpp"
#include "data/schema.hpp"

namespace mlptrain {
namespace {

// A variable, or one element of it.
struct NamedColumns {
  size_t variable;
  Range elements;
  size_t first_column;  // of the variable, among those of its side
};

std::optional<NamedColumns> find_columns(const Variables& variables, const std::string& name) {
  for (const bool is_exact : {true, false}) {
    const auto fits = [&](const std::string& own) {
      return is_exact ? own == name : same_name(own, name);
    };
    for (size_t i = 0, column = 0; i < variables.size(); column += variables[i++].width) {
      const Variable& variable = variables[i];
      if (fits(variable.name)) {
        return NamedColumns{i, {0, variable.width}, column};
      }
      const size_t element = std::strtoul(name.c_str() + (name.rfind('[') + 1), nullptr, 10);
      if (element < variable.width && fits(element_name(variable.name, element))) {
        return NamedColumns{i, {element, element + 1}, column};
      }
    }
  }
  return std::nullopt;
}

bool holds_words(const Variable& variable, const TextInputs& text_inputs) {
  return !variable.categories.empty() || text_inputs.contains(variable.name);
}

// `role` is such as "input", or "input or target".
SettingError unknown_column(const char* key, const std::string& name, const char* role,
                            const Variables& variables) {
  const std::vector<std::string> names = names_of(variables);
  return {key, fmt::format("{} is no {}", quote(name), role),
          fmt::format("{}Name one of {}.", suggestion(name, names), quote_list(names))};
}

Transforms collect_transforms(const Variables& variables, bool is_encoded) {
  Transforms all;
  if (std::ranges::all_of(variables, &Transforms::empty, &Variable::transforms)) {
    return all;
  }
  for (const Variable& variable : variables) {
    for (size_t i = 0; i < (is_encoded ? variable.encoded_width() : variable.width); ++i) {
      all.columns.push_back(variable.transforms[i]);
    }
  }
  return all;
}

// The sizes of an array's axes within one sample.
std::vector<size_t> sample_shape(const Field& field, bool by_column) {
  std::vector<size_t> sizes;
  if (!field.row_dims.empty()) {
    std::ranges::transform(field.column_dims, std::back_inserter(sizes), &Dimension::size);
  } else if (!field.shape.empty()) {
    sizes = field.shape;
    const bool is_last = field.rows == sizes.back() && (by_column || field.rows != sizes.front());
    sizes.erase(is_last ? sizes.end() - 1 : sizes.begin());
  }
  std::erase(sizes, 1);
  return sizes;
}

// Whether these axes are the targets' and then the inputs', or all of them flattened into one.
bool holds_targets_by_inputs(std::span<const size_t> sizes, size_t targets, size_t inputs) {
  bool divides = sizes.size() < 2 || targets == 1;
  size_t volume = 1;
  for (const size_t size : sizes) {
    volume *= size;
    divides = divides || volume == targets;
  }
  return divides && volume == targets * inputs;
}

}  // namespace

Transforms transforms_of(const Variables& variables) {
  return collect_transforms(variables, false);
}

Transforms encoded_transforms(const Variables& variables) {
  return collect_transforms(variables, true);
}

bool Schema::has_transforms() const {
  return !transforms_of(inputs).empty() || !transforms_of(targets).empty();
}

std::vector<Partial> Schema::encoded_partials() const {
  std::vector<size_t> encoded;
  for (size_t i = 0, column = 0; !derivatives.empty() && i < inputs.size();
       column += inputs[i++].encoded_width()) {
    for (size_t element = 0; element < inputs[i].width; ++element) {
      encoded.push_back(column + element);
    }
  }
  std::vector<Partial> partials(derivatives.size());
  std::ranges::transform(derivatives, partials.begin(), [&](const Derivative& derivative) {
    return Partial{derivative.partial.output, encoded[derivative.partial.input]};
  });
  return partials;
}

std::string derivative_name(const std::string& target, const std::string& input) {
  return fmt::format("d({})/d({})", target, input);
}

void choose_transforms(Schema& schema, const ColumnChoice& choice, const TextInputs& text_inputs) {
  const auto apply = [&](const char* key, const std::string& name, Transform transform) {
    bool is_known = false;
    for (Variables* side : {&schema.inputs, &schema.targets}) {
      const std::optional<NamedColumns> found = find_columns(*side, name);
      if (!found) {
        continue;
      }
      is_known = true;
      Variable& variable = (*side)[found->variable];
      if (side == &schema.inputs && holds_words(variable, text_inputs)) {
        throw SettingError(key, fmt::format("{} holds categories", quote(name)), "Leave it out.");
      }
      variable.transforms.columns.resize(variable.width);
      for (size_t i = found->elements.begin; i < found->elements.end; ++i) {
        if (std::exchange(variable.transforms.columns[i], transform).kind == Transform::log &&
            transform.kind != Transform::log) {
          throw SettingError(key, fmt::format("{} is in data.log too", quote(name)),
                             "Keep only one of the two.");
        }
      }
    }
    if (!is_known) {
      Variables all = schema.inputs;
      all.insert(all.end(), schema.targets.begin(), schema.targets.end());
      throw unknown_column(key, name, "input or target", all);
    }
  };
  for (const std::string& name : choice.log) {
    apply("data.log", name, {Transform::log});
  }
  for (const auto& [name, width] : choice.signed_log) {
    apply("data.signed_log", name, {Transform::signed_log, width});
  }
}

std::vector<Derivative> choose_derivatives(const Schema& schema, const ColumnChoice& choice,
                                           const TextInputs& text_inputs) {
  constexpr const char* key = "data.derivatives";
  std::map<std::pair<size_t, size_t>, std::string> columns;
  for (const auto& [target_name, by_input] : choice.derivatives) {
    const std::optional<NamedColumns> target = find_columns(schema.targets, target_name);
    if (!target) {
      throw unknown_column(key, target_name, "target", schema.targets);
    }
    for (const auto& [input_name, column] : by_input) {
      const std::optional<NamedColumns> input = find_columns(schema.inputs, input_name);
      if (!input && std::ranges::count(choice.others(), input_name) > 0) {
        throw SettingError(key,
                           fmt::format("{} is no input, since it holds derivatives, weights or "
                                       "groups",
                                       quote(input_name)),
                           "Write input = column, or name it in data.inputs too.");
      }
      if (!input) {
        throw unknown_column(key, input_name, "input", schema.inputs);
      }
      if (holds_words(schema.inputs[input->variable], text_inputs)) {
        throw SettingError(key, fmt::format("{} holds categories", quote(input_name)),
                           "Give derivatives by numeric inputs alone.");
      }
      const size_t inputs = input->elements.size();
      const size_t count = std::min(target->elements.size() * inputs, most_columns);
      for (size_t i = 0; i < count; ++i) {
        columns[{target->first_column + target->elements.begin + i / inputs,
                 input->first_column + input->elements.begin + i % inputs}] =
            count > 1 ? element_name(column, i) : column;
      }
    }
  }
  std::vector<Derivative> derivatives;
  derivatives.reserve(columns.size());
  for (const auto& [pair, column] : columns) {
    derivatives.push_back({{pair.first, pair.second}, column});
  }
  return derivatives;
}

void check_derivative_shapes(const Schema& schema, const ColumnChoice& choice,
                             const Source& source) {
  const FieldIndex index(source);
  for (const auto& [target_name, by_input] : choice.derivatives) {
    for (const auto& [input_name, column] : by_input) {
      const std::optional<NamedColumns> target = find_columns(schema.targets, target_name);
      const std::optional<NamedColumns> input = find_columns(schema.inputs, input_name);
      const std::optional<ColumnSlice> pick = index.find(column);
      if (!target || !input || !pick || pick->columns.size() == 1) {
        continue;
      }
      const std::vector sizes = sample_shape(source.fields()[pick->field], schema.by_column);
      const std::array wanted{target->elements.size(), input->elements.size()};
      if (!sizes.empty() && !holds_targets_by_inputs(sizes, wanted[0], wanted[1])) {
        throw SettingError(
            "data.derivatives",
            fmt::format("a sample of {} in {} has the shape {}, but {} by {} has {}", quote(column),
                        source.name(), sizes, quote(target_name), quote(input_name), wanted),
            "Store it with the targets' axis before the inputs'.");
      }
    }
  }
}

}  // namespace mlptrain
