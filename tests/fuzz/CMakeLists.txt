# Built only by `./run fuzz`, in a folder of its own.

plumbline_lint_together(SOURCES readers.cpp)

if(PLUMBLINE_FUZZ)
  file(GLOB table_sources ${PROJECT_SOURCE_DIR}/examples/cli/table/*.cpp)
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/joined.cpp)
  plumbline_join_sources(${joined} ${CMAKE_CURRENT_SOURCE_DIR}/readers.cpp ${table_sources})
  add_executable(fuzz_readers EXCLUDE_FROM_ALL ${joined})
  target_link_libraries(fuzz_readers PRIVATE plumbline_command_settings)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz_readers PRIVATE ${sanitizers} -O1 -gline-tables-only)
  target_link_options(fuzz_readers PRIVATE ${sanitizers})
endif()
