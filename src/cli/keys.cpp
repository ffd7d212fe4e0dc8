#include "cli/command.hpp"
#include "cli/print.hpp"
#include "config/describe.hpp"

namespace mlptrain::cli {

void run_keys(Arguments& arguments) {
  arguments.parse("  mlptrain keys | less");
  print_result(describe_keys());
}

}  // namespace mlptrain::cli
