mlptrain_module(USES config doctor formats report PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(mlptrain_run PRIVATE -O1)  # It has no hot loop, and so compiles sooner.
