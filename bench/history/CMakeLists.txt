add_executable(bench_fleets fleets.cpp)
target_link_libraries(bench_fleets PRIVATE opvet opvet_internal)
target_include_directories(bench_fleets PRIVATE ${PROJECT_SOURCE_DIR}/tests/cpp)
target_compile_options(bench_fleets PRIVATE -O1)
