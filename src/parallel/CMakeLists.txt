mlptrain_module(USES base PRIVATE MPI::MPI_C)
target_compile_definitions(mlptrain_parallel PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
