cmake_minimum_required(VERSION 3.21)
project(plumbline_python LANGUAGES CXX)

# A source package brings the library along. In a checkout it is the folder above.
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH library)
if(EXISTS ${PROJECT_SOURCE_DIR}/library)
  set(library ${PROJECT_SOURCE_DIR}/library)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE -O2)  # As the library is tested and measured.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_subdirectory(${library} library)
include(${library}/cmake/Json.cmake)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources native/*.cpp ${library}/examples/cli/shared/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(_core PRIVATE ${library}/examples/cli)
target_link_libraries(_core PRIVATE plumbline::compiled nlohmann_json::nlohmann_json)
target_compile_options(_core PRIVATE -Wall -Wextra -Wconversion $<$<BOOL:${PLUMBLINE_WERROR}>:-Werror>)
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

nanobind_add_stub(stub MODULE _core OUTPUT _core.pyi PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)

install(TARGETS _core DESTINATION plumbline)
install(FILES ${PROJECT_BINARY_DIR}/_core.pyi DESTINATION plumbline)
