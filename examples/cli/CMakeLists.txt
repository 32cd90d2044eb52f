# The plumbline command. `cmake --install build --component command` installs it; the library's
# own package stays free of compiled files.

find_package(Threads REQUIRED)
find_package(CLI11 QUIET)
if(NOT CLI11_FOUND OR NOT TARGET plumbline::csv)
  message(STATUS "The command needs CLI11, libcsv and utf8proc "
    "(Debian: libcli11-dev libcsv-dev libutf8proc-dev)")
  return()
endif()

add_library(plumbline_command_settings INTERFACE)
target_include_directories(plumbline_command_settings INTERFACE .)
target_compile_definitions(plumbline_command_settings INTERFACE
  PLUMBLINE_COMMAND_VERSION="${PROJECT_VERSION}")
target_link_libraries(plumbline_command_settings INTERFACE
  plumbline_develop CLI11::CLI11 plumbline::csv Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS *.cpp shared/*.cpp table/*.cpp)
set(parts ${sources})
list(FILTER parts EXCLUDE REGEX "/main.cpp$")
plumbline_lint_together(SOURCES ${parts} PROGRAMS main.cpp)

# Parsing flags takes no time, and optimising CLI11 takes much. So that file stays apart.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(plumbline_command ${sources})
target_link_libraries(plumbline_command PRIVATE plumbline_command_settings)
set_target_properties(plumbline_command PROPERTIES
  OUTPUT_NAME plumbline UNITY_BUILD ${PLUMBLINE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS plumbline_command COMPONENT command EXCLUDE_FROM_ALL)
