# Under pip. A conda environment has libraries of its own, such as HDF5 for h5py and Protobuf for pyarrow,
# which do not go with the system's compiler and the rest of the system's libraries. So it is passed
# over, unless the compiler is its own too.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix)"
                OUTPUT_VARIABLE python_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(IS_PREFIX python_prefix ${CMAKE_CXX_COMPILER} has_own_compiler)
if(EXISTS ${python_prefix}/conda-meta AND NOT has_own_compiler)
  list(APPEND CMAKE_IGNORE_PREFIX_PATH ${python_prefix})
  list(APPEND CMAKE_IGNORE_PATH ${python_prefix}/bin)
  list(REMOVE_ITEM CMAKE_PREFIX_PATH ${python_prefix})
  string(REPLACE "${python_prefix}/bin:" "" other_programs "$ENV{PATH}")
  set(ENV{PATH} "${other_programs}")
endif()

# The helper for Parquet shares no library with the rest, so that environment's Arrow serves.
if(NOT MLPTRAIN_PARQUET_ROOT)
  set(MLPTRAIN_PARQUET_ROOT "${python_prefix};$ENV{HOME}/.cache/mlptrain/parquet" CACHE PATH "")
endif()
