# Defines mlptrain::onnx if the site has ONNX: the classes of its schema, and none of the rest,
# because every command loads what the program links. ONNX's own CMake package differs from release
# to release, and on Debian it asks for files that are not installed.

option(MLPTRAIN_ONNX "Read and export ONNX files, if ONNX and Protobuf are installed" ON)
if(NOT MLPTRAIN_ONNX)
  return()
endif()

find_path(ONNX_INCLUDE_DIR onnx/onnx-ml.pb.h)
find_library(ONNX_PROTO_LIBRARY onnx_proto)
if(ONNX_INCLUDE_DIR AND ONNX_PROTO_LIBRARY)
  # A recent Protobuf needs libraries that only its own package knows of. Debian has no such package.
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf MODULE QUIET)
  endif()
endif()

if(ONNX_INCLUDE_DIR AND ONNX_PROTO_LIBRARY AND TARGET protobuf::libprotobuf)
  add_library(mlptrain::onnx UNKNOWN IMPORTED)
  set_target_properties(mlptrain::onnx PROPERTIES
    IMPORTED_LOCATION ${ONNX_PROTO_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${ONNX_INCLUDE_DIR}
    INTERFACE_COMPILE_DEFINITIONS "ONNX_ML=1;ONNX_NAMESPACE=onnx"
    INTERFACE_LINK_LIBRARIES protobuf::libprotobuf)
endif()
