#include "cli/command.hpp"
#include "cli/print.hpp"
#include "config/describe.hpp"

namespace mlptrain::cli {
namespace {

class Keys final : public LocalCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"keys", "List every config key, with its default", "  mlptrain keys | less"};
  }
  void declare(Arguments&) override {}

 private:
  void run_here() override { print_result(describe_keys()); }
};

}  // namespace

std::unique_ptr<Command> make_keys_command() {
  return std::make_unique<Keys>();
}

}  // namespace mlptrain::cli
