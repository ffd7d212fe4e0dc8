mlptrain_module(COLD USES train PRIVATE tomlplusplus::tomlplusplus)
