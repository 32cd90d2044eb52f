# Defines plumbline::csv, for io/csv.hpp, if libcsv and utf8proc are installed. An installed package
# holds this file.

find_path(CSV_INCLUDE_DIR csv.h)
find_library(CSV_LIBRARY csv)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(UTF8PROC_LIBRARY utf8proc)

if(CSV_INCLUDE_DIR AND CSV_LIBRARY AND UTF8PROC_INCLUDE_DIR AND UTF8PROC_LIBRARY
   AND NOT TARGET plumbline::csv)
  add_library(plumbline::csv INTERFACE IMPORTED GLOBAL)
  target_include_directories(plumbline::csv INTERFACE ${CSV_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
  target_link_libraries(plumbline::csv INTERFACE
    plumbline::plumbline ${CSV_LIBRARY} ${UTF8PROC_LIBRARY})
endif()
