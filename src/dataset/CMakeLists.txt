mlptrain_module(USES config formats)
target_compile_options(mlptrain_dataset PRIVATE -O1)  # It has no hot loop, and so compiles sooner.
