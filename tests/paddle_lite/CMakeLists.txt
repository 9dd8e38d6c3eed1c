paddle_lite_find_sources(sources)
paddle_lite_add_test(paddle_lite_test SOURCES ${sources} LIBRARIES test_support PkgConfig::XXHASH)
set_target_properties(paddle_lite_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
