file(GLOB case_sources CONFIGURE_DEPENDS cases/*.cc)
add_library(layer_cases OBJECT ${case_sources})
target_link_libraries(layer_cases PRIVATE paddle_lite_options PUBLIC reference_backend test_support)
target_compile_options(layer_cases PRIVATE -O0)

file(GLOB test_sources CONFIGURE_DEPENDS *.cc)
paddle_lite_add_test(layers_test SOURCES ${test_sources} LIBRARIES layer_cases)

set_target_properties(layer_cases layers_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
