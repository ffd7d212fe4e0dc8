cmake_minimum_required(VERSION 3.22)
project(mlptrain VERSION 0.1.0 LANGUAGES C CXX)

option(MLPTRAIN_TESTS "Build the tests and benchmark tools" ${PROJECT_IS_TOP_LEVEL})
option(MLPTRAIN_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/dependencies.cmake)
include(cmake/modules.cmake)
add_subdirectory(src)

if(MLPTRAIN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/benchmark)
endif()
