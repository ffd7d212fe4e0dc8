mlptrain_module(COLD USES export study PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# The parser is slow to compile, and nothing in it needs to be fast.
set_source_files_properties(dispatch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")

add_executable(mlptrain main.cpp)
target_link_libraries(mlptrain PRIVATE mlptrain_cli)
set_target_properties(mlptrain PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
mlptrain_compile_options(mlptrain)
configure_file(${PROJECT_SOURCE_DIR}/jobs/mlptrain-job ${PROJECT_BINARY_DIR}/mlptrain-job COPYONLY)
