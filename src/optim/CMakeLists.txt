mlptrain_module(USES kernels PRIVATE PkgConfig::Highway)

# A file with vector code includes itself once for every target.
set_target_properties(mlptrain_optim PROPERTIES UNITY_BUILD OFF)
