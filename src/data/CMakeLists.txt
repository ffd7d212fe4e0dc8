mlptrain_module(USES nn)
