mlptrain_module(USES run)
target_compile_options(mlptrain_job PRIVATE -O1)  # It has no hot loop, and so compiles sooner.
