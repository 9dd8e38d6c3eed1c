# A separate project, which check.sh builds: the embedding examples, and two test programs.
cmake_minimum_required(VERSION 3.24)
project(embed_tests C CXX)

set(EXAMPLES "" CACHE PATH "The folder examples/embed")
add_subdirectory(${EXAMPLES} examples)
find_package(paddle_lite 0.1 REQUIRED)

if(PADDLE_LITE_GIT)
  target_compile_options(paddle_lite_math PRIVATE -O0)  # These programs compute very little.

  find_package(GTest REQUIRED)
  add_executable(threads_test ../paddle_lite/api/threads_test.cc)
  target_link_libraries(threads_test PRIVATE paddle_lite::paddle_lite GTest::gtest_main)
else()
  find_package(gflags REQUIRED)
  find_package(glog REQUIRED)
  set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)  # Only protobuf's own package knows about Abseil.
  find_package(Protobuf REQUIRED)
  foreach(kind shared static)
    add_executable(busy_host_${kind} busy_host.cc)
    target_link_libraries(busy_host_${kind}
      PRIVATE paddle_lite::${kind} gflags glog::glog protobuf::libprotobuf)
  endforeach()

  # clang-tidy reads all the programs as one file, so that it parses their headers only once.
  file(GLOB_RECURSE hosts busy_host.cc ${EXAMPLES}/*.cc)
  set(all_hosts "")
  foreach(host IN LISTS hosts)
    string(MAKE_C_IDENTIFIER ${host} name)
    string(APPEND all_hosts "#define main Main${name}\n#include \"${host}\"\n#undef main\n")
  endforeach()
  file(WRITE ${PROJECT_BINARY_DIR}/all_hosts.cc "${all_hosts}")
  add_library(all_hosts OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/all_hosts.cc)
  target_link_libraries(all_hosts PRIVATE soft_cap_layer glog::glog)
  target_compile_options(all_hosts PRIVATE -Wno-return-type)  # Each renamed main may lack a return.
endif()
