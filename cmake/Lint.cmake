# What `./run lint` gives to clang-tidy. It spends a minute on Eigen and the solvers in each file,
# so all that can be is joined into one.

function(plumbline_append_paths property)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    set_property(GLOBAL APPEND PROPERTY ${property} ${source})
  endforeach()
endfunction()

# plumbline_lint(<source>...): compiled files, each checked by itself.
function(plumbline_lint)
  plumbline_append_paths(PLUMBLINE_LINT_ALONE ${ARGN})
endfunction()

# plumbline_lint_together([SOURCES <source>...] [PROGRAMS <source with a main()>...])
function(plumbline_lint_together)
  cmake_parse_arguments(given "" "" "SOURCES;PROGRAMS" ${ARGN})
  plumbline_append_paths(PLUMBLINE_LINT_SOURCES ${given_SOURCES})
  plumbline_append_paths(PLUMBLINE_LINT_PROGRAMS ${given_PROGRAMS})
endfunction()

function(plumbline_write_lint_list)
  get_property(alone GLOBAL PROPERTY PLUMBLINE_LINT_ALONE)
  get_property(sources GLOBAL PROPERTY PLUMBLINE_LINT_SOURCES)
  get_property(programs GLOBAL PROPERTY PLUMBLINE_LINT_PROGRAMS)
  set(together ${PROJECT_BINARY_DIR}/lint/together.cpp)
  plumbline_join_programs(${PROJECT_BINARY_DIR}/lint/programs.cpp ${programs})
  plumbline_join_sources(${together} ${PROJECT_BINARY_DIR}/lint/programs.cpp ${sources})

  # Never built: it only puts a command into compile_commands.json.
  add_library(lint_together OBJECT EXCLUDE_FROM_ALL ${together})
  target_include_directories(lint_together PRIVATE examples)
  target_link_libraries(lint_together PRIVATE
    plumbline_testing plumbline_bench $<TARGET_NAME_IF_EXISTS:plumbline_mpi>
    $<TARGET_NAME_IF_EXISTS:plumbline_command_settings>)

  list(JOIN alone "\n" lines)
  file(WRITE ${PROJECT_BINARY_DIR}/lint_sources.txt "${together}\n${lines}\n")
endfunction()
