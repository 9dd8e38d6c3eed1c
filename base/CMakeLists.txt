paddle_lite_find_sources(sources)
add_library(paddle_lite_base OBJECT ${sources})
target_link_libraries(paddle_lite_base
  PRIVATE paddle_lite_options nlohmann_json::nlohmann_json PkgConfig::UTF8PROC ${CMAKE_DL_LIBS})
set_target_properties(paddle_lite_base PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
