# The same test, before and after the gate that `opvet history explain` suggests.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  find_package(GTest CONFIG REQUIRED)
  add_executable(needs_avx2 double_test.cpp)
  target_link_libraries(needs_avx2 PRIVATE opvet::opvet GTest::gmock_main)
endif()
