# Lets `source` hold the files of a folder: it includes NAME.inc, which has a {"name", "text"} initialiser for each.
function(embed name source pattern)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(initialisers "")
  foreach(path IN LISTS files)
    cmake_path(GET path FILENAME file)
    file(READ ${path} text)
    string(APPEND initialisers "{\"${file}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "@initialisers@" @ONLY)
  set_source_files_properties(${source} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/embedded)
endfunction()

# The pytest helpers travel inside the library, so that they work in Python environments that lack opvet.
embed(pytest_helpers src/process/pytest_helpers.cpp src/process/pytest/*.py)
embed(page_files src/report/html.cpp src/report/page/*)
