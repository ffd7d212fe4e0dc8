#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/print.hpp"
#include "data/survey.hpp"
#include "formats/model_file.hpp"
#include "formats/open.hpp"

namespace mlptrain::cli {
namespace {

using Json = nlohmann::ordered_json;

// The same facts, for a person and for a script.
struct Findings {
  std::string text;
  Json json;
};

Findings inspect_model(const ModelFile& file) {
  const Model& model = file.model;
  const Shape& shape = model.network.shape;
  const char* kind = file.state ? "checkpoint" : "model";
  const char* loss = loss_name(model.loss);
  Findings findings{
      fmt::format("Kind     {}, format version {}\nNetwork  {}\nLoss     {}\nColumns  {}\n", kind,
                  file.version, describe_network(shape), loss, describe_schema(model.schema)),
      {{"kind", kind},
       {"format_version", file.version},
       {"widths", shape.widths()},
       {"parameters", shape.parameter_count()},
       {"activation", "relu"},
       {"loss", loss},
       {"inputs", names_of(model.schema.inputs)},
       {"targets", names_of(model.schema.targets)}}};
  if (model.is_classifier()) {
    findings.text += fmt::format("Classes  {}\n", quote_list(model.schema.classes));
    findings.json["classes"] = model.schema.classes;
  }
  if (!model.other_members.empty()) {
    findings.text += fmt::format("Members  {}\n", with_commas(1 + model.other_members.size()));
    findings.json["members"] = 1 + model.other_members.size();
  }
  if (file.state) {
    findings.text += fmt::format("Step     {}\n", with_commas(file.state->counters.step));
    findings.json["step"] = file.state->counters.step;
  }
  return findings;
}

Findings inspect_data(Source& source) {
  const std::vector<FieldSurvey> surveys = survey(source);
  size_t rows = 0;
  size_t name_width = 4;
  for (const FieldSurvey& found : surveys) {
    rows = std::max(rows, found.field.rows.value_or(0));
    name_width = std::max(name_width, quote(found.field.name).size());
  }

  constexpr const char* line = "{:<{}} {:>11} {:>7} {:>12} {:>12} {:>12} {:>12}\n";
  Findings findings{fmt::format("{}, {}\n", source.format(), count_of(rows, "row")),
                    {{"kind", "data"}, {"format", source.format()}, {"rows", rows}}};
  findings.text +=
      fmt::format(line, "name", name_width, "rows", "width", "min", "mean", "max", "not numbers");
  for (const FieldSurvey& found : surveys) {
    const Field& field = found.field;
    const auto cell = [&](double value) {
      return found.numbers > 0 ? fmt::format("{:.6g}", value) : "-";
    };
    findings.text +=
        fmt::format(line, quote(field.name), name_width, field.rows.value_or(0), field.width,
                    cell(found.least), cell(found.mean()), cell(found.most), found.others);
    findings.json["columns"].push_back({{"name", field.name},
                                        {"rows", field.rows.value_or(0)},
                                        {"width", field.width},
                                        {"min", found.least},
                                        {"mean", found.mean()},
                                        {"max", found.most},
                                        {"not_numbers", found.others}});
  }
  return findings;
}

class Inspect final : public LocalCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"inspect", "Show what a model, checkpoint or data file holds",
            "  mlptrain inspect data.csv\n"
            "  mlptrain inspect runs/net/latest/model.h5 --json"};
  }

  void declare(Arguments& arguments) override {
    arguments.positional("FILE", file_, "A model, checkpoint or data file");
    arguments.flag("--json", json_, "Print one JSON object");
  }

 private:
  void run_here() override {
    const Findings findings = is_model_file(file_) ? inspect_model(read_model_file(file_))
                                                   : inspect_data(*open_data(file_));
    print_result(json_ ? findings.json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'
                       : findings.text);
  }

  std::string file_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_inspect_command() {
  return std::make_unique<Inspect>();
}

}  // namespace mlptrain::cli
