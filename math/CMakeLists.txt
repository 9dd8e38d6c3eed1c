paddle_lite_find_sources(sources)
add_library(paddle_lite_math OBJECT ${sources})
target_link_libraries(paddle_lite_math
  PRIVATE paddle_lite_options hwy::hwy PkgConfig::OPENBLAS PkgConfig::XXHASH Threads::Threads)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Newer releases of Highway have many more targets, and each would compile every kernel again.
  set(PADDLE_LITE_X86_TARGETS "AVX3;AVX2;SSE4" CACHE STRING
    "The Highway targets to compile the kernels for, besides the portable one. AVX3 is AVX-512.")
  list(JOIN PADDLE_LITE_X86_TARGETS "|HWY_" enabled_targets)
  set(disabled_targets "~(HWY_${enabled_targets}|HWY_EMU128|HWY_SCALAR)")
else()
  # The kernels' type Real wraps a vector in a struct, which variable-length vectors do not allow.
  set(disabled_targets "HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
endif()
target_compile_definitions(paddle_lite_math PRIVATE "HWY_DISABLED_TARGETS=(${disabled_targets})")
# These change no result. They let the compiler vectorise loops with a branch or a square root.
target_compile_options(paddle_lite_math PRIVATE -fno-math-errno -fno-trapping-math)

# A kernel file includes itself once for each instruction set, so it cannot join a unity build.
foreach(source IN LISTS sources)
  file(STRINGS ${source} includes_itself REGEX "^#define HWY_TARGET_INCLUDE")
  if(includes_itself)
    list(APPEND kernel_sources ${source})
  endif()
endforeach()
# This one changes the instruction set that it is compiled for.
list(APPEND kernel_sources cpu/integer_kernels.cc)
set_target_properties(paddle_lite_math PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(${kernel_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
