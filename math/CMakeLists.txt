paddle_lite_find_sources(sources)
add_library(paddle_lite_math OBJECT ${sources})
target_link_libraries(paddle_lite_math
  PRIVATE paddle_lite_options hwy::hwy PkgConfig::OPENBLAS PkgConfig::XXHASH Threads::Threads)

# Real wraps a vector in a struct, which the scalable sets forbid; SSSE3 only adds build time.
target_compile_definitions(paddle_lite_math PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# Neither changes a result; both let the compiler vectorise loops that hold a choice or a root.
target_compile_options(paddle_lite_math PRIVATE -fno-math-errno -fno-trapping-math)

# A kernel file includes itself once for each instruction set, so it must be compiled alone.
foreach(source IN LISTS sources)
  file(STRINGS ${source} includes_itself REGEX "^#define HWY_TARGET_INCLUDE")
  if(includes_itself)
    list(APPEND kernel_sources ${source})
  endif()
endforeach()
set_target_properties(paddle_lite_math PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(${kernel_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
