#pragma once

#include "parallel/communicator.hpp"

namespace mlptrain::test {

/// The ranks of a test program that links `rank_main`. All of them run every test at once.
extern Communicator world;

}  // namespace mlptrain::test
