include(${PROJECT_SOURCE_DIR}/cmake/blas.cmake)
mlptrain_module(USES parallel kernels PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_definitions(mlptrain_linalg PRIVATE MLPTRAIN_OPENBLAS="${OPENBLAS_LIBRARY}")
