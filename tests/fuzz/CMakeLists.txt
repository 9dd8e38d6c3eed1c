paddle_lite_find_sources(sources)
# Every build compiles the targets, so that they keep up with the library.
add_library(fuzz_targets OBJECT ${sources} ../support/image_files.cc ../support/temp_folder.cc)
target_link_libraries(fuzz_targets
  PRIVATE paddle_lite_options PUBLIC paddle_lite fmt::fmt PkgConfig::IMAGES protobuf::libprotobuf)
target_compile_definitions(fuzz_targets PRIVATE PADDLE_LITE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_targets PRIVATE -O0)
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# tools/sanitize.sh makes such a build.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(paddle_lite_fuzzer)
  target_link_libraries(paddle_lite_fuzzer PRIVATE fuzz_targets)
  target_link_options(paddle_lite_fuzzer PRIVATE -fsanitize=fuzzer)
  # Kernels crawl unless they are optimised. The rest builds several times as fast if it is not.
  target_compile_options(paddle_lite_math PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
  target_compile_options(paddle_lite_proto PRIVATE -O0 -fno-sanitize=all)
  # Each batch would instrument the same inline functions again.
  set_target_properties(paddle_lite PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endif()
