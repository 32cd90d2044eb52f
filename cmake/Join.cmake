# Nearly all the time of a build or of clang-tidy goes into instantiating Eigen and the solvers,
# once per file. These functions write one file that stands for many.

# Writes only on a change, so that configuring again rebuilds nothing.
function(plumbline_write path text)
  file(CONFIGURE OUTPUT ${path} CONTENT "@text@" @ONLY)
endfunction()

# plumbline_join_sources(<output> <source>...): a plain unity file.
function(plumbline_join_sources output)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"  // NOLINT\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" text)
  plumbline_write(${output} "${text}")
endfunction()

# plumbline_join_programs(<output> <source>...): one program that runs the source whose stem is its
# first argument. Each source goes into a namespace of its own, after all of their headers.
function(plumbline_join_programs output)
  foreach(part headers programs launches)
    set(${part} "")
  endforeach()
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM name)
    file(STRINGS ${source} directives REGEX "^#(include|if|elif|else|endif)")
    list(JOIN directives "\n" directives)
    string(APPEND headers "${directives}\n")
    string(APPEND programs "namespace joined_${name} {\n#include \"${source}\"  // NOLINT\n}\n")
    string(APPEND launches "  if (name == \"${name}\") "
                           "return launch(joined_${name}::joined_main, argc - 1, argv + 1);\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/joined_programs.cpp.in ${output} @ONLY)
endfunction()

# Copies each ```cpp block with a main() out of the README and docs/, into <build>/docs/, and
# returns the paths. The second program of docs/svm.md becomes docs_svm_2.cpp.
function(plumbline_extract_doc_programs result)
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
  foreach(page IN LISTS pages)
    cmake_path(GET page STEM stem)
    string(MAKE_C_IDENTIFIER ${stem} stem)
    file(READ ${page} rest)
    set(count 0)
    while(rest MATCHES "```cpp\n(.*)")
      set(rest "${CMAKE_MATCH_1}")
      string(FIND "${rest}" "```" length)
      string(SUBSTRING "${rest}" 0 ${length} code)
      if(code MATCHES "int main\\(")
        math(EXPR count "${count} + 1")
        set(path ${PROJECT_BINARY_DIR}/docs/docs_${stem}_${count}.cpp)
        plumbline_write(${path} "${code}")
        if(NOT code MATCHES "plumbline/mpi.hpp")  # Those are built beside the MPI tests.
          list(APPEND paths ${path})
        endif()
      endif()
    endwhile()
  endforeach()
  set(${result} ${paths} PARENT_SCOPE)
endfunction()
