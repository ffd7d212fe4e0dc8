add_library(linalg_oracle STATIC oracle.cpp)
target_link_libraries(linalg_oracle PUBLIC mlptrain_linalg)
mlptrain_compile_options(linalg_oracle)

mlptrain_test_program(linalg_tests commands_test.cpp qr_test.cpp svd_test.cpp)
target_link_libraries(linalg_tests PRIVATE linalg_oracle GTest::gtest_main OpenMP::OpenMP_CXX)
target_compile_definitions(linalg_tests PRIVATE LINALG_RANK_TESTS="$<TARGET_FILE:linalg_rank_tests>")
add_dependencies(linalg_tests mlptrain linalg_rank_tests)
# Threads that spin crawl when other tests have the cores.
gtest_discover_tests(linalg_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT 900 ENVIRONMENT OMP_WAIT_POLICY=passive)

mlptrain_test_program(linalg_rank_tests ranks_test.cpp)
target_link_libraries(linalg_rank_tests PRIVATE linalg_oracle rank_main)
