mlptrain_module(USES train PRIVATE tomlplusplus::tomlplusplus)
target_compile_options(mlptrain_config PRIVATE -O1)  # It has no hot loop, and so compiles sooner.
