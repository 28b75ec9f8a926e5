# The pytest helpers travel inside the library, so that they work in Python environments that lack opvet.
# Each becomes a {"name", "text"} initialiser in one generated file.
file(GLOB helpers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/process/pytest/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${helpers})
set(initialisers "")
foreach(helper IN LISTS helpers)
  cmake_path(GET helper FILENAME name)
  file(READ ${helper} text)
  string(APPEND initialisers "{\"${name}\", R\"python(${text})python\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded/pytest_helpers.inc CONTENT "@initialisers@" @ONLY)
set_source_files_properties(src/process/pytest_helpers.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/embedded)
