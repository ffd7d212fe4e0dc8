add_executable(mpi_example ${PROJECT_SOURCE_DIR}/examples/mpi/fit_on_some_ranks.c)
target_link_libraries(mpi_example PRIVATE mlptrain::mlptrain MPI::MPI_C)
target_compile_options(mpi_example PRIVATE -Wall -Wextra $<$<BOOL:${MLPTRAIN_WERROR}>:-Werror>)

add_executable(mpi_host host.cpp)
target_link_libraries(mpi_host PRIVATE mlptrain::mlptrain MPI::MPI_C nlohmann_json::nlohmann_json fmt::fmt)
target_compile_definitions(mpi_host PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
mlptrain_compile_options(mpi_host)
target_compile_options(mpi_host PRIVATE -O0 -U_FORTIFY_SOURCE)

mlptrain_test_suite(api_tests api_test.cpp)
target_link_libraries(api_tests PRIVATE mlptrain::mlptrain)
target_compile_definitions(api_tests PRIVATE MPI_EXAMPLE="$<TARGET_FILE:mpi_example>" MPI_HOST="$<TARGET_FILE:mpi_host>")
add_dependencies(api_tests mlptrain mpi_example mpi_host)

add_test(NAME Package.WorksOnceInstalled COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed_test.sh
         ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER})
