# Settings and functions for the project's own programs. None of this reaches a parent project.

option(PLUMBLINE_WERROR "Treat warnings as errors" OFF)
option(PLUMBLINE_UNITY "Compile each folder as one file, so that Eigen and Catch2 are parsed once" ON)
set(PLUMBLINE_DATA_DIR "" CACHE PATH "Public benchmark data, with the folders svm and csv")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Writes only on a change, so that configuring again rebuilds nothing.
function(plumbline_write path text)
  file(CONFIGURE OUTPUT ${path} CONTENT "@text@" @ONLY)
endfunction()

# plumbline_skip(<test> <reason>): stands for tests that this machine cannot build.
function(plumbline_skip name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Lint.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Manual.cmake)

set(options "")
if(NOT MSVC)
  set(options -Wall -Wextra -Wconversion -Wsign-conversion $<$<BOOL:${PLUMBLINE_WERROR}>:-Werror>)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "-O")
    add_compile_options(-O2)  # As users build it: no -march, and Eigen's assertions left on.
    target_compile_options(plumbline_compiled PRIVATE -O2)
  endif()
endif()
target_compile_options(plumbline_compiled PRIVATE ${options})
set_target_properties(plumbline_compiled PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)

# A program of the project links one of these two.
add_library(plumbline_header_only INTERFACE)
target_link_libraries(plumbline_header_only INTERFACE
  plumbline::plumbline nlohmann_json::nlohmann_json $<TARGET_NAME_IF_EXISTS:plumbline::csv>)
target_include_directories(plumbline_header_only INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(plumbline_header_only INTERFACE
  PLUMBLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PLUMBLINE_DATA_DIR="${PLUMBLINE_DATA_DIR}")
target_compile_options(plumbline_header_only INTERFACE ${options})

add_library(plumbline_develop INTERFACE)
target_link_libraries(plumbline_develop INTERFACE plumbline_header_only plumbline::compiled)

# plumbline_add_program(<name> [HEADER_ONLY] [EXCLUDE_FROM_ALL] <source>...)
function(plumbline_add_program name)
  cmake_parse_arguments(given HEADER_ONLY "" "" ${ARGN})
  add_executable(${name} ${given_UNPARSED_ARGUMENTS})
  if(given_HEADER_ONLY)
    target_link_libraries(${name} PRIVATE plumbline_header_only)
  else()
    target_link_libraries(${name} PRIVATE plumbline_develop)
  endif()
  set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Adds each folder below this one that has a build file of its own.
function(plumbline_add_subdirectories)
  file(GLOB build_files CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(build_file IN LISTS build_files)
    cmake_path(GET build_file PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
