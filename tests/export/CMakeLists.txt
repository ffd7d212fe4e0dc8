mlptrain_test_suite(export_tests command_test.cpp export_test.cpp)
add_dependencies(export_tests mlptrain)
