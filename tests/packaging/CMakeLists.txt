# Each way of adding the library to a build, tried from outside the checkout.

plumbline_lint_together(PROGRAMS both_solvers.cpp every_fit.cpp user/line.cpp
                        ${PROJECT_SOURCE_DIR}/packaging/conan/test_package/slope.cpp)

if(TARGET plumbline::csv)
  plumbline_lint_together(PROGRAMS user/csv.cpp)
endif()

if(NOT UNIX OR CMAKE_CROSSCOMPILING)
  return()
endif()

set(includes $<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>
             $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>
             ${MPI_CXX_INCLUDE_DIRS})
set(environment CXX=${CMAKE_CXX_COMPILER} "INCLUDES=$<JOIN:${includes},:>"
                WITH_MPI=$<$<TARGET_EXISTS:plumbline_mpi>:yes>
                WITH_CSV=$<$<TARGET_EXISTS:plumbline::csv>:yes>)

set(ways subdirectory fetch fetch-eigen headers include)
if(Eigen3_FOUND)  # An installed package needs an installed Eigen.
  list(APPEND ways install archive)
  list(APPEND environment Eigen3_DIR=${Eigen3_DIR})
else()
  plumbline_skip(packaging.install "Eigen is not installed")
endif()

find_package(PkgConfig QUIET)
if(Eigen3_FOUND AND PKG_CONFIG_FOUND)
  list(APPEND ways pkg-config)
else()
  plumbline_skip(packaging.pkg-config "Eigen or pkg-config is not installed")
endif()

foreach(way IN LISTS ways)
  add_test(NAME packaging.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/use.sh ${way})
  set_tests_properties(packaging.${way} PROPERTIES LABELS packaging ENVIRONMENT "${environment}")
endforeach()
