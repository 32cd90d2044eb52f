# Each folder of *.cpp files is one program, test_<folder>. One file alone can be built as
# test_<folder>_<file>. A folder with its own CMakeLists.txt decides for itself.

option(PLUMBLINE_JOIN_TESTS "One program for all folders: half the work, but on one core" OFF)

plumbline_add_subdirectories()

# A test case counts as skipped only if it said so and none of its assertions failed.
set(skipped SKIP_REGULAR_EXPRESSION "SKIPPED:.*(All tests passed|assertions: - none -)")

# plumbline_add_tests(<name> <source>...): the program test_<name>, built on request.
function(plumbline_add_tests name)
  set(sources ${ARGN})
  if(PLUMBLINE_UNITY AND ARGC GREATER 2)
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/${name}_unity.cpp)
    plumbline_join_sources(${sources} ${ARGN})
  endif()
  add_executable(test_${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(test_${name} PRIVATE plumbline_testing)
endfunction()

function(plumbline_run_with_ctest name)
  set_target_properties(test_${name} PROPERTIES EXCLUDE_FROM_ALL OFF)
  catch_discover_tests(test_${name} TEST_PREFIX "${name}." PROPERTIES LABELS ${name} ${skipped})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources OR EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    continue()
  endif()
  list(APPEND all_sources ${sources})

  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    plumbline_add_tests(${folder}_${name} ${source})
  endforeach()
  plumbline_add_tests(${folder} ${sources})
  if(NOT PLUMBLINE_JOIN_TESTS)
    plumbline_run_with_ctest(${folder})
  endif()
endforeach()
plumbline_lint_together(SOURCES ${all_sources})

if(PLUMBLINE_JOIN_TESTS)
  plumbline_add_tests(all ${all_sources})
  plumbline_run_with_ctest(all)
endif()
