mlptrain_test_suite(doctor_tests checks_test.cpp command_test.cpp)
target_link_libraries(doctor_tests PRIVATE mlptrain_doctor)
target_compile_definitions(doctor_tests PRIVATE
  REFERENCE_BLAS_FOLDER="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas")
add_dependencies(doctor_tests mlptrain)
