#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/data_file.hpp"
#include "cli/print.hpp"
#include "formats/model_file.hpp"
#include "store/summary.hpp"

namespace mlptrain::cli {
namespace {

class Evaluate final : public LocalCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"evaluate", "Score a model on data with known targets",
            "  mlptrain evaluate runs/net/latest/model.h5 test.csv\n"
            "  mlptrain evaluate model.h5 images.gz --targets-file labels.gz --json"};
  }

  void declare(Arguments& arguments) override {
    arguments.positional("MODEL", model_, "A model.h5, a checkpoint or a run's folder");
    data_.declare(arguments, "A file with the model's inputs and targets");
    arguments.option("--targets-file", "F", targets_, "The targets, if they are kept apart");
    arguments.flag("--json", json_, "Print one JSON object");
  }

 private:
  void run_here() override {
    Model model = read_model_file(model_).model;
    data_.adjust(model);
    const Applied applied = evaluate(model, {data_.path(), targets_, data_.options()});
    tell_of_data(applied, model.schema);
    print_result(json_ ? encode_score(applied.score)
                       : fmt::format("{}: {}\n", count_of(applied.rows, "row"),
                                     describe_score(applied.score)));
  }

  std::string model_;
  DataFile data_;
  std::string targets_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_evaluate_command() {
  return std::make_unique<Evaluate>();
}

}  // namespace mlptrain::cli
