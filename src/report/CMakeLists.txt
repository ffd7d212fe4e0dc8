include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

mlptrain_module(COLD USES store PRIVATE nlohmann_json::nlohmann_json)
mlptrain_embed(mlptrain_report page.html style.css)
