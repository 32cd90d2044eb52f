# The C++ side of python/tests/test_serving.py.

if(TARGET plumbline::csv)
  plumbline_add_program(serve serve.cpp)
  target_compile_options(serve PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
  plumbline_lint_together(PROGRAMS serve.cpp)
endif()
