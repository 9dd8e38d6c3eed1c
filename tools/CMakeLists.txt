find_package(gflags REQUIRED)
find_package(glog REQUIRED)
pkg_check_modules(DOWNLOADS REQUIRED IMPORTED_TARGET libcurl>=7.85 libcrypto)

# The downloader is a module, which the trainer loads only for an `hf:` model.
file(GLOB hub_sources CONFIGURE_DEPENDS trainer/hub/*.cc)
add_library(paddle_trainer_hub MODULE ${hub_sources})
target_link_libraries(paddle_trainer_hub
  PRIVATE paddle_lite_options paddle_lite nlohmann_json::nlohmann_json PkgConfig::DOWNLOADS)
target_link_options(paddle_trainer_hub PRIVATE LINKER:--no-undefined)
target_compile_options(paddle_trainer_hub PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(paddle_trainer_hub PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(server)

file(GLOB sources CONFIGURE_DEPENDS trainer/*.cc)
add_executable(paddle_trainer ${sources})
target_link_libraries(paddle_trainer
  PRIVATE paddle_lite_options paddle_trainer_server gflags glog::glog)
add_dependencies(paddle_trainer paddle_trainer_hub)
target_compile_options(paddle_trainer PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(paddle_trainer PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
if(TARGET paddle_lite_mpi)
  add_dependencies(paddle_trainer paddle_lite_mpi)
endif()

# These two are compiled by hand or by benchmark/compare.py, with -march=native. The targets are for
# clang-tidy.
add_executable(benchmark_limits EXCLUDE_FROM_ALL benchmark/limits.cc)
target_link_libraries(benchmark_limits PRIVATE paddle_lite_options)
add_executable(benchmark_peak EXCLUDE_FROM_ALL benchmark/peak.cc)
target_link_libraries(benchmark_peak PRIVATE paddle_lite_options)

add_executable(paddle_lite_search EXCLUDE_FROM_ALL benchmark/search.cc)
target_link_libraries(paddle_lite_search PRIVATE paddle_lite_options paddle_lite)
add_executable(paddle_lite_store EXCLUDE_FROM_ALL benchmark/store.cc)
target_link_libraries(paddle_lite_store PRIVATE paddle_lite_options paddle_lite)
