find_package(benchmark REQUIRED)

add_executable(bench_overview overview.cpp)
target_link_libraries(bench_overview PRIVATE opvet benchmark::benchmark_main)
target_compile_options(bench_overview PRIVATE -O1)
