# Programs that tests/python drives: gated tests for each framework, and a stand-in for NVIDIA's management library.
add_executable(gated_gtest gated_gtest.cpp)
target_link_libraries(gated_gtest PRIVATE opvet GTest::gmock_main)
find_package(Catch2 2 CONFIG REQUIRED)
add_executable(gated_catch2 gated_catch2.cpp)
target_link_libraries(gated_catch2 PRIVATE opvet Catch2::Catch2WithMain)
target_compile_options(gated_gtest PRIVATE -O0)
target_compile_options(gated_catch2 PRIVATE -O0)

add_library(fake_nvml SHARED fake_nvml.cpp)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_nvml)
