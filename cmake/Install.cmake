# The headers, the sources of the compiled form, a CMake package and a pkg-config file. None
# depends on the compiler, or on where it is installed.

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

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE include_from_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig
           OUTPUT_VARIABLE prefix_from_pc)
configure_file(cmake/plumbline.pc.in plumbline.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/plumbline.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME plumbline-${PROJECT_VERSION})
  include(CPack)
endif()
