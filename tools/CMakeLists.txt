find_package(gflags REQUIRED)
find_package(glog REQUIRED)
pkg_check_modules(DOWNLOADS REQUIRED IMPORTED_TARGET libcurl>=7.85 libcrypto)

# The downloader is a target of its own so that the tests can link it.
file(GLOB hub_sources CONFIGURE_DEPENDS trainer/hub.cc trainer/hub/*.cc)
add_library(paddle_trainer_hub STATIC ${hub_sources})
target_link_libraries(paddle_trainer_hub
  PRIVATE paddle_lite_options paddle_lite nlohmann_json::nlohmann_json PUBLIC PkgConfig::DOWNLOADS)
target_compile_options(paddle_trainer_hub PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(paddle_trainer_hub PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

file(GLOB sources CONFIGURE_DEPENDS trainer/*.cc)
list(REMOVE_ITEM sources ${hub_sources})
add_executable(paddle_trainer ${sources})
target_link_libraries(paddle_trainer
  PRIVATE paddle_lite_options paddle_lite paddle_trainer_hub gflags glog::glog nlohmann_json::nlohmann_json)
target_compile_options(paddle_trainer PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(paddle_trainer PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
if(TARGET paddle_lite_mpi)
  add_dependencies(paddle_trainer paddle_lite_mpi)
endif()

# benchmark/compare.py compiles this itself, with -march=native. The target is for clang-tidy.
add_executable(benchmark_peak EXCLUDE_FROM_ALL benchmark/peak.cc)
target_link_libraries(benchmark_peak PRIVATE paddle_lite_options)
