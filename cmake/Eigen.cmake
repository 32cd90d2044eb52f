# Defines Eigen3::Eigen: the parent project's, an installed one, or a fetched release.

if(NOT TARGET Eigen3::Eigen)
  # No versioned request accepts both 3.4 and 5, so the version is checked afterwards.
  find_package(Eigen3 QUIET NO_MODULE)
  if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "Plumbline needs Eigen 3.4 or later, but ${Eigen3_DIR} holds "
      "${Eigen3_VERSION}. Set Eigen3_DIR, or -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON to fetch one.")
  endif()
endif()

if(NOT TARGET Eigen3::Eigen)
  include(FetchContent)
  # SOURCE_SUBDIR names a folder with no build file: only the headers are wanted.
  FetchContent_Declare(eigen GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git
                       GIT_TAG 3.4.0 GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(eigen)
  add_library(Eigen3::Eigen INTERFACE IMPORTED GLOBAL)
  target_include_directories(Eigen3::Eigen INTERFACE ${eigen_SOURCE_DIR})
endif()
