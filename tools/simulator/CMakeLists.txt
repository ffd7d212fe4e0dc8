find_path(SMPI_INCLUDE_DIR smpi/smpi.h)
find_library(SIMGRID_LIBRARY simgrid)
if(NOT SMPI_INCLUDE_DIR OR NOT SIMGRID_LIBRARY OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

# Only the module `parallel` knows MPI. It is built again on SimGrid's, and the rest is used as it is.
file(GLOB parallel_sources ${PROJECT_SOURCE_DIR}/src/parallel/*.cpp)
add_executable(mlptrain_simulator arithmetic.cpp cluster.cpp main.cpp scheduling.cpp timing.cpp ${parallel_sources})
target_include_directories(mlptrain_simulator PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(mlptrain_simulator SYSTEM PRIVATE ${SMPI_INCLUDE_DIR}/smpi)
target_compile_definitions(mlptrain_simulator PRIVATE SMPI_NO_OVERRIDE_MALLOC)
# SimGrid comes before the real MPI, and so answers every call.
target_link_libraries(mlptrain_simulator PRIVATE ${SIMGRID_LIBRARY} mlptrain_study)
set_target_properties(mlptrain_simulator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
mlptrain_compile_options(mlptrain_simulator)

add_test(NAME Simulated.RanksMatchASerialRun COMMAND mlptrain_simulator arithmetic 200 5)
add_test(NAME Simulated.TheSchedulerFinishesEveryTrial COMMAND mlptrain_simulator scheduler 200 2000)
