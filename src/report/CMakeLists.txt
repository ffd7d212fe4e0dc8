include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

mlptrain_module(USES store PRIVATE nlohmann_json::nlohmann_json)
mlptrain_embed(mlptrain_report page.html style.css)
target_compile_options(mlptrain_report PRIVATE -O1)  # It has no hot loop, and so compiles sooner.
