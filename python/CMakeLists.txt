find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "opvet's binding needs Python 3.11 or later, with its headers. Install them with:\n"
                      "  sudo apt-get install python3-dev\n")
endif()

# pip unpacks nanobind somewhere new for each build. A copy at a fixed place lets ccache reuse the binding's objects.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE installed
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET installed PARENT_PATH installed)
file(COPY ${installed} DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
set(nanobind_DIR ${CMAKE_CURRENT_BINARY_DIR}/nanobind/cmake)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE opvet opvet_internal)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)

if(SKBUILD)
  install(TARGETS _core DESTINATION .)
else()
  # An importable package in the build folder, whose sources are links, so that editing them needs no rebuild.
  set(package ${PROJECT_BINARY_DIR}/site/opvet)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/opvet opvet/*)
  foreach(module IN LISTS modules)
    if(NOT module STREQUAL __pycache__)
      file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/opvet/${module} ${package}/${module} SYMBOLIC)
    endif()
  endforeach()
endif()
