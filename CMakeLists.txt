cmake_minimum_required(VERSION 3.22)
project(mlptrain VERSION 1.1.0 DESCRIPTION "Trains fully connected networks on CPUs" LANGUAGES C CXX)

option(MLPTRAIN_TESTS "Build the tests and benchmark tools" ${PROJECT_IS_TOP_LEVEL})
option(MLPTRAIN_PYTHON "Build the Python package, as pip does" OFF)
option(MLPTRAIN_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Headers take most of the compiler's time, so each target's sources are compiled as one. Names that
# are private to a file must therefore be unique within its module.
option(MLPTRAIN_UNITY "Compile each module as one unit" ON)
set(CMAKE_UNITY_BUILD ${MLPTRAIN_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(SKBUILD)
  include(cmake/wheel.cmake)
endif()
include(cmake/dependencies.cmake)
include(cmake/modules.cmake)
add_subdirectory(src)
if(MLPTRAIN_PYTHON)
  add_subdirectory(python)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(MLPTRAIN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/benchmark)
  add_subdirectory(tools/simulator)
endif()
