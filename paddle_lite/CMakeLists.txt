paddle_lite_find_sources(sources)
# Shared, so that no linker drops a layer that only its registration refers to.
add_library(paddle_lite SHARED ${sources})
add_library(paddle_lite::paddle_lite ALIAS paddle_lite)
target_include_directories(paddle_lite INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_features(paddle_lite PUBLIC cxx_std_20)
target_link_libraries(paddle_lite
  PRIVATE paddle_lite_options paddle_lite_layers paddle_lite_math paddle_lite_proto
    nlohmann_json::nlohmann_json ${CSV_LIBRARY} PkgConfig::UTF8PROC PkgConfig::XXHASH ZLIB::ZLIB ${CMAKE_DL_LIBS})
# Calls within the library go straight to their target, and not through the symbol table.
target_link_options(paddle_lite PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
# The CUDA module lies beside the library.
set_target_properties(paddle_lite PROPERTIES BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)
set_target_properties(paddle_lite PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
