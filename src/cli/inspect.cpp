#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <fmt/ranges.h>
#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/input_files.hpp"
#include "cli/print.hpp"
#include "data/classes.hpp"
#include "data/survey.hpp"
#include "formats/model_file.hpp"

namespace mlptrain::cli {
namespace {

using Json = nlohmann::ordered_json;

// The same facts, for a person and for a script.
struct Findings {
  std::string text;
  Json json;
};

// Neighbours of one shape, such as the folds of one setting, share a line.
void list_blend(const Blend& blend, Findings& findings) {
  const char* label = "Blend";
  for (size_t i = 0; i < blend.models.size();) {
    const NetworkSpec& spec = blend.models[i].network.spec;
    const auto has_this_shape = [&](const NetworkSpec& other) {
      return other.widths() == spec.widths() && other.activation() == spec.activation();
    };
    double weight = 0;
    size_t networks = 0;
    for (; i < blend.models.size() && has_this_shape(blend.models[i].network.spec); ++i) {
      weight += blend.weights[i];
      networks += blend.models[i].member_count();
    }
    findings.text +=
        fmt::format("{:<9}{:.0f}% from {} of {}\n", std::exchange(label, ""), 100 * weight,
                    count_of(networks, "network"), describe_network(spec));
    findings.json["blend"].push_back({{"weight", weight},
                                      {"members", networks},
                                      {"widths", spec.widths()},
                                      {"activation", activation_name(spec.activation())}});
  }
}

void list_treatment(const Blend& blend, Findings& findings) {
  const Schema& schema = blend.first().schema;
  std::vector<std::string> transformed;
  for (const Variables* side : {&schema.inputs, &schema.targets}) {
    const std::vector<std::string> names = column_names(*side);
    const Transforms transforms = transforms_of(*side);
    for (size_t i = 0; i < names.size(); ++i) {
      if (transforms[i].kind == Transform::log) {
        findings.json["log"].push_back(transformed.emplace_back(names[i]));
      } else if (transforms[i].kind == Transform::signed_log) {
        findings.json["signed_log"][transformed.emplace_back(names[i])] = transforms[i].width;
      }
    }
  }
  if (!transformed.empty()) {
    findings.text += fmt::format("Log      {}\n", quote_list(transformed));
  }
  std::vector<std::string> derivatives(schema.derivatives.size());
  std::ranges::transform(schema.derivatives, derivatives.begin(), &Derivative::column);
  if (!derivatives.empty()) {
    findings.text += fmt::format("Slopes   {}\n", quote_list(derivatives));
    findings.json["derivatives"] = derivatives;
  }
  if (!blend.first().is_classifier()) {
    const size_t rows = blend.calibration.rows;
    findings.text += rows > 0 ? fmt::format("Interval from {}\n", count_of(rows, "held-out row"))
                              : "Interval none, since it keeps no held-out errors\n";
    findings.json["interval_rows"] = rows;
  }
}

Findings inspect_model(const ModelFile& file) {
  const Model& model = file.blend.first();
  const NetworkSpec& spec = model.network.spec;
  const char* kind = file.step ? "checkpoint" : "model";
  const char* loss = loss_name(model.loss);
  Findings findings{
      fmt::format("Kind     {}, {}\nNetwork  {}\nLoss     {}\nColumns  {}\n", kind,
                  file.version > 0 ? fmt::format("format version {}", file.version) : "from ONNX",
                  describe_network(spec), loss, describe_schema(model.schema)),
      {{"kind", kind},
       {"format_version", file.version},
       {"widths", spec.widths()},
       {"parameters", spec.parameter_count()},
       {"activation", activation_name(spec.activation())},
       {"loss", loss},
       {"inputs", names_of(model.schema.inputs)},
       {"targets", names_of(model.schema.targets)}}};
  if (model.is_classifier()) {
    findings.text += fmt::format("Classes  {}\n", quote_list(model.schema.classes));
    findings.json["classes"] = model.schema.classes;
  }
  for (const Variable& input : model.schema.inputs) {
    if (!input.categories.empty()) {
      findings.text +=
          fmt::format("Text     {}: {}\n", quote(input.name), quote_list(input.categories));
      findings.json["categories"][input.name] = input.categories;
    }
  }
  list_treatment(file.blend, findings);
  if (!model.ramps.empty()) {
    findings.text += fmt::format("Bins     {}\n", count_of(model.ramps.size(), "more input"));
    findings.json["ramps"] = model.ramps.size();
  }
  if (!model.projection.empty()) {
    findings.text +=
        fmt::format("PCA      {}\n", count_of(model.projection.components(), "component"));
    findings.json["pca"] = model.projection.components();
  }
  if (const size_t members = file.blend.network_count(); members > 1) {
    findings.text += fmt::format("Members  {}\n", with_commas(members));
    findings.json["members"] = members;
  }
  if (file.blend.models.size() > 1) {
    list_blend(file.blend, findings);
  }
  if (file.step) {
    findings.text += fmt::format("Step     {}\n", with_commas(*file.step));
    findings.json["step"] = *file.step;
  }
  return findings;
}

std::string remark_on(const FieldSurvey& found) {
  const Field& field = found.field;
  if (field.is_auxiliary || field.is_identifier) {
    return field.is_auxiliary ? "only if named" : "identifier";
  }
  if (field.is_text) {
    return "text of " + count_of(std::min(found.distinct.size(), Classes::category_limit), "kind") +
           (found.distinct.size() > Classes::category_limit ? " or more" : "");
  }
  return found.texts > 0 ? fmt::format("{} not numbers", with_commas(found.texts)) : "";
}

Findings inspect_data(Source& source) {
  std::vector<std::string> warnings;
  try {
    orient_all(source);
  } catch (const SettingError& error) {
    warnings.emplace_back(error.what());
  }
  size_t rows = 0;
  Json columns;
  std::vector<std::vector<std::string>> table{
      {"name", "shape", "min", "mean", "max", "missing", ""}};
  for (const FieldSurvey& found : survey(source)) {
    const Field& field = found.field;
    const std::vector<size_t> shape =
        field.shape.empty() ? std::vector{field.rows.value_or(0)} : field.shape;
    const auto cell = [&](double value) {
      return found.numbers > 0 ? fmt::format("{:.6g}", value) : "-";
    };
    rows = std::max(rows, field.rows.value_or(0));
    for (const double code : found.extremes.likely_codes()) {
      warnings.push_back(warning_of_code(source.name(), field.name, code));
    }
    table.push_back({quote(field.name) + (field.unit.empty() ? "" : " in " + quote(field.unit)),
                     fmt::format("{}", fmt::join(shape, " x ")), cell(found.least),
                     cell(found.mean()), cell(found.most), with_commas(found.missing),
                     remark_on(found)});
    columns.push_back({{"name", field.name},
                       {"rows", field.rows.value_or(0)},
                       {"width", field.width},
                       {"shape", shape},
                       {"type", field.is_identifier ? "identifier"
                                : field.is_text     ? "text"
                                                    : "number"},
                       {"min", found.least},
                       {"mean", found.mean()},
                       {"max", found.most},
                       {"missing", found.missing},
                       {"not_numbers", found.missing + found.texts}});
    if (!field.unit.empty()) {
      columns.back()["unit"] = field.unit;
    }
  }
  print_warnings(source.warnings());
  print_warnings(warnings);
  Findings findings{
      fmt::format("{}, {}\n{}", source.format(), count_of(rows, "row"), as_columns(table)),
      {{"kind", "data"}, {"format", source.format()}, {"rows", rows}, {"columns", columns}}};
  if (const std::optional<LineUse> use = source.line_use()) {
    findings.text += fmt::format("Lines: {}\n", use->description());
    Json unused = Json::array();
    for (const Range lines : use->unused) {
      unused.push_back({lines.begin, lines.end - 1});
    }
    findings.json["lines"] = {{"header", use->header > 0 ? Json(use->header) : Json()},
                              {"first", use->rows.begin},
                              {"last", std::max<size_t>(use->rows.end, 1) - 1},
                              {"unused", unused},
                              {"unused_count", use->unused_count}};
  }
  return findings;
}

}  // namespace

void run_inspect(Arguments& arguments) {
  bool json = false;
  DataFile file(arguments, "A model, checkpoint, ONNX or data file", "FILE");
  arguments.flag("--json", json, "Print one JSON object");
  arguments.parse(
      "  mlptrain inspect data.csv\n"
      "  mlptrain inspect runs/net/latest/model.h5 --json");

  const Findings findings = is_model_file(file.path()) ? inspect_model(read_model_file(file.path()))
                                                       : inspect_data(*file.open());
  print_result(json ? findings.json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'
                    : findings.text);
}

}  // namespace mlptrain::cli
