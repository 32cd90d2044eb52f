# The *_test.cpp files in and below a folder are one program: test_svm, or test_svm_smo. One file
# alone can be built as test_<folder>_<file>. A folder with its own CMakeLists.txt decides for itself.

option(PLUMBLINE_JOIN_TESTS "One program for all folders: less work, but on one core" OFF)

plumbline_add_subdirectories()

if(NOT TARGET plumbline_command OR NOT JQ)
  plumbline_skip(command "the command's tests need CLI11, libcsv, utf8proc and jq")
endif()
if(NOT TARGET test_unload)
  plumbline_skip(processes "these tests need Linux and OpenMP")
endif()

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
if(NOT TARGET plumbline::csv)
  list(FILTER files EXCLUDE REGEX "csv_test")
  plumbline_skip(csv "read_csv needs libcsv and utf8proc")
endif()
foreach(file IN LISTS files)
  string(REGEX MATCH "^[^/]+" top ${file})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${top}/CMakeLists.txt AND NOT top STREQUAL "support")
    continue()
  endif()
  list(APPEND tops ${top})
  list(APPEND sources_all ${file})
  cmake_path(REMOVE_EXTENSION file OUTPUT_VARIABLE path)
  while(path)
    string(REPLACE / _ name ${path})
    list(APPEND names ${name})
    list(APPEND sources_${name} ${file})
    cmake_path(GET path PARENT_PATH path)
  endwhile()
endforeach()
list(REMOVE_DUPLICATES names)
list(REMOVE_DUPLICATES tops)
plumbline_lint_together(SOURCES ${sources_all})

foreach(name IN LISTS names ITEMS all)
  plumbline_add_program(test_${name} EXCLUDE_FROM_ALL ${sources_${name}})
  target_link_libraries(test_${name} PRIVATE plumbline_testing)
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ${PLUMBLINE_UNITY})
endforeach()

if(PLUMBLINE_JOIN_TESTS)
  set(tops all)
endif()
foreach(name IN LISTS tops)
  set_target_properties(test_${name} PROPERTIES EXCLUDE_FROM_ALL OFF)
  # A test case counts as skipped only if it said so and none of its assertions failed.
  catch_discover_tests(test_${name} TEST_PREFIX "${name}." PROPERTIES LABELS ${name}
    SKIP_REGULAR_EXPRESSION "SKIPPED:.*(All tests passed|assertions: - none -)")
endforeach()
