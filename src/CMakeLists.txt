# From the bottom up: a module can use only those before it.
foreach(module base parallel nn kernels linalg data model optim train formats config dataset store
               doctor export report study api cli parquet_helper)
  add_subdirectory(${module})
endforeach()
