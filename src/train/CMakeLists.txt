mlptrain_module(USES model parallel)
