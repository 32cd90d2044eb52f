cmake_minimum_required(VERSION 3.21)
project(plumbline VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Least squares and support vector machines, with evidence")

option(PLUMBLINE_OPENMP "Use OpenMP threads if the compiler has them" ON)
option(PLUMBLINE_DEVELOP "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PLUMBLINE_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Eigen.cmake)

add_library(plumbline INTERFACE)
add_library(plumbline::plumbline ALIAS plumbline)
target_include_directories(plumbline INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(plumbline INTERFACE cxx_std_17)
target_link_libraries(plumbline INTERFACE Eigen3::Eigen)
# Unoptimised, the solvers have more sections than a plain Windows object file can hold.
target_compile_options(plumbline INTERFACE
  $<$<AND:$<PLATFORM_ID:Windows>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wa,-mbig-obj>)

if(PLUMBLINE_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(plumbline INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
  endif()
endif()

set(plumbline_src ${PROJECT_SOURCE_DIR}/src)
include(cmake/Compiled.cmake)
include(cmake/Csv.cmake)

if(PLUMBLINE_INSTALL)
  include(cmake/Install.cmake)
endif()

if(PLUMBLINE_DEVELOP)
  enable_testing()
  include(cmake/Develop.cmake)
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
  plumbline_write_lint_list()
endif()
