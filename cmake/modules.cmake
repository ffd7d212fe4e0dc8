# Compiler settings for everything that this project builds.
function(mlptrain_compile_options target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  # A project that embeds this one may have chosen no build type.
  target_compile_options(${target} BEFORE PRIVATE $<$<CONFIG:>:-O3>)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers $<$<BOOL:${MLPTRAIN_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)  # Misfires inside std::string.
    if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
      target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized)  # And inside std::regex.
    endif()
  endif()
endfunction()

# Makes an include folder that holds a link to the present module alone, so that the header of a module
# that it does not use is not found.
function(mlptrain_view result)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  set(view ${PROJECT_BINARY_DIR}/modules/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)
  set(${result} ${view} PARENT_SCOPE)
endfunction()

# mlptrain_module([COLD] USES modules... PRIVATE libraries...)
#
# Makes the library mlptrain_<folder> from the sources in and below the present folder. A cold one has no
# hot loop, and is optimised less so that it compiles sooner.
function(mlptrain_module)
  cmake_parse_arguments(PARSE_ARGV 0 module "COLD" "" "USES;PRIVATE")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  mlptrain_view(view)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM module_USES PREPEND mlptrain_)
  foreach(used IN LISTS module_USES)
    if(NOT TARGET ${used})
      message(FATAL_ERROR "The module ${name} uses ${used}, which does not come before it.")
    endif()
  endforeach()
  add_library(mlptrain_${name} STATIC ${sources})
  target_include_directories(mlptrain_${name} PUBLIC ${view})
  target_link_libraries(mlptrain_${name} PUBLIC ${module_USES} PRIVATE ${module_PRIVATE})
  set_target_properties(mlptrain_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  mlptrain_compile_options(mlptrain_${name})
  target_compile_options(mlptrain_${name} PRIVATE $<$<BOOL:${module_COLD}>:-O1>)
endfunction()

# Links a module to a pkg-config package and defines MLPTRAIN_<NAME>, or warns of what the build then lacks.
function(mlptrain_optional_package module name package scope warning)
  pkg_check_modules(${name} IMPORTED_TARGET GLOBAL ${package})
  if(${name}_FOUND)
    string(TOUPPER ${name} macro)
    target_link_libraries(mlptrain_${module} PRIVATE PkgConfig::${name})
    target_compile_definitions(mlptrain_${module} ${scope} MLPTRAIN_${macro})
  else()
    message(WARNING "${warning}")
  endif()
endfunction()
