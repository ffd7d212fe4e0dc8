include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/onnx.cmake)

mlptrain_module(USES formats PRIVATE ${CMAKE_DL_LIBS})
mlptrain_embed(mlptrain_export templates/network.c.in templates/network.f90.in
               templates/network.m.in ${PROJECT_SOURCE_DIR}/matlab/+mlptrain/+internal/evaluate.m)
target_compile_options(mlptrain_export PRIVATE -O1)  # It has no hot loop, and so compiles sooner.

if(TARGET mlptrain::onnx)
  target_link_libraries(mlptrain_export PRIVATE mlptrain::onnx)
  target_compile_definitions(mlptrain_export PRIVATE MLPTRAIN_EXPORTS_ONNX)
else()
  message(WARNING "ONNX files are left out of this build, which has no ONNX or no Protobuf.")
endif()
