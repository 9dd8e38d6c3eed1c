#pragma once

#include <cstdint>

// Marks a function that both the host and CUDA kernels call.
#ifdef __CUDACC__
#define PADDLE_LITE_HOST_DEVICE __host__ __device__
#else
#define PADDLE_LITE_HOST_DEVICE
#endif

namespace paddle_lite {

PADDLE_LITE_HOST_DEVICE constexpr int64_t DivideRoundingUp(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

PADDLE_LITE_HOST_DEVICE constexpr int64_t RoundUp(int64_t value, int64_t multiple) {
  return DivideRoundingUp(value, multiple) * multiple;
}

}  // namespace paddle_lite
