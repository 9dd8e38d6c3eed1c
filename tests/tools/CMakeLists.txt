paddle_lite_find_sources(sources)
paddle_lite_add_test(tools_test SOURCES ${sources} LIBRARIES test_support)
add_dependencies(tools_test paddle_trainer)
set_target_properties(tools_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
