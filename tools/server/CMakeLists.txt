find_package(Boost 1.81 REQUIRED CONFIG)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html)
file(READ page.html page)
file(CONFIGURE OUTPUT page.inc CONTENT "R\"html(@page@)html\"" @ONLY)

paddle_lite_find_sources(sources)
add_library(paddle_trainer_server STATIC ${sources})
target_link_libraries(paddle_trainer_server
  PUBLIC paddle_lite nlohmann_json::nlohmann_json
  PRIVATE paddle_lite_options Boost::headers Threads::Threads)
target_compile_options(paddle_trainer_server PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(paddle_trainer_server PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
