add_library(linalg_oracle STATIC oracle.cpp)
target_link_libraries(linalg_oracle PUBLIC mlptrain_linalg)
mlptrain_compile_options(linalg_oracle)

mlptrain_test_suite(linalg_tests qr_test.cpp svd_test.cpp)
target_link_libraries(linalg_tests PRIVATE linalg_oracle OpenMP::OpenMP_CXX)

mlptrain_test_program(linalg_rank_tests ranks_test.cpp)
target_link_libraries(linalg_rank_tests PRIVATE linalg_oracle)
