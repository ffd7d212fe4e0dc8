# cmake --install, the files that find the library, and the Debian package.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Libraries outside the system's folders, as on a cluster, are found where the build found them.
set_target_properties(mlptrain mlptrain_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mlptrain)
install(PROGRAMS jobs/mlptrain-job TYPE BIN)
install(TARGETS mlptrain_library mlptrain_fortran EXPORT mlptrain)
install(FILES fortran/mlptrain.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/mlptrain)
if(TARGET mlptrain-parquet)
  install(TARGETS mlptrain-parquet COMPONENT parquet)
endif()
install(DIRECTORY include/mlptrain TYPE INCLUDE)
install(DIRECTORY configs examples jobs matlab DESTINATION ${CMAKE_INSTALL_DATADIR}/mlptrain USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mlptrain)
install(EXPORT mlptrain NAMESPACE mlptrain:: FILE mlptrain-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(mlptrain-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/mlptrain-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/mlptrain.pc.in mlptrain.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/mlptrain.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mlptrain maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)  # It is opened at run time, not linked.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin | mpich")
# A package cannot depend on an Arrow that is not the system's.
if(NOT PARQUET_LIBRARY MATCHES "^/usr/lib")
  set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};mlptrain;Unspecified;/")
endif()
include(CPack)
