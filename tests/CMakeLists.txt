# Each folder of *.cpp files is one program, test_<folder>. One file alone can be built as
# test_<folder>_<file>. A folder with its own CMakeLists.txt decides for itself.

plumbline_add_subdirectories()

# A test case counts as skipped only if it said so and none of its assertions failed.
set(skipped SKIP_REGULAR_EXPRESSION "SKIPPED:.*(All tests passed|assertions: - none -)")

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources OR EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    continue()
  endif()

  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(test_${folder}_${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(test_${folder}_${name} PRIVATE plumbline_testing)
  endforeach()

  if(PLUMBLINE_UNITY)
    set(joined ${CMAKE_CURRENT_BINARY_DIR}/${folder}_joined.cpp)
    plumbline_join_sources(${joined} ${sources})
    set(sources ${joined})
  endif()
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE plumbline_testing)
  plumbline_lint(${sources})
  catch_discover_tests(test_${folder} TEST_PREFIX "${folder}."
                       PROPERTIES LABELS ${folder} ${skipped})
endforeach()
