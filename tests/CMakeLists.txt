find_package(GTest CONFIG REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

# Each folder under cpp/ is one GoogleTest program, test_<folder>, made of its *_test.cpp files.
# A folder that needs more, such as programs to run, adds a CMakeLists.txt.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cpp cpp/*)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS cpp/${folder}/*_test.cpp)
  file(GLOB extra CONFIGURE_DEPENDS cpp/${folder}/CMakeLists.txt)
  if(sources)
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE opvet opvet_internal GTest::gmock_main ${RAPIDCHECK})
    target_include_directories(test_${folder} PRIVATE cpp)
    # Optimising tests takes longer than it saves.
    target_compile_options(test_${folder} PRIVATE -O0)
    add_test(NAME ${folder} COMMAND test_${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${folder} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 300)
  endif()
  if(extra)
    add_subdirectory(cpp/${folder})
  endif()
endforeach()
