# Somebody's project. ../use.sh copies it out of the checkout and sets WAY and LOCATION.

cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 11)  # Linking the library must raise it.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(WAY STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(plumbline GIT_REPOSITORY ${LOCATION} GIT_TAG main)
  FetchContent_MakeAvailable(plumbline)
elseif(WAY STREQUAL "subdirectory")
  add_subdirectory(${LOCATION} plumbline)
else()
  find_package(plumbline 0.1 REQUIRED PATHS ${LOCATION} NO_DEFAULT_PATH)
  find_package(plumbline REQUIRED)  # As a second part of a large project would.
endif()

add_executable(user line.cpp)
target_link_libraries(user PRIVATE plumbline::plumbline)

add_executable(compiled_user EXCLUDE_FROM_ALL both_solvers.cpp)
target_link_libraries(compiled_user PRIVATE plumbline::compiled)

# Eigen would free this program's matrices in another way than the library's.
add_executable(mismatched_user EXCLUDE_FROM_ALL both_solvers.cpp)
target_link_libraries(mismatched_user PRIVATE plumbline::compiled)
target_compile_definitions(mismatched_user PRIVATE EIGEN_MAX_ALIGN_BYTES=128)
set_target_properties(compiled_user mismatched_user PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

if(WITH_CSV)
  if(WAY STREQUAL "package")
    find_package(plumbline REQUIRED COMPONENTS csv)
  endif()
  add_executable(csv_user EXCLUDE_FROM_ALL csv.cpp)
  target_link_libraries(csv_user PRIVATE plumbline::csv)
  set_target_properties(csv_user PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

find_package(OpenMP QUIET COMPONENTS CXX)
file(WRITE ${PROJECT_BINARY_DIR}/expected_flags "${OpenMP_CXX_FLAGS}\n")
