#include "parallel/agreement.hpp"

#include <fmt/format.h>

#include <new>

#include "base/machine.hpp"
#include "base/setting_error.hpp"
#include "parallel/node_memory.hpp"

namespace mlptrain {
namespace {

// An exception, as it travels to the other ranks.
struct Failure {
  std::string message;
  bool is_input_error = false;
  std::string key;  // of a `SettingError`

  void serialize(auto& archive) { archive(message, is_input_error, key); }
};

}  // namespace

std::string describe(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return "out of memory. Use a smaller network, batch or data set, or ask for more memory.";
  }
  return error.what();
}

void together(const Communicator& ranks, const std::function<void()>& work) {
  Failure failure;
  size_t culprit = ranks.size();
  try {
    work();
  } catch (const std::exception& error) {
    culprit = ranks.rank();
    const auto* setting = dynamic_cast<const SettingError*>(&error);
    failure.message = describe(error);
    failure.is_input_error = dynamic_cast<const InputError*>(&error) != nullptr;
    failure.key = setting != nullptr ? setting->key() : "";
    if (!ranks.is_root()) {
      failure.message += fmt::format(" (On rank {}, host {}.)", culprit, host_name());
    }
  }

  culprit = ranks.min(culprit);
  if (culprit == ranks.size()) {
    return;
  }
  ranks.broadcast(failure, culprit);
  if (!failure.key.empty()) {
    throw AgreedError<SettingError>(failure.key, failure.message);
  }
  if (failure.is_input_error) {
    throw AgreedError<InputError>(failure.message);
  }
  throw AgreedError<RunError>(failure.message);
}

std::exception_ptr catch_agreed(const Communicator& ranks, const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (const Agreed&) {
    free_abandoned_windows(ranks);
    return std::current_exception();
  }
}

void on_root(const Communicator& ranks, const std::function<void()>& work) {
  together(ranks, [&] {
    if (ranks.is_root()) {
      work();
    }
  });
}

}  // namespace mlptrain
