mlptrain_module(USES dataset PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(mlptrain_store PRIVATE -O1)  # It has no hot loop, and so compiles sooner.
