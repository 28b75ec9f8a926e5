add_executable(bench_paired paired.cpp)
target_link_libraries(bench_paired PRIVATE opvet)
