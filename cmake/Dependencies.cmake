# What the tests, examples and benchmarks use: installed copies, or else pinned releases.

include(${CMAKE_CURRENT_LIST_DIR}/Json.cmake)

set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)
plumbline_find_or_fetch(Catch2 https://github.com/catchorg/Catch2.git v3.7.1)
plumbline_find_or_fetch(benchmark https://github.com/google/benchmark.git v1.8.5)

if(NOT Catch2_FOUND)
  list(APPEND CMAKE_MODULE_PATH ${catch2_SOURCE_DIR}/extras)
  set_target_properties(Catch2 PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
include(Catch)

# Other libraries that tests and benchmarks compare with. Each one that is installed joins
# plumbline_peers and defines PLUMBLINE_HAVE_<name>.
add_library(plumbline_peers INTERFACE)

function(plumbline_peer name header library)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${library})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    target_include_directories(plumbline_peers SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
    target_link_libraries(plumbline_peers INTERFACE ${${name}_LIBRARY})
    target_compile_definitions(plumbline_peers INTERFACE PLUMBLINE_HAVE_${name})
  else()
    message(STATUS "${name} is not installed: comparisons with it are skipped")
  endif()
endfunction()

plumbline_peer(LIBSVM libsvm/svm.h svm)
plumbline_peer(LIBLINEAR linear.h linear)
plumbline_peer(DLIB dlib/svm/rls.h dlib)
if(DLIB_LIBRARY)
  unset(ENV{MKLROOT})  # The benchmarks load MKL at run time; linked, it brings a second OpenMP.
  find_package(BLAS REQUIRED)  # Debian's dlib headers call it.
  target_link_libraries(plumbline_peers INTERFACE BLAS::BLAS)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_library(plumbline_mpi INTERFACE)
  target_link_libraries(plumbline_mpi INTERFACE MPI::MPI_CXX)
else()
  message(STATUS "MPI is not installed: its tests and benchmark are skipped")
endif()
