# Settings and functions for the project's own programs. None of this reaches a parent project.

option(PLUMBLINE_WERROR "Treat warnings as errors" OFF)
option(PLUMBLINE_UNITY "Compile each folder as one file, so that Eigen is instantiated once" ON)
set(PLUMBLINE_DATA_DIR "" CACHE PATH "Public benchmark data, with the folders nist, svm and csv")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "-O" AND NOT MSVC)
  add_compile_options(-O2)  # As users build it: no -march, and Eigen's assertions left on.
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Join.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Lint.cmake)

add_library(plumbline_develop INTERFACE)
target_link_libraries(plumbline_develop INTERFACE plumbline::plumbline nlohmann_json::nlohmann_json)
target_include_directories(plumbline_develop INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(plumbline_develop INTERFACE
  PLUMBLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PLUMBLINE_DATA_DIR="${PLUMBLINE_DATA_DIR}")
if(NOT MSVC)
  target_compile_options(plumbline_develop INTERFACE
    -Wall -Wextra -Wconversion -Wsign-conversion $<$<BOOL:${PLUMBLINE_WERROR}>:-Werror>)
endif()

# plumbline_add_program(<name> [EXCLUDE_FROM_ALL] <source>...)
function(plumbline_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE plumbline_develop)
endfunction()

# Adds each folder below this one that has a build file of its own.
function(plumbline_add_subdirectories)
  file(GLOB build_files CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(build_file IN LISTS build_files)
    cmake_path(GET build_file PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
