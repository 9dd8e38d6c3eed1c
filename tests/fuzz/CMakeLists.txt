paddle_lite_find_sources(sources)
# Every build compiles the fuzz targets, so that a change to the library cannot break them unnoticed.
add_library(fuzz_targets OBJECT ${sources} ../support/image_files.cc ../support/temp_folder.cc)
target_link_libraries(fuzz_targets
  PRIVATE paddle_lite_options PUBLIC paddle_trainer_server fmt::fmt PkgConfig::IMAGES protobuf::libprotobuf)
target_compile_definitions(fuzz_targets PRIVATE PADDLE_LITE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_targets PRIVATE -O0)
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# The fuzzer itself needs the compiler flags that tools/sanitize.sh sets.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(paddle_lite_fuzzer)
  target_link_libraries(paddle_lite_fuzzer PRIVATE fuzz_targets)
  target_link_options(paddle_lite_fuzzer PRIVATE -fsanitize=fuzzer)
  # Instrumented kernels take long to optimise, and no input steers them.
  target_compile_options(paddle_lite_math PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
  target_compile_options(paddle_lite_proto PRIVATE -fno-sanitize=all)
endif()
