cmake_minimum_required(VERSION 3.22)
project(paddle_lite VERSION 0.1.0 LANGUAGES CXX)

option(PADDLE_LITE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PADDLE_LITE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/Dependencies.cmake)
include(cmake/Options.cmake)

add_subdirectory(math)

if(PADDLE_LITE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
