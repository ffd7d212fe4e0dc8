include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

mlptrain_module(COLD USES formats PRIVATE ${CMAKE_DL_LIBS})
mlptrain_embed(mlptrain_export templates/network.c.in templates/network.f90.in
               templates/network.m.in ${PROJECT_SOURCE_DIR}/matlab/+mlptrain/+internal/evaluate.m)

if(TARGET mlptrain::onnx)
  target_link_libraries(mlptrain_export PRIVATE mlptrain::onnx)
endif()
