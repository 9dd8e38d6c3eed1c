# The build type Quick is for the checks that compile the library once and then throw it away. Most
# of an unoptimised build is spent on parsing the same headers, so it parses them as seldom as it can.
set_target_properties(paddle_lite PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# The kernels and the generated code cannot join a unity build.
target_precompile_headers(paddle_lite_proto PRIVATE <google/protobuf/wire_format.h>)
target_precompile_headers(paddle_lite_math PRIVATE math/cpu/context.h <algorithm> <cmath>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_precompile_headers(paddle_lite_math PRIVATE <immintrin.h>)
endif()

# Unoptimised kernels would make the tests too slow.
target_compile_options(paddle_lite_math PRIVATE -O2)
