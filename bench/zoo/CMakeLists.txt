find_package(Eigen3 CONFIG REQUIRED)
find_library(OPENBLAS openblas REQUIRED)

add_executable(zoo faulty_memory.cpp faulty_numbers.cpp honest.cpp libraries.cpp main.cpp peers.cpp references.cpp)
target_link_libraries(zoo PRIVATE opvet opvet_internal Eigen3::Eigen ${OPENBLAS})
target_compile_options(zoo PRIVATE -O1)
