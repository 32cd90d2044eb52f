# Read by find_package(plumbline). Defines plumbline::plumbline and plumbline::compiled, and
# plumbline::csv for the component csv.

include(CMakeFindDependencyMacro)
if(NOT TARGET Eigen3::Eigen)
  find_dependency(Eigen3 NO_MODULE)  # Unversioned, to accept 3.4 and 5. The headers check it.
endif()

foreach(plumbline_component IN LISTS plumbline_FIND_COMPONENTS)
  if(plumbline_component STREQUAL "csv")
    include(${CMAKE_CURRENT_LIST_DIR}/Csv.cmake)
  endif()
  if(plumbline_component STREQUAL "csv" AND TARGET plumbline::csv)
    set(plumbline_csv_FOUND TRUE)
  elseif(plumbline_FIND_REQUIRED_${plumbline_component})
    set(plumbline_FOUND FALSE)
    set(plumbline_NOT_FOUND_MESSAGE "The one component is csv, and it needs libcsv and utf8proc.")
    return()
  endif()
endforeach()

if(TARGET plumbline::plumbline)
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/plumbline-targets.cmake)

# Decided here, for the user's compiler, which need not be the one that made the package.
if(PLUMBLINE_OPENMP OR NOT DEFINED PLUMBLINE_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(plumbline::plumbline INTERFACE OpenMP::OpenMP_CXX)
  endif()
endif()

if(NOT TARGET plumbline_compiled)  # Unlike an imported target, it is seen from every folder.
  set(plumbline_src ${CMAKE_CURRENT_LIST_DIR}/src)
  include(${CMAKE_CURRENT_LIST_DIR}/Compiled.cmake)
endif()
