# Defines plumbline::compiled from the sources in plumbline_src. The user's project builds it, with
# its own compiler and flags, and only if something links it. An installed package holds this file.

add_library(plumbline_compiled STATIC EXCLUDE_FROM_ALL
  ${plumbline_src}/least_squares.cpp ${plumbline_src}/linear.cpp
  ${plumbline_src}/models.cpp ${plumbline_src}/svm.cpp ${plumbline_src}/table.cpp)
add_library(plumbline::compiled ALIAS plumbline_compiled)
target_link_libraries(plumbline_compiled PUBLIC plumbline::plumbline)
target_compile_definitions(plumbline_compiled PUBLIC PLUMBLINE_COMPILED)
set_target_properties(plumbline_compiled PROPERTIES
  POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF CXX_SCAN_FOR_MODULES OFF)
