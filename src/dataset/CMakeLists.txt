mlptrain_module(COLD USES config formats)
