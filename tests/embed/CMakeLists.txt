# A project outside this one, which check.sh builds: the examples, and two hosts that test.
cmake_minimum_required(VERSION 3.24)
project(embed_tests C CXX)

set(EXAMPLES "" CACHE PATH "The folder examples/embed")
add_subdirectory(${EXAMPLES} examples)
find_package(paddle_lite 0.1 REQUIRED)

if(PADDLE_LITE_GIT)
  # Only to save time: each batch parses the same headers again.
  set_target_properties(paddle_lite PROPERTIES UNITY_BUILD_BATCH_SIZE 55)
  target_compile_options(paddle_lite_proto PRIVATE -O0)

  find_package(GTest REQUIRED)
  add_executable(threads_test ../paddle_lite/api/threads_test.cc)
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

  # For clang-tidy, which would otherwise spend most of its time on the same headers in each.
  file(GLOB_RECURSE hosts busy_host.cc ${EXAMPLES}/*.cc)
  set(all_hosts "")
  foreach(host IN LISTS hosts)
    string(MAKE_C_IDENTIFIER ${host} name)
    string(APPEND all_hosts "#define main Main${name}\n#include \"${host}\"\n#undef main\n")
  endforeach()
  file(WRITE ${PROJECT_BINARY_DIR}/all_hosts.cc "${all_hosts}")
  add_library(all_hosts OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/all_hosts.cc)
  target_link_libraries(all_hosts PRIVATE soft_cap_layer PkgConfig::GLOG)
  target_compile_options(all_hosts PRIVATE -Wno-return-type)  # Only main may leave it out.
endif()
