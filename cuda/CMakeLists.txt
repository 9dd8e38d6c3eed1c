file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.cu)
# The library loads this module with dlopen, and only when it is asked to use a GPU.
add_library(paddle_lite_cuda MODULE ${sources})
# It links the shared library for the code of math/.
target_link_libraries(paddle_lite_cuda PRIVATE paddle_lite_options paddle_lite CUDA::cublas CUDA::cublasLt)
target_link_options(paddle_lite_cuda PRIVATE LINKER:--no-undefined)
set_target_properties(paddle_lite_cuda PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
