# Each .cpp file here, and each program in the manual, is a target and a test: run with no
# arguments, it must succeed.

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
plumbline_extract_doc_programs(doc_programs)
plumbline_lint_together(PROGRAMS ${examples} ${doc_programs})

foreach(source IN LISTS examples doc_programs)
  cmake_path(GET source STEM name)
  plumbline_add_program(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  if(name STREQUAL "docs_tutorial_1")  # It loads what the command saves: see tests/command.
    continue()
  endif()
  add_test(NAME "example: ${name}" COMMAND example_${name})
  set_tests_properties("example: ${name}" PROPERTIES LABELS examples)
endforeach()

if(NOT MSVC)  # Their work is done in the compiled library.
  set_source_files_properties(${doc_programs} PROPERTIES COMPILE_OPTIONS -O0)
endif()
target_link_libraries(example_gradient_descent PRIVATE plumbline_allocations)

plumbline_add_subdirectories()
