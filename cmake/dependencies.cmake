# Every library is an installed package. CMAKE_PREFIX_PATH points at a site's own builds.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy>=1.0.3)

# One rank does the file work, so the serial build is the one we want.
set(HDF5_PREFER_PARALLEL OFF)
find_package(HDF5 REQUIRED COMPONENTS C)
include(${CMAKE_CURRENT_LIST_DIR}/hdf5_version.cmake)

# iconv is part of glibc. Where GNU libiconv is installed too, as in conda, its header hides glibc's.
find_library(GNU_ICONV_LIBRARY iconv)
if(GNU_ICONV_LIBRARY)
  set(Iconv_IS_BUILT_IN OFF)
endif()
find_package(Iconv REQUIRED)

# libzip's own CMake package asks for its command-line tools, which Debian installs apart.
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)
add_library(mlptrain::zip UNKNOWN IMPORTED)
set_target_properties(mlptrain::zip PROPERTIES
  IMPORTED_LOCATION ${LIBZIP_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${LIBZIP_INCLUDE_DIR})

# oneDNN's own CMake package asks for OpenCL headers on Debian, which a CPU build does not need.
find_path(ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl.hpp HINTS ENV DNNLROOT PATH_SUFFIXES include REQUIRED)
find_library(ONEDNN_LIBRARY dnnl HINTS ENV DNNLROOT PATH_SUFFIXES lib REQUIRED)
add_library(mlptrain::onednn UNKNOWN IMPORTED)
set_target_properties(mlptrain::onednn PROPERTIES
  IMPORTED_LOCATION ${ONEDNN_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${ONEDNN_INCLUDE_DIR})

# Defines mlptrain::<package> if the library of an optional format is wanted and installed. Their
# pkg-config files ask for one of HDF5, which not every site has.
function(mlptrain_find_optional name package)
  option(MLPTRAIN_${name} "Read ${name} files, if ${package} is installed" ON)
  find_path(${name}_INCLUDE_DIR ${package}.h)
  find_library(${name}_LIBRARY ${package})
  if(MLPTRAIN_${name} AND ${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(mlptrain::${package} UNKNOWN IMPORTED)
    set_target_properties(mlptrain::${package} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  endif()
endfunction()

mlptrain_find_optional(MAT matio)
mlptrain_find_optional(NETCDF netcdf)
mlptrain_find_optional(EXCEL expat)
include(${CMAKE_CURRENT_LIST_DIR}/onnx.cmake)
