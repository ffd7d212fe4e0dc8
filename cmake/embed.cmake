include_guard(GLOBAL)

# mlptrain_embed(target files...)
#
# Gives the target the header "embedded.hpp", with each file's text as a constant in the namespace
# mlptrain::embedded. That of page.html, or of page.html.in, is page_html.
function(mlptrain_embed target)
  set(header "#pragma once\n\n#include <string_view>\n\nnamespace mlptrain::embedded {\n")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    string(REGEX REPLACE "\\.in$" "" name ${name})
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${file} text)
    string(APPEND header
           "inline constexpr std::string_view ${name} = R\"embedded(${text})embedded\";\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  file(WRITE ${folder}/latest "${header}}\n")
  file(COPY_FILE ${folder}/latest ${folder}/embedded.hpp ONLY_IF_DIFFERENT)
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
