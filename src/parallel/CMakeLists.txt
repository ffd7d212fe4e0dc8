mlptrain_module(USES base PRIVATE MPI::MPI_C)
target_link_libraries(mlptrain_parallel PUBLIC cereal::cereal)
target_compile_definitions(mlptrain_parallel PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

mlptrain_optional_package(parallel Hwloc hwloc>=2 PRIVATE
  "This build has no hwloc, and will take each node for one NUMA domain.")
