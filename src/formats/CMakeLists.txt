mlptrain_module(USES train PRIVATE HDF5::HDF5 ZLIB::ZLIB)
