# A project that uses mlptrain: an installed one, or else the sources at the git URL in MLPTRAIN_URL.
cmake_minimum_required(VERSION 3.22)
project(fit LANGUAGES C)

if(MLPTRAIN_URL)
  enable_language(CXX)
  include(FetchContent)
  FetchContent_Declare(mlptrain GIT_REPOSITORY ${MLPTRAIN_URL} GIT_TAG main)
  FetchContent_MakeAvailable(mlptrain)
else()
  find_package(mlptrain 1.0 REQUIRED)
endif()

add_executable(fit fit.c)
target_link_libraries(fit PRIVATE mlptrain::mlptrain m)
