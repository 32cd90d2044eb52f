# Eigen at its best. The library hides its symbols, so that none of this code reaches Plumbline's.

add_library(native_eigen SHARED EXCLUDE_FROM_ALL qr.cpp)
target_link_libraries(native_eigen PRIVATE Eigen3::Eigen)
target_compile_options(native_eigen PRIVATE -O3 -march=native -DNDEBUG)
set_target_properties(native_eigen PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(bench_peers_least_squares PRIVATE native_eigen)
plumbline_lint_together(SOURCES qr.cpp)
