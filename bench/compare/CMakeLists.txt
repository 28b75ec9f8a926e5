add_library(plain_read MODULE plain_read.cpp)
target_link_libraries(plain_read PRIVATE Threads::Threads)
