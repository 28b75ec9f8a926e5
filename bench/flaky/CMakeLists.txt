find_package(GTest CONFIG REQUIRED)

add_executable(flaky_simulate simulate.cpp)
target_link_libraries(flaky_simulate PRIVATE opvet opvet_internal)
target_compile_options(flaky_simulate PRIVATE -O1)

add_executable(planted_googletest planted_googletest.cpp)
target_link_libraries(planted_googletest PRIVATE GTest::gtest Threads::Threads)
target_compile_options(planted_googletest PRIVATE -O0)

add_executable(get_valid_counts_test get_valid_counts_test.cpp)
target_link_libraries(get_valid_counts_test PRIVATE get_valid_counts GTest::gtest_main)
target_compile_options(get_valid_counts_test PRIVATE -O0)
