#include "cli/signals.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace mlptrain::cli {
namespace {

std::atomic<bool> signalled = false;

}  // namespace

void catch_stop_signals() {
  for (const int number : {SIGUSR1, SIGTERM, SIGINT}) {
    struct sigaction action {};
    action.sa_handler = [](int) { signalled = true; };
    action.sa_flags = SA_RESTART | (number == SIGINT ? static_cast<int>(SA_RESETHAND) : 0);
    sigaction(number, &action, nullptr);
  }
}

bool stop_was_signalled() {
  return signalled;
}

}  // namespace mlptrain::cli
