# The simulated suites are those of the benchmark.
target_include_directories(test_flaky PRIVATE ${PROJECT_SOURCE_DIR}/bench/flaky)
