# Compiler settings for everything that this project builds.
function(mlptrain_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers $<$<BOOL:${MLPTRAIN_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)  # Misfires inside std::string.
  endif()
endfunction()

# mlptrain_module(name SOURCES files... USES modules... PRIVATE libraries...)
#
# Makes the library mlptrain_<name> from src/<name>. Its include path is a folder that holds a link
# to that one module, so including a header of a module that is not under USES does not compile.
function(mlptrain_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;USES;PRIVATE")
  set(view ${PROJECT_BINARY_DIR}/modules/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${view}/${name} SYMBOLIC)

  list(TRANSFORM module_SOURCES PREPEND ${name}/)
  list(TRANSFORM module_USES PREPEND mlptrain_)
  add_library(mlptrain_${name} STATIC ${module_SOURCES})
  target_include_directories(mlptrain_${name} PUBLIC ${view})
  target_link_libraries(mlptrain_${name} PUBLIC ${module_USES} PRIVATE ${module_PRIVATE})
  mlptrain_compile_options(mlptrain_${name})
endfunction()
