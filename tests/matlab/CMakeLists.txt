foreach(test same_bits classifiers unicode warm_start optimizers tune errors surroundings)
  add_test(NAME Matlab.${test}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_test.sh ${test}_test $<TARGET_FILE:mlptrain>
                   ${MPIEXEC_EXECUTABLE})
  set_tests_properties(Matlab.${test} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 PROCESSORS 2)
endforeach()
