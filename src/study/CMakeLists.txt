mlptrain_module(COLD USES doctor report)
