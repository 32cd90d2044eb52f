# Defines nlohmann_json::nlohmann_json: an installed copy, or else a pinned release.

include(FetchContent)

macro(plumbline_find_or_fetch package repository tag)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON)
    FetchContent_MakeAvailable(${package})
    FetchContent_GetProperties(${package} SOURCE_DIR fetched)
    set_property(DIRECTORY ${fetched} PROPERTY EXCLUDE_FROM_ALL ON)
  endif()
endmacro()

set(JSON_SystemInclude ON)
plumbline_find_or_fetch(nlohmann_json https://github.com/nlohmann/json.git v3.11.3)
