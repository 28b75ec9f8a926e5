# Shared, since the Python tests load it too.
add_library(host_backend SHARED host_backend.cpp)
target_link_libraries(host_backend PRIVATE opvet opvet_internal)
target_link_libraries(test_cuda PRIVATE host_backend get_valid_counts get_valid_counts_vetting)
