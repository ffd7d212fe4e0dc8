#pragma once

#include <fmt/format.h>
#include <string>
#include <tuple>
#include <utility>
#include <vector>
#include "linalg/library.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::linalg {

/// A BLAS or LAPACK routine on numbers of type `T`, named without its first letter. It is called
/// with plain values, which it passes by address as Fortran expects.
///
/// LAPACKE cannot replace this. Debian's OpenBLAS lacks it, and the separate liblapacke links the
/// system's libblas.so.3, which may be the reference BLAS. Linking it also loads OpenBLAS in every
/// command (see cmake/blas.cmake): `predict` on 1,030 rows took 1.25 times as long.
template <class T>
class FortranRoutine {
 public:
  explicit FortranRoutine(const std::string& name)
      : name_((std::is_same_v<T, float> ? "s" : "d") + name), address_(find_symbol(name_ + "_")) {}

  /// Calls the function at `address`, from whatever library.
  explicit FortranRoutine(void* address) : address_(address) {}

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    std::apply([&](auto... narrowed) { call(address_of(narrowed)...); },
               std::tuple(narrow(arguments)...));
  }

  /// Adds LAPACK's last argument, the status, and throws unless it is zero.
  template <class... Arguments>
  void checked(Arguments... arguments) const {
    int status = 0;
    (*this)(arguments..., &status);
    if (status != 0) {
      throw RunError("LAPACK", fmt::format("{} failed with status {}", name_, status),
                     "Run 'mlptrain doctor' to see which library is loaded.");
    }
  }

  /// Calls `run(work, size)` twice: to ask how much workspace is wanted, and then with it.
  template <class Run>
  static void with_workspace(const Run& run) {
    T wanted = 0;
    run(&wanted, -1);
    std::vector<T> work(static_cast<size_t>(wanted) + 1);
    run(work.data(), work.size());
  }

 private:
  template <class Value>
  static auto narrow(Value value) {
    if constexpr (std::is_same_v<Value, size_t>) {
      if (!std::in_range<int>(value)) {
        throw InputError("the matrix", "it is too large for LAPACK's 32-bit indices",
                         "Use a smaller one.");
      }
      return static_cast<int>(value);
    } else if constexpr (std::is_floating_point_v<Value>) {
      return static_cast<T>(value);
    } else {
      return value;
    }
  }

  template <class Value>
  static const void* address_of(const Value& value) {
    if constexpr (std::is_pointer_v<Value>) {
      return value;
    } else {
      return &value;
    }
  }

  // Fortran takes the length of each letter after the last argument. No routine has over four.
  template <class... Addresses>
  void call(Addresses... addresses) const {
    using Function = void (*)(Addresses..., size_t, size_t, size_t, size_t);
    reinterpret_cast<Function>(address_)(addresses..., 1, 1, 1, 1);
  }

  std::string name_;
  void* address_;
};

}  // namespace mlptrain::linalg
