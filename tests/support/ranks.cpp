#include "support/ranks.hpp"

#include <gtest/gtest.h>

#include "parallel/launch.hpp"

mlptrain::Communicator mlptrain::test::world;

int main(int argc, char** argv) {
  using mlptrain::test::world;
  const mlptrain::Launch launch;
  world = launch.world();
  testing::InitGoogleTest(&argc, argv);
  return static_cast<int>(world.max(RUN_ALL_TESTS() == 0 ? 0 : 1));
}
