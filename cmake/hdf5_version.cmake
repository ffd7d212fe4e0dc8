# H5Pset_file_locking came with 1.10.7, and to the next series with 1.12.1.
if(HDF5_VERSION AND (HDF5_VERSION VERSION_LESS 1.10.7 OR HDF5_VERSION MATCHES "^1\\.12\\.0"))
  message(FATAL_ERROR "HDF5 ${HDF5_VERSION} in ${HDF5_INCLUDE_DIRS} is too old: mlptrain needs 1.10.7 "
          "or later, but not 1.12.0. Load a newer module or set HDF5_ROOT, in a new build folder.")
endif()
