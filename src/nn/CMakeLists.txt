mlptrain_module(USES base)
