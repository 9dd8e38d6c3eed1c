paddle_lite_find_sources(sources)
include(pretrained/architectures.cmake)
# Other programs link it through cmake/HostTargets.cmake.
add_library(paddle_lite SHARED ${sources})
target_compile_features(paddle_lite PUBLIC cxx_std_20)
# The kernels are in math/. Here, the further inlining of -O3 would mostly add size.
target_compile_options(paddle_lite PRIVATE "$<$<CONFIG:Release>:-O2;-ftree-vectorize>")
target_link_libraries(paddle_lite
  PRIVATE paddle_lite_options paddle_lite_layers paddle_lite_math paddle_lite_base paddle_lite_proto
    nlohmann_json::nlohmann_json ${CSV_LIBRARY} PkgConfig::IMAGES PkgConfig::PCRE2 PkgConfig::UTF8PROC PkgConfig::XXHASH ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(paddle_lite SYSTEM PRIVATE ${DOCUMENTS_INCLUDE_DIRS})
# Calls within the library go straight to their target, and not through the symbol table.
target_link_options(paddle_lite PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
target_link_options(paddle_lite PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hidden_symbols.map)
# A program has its own copies of inline functions, and their names would add 100 kB.
set_target_properties(paddle_lite PROPERTIES VISIBILITY_INLINES_HIDDEN ON)
# Source code keeps compiling with later releases, but the public structs may gain fields. So the
# soname changes with each minor version, and a program must be recompiled to use a new one.
set_target_properties(paddle_lite PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# The modules lie beside the library.
set_target_properties(paddle_lite PROPERTIES BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)
# The compiler and clang-tidy spend most of their time on headers, so large unity batches are faster.
set_target_properties(paddle_lite PROPERTIES UNITY_BUILD_BATCH_SIZE 28)

# The module has no code of its own; io/document_module.h says what it is for.
file(CONFIGURE OUTPUT documents.cpp CONTENT "")
add_library(paddle_lite_documents MODULE ${CMAKE_CURRENT_BINARY_DIR}/documents.cpp)
target_link_libraries(paddle_lite_documents PRIVATE PkgConfig::DOCUMENTS)
target_link_options(paddle_lite_documents PRIVATE LINKER:--no-as-needed)
set_target_properties(paddle_lite_documents PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
add_dependencies(paddle_lite paddle_lite_documents)
