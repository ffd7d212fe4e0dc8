# The Python package. In the build folder it is whole in python/, for PYTHONPATH.
set(CMAKE_IGNORE_PREFIX_PATH "")  # See cmake/wheel.cmake.
set(CMAKE_IGNORE_PATH "")
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pybind11; print(pybind11.get_include())"
                OUTPUT_VARIABLE pybind11_headers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

Python_add_library(_core MODULE WITH_SOABI core.cpp)
target_include_directories(_core SYSTEM PRIVATE ${pybind11_headers})
target_link_libraries(_core PRIVATE mlptrain::mlptrain)
set_target_properties(_core PROPERTIES CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mlptrain)
mlptrain_compile_options(_core)
target_compile_options(_core PRIVATE -O1)
# With the newer kind of search path, Python's own would not count. In a conda environment the system's
# older C++ runtime would then be loaded, and later imports such as SciPy's would fail.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags)
target_link_options(mlptrain_library PRIVATE LINKER:--disable-new-dtags)

file(GLOB modules CONFIGURE_DEPENDS mlptrain/*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  configure_file(${module} mlptrain/${name} COPYONLY)
endforeach()

if(SKBUILD)
  set_target_properties(mlptrain mlptrain_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _core mlptrain_library LIBRARY DESTINATION mlptrain NAMELINK_SKIP)
  install(TARGETS mlptrain DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(PROGRAMS ${PROJECT_SOURCE_DIR}/jobs/mlptrain-job DESTINATION ${SKBUILD_SCRIPTS_DIR})
  if(TARGET mlptrain-parquet)
    install(TARGETS mlptrain-parquet DESTINATION ${SKBUILD_SCRIPTS_DIR})
  endif()
endif()
