find_package(gflags REQUIRED)
find_package(glog REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS trainer/*.cc)
add_executable(paddle_trainer ${sources})
target_link_libraries(paddle_trainer
  PRIVATE paddle_lite_options paddle_lite gflags glog::glog nlohmann_json::nlohmann_json)
target_compile_options(paddle_trainer PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(paddle_trainer PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
if(TARGET paddle_lite_mpi)
  add_dependencies(paddle_trainer paddle_lite_mpi)
endif()

# benchmark/compare.py builds it for the processor at hand. This target shows it to the linter.
add_executable(benchmark_peak EXCLUDE_FROM_ALL benchmark/peak.cc)
target_link_libraries(benchmark_peak PRIVATE paddle_lite_options)
