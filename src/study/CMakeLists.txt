mlptrain_module(USES doctor report)
target_compile_options(mlptrain_study PRIVATE -O1)  # It has no hot loop, and so compiles sooner.
