find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/files.cpp support/networks.cpp support/optimizers.cpp support/process.cpp
            support/tables.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC mlptrain_study GTest::gtest GTest::gmock HDF5::HDF5 ZLIB::ZLIB
                      nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" PROGRAM="$<TARGET_FILE:mlptrain>" MPIEXEC="${MPIEXEC_EXECUTABLE}")
mlptrain_compile_options(test_support)

add_library(rank_main STATIC support/ranks.cpp)
target_link_libraries(rank_main PUBLIC test_support)
mlptrain_compile_options(rank_main)

function(mlptrain_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  mlptrain_compile_options(${name})
  target_compile_options(${name} PRIVATE -O0 -U_FORTIFY_SOURCE)  # They compile far sooner, and the work is elsewhere.
endfunction()

# tools/test has four slots. A test of one process takes two. One of several ranks takes three, because
# ranks that spin crawl when they share cores. One that mostly waits takes one, and runs beside either.
function(mlptrain_discover_tests name slots filter)
  gtest_discover_tests(${name} TEST_FILTER ${filter} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       NO_PRETTY_VALUES PROPERTIES TIMEOUT 900 PROCESSORS ${slots} ${ARGN})
endfunction()

function(mlptrain_test_suite name)
  mlptrain_test_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  if(name MATCHES "end_to_end|doctor|api")
    set(waiting *WithoutFlock*:*AFrozenOne*:*TheWatchdogEnds*)
    set(campaigns *.Campaign*)
    set(slow *FashionMnist*:*LargeBatchConfig*:*APowerCut*:*SuitsThePublicTables)
    string(APPEND slow :*KillsAtRandomMoments*:*AFullDiskAtAny*:*WhoeverHoldsThem*:*.SixtyFour*)
    mlptrain_discover_tests(${name} 3 -${waiting}:${slow}:${campaigns})
    mlptrain_discover_tests(${name} 3 ${campaigns} LABELS campaign)
    mlptrain_discover_tests(${name} 3 ${slow} LABELS slow)
    mlptrain_discover_tests(${name} 1 ${waiting})
  else()
    mlptrain_discover_tests(${name} 2 *)
  endif()
endfunction()

file(GLOB unit_sources CONFIGURE_DEPENDS
  base/*.cpp config/*.cpp data/*.cpp formats/*.cpp kernels/*.cpp model/*.cpp optim/*.cpp train/*.cpp)
list(FILTER unit_sources EXCLUDE REGEX allocation_test)
mlptrain_test_suite(unit_tests ${unit_sources})

mlptrain_test_program(rank_tests parallel/ranks_test.cpp)
target_link_libraries(rank_tests PRIVATE rank_main)

file(GLOB end_to_end_sources CONFIGURE_DEPENDS end_to_end/*.cpp)
mlptrain_test_suite(end_to_end_tests ${end_to_end_sources})
target_compile_definitions(end_to_end_tests PRIVATE
  RANK_TESTS="$<TARGET_FILE:rank_tests>" FAULTS="$<TARGET_FILE:faults>" WIDE_BLAS="$<TARGET_FILE:wide_blas>")
if(TARGET mlptrain::netcdf)
  target_link_libraries(end_to_end_tests PRIVATE mlptrain::netcdf)
endif()
add_dependencies(end_to_end_tests mlptrain rank_tests faults wide_blas)

add_library(wide_blas SHARED support/wide_blas.cpp)
mlptrain_compile_options(wide_blas)
target_compile_options(wide_blas PRIVATE -fno-sanitize=all)

add_library(faults MODULE support/faults.cpp)
mlptrain_compile_options(faults)
target_compile_options(faults PRIVATE -fno-sanitize=all -Wno-shadow)  # flock is also a struct.

add_test(NAME Examples.TheJobScriptsRunAndRequeueUnderSlurm
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/end_to_end/slurm_test.sh $<TARGET_FILE:mlptrain>)
set_tests_properties(Examples.TheJobScriptsRunAndRequeueUnderSlurm PROPERTIES SKIP_RETURN_CODE 77 COST 1000)

add_test(NAME Site.ArraysShellsAndExtensionsUnderSlurm
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/end_to_end/site_test.sh $<TARGET_FILE:mlptrain>)
set_tests_properties(Site.ArraysShellsAndExtensionsUnderSlurm PROPERTIES SKIP_RETURN_CODE 77 LABELS slow)

foreach(version 1.8.21 1.10.6 1.12.0 1.10.7 1.14.3)
  add_test(NAME Build.JudgesHdf5_${version} COMMAND ${CMAKE_COMMAND} -DHDF5_VERSION=${version}
           -P ${PROJECT_SOURCE_DIR}/cmake/hdf5_version.cmake)
endforeach()
set_tests_properties(Build.JudgesHdf5_1.8.21 Build.JudgesHdf5_1.10.6 Build.JudgesHdf5_1.12.0
                     PROPERTIES PASS_REGULAR_EXPRESSION "too old")

# It replaces malloc, as a sanitizer also does.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  mlptrain_test_suite(allocation_tests train/allocation_test.cpp)
  target_link_options(allocation_tests PRIVATE LINKER:--wrap=dnnl_primitive_execute)
endif()

foreach(suite linalg doctor export report matlab api)
  add_subdirectory(${suite})
endforeach()
if(MLPTRAIN_PYTHON)
  add_subdirectory(python)
endif()
