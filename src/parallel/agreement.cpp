#include "parallel/agreement.hpp"

#include <fmt/format.h>

#include <new>

#include "base/machine.hpp"
#include "base/setting_error.hpp"

namespace mlptrain {
namespace {

enum class Blame { run, input, setting };

Blame blame_for(const std::exception& error) {
  if (dynamic_cast<const SettingError*>(&error) != nullptr) {
    return Blame::setting;
  }
  return dynamic_cast<const InputError*>(&error) != nullptr ? Blame::input : Blame::run;
}

}  // namespace

std::string describe(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return "out of memory. Use a smaller network, batch or data set, or ask for more memory.";
  }
  return error.what();
}

void together(const Communicator& ranks, const std::function<void()>& work) {
  std::string message;
  Blame blame = Blame::run;
  size_t culprit = ranks.size();
  try {
    work();
  } catch (const std::exception& error) {
    culprit = ranks.rank();
    blame = blame_for(error);
    message = describe(error);
    if (!ranks.is_root()) {
      message += fmt::format(" (On rank {}, host {}.)", culprit, host_name());
    }
  }

  culprit = ranks.min(culprit);
  if (culprit == ranks.size()) {
    return;
  }
  ranks.broadcast(message, culprit);
  ranks.broadcast(blame, culprit);
  if (blame == Blame::setting) {
    throw AgreedError<SettingError>(message);
  }
  if (blame == Blame::input) {
    throw AgreedError<InputError>(message);
  }
  throw AgreedError<RunError>(message);
}

void on_root(const Communicator& ranks, const std::function<void()>& work) {
  together(ranks, [&] {
    if (ranks.is_root()) {
      work();
    }
  });
}

}  // namespace mlptrain
