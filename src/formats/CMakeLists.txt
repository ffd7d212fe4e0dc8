include(GNUInstallDirs)
mlptrain_module(USES train PRIVATE HDF5::HDF5 ZLIB::ZLIB mlptrain::zip Iconv::Iconv ${CMAKE_DL_LIBS})
target_compile_options(mlptrain_formats PRIVATE -O2)  # It reads as fast, and compiles sooner.
file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(mlptrain_formats PRIVATE MLPTRAIN_LIB_TO_BIN="${lib_to_bin}")

# A format whose library is not there is left out, and says so when it is asked for.
function(mlptrain_optional_format folder package)
  string(TOUPPER ${folder} name)
  if(TARGET mlptrain::${package})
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
mlptrain_optional_format(excel expat)
mlptrain_optional_format(onnx onnx)
