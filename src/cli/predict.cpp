#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/data_file.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::cli {
namespace {

class Predict final : public LocalCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"predict", "Write a model's predictions for a data file",
            "  mlptrain predict runs/net/latest/model.h5 new.csv -o predictions.csv\n"
            "  mlptrain predict model.h5 images.gz -o labels.h5 --probabilities"};
  }

  void declare(Arguments& arguments) override {
    arguments.positional("MODEL", model_, "A model.h5, a checkpoint or a run's folder");
    data_.declare(arguments, "A file with the model's inputs");
    arguments.required("-o,--output", "OUT", output_, "A .csv, .h5, .mat or .npy file");
    arguments.flag("--probabilities", probabilities_,
                   "For a classifier, add a column for each class");
  }

 private:
  void run_here() override {
    require_different(output_, model_);
    require_different(output_, std::filesystem::path(model_) / "model.h5");
    require_different(output_, data_.path());
    Model model = read_model_file(model_).model;
    data_.adjust(model);
    if (probabilities_ && !model.is_classifier()) {
      throw InputError(model_, "this model is no classifier", "Leave out --probabilities.");
    }
    const Applied applied =
        predict(model, {data_.path(), {}, data_.options()}, output_, probabilities_);
    tell_of_data(applied, model.schema);
    print_message(fmt::format("Wrote {} to {}\n", count_of(applied.rows, "prediction"), output_));
  }

  std::string model_;
  DataFile data_;
  std::string output_;
  bool probabilities_ = false;
};

}  // namespace

std::unique_ptr<Command> make_predict_command() {
  return std::make_unique<Predict>();
}

}  // namespace mlptrain::cli
