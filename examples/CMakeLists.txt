# Each .cpp file here, and each program in the manual, is a target and a test: run with no
# arguments, it must succeed.

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
plumbline_extract_doc_programs(doc_programs)

set(joined ${CMAKE_CURRENT_BINARY_DIR}/joined.cpp)
plumbline_join_programs(${joined} ${examples} ${doc_programs})
plumbline_add_program(examples_joined ${joined})
target_include_directories(examples_joined PRIVATE .)
plumbline_lint_together(PROGRAMS ${examples} ${doc_programs})
if(NOT PLUMBLINE_UNITY)
  set_target_properties(examples_joined PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

foreach(source IN LISTS examples doc_programs)
  cmake_path(GET source STEM name)
  plumbline_add_program(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} EXCLUDE_FROM_ALL ${PLUMBLINE_UNITY})
  if(PLUMBLINE_UNITY)
    add_test(NAME "example: ${name}" COMMAND examples_joined ${name})
  else()
    add_test(NAME "example: ${name}" COMMAND example_${name})
  endif()
  set_tests_properties("example: ${name}" PROPERTIES LABELS examples)
endforeach()

target_link_libraries(example_gradient_descent PRIVATE plumbline_allocations)
target_link_libraries(examples_joined PRIVATE plumbline_allocations)

plumbline_add_subdirectories()
