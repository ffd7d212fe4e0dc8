add_executable(mpi_example ${PROJECT_SOURCE_DIR}/examples/mpi/fit_on_some_ranks.c)
target_link_libraries(mpi_example PRIVATE mlptrain::mlptrain MPI::MPI_C)
target_compile_options(mpi_example PRIVATE -Wall -Wextra $<$<BOOL:${MLPTRAIN_WERROR}>:-Werror>)

mlptrain_test_suite(api_tests api_test.cpp)
target_link_libraries(api_tests PRIVATE mlptrain::mlptrain)
target_compile_definitions(api_tests PRIVATE MPI_EXAMPLE="$<TARGET_FILE:mpi_example>")
add_dependencies(api_tests mlptrain mpi_example)

add_test(NAME Package.WorksOnceInstalled COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed_test.sh
         ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER})
