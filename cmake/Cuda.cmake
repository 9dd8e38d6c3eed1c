# Turns on the CUDA language if there is a toolkit. -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
# builds without one.
find_package(CUDAToolkit 12)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "No CUDA toolkit of version 12 or later: --use_gpu will not work in this build")
  return()
endif()

# Code for sm_80 also runs on sm_86 and sm_89. Later GPUs compile the PTX of sm_90.
set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "The GPUs to compile for")
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows this only from 3.25.2.

# Subnormals are flushed to zero, as on the CPU, so that tiny weights act alike on both.
set(cuda_options --extended-lambda --expt-relaxed-constexpr -ftz=true -Xptxas=--warn-on-spills
  -Xcompiler=-Wall,-Wextra,-Wshadow,-Wno-missing-field-initializers)
if(PADDLE_LITE_WERROR)
  list(APPEND cuda_options -Werror=all-warnings -Xcompiler=-Werror)
endif()
target_compile_options(paddle_lite_options INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
