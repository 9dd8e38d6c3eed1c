file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.cu)
# A module, which the library opens only when it is asked for a GPU.
add_library(paddle_lite_cuda MODULE ${sources})
# It takes the code of math/ from the library.
target_link_libraries(paddle_lite_cuda PRIVATE paddle_lite_options paddle_lite CUDA::cublas)
target_link_options(paddle_lite_cuda PRIVATE LINKER:--no-undefined)
set_target_properties(paddle_lite_cuda PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
