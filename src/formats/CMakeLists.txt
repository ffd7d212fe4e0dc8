mlptrain_module(USES train PRIVATE HDF5::HDF5 ZLIB::ZLIB mlptrain::zip Iconv::Iconv)

# A format whose library is not there is left out, and says so when it is asked for.
function(mlptrain_optional_format folder package)
  string(TOUPPER ${folder} name)
  option(MLPTRAIN_${name} "Read ${name} files, if ${package} is installed" ON)
  # Their pkg-config files ask for one of HDF5, which not every site has.
  find_path(${name}_INCLUDE_DIR ${package}.h)
  find_library(${name}_LIBRARY ${package})
  if(MLPTRAIN_${name} AND ${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(mlptrain::${package} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(mlptrain::${package} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
    target_link_libraries(mlptrain_formats PRIVATE mlptrain::${package})
    return()
  endif()
  message(WARNING "${name} files are left out of this build, which has no ${package}.")
  get_target_property(sources mlptrain_formats SOURCES)
  list(FILTER sources EXCLUDE REGEX "/formats/${folder}/[^/]*$")
  set_target_properties(mlptrain_formats PROPERTIES SOURCES "${sources}")
  target_compile_definitions(mlptrain_formats PUBLIC MLPTRAIN_WITHOUT_${name})
endfunction()

mlptrain_optional_format(mat matio)
mlptrain_optional_format(netcdf netcdf)
