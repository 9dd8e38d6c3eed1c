# A project outside this one, which check.sh builds: the examples, and two hosts that test.
cmake_minimum_required(VERSION 3.24)
project(embed_tests C CXX)

set(EXAMPLES "" CACHE PATH "The folder examples/embed")
add_subdirectory(${EXAMPLES} examples)
find_package(paddle_lite 0.1 REQUIRED)

if(PADDLE_LITE_GIT)
  find_package(GTest REQUIRED)
  add_executable(threads_test ../paddle_lite/runtime/threads_test.cc)
  target_link_libraries(threads_test PRIVATE paddle_lite::paddle_lite GTest::gtest_main)
else()
  find_package(gflags REQUIRED)
  find_package(PkgConfig REQUIRED)
  find_package(Protobuf REQUIRED)
  pkg_check_modules(GLOG REQUIRED IMPORTED_TARGET libglog)
  foreach(kind shared static)
    add_executable(busy_host_${kind} busy_host.cc)
    target_link_libraries(busy_host_${kind}
      PRIVATE paddle_lite::${kind} gflags PkgConfig::GLOG protobuf::libprotobuf)
  endforeach()
endif()
