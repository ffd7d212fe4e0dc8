mlptrain_module(USES model optim parallel)
