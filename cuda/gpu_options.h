#pragma once

namespace paddle_lite {

struct GpuOptions {
  // Allows TF32: matrix products round their inputs to 10 mantissa bits, to use the tensor cores of
  // sm_80 and later.
  bool tf32 = false;
  // Samples ids in a GPU kernel, instead of copying each row of weights to the host.
  bool device_sampler = false;
  // The index of the GPU, modulo the number of GPUs. If negative, the calling thread's current
  // device is used.
  int card = -1;
};

}  // namespace paddle_lite
