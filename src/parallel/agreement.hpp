#pragma once

#include <functional>

#include "mlptrain/error.hpp"
#include "parallel/communicator.hpp"

namespace mlptrain {

/// Marks an error that every rank is throwing, so that one may report it and all may exit in order.
/// Any other error leaves the rest of the ranks waiting, and must end the job by force.
struct Agreed {};

template <class Kind>
struct AgreedError : Kind, Agreed {
  using Kind::Kind;
};

/// Runs `work`, which must make no collective call, on every rank. If it throws anywhere, the
/// lowest such rank's error is thrown on all of them as an `AgreedError` of the same kind.
void together(const Communicator& ranks, const std::function<void()>& work);

/// The same, for work that only the root does, such as anything with files.
void on_root(const Communicator& ranks, const std::function<void()>& work);

/// Runs collective `work`, and returns the `AgreedError` that it throws, or null. All ranks are
/// then in step again, so this frees the shared memory that the error has unwound.
std::exception_ptr catch_agreed(const Communicator& ranks, const std::function<void()>& work);

/// The words for any exception, including those that the standard library gives none for.
std::string describe(const std::exception& error);

}  // namespace mlptrain
