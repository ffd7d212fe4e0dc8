mlptrain_module(PRIVATE ZLIB::ZLIB)
target_include_directories(mlptrain_base PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(mlptrain_base PRIVATE MLPTRAIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(mlptrain_base PUBLIC fmt::fmt Threads::Threads)
