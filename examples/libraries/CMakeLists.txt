find_package(GTest CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_library(OPENBLAS openblas REQUIRED)

add_executable(vet_libraries libraries_test.cpp)
target_link_libraries(vet_libraries PRIVATE opvet::opvet GTest::gmock_main Eigen3::Eigen ${OPENBLAS})
# Optimising Eigen further takes longer than it saves.
target_compile_options(vet_libraries PRIVATE -Og)
add_test(NAME libraries COMMAND vet_libraries)
