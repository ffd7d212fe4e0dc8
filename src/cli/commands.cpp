#include "cli/command.hpp"

namespace mlptrain::cli {

// Each is defined in the file of its name.
std::unique_ptr<Command> make_train_command();
std::unique_ptr<Command> make_init_command();
std::unique_ptr<Command> make_predict_command();
std::unique_ptr<Command> make_evaluate_command();
std::unique_ptr<Command> make_inspect_command();
std::unique_ptr<Command> make_convert_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_report_command();
std::unique_ptr<Command> make_plan_command();
std::unique_ptr<Command> make_doctor_command();
std::unique_ptr<Command> make_qr_command();
std::unique_ptr<Command> make_svd_command();
std::unique_ptr<Command> make_keys_command();

std::vector<std::unique_ptr<Command>> make_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_train_command());
  commands.push_back(make_init_command());
  commands.push_back(make_predict_command());
  commands.push_back(make_evaluate_command());
  commands.push_back(make_inspect_command());
  commands.push_back(make_convert_command());
  commands.push_back(make_export_command());
  commands.push_back(make_report_command());
  commands.push_back(make_plan_command());
  commands.push_back(make_doctor_command());
  commands.push_back(make_qr_command());
  commands.push_back(make_svd_command());
  commands.push_back(make_keys_command());
  return commands;
}

}  // namespace mlptrain::cli
