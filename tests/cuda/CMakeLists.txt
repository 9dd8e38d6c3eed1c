# The tests of the CUDA back end are compiled once and linked twice: cuda_emulated_test runs them on
# the CPU, and gpu_test on a GPU.
file(GLOB test_sources CONFIGURE_DEPENDS *.cc)
add_library(gpu_cases OBJECT ${test_sources})
target_link_libraries(gpu_cases PRIVATE paddle_lite_options test_support)
target_compile_options(gpu_cases PRIVATE -O0)
set(test_libraries gpu_cases backend_cases layer_cases GTest::gtest_main)

# This is cuda/ compiled as plain C++ against the emulation's headers. It has the file name of the
# real module, so in a program that links it, the library's dlopen finds it already loaded.
file(GLOB_RECURSE shipped_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/cuda/*.cc ${PROJECT_SOURCE_DIR}/cuda/*.cu)
file(GLOB emulation_sources CONFIGURE_DEPENDS emulation/*.cc)
add_library(emulated_cuda SHARED ${shipped_sources} ${emulation_sources})
set_source_files_properties(${shipped_sources} PROPERTIES LANGUAGE CXX)
set_target_properties(emulated_cuda PROPERTIES
  OUTPUT_NAME paddle_lite_cuda LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(emulated_cuda SYSTEM PRIVATE emulation/include)
target_link_libraries(emulated_cuda PRIVATE paddle_lite_options paddle_lite)
# A GPU faults on a misaligned vector access that a CPU may allow, so the sanitizer checks alignment.
set(sanitizers -fsanitize=address,alignment -fno-sanitize-recover=all)
target_compile_options(emulated_cuda PRIVATE -O1 -g1 -fno-strict-aliasing ${sanitizers})
target_link_options(emulated_cuda PUBLIC ${sanitizers})
set_source_files_properties(emulation/threads.cc PROPERTIES
  COMPILE_OPTIONS "-O2;-fno-sanitize=all" SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB emulated_test_sources CONFIGURE_DEPENDS emulated/*.cc)
add_executable(cuda_emulated_test ${emulated_test_sources})
target_include_directories(cuda_emulated_test SYSTEM PRIVATE emulation/include)
target_compile_options(cuda_emulated_test PRIVATE -O0)
target_link_libraries(cuda_emulated_test PRIVATE paddle_lite_options emulated_cuda ${test_libraries})
# This folder must come before the real module's folder in the search path.
set_target_properties(cuda_emulated_test PROPERTIES BUILD_RPATH ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(gpu_cases emulated_cuda cuda_emulated_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
gtest_discover_tests(cuda_emulated_test
  TEST_PREFIX emulated. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

add_executable(gpu_test)
target_link_libraries(gpu_test PRIVATE ${test_libraries})
add_test(NAME gpu_test COMMAND gpu_test)
set_tests_properties(gpu_test PROPERTIES SKIP_REGULAR_EXPRESSION "cannot use a GPU")

if(CUDAToolkit_FOUND)
  add_executable(gpu_bandwidth bandwidth/main.cc)
  target_link_libraries(gpu_bandwidth PRIVATE paddle_lite_options paddle_lite CUDA::cudart_static)
  add_dependencies(gpu_test paddle_lite_cuda)
endif()
