add_library(get_valid_counts STATIC get_valid_counts.cpp launch.cpp)
target_include_directories(get_valid_counts PUBLIC .)
target_link_libraries(get_valid_counts PUBLIC Threads::Threads)

add_executable(vet_get_valid_counts vet.cpp)
target_link_libraries(vet_get_valid_counts PRIVATE get_valid_counts opvet::opvet)
