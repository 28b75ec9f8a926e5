# A Google Benchmark executable for tests/python/test_perf_compare.py.
find_library(GOOGLE_BENCHMARK benchmark REQUIRED)
add_executable(perf_suite suite.cpp)
target_link_libraries(perf_suite PRIVATE ${GOOGLE_BENCHMARK})
