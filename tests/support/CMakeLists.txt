paddle_lite_find_sources(sources)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support
  PRIVATE paddle_lite_options PkgConfig::IMAGES
  PUBLIC paddle_lite protobuf::libprotobuf nlohmann_json::nlohmann_json GTest::gmock)
target_compile_definitions(test_support
  PUBLIC PADDLE_LITE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
    PADDLE_LITE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_support PRIVATE -O0)
set_target_properties(test_support PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
