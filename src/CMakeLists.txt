# From the bottom up: a module can use only those before it.
foreach(module base parallel nn kernels linalg data model train formats config doctor export report run
               job api cli)
  add_subdirectory(${module})
endforeach()
