#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/input_files.hpp"
#include "cli/print.hpp"
#include "store/summary.hpp"

namespace mlptrain::cli {
namespace {

Importance with_names(const std::vector<std::vector<double>>& shares, const Schema& schema) {
  const std::vector<std::string> inputs = column_names(schema.inputs);
  const std::vector<std::string> outputs =
      schema.classes.empty() ? column_names(schema.targets) : schema.classes;
  Importance importance;
  for (size_t o = 0; o < shares.size(); ++o) {
    std::vector<Metric> own;
    for (size_t i = 0; i < inputs.size(); ++i) {
      own.push_back({inputs[i], shares[o][i]});
    }
    std::ranges::stable_sort(own, std::greater(), &Metric::value);
    importance.emplace_back(outputs[o], std::move(own));
  }
  return importance;
}

std::string describe_importance(const Importance& importance) {
  constexpr size_t most_listed = 10;
  std::string text;
  for (const auto& [output, shares] : importance) {
    std::vector<std::string> parts;
    for (const Metric& share : std::span(shares).first(std::min(shares.size(), most_listed))) {
      parts.push_back(fmt::format("{} {:.1f}%", quote(share.name), 100 * share.value));
    }
    text += fmt::format("{}: {}{}\n", quote(output), fmt::join(parts, ", "),
                        shares.size() > most_listed ? ", ..." : "");
  }
  return text.empty()
             ? text
             : "\nImportance, as the share of an output's variance that an input has a part in\n" +
                   text;
}

// The derivatives that the user has named must be there.
void require_derivatives(const Score& score, const Schema& schema, const std::string& file) {
  const std::vector<std::string> targets = column_names(schema.targets);
  const std::vector<std::string> inputs = column_names(schema.inputs);
  for (const auto& [partial, column] : schema.derivatives) {
    const std::string name = derivative_name(targets[partial.output], inputs[partial.input]);
    if (std::ranges::count(score.derivative_errors, name, &OutputErrors::name) == 0) {
      throw InputError(file, fmt::format("it has no values in a column {}", quote(column)),
                       "Correct that name in data.derivatives.");
    }
  }
}

}  // namespace

void run_evaluate(Arguments& arguments) {
  std::string model_path;
  std::string targets;
  bool with_importance = false;
  bool json = false;
  arguments.positional("MODEL", model_path,
                       "A model.h5, a checkpoint, a run's folder or an .onnx file");
  DataFile data(arguments,
                "A file with the model's inputs and targets, or several that each have some",
                std::vector<std::string>{"data.derivatives"});
  arguments.option("--targets-file", "F", targets, "The targets, if they are kept apart");
  arguments.flag("--importance", with_importance, "Add how much each input matters to each output");
  arguments.flag("--json", json, "Print one JSON object");
  arguments.parse(
      "  mlptrain evaluate runs/net/latest/model.h5 test.csv --importance\n"
      "  mlptrain evaluate model.h5 test.csv --set data.derivatives.thrust.mach=dthrust_dmach\n"
      "  mlptrain evaluate model.h5 images.gz --targets-file labels.gz --json");

  const Blend blend = data.read_model(model_path);
  const Schema& schema = blend.first().schema;
  const Applied applied = evaluate(blend, {data.paths(), targets, data.options()}, with_importance);
  if (data.settings().places.contains("data.derivatives")) {
    require_derivatives(applied.score, schema, data.path());
  }
  tell_of_data(applied, schema);
  const Importance importance = with_names(applied.importance, schema);
  print_result(json ? encode_score(applied.score, importance)
                    : fmt::format("{}: {}\n{}{}", count_of(applied.rows, "row"),
                                  describe_score(applied.score), describe_errors(applied.score),
                                  describe_importance(importance)));
}

}  // namespace mlptrain::cli
