find_package(GTest REQUIRED)
include(GoogleTest)

# paddle_lite_add_test(NAME SOURCES file... LIBRARIES target...)
# Builds a GoogleTest program, and registers each of its tests with CTest.
function(paddle_lite_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name}
    PRIVATE paddle_lite_options ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  # The code under test is optimised in its own target. Optimising the tests would only cost time.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

add_subdirectory(support)
add_subdirectory(math)
add_subdirectory(layers)
add_subdirectory(paddle_lite)
add_subdirectory(tools)
add_subdirectory(cuda)
add_subdirectory(fuzz)
