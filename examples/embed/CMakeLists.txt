# Builds all the examples, each of which is also a project of its own. They use an installed
# paddle_lite or, with -DPADDLE_LITE_GIT=URL, one that is fetched and built with them.
cmake_minimum_required(VERSION 3.24)
project(paddle_lite_examples C CXX)

if(PADDLE_LITE_GIT)
  include(FetchContent)
  FetchContent_Declare(paddle_lite GIT_REPOSITORY ${PADDLE_LITE_GIT} GIT_TAG main OVERRIDE_FIND_PACKAGE)
  FetchContent_MakeAvailable(paddle_lite)
endif()

foreach(example classify classify_in_c layer serve train)
  add_subdirectory(${example})
endforeach()
