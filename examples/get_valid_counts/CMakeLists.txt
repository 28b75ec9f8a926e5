add_library(get_valid_counts STATIC get_valid_counts.cpp launch.cpp)
target_include_directories(get_valid_counts PUBLIC .)
target_link_libraries(get_valid_counts PUBLIC Threads::Threads)

add_library(get_valid_counts_vetting STATIC vetting.cpp)
target_link_libraries(get_valid_counts_vetting PUBLIC opvet::opvet)

add_executable(vet_get_valid_counts vet.cpp)
target_link_libraries(vet_get_valid_counts PRIVATE get_valid_counts get_valid_counts_vetting)

if(OPVET_HAS_CUDA)
  add_library(get_valid_counts_cuda STATIC get_valid_counts.cu)
  # PTX alone runs on every GPU, and compiles CUB once.
  set_target_properties(get_valid_counts_cuda PROPERTIES CUDA_ARCHITECTURES 75-virtual)

  add_executable(vet_get_valid_counts_cuda vet_cuda.cpp)
  target_link_libraries(vet_get_valid_counts_cuda PRIVATE get_valid_counts_cuda get_valid_counts_vetting)
endif()
