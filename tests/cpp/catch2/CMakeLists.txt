find_package(Catch2 2 CONFIG REQUIRED)
add_executable(test_catch2 matchers.cpp)
target_link_libraries(test_catch2 PRIVATE opvet Catch2::Catch2WithMain)
target_compile_options(test_catch2 PRIVATE -O0)
add_test(NAME catch2 COMMAND test_catch2)
add_test(NAME catch2_output COMMAND test_catch2 [output])
set_tests_properties(catch2_output PROPERTIES PASS_REGULAR_EXPRESSION
                     "FAIL softmax: the last column is wrong .values.\n +fails when  n % 16 != 0\n.* passes")
