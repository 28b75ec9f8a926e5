# Gives the library its CUDA back end where a usable nvcc is found, and a stand-in for it elsewhere.
# Sets OPVET_HAS_CUDA.
set(OPVET_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for wherever nvcc works")

set(OPVET_HAS_CUDA OFF)
if(OPVET_CUDA AND NOT (OPVET_CUDA STREQUAL AUTO AND CMAKE_CROSSCOMPILING))
  find_program(OPVET_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc)
  # Preprocessing nothing shows whether nvcc knows C++20 and the host compiler, in a fraction of check_language's time.
  execute_process(COMMAND ${OPVET_NVCC} -std=c++20 -ccbin ${CMAKE_CXX_COMPILER} -E -x cu /dev/null
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE complaint)
  if(status EQUAL 0)
    set(OPVET_HAS_CUDA ON)
  elseif(NOT OPVET_CUDA STREQUAL AUTO)
    message(FATAL_ERROR "OPVET_CUDA needs nvcc 12 or later on the PATH, and a C++ compiler that it takes.\n${complaint}")
  endif()
endif()
message(STATUS "opvet's CUDA back end: ${OPVET_HAS_CUDA}")

# The command never uses a device, so it always takes the stand-in and starts no slower.
add_library(opvet_no_cuda OBJECT src/cuda/absent.cpp)
target_link_libraries(opvet_no_cuda PRIVATE opvet_internal)
target_link_libraries(opvet_cli PRIVATE opvet_no_cuda)
if(NOT OPVET_HAS_CUDA)
  target_sources(opvet PRIVATE $<TARGET_OBJECTS:opvet_no_cuda>)
  return()
endif()

set(CMAKE_CUDA_COMPILER ${OPVET_NVCC})
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code for Ampere, Ada and Hopper. The driver compiles the PTX for any other GPU.
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
endif()
if(NOT CMAKE_CUDA_COMPILER_LAUNCHER)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
enable_language(CUDA)
# CMake 3.25.1 does not know that nvcc has C++20. Without FMA, the device rounds as the host does.
set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} -std=c++20 --fmad=false -Xcompiler=-Wall,-ffp-contract=off")

# The runtime is linked statically and kept private. It loads the driver only when a device is first asked for.
add_library(opvet_cuda OBJECT src/cuda/runtime.cu)
target_link_libraries(opvet_cuda PRIVATE opvet_internal)
find_library(OPVET_CUDART cudart_static HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
target_sources(opvet PRIVATE $<TARGET_OBJECTS:opvet_cuda>)
target_link_libraries(opvet PRIVATE ${OPVET_CUDART} rt)
target_link_options(opvet PRIVATE LINKER:--exclude-libs,libcudart_static.a)
set_target_properties(opvet PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None)
