paddle_lite_find_sources(sources)
add_library(paddle_lite_layers OBJECT ${sources})
target_link_libraries(paddle_lite_layers PRIVATE paddle_lite_options paddle_lite_proto)
# Layers have no loops over elements, so -O3 would only lengthen the build.
target_compile_options(paddle_lite_layers PRIVATE $<$<CONFIG:Release>:-O2>)
set_target_properties(paddle_lite_layers PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
