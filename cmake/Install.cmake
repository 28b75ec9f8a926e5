# Installs the library, its headers, the command and the CMake package, under a prefix or into a wheel.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/opvet)
install(TARGETS opvet EXPORT opvetTargets)
install(DIRECTORY include/opvet TYPE INCLUDE)
install(EXPORT opvetTargets NAMESPACE opvet:: DESTINATION ${package_dir})
write_basic_package_version_file(opvetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/opvetConfig.cmake ${PROJECT_BINARY_DIR}/opvetConfigVersion.cmake DESTINATION ${package_dir})

if(SKBUILD)
  install(TARGETS opvet_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  install(TARGETS opvet_cli)
endif()
