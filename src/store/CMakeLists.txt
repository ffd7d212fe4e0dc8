mlptrain_module(COLD USES dataset PRIVATE nlohmann_json::nlohmann_json)
