# The plumbline command from outside. Each script but common.sh is one test.

find_program(JQ jq)
if(NOT TARGET plumbline_command OR NOT JQ)
  message(STATUS "The command's tests need the command and jq: they are skipped")
  return()
endif()

file(GLOB scripts CONFIGURE_DEPENDS *_test.sh)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME command.${name} COMMAND ${script} $<TARGET_FILE:plumbline_command> ${PLUMBLINE_DATA_DIR})
  set_tests_properties(command.${name} PROPERTIES LABELS command SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
set_tests_properties(command.tutorial_test PROPERTIES
  ENVIRONMENT PLUMBLINE_TUTORIAL_PROGRAM=$<TARGET_FILE:example_docs_tutorial_1>)
