# Built only by `./run fuzz`, in a folder of its own.

plumbline_lint_together(SOURCES readers.cpp)

if(PLUMBLINE_FUZZ)
  plumbline_add_program(fuzz_readers EXCLUDE_FROM_ALL readers.cpp)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz_readers PRIVATE ${sanitizers} -O1 -gline-tables-only)
  target_link_options(fuzz_readers PRIVATE ${sanitizers})
endif()
