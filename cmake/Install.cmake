# The headers, the sources of the compiled form and a CMake package. None depends on the compiler.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/plumbline)
set(version_file ${PROJECT_BINARY_DIR}/plumbline-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/plumbline TYPE INCLUDE)
install(TARGETS plumbline EXPORT plumbline-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT plumbline-targets NAMESPACE plumbline:: DESTINATION ${package_dir})
install(FILES cmake/plumbline-config.cmake cmake/Compiled.cmake cmake/Csv.cmake ${version_file}
        DESTINATION ${package_dir})
install(DIRECTORY src DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/plumbline)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME plumbline-${PROJECT_VERSION})
  include(CPack)
endif()
