paddle_lite_find_sources(sources)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
paddle_lite_add_test(tools_test SOURCES ${sources} ${PROJECT_SOURCE_DIR}/tools/trainer/hub.cc
  LIBRARIES test_support PkgConfig::CRYPTO ${CMAKE_DL_LIBS})
add_dependencies(tools_test paddle_trainer)
set_target_properties(tools_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
