cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES CXX)
enable_testing()

find_package(plumbline CONFIG REQUIRED)

foreach(form plumbline compiled)
  add_executable(user_of_${form} slope.cpp)
  target_link_libraries(user_of_${form} PRIVATE plumbline::${form})
  add_test(NAME ${form} COMMAND user_of_${form})
endforeach()
