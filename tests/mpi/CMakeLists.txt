# The same tests on 1, 2 and 4 ranks of this machine, if MPI is installed.

if(NOT TARGET plumbline_mpi)
  return()
endif()

add_executable(test_mpi mpi_test.cpp)
target_link_libraries(test_mpi PRIVATE plumbline_testing plumbline_mpi)
plumbline_lint(mpi_test.cpp)

# Open MPI must be told to allow more ranks than cores, and root, as in most containers. It keeps
# memory until exit, which LeakSanitizer would report.
set(environment OMP_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct)
foreach(ranks 1 2 4)
  add_test(NAME "mpi.ranks_${ranks}"
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_mpi>)
  set_tests_properties("mpi.ranks_${ranks}" PROPERTIES
    LABELS mpi TIMEOUT 120 PROCESSORS ${ranks} ENVIRONMENT "${environment}")
endforeach()
