file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mlptrain_library SHARED ${sources})
add_library(mlptrain::mlptrain ALIAS mlptrain_library)
mlptrain_view(view)
target_include_directories(mlptrain_library PRIVATE ${view}
  INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(mlptrain_library PRIVATE mlptrain_study mlptrain_export)
target_link_options(mlptrain_library PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/symbols.map LINKER:--gc-sections)
# Releases only add to the interface, so its version stays 1.
set_target_properties(mlptrain_library PROPERTIES OUTPUT_NAME mlptrain EXPORT_NAME mlptrain SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
mlptrain_compile_options(mlptrain_library)

# A compiled Fortran module suits only its own compiler, so whoever links this compiles the source.
add_library(mlptrain_fortran INTERFACE)
add_library(mlptrain::fortran ALIAS mlptrain_fortran)
set_target_properties(mlptrain_fortran PROPERTIES EXPORT_NAME fortran)
target_link_libraries(mlptrain_fortran INTERFACE mlptrain_library)
target_sources(mlptrain_fortran INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/fortran/mlptrain.f90>
               $<INSTALL_INTERFACE:include/mlptrain/mlptrain.f90>)
