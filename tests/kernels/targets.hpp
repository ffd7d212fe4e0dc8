#pragma once

#include <gtest/gtest.h>

#include "kernels/simd/target.hpp"

namespace mlptrain::test {

inline std::string name_of_target(const testing::TestParamInfo<std::string>& target) {
  std::string name = target.param;
  std::erase(name, '-');
  return name;
}

}  // namespace mlptrain::test
