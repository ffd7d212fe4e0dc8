mlptrain_module(USES data kernels linalg)
