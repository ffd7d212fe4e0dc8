# pandas, pyarrow, openpyxl and scikit-learn write the files, so the tests of those formats are here too.
find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME Python.Package COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider -W ignore
         ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Python.Package PROPERTIES LABELS slow PROCESSORS 3 TIMEOUT 900
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR})
