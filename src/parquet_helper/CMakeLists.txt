# The helper program for Parquet files. It shares no library with the rest, so its Arrow may come from
# anywhere: MLPTRAIN_PARQUET_ROOT names a prefix, such as an environment from conda-forge.
option(MLPTRAIN_PARQUET "Read and write Parquet files, if Apache Arrow's libparquet is installed" ON)
set(MLPTRAIN_PARQUET_ROOT "" CACHE PATH "Where libparquet is installed")
set(CMAKE_IGNORE_PREFIX_PATH "")  # See cmake/wheel.cmake.
find_library(PARQUET_LIBRARY parquet HINTS ${MLPTRAIN_PARQUET_ROOT} PATH_SUFFIXES lib)
cmake_path(GET PARQUET_LIBRARY PARENT_PATH libraries)
find_library(ARROW_LIBRARY arrow HINTS ${libraries})
find_path(PARQUET_INCLUDE_DIR parquet/file_reader.h HINTS ${libraries}/../include)
if(NOT (MLPTRAIN_PARQUET AND PARQUET_LIBRARY AND ARROW_LIBRARY AND PARQUET_INCLUDE_DIR))
  message(WARNING "Parquet files are left out of this build, which has no libparquet.")
  return()
endif()

add_executable(mlptrain-parquet column_cursor.cpp main.cpp serve.cpp write.cpp)
target_include_directories(mlptrain-parquet PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(mlptrain-parquet SYSTEM PRIVATE ${PARQUET_INCLUDE_DIR})
target_link_libraries(mlptrain-parquet PRIVATE ${PARQUET_LIBRARY} ${ARROW_LIBRARY} cereal::cereal
                      nlohmann_json::nlohmann_json)
# Arrow may need a newer C++ runtime than the compiler's, which then lies beside it. The older kind of
# search path comes before LD_LIBRARY_PATH, where a cluster's modules put theirs.
target_link_options(mlptrain-parquet PRIVATE LINKER:--allow-shlib-undefined LINKER:--disable-new-dtags)
set_target_properties(mlptrain-parquet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH ${libraries})
mlptrain_compile_options(mlptrain-parquet)
target_compile_options(mlptrain-parquet PRIVATE -O1)
add_dependencies(mlptrain mlptrain-parquet)
